"""A sync service: it delivers late and out of order, and settles conflicts in one of four ways."""

from functools import partial

from tests.simulation.disk import property_of, with_property

_WAYS = {"copy of theirs": 1, "copy of ours": 1, "last writer": 1, "line merge": 1}
_PEOPLES = ("status", "feedback", "answer")


class Sync:
    def __init__(self, world):
        self._world, self._disk, self._random = world, world.disk, world.random
        self.under_way = 0
        self._copies = 0

    def version_on_phone(self, path):
        return self._random.choice(self._disk.versions[path][-3:])

    def send(self, path, seen, text):
        self._later(partial(self._deliver, path, seen, text, self._world.clock.tick()))

    def bring_back(self, path):
        """An old version, as from a device that was away."""
        text = self._random.choice(self._disk.versions[path])
        if property_of(text, "council") == "report":  # it may lack the failure that counted
            self._world.paid_calls.note_is_changed(text)
        self._later(partial(self._deliver, path, None, text, self._world.clock.time() - 100))

    def move(self, path, to):
        """As a new note and a deletion, in either order."""
        text, modified = self._disk.notes[path], self._world.clock.tick()
        self._later(partial(self._deliver, to, None, text, modified))
        self._later(partial(self._delete, path))

    def _later(self, delivery):
        def arrive():
            self.under_way -= 1
            delivery()

        self.under_way += 1
        self._world.clock.after(self._random.choice((0.01, 0.5, 4, 15)), arrive)

    def _delete(self, path):
        if path in self._disk.notes:
            self._world.log("sync deletes", path)
            self._world.invariants.person_destroys(self._disk.notes[path])
            self._disk.remove(path)

    def _deliver(self, path, seen, text, modified):
        here = self._disk.notes.get(path)
        way = "no conflict" if here in (None, seen) else self._world.weighted(_WAYS)
        if way == "line merge" and seen is None:
            way = "last writer"
        self._world.log(f"sync delivers with {way}", path, property_of(text, "status"))
        if way == "copy of theirs":
            path = self._copy_of(path)
        elif way == "copy of ours":
            self._disk.rename(path, self._copy_of(path))
        elif way == "line merge":
            text = _merged(seen, text, here)
            self._world.invariants.lines_merged(seen, text)
        self._world.invariants.person_destroys(self._disk.notes.get(path, ""), keeping=text)
        self._disk.write(path, text, modified)

    def _copy_of(self, path):
        self._copies += 1
        return path.replace(".md", f".sync-conflict-20270115-{self._copies:06}-PHONE.md")


def _merged(seen, theirs, ours):
    """The phone's changes win, line by line."""
    for name in _PEOPLES:
        if (value := property_of(theirs, name)) != property_of(seen, name):
            ours = with_property(ours, name, value)
    known = seen.splitlines(True)
    for line in theirs.partition("\n---\n")[2].splitlines(True):
        if line not in known:
            ticked = line.startswith("- [x]")
            ours = ours.replace(line.replace("[x]", "[ ]"), line) if ticked else ours + line
    return ours
