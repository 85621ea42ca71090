"""Reads the raw output of an attempt, which is kept only on this machine."""

from collections.abc import Iterator

from vault_council._calls.mask_secrets import known_secrets
from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError
from vault_council._snapshot.command_session import Session, find_task


def log_lines(session: Session, name: str, attempt: int | None) -> Iterator[str]:
    """Yields the output of an attempt's jobs, oldest first, with secrets masked.

    Without an attempt number, it yields the latest attempt and the jobs of merges and `only_if`.
    """
    facts = session.snapshot().facts
    task = find_task(facts, name)
    patterns = [f"{task.id}-{attempt or task.started}-*"]
    if not attempt:
        patterns += [f"{task.id}-merge-*", f"{task.id}-only-if-*"]
    jobs = [job for pattern in patterns for job in session.home.jobs.glob(f"{pattern}/job.json")]
    if not jobs:
        raise CouncilError(f"This machine has no log of {task.id}. Has that attempt run here?")
    secrets = known_secrets(session.home)
    is_empty = True
    for job in sorted(jobs, key=lambda job: job.stat().st_mtime):
        streams = (*job.parent.glob("*.out"), *job.parent.glob("*.err"))
        for file in sorted(streams, key=lambda file: (int(file.stem), file.suffix != ".out")):
            if file.stat().st_size:
                is_empty = False
                yield f"== {job.parent.name}, step {int(file.stem) + 1}, std{file.suffix[1:]}"
                with file.open(encoding="utf-8", errors="replace") as lines:
                    yield from (without_secrets(line.rstrip("\n"), secrets) for line in lines)
    if is_empty:
        yield f"The commands of {task.id} have printed nothing."
