"""Makes the calls that the engine wants, within the cap. It touches no note."""

import glob
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from vault_council._calls.call import CallResult, call_executor, hidden_from, step_for
from vault_council._calls.job_runner import JobRunner, Waiting
from vault_council._calls.read_only import reply_of
from vault_council._calls.record import ProjectContext
from vault_council._core.call_outcome import Usage
from vault_council._errors import CouncilError
from vault_council._executors import driver
from vault_council._executors.acp_owner import owner_of
from vault_council._git.repository import repository
from vault_council._git.workspaces.workspace import Workspace
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Access, Job
from vault_council._jobs.sandbox.layout import expand
from vault_council._knowledge.token_budget import tokens_in
from vault_council._meetings import pricing
from vault_council._meetings.rules.engine import (
    FORGOTTEN,
    Agenda,
    Progress,
    Request,
    SeatCall,
    proceed,
)
from vault_council._meetings.seating import Seat
from vault_council._notes.kinds import OUTAGES, Executor
from vault_kit.inert import printable
from vault_kit.note import digest

_AT_THE_TABLE = driver.Conversation("", "", "")  # an external seat remembers what it was told


@dataclass(frozen=True)
class MeetingContext:
    name: str  # of the meeting; a seat's workspace keeps its path, and so its conversation
    key: str  # of this sitting
    site: ProjectContext
    commit: str
    files: Mapping[str, str | Path]  # for .council
    own_setup: bool = False

    def lease(self, seat: Seat) -> str:
        return f"{self.name}.{digest(seat.name)[:8]}"


@dataclass
class SeatCallsResult:
    progress: Progress
    jobs: dict[str, str] = field(default_factory=dict)  # the executor of each that runs
    running: set[str] = field(default_factory=set)  # the keys of the requests that they serve
    asking: list[Request] = field(default_factory=list)
    over_cap: float | None = None  # what the call that did not fit could cost


class SeatCalls:
    """Adds to `calls` those that have finished."""

    def __init__(
        self,
        job_runner: JobRunner,
        room: MeetingContext,
        agenda: Agenda,
        calls: dict[str, SeatCall],
    ) -> None:
        self._job_runner, self._room, self._agenda, self._calls = job_runner, room, agenda, calls

    def hear(self, answers: Mapping[str, str], *, stop: bool) -> SeatCallsResult:
        while True:
            heard, known = SeatCallsResult(proceed(self._agenda, self._calls)), len(self._calls)
            unstarted = []
            for request in heard.progress.wanted:
                if request.seat.settings is None and request.key in answers:
                    said = SeatCall("", text=answers[request.key], conversation=_AT_THE_TABLE)
                    self._calls[request.key] = said
                elif request.seat.settings is None:
                    heard.asking += [] if stop else [request]
                elif self._job_runner.has_started(self._job(request)):
                    self._poll(request, heard)
                else:
                    unstarted.append(request)
            if len(self._calls) == known and not stop:
                self._start(unstarted, heard)
            if len(self._calls) == known:
                for job in heard.jobs if stop else ():
                    self._job_runner.runner.cancel(job)
                return heard

    def _start(self, requests: list[Request], heard: SeatCallsResult) -> None:
        """Calls that run count at their worst, so that several at once cannot pass the cap."""
        for request in requests:
            assert request.seat.settings
            limit, progress = request.seat.settings.max_parallel, heard.progress
            if limit and Counter(heard.jobs.values())[request.seat.executor] >= limit:
                continue
            running = (each for each in progress.wanted if each.key in heard.running)
            held = sum(self._worst(each, progress) for each in running)
            worst = self._worst(request, progress)
            if charged(progress, self._calls) + held + worst > self._agenda.chain.note.max_usd:
                heard.over_cap = worst
            else:
                self._poll(request, heard)

    def _worst(self, request: Request, progress: Progress) -> float:
        """A seat that has cost more than our estimate is expected to do so again."""
        assert request.seat.settings
        sizes = tokens_in(request.whole), self._agenda.chain.note.reply_tokens
        own = (key for key, seat in progress.used.items() if seat == request.seat.name)
        earlier = [self._calls[key].charged for key in own if key in self._calls]
        return max([pricing.worst_call(request.seat.settings, *sizes), *earlier])

    def _job(self, request: Request) -> str:
        return f"{self._room.key}-{request.key}"

    def _poll(self, request: Request, heard: SeatCallsResult) -> None:
        seat = request.seat
        assert seat.settings
        try:
            call = self._call(request, seat.settings)
        except Waiting as waiting:
            heard.jobs[waiting.job] = seat.executor
            heard.running.add(request.key)
            return
        except CouncilError as error:
            call = SeatCall(seat.executor, "error", why=printable(str(error)))
        if (cost := call.usage.cost_usd) is None and call.usage.tokens_in is not None:
            cost = pricing.price(seat.settings, call.usage)
        elif cost is None and call.outcome not in (*OUTAGES, "error", FORGOTTEN):
            cost = self._worst(request, heard.progress)
        self._calls[request.key] = replace(call, charged=cost or 0)

    def _call(self, request: Request, settings: Executor) -> SeatCall:
        seat, earlier = request.seat, request.memory.conversation
        if earlier and (earlier.executor, earlier.adapter) != (seat.executor, settings.adapter):
            earlier = None
        session = earlier.session if earlier else seat.continues
        prompt = request.unseen if earlier else request.whole
        ended = self._ended(request, settings, prompt, session)
        seen, before = ended.transcript, earlier.reported if earlier else Usage()
        own = replace(seen, usage=driver.own_share(settings, seen.usage, before))
        reply = reply_of(seat.executor, replace(ended, transcript=own))
        outcome, why = reply.outcome, reply.why
        if session and not (seen.began or seen.outage) and ended.result.ending == "exited":
            outcome = FORGOTTEN if earlier else "error"
            why = f"{seat.executor} cannot continue the conversation {session}."
            reply = reply.replace(cooldown_until=None, outage=None)  # the executor itself is well
        conversation = driver.Conversation(
            seat.executor, settings.adapter, seen.session, seen.usage
        )
        return SeatCall(
            seat.executor,
            outcome,
            reply.text,
            why,
            reply.usage,
            reply.seconds,
            conversation=conversation if seen.session else None,
            cooldown_until=reply.cooldown_until,
            outage=reply.outage,
        )

    def _ended(self, request: Request, settings: Executor, prompt: str, session: str) -> CallResult:
        room, terms, key = self._room, self._agenda.chain.note, self._job(request)
        project, private = room.site.project, room.site.privacy == "local-only"
        # A meeting's seat keeps a path of its own, for a follow-up. A panel sits only once.
        audience = f"reading {room.site.privacy}" if room.key == room.name else ""
        repo = repository(room.site.repo)
        workspace = Workspace(self._job_runner.home, room.lease(request.seat), repo, audience)
        theirs = owner_of(settings).repo_setup if room.own_setup else ()
        hidden = (*hidden_from(settings, project), *theirs)
        if not self._job_runner.has_started(key):
            workspace.check_out(room.commit, hidden, keep_ignored=False)
            workspace.put(room.files)
        call = driver.Call(
            prompt,
            driver.Limits(project.max_minutes, project.max_turns),
            session,
            read_only=True,
            web=terms.web and not private,
            local_only=private,
            instructions=workspace.instructions() if prompt == request.whole else {},
            own_setup=room.own_setup,
            reply_tokens=terms.reply_tokens,
        )
        access = self._access(request.seat, settings)

        def job_for(job_key: str, call: driver.Call) -> Job:
            steps = [step_for(settings, call, access)]
            return self._job_runner.on_queue(
                Job(job_key, workspace.name, room.commit, steps, access, workspace.slot),
                room.site,
                hidden,
                name=request.seat.executor,
                executor=settings,
                call=call,
                lease=room.lease(request.seat),
            )

        return call_executor(self._job_runner, key, settings, call, job_for)

    def _access(self, seat: Seat, settings: Executor) -> Access | None:
        """The sandbox hides the person's skills and conversations, but for those asked for."""
        confined = self._job_runner.sandbox_policy.of(
            self._room.site, seat.executor, settings, read_only=True, own_setup=self._room.own_setup
        )
        if (access := confined.access) is None:
            return None
        manifest = owner_of(settings)
        if seat.continues and manifest.conversation:
            env = {"HOME": str(Path.home())} | environment_for(
                driver.env_settings(settings), os.environ
            )
            pattern = expand(manifest.conversation.replace("{session}", seat.continues), env)
            access = replace(access, write=(*access.write, *glob.glob(str(pattern))))
        return access


def charged(progress: Progress, calls: Mapping[str, SeatCall]) -> float:
    return sum(calls[key].charged for key in progress.used if key in calls)
