"""Which note is which task."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Candidate:
    """A note that looks like a task."""

    path: str
    project: str | None  # None outside the projects' folders
    claimed_id: str | None
    body_digest: str = ""
    readable: bool = True
    modified: float = 0


@dataclass(frozen=True)
class Sighting:
    """Where a task was last seen."""

    project: str
    path: str
    body_digest: str = ""  # kept only until the note has its id
    missing_since: float | None = None


@dataclass
class Identities:
    sightings: dict[str, Sighting] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)  # path -> the id that it repeats


def id_order(task_id: str) -> tuple[int, str]:
    return _number(task_id), task_id


def next_id(taken: Iterable[str]) -> str:
    return f"T-{max(map(_number, taken), default=0) + 1:03}"


def identify(
    candidates: Sequence[Candidate],
    last_seen: Mapping[str, Sighting],
    reported: Mapping[str, Sighting],
    used_ids: Iterable[str],
    now: float,
) -> Identities:
    """`reported` is where each task's latest report links. It stands in for a lost memory."""
    known = {**reported, **last_seen}
    holders, copies = _claims(candidates, known, reported)
    taken = {*known, *holders, *used_ids}
    fresh = next_id(taken)
    at_large = {id_: seen for id_, seen in known.items() if seen.missing_since is None}
    placed = {holder.path for holder in holders.values()} | copies.keys()
    as_written = sorted(candidates, key=lambda each: (each.modified, each.path))
    nameless = [each for each in as_written if each.path not in placed]

    by_path = {seen.path: id_ for id_, seen in at_large.items() if id_ not in holders}
    holders |= {by_path[each.path]: each for each in nameless if each.path in by_path}
    by_body = {s.body_digest: i for i, s in at_large.items() if s.body_digest and i not in holders}
    for each in nameless:
        if each.path not in by_path and each.readable and each.project:
            moved = by_body.pop(each.body_digest, None)
            holders[moved or fresh] = each
            fresh = fresh if moved else next_id([fresh])

    sightings = {id_: _gone(seen, now) for id_, seen in known.items()}
    for id_, holder in holders.items():
        # A task that has run stays with its project, since its branch is in that repo.
        project = reported[id_].project if id_ in reported else holder.project or known[id_].project
        body = "" if holder.claimed_id else holder.body_digest
        sightings[id_] = Sighting(project, holder.path, body)
    return Identities(sightings, copies)


def _claims(
    candidates: Sequence[Candidate], known: Mapping[str, Sighting], reported: Mapping[str, Sighting]
) -> tuple[dict[str, Candidate], dict[str, str]]:
    """The holder of each id that a note claims, and the notes that only repeat one."""
    last_at = {seen.path: id_ for id_, seen in known.items() if seen.missing_since is None}
    claims: defaultdict[str, list[Candidate]] = defaultdict(list)
    for each in candidates:
        claimed = each.claimed_id if each.readable else last_at.get(each.path)
        if claimed and (each.project or claimed in known):
            claims[claimed].append(each)
    holders: dict[str, Candidate] = {}
    copies: dict[str, str] = {}
    for id_, rivals in claims.items():
        favoured = [source[id_].path for source in (reported, known) if id_ in source]
        holder = next((e for path in favoured for e in rivals if e.path == path), rivals[0])
        holders[id_] = holder
        copies |= {each.path: id_ for each in rivals if each is not holder}
    return holders, copies


def _gone(seen: Sighting, now: float) -> Sighting:
    return replace(seen, missing_since=now) if seen.missing_since is None else seen


def _number(task_id: str) -> int:
    found = re.fullmatch(r"T-(\d+)", task_id)
    return int(found[1]) if found else 0
