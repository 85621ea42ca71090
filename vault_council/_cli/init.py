"""Defines the commands `init`, `allow` and `demo`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vault_council._cli.common import VaultOption, is_interactive, say, session_in
from vault_council._cli.offer_snippet import SnippetOption, offer_snippet
from vault_council._errors import CouncilError
from vault_kit.inert import printable

if TYPE_CHECKING:
    from vault_council._install.init import Initialised
    from vault_council._notes.kinds import Project
    from vault_council._snapshot.command_session import Session

app = typer.Typer()


@app.command()
def init(
    vault: VaultOption = None,
    repo: Annotated[Path, typer.Option(help="The git repo.")] = Path(),
    name: Annotated[str | None, typer.Option(help="The project's name, if not the repo's.")] = None,
    folder: Annotated[
        str | None, typer.Option(help="Where in the vault our notes go, if not in Council.")
    ] = None,
    snippet: SnippetOption = None,
) -> None:
    """Bind a repo to a project in the vault. No note of yours is overwritten."""
    from vault_council._install.init import initialise
    from vault_council._notes.catalog import pending
    from vault_council._snapshot.find_vault import vaults_to_offer

    with session_in(_choose_vault(vaults_to_offer(vault))) as session:
        done = initialise(session, repo.expanduser(), name, find_clis=True, parent=folder)
        _show_what_was_done(done, session.home.vault)
        if done.project:
            _offer_trial(session, done.name, done.project)
        _offer_knowledge(session, done)
        _offer_daily_notes(session, done.name)
        snapshot = session.snapshot()
    offer_snippet(session.home.vault, snippet)
    project = snapshot.facts.projects.get(done.name)
    _show_next_steps(
        f"{snapshot.catalog.folder_of(done.name)}/Tasks",
        has_executor=bool(snapshot.catalog.executor_notes),
        has_daemon=session.home.daemon_is_running(),
        must_allow=bool(pending(snapshot.catalog, snapshot.allowed)),
        other_host=project.settings.host if project and project.foreign else "",
    )


@app.command()
def allow(
    vault: VaultOption = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Accept without asking.")] = False,
) -> None:
    """Show changed settings and accept them on this machine, with any that a worker declined."""
    from vault_council._install import allow as install_allow
    from vault_council._notes.catalog import pending

    snapshot, declined = None, install_allow.declined_by_workers()
    if not install_allow.is_only_a_worker(vault):
        with session_in(vault) as session:
            snapshot = session.snapshot()
    waiting = pending(snapshot.catalog, snapshot.allowed) if snapshot else []
    for note in waiting:
        say(note.path)
        for change in note.changes:
            before = "" if change.before is None else f"  (was {_shown(change.before)})"
            say(f"  {change.field}: {_shown(change.after)}{before}")
    if declined:
        say("A worker on this machine was asked to use")
        for entry in declined:
            say(f"  {entry}")
    if (waiting or declined) and not (yes or (is_interactive() and typer.confirm("Allow these?"))):
        raise CouncilError("Nothing was allowed. Run `council allow --yes` to accept these.")
    if snapshot:
        install_allow.allow(session.home, snapshot)
    install_allow.allow_for_workers(declined)
    say("Allowed." if waiting or declined else "No setting is waiting.")
    if snapshot and (broken := install_allow.unreadable_settings(snapshot)):
        raise CouncilError("\n".join(broken))


@app.command()
def demo(
    live: Annotated[bool, typer.Option("--live", help="Use a real, signed-in agent.")] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep running, for you to try a task.")
    ] = False,
    meeting: Annotated[bool, typer.Option("--meeting", help="Hold a scripted debate.")] = False,
) -> None:
    """Run sample tasks from note to merge, in a temporary vault and repo."""
    import tempfile

    from vault_council._cli.daemon import keep_watching
    from vault_council._cli.progress import ChangeLines
    from vault_council._install.demo import sample
    from vault_kit.obsidian import open_link

    if meeting and (live or watch):
        raise CouncilError("--meeting goes alone. For a real one, run `council debate`.")
    folder = Path(tempfile.mkdtemp(prefix="council-demo-")).resolve()
    if meeting:
        _demo_meeting(folder)
        return
    home = sample.create(folder, live=live)
    say(f"A sample vault and repo are in {folder}.")
    say("A real agent does the work." if live else "The executor is scripted: no model is called.")
    rows = sample.play(home, ChangeLines(), say)
    say("")
    for row in rows:
        say(f"{row.id} {row.title}: {row.status}")
    if any(row.status != "merged" for row in rows):
        raise CouncilError(f"Not every task merged. The reports in {home.vault} say why.")
    if watch:
        draft = home.vault / sample.add_draft(home)
        say(f"\nOpen {home.vault} as a vault in Obsidian, and set this task to ready:")
        say(open_link(draft))
        keep_watching(home)


def _show_what_was_done(done: "Initialised", vault: Path) -> None:
    say(f"The project {done.name} in {vault} is bound to {done.repo}.")
    if done.project:
        for field in ("base", "setup", "gates"):
            say(f"  {field}: {_shown(getattr(done.project, field))}")
    if done.branch_prefix:
        say(f"  branch_prefix: {done.branch_prefix}  (someone else uses council/ in this repo)")
    if done.executors:
        say(f"  executors: {', '.join(done.executors)}")
    for line in (*done.remarks, *done.faults):
        say(line)


def _show_next_steps(
    tasks: str, *, has_executor: bool, has_daemon: bool, must_allow: bool, other_host: str
) -> None:
    steps = []
    if must_allow:
        steps.append("Run `council allow`, since some settings in the vault are not in effect yet.")
    if not has_executor:
        say("No coding agent was found.")
        steps.append("Install one, such as Codex or Claude Code, and run `council setup`.")
    steps.append("Run `council doctor --live`, to see that each agent works here.")
    if other_host:
        steps.append(f"The project runs on {other_host}. To move it here, run `council takeover`.")
    if not has_daemon:
        steps.append("Run `council watch`, and leave it running.")
    steps.append(f"Then write a note in {tasks}, and set its status to ready.")
    say("Next:")
    for number, step in enumerate(steps, 1):
        say(f"  {number}. {step}")


def _offer_trial(session: "Session", name: str, project: "Project") -> None:
    """On a terminal, asks whether to try the proposed commands, and does so."""
    from vault_council._install.try_proposal import try_proposal

    if project.setup or project.gates:
        question = f"Try these commands on {project.base} now, in a copy of the repo?"
        if is_interactive() and typer.confirm(printable(question), default=True):
            project = try_proposal(session, name, say)
        else:
            say("These commands have not been tried. To try them, run `council doctor`.")
    if not project.gates:
        say("The project has no gates. Add `gates` to its note, and run `council allow`.")


def _offer_knowledge(session: "Session", done: "Initialised") -> None:
    """Names the folders that look like the project's. On a terminal, asks about each."""
    from vault_council._install.knowledge_folders import add_knowledge, folders_to_offer

    if not (offered := folders_to_offer(session, done.name, done.repo.name)):
        return
    say("These folders look like this project's. Agents can read a folder listed as `knowledge`,")
    say("apart from its `local-only` notes, and cloud agents send what they read to their vendors.")
    chosen = []
    for each in offered:
        shown = f"{each.path} ({'1 note' if each.notes == 1 else f'{each.notes:,} notes'})"
        if not is_interactive():
            say(f"  {shown}")
        elif typer.confirm(printable(f"Let agents read {shown}?"), default=False):
            chosen.append(each.path)
    if chosen:
        add_knowledge(session, done.name, chosen)
        say(f"  knowledge: {_shown(chosen)}")
    else:
        example = f"knowledge: {_shown([each.path for each in offered])}"
        say(f"None was added. To add them, put `{example}` in the project's note,")
        say("and run `council allow`.")


def _offer_daily_notes(session: "Session", project: str) -> None:
    """Names the folder of daily notes. On a terminal, asks whether to capture lines from it."""
    from vault_council._install.daily_notes import add_folder, folder_to_offer, projects_listing

    if (folder := folder_to_offer(session, project)) is None:
        return
    say(f"Your daily notes are in {folder}. If the project lists that folder, a checkbox there")
    say("that you tag #council becomes a draft task. Agents get only it and what is nested in it.")
    if others := projects_listing(session, folder):
        say(
            f"It is listed by {', '.join(others)} too, so each line would have to link its project."
        )
    if is_interactive() and typer.confirm(printable(f"List {folder}?"), default=not others):
        add_folder(session, project, folder)
        say(f"  folders: {_shown([folder])}")
    else:
        say(f"To list it, add {_shown(folder)} to `folders` in the project's note,")
        say("and run `council allow`.")


def _demo_meeting(folder: Path) -> None:
    from vault_council._install.demo.sample import hold_meeting

    say("The seats are scripted: no model is called, and no model wrote their words.\n")
    home, held = hold_meeting(folder)
    if held.status != "done":
        raise CouncilError(f"The meeting in {home.vault} is {held.status}. {held.why}")
    say(f"{held.minutes}\n\nThese minutes are in {home.vault / held.path}.")


def _choose_vault(vaults: list[Path]) -> Path:
    """Returns the only vault, or asks the user to choose if there are several."""
    if len(vaults) == 1:
        return vaults[0]
    if not vaults:
        raise CouncilError("No Obsidian vault was found. Name its folder with --vault.")
    if not is_interactive():
        choices = " or ".join(map(str, vaults))
        raise CouncilError(f"Obsidian knows several vaults. Give --vault {choices}.")
    for number, vault in enumerate(vaults, 1):
        say(f"{number}. {vault}")
    while not 1 <= (chosen := int(typer.prompt("Which vault?", default=1))) <= len(vaults):
        say(f"Give a number from 1 to {len(vaults)}.")
    return vaults[chosen - 1]


def _shown(value: object) -> str:
    """Formats a value as JSON, so that a line break or a stray space in a command is visible."""
    return json.dumps(value, ensure_ascii=False)
