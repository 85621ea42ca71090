"""Where each task was last seen. A file holds a hundred, so a change to one rewrites little."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from vault_council._daemon.records import Sightings, Table
from vault_council._rules.identity import Sighting, shard_of


class LastSeen:
    def __init__(self, table: Table[Sightings]) -> None:
        self._table = table
        self._all = {i: s for shard in table.all().values() for i, s in shard.tasks.items()}

    def but_for(self, ids: Collection[str]) -> dict[str, Sighting]:
        return {id_: self._all[id_] for id_ in self._all if id_ not in ids}

    def update(self, before: Mapping[str, Sighting], after: Mapping[str, Sighting]) -> None:
        changed = defaultdict(list)
        for id_ in before.keys() | after.keys():
            if before.get(id_) != after.get(id_):
                changed[shard_of(id_)].append(id_)
        for name, ids in changed.items():
            kept = (self._table.get(name) or Sightings()).tasks
            shard = {id_: seen for id_, seen in kept.items() if id_ not in ids}
            shard |= {id_: after[id_] for id_ in ids if id_ in after}
            self._table.put(name, Sightings(tasks=shard))
            for id_ in ids:
                self._all.pop(id_, None)
            self._all |= shard
