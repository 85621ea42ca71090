"""Defines the tools that read the vault's notes and figures, and add to them."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from vault_council._mcp.common import CLEARANCE, Effect, tool, visible_id

if TYPE_CHECKING:
    from vault_council._snapshot.session import Session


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
def search(session: "Session", text: str, limit: int = 5, project: str = "") -> object:
    """Find the project's notes that bear on a text. Read one with council_obsidian."""
    from vault_council._reporting import queries

    hits = queries.search(session, text, project or None, min(limit, 20), CLEARANCE)
    return [{"path": hit.path, "untrusted_excerpt": hit.excerpt} for hit in hits]


@tool(Effect.READS)
def obsidian(session: "Session", note: str, page: int = 1) -> object:
    """Read one of the projects' notes by path, name or task id, with a link that opens it."""
    from vault_council._chair import note_access

    return note_access.read_note(session, note, page, CLEARANCE)


@tool(Effect.WRITES)
def decide(
    session: "Session",
    title: str,
    text: str,
    applies_to: list[str] = [],
    accepted: bool = False,
    project: str = "",
) -> object:
    """Record a decision. Set `accepted` only if the person made it: it then binds the tasks
    whose scope meets the globs in `applies_to`, or all tasks."""
    from vault_council._plans import commands as plan_commands

    return {
        "note": plan_commands.decide(session, title, text, applies_to, accepted, project or None)
    }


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


@tool(Effect.READS)
def playbooks(session: "Session") -> object:
    """The playbooks that council_plan can use."""
    from vault_council._plans.playbooks import names

    session.snapshot()
    return names(session.vault.index)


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
