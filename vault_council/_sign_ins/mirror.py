"""Gives a CLI that runs outside the sandbox a folder in which its sign-in is the lent copy.

Everything else in the mirror is a link to the person's real folder, so the CLI has their settings
and saves its conversations where they expect them. The mirror's path never changes, since a CLI
may record the path of a conversation.
"""

import os
from contextlib import suppress
from pathlib import Path

from vault_council._sign_ins.lending import SignIn, write_if_changed
from vault_council._state import locks


def mirrored_env(sign_in: SignIn) -> dict[str, str]:
    """Brings the mirror up to date, and returns the variable that leads the CLI to it."""
    if sign_in.in_keyring or not sign_in.variable:
        return {}
    real, mirror = Path(sign_in.root), Path(sign_in.folder, "mirror")
    copies = {mirror / inner: Path(source) for source, inner in sign_in.copied.items()}
    with locks.lock(Path(sign_in.folder, "copy.lock")):
        if sign_in.conversations:  # or the CLI would make it in the mirror alone
            (real / sign_in.conversations).mkdir(mode=0o700, parents=True, exist_ok=True)
        place, file = mirror, Path(sign_in.file)
        secrets = {each for glob in sign_in.left_out for each in file.parent.glob(glob)}
        excepted = {*copies, *(mirror / each.relative_to(real) for each in secrets)}
        for name in file.relative_to(real).parts:
            _link_entries(real, place, {place / name, *excepted})
            real, place = real / name, place / name
        _link(place, sign_in.copy)
        for target, source in copies.items():
            with suppress(FileNotFoundError):
                write_if_changed(target, source.read_bytes())
    return {sign_in.variable: str(mirror)}


def _link_entries(real: Path, mirror: Path, excepted: set[Path]) -> None:
    mirror.mkdir(mode=0o700, exist_ok=True)
    for link in mirror.iterdir():
        if link.is_symlink() and not link.exists():
            link.unlink(missing_ok=True)
    for entry in real.iterdir():
        # A link to a lock would make it look held after its owner has deleted it.
        if mirror / entry.name not in excepted and not entry.name.endswith((".lock", "-lock")):
            _link(mirror / entry.name, entry)


def _link(link: Path, target: Path) -> None:
    """Makes the link, also in place of a file that the CLI has renamed over it."""
    if link.is_symlink() and os.readlink(link) == str(target):
        return
    if link.is_dir() and not link.is_symlink():
        return  # the CLI made it before the real one existed, and may be using it
    staged = link.with_name(f".{link.name}.new")
    staged.unlink(missing_ok=True)
    staged.symlink_to(target)
    staged.replace(link)
