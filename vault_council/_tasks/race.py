"""Runs one attempt on several executors at once. Gates filter, and blind judges rank the rest."""

from collections.abc import Callable
from functools import partial

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.read_only_call import ReadOnlyCalls
from vault_council._calls.record import Reply
from vault_council._calls.wait_for_jobs import AwaitedJob, Wait, Waiting, try_step
from vault_council._core.facts import AttemptStage, GateTurn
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
    """Returns the winning entrant, with the whole race in its findings. Raises Waiting until then.

    An entrant is the record of one executor's entry. `advance` takes it as far as it can go. If no
    judge gives a ranking, the entrant with the smallest diff is returned, marked as `no_winner`.
    """
    entrants = _finished_entrants(run, advance)
    survivors = {
        entrant.executor: entrant for entrant in entrants if entrant.findings.outcome == "done"
    }
    judgements, calls = _judge_all(job_runner, run.replace(entrants=tuple(entrants)), survivors)
    sizes = {
        name: max(entrant.findings.lines, len(entrant.findings.files))
        for name, entrant in survivors.items()
    }
    order = races.final_order([each.ranking for each in judgements], sizes)
    others = sorted(
        (entrant for entrant in entrants if entrant.executor not in survivors), key=_how_far
    )
    winner, *losers = (*(survivors[name] for name in order), *others)
    for entrant in entrants:
        job_runner.workspaces.release(entrant.lease)
    findings = winner.findings.replace(
        race=tuple(map(_entry, (winner, *losers))),
        judgements=tuple(judgements),
        dissent="\n\n".join(
            f"{e.executor}: {e.findings.dissent}" for e in entrants if e.findings.dissent
        ),
        calls=(*map(_reply, losers), *calls),
    )
    if len(survivors) > 1 and not any(each.ranking for each in judgements):
        flag = f"The race has no winner. The changes shown are those of {winner.executor}."
        findings = findings.replace(no_winner=True, flags=(flag, *findings.flags))
    return winner.replace(findings=findings)


def _finished_entrants(
    run: AttemptRecord, advance: Callable[[AttemptRecord], AttemptRecord]
) -> list[AttemptRecord]:
    """Advances every entrant, and raises Waiting until all of them have finished."""
    start = {name: getattr(run, name) for name in ("tip", "fork", "parents", "tree", "conflicts")}
    entrants: list[AttemptRecord] = []
    for entrant in run.entrants:
        # Under `gates_parallel`, the entrants use the attempt's one turn, one after another.
        is_next = all(each.stage == AttemptStage.FINISHED for each in entrants)
        turn = GateTurn.GRANTED if run.turn == GateTurn.GRANTED and is_next else GateTurn.NONE
        entrants.append(advance(entrant.replace(stop=run.stop, turn=turn, **start)))
    if unfinished := [entrant for entrant in entrants if entrant.stage != AttemptStage.FINISHED]:
        jobs = [job for entrant in unfinished for job in entrant.awaited]
        raise Waiting(*jobs, for_gate_turn=not jobs)
    return entrants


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
    entries = {races.label(place): entrant.findings for place, entrant in enumerate(shown)}
    names = {races.label(place): entrant.executor for place, entrant in enumerate(shown)}
    key = f"{run.task_id}-{run.number}-judge{number}"
    reader = ReadOnlyCalls.with_brief(job_runner, run.context, run.tree, run.brief.given)
    try:
        exchange = reader.ask_for(
            ranking_form(len(shown)),
            (key, f"{key}-again"),
            judge,
            run.judges[judge],
            render("prompts/judge.md", task=run.brief.about, entries=entries),
            stop=bool(run.stop),
            spent=(*map(_reply, run.entrants), *calls),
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


def _how_far(entrant: AttemptRecord) -> int:
    outcome = entrant.findings.outcome
    return _NEXT_BEST.index(outcome) if outcome in _NEXT_BEST else len(_NEXT_BEST)


def _entry(entrant: AttemptRecord) -> RaceEntry:
    found = entrant.findings
    return RaceEntry(
        executor=entrant.executor,
        outcome=found.outcome,
        commit=found.commit,
        lines=found.lines,
        seconds=found.seconds,
        summary=found.question or found.summary or found.why,
    )


def _reply(entrant: AttemptRecord) -> Reply:
    """Returns a losing entrant as a call, so that its usage and any outage are recorded."""
    names = ("outcome", "why", "usage", "seconds", "cooldown_until", "outage")
    return Reply(
        executor=entrant.executor, **{name: getattr(entrant.findings, name) for name in names}
    )
