"""Plays a chain from its top over the calls that have finished, and says which are wanted next.

It is pure. A call is known by all that its seat was told, so none is ever made twice.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import Template, ascii_uppercase

from vault_council._core.call_outcome import Outage, Usage
from vault_council._executors.driver import Conversation
from vault_council._meetings.chains import Chain, Stage
from vault_council._meetings.rules import replies
from vault_council._meetings.seating import DISSENT, Seat
from vault_council._notes.meeting_kinds import PERSON
from vault_council._resources import render
from vault_kit.note import digest

MAX_ROUNDS = 30  # for `rounds: 0`, since seats that cost nothing never reach the cap
FORGOTTEN = "forgotten"  # the outcome of a call whose CLI no longer has the conversation

_UNCOUNTED_CHARACTERS = 800


@dataclass(frozen=True)
class SeatCall:
    """One that has finished."""

    executor: str  # empty if a person or the caller answered
    outcome: str = "done"
    text: str = ""
    why: str = ""
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0
    charged: float = 0  # against the cap: its cost, or an estimate where that is unknown
    conversation: Conversation | None = None
    cooldown_until: float | None = None
    outage: Outage | None = None


@dataclass(frozen=True)
class Memory:
    """All that a seat has been told and has said."""

    transcript: str = ""
    conversation: Conversation | None = None


@dataclass(frozen=True)
class Agenda:
    seed: str
    chain: Chain  # with the meeting's terms
    seats: tuple[Seat, ...]
    brief: tuple[str, ...]  # in parts, of which a seat gets those that it has not seen
    tree: str = ""  # of the code that the seats read
    take_defaults: bool = False
    memories: Mapping[str, Memory] = field(default_factory=dict)  # from before a follow-up

    @property
    def rounds(self) -> int:
        return min(self.chain.note.rounds or MAX_ROUNDS, MAX_ROUNDS)


@dataclass(frozen=True)
class Request:
    key: str
    seat: Seat
    unseen: str
    memory: Memory = field(default_factory=Memory)
    options: tuple[str, ...] = ()  # of a question to the person

    @property
    def whole(self) -> str:
        return self.memory.transcript + self.unseen


@dataclass(frozen=True)
class Turn:
    stage: Stage
    round: int
    seat: Seat
    reply: replies.Typed


@dataclass
class Progress:
    letters: dict[str, str]  # by seat; all that judges know of an author
    absent: dict[str, str]  # a sentence on each seat that is not convened
    memories: dict[str, Memory]
    turns: list[Turn] = field(default_factory=list)
    wanted: list[Request] = field(default_factory=list)
    used: dict[str, str] = field(default_factory=dict)  # the seat of each call, by its key
    malformed: set[str] = field(default_factory=set)  # the calls of a turn that was not counted
    failure: str = ""


def speakers(stage: Stage, seats: Sequence[Seat]) -> list[Seat]:
    if stage.who == "chair":
        return [seat for seat in seats if seat.chair]
    return [seat for seat in seats if seat.member and not (seat.chair and stage.who == "others")]


def proceed(agenda: Agenda, calls: Mapping[str, SeatCall]) -> Progress:
    return _Play(agenda, calls).play()


class _Play:
    def __init__(self, agenda: Agenda, calls: Mapping[str, SeatCall]) -> None:
        self._agenda, self._calls = agenda, calls
        names = sorted((seat.name for seat in agenda.seats), key=self._lot)
        self._now = Progress(
            dict(zip(names, ascii_uppercase, strict=False)),
            {seat.name: f"{seat.name} {seat.absent}." for seat in agenda.seats if seat.absent},
            dict(agenda.memories),
        )
        self._shown: dict[str, list[Turn]] = {name: [] for name in names}

    def play(self) -> Progress:
        stages, now = self._agenda.chain.stages, self._now
        place, held = 0, dict.fromkeys((stage.name for stage in stages), 0)
        now.failure = self._lacking(stages)
        while place < len(stages) and not (now.failure or now.wanted):
            stage = stages[place]
            held[stage.name] += 1
            turns = self._hold(stage, held[stage.name])
            agreed = all(turn.reply.agrees for turn in turns)
            goes_back = stage.again and not agreed and held[stage.name] < self._agenda.rounds
            place = list(held).index(stage.again) if goes_back else place + 1
            now.failure = "" if now.wanted else self._lacking([stage, *stages[place:]])
        return now

    def _present(self) -> list[Seat]:
        return [seat for seat in self._agenda.seats if seat.name not in self._now.absent]

    def _lacking(self, stages: Sequence[Stage]) -> str:
        """Why the meeting cannot go on. Nobody takes the place of a seat that is not convened."""
        present, terms = self._present(), self._agenda.chain.note
        count = sum(seat.member for seat in present)
        if count < terms.quorum:
            lack = f"It needs {terms.quorum} of its seats, and has {count}."
        elif terms.lenses and not any(seat.lens == DISSENT for seat in present):
            lack = f"It needs the {DISSENT} lens."
        elif empty := [stage.name for stage in stages if not speakers(stage, present)]:
            lack = f"Nobody is left for the stage {empty[0]}."
        else:
            return ""
        return " ".join([lack, *self._now.absent.values()])

    def _hold(self, stage: Stage, round_: int) -> list[Turn]:
        """No seat's turn is on the table until all have been asked, so they answer blind."""
        turns = []
        for seat in speakers(stage, self._present()):
            reply = self._hear(stage, round_, seat)
            if isinstance(reply, replies.SeatQuestions):
                reply = self._answered(reply)
            turns += [Turn(stage, round_, seat, reply)] if reply else []
        self._now.turns += turns
        return turns

    def _hear(self, stage: Stage, round_: int, seat: Seat) -> replies.Typed | None:
        prompt, fault = self._prompt(stage, round_, seat), ""
        form = replies.KINDS[stage.reply].form
        criteria = [t.reply for t in self._now.turns if isinstance(t.reply, replies.Criteria)]
        expected = replies.Expected(
            {self._now.letters[t.seat.name] for t in self._shown[seat.name] if t.seat != seat},
            len(criteria[-1].criteria) if criteria else 0,
        )
        before = set(self._now.used)
        for _ in ("once", "once more"):
            if (call := self._ask(seat, prompt)) is None:
                return None
            if call.outcome != "done":
                fault = call.why
                break
            if not isinstance(reply := replies.read(stage.reply, call.text, expected), str):
                return reply
            said = " ".join(call.text.split())[:_UNCOUNTED_CHARACTERS]  # it may be an objection
            fault = f"Its reply was malformed twice ({reply})." + (said and f" It said: {said}")
            prompt = render("prompts/meeting-again.md", fault=reply, form=form)
        self._now.malformed |= self._now.used.keys() - before
        self._now.absent[seat.name] = f"{seat.name} dropped out at the stage {stage.name}: {fault}"
        return None

    def _ask(self, seat: Seat, prompt: str) -> SeatCall | None:
        memory = self._now.memories.get(seat.name, Memory())
        who = seat.settings and (seat.settings.adapter, seat.settings.model, seat.settings.effort)
        key = digest(f"{seat.name}{who}{self._agenda.tree}{memory.transcript}{prompt}")
        request, again = Request(key, seat, prompt, memory), f"{key}-again"
        first = self._calls.get(key)
        if again in self._calls or (first and first.outcome in ("interrupted", FORGOTTEN)):
            self._now.used[key] = seat.name
            request = Request(again, seat, prompt, Memory(memory.transcript))
        if (call := self._result(request)) and call.outcome == "done":
            said = f"{request.whole}\n<your-reply>\n{call.text.strip()}\n</your-reply>\n\n"
            self._now.memories[seat.name] = Memory(said, call.conversation)
        return call

    def _result(self, request: Request) -> SeatCall | None:
        self._now.used[request.key] = request.seat.name
        if request.key not in self._calls:
            self._now.wanted.append(request)
        return self._calls.get(request.key)

    def _answered(self, asked: replies.SeatQuestions) -> replies.TextReply | None:
        """The questions with the person's answers, once all are in."""
        lines = []
        for each in dict.fromkeys(asked.questions):
            text = f"{each.question}\n\nThe default is: {each.default}"
            options = tuple(dict.fromkeys((each.default, *each.options)))
            if self._agenda.take_defaults:
                lines.append(f"- {each.question}\n    - By default: {each.default}")
            elif call := self._result(Request(digest(text), _OWNER, text, options=options)):
                lines.append(f"- {each.question}\n    - The person answers: {call.text}")
        if len(lines) < len(set(asked.questions)):
            return None
        return replies.TextReply(text="\n".join(lines) or "There are no questions.")

    def _prompt(self, stage: Stage, round_: int, seat: Seat) -> str:
        """A seat is never shown its own work, but for the answers to its questions."""
        shown, letters = self._shown[seat.name], self._now.letters
        new = [
            turn
            for turn in self._now.turns
            if turn.stage.name in stage.sees and turn not in shown
            if turn.seat != seat or turn.stage.reply == "questions"
        ]
        new.sort(
            key=lambda turn: (
                stage.sees.index(turn.stage.name),
                turn.round,
                self._lot(seat.name, turn.stage.name, turn.seat.name),
            )
        )
        shown += new
        known = self._now.memories.get(seat.name, Memory()).transcript
        return "".join(part for part in self._agenda.brief if part not in known) + render(
            "prompts/meeting-stage.md",
            stage=stage,
            round=round_,
            letter=letters[seat.name] if stage.sees else "",
            shown=[(letters[turn.seat.name], turn) for turn in new],
            task=Template(stage.prompt).safe_substitute(lens=seat.lens, round=round_),
            form=replies.KINDS[stage.reply].form,
        )

    def _lot(self, *names: str) -> str:
        """A shuffle that comes out the same each time the meeting is played."""
        return digest("\n".join((self._agenda.seed, *names)))


_OWNER = Seat(PERSON, PERSON)
