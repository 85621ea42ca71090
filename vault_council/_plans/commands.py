"""The commands that create plans, tasks and decisions for a front end, and start them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from graphlib import CycleError, TopologicalSorter

from vault_council._chair.note_access import sanitise_model_text
from vault_council._core.facts import Facts, PlanFacts
from vault_council._daemon import decide as rules
from vault_council._errors import CouncilError
from vault_council._executors.rules.routing import executor_named
from vault_council._issues.rules.chair import leave_to_the_person
from vault_council._issues.rules.untrusted import is_untrusted
from vault_council._notes.other_tools import set_task_properties
from vault_council._notes.other_tools.ownership import is_archived_elsewhere, is_done_elsewhere
from vault_council._plans import playbooks
from vault_council._plans.rules.lifecycle import drafts_to_approve
from vault_council._plans.rules.split_reply import MAX_STEPS
from vault_council._reporting.rules.overview import view_of
from vault_council._snapshot.command_session import Session, find_task, find_work
from vault_council._snapshot.find_vault import find_project
from vault_council._tasks.commands import NewTask, check_card, new_task
from vault_kit import clock, inert
from vault_kit.edit import Changes, new_note, set_properties
from vault_kit.links import file_name, fold, title_of


def new_tasks(
    session: Session, cards: Sequence[NewTask], project: str | None
) -> list[tuple[str, str]]:
    """Checks all the cards, then creates their tasks and returns each id and path.

    A card may depend on another card by its title.
    """
    by_title, facts = {fold(card.title): card for card in cards}, session.snapshot().facts
    if len(by_title) < len(cards) or len(cards) > MAX_STEPS:
        raise CouncilError(
            f"No task was made. Give at most {MAX_STEPS} cards, with distinct titles."
        )
    needs = {title: [fold(each) for each in card.depends_on] for title, card in by_title.items()}
    for card in cards:
        check_card(card)
        for name in (each for each in card.depends_on if fold(each) not in by_title):
            find_task(facts, name)
    try:
        order = [title for title in TopologicalSorter(needs).static_order() if title in by_title]
    except CycleError as error:
        cycle = " → ".join(error.args[1])
        raise CouncilError(f"No task was made. Break the cycle {cycle}.") from None
    made: dict[str, tuple[str, str]] = {}
    for title in order:
        after = [made[name][0] if name in made else name for name in needs[title]]
        card = replace(by_title[title], depends_on=after)
        made[title] = _drafted_already(session, facts, card) or new_task(session, card, project)
    return [made[title] for title in by_title]


def new_plan(session: Session, title: str, goal: str, playbook: str, project: str | None) -> str:
    """Creates a plan for an executor to split, and returns its path."""
    snapshot = session.snapshot()
    key = find_project(snapshot.catalog, snapshot.allowed, project)
    if not (assist := snapshot.catalog.settings_of(key).plan_assist):
        raise CouncilError("plan-assist is off in this project. Write the cards yourself.")
    planner = executor_named(assist, snapshot.facts) if isinstance(assist, str) else None
    if isinstance(assist, str) and not planner:
        raise CouncilError(f"plan-assist names {assist}, but there is no such executor.")
    if playbooks.find(session.vault.index, session.vault.council_folder, playbook) is None:
        known = ", ".join(playbooks.names(session.vault.index, session.vault.council_folder))
        raise CouncilError(f"There is no playbook {playbook}. Use {known}.")
    properties = {"council": "plan", "status": "ready", "playbook": playbook, "split": "model"}
    body = f"{sanitise_model_text(session, snapshot, goal)}\n"
    text = new_note({**properties, "assigned_to": planner}, body)
    folder = f"{snapshot.catalog.folder_of(key)}/Plans"
    return session.vault.create(folder, file_name(title or goal[:60]), text)


def dispatch(session: Session, names: Sequence[str]) -> dict[str, str]:
    """Sets tasks to ready, and plans to approved. Returns what became of each."""
    facts = session.snapshot().facts
    decision, fates = rules.decide(facts, clock.now()), {}
    wanted = [find_work(facts, name) for name in names]
    for work in wanted:
        drafts = drafts_to_approve(work, facts) if isinstance(work, PlanFacts) else []
        for each in (work, *drafts):
            leave_to_the_person(each, facts, "start it")
    for work in wanted:
        is_plan = isinstance(work, PlanFacts)
        status = (decision.plans[work.id] if is_plan else view_of(work.id, facts, decision)).status
        is_new_task = not (is_plan or work.started)
        if is_new_task and is_done_elsewhere(work.page.properties):
            fates[work.id] = "left as it is: done in another tool"
        elif is_new_task and is_archived_elsewhere(work.page.path, work.page.properties):
            fates[work.id] = "left as it is: archived in another tool"
        elif status in ("draft", "failed", "cancelled") or (is_plan and status == "review"):
            asked = "approved" if status == "review" else "ready"
            changes: Changes = {"status": asked, "attempt": work.started or None}
            write = set_properties if is_plan else set_task_properties
            session.vault.update(work.page.path, partial(write, changes=changes))
            fates[work.id] = "started"
        else:
            fates[work.id] = f"left as it is: {status}"
    return fates


def _drafted_already(session: Session, facts: Facts, card: NewTask) -> tuple[str, str] | None:
    """Returns the id and path of an identical draft, so that a repeated call adds no task."""
    name = file_name(card.title)
    cached = [id_ for id_, each in facts.cached.tasks.items() if title_of(each.path) == name]
    for task in (facts.tasks[id_] for id_ in (*cached, *facts.live)):
        named = title_of(task.page.path) == name and not is_untrusted(task, facts)
        if named and task.note and task.note.status == "draft" and not task.started:
            body = inert.without_gaps(session.vault.index.read(task.page.path).body).split()
            if body == [
                *card.body.split(),
                *(w for c in card.criteria for w in f"- [ ] {c}".split()),
            ]:
                is_same_kind = bool(task.note.output) == bool(card.output)
                is_same = is_same_kind and task.note.scope == tuple(card.scope)
                return (task.id, task.page.path) if is_same else None
    return None
