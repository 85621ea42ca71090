"""Keeps the tasks that rest, and wakes one when anything that it rests on changes.

Its files are a cache. Each summary names what it was made from, and is checked against that.
"""

import marshal
import sys
import uuid
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from vault_council import __version__
from vault_council._core.summaries import Plain, TaskSummaries, TaskSummary
from vault_council._core.task_ids import shard_of
from vault_kit.index import Index

_LAYOUT = (__version__, sys.version, TaskSummary._fields)


class SummaryCache:
    """`woken` is given the paths of the notes that count again."""

    def __init__(self, folder: Path, index: Index, woken: Callable[[set[str]], object]) -> None:
        self._folder = folder
        self._index = index
        self._woken = woken
        self._unsaved: set[str] = set()
        self._premises: Counter[Plain] = Counter()
        self.resting = TaskSummaries()
        saved = (
            TaskSummary._make(row) for file in folder.glob("*.tasks") for row in _load(file) or ()
        )
        self._add([each for each in saved if self._is_unchanged(each)])

    def put(self, tasks: Collection[TaskSummary]) -> None:
        self._add(tasks)
        self._unsaved.update(shard_of(each.id) for each in tasks)

    def wake(self, ids: Iterable[str]) -> bool:
        """Tells whether any of them was resting."""
        tasks = [self.resting.tasks[id_] for id_ in set(ids) if id_ in self.resting.tasks]
        if tasks:
            self.resting = self.resting.changed(remove=tasks)
            self._premises -= Counter(premise for each in tasks for premise in each.premises)
            self._unsaved.update(shard_of(each.id) for each in tasks)
            self._woken({path for each in tasks for path in each.notes})
        return bool(tasks)

    def wake_edited(self, paths: Iterable[str]) -> None:
        touched = filter(None, map(self.resting.by_path.get, paths))
        self.wake([each.id for each in touched if not self._is_unchanged(each)])

    def wake_unless(self, holds: Callable[[Plain], bool]) -> bool:
        """Many tasks share a premise, and it is tried once."""
        broken = {premise for premise in self._premises if not holds(premise)}
        tasks = self.resting.tasks.values() if broken else ()
        return self.wake([each.id for each in tasks if not broken.isdisjoint(each.premises)])

    def save(self) -> None:
        shards = defaultdict(list)
        for each in self.resting.tasks.values() if self._unsaved else ():
            shards[shard_of(each.id)].append(each)
        for name in self._unsaved:
            _dump(self._folder / f"{name}.tasks", list(map(tuple, shards[name])))
        self._unsaved.clear()

    def recall(self, name: str) -> Any:
        return _load(self._folder / name)

    def note_down(self, name: str, value: object) -> None:
        _dump(self._folder / name, value)

    def _add(self, tasks: Collection[TaskSummary]) -> None:
        self.resting = self.resting.changed(add=tasks)
        self._premises.update(premise for each in tasks for premise in each.premises)

    def _is_unchanged(self, task: TaskSummary) -> bool:
        for path, digest in zip(task.notes, task.digests, strict=True):
            entry = self._index.entries.get(path)
            if entry is None or entry.digest != digest or entry.error:
                return False
        return True


def _load(file: Path) -> Any:
    with suppress(OSError, EOFError, ValueError, TypeError):
        data = file.read_bytes()
        if data[:4] == _checksum(data[4:]):  # a power cut may have left it half written
            layout, value = marshal.loads(data[4:])
            return value if layout == _LAYOUT else None
    return None


def _dump(file: Path, value: Any) -> None:
    data = marshal.dumps((_LAYOUT, value))
    with suppress(OSError):  # that costs time later, and nothing more
        file.parent.mkdir(exist_ok=True)
        staged = file.with_name(f"{uuid.uuid4().hex}.tmp")
        staged.write_bytes(_checksum(data) + data)
        staged.replace(file)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
