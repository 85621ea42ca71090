"""Remembers which row of the store is which note, so that a search indexes only what changed."""

from array import array
from collections.abc import Iterable

from vault_kit._search_store import SearchRow, SearchStore
from vault_kit._search_text import document
from vault_kit.index import Index

_SPARE_ROWS = 1000


class Corpus:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._changed: set[str] = set()
        self.forget()
        index.listeners.append(self._note_change)

    def forget(self) -> None:
        self._generation: int | None = None
        self._unfit: set[str] = set()
        self._total_length = 0
        self.ids: dict[str, int] = {}
        self.chosen: set[str] = set()
        self.paths: list[str] = []  # by id, like the next two
        self.lengths = array("q")
        self.mask = bytearray()

    @property
    def usual_length(self) -> float:
        return max(1, self._total_length) / len(self.chosen)

    def attach(self, store: SearchStore) -> None:
        if store.last_id > _SPARE_ROWS and store.last_id > 2 * len(self._index) + _SPARE_ROWS:
            store.clear()  # most of it is notes as they once were
        if (generation := store.generation) != self._generation:
            self.forget()
            self._generation = generation
            self._make_room(store.last_id)
            # In a large vault, using the index's own strings saves a copy of every path.
            is_large = store.last_id > _SPARE_ROWS
            shared = {path: path for path in self._index.under("")} if is_large else {}
            for stored_path, id_, stamp, length in store.rows():
                if stamp == self._index.stamp(path := shared.get(stored_path, stored_path)):
                    self.ids[path], self.paths[id_], self.lengths[id_] = id_, path, length
        while self._changed:
            path = self._changed.pop()
            self._unfit.discard(path)
            if path in self.chosen:
                self._set_chosen(path, 0)
            self.ids.pop(path, None)

    def lacking(self, paths: set[str]) -> set[str]:
        unchosen = paths - self.chosen - self._unfit
        return {path for path in unchosen if path not in self.ids}

    def learn(self, store: SearchStore, paths: Iterable[str]) -> None:
        for path in paths:
            if path in self.ids or path not in self._index:
                continue
            if row := self._row(store, path):
                self._make_room(row.id)
                self.ids[path], self.paths[row.id], self.lengths[row.id] = row.id, path, row.length
                self._set_chosen(path, 1)  # the next search most likely wants it
            else:
                self._unfit.add(path)

    def choose(self, paths: set[str]) -> None:
        for path in self.chosen - paths:
            self._set_chosen(path, 0)
        if len(self.chosen) < len(paths):
            for path in self.ids.keys() & (paths - self.chosen):
                self._set_chosen(path, 1)

    def _make_room(self, id_: int) -> None:
        room = id_ + 1 - len(self.paths)
        self.paths += [""] * room
        self.lengths.extend([0] * room)
        self.mask += b"\0" * room

    def _note_change(self, path: str) -> None:
        if path in self.ids or path in self._unfit:
            self._changed.add(path)

    def _row(self, store: SearchStore, path: str) -> SearchRow | None:
        row, stamp = store.row(path), self._index.stamp(path)
        if row and row.stamp == stamp:
            return row
        if (known := self._index.as_known(path)) is None:
            return None
        if known[0] != stamp:
            self._changed.add(path)  # the index is behind, so the next search looks again
        if row and row.stamp == known[0]:
            return row
        return store.add(path, known[0], document(path, known[1]))

    def _set_chosen(self, path: str, chosen: int) -> None:
        id_ = self.ids[path]
        self.mask[id_] = chosen
        self._total_length += self.lengths[id_] if chosen else -self.lengths[id_]
        (self.chosen.add if chosen else self.chosen.discard)(path)
