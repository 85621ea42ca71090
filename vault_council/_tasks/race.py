"""Runs one attempt on several executors at once. Gates filter, and blind judges rank the rest."""

from collections.abc import Callable
from functools import partial

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.read_only_call import ReadOnlyCalls
from vault_council._calls.record import Reply
from vault_council._calls.wait_for_jobs import AwaitedJob, Wait, Waiting, try_step
from vault_council._core.facts import GateTurn
from vault_council._resources import render
from vault_council._tasks.record import AttemptRecord, Judgement, RaceEntry
from vault_council._tasks.rules import races
from vault_council._tasks.rules.judge_reply import ranking_form
from vault_kit.inert import printable

# With no survivor, the attempt goes on from whichever entry got furthest.
_NEXT_BEST = ("blocked", "base-red", "gates-failed", "limit", "failed")


def run_race(
    job_runner: JobRunner, run: AttemptRecord, advance: Callable[[AttemptRecord], AttemptRecord]
) -> AttemptRecord:
    """Returns the winning lane, with the whole race in its findings. Raises Waiting until then.

    A lane is the record of one executor's entry. `advance` takes a lane as far as it can go. If
    no judge gives a ranking, the lane with the smallest diff is returned, marked as `no_winner`.
    """
    lanes = _finished_lanes(run, advance)
    survivors = {lane.executor: lane for lane in lanes if lane.findings.outcome == "done"}
    judgements, calls = _judge_all(job_runner, run.replace(rivals=tuple(lanes)), survivors)
    sizes = {
        name: max(lane.findings.lines, len(lane.findings.files)) for name, lane in survivors.items()
    }
    order = races.final_order([each.ranking for each in judgements], sizes)
    others = sorted((lane for lane in lanes if lane.executor not in survivors), key=_how_far)
    winner, *losers = (*(survivors[name] for name in order), *others)
    for lane in lanes:
        job_runner.workspaces.release(lane.lease)
    findings = winner.findings.replace(
        race=tuple(map(_entry, (winner, *losers))),
        judgements=tuple(judgements),
        dissent="\n\n".join(
            f"{e.executor}: {e.findings.dissent}" for e in lanes if e.findings.dissent
        ),
        calls=(*map(_reply, losers), *calls),
    )
    if len(survivors) > 1 and not any(each.ranking for each in judgements):
        flag = f"The race has no winner. The changes shown are those of {winner.executor}."
        findings = findings.replace(no_winner=True, flags=(flag, *findings.flags))
    return winner.replace(findings=findings)


def _finished_lanes(
    run: AttemptRecord, advance: Callable[[AttemptRecord], AttemptRecord]
) -> list[AttemptRecord]:
    """Advances every lane, and raises Waiting until all of them have finished."""
    start = {name: getattr(run, name) for name in ("tip", "fork", "parents", "tree", "conflicts")}
    lanes: list[AttemptRecord] = []
    for lane in run.rivals:
        # Under `gates_parallel`, the lanes use the attempt's one turn, one after another.
        is_next = all(each.stage == "finished" for each in lanes)
        turn = GateTurn.GRANTED if run.turn == GateTurn.GRANTED and is_next else GateTurn.NONE
        lanes.append(advance(lane.replace(stop=run.stop, turn=turn, **start)))
    if unfinished := [lane for lane in lanes if lane.stage != "finished"]:
        jobs = [job for lane in unfinished for job in lane.awaited]
        raise Waiting(*jobs, for_gate_turn=not jobs)
    return lanes


def _judge_all(
    job_runner: JobRunner, run: AttemptRecord, survivors: dict[str, AttemptRecord]
) -> tuple[list[Judgement], list[Reply]]:
    """Asks all the judges at once. Returns their judgements, and the calls that those took."""
    judgements: list[Judgement] = []
    calls: list[Reply] = []
    awaited: list[AwaitedJob] = []
    assignments = races.judge_assignments(
        list(survivors), list(run.judges), f"{run.task_id} {run.number}"
    )
    for number, (judge, names) in enumerate(assignments.items()):
        shown = [survivors[name] for name in names]
        ask = partial(_ask_judge, job_runner, run, number, judge, shown, calls)
        if isinstance(result := try_step(job_runner.runner, ask), Wait):
            awaited += result.jobs
        else:
            judgements.append(result)
    if awaited:
        raise Waiting(*awaited)
    return judgements, calls


def _ask_judge(
    job_runner: JobRunner,
    run: AttemptRecord,
    number: int,
    judge: str,
    shown: list[AttemptRecord],
    calls: list[Reply],
) -> Judgement:
    """Returns one judge's ranking of the entries in `shown`, and adds its replies to `calls`."""
    entries = {races.label(place): lane.findings for place, lane in enumerate(shown)}
    names = {races.label(place): lane.executor for place, lane in enumerate(shown)}
    key = f"{run.task_id}-{run.number}-judge{number}"
    reader = ReadOnlyCalls.with_brief(job_runner, run.site, run.tree, run.brief.given)
    try:
        exchange = reader.ask_for(
            ranking_form(len(shown)),
            (key, f"{key}-again"),
            judge,
            run.judges[judge],
            render("prompts/judge.md", task=run.brief.about, entries=entries),
            stop=bool(run.stop),
            spent=(*map(_reply, run.rivals), *calls),
        )
    except OSError as error:
        return Judgement(judge=judge, reason=printable(f"Not convened: {error}"))
    calls += exchange.calls
    legend = ", ".join(f"{label} was {name}" for label, name in names.items())
    if reading := exchange.reading:
        return Judgement(
            judge=judge,
            ranking=tuple(names[label] for label in reading.value.ranking),
            reason=printable(f"{reading.value.reason} ({legend})"),
            remarks=reading.remarks,
        )
    if exchange.unread:
        said = "\n\n".join(exchange.unread)
        return Judgement(judge=judge, reason=f"{exchange.why} ({legend})", remarks=said)
    return Judgement(judge=judge, reason=f"Not convened: {exchange.why or 'it was stopped.'}")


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
        summary=found.question or found.summary or found.why,
    )


def _reply(lane: AttemptRecord) -> Reply:
    """Returns a losing lane as a call, so that its usage and any outage are recorded."""
    names = ("outcome", "why", "usage", "seconds", "cooldown_until", "outage")
    return Reply(executor=lane.executor, **{name: getattr(lane.findings, name) for name in names})
