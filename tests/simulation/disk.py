"""The vault: real files, with the virtual clock's times, and every version of each note."""

import os
import re
from collections import defaultdict
from functools import lru_cache

_RESCAN_SECONDS = 90


@lru_cache(4096)
def property_of(text, name):
    found = re.search(rf'^{name}: "?(.*?)"?$', text.partition("\n---\n")[0], re.MULTILINE)
    return found[1] if found else ""


def task_id_of(text):
    return property_of(text, "task_id") or property_of(text, "id")


def with_property(text, name, value):
    """As a person edits, without the product's help."""
    header, fence, body = text.partition("\n---\n")
    line = f"\n{name}: {value}" if value else ""
    header, found = re.subn(rf"\n{name}:.*", line, header, count=1)
    return header + line * (not found) + fence + body


class Disk:
    def __init__(self, world, root):
        self._world, self._root = world, str(root)
        self.notes = {}
        self.versions = defaultdict(list)
        self.seen_by = defaultdict(float)  # when the daemon must know of a task's last edit
        self.writes = 0  # the daemon's
        self.hint = lambda path: None
        self._full_until = 0.0

    def fill(self, seconds):
        self._world.log("the disk is full", f"for {seconds} s")
        self._full_until = self._world.clock.elapsed + seconds

    def is_full(self):
        if self._world.chance("full disk", 0.01):
            self.fill(self._world.random.choice((0, 0, 0.5, 5, 40)))
        return self._world.stormy and self._world.clock.elapsed <= self._full_until

    def write(self, path, text, modified=None):
        file = f"{self._root}/{path}"
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with open(file, "w", encoding="utf-8") as handle:
            handle.write(text)
        os.utime(file, (modified or self._world.clock.tick(),) * 2)
        self._changed(path, text)

    def remove(self, path):
        os.remove(f"{self._root}/{path}")
        self._changed(path, None)

    def rename(self, path, to):
        os.renames(f"{self._root}/{path}", f"{self._root}/{to}")
        self._changed(to, self.notes[path])
        self._changed(path, None)

    def rename_folder(self, folder, to):
        os.makedirs(os.path.dirname(f"{self._root}/{to}"), exist_ok=True)
        os.rename(f"{self._root}/{folder}", f"{self._root}/{to}")
        for path in [each for each in self.notes if each.startswith(f"{folder}/")]:
            self._changed(to + path[len(folder) :], self.notes[path])
            self._changed(path, None)

    def changes_task(self, task_id, seen_within=0):
        self.seen_by[task_id] = max(self.seen_by[task_id], self._world.clock.elapsed + seen_within)

    def touched_by_daemon(self, file):
        path = str(file).removeprefix(f"{self._root}/")
        if path.startswith("/") or not path.endswith(".md"):
            return
        before, after = self.notes.get(path), self._read(path)
        if before != after:
            self.writes += 1
            self._changed(path, after)
            shown = (property_of(after or "", n) for n in ("status", "outcome", "verdict", "why"))
            verb = "deletes" if after is None else "writes"
            self._world.log(f"daemon {verb}", path, *filter(None, shown))
            self._world.invariants.note_written(path, before, after)

    def unseen_writes(self):
        files = (os.path.join(top, name) for top, _, names in os.walk(self._root) for name in names)
        paths = {file.removeprefix(f"{self._root}/") for file in files if file.endswith(".md")}
        return sorted(p for p in paths | set(self.notes) if self._read(p) != self.notes.get(p))

    def _read(self, path):
        try:
            with open(f"{self._root}/{path}", "rb") as handle:
                return handle.read().decode()
        except FileNotFoundError:
            return None

    def _changed(self, path, text):
        missed = self._world.chance("missed event", 0.05)
        for each in filter(None, (self.notes.get(path), text)):
            if not self._world.clock.in_daemon:
                self.changes_task(task_id_of(each), seen_within=_RESCAN_SECONDS * missed)
        if text is None:
            del self.notes[path]
        else:
            self.notes[path] = text
            self.versions[path].append(text)
        if not missed:
            self.hint(path)
