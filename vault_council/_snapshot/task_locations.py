"""Stores where each task was last seen.

This is durable state, not a cache: it alone knows the id of a note that is unreadable, deleted or
not yet numbered. A record holds a hundred tasks, so that a change to one rewrites little.
"""

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace

from pydantic import BaseModel

from vault_council._core.summaries import TaskSummaries
from vault_council._core.task_identity import TaskLocation, shard_of
from vault_council._notes.layout import Layout
from vault_council._state.home import VaultHome

_ENDINGS = [f"{number:02}" for number in range(100)]


class TaskLocations(BaseModel):
    tasks: dict[str, TaskLocation] = {}


def after_moves(
    last_seen: Mapping[str, TaskLocation], layout: Layout, notes: Container[str]
) -> Mapping[str, TaskLocation]:
    """Returns the locations with the paths that the notes have since their folders moved."""
    if not layout.former:
        return last_seen

    def present(path: str) -> str:
        return path if path in notes else layout.current_path(path)

    def moved(seen: TaskLocation) -> TaskLocation:
        path, copies = present(seen.path), tuple(map(present, seen.copies))
        # Sync may delete a note first. One that has no id yet is then known by its path alone.
        has_arrived = seen.file_id and path != seen.path and path in notes
        missing_since = None if has_arrived else seen.missing_since
        return replace(seen, path=path, copies=copies, missing_since=missing_since)

    return {id_: moved(seen) for id_, seen in last_seen.items()}


class LastSeen:
    """Reads and updates task locations, and loads only the records that live tasks need."""

    def __init__(self, home: VaultHome) -> None:
        self._store = home.store(TaskLocations, "seen")
        self.forget()

    def forget(self) -> None:
        """Drops what has been loaded, so that the next lookup reads the records again."""
        self._is_loaded = False
        self._ids: set[str] = set()
        self._shards: dict[str, dict[str, TaskLocation]] = {}
        self._cached = TaskSummaries()
        self._others: set[str] = set()  # those of `_ids` that are not in `_cached`

    def _load(self, cached: TaskSummaries) -> None:
        for name in self._store.names():
            hundred = [f"T-{name}{ending}" for ending in _ENDINGS]
            unneeded = all(map(cached.tasks.__contains__, hundred))  # until one of them is live
            self._ids.update(hundred if unneeded else self._shard(name))
        self._cached, self._others = cached, self._ids.difference(cached.tasks)
        self._is_loaded = True

    def but_for(self, cached: TaskSummaries) -> dict[str, TaskLocation]:
        """Returns the locations of all tasks except the cached ones."""
        if not self._is_loaded:
            self._load(cached)
        changed, self._cached = cached.changed_since(self._cached), cached
        self._update_others(changed)
        wanted = sorted(self._others)
        return {id_: seen for id_ in wanted if (seen := self._shard(shard_of(id_)).get(id_))}

    def update(self, before: Mapping[str, TaskLocation], after: Mapping[str, TaskLocation]) -> None:
        changed = defaultdict(set)
        for id_ in before.keys() | after.keys():
            if before.get(id_) != after.get(id_):
                changed[shard_of(id_)].add(id_)
        for name, ids in sorted(changed.items()):
            shard = {id_: seen for id_, seen in self._shard(name).items() if id_ not in ids}
            shard |= {id_: after[id_] for id_ in sorted(ids) if id_ in after}
            self._store.put(name, TaskLocations(tasks=shard))
            self._shards[name] = shard
            self._ids -= ids
            self._ids |= shard.keys()
            self._update_others(ids | shard.keys())

    def _update_others(self, ids: set[str]) -> None:
        self._others -= ids
        self._others |= (ids & self._ids).difference(self._cached.tasks)

    def _shard(self, name: str) -> dict[str, TaskLocation]:
        if name not in self._shards:
            self._shards[name] = (self._store.get(name) or TaskLocations()).tasks
        return self._shards[name]
