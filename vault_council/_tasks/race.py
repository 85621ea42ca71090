"""Runs one attempt on several executors at once. Gates filter, and blind judges rank the rest."""

from collections.abc import Callable

from vault_council._calls.job_runner import JobRunner, Pending, Waiting
from vault_council._calls.read_only import consult
from vault_council._calls.record import Reply
from vault_council._errors import CouncilError
from vault_council._git.workspaces.workspace import release
from vault_council._plans.rules.parse import json_in
from vault_council._resources import render
from vault_council._tasks.record import AttemptRecord, Judgement, RaceEntry
from vault_council._tasks.rules import races
from vault_kit.inert import printable

# With no survivor, the attempt goes on from whichever entry got furthest.
_NEXT_BEST = ("blocked", "base-red", "gates-failed", "limit", "failed")


def decided(
    job_runner: JobRunner, run: AttemptRecord, advance: Callable[[AttemptRecord], AttemptRecord]
) -> AttemptRecord:
    """The winner's lane, with the whole race in its findings. Raises Pending until there is one."""
    start = {name: getattr(run, name) for name in ("tip", "fork", "parents", "tree", "conflicts")}
    lanes: tuple[AttemptRecord, ...] = ()
    for lane in run.rivals:  # under `gates_parallel`, they share the attempt's one turn
        free = run.turn == "granted" and all(each.stage == "finished" for each in lanes)
        lanes += (advance(lane.replace(stop=run.stop, turn="granted" * free, **start)),)
    run = run.replace(rivals=lanes)
    if unfinished := [lane for lane in lanes if lane.stage != "finished"]:
        all_wait = all(lane.turn == "wanted" for lane in unfinished)
        raise Pending(run.replace(turn="wanted", job="") if all_wait else run)
    survivors = {lane.executor: lane for lane in lanes if lane.findings.outcome == "done"}
    judgements, calls = _judged(job_runner, run, survivors)
    sizes = {
        name: max(lane.findings.lines, len(lane.findings.files)) for name, lane in survivors.items()
    }
    order = races.final_order([each.ranking for each in judgements], sizes)
    others = sorted((lane for lane in lanes if lane.executor not in survivors), key=_how_far)
    winner, *losers = (*(survivors[name] for name in order), *others)
    for lane in lanes:
        release(job_runner.home, lane.lease)
    findings = winner.findings.replace(
        race=tuple(map(_entry, (winner, *losers))),
        judgements=tuple(judgements),
        dissent="\n\n".join(
            f"{e.executor}: {e.findings.dissent}" for e in lanes if e.findings.dissent
        ),
        calls=(*map(_call, losers), *calls),
    )
    return winner.replace(findings=findings)


def _judged(
    job_runner: JobRunner, run: AttemptRecord, survivors: dict[str, AttemptRecord]
) -> tuple[list[Judgement], list[Reply]]:
    judgements, calls, waits = [], list[Reply](), []
    seats = races.judge_assignments(
        list(survivors), list(run.judges), f"{run.task_id} {run.number}"
    )
    for number, (judge, shown) in enumerate(seats.items()):
        try:
            judgements.append(
                _ask(job_runner, run, number, judge, [survivors[n] for n in shown], calls)
            )
        except Waiting as waiting:
            waits.append(waiting.job)
            if run.stop:
                job_runner.runner.cancel(waiting.job)
    if waits:
        raise Pending(run.replace(job=waits[0]))
    return judgements, calls


def _ask(
    job_runner: JobRunner,
    run: AttemptRecord,
    number: int,
    judge: str,
    shown: list[AttemptRecord],
    calls: list[Reply],
) -> Judgement:
    """A malformed reply is asked for once more."""
    entries = {races.label(place): lane.findings for place, lane in enumerate(shown)}
    names = [lane.executor for lane in shown]
    why = "It gave no ranking."
    for again in (False, True):
        key = f"{run.task_id}-{run.number}-judge{number}{'-again' * again}"
        if run.stop and not job_runner.has_started(key):
            break
        prompt = render("prompts/judge.md", task=run.brief.about, entries=entries, again=again)
        asked = judge, run.judges[judge], prompt, run.brief.given
        try:
            calls.append(reply := consult(job_runner, key, run.site, run.tree, *asked))
        except (CouncilError, OSError) as error:
            return Judgement(judge=judge, reason=printable(f"Not convened: {error}"))
        if reply.outcome != "done":
            return Judgement(judge=judge, reason=f"Not convened: {reply.why}")
        if ranking := races.ranking_in(reply.text, names):
            found = json_in(reply.text)
            reason = str(found.get("reason", "")) if isinstance(found, dict) else ""
            key_to = ", ".join(
                f"{label} was {name}" for label, name in zip(entries, names, strict=True)
            )
            return Judgement(
                judge=judge, ranking=tuple(ranking), reason=printable(f"{reason[:1000]} ({key_to})")
            )
    return Judgement(judge=judge, reason=why)


def _how_far(lane: AttemptRecord) -> int:
    outcome = lane.findings.outcome
    return _NEXT_BEST.index(outcome) if outcome in _NEXT_BEST else len(_NEXT_BEST)


def _entry(lane: AttemptRecord) -> RaceEntry:
    found = lane.findings
    return RaceEntry(
        executor=lane.executor,
        outcome=found.outcome,
        commit=found.commit,
        lines=found.lines,
        seconds=found.seconds,
        summary=(found.question or found.summary or found.why)[:1000],
    )


def _call(lane: AttemptRecord) -> Reply:
    names = ("outcome", "why", "usage", "seconds", "cooldown_until", "outage")
    return Reply(executor=lane.executor, **{name: getattr(lane.findings, name) for name in names})
