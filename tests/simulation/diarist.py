"""The person's daily notes, whose tagged lines become tasks, and what must hold for those."""

import re
from collections import Counter
from functools import partial

from tests.simulation.disk import property_of
from tests.simulation.invariants import require
from tests.simulation.words import number_of

FOLDER = "Daily"
_OUR_LINK = re.compile(r" \[\[[^\[\]]*\|→ T-\d+\]\]")
_ITEM = re.compile(r"^- \[ \] (job\d+).*\n(?:\t.*\n)*", re.MULTILINE)
_ACTS = {
    "write_line": 2,
    "reword": 3,
    "add_detail": 2,
    "write_diary": 2,
    "roll_over": 4,
    "undo_link": 2,
    "save_over_link": 2,
    "bring_back_day": 1,
}


def without_links(text):
    return _OUR_LINK.sub("", text)


class Diarist:
    """Each line begins with a word of its own, such as `job3`, which every edit keeps."""

    def __init__(self, world):
        self._world, self._disk, self._random = world, world.disk, world.random
        self._days = 1
        self._edits = Counter()
        self._made = set()

    @property
    def settings(self):
        """What the project's note needs, in a seed that has daily notes."""
        if not self._world.has("capture", 0.2):
            return {}
        starts = self._world.has("capture: ready", 0.7)
        return {"folders": [FOLDER], "capture": "ready" if starts else "draft"}

    def begin(self):
        """Writes a first line, and comes back to the notes while the storm lasts."""
        self._world.before_the_calm(self._random.choice((0, 1)), self.write_line)
        for _ in range(self._random.choice((2, 4, 8))):
            seconds = 1 + self._random.choice((0.5, 3.01, 3.1, 5, 9, 20, 31, 34, 45))
            self._world.before_the_calm(seconds, self.act)
        self._world.before_the_calm(50, self._world.person.approve_all)

    def act(self):
        if self._world.home.vault.exists():
            getattr(self, self._world.pick(_ACTS, calm="write_diary"))()

    def write_line(self):
        origin = self._world.person.new_origin()
        self._world.invariants.asks["ready", origin] += 1
        details = f"\t- Do {origin}, {self._world.words.typed(False)}.\n"
        words = " ".join(word + number_of(origin) for word in ("job", "in", "four", "parts"))
        item = f"- [ ] {words} #council ⏫\n{details}"
        self._edit(self._today, lambda text: text + item)

    def reword(self):
        self._change_an_item(self._reworded)

    def add_detail(self):
        self._change_an_item(lambda item: f"{item}\t- {self._world.words.typed(False)}\n")

    def write_diary(self):
        """No executor that is not local may see this, although a line of the note is a task."""
        self._edit(self._today, lambda text: f"{text}\n{self._world.words.typed(True)}\n\n")

    def undo_link(self):
        self._change_an_item(without_links)

    def save_over_link(self):
        """As an editor does that had the note open, and has not seen our link."""
        self._change_an_item(lambda item: self._reworded(without_links(item)))

    def roll_over(self):
        """Copies or moves the open lines to a new day, with or without our links."""
        yesterday, choose = self._today, self._random.choice
        items = "".join(m[0] for m in _ITEM.finditer(self._disk.notes.get(yesterday, "")))
        self._days += 1
        self._world.log("person rolls over")
        self._disk.write(self._today, choose([items, without_links(items)]))
        leave = choose([None, partial(_ITEM.sub, ""), lambda text: text.replace("[ ]", "[>]")])
        if leave and items:
            self._disk.write(yesterday, leave(self._disk.notes[yesterday]))

    def bring_back_day(self):
        if self._today in self._disk.notes:
            self._world.sync.bring_back(self._today)

    def note_written(self, path, before, after):
        """Requires that we only link and tick in a daily note, and make no task twice."""
        if path.startswith(f"{FOLDER}/"):
            same = _as_typed(before or "") == _as_typed(after or "")
            require(same, 1, f"more than a link or a tick has changed in {path}")
            for job in set(_ticked(after)) - set(_ticked(before)):
                self._world.log("a line is ticked", job)
        elif before is None and (job := _job_of(after or "")):
            ids = {property_of(text, "id") for text in self._open_tasks(job)}
            require(len(ids) <= 1, 10, f"{job} is the line of {sorted(ids)}")
            if (task_id := property_of(after, "id")) not in self._made:  # else it is renamed
                self._made.add(task_id)
                self._world.log("a line becomes a task", job)

    def at_rest(self):
        """Requires that each open line links a task, or that a notice says why not."""
        notes = self._disk.notes
        notices = "".join(t for t in notes.values() if property_of(t, "council") == "notice")
        for path in (each for each in notes if each.startswith(f"{FOLDER}/")):
            for item in _ITEM.finditer(notes[path]):
                is_told = f"[[{path.removesuffix('.md')}" in notices or "conflict" in path
                require(_OUR_LINK.search(item[0]) or is_told, 6, f"{item[1]} in {path} is no task")

    def _open_tasks(self, job):
        """The words of merged work may be typed again, and then ask for a new task."""
        tasks = (text for text in self._disk.notes.values() if _job_of(text) == job)
        return [text for text in tasks if not self._world.invariants.has_merged(text)]

    @property
    def _today(self):
        return f"{FOLDER}/2027-01-{self._days:02}.md"

    def _reworded(self, item):
        """Adds a word to the latest wording, even on a device that has an older one."""
        self._edits[job := _ITEM.match(item)[1]] += 1
        added = "".join(f" edit{number}" for number in range(self._edits[job]))
        return re.sub(r"( edit\d+)* #council", f"{added} #council", item, count=1)

    def _change_an_item(self, change):
        def changed(text):
            if not (items := list(_ITEM.finditer(text))):
                return text
            item = self._random.choice(items)
            return text[: item.start()] + change(item[0]) + text[item.end() :]

        self._edit(self._today, changed)

    def _edit(self, path, change):
        if path in self._disk.notes:
            self._world.person.edit(path, change)
        else:
            self._world.log("person creates", path)
            self._disk.write(path, change(""))


def _job_of(task):
    return "".join(re.findall(r"^job\d+", property_of(task, "captured_line")))


def _ticked(text):
    return re.findall(r"^- \[x\] (job\d+)", text or "", re.MULTILINE)


def _as_typed(text):
    return without_links(text).replace("[x]", "[ ]")
