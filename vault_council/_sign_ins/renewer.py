"""The process that keeps one job's token fresh for as long as that job runs.

It is a child of neither the job nor its supervisor, so ending a job cannot interrupt a refresh.
Like the job, it outlives the daemon.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

from vault_council._sign_ins.lending import SignIn
from vault_council._sign_ins.mirror import mirrored_env
from vault_council._sign_ins.refresh import refresh_if_due
from vault_council._state import locks

_PROGRAM = (
    "import sys; sys.path.append(sys.argv[1]);"
    "from vault_council._sign_ins.renewer import main; main()"
)
_PACKAGE_PARENT = str(Path(__file__).parents[2])
_POLL_SECONDS = 0.2  # the person's own CLI may refresh, and the old token may then stop working
_RETRY_SECONDS = 20  # after a refresh that changed nothing, as when the network is down


def start(
    sign_in: SignIn, env: Mapping[str, str], job_lock: Path, waiting_flag: Path | None = None
) -> "subprocess.Popen[bytes]":
    """Starts a renewer that lives for as long as `job_lock` is held.

    It deletes `waiting_flag` once the first refresh, if one is due, is over.
    """
    child = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _PROGRAM, _PACKAGE_PARENT],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )
    assert child.stdin
    request = [asdict(sign_in), dict(env), str(job_lock), str(waiting_flag or "")]
    with suppress(BrokenPipeError), child.stdin:
        child.stdin.write(json.dumps(request).encode())
    return child


@contextmanager
def lending_to_a_command(
    sign_in: SignIn | None, env: Mapping[str, str]
) -> Iterator[dict[str, str]]:
    """Keeps a token fresh for a CLI that is no job. Yields the variables that lead it to that."""
    if sign_in is None:
        yield {}
        return
    refresh_if_due(sign_in, env)
    if sign_in.in_keyring:
        yield {}
        return
    with tempfile.TemporaryDirectory() as folder, locks.lock(Path(folder, "lock")):
        start(sign_in, env, Path(folder, "lock"))
        yield mirrored_env(sign_in)


def main() -> None:
    fields, env, job_lock, waiting_flag = json.loads(sys.stdin.buffer.read())
    sign_in = SignIn(**fields)
    try:
        refresh_if_due(sign_in, env)
    finally:
        if waiting_flag:
            Path(waiting_flag).unlink(missing_ok=True)
    if sign_in.in_keyring:
        return
    sign_in = replace(sign_in, was_rejected=False)
    while locks.is_locked(Path(job_lock)):
        with suppress(OSError):  # such as a full disk
            refresh_if_due(sign_in, env, unless_tried_since=time.time() - _RETRY_SECONDS)
        time.sleep(_POLL_SECONDS)
