"""Calls the seats that a meeting's engine asks for, within the cap. It touches no note."""

import glob
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from vault_council._calls.call import ModelCall, call_executor
from vault_council._calls.job_runner import JobRunner
from vault_council._calls.read_only_call import ReadOnlyCalls, reply_of
from vault_council._calls.record import ProjectContext
from vault_council._calls.rules.caps import CapReached, EndedCall
from vault_council._calls.wait_for_jobs import AwaitedJob, Wait, try_step
from vault_council._errors import CouncilError
from vault_council._executors import driver
from vault_council._executors.cli_behind_acp import owner_of
from vault_council._git.workspaces.workspace import OurFiles
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Access
from vault_council._jobs.sandbox.layout import expand
from vault_council._knowledge.token_budget import tokens_in
from vault_council._meetings import pricing
from vault_council._meetings.rules import replies
from vault_council._meetings.rules.engine import (
    FORGOTTEN,
    Agenda,
    Progress,
    Request,
    SeatCall,
    proceed,
)
from vault_council._meetings.rules.seat_reply import Expected
from vault_council._meetings.seating import Seat
from vault_council._notes.kinds import OUTAGES, Executor
from vault_kit.inert import printable
from vault_kit.note import digest

# A seat that is answered through the inbox remembers what it was told, with no session to resume.
_EXTERNAL_CONVERSATION = driver.Conversation("", "", "")


@dataclass(frozen=True)
class MeetingContext:
    """What all the seats of one run of a meeting, or of one panel, have in common."""

    name: str  # of the meeting; the leases of its seats start with it
    key: str  # of this run; the keys of its jobs start with it
    context: ProjectContext
    commit: str
    files: OurFiles  # for .council
    own_setup: bool = False
    can_follow_up: bool = False  # if so, each seat keeps its folder, and so its conversation
    spent: Sequence[EndedCall] = ()  # by the same work, before its seats were called
    inherited: Collection[str] = ()  # the keys of the calls that an earlier run has recorded

    def lease(self, seat: Seat) -> str:
        return f"{self.name}.{digest(seat.name)[:8]}"


@dataclass
class SeatCallsResult:
    """How far the meeting has got, and what it is waiting for."""

    progress: Progress
    awaited: list[AwaitedJob] = field(default_factory=list)
    under_way: set[str] = field(default_factory=set)  # the keys of the requests behind `awaited`
    asking: list[Request] = field(default_factory=list)  # those to be answered in the inbox
    capped: str = ""  # why a call was not started, if a cap forbade it


class SeatCalls:
    """Makes a meeting's calls, and adds those that have ended to `calls`."""

    def __init__(
        self,
        job_runner: JobRunner,
        meeting: MeetingContext,
        agenda: Agenda,
        calls: dict[str, SeatCall],
    ) -> None:
        self._job_runner = job_runner
        self._meeting = meeting
        self._agenda = agenda
        self._calls = calls

    def advance(self, answers: Mapping[str, str], *, stop: bool) -> SeatCallsResult:
        """Collects ended calls and starts new ones, until the meeting is over or must wait.

        `answers` come from the inbox, by the key of their request. With `stop`, running calls are
        cancelled and none is started.
        """
        while True:
            state, known = SeatCallsResult(proceed(self._agenda, self._calls)), len(self._calls)
            unstarted = []
            for request in state.progress.wanted:
                if request.seat.settings is None and request.key in answers:
                    self._calls[request.key] = SeatCall(
                        "", text=answers[request.key], conversation=_EXTERNAL_CONVERSATION
                    )
                elif request.seat.settings is None:
                    if not stop:
                        state.asking.append(request)
                elif self._job_runner.has_started(self._job_key(request)):
                    self._poll(request, state, stop=stop)
                else:
                    unstarted.append(request)
            if len(self._calls) == known and not stop:
                self._start(unstarted, state)
            if len(self._calls) == known:
                return state

    def _start(self, requests: list[Request], state: SeatCallsResult) -> None:
        """Starts the calls that fit under the cap, counting those under way at their worst."""
        progress = state.progress
        for request in requests:
            under_way = (each for each in progress.wanted if each.key in state.under_way)
            reserved = sum(self._worst(each, progress) for each in under_way)
            used, worst = charged(progress, self._calls), self._worst(request, progress)
            if used + reserved + worst > (cap := self._agenda.chain.note.max_usd):
                state.capped = (
                    f"It has used ${used:.2f}, the next call could cost ${worst:.2f},"
                    f" and max_usd is {cap:g}."
                )
            else:
                self._poll(request, state, stop=False)

    def _worst(self, request: Request, progress: Progress) -> float:
        """Returns the most that the call may cost: our estimate, or the seat's dearest call."""
        assert request.seat.settings
        sizes = tokens_in(request.whole), self._agenda.chain.note.reply_tokens
        own = (key for key, seat in progress.used.items() if seat == request.seat.name)
        earlier = [self._calls[key].charged for key in own if key in self._calls]
        return max([pricing.worst_call(request.seat.settings, *sizes), *earlier])

    def _job_key(self, request: Request) -> str:
        return f"{self._meeting.key}-{request.key}"

    def _poll(self, request: Request, state: SeatCallsResult, *, stop: bool) -> None:
        """Starts the call if it is new. Records its reply, or else what it is waiting for."""
        seat = request.seat
        assert seat.settings
        step = partial(self._call, request, seat.settings, stop=stop)
        try:
            call = try_step(self._job_runner.runner, step, stop=stop)
        except CapReached as error:
            state.capped = str(error)
            return
        except CouncilError as error:
            call = SeatCall(seat.executor, "error", why=printable(str(error)))
        if isinstance(call, Wait):
            state.awaited += call.jobs
            state.under_way.add(request.key)
            return
        if (cost := call.usage.cost_usd) is None and call.usage.tokens_in is not None:
            cost = pricing.price(seat.settings, call.usage)
        elif cost is None and call.outcome not in (*OUTAGES, "error", FORGOTTEN):
            cost = self._worst(request, state.progress)
        self._calls[request.key] = replace(call, charged=cost or 0)

    def _call(self, request: Request, settings: Executor, *, stop: bool) -> SeatCall:
        seat, call = request.seat, self._model_call(request, settings)
        ended = call_executor(self._job_runner, replace(call, stop=stop))
        reply = reply_of(seat.executor, ended)
        session = call.resumes.session if call.resumes else seat.continues
        if session and ended.never_began:
            reply = reply.replace(
                outcome=FORGOTTEN if call.resumes else "error",
                why=f"{seat.executor} cannot continue the conversation {session}.",
                cooldown_until=None,  # nothing is wrong with the executor itself
                outage=None,
            )
        return SeatCall(
            seat.executor,
            reply.outcome,
            reply.text,
            reply.why,
            reply.usage,
            reply.seconds,
            conversation=ended.conversation if ended.transcript.session else None,
            cooldown_until=reply.cooldown_until,
            outage=reply.outage,
            truncated=reply.truncated,
        )

    def _model_call(self, request: Request, settings: Executor) -> ModelCall:
        """Returns the call for a request. A seat that resumes is told only what is new to it."""
        meeting, terms, seat = self._meeting, self._agenda.chain.note, request.seat
        earlier = request.memory.conversation
        if earlier and (earlier.executor, earlier.adapter) != (seat.executor, settings.adapter):
            earlier = None
        own = [call for key, call in self._calls.items() if key not in meeting.inherited]
        call = ReadOnlyCalls(
            self._job_runner, meeting.context, meeting.commit, meeting.files
        ).build(
            self._job_key(request),
            seat.executor,
            settings,
            request.unseen if earlier else request.whole,
            lease=meeting.lease(seat),
            keep_path=meeting.can_follow_up,
            own_setup=meeting.own_setup,
            schema=replies.form_of(request.reply, Expected()).schema,
            spent=(*meeting.spent, *own),
        )
        with_terms = replace(
            call.request, session=seat.continues, web=terms.web, reply_tokens=terms.reply_tokens
        )
        access = call.access and _with_continued_conversation(call.access, seat, settings)
        return replace(call, request=with_terms, access=access, resumes=earlier)


def _with_continued_conversation(access: Access, seat: Seat, settings: Executor) -> Access:
    """Lets the seat reach the one conversation of the person's that it was asked to continue."""
    manifest = owner_of(settings)
    if not (seat.continues and manifest.conversation):
        return access
    env = {"HOME": str(Path.home())} | environment_for(driver.env_settings(settings), os.environ)
    pattern = expand(manifest.conversation.replace("{session}", seat.continues), env)
    return replace(access, write=(*access.write, *glob.glob(str(pattern))))


def charged(progress: Progress, calls: Mapping[str, SeatCall]) -> float:
    """Returns the dollars that count against the meeting's cap so far."""
    return sum(calls[key].charged for key in progress.used if key in calls)
