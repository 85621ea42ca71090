"""Defines the commands `search`, `trace`, `savings`, `stats`, `handoff` and `playbooks`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from vault_council._cli.common import JsonOption, ProjectOption, VaultOption, say, session_in
from vault_council._errors import CouncilError

app = typer.Typer()


@app.command()
def search(
    text: Annotated[str, typer.Argument(help="The words. Optional with --scope.")] = "",
    scope: Annotated[
        list[str] | None, typer.Option(help="Rank as for a task with this glob. Repeatable.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many notes.")] = 10,
    project: ProjectOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search the project's notes, and show the best matches."""
    from vault_council._knowledge.commands import search_for_scope
    from vault_council._reporting import queries

    with session_in(vault) as session:
        if not (text or scope):
            raise CouncilError("Give words to search for, or files with --scope.")
        if scope:
            hits = search_for_scope(session, text, scope, project, limit)
        else:
            hits = queries.search(session, text, project, limit)
    if as_json:
        print(json.dumps([hit._asdict() for hit in hits]))
        return
    for hit in hits:
        say(f"{hit.path}\n    {' '.join(hit.excerpt.split())}")
    if not hits:
        say("Nothing was found. Only the project's folder, `knowledge` and specs are searched.")


@app.command()
def trace(
    place: Annotated[str, typer.Argument(help="FILE, or FILE:LINE.")],
    project: ProjectOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Go from code to the task, report, plan, decisions and other notes behind it."""
    from vault_council._knowledge import trace as tracing

    with session_in(vault) as session:
        origins = tracing.trace(session, place, project)
    if as_json:
        print(json.dumps([asdict(each) for each in origins]))
        return
    for each in origins:
        say(f"{each.commit[:10]} {each.subject}{'' if each.task_id else ' (no task made this)'}")
        notes = [("task", each.task), ("report", each.report), ("plan", each.plan)]
        notes += [("decision", path) for path in each.decisions]
        notes += [("note", path) for path in each.notes]
        for label, path in notes:
            if path:
                say(f"  {label}: {path}")


@app.command("stats", help="The same as `savings`.")
@app.command()
def savings(
    backfill: Annotated[bool, typer.Option("--backfill", help="Also count git's merges.")] = False,
    project: ProjectOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show tokens, cost, time and first-pass rate. It also estimates Claude tokens spared."""
    from vault_council._reporting import queries
    from vault_council._resources import render

    with session_in(vault) as session:
        saved = queries.savings(session, project, backfill=backfill)
    if as_json:
        print(json.dumps(asdict(saved)))
    else:
        say(render("views/savings.txt", saved=saved).rstrip())


@app.command()
def handoff(project: ProjectOption = None, vault: VaultOption = None) -> None:
    """Write Handoff.md: what is done, in flight, waiting and next."""
    from vault_council._reporting import queries

    with session_in(vault) as session:
        for path in queries.handoff(session, project):
            say(f"Wrote {path}.")


@app.command()
def playbooks(vault: VaultOption = None) -> None:
    """List the playbooks that a plan can name."""
    from vault_council._plans.playbooks import names

    with session_in(vault) as session:
        session.snapshot()
        say("\n".join(names(session.vault.index, session.vault.council_folder)))
