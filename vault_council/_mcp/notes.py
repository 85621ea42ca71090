"""Defines the tools that read the vault's notes and figures, and add to them."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from vault_council._errors import CouncilError
from vault_council._mcp.common import CLEARANCE, Effect, PropertyValues, tool, visible_id

if TYPE_CHECKING:
    from vault_council._snapshot.command_session import Session


@tool(Effect.READS)
def context(session: "Session", task: str) -> object:
    """The brief that a task's executor would get."""
    from vault_council._tasks import commands as task_commands

    return {"untrusted_brief": task_commands.context(session, visible_id(session, task), CLEARANCE)}


@tool(Effect.READS)
def why(session: "Session", task: str) -> object:
    """What a task waits for, its complexity score, and why each executor was or was not chosen."""
    from vault_council._tasks import commands as task_commands

    return {"untrusted_why": task_commands.why(session, visible_id(session, task))}


@tool(Effect.READS)
def search(
    session: "Session", text: str, limit: int = 5, project: str = "", scope: list[str] = []
) -> object:
    """Find notes on a text, or on globs in `scope` too. Read one with council_obsidian."""
    from vault_council._knowledge.commands import search_for_scope
    from vault_council._reporting import queries

    if scope:
        hits = search_for_scope(session, text, scope, project or None, limit, CLEARANCE)
    else:
        hits = queries.search(session, text, project or None, limit, CLEARANCE)
    return [{"path": hit.path, "untrusted_excerpt": hit.excerpt} for hit in hits]


@tool(Effect.READS)
def obsidian(session: "Session", note: str, page: int = 1) -> object:
    """Read one of the projects' notes by path, name or id, with a link that opens it."""
    from vault_council._chair import note_access

    return note_access.read_note(session, note, page, CLEARANCE)


@tool(Effect.WRITES)
def decide(
    session: "Session",
    title: str,
    text: str,
    applies_to: list[str] = [],
    accepted: bool = False,
    supersedes: list[str] = [],
    project: str = "",
) -> object:
    """Record a decision. Set `accepted` only if the person made it: it then binds the tasks
    whose scope meets the globs in `applies_to`, or all tasks. `supersedes`: the ids or paths of
    the decisions that it replaces."""
    from vault_council._knowledge import commands as knowledge_commands

    wanted = knowledge_commands.NewDecision(title, text, applies_to, accepted, supersedes)
    made = knowledge_commands.decide(session, wanted, project or None, CLEARANCE)
    shown: dict[str, object] = {"note": made.path}
    if made.replaced:
        field = "superseded" if accepted else "superseded_once_accepted"
        shown[field] = [each.page.path for each in made.replaced]
    if checked := [each.name for each in made.replaced if each.note.check]:
        shown["warning"] = f"The `check` of {', '.join(checked)} ends with it. Tell the person."
    if made.also_binding:
        shown["also_binding"] = [each.page.path for each in made.also_binding]
    return shown


@tool(Effect.WRITES)
def handoff(session: "Session", note: str = "", project: str = "") -> object:
    """Write Handoff.md: done, in flight, waiting, next. Your `note` goes to the next chair."""
    from vault_council._reporting import queries

    return {"written": queries.handoff(session, project or None, note)}


@tool(Effect.WRITES)
def defect(session: "Session", task: str, text: str) -> object:
    """Report a defect in a merged task. It demotes the executor, and drafts a fix."""
    from vault_council._tasks import commands as task_commands

    return {"noted": task_commands.defect(session, visible_id(session, task), text)}


@tool(Effect.DESTROYS)
def revert(session: "Session", task: str) -> object:
    """Undo a merged task. The revert passes the gates, and then merges with no review."""
    from vault_council._tasks import commands as task_commands

    return {"reverted_by": task_commands.revert(session, visible_id(session, task))}


@tool(Effect.WRITES)
def edit(
    session: "Session", task: str, properties: PropertyValues = {}, add_text: str = ""
) -> object:
    """Set a task's scope (all its globs), depends_on, role, assigned_to, priority, race (how many
    executors), review ("panel"), max_minutes, max_turns, max_tokens, max_usd, or feedback (which
    redirects a running task); or a stopped meeting's options. An empty value clears one."""
    from vault_council._chair import note_access
    from vault_council._chair.edit_task import edit_task
    from vault_council._meetings import commands as meeting_commands

    id_, facts = visible_id(session, task), session.snapshot().facts
    if not (properties or add_text.strip()):
        raise CouncilError("Give `properties` or `add_text`.")
    if id_ in facts.plans:
        raise CouncilError(f"{id_} is a plan. Edit its tasks, which council_result lists.")
    if id_ in facts.meetings:
        if add_text:
            raise CouncilError("A meeting takes no `add_text`. Use council_convene(follow_up=…).")
        meeting_commands.change(session, id_, properties)
        return {"edited": id_}
    edit_task(session, id_, properties, add_text)
    paths = [facts.tasks[id_].page.path] if add_text else []
    return {"edited": id_} | note_access.withheld_links(session, paths, CLEARANCE)


@tool(Effect.READS)
def logs(session: "Session", task: str, attempt: int = 0, page: int = 1) -> object:
    """The raw output of a task's setup, executor and gates, by default in its latest attempt."""
    from vault_council._chair.rules.paging import one_page
    from vault_council._tasks.logs import log_lines

    lines = log_lines(session, visible_id(session, task), attempt or None)
    return one_page("untrusted_log", "\n".join(lines), page, "council_logs")


@tool(Effect.READS)
def playbooks(session: "Session") -> object:
    """The playbooks that council_plan can use."""
    from vault_council._plans.playbooks import names

    session.snapshot()
    return names(session.vault.index, session.vault.council_folder)


@tool(Effect.READS)
def stats(session: "Session", project: str = "") -> object:
    """Each executor's trust, first-pass rate, tokens, cost and time."""
    from vault_council._reporting import queries

    executors = session.snapshot().facts.executors
    return [
        asdict(each) | {"trusted": each.name in executors and executors[each.name].record.trusted}
        for each in queries.savings(session, project or None).executors
    ]


@tool(Effect.READS)
def savings(session: "Session", project: str = "") -> object:
    """Measured use, in all and outside Claude, with an estimate of the Claude tokens spared."""
    from vault_council._reporting import queries

    saved = queries.savings(session, project or None)
    return {
        "total": asdict(saved.total),
        "outside_claude": asdict(saved.outside_claude),
        "executors": list(map(asdict, saved.executors)),
    }
