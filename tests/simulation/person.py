"""Someone who works in the vault, at the desk and on a phone, and sometimes in the repo."""

import posixpath
import re
import shutil
from functools import partial

from tests.simulation.disk import property_of, with_property
from tests.simulation.fake_git import BASE
from tests.simulation.invariants import linked_path
from tests.simulation.organizer import Organizer
from tests.simulation.track_record import EARLIER
from tests.simulation.words import origin_of
from vault_council._notes.replies import GRANT_SCOPE

PROJECT = "Council/app"
PRIVATE_NOTE = "Private"
_ACTS = {
    "respond": 12,
    "approve_all": 3,
    "create": 2,
    "type": 3,
    "set_status": 3,
    "change_answer": 1,
    "rename": 2,
    "delete": 1,
    "copy": 0.5,
    "break_yaml": 0.5,
    "restore_old": 2,
    "redirect": 1.5,
    "widen": 2,
    "break_base": 0.7,
    "commit_to_base": 1.5,
    "drop_commit": 0.5,
    "commit_to_branch": 1,
    "rebase": 0.5,
    "revert": 3,
}


class Person:
    def __init__(self, world):
        self._world, self._random, self._disk = world, world.random, world.disk
        self._invariants, self._git = world.invariants, world.git
        self.folder = PROJECT  # until it is moved
        self._private = set()
        self._titles = []
        self._names = self._origins = 0
        self.organizer = Organizer(world, self)

    def act(self):
        getattr(self, self._world.pick(_ACTS, calm="respond"))()

    def create(self):
        chance, origin, lines = self._world.chance, self.new_origin(), ["status: ready"]
        if chance("private task", 0.5):
            lines.append(self.make_private(origin))
        if self._titles and chance("dependency", 0.6):
            lines.append(f'depends_on: "[[{self._random.choice(self._titles)}]]"')
        lines += [f"scope: {self._random.choice(['src/', 'src/shared.txt'])}"] * chance(
            "scope", 0.5
        )
        if chance("race", 0.3):
            lines.append(f"race: {self._random.choice((2, 3))}")
            self._world.before_the_calm(20, self.respond)  # a race outlasts most storms
        self._write_task(origin, lines, self.request_for(origin))

    def revert(self):
        """Writes the note that `council revert` would write for a merged task."""
        notes = self._disk.notes
        merged = [p for p in self._notes("task") if property_of(notes[p], "status") == "merged"]
        if not merged:
            return self.respond()
        path = self._random.choice(merged)
        origin = self.new_origin()
        lines = ["status: ready", f'reverts: "[[{path.removesuffix(".md")}]]"']
        if self._origin(notes[path]) in self._private:
            lines.append(self.make_private(origin))
        self._invariants.reverts[origin] = property_of(notes[path], "id")
        return self._write_task(origin, lines, f"Do {origin}: undo it.")

    def new_origin(self):
        self._origins += 1
        return f"origin{self._origins}"

    def make_private(self, origin):
        """Makes every word typed for this origin a secret. Returns the property that says so."""
        self._private.add(origin)
        return "privacy: local-only"

    def request_for(self, origin):
        """Returns the text of a new task, plan or meeting."""
        link = f" See [[{PRIVATE_NOTE}]]." if self._world.chance("private link", 0.5) else ""
        return f"Do {origin}, {self._word(origin)}.{link}"

    def write_note(self, name, lines, body):
        self._world.log("person creates", name, *lines)
        self._disk.write(f"{self.folder}/{name}.md", "\n".join(["---", *lines, "---", body, ""]))

    def _write_task(self, origin, lines, body):
        self._titles.append(title := f"Task {len(self._titles) + 1}")
        self._invariants.asks["ready", origin] += 1
        self.write_note(f"Tasks/{title}", lines, body)

    def respond(self):
        """As the notes ask."""
        waiting = [
            path
            for path in self._notes("task")
            if property_of(self._disk.notes[path], "status") in ("review", "blocked", "failed")
        ]
        if not waiting:
            return
        text = self._disk.notes[path := self._random.choice(waiting)]
        status, report = property_of(text, "status"), self.filed("report", text)
        asks = report and f"[ ] {GRANT_SCOPE}" in self._disk.notes[report]
        if asks and self._world.chance("grant", 0.7):
            self.edit(report, lambda text: text.replace(f"[ ] {GRANT_SCOPE}", f"[x] {GRANT_SCOPE}"))
        elif status == "blocked" and (question := self.filed("question", text)):
            self.edit(question, self.answer)
        elif status != "review" or not report:
            self.edit(path, partial(self._with_status, "ready"))
        elif "- [ ] Pick" in self._disk.notes[report] and self._world.chance("pick", 0.7):
            self.edit(report, lambda text: text.replace("- [ ] Pick", "- [x] Pick", 1))
        elif self._world.chance("rejection", 0.3):
            self.edit(*self._random.choice([(report, self._reject), (path, self._reject)]))
        elif self._random.random() < 0.5:
            self.edit(report, self.approve)
        else:
            self.edit(path, partial(self._with_status, "approved"))

    def approve_all(self):
        for text in [self._disk.notes[path] for path in self._notes("task")]:
            if property_of(text, "status") == "review":
                self.edit(self.filed("report", text), self.approve)
        if self._world.chance("second thoughts", 0.5):
            self._world.clock.after(0.2, self.take_back)

    def take_back(self):
        for path in self._notes("task"):
            if property_of(text := self._disk.notes[path], "status") == "approved":
                untick = self.filed("report", text), lambda text: text.replace("[x] App", "[ ] App")
                cancel = path, partial(self._with_status, "cancelled")
                return self.edit(*self._random.choice([untick, cancel]))
        return None

    def type(self):
        path = self.any_note("task", "report", "question", "plan", "meeting", "other")
        self.edit(path, lambda text: f"{text}{self._word(self._origin(text))}\n")

    def set_status(self, status=None):
        statuses = ("ready", "approved", "cancelled", "cancelled", "draft", "merged", "rejected")
        status = status or self._random.choice(statuses)
        change = self._reject if status == "rejected" else partial(self._with_status, status)
        self.edit(self.any_note("task"), change)

    def redirect(self):
        def with_feedback(text):
            return with_property(text, "feedback", self._word(self._origin(text)))

        self.edit(self.any_note("task"), with_feedback)

    def widen(self):
        for path in self._notes("report")[::-1]:
            if "- [ ] Widen" in self._disk.notes[path]:
                return self.edit(path, lambda text: text.replace("[ ] Widen", "[x] Widen"))
        return self.respond()

    def change_answer(self):
        self.edit(self.any_note("question"), self.answer)

    def rename(self):
        if path := self.any_note("task", "task", "report", "question"):
            self._names += 1
            parts = path.replace("/Archive", "").split("/")[: self.folder.count("/") + 2]
            folder = "/".join(parts) + self._random.choice(["", "/Later"])
            name = self._random.choice([posixpath.basename(path), f"Renamed {self._names}.md"])
            if (to := f"{folder}/{name}") not in self._disk.versions:
                on_phone = self._world.chance("phone", 0.4)
                self._world.log("person moves", path, to, "on the phone" * on_phone)
                (self._world.sync.move if on_phone else self._disk.rename)(path, to)

    def delete(self):
        if path := self.any_note("task", "report", "question", "other"):
            self._world.log("person deletes", path)
            self._invariants.person_destroys(self._disk.notes[path])
            self._world.paid_calls.note_is_changed(self._disk.notes[path])
            self._disk.remove(path)

    def copy(self):
        if (path := self.any_note("task")) and (
            to := f"{path[:-3]} 1.md"
        ) not in self._disk.versions:
            self._world.log("person copies", path)
            self._disk.write(to, self._disk.notes[path])

    def break_yaml(self):
        if path := self.any_note("task", "report", "question"):
            self._world.log("person breaks", path)
            self._disk.write(path, with_property(self._disk.notes[path], "oops", "[half"))
            self._world.clock.after(self._random.choice((1, 6)), self.repair)

    def restore_old(self):
        if path := self.any_note("task", "task", "report", "question", "plan", "meeting"):
            self._world.sync.bring_back(path)

    def commit_to_base(self):
        self._commit(BASE, None, self._random.choice(["src/shared.txt", "mine.txt"]))

    def break_base(self):
        self._commit_files(BASE, {"mine.bug": "bug\n"})
        self._world.paid_calls.request_of_all()  # work that it holds up may have to be redone
        self._world.clock.after(12, self.repair)

    def commit_to_branch(self):
        if branches := [ref for ref in self._git.refs if ref.startswith("refs/heads/council/")]:
            ref = self._random.choice(branches)
            self._commit(ref, task_id := posixpath.basename(ref), f"src/{task_id}.txt")
            self._disk.changes_task(task_id)  # it voids an approval, as an edit may

    def drop_commit(self):
        if (tip := self._git.commits[self._git.refs[BASE]]).message == "By hand":
            self._world.log("person drops a commit")
            self._git.move(BASE, tip.parents[0])

    def rebase(self):
        self._world.log("person begins a rebase")
        (self._git.folder / "rebase-merge").mkdir(exist_ok=True)
        (self._git.folder / "rebase-merge/head-name").write_text(BASE)
        self._world.clock.after(5, self.repair)

    def repair(self):
        shutil.rmtree(self._git.folder / "rebase-merge", ignore_errors=True)
        if self._git.files(BASE).get("mine.bug"):
            self._commit_files(BASE, {"mine.bug": ""})
        for path, text in list(self._disk.notes.items()):
            if property_of(text, "oops"):
                self._world.log("person repairs", path)
                self._disk.write(path, with_property(text, "oops", None))

    def filed(self, kind, task):
        """The report or question of the attempt that the task's note shows."""
        wanted = [property_of(task, "id"), property_of(task, "attempt")]
        found = (
            path
            for path in self._notes(kind)
            if [property_of(self._disk.notes[path], n) for n in ("task_id", "attempt")] == wanted
        )
        linked = linked_path(task, "report")
        return min(found, key=lambda path: (path != linked, len(path), path), default=None)

    def approve(self, report):
        if "- [ ] Approve" in report:
            self._invariants.approves(report)
        return report.replace("- [ ] Approve", "- [x] Approve").replace("[x] Reject", "[ ] Reject")

    def answer(self, question):
        origin = self._origin(question)
        self._invariants.asks["answer", origin] += 1
        way = self._random.choice(["property", "text", "option"])
        if way == "option" and "- [ ] red" in question:
            question = question.replace("- [ ] red", "- [x] red")
            return question.replace("[ ] Remember", "[x] Remember")
        if way == "text" and "- [ ] Send" in question:
            return question.replace("- [ ] Send", f"{self._word(origin)}\n- [x] Send")
        return with_property(question, "answer", self._word(origin))

    def _reject(self, text):
        word = self._word(origin := self._origin(text))
        self._invariants.asks["rejected", origin] += 1
        if "task_id" in text:
            return text.replace("- [ ] Reject", f"{word}\n- [x] Reject")
        return with_property(with_property(text, "status", "rejected"), "feedback", word)

    def _with_status(self, status, text):
        if status == "approved":
            self._invariants.approves(text)
        self._invariants.asks[status, origin_of(text)] += 1
        return with_property(text, "status", status)

    def edit(self, path, change):
        if path is None:
            return
        on_phone = self._world.chance("phone", 0.4)
        seen = self._world.sync.version_on_phone(path) if on_phone else self._disk.notes[path]
        text = change(seen)
        new = [line for line in text.splitlines() if line not in seen.splitlines()]
        self._world.log("person edits" + " on the phone" * on_phone, path, *new)
        self._world.paid_calls.note_is_changed(self._disk.notes[path])
        if on_phone:
            self._world.sync.send(path, seen, text)
        else:
            self._invariants.person_destroys(seen, keeping=text)
            self._disk.write(path, text)

    def _commit(self, ref, task_id, path):
        text = self._git.files(ref).get(path, "")
        self._commit_files(ref, {path: f"{text}{self._world.words.work(task_id)}\n"})

    def _commit_files(self, ref, files):
        tree = self._git.add_tree(self._git.files(ref) | files)
        self._git.move(ref, commit := self._git.add_commit(tree, [self._git.refs[ref]], "By hand"))
        place = "the base" if ref == BASE else "a branch"
        self._world.log(f"person commits to {place}", ref, commit[:7], repr(files))

    def _origin(self, text):
        return self._invariants.origins.get(property_of(text, "task_id")) or origin_of(text)

    def _word(self, origin):
        return self._world.words.typed(origin in self._private)

    def _notes(self, kind):
        folder = _FOLDERS.get(kind, "")
        return [
            path
            for path, text in self._disk.notes.items()
            if path.replace("/Archive", "").startswith(f"{self.folder}/{folder}")
            if f"/{EARLIER}" not in path
            if kind == "task" or re.fullmatch(_KINDS.get(kind, kind), property_of(text, "council"))
        ]

    def any_note(self, *kinds):
        paths = [path for kind in kinds for path in self._notes(kind)]
        return self._random.choice(paths) if paths else None


_FOLDERS = {
    "task": "Tasks/",
    "report": "Reports/",
    "question": "Inbox/",
    "plan": "Plans/",
    "meeting": "Meetings/",
}
_KINDS = {"other": "memory|notice|view|lesson"}
