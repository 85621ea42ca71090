"""The person's dealings with plans and meetings."""

from functools import partial

from tests.simulation.disk import property_of, with_property
from tests.simulation.paid_calls import MEETING_ROUNDS
from tests.simulation.words import number_of, origin_of

# The features with which a seed is likely to hold a debate in which the seats never agree.
ENDLESS_DEBATE = {
    **dict.fromkeys(("meeting", "never agrees"), True),
    **dict.fromkeys(("plan", "own seat", "low cap", "private task", "lost", "quota"), False),
}


class Organizer:
    """Writes plans and meetings, and responds to them, through the person's own edits."""

    def __init__(self, world, person):
        self._world, self._person = world, person
        self._disk, self._random = world.disk, world.random

    def create_plan(self):
        """Writes prose for a planner to split, or a checklist, which needs no planner."""
        origin, lines, body = self._new_note()
        if self._world.chance("checklist", 0.5):
            steps = f"Build {number_of(origin)}", f"Ship {number_of(origin)}"
            body = "".join(f"- [ ] {step}\n    {body}\n" for step in steps)
        self._person.write_note(f"Plans/Plan {number_of(origin)}", lines, body)
        self._come_back()

    def create_meeting(self):
        """Asks a question of one executor, or has two seats compare answers or debate."""
        origin, lines, body = self._new_note()
        procedure = self._random.choice(("ask", "compare", "debate", "debate"))
        lines += [f"procedure: {procedure}", f"rounds: {MEETING_ROUNDS}"]
        if procedure != "ask":
            seat = "me" if self._world.chance("own seat", 0.4) else "cloud"
            lines.append(f"seats: [local, {seat}]")
        if self._world.chance("low cap", 0.3):
            lines.append("max_usd: 0.6")
        self._person.write_note(f"Meetings/Meeting {number_of(origin)}", lines, body)
        self._come_back()

    def respond(self):
        """Does what one of the plans or meetings asks for, or else cancels or restarts it."""
        if not (path := self._person.any_note("plan", "meeting")):
            return
        text = self._disk.notes[path]
        status = property_of(text, "status")
        questions = [
            each
            for each, question in self._disk.notes.items()
            if property_of(question, "task_id") == property_of(text, "id")
            if property_of(question, "status") == "open"
        ]
        if questions:
            self._person.edit(self._random.choice(questions), self._person.answer)
        elif status == "review":
            self._world.invariants.asks["ready", origin_of(text)] += 1  # for each of its tasks
            self._set_status(path, "approved")
        elif status == "failed" or self._world.chance("change of mind", 0.4):
            self._set_status(path, "cancelled" if status in ("planning", "running") else "ready")

    def _come_back(self):
        """Makes sure of some responses, which few storms would last long enough to give."""
        for seconds in (self._random.choice((3.5, 6)), 14):
            self._world.before_the_calm(seconds, self.respond)

    def _new_note(self):
        origin, lines = self._person.new_origin(), ["status: ready"]
        if self._world.chance("private task", 0.5):
            lines.append(self._person.make_private(origin))
        return origin, lines, self._person.request_for(origin)

    def _set_status(self, path, status):
        self._person.edit(path, partial(with_property, name="status", value=status))
