"""Works out a meeting's outcome. The votes are counted by code, and never by a model."""

from dataclasses import dataclass
from itertools import groupby

from vault_council._meetings.rules import findings, replies
from vault_council._meetings.rules.engine import Agenda, Progress, Turn, speakers
from vault_council._meetings.seating import DISSENT, Seat, disclosures


@dataclass(frozen=True)
class Tally:
    """The votes, dissent and outcome of a meeting, read from its turns."""

    agenda: Agenda
    progress: Progress

    def of(self, kind: str) -> list[Turn]:
        """Returns the turns that have this kind of reply."""
        return [turn for turn in self.progress.turns if turn.stage.reply == kind]

    @property
    def stages(self) -> list[list[Turn]]:
        """Returns the turns, grouped by stage and round."""
        held = groupby(self.progress.turns, lambda turn: (turn.stage.name, turn.round))
        return [list(turns) for _, turns in held]

    @property
    def present(self) -> list[Seat]:
        return [seat for seat in self.agenda.seats if seat.name not in self.progress.absent]

    @property
    def votes(self) -> list[Turn]:
        return [turn for turn in self.progress.turns if turn.reply.agrees is not None]

    @property
    def last_votes(self) -> list[Turn]:
        """Returns the turns of the last round that was a vote."""
        votes = (turns for turns in self.stages[::-1] if turns[0].reply.agrees is not None)
        return next(votes, [])

    @property
    def result(self) -> Turn | None:
        """Returns the last turn of a stage that makes a result or a plan."""
        return next((turn for turn in self.progress.turns[::-1] if turn.stage.makes), None)

    @property
    def criteria(self) -> tuple[str, ...]:
        """Returns the criteria that were stated last."""
        found = (t.reply for t in self.progress.turns[::-1])
        return next((each.criteria for each in found if isinstance(each, replies.Criteria)), ())

    @property
    def dissent(self) -> list[Turn]:
        """Returns the Dissent lens, the lenses that give no support, and the last votes against."""
        lenses = [
            turn
            for turn in self.progress.turns
            if isinstance(turn.reply, replies.Lens)
            if turn.seat.lens == DISSENT or not turn.reply.position.startswith("support")
        ]
        return lenses + [turn for turn in self.last_votes if not turn.reply.agrees]

    @property
    def beyond_scope(self) -> dict[str, list[findings.SeatFinding]]:
        """Returns the last reviews' out-of-scope findings, with those of one fault together."""
        return findings.beyond_scope(
            (turn.seat.name, each)
            for turn in self.last_votes
            if isinstance(turn.reply, replies.ReviewReply)
            for each in turn.reply.findings
        )

    @property
    def caveats(self) -> list[str]:
        """Returns warnings that the seats were less independent than the chain wanted."""
        terms, found = self.agenda.chain.note, list(disclosures(self.present))
        vendors = len({seat.vendor for seat in self.present if seat.vendor})
        if terms.reviews_code and vendors < terms.panel:
            found.append(f"Only {vendors} of the {terms.panel} vendors wanted could be reached.")
        return found

    def ending(self) -> tuple[str, str]:
        """Returns the outcome of a finished meeting, and a sentence that explains it."""
        last, votes = self.progress.turns[-1].reply, self.last_votes
        in_favour = sum(bool(turn.reply.agrees) for turn in votes)
        unread = self.progress.unread  # any of these may be an objection
        is_unanimous = in_favour == len(votes) and not unread
        outcome: str
        if isinstance(last, replies.Synthesis):
            outcome, why = last.recommendation, f"The council recommends: {last.recommendation}."
        elif votes and votes[0].stage.reply == "review":
            outcome = "satisfied" if is_unanimous else "changes-wanted"
            why = f"{in_favour} of {self._voters} reviewers are satisfied."
        elif votes:
            outcome = "agreed" if is_unanimous else "no-agreement"
            said = "Agreed" if is_unanimous else "No agreement"
            why = f"{said}: {in_favour} of {self._voters} reviewers accept round {votes[0].round}."
        else:
            count = sum(seat.member for seat in self.present)
            outcome, why = "answered", f"{count} of {len(self.agenda.seats)} seats answered."
        if unread:
            why += f" Could not be read: {', '.join(unread)}."
        if absent := [name for name in self.progress.absent if name not in unread]:
            why += f" Not convened: {', '.join(absent)}."
        return outcome, why

    @property
    def _voters(self) -> int:
        """Counts the seats in the last vote, with those that left it by an unreadable reply."""
        votes, unread = self.last_votes, self.progress.unread
        due = speakers(votes[0].stage, self.agenda.seats)
        return len(votes) + sum(seat.name in unread for seat in due)
