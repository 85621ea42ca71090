"""Chooses the seats of a meeting. A seat that cannot be filled is kept, with the reason."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle

from vault_council._core.facts import ExecutorFacts, Facts
from vault_council._errors import CouncilError
from vault_council._executors.cli_behind_acp import owner_of
from vault_council._executors.manifest import manifest_of
from vault_council._executors.rules import routing
from vault_council._executors.seat_model import as_seat
from vault_council._meetings.chains import Chain
from vault_council._notes.fields import Privacy, may_see
from vault_council._notes.kinds import Executor
from vault_council._notes.meeting_kinds import CALLER, PERSON, Meeting
from vault_kit.links import fold

DISSENT = "Dissent"
MAX_SEATS = 12
_MAKERS = {
    "anthropic": "claude|opus|sonnet|haiku",
    "openai": r"gpt|codex|\bo\d",
    "google": "gemini|gemma",
    "xai": "grok",
}


@dataclass(frozen=True)
class Seat:
    """One participant in a meeting: an executor, the user, or the calling model."""

    name: str
    executor: str = ""  # or PERSON or CALLER, which have no settings
    settings: Executor | None = None
    lens: str = ""
    continues: str = ""  # the id of the user's conversation that this seat resumes
    absent: str = ""  # why the seat takes no part, worded to follow its name
    member: bool = True  # False for a seat that only chairs
    chair: bool = False

    @property
    def vendor(self) -> str:
        return vendor_of(self.settings) if self.settings else ""

    @property
    def clearance(self) -> Privacy:
        """Returns the strictest privacy class that the seat may see."""
        if self.settings:
            return self.settings.privacy
        return "local-only" if self.executor == PERSON else "internal"


def vendor_of(settings: Executor) -> str:
    """Returns the maker of the executor's model.

    The model's name is tried first, since one CLI can serve the models of several vendors.
    """
    model = settings.model.lower()
    maker = next((name for name, pattern in _MAKERS.items() if re.search(pattern, model)), "")
    family = re.split(r"[^a-z]", model.rpartition("/")[2])[0]
    return maker or owner_of(settings).vendor or family or settings.adapter


def executor_named(name: str, facts: Facts) -> ExecutorFacts | None:
    """Returns the executor that a seat names: the one so called, or the first with that adapter."""
    wanted, everyone = fold(name.rpartition("/")[2]), facts.executors.values()
    by_name = [each for each in everyone if fold(each.name) == wanted]
    by_adapter = [each for each in everyone if each.settings.adapter == wanted]
    return next(iter(by_name or by_adapter), None)


def pick_panel(vendors: Mapping[str, str], authors: Collection[str], size: int = 3) -> list[str]:
    """Returns the first executor of each vendor, up to `size`, leaving out the authors.

    `vendors` gives each executor's vendor, with the best executor first.
    """
    first: dict[str, str] = {}
    for name, vendor in vendors.items():
        if name not in authors:
            first.setdefault(vendor, name)
    return list(first.values())[:size]


def at_effort(settings: Executor, effort: str) -> Executor:
    """Returns the settings with this effort, or unchanged if the CLI does not support it."""
    manifest = manifest_of(settings)
    known = effort and (manifest.events == "text" or effort in manifest.efforts)
    return settings.model_copy(update={"effort": effort}) if known else settings


def mark_unready(seats: Sequence[Seat], gaps: Mapping[str, str | None]) -> tuple[Seat, ...]:
    """Marks as absent each seat whose executor has a problem in `gaps`, the probes' results."""
    return tuple(replace(s, absent=s.absent or gaps.get(s.executor) or "") for s in seats)


def disclosures(seats: Sequence[Seat]) -> Iterator[str]:
    """Yields a sentence for each group of seats that share a model or a vendor.

    Such seats are not independent of each other.
    """
    models = {s.name: s.settings.model or f"of {s.executor}" for s in seats if s.settings}
    vendors = {seat.name: seat.vendor for seat in seats if seat.settings}
    reported = []
    for what, values in (("model", models), ("vendor", vendors)):
        for value in dict.fromkeys(values.values()):
            alike = [name for name in values if values[name] == value]
            if len(alike) > 1 and alike not in reported:
                reported.append(alike)
                yield f"{', '.join(alike[:-1])} and {alike[-1]} share the {what} {value}."


@dataclass(frozen=True)
class Seating:
    """Chooses the seats for one meeting from the executors that are available."""

    chain: Chain  # with the meeting's own settings applied
    meeting: Meeting
    privacy: Privacy
    facts: Facts
    now: float
    authors: Collection[str] = ()  # the executors that wrote the work under review
    refused: Mapping[str, str] = field(default_factory=dict)  # why each cannot be restricted

    def seats(self) -> tuple[Seat, ...]:
        """Returns the seats that the chain names, or else a panel of different vendors."""
        terms = self.chain.note
        specs = list(terms.seats) or self._picked()
        if not specs:
            among = f" with the adapter {' or '.join(terms.adapters)}" if terms.adapters else ""
            raise CouncilError(f"No executor{among} is ready and may see {self.privacy} notes.")
        seats = list(map(self._seat, specs))
        if terms.lenses:
            seats = self._with_lenses(seats)
        if any(stage.who != "all" for stage in self.chain.stages):
            seats = self._with_chair(seats)
        if len(seats) > MAX_SEATS:
            raise CouncilError(f"A meeting has at most {MAX_SEATS} seats.")
        return self._continuing(list(_numbered(seats)))

    def _eligible(self) -> dict[str, str]:
        """Returns the vendor of each executor that may take a seat.

        Reviewers come first. Planners follow, since they may add another vendor.
        """
        adapters = self.chain.note.adapters
        return {
            each.name: vendor_of(as_seat(each))
            for role in ("review", "plan")
            for each in routing.readers(role, self.privacy, self.facts, self.now)
            if each.name not in self.authors and each.name not in self.refused
            if not adapters or each.settings.adapter in adapters
        }

    def _picked(self) -> list[str]:
        """Picks one executor for each vendor, and then any more that the quorum needs."""
        eligible, terms = self._eligible(), self.chain.note
        picked = pick_panel(eligible, self.authors, terms.panel)
        alike = [name for name in eligible if name not in picked]
        return picked + alike[: max(0, terms.quorum - len(picked))]

    def _seat(self, spec: str) -> Seat:
        """Returns the seat for `name` or `name=model`, marked absent if it cannot be filled."""
        name, _, model = spec.partition("=")
        wanted, executor = fold(name.rpartition("/")[2]), executor_named(name, self.facts)
        if not executor and wanted in (PERSON, CALLER):
            seat = Seat(wanted, wanted)
            cleared = may_see(seat.clearance, self.privacy)
            return seat if cleared else replace(seat, absent=f"may not see {self.privacy} notes")
        if not executor:
            return Seat(name, absent=f"is no executor in {self.facts.council_folder}/Executors")
        settings = as_seat(executor)
        settings = settings.model_copy(
            update={"model": model or self.meeting.model or settings.model}
        )
        absent = routing.ineligible_reason(executor, self.privacy) or routing.unavailable_reason(
            replace(executor, unready=None),  # its sign-in is about to be checked afresh
            self.facts,
            self.now,
            as_seat=True,
        )
        if settings.max_parallel == 0:
            absent = "has a max_parallel of 0"
        if executor.name in self.authors:
            absent = "wrote this work, and may not judge it"
        settings = at_effort(settings, self.chain.note.effort)
        return Seat(
            executor.name,
            executor.name,
            settings,
            absent=absent or self.refused.get(executor.name, ""),
        )

    def _with_lenses(self, seats: list[Seat]) -> list[Seat]:
        """Returns a seat for each lens and one for Dissent, reusing executors if they are few."""
        lenses = [each[:1].upper() + each[1:] for each in self.chain.note.lenses]
        lenses = [each for each in dict.fromkeys(lenses) if fold(each) != fold(DISSENT)]
        if not lenses:
            raise CouncilError(f"Name at least one lens besides {DISSENT}.")
        if len(seats) > len(lenses) + 1:
            raise CouncilError("There are more seats than lenses. Name fewer seats.")
        return [
            replace(seat, name=f"{lens} ({seat.name})", lens=lens)
            for lens, seat in zip([*lenses, DISSENT], cycle(seats))
        ]

    def _with_chair(self, seats: list[Seat]) -> list[Seat]:
        """Marks one seat as the chair, or adds a seat that only chairs.

        A chair that weighs lenses must not hold one, so it always gets its own seat.
        """
        named = self._seat(self.chain.note.chair) if self.chain.note.chair else None
        present = [seat for seat in seats if not seat.absent] or seats
        if self.chain.note.lenses and not named:
            seated = {seat.executor for seat in seats}
            free = [] if self.chain.note.seats else [n for n in self._eligible() if n not in seated]
            named = self._seat(free[0]) if free else replace(present[0], lens="")
        own = next((seat for seat in seats if seat == named), None) if named else present[0]
        if own:
            place = seats.index(own)
            return [replace(seat, chair=at == place) for at, seat in enumerate(seats)]
        assert named
        name = f"Chair ({named.executor or named.name})"
        return [*seats, replace(named, name=name, member=False, chair=True)]

    def _continuing(self, seats: list[Seat]) -> tuple[Seat, ...]:
        """Gives each conversation in the meeting's `continues` to a seat of its executor."""
        for name, _, session in (each.rpartition("=") for each in self.meeting.continues):
            free = (at for at, seat in enumerate(seats) if seat.settings and not seat.continues)
            at = next((at for at in free if fold(name) in ("", fold(seats[at].executor))), None)
            if at is None:
                raise CouncilError(f"`continues` names {name or 'an executor'}, which has no seat.")
            settings = seats[at].settings
            if settings and manifest_of(settings).events == "text":
                raise CouncilError(f"{seats[at].name} keeps no conversations to continue.")
            seats[at] = replace(seats[at], continues=session)
        return tuple(seats)


def _numbered(seats: Sequence[Seat]) -> Iterator[Seat]:
    """Makes the seats' names unique, by numbering each repeat."""
    count: Counter[str] = Counter()
    for seat in seats:
        count[seat.name] += 1
        number = count[seat.name]
        yield replace(seat, name=f"{seat.name} {number}") if number > 1 else seat
