"""Works out which note is which task, and gives ids to new tasks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

_CONFLICT_COPY = re.compile(
    r"(\.sync-conflict-[\w-]+| \([^()]*conflict[^()]*\))(?=\.md$)", re.IGNORECASE
)


@dataclass(frozen=True)
class Candidate:
    """A note that looks like a task."""

    path: str
    project: str | None  # None outside the projects' folders
    claimed_id: str | None
    body_digest: str = ""
    readable: bool = True
    modified: float = 0
    file_id: str = ""
    their_id: str = ""  # the one that another tool gave it


@dataclass(frozen=True)
class TaskLocation:
    """Where a task was last seen."""

    project: str
    path: str
    body_digest: str = ""
    missing_since: float | None = None
    file_id: str = ""  # kept only until the note has its id
    copies: tuple[str, ...] = ()  # the paths of other notes with its id
    their_id: str = ""  # Backlog.md drops our id whenever it saves or renames the note


@dataclass
class Identities:
    locations: dict[str, TaskLocation] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)  # path -> the id that it repeats


def id_order(task_id: str) -> tuple[int, str]:
    return _number(task_id), task_id


def next_id(taken: Iterable[str]) -> str:
    return f"T-{max(map(_number, taken), default=0) + 1:03}"


def highest_id(ids: Iterable[str]) -> str:
    return max(ids, key=id_order, default="")


def shard_of(task_id: str) -> str:
    """Returns the name of the group of a hundred consecutive ids that holds this one."""
    return task_id[2:-2] if _number(task_id) and len(task_id) > 4 else "other"


def original_of(path: str) -> str:
    """Returns the path without the suffix that sync tools add to a conflicting copy."""
    return _CONFLICT_COPY.sub("", path)


def identify(
    candidates: Sequence[Candidate],
    last_seen: Mapping[str, TaskLocation],
    reported: Mapping[str, TaskLocation],
    used_ids: Iterable[str],
    now: float,
) -> Identities:
    """Returns the location of each task, and the notes that only repeat a task's id.

    `reported` is where each task's latest report links. It is used if `last_seen` was lost.
    """
    known = {**reported, **last_seen}
    holders, copies = _claims(candidates, known, reported)
    taken = {*known, *holders, *used_ids}
    fresh = next_id(taken)
    present = {id_: seen for id_, seen in known.items() if seen.missing_since is None}
    placed = {holder.path for holder in holders.values()} | copies.keys()
    as_written = sorted(candidates, key=lambda each: (each.modified, each.path))
    without_id = [each for each in as_written if each.path not in placed]

    by_path = {seen.path: id_ for id_, seen in present.items() if id_ not in holders}
    holders |= {by_path[each.path]: each for each in without_id if each.path in by_path}
    unplaced = {id_: seen for id_, seen in present.items() if id_ not in holders}
    for each in without_id:
        if each.path in by_path or not (each.readable and each.project):
            continue
        if copied := _conflicts_with(each.path, holders, known):
            copies[each.path] = copied
        elif moved := next((i for i, seen in unplaced.items() if _has_moved(seen, each)), None):
            holders[moved] = each
            del unplaced[moved]
        else:
            holders[fresh], fresh = each, next_id([fresh])

    locations = {id_: _gone(seen, now) for id_, seen in known.items()}
    for id_, holder in holders.items():
        # A task that has run stays with its project, since its branch is in that repo.
        project = reported[id_].project if id_ in reported else holder.project or known[id_].project
        file_id = "" if holder.claimed_id else holder.file_id
        locations[id_] = TaskLocation(
            project, holder.path, holder.body_digest, None, file_id, their_id=holder.their_id
        )
    repeats = defaultdict(list)
    for path, id_ in sorted(copies.items()):
        repeats[id_].append(path)
    for id_, paths in repeats.items():
        locations[id_] = replace(locations[id_], copies=tuple(paths))
    return Identities(locations, copies)


def _conflicts_with(
    path: str, holders: Mapping[str, Candidate], known: Mapping[str, TaskLocation]
) -> str | None:
    """Returns the task of which this is a conflicting copy, even if that has moved since."""
    original = original_of(path)
    if original == path:
        return None
    for id_, holder in holders.items():
        if holder.path == original or (id_ in known and path in known[id_].copies):
            return id_
    return None


def _has_moved(seen: TaskLocation, to: Candidate) -> bool:
    if seen.their_id and to.their_id:
        return (seen.project, seen.their_id.casefold()) == (to.project, to.their_id.casefold())
    return seen.body_digest == to.body_digest != "" or seen.file_id == to.file_id != ""


def _claims(
    candidates: Sequence[Candidate],
    known: Mapping[str, TaskLocation],
    reported: Mapping[str, TaskLocation],
) -> tuple[dict[str, Candidate], dict[str, str]]:
    """Returns the holder of each claimed id, and the notes that only repeat one."""
    last_at = {seen.path: id_ for id_, seen in known.items() if seen.missing_since is None}
    claims: defaultdict[str, list[Candidate]] = defaultdict(list)
    for each in candidates:
        claimed = each.claimed_id if each.readable else last_at.get(each.path)
        if claimed and (each.project or claimed in known):
            claims[claimed].append(each)
    holders: dict[str, Candidate] = {}
    copies: dict[str, str] = {}
    for id_, claimants in claims.items():
        if holder := _holder(claimants, known.get(id_), reported.get(id_)):
            holders[id_] = holder
        copies |= {each.path: id_ for each in claimants if each is not holder}
    return holders, copies


def _holder(
    claimants: list[Candidate], seen: TaskLocation | None, reported: TaskLocation | None
) -> Candidate | None:
    """Returns the note that counts, among several that claim one id.

    A known copy takes over only if it has the same body, as when sync moves by copy and delete.
    """
    if seen is None:
        return claimants[0]
    linked = [each for each in claimants if reported and each.path == reported.path]
    in_place = [each for each in claimants if each.path == seen.path]
    not_copies = [each for each in claimants if each.path not in seen.copies]
    same = [each for each in (*not_copies, *claimants) if each.body_digest == seen.body_digest]
    return next(
        iter([*linked, *in_place, *(e for e in same if e in not_copies), *not_copies, *same]), None
    )


def _gone(seen: TaskLocation, now: float) -> TaskLocation:
    return replace(seen, missing_since=now) if seen.missing_since is None else seen


def _number(task_id: str) -> int:
    return int(task_id[2:]) if task_id.startswith("T-") and task_id[2:].isdecimal() else 0
