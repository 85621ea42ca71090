"""Uploads a workspace to the store, and puts a worker's results where a local job leaves them."""

import io
import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from vault_council._git.command import Git
from vault_council._git.rules.scope import OUR_FOLDER, caseless_matcher
from vault_council._jobs.job import Job, Result, git_objects_of
from vault_council._remote import archives
from vault_council._remote.blob_store import BASES, BlobStore, Damaged, Missing, job_prefix
from vault_council._remote.job_records import LEAKED
from vault_council._remote.messages import Blob, JobRef, JobSpec, RemoteResult
from vault_kit.inert import printable

MAX_RETURNED_BYTES = 2**31  # applies separately to the changes and to the logs
_MAX_MESSAGE_CHARACTERS = 500


def exported(repo: Path, tree: str, workspace: Path, hide: Sequence[str]) -> dict[str, str]:
    """Returns the blob of each file to upload by its name, without the hidden ones.

    They are listed from the tree, because a reused workspace also holds what setup made here. A
    file in a submodule has no blob in this repo, and is given an empty string.
    """
    rows = (row.split("\t", 1) for row in Git(repo)("ls-tree", "-rz", "--full-tree", tree).fields)
    is_hidden, blobs = caseless_matcher(hide), dict[str, str]()
    for entry, name in rows:
        if entry.startswith("160000"):
            blobs |= dict.fromkeys(archives.files_under(workspace, name), "")
        elif os.path.lexists(f"{workspace}/{name}"):
            blobs[name] = entry.split()[2]
    return {name: blob for name, blob in blobs.items() if not is_hidden(name)}


def send(id_: str, job: Job, workspace: Path) -> JobRef:
    """Uploads the job's files, brief and settings, and returns the reference to them."""
    store = BlobStore()
    base = _put_in_groups(store, workspace, job.files)
    objects = _put_in_groups(store, git_objects_of(workspace), job.git_objects)
    with archives.packed(workspace, archives.files_under(workspace, OUR_FOLDER)) as file:
        brief = store.put(job_prefix(id_), file)
    spec = store.put(job_prefix(id_), io.BytesIO(job.order.encode()))
    return JobRef(id=id_, order=spec, base=base, brief=brief, git_objects=objects)


def _put_in_groups(store: BlobStore, root: Path, names: Sequence[str]) -> tuple[Blob, ...]:
    """Uploads files in archives that later jobs can share."""
    blobs = []
    for group in archives.split_into_groups(root, names):
        with archives.packed(root, group) as file:
            blobs.append(store.put(BASES, file))
    return tuple(blobs)


def receive(id_: str, answer: str, spec: JobSpec, workspace: Path, logs: Path) -> Result:
    """Checks a worker's result, downloads its logs and changes, and returns the result.

    It is safe to repeat. If anything is invalid or unsafe, the returned result says it was refused.
    """
    try:
        outcome = RemoteResult.model_validate_json(answer)
        result = _checked(outcome.result, spec)
        _fetch(BlobStore(), job_prefix(id_), outcome, spec, workspace, logs)
    except (Damaged, Missing, ValidationError) as error:
        why = "it cannot be read" if isinstance(error, ValidationError) else _short(str(error))
        return Result("unstartable", [], message=f"the worker's result was refused: {why}")
    return result


def _checked(result: Result, spec: JobSpec) -> Result:
    """Returns the result with its texts cleaned.

    Raises Damaged if this job cannot have given it.
    """
    ran = len(result.exit_codes)
    if ran > spec.steps or (result.succeeded and ran < spec.steps) or result.seconds < 0:
        raise Damaged("it does not fit the job")
    return replace(
        result,
        message=_short(result.message),
        caveat=_short(result.caveat),
        protection=_short(result.protection),
    )


def _fetch(
    store: BlobStore, prefix: str, outcome: RemoteResult, spec: JobSpec, workspace: Path, logs: Path
) -> None:
    """Downloads the logs into the job's folder, and any changes into the workspace."""
    if any(each and each.size > MAX_RETURNED_BYTES for each in (outcome.logs, outcome.changes)):
        raise Damaged(f"it is larger than {MAX_RETURNED_BYTES:,} bytes")
    if outcome.logs:
        with (
            store.fetched(prefix, outcome.logs) as file,
            tempfile.TemporaryDirectory(dir=logs) as to,
        ):
            archives.unpack(file, Path(to))
            streams = (f"{step}.{end}" for step in range(spec.steps) for end in ("out", "err"))
            for name in (*streams, LEAKED):
                if not os.path.islink(f"{to}/{name}") and os.path.isfile(f"{to}/{name}"):
                    os.replace(f"{to}/{name}", logs / name)
    if outcome.changes and spec.edits and workspace.is_dir():
        with store.fetched(prefix, outcome.changes) as file:
            archives.unpack(file, workspace)


def _short(text: str) -> str:
    """Returns a worker's text as one short, printable line."""
    return " ".join(printable(text).split())[:_MAX_MESSAGE_CHARACTERS]
