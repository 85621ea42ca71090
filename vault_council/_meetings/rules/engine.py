"""Replays a chain from its start over the finished calls, and says which calls are needed next.

This module is pure. A call's key is a hash of everything that its seat was told, so no call is ever
made twice.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import Template, ascii_uppercase

from vault_council._calls.rules.retry import Correction, ask_with_retry, with_reply
from vault_council._core.call_outcome import Outage, Usage
from vault_council._executors.driver import Conversation
from vault_council._meetings.chains import Chain, Stage
from vault_council._meetings.rules import replies
from vault_council._meetings.rules.seat_reply import Expected, SeatReply
from vault_council._meetings.seating import DISSENT, Seat
from vault_council._notes.meeting_kinds import PERSON
from vault_council._resources import render
from vault_kit.note import digest

MAX_ROUNDS = 30  # for `rounds: 0`, since seats that cost nothing never reach the cap
FORGOTTEN = "forgotten"  # the outcome of a call whose CLI no longer has the conversation


@dataclass(frozen=True)
class SeatCall:
    """A finished call to a seat."""

    executor: str  # empty if a person or the caller answered
    outcome: str = "done"
    text: str = ""
    why: str = ""
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0
    charged: float = 0  # what counts against the cap: the cost, or an estimate of it
    conversation: Conversation | None = None
    cooldown_until: float | None = None
    outage: Outage | None = None
    truncated: bool = False  # the text was cut off at a length limit


@dataclass(frozen=True)
class Memory:
    """Everything that a seat has been told and has said."""

    transcript: str = ""
    conversation: Conversation | None = None


@dataclass(frozen=True)
class Agenda:
    """Everything that is fixed when a meeting starts: its chain, seats, brief and code."""

    seed: str
    chain: Chain  # with the meeting's own settings applied
    seats: tuple[Seat, ...]
    brief: tuple[str, ...]  # in parts; a seat gets only those that it has not seen
    tree: str = ""  # the git tree of the code that the seats read
    take_defaults: bool = False
    memories: Mapping[str, Memory] = field(default_factory=dict)  # from before a follow-up

    @property
    def rounds(self) -> int:
        return min(self.chain.note.rounds or MAX_ROUNDS, MAX_ROUNDS)


@dataclass(frozen=True)
class Request:
    """A call that the meeting needs. `unseen` is the part of the prompt that is new to the seat."""

    key: str
    seat: Seat
    unseen: str
    memory: Memory = field(default_factory=Memory)
    options: tuple[str, ...] = ()  # the choices, if this is a question to the user
    reply: str = "text"  # the kind of reply that it asks for

    @property
    def whole(self) -> str:
        """Returns the full prompt, for a seat that cannot resume its conversation."""
        return self.memory.transcript + self.unseen


@dataclass(frozen=True)
class Turn:
    """A seat's valid reply in one round of one stage."""

    stage: Stage
    round: int
    seat: Seat
    reply: SeatReply
    remarks: str = ""  # what the seat wrote besides the reply's fields

    @property
    def all_words(self) -> str:
        """Returns everything that the seat said, for the minutes."""
        return f"{self.reply.words}\n\n{self.remarks}".strip()


@dataclass(frozen=True)
class UnreadTurn:
    """What a seat said in a stage where none of it could be read."""

    stage: Stage
    round: int
    texts: tuple[str, ...]


@dataclass
class Progress:
    """How far a meeting has got: the turns taken, and the calls that it needs next."""

    letters: dict[str, str]  # each seat's letter, which is all that others know of an author
    absent: dict[str, str]  # a sentence on why each missing seat takes no part
    memories: dict[str, Memory]
    turns: list[Turn] = field(default_factory=list)
    wanted: list[Request] = field(default_factory=list)
    used: dict[str, str] = field(default_factory=dict)  # the seat of each call, by its key
    malformed: set[str] = field(default_factory=set)  # the keys of calls that gave no valid reply
    unread: dict[str, UnreadTurn] = field(default_factory=dict)  # by seat
    failure: str = ""


def speakers(stage: Stage, seats: Sequence[Seat]) -> list[Seat]:
    """Returns the seats that reply in a stage."""
    if stage.who == "chair":
        return [seat for seat in seats if seat.chair]
    return [seat for seat in seats if seat.member and not (seat.chair and stage.who == "others")]


def proceed(agenda: Agenda, calls: Mapping[str, SeatCall]) -> Progress:
    """Replays the meeting over the finished calls, and returns how far it has got."""
    return _Replay(agenda, calls).play()


class _Replay:
    """One replay of a meeting."""

    def __init__(self, agenda: Agenda, calls: Mapping[str, SeatCall]) -> None:
        self._agenda, self._calls = agenda, calls
        names = sorted((seat.name for seat in agenda.seats), key=self._shuffle_key)
        self._progress = Progress(
            dict(zip(names, ascii_uppercase, strict=False)),
            {seat.name: f"{seat.name} {seat.absent}." for seat in agenda.seats if seat.absent},
            dict(agenda.memories),
        )
        self._shown: dict[str, list[Turn]] = {name: [] for name in names}

    def play(self) -> Progress:
        """Runs the stages until the meeting ends, fails, or needs a call that has not finished."""
        stages, progress = self._agenda.chain.stages, self._progress
        place, held = 0, dict.fromkeys((stage.name for stage in stages), 0)
        progress.failure = self._why_stuck(stages)
        while place < len(stages) and not (progress.failure or progress.wanted):
            stage = stages[place]
            held[stage.name] += 1
            turns = self._run_stage(stage, held[stage.name])
            agreed = all(turn.reply.agrees for turn in turns)
            goes_back = stage.again and not agreed and held[stage.name] < self._agenda.rounds
            place = list(held).index(stage.again) if goes_back else place + 1
            progress.failure = "" if progress.wanted else self._why_stuck([stage, *stages[place:]])
        return progress

    def _present(self) -> list[Seat]:
        return [seat for seat in self._agenda.seats if seat.name not in self._progress.absent]

    def _why_stuck(self, stages: Sequence[Stage]) -> str:
        """Returns why the meeting cannot go on, or an empty string if it can.

        A seat that is absent is never replaced.
        """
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
        return " ".join([lack, *self._progress.absent.values()])

    def _run_stage(self, stage: Stage, round_: int) -> list[Turn]:
        """Runs one round of a stage.

        The turns are recorded only after every seat has been asked, so no seat sees another's
        reply.
        """
        seats = speakers(stage, self._present())
        turns = [turn for seat in seats if (turn := self._turn_of(stage, round_, seat))]
        self._progress.turns += turns
        return turns

    def _turn_of(self, stage: Stage, round_: int, seat: Seat) -> Turn | None:
        """Returns a seat's turn, or None if it is not over, or the seat fails and so drops out."""
        prompt, progress = self._prompt(stage, round_, seat), self._progress
        criteria = [t.reply for t in progress.turns if isinstance(t.reply, replies.Criteria)]
        expected = Expected(
            {progress.letters[t.seat.name] for t in self._shown[seat.name] if t.seat != seat},
            len(criteria[-1].criteria) if criteria else 0,
        )
        before = set(progress.used)

        def ask(correction: Correction | None) -> SeatCall | None:
            return self._ask(seat, correction.prompt if correction else prompt, stage.reply)

        exchange = ask_with_retry(ask, replies.form_of(stage.reply, expected))
        if reading := exchange.reading:
            reply = reading.value
            said = self._answered(reply) if isinstance(reply, replies.SeatQuestions) else reply
            return Turn(stage, round_, seat, said, reading.remarks) if said else None
        if exchange.unread:
            progress.unread[seat.name] = UnreadTurn(stage, round_, exchange.unread)
        if exchange.why:
            progress.malformed |= progress.used.keys() - before
            progress.absent[seat.name] = (
                f"{seat.name} dropped out at the stage {stage.name}: {exchange.why}"
            )
        return None

    def _ask(self, seat: Seat, prompt: str, reply: str) -> SeatCall | None:
        """Returns the finished call for this prompt, or requests it and returns None.

        A call that was interrupted or lost its conversation is made once more, in a new one.
        """
        memory = self._progress.memories.get(seat.name, Memory())
        who = seat.settings and (seat.settings.adapter, seat.settings.model, seat.settings.effort)
        key = digest(f"{seat.name}{who}{self._agenda.tree}{memory.transcript}{prompt}")
        request, again = Request(key, seat, prompt, memory, reply=reply), f"{key}-again"
        first = self._calls.get(key)
        if again in self._calls or (first and first.outcome in ("interrupted", FORGOTTEN)):
            self._progress.used[key] = seat.name
            request = Request(again, seat, prompt, Memory(memory.transcript), reply=reply)
        if (call := self._result(request)) and call.outcome == "done":
            said = with_reply(request.whole, call.text)
            self._progress.memories[seat.name] = Memory(said, call.conversation)
        return call

    def _result(self, request: Request) -> SeatCall | None:
        """Returns the finished call for a request, or marks the request as wanted."""
        self._progress.used[request.key] = request.seat.name
        if request.key not in self._calls:
            self._progress.wanted.append(request)
        return self._calls.get(request.key)

    def _answered(self, asked: replies.SeatQuestions) -> replies.TextReply | None:
        """Returns a seat's questions with the user's answers, or None until all are answered."""
        lines = []
        for each in dict.fromkeys(asked.questions):
            text = f"{each.question}\n\nThe default is: {each.default}"
            options = tuple(dict.fromkeys((each.default, *each.options)))
            if self._agenda.take_defaults:
                lines.append(f"- {each.question}\n    - By default: {each.default}")
            elif call := self._result(Request(digest(text), _USER_SEAT, text, options=options)):
                lines.append(f"- {each.question}\n    - The person answers: {call.text}")
        if len(lines) < len(set(asked.questions)):
            return None
        return replies.TextReply(text="\n".join(lines) or "There are no questions.")

    def _prompt(self, stage: Stage, round_: int, seat: Seat) -> str:
        """Renders a seat's prompt, with the turns that it has not seen yet.

        A seat is never shown its own turns, except for the answers to its questions.
        """
        shown, letters = self._shown[seat.name], self._progress.letters
        new = [
            turn
            for turn in self._progress.turns
            if turn.stage.name in stage.sees and turn not in shown
            if turn.seat != seat or turn.stage.reply == "questions"
        ]
        new.sort(
            key=lambda turn: (
                stage.sees.index(turn.stage.name),
                turn.round,
                self._shuffle_key(seat.name, turn.stage.name, turn.seat.name),
            )
        )
        shown += new
        known = self._progress.memories.get(seat.name, Memory()).transcript
        return "".join(part for part in self._agenda.brief if part not in known) + render(
            "prompts/meeting-stage.md",
            stage=stage,
            round=round_,
            letter=letters[seat.name] if stage.sees else "",
            shown=[(letters[turn.seat.name], turn) for turn in new],
            task=Template(stage.prompt).safe_substitute(lens=seat.lens, round=round_),
            form=replies.KINDS[stage.reply].example,
        )

    def _shuffle_key(self, *names: str) -> str:
        """Returns a sort key that looks random, but is the same in every replay of the meeting."""
        return digest("\n".join((self._agenda.seed, *names)))


_USER_SEAT = Seat(PERSON, PERSON)
