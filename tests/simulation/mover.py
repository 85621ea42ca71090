"""The person moves the council folder or the project's, at the desk or on a phone."""

import os
from collections import defaultdict
from contextlib import suppress
from functools import partial

from tests.simulation.disk import property_of
from tests.simulation.invariants import require
from tests.simulation.person import PROJECT
from tests.simulation.words import origin_of
from vault_council._notes.layout import load_layout

_ORDERS = ("copies first", "deletions first", "file by file", "in any order")
# After any of these, a note that has no id yet cannot be told from a second task.
_MAY_MAKE_A_SECOND = (
    "person copies",
    "person moves",
    "the local state is deleted",
    "sync delivers",
)


class Mover:
    def __init__(self, world):
        self._world, self._disk, self._random = world, world.disk, world.random
        self._root = world.home.vault
        self.council = PROJECT.partition("/")[0]
        self.former = {}  # the present folder, by each old one
        self._moves = self._in_transit = 0
        self._written = set()  # the ids that each task has had, as pairs of origin and id

    def begin(self):
        """Marks the project's folder as `init` does, and moves a folder once or twice."""
        note = self._disk.notes[f"{PROJECT}/app.md"]
        self._disk.write(
            f"{PROJECT}/app.md", note.replace("\n", "\ncouncil: project\nid: app\n", 1)
        )
        self._disk.write(f"{PROJECT}/Dashboard.md", "---\ncouncil: dashboard\n---\n")
        for _ in range(self._random.choice((1, 1, 2))):
            self._world.before_the_calm(self._random.choice((1, 4, 11, 14, 20, 45)), self.act)
        self._world.before_the_calm(50, self._world.person.respond)

    def act(self):
        if self._root.exists() and not self._in_transit and self._is_last_move_known():
            folder = self._random.choice([self.council, self._world.person.folder])
            if self._world.chance("move on the phone", 0.6):
                self.move_by_sync(folder, self._random.choice(_ORDERS))
            else:
                self.move(folder, rewrites_links=self._random.random() < 0.5)

    def move(self, old, *, rewrites_links):
        new = self._new_place(old, "and Obsidian rewrites links" * rewrites_links)
        self._disk.rename_folder(old, new)
        self._arrived(old, new)
        for path, text in list(self._disk.notes.items()) if rewrites_links else ():
            if f"[[{old}/" in text:
                self._disk.write(path, text.replace(f"[[{old}/", f"[[{new}/"))

    def move_by_sync(self, old, order, seconds_apart=None):
        """Delivers the notes as they are now. One that is edited meanwhile is not deleted."""
        new = self._new_place(old, f"on the phone, {order}")
        notes = {p: text for p, text in self._disk.notes.items() if p.startswith(f"{old}/")}
        modified = {path: (self._root / path).stat().st_mtime for path in notes}
        paths = self._random.sample(sorted(notes), len(notes))
        copies = [
            partial(self._disk.write, new + p[len(old) :], notes[p], modified[p]) for p in paths
        ]
        deletions = [partial(self._delete, path, notes[path]) for path in paths]
        steps = {
            "copies first": copies + deletions,
            "deletions first": deletions + copies,
            "file by file": [step for pair in zip(copies, deletions, strict=True) for step in pair],
            "in any order": self._random.sample(copies + deletions, 2 * len(paths)),
        }[order]
        delay = seconds_apart or self._random.choice((0.01, 0.4, 1.5))
        first = self._random.choice((0.01, 5)) if seconds_apart is None else 0
        self._in_transit += 1
        for number, step in enumerate([*steps, partial(self._delivered, old, new)]):
            self._world.before_the_calm(first + number * delay, step)

    def note_written(self, after):
        """Requires that a move gives no task a second id."""
        is_derived = any(property_of(after or "", name) for name in ("step", "captured_line"))
        if after and property_of(after, "council") == "task" and not is_derived:
            self._written.add((origin_of(after), property_of(after, "id")))
        if self._moves and not any(e.startswith(_MAY_MAKE_A_SECOND) for e in self._world.happened):
            ids = defaultdict(set)
            for origin, task_id in self._written:
                ids[origin] |= {task_id} if origin and task_id else set()
            for origin, found in ids.items():
                require(len(found) <= 1, 10, f"{origin} has become {sorted(found)}")

    def is_left_as_a_copy(self, path):
        """Returns whether a note in an old folder is the same as the one in the new."""
        notes = self._disk.notes
        places = ((old, new) for old, new in self.former.items() if path.startswith(f"{old}/"))
        return any(notes.get(new + path[len(old) :]) == notes[path] for old, new in places)

    def _is_last_move_known(self):
        """No daemon can tell that a note belongs to a place that it never saw the folder in."""
        layout = load_layout(self._world.home)
        return bool(layout) and layout.folders == [self.council, self._world.person.folder]

    def _new_place(self, old, how):
        self._moves += 1
        new = self._random.choice(["Moved {}", "Work/Area {}/Agents"]).format(self._moves)
        self._world.log("a folder moves", old, new, how)
        return new

    def _delete(self, path, as_on_the_phone):
        if self._disk.notes.get(path) == as_on_the_phone:
            self._world.log("sync removes", path)
            self._disk.remove(path)
            with suppress(OSError):
                os.removedirs((self._root / path).parent)

    def _delivered(self, old, new):
        self._in_transit -= 1
        self._world.log("the move has been delivered")
        self._arrived(old, new)

    def _arrived(self, old, new):
        def moved(folder):
            return new + folder[len(old) :] if f"{folder}/".startswith(f"{old}/") else folder

        person = self._world.person
        for folder in (self.council, person.folder):
            self.former |= {folder: folder} if moved(folder) != folder else {}
        self.former = {each: moved(present) for each, present in self.former.items()}
        self.council, person.folder = moved(self.council), moved(person.folder)
