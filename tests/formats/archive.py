"""A vault, a state folder and a repo as one text file, which can be unpacked anywhere."""

import hashlib
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import yaml

from tests.support.world import World
from vault_council._state.home import VaultHome

# Caches, which are made anew; this machine's process ids; and the sandbox's empty mount points.
LEFT_OUT = re.compile(
    r"/\.git/|\.sqlite|/resting/|/cache/|processes\.json|/(caches|homes|conversations)/.*/$"
    r"|/workspaces-git/|/histories/|/shadows/[^/]+/(objects\.json|stand-in\.json|shown)$"
)
HEADER = "# Written by tests/formats/make.py. Once its version is released, it never changes.\n"


class _Blocks(yaml.SafeDumper):
    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" * ("\n" in text))


_Blocks.add_representer(str, _Blocks.represent_str)


def digest(text):
    """As the first version had it. A later one must find the folders that were named by it."""
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def pack(root, hashed):
    """`hashed` holds every text whose digest may be a part of some name."""
    root, repo = Path(root), root / "repo"
    places = {str(root): "<ROOT>", sys.executable: "<PYTHON>"}
    hashed = sorted(text for text in hashed if any(place in text for place in places))
    paths = {
        f"{path.relative_to(root)}{'/' * path.is_dir()}": path
        for top in ("vault", "state", "repo")
        for path in sorted((root / top).rglob("*"))
        if path.is_file() or not any(path.iterdir())
    }
    files = {name: _text_of(p, repo) for name, p in paths.items() if not LEFT_OUT.search(name)}
    hashed = [text for text in hashed if digest(text) in str(files)]
    places |= {digest(text): f"<DIGEST {number}>" for number, text in enumerate(hashed)}
    packed = {
        "digests": [_replaced(text, places) for text in hashed],
        "files": {_replaced(name, places): _replaced(text, places) for name, text in files.items()},
        "git": _git(repo, "fast-export", "--all"),
    }
    return HEADER + yaml.dump(packed, Dumper=_Blocks, allow_unicode=True, width=1000)


class Unpacked(World):
    def __init__(self, fixture, root):
        packed = yaml.load(fixture.read_text("utf-8"), yaml.CSafeLoader)
        self.folder, self.vault, self.repo = root, root / "vault", root / "repo"
        places = {"<ROOT>": str(root), "<PYTHON>": sys.executable}
        for number, text in enumerate(packed["digests"]):
            places[f"<DIGEST {number}>"] = digest(_replaced(text, places))
        _git(root, "init", "--quiet", "--initial-branch=main", "repo")
        _git(self.repo, "fast-import", "--quiet", stdin=packed["git"])
        _git(self.repo, "read-tree", "main")
        for name, text in packed["files"].items():
            self._put(_replaced(name, places), _replaced(text, places))
        self.home, self.project = VaultHome(self.vault), self.note("Council/app/app.md")

    def _put(self, name, text):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            path.mkdir()
        elif _is_index(path):
            _git(self.repo, "update-index", "--index-info", stdin=text, GIT_INDEX_FILE=str(path))
        else:
            path.write_bytes(text.encode())
            os.utime(path, (time.time() - 60,) * 2)


def _text_of(path, repo):
    if _is_index(path):
        return _git(repo, "ls-files", "--stage", GIT_INDEX_FILE=str(path))
    return "" if path.is_dir() else path.read_bytes().decode()


def _is_index(path):
    return any(path.match(f"shadows/*/{name}") for name in ("index", "draft", "scratch"))


def _replaced(text, places):
    for old, new in places.items():
        text = text.replace(old, new)
    return text


def _git(folder, *args, stdin="", **env):
    argv = ["git", "-C", folder, *args]
    return subprocess.check_output(argv, input=stdin.encode(), env=os.environ | env).decode()
