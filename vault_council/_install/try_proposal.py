"""Tries the commands that `council init` has just proposed, and drops those that fail."""

from textwrap import indent

from vault_council._calls.record import ProjectContext
from vault_council._install.command_trial import CommandTrial, FailedCommand, Tell
from vault_council._notes.allowed_settings import load_allowed, save_allowed
from vault_council._notes.kinds import Project
from vault_council._project_commands.rules.likely_cause import Cause
from vault_council._resources import render
from vault_council._snapshot.command_session import Session
from vault_kit.edit import Changes, append, set_properties


def try_proposal(session: Session, name: str, tell: Tell) -> Project:
    """Moves failing commands from a new project's settings to its text, and returns the settings.

    A failure to reach the network says nothing about a command, so that command is kept.
    """
    allowed = load_allowed(session.home)
    project = allowed.projects[name]
    tries_again, is_unproven = True, False
    dropped: list[FailedCommand] = []
    while tries_again and (project.setup or project.gates):
        context = ProjectContext(repo=allowed.repos[name], project=project, privacy="internal")
        if caveat := session.job_runner.sandbox_policy.of(context).caveat:
            tell(caveat)
        tries_again = False
        for failed in CommandTrial(session.job_runner, context, tell).failures():
            tell(f"Failed: {failed.command}")
            tell(indent(failed.output or "It printed nothing.", "  | ", lambda line: True))
            tell(f"Likely cause: {failed.advice}")
            if failed.cause and failed.cause.kind is Cause.NETWORK:
                tell("It is kept. To try it again, run `council doctor`.")
                is_unproven = True
                continue
            project = _without(project, failed)
            dropped.append(failed)
            tell(f"Dropped from {'setup' if failed.is_setup else 'gates'}: {failed.command}")
            tries_again = project.setup != context.project.setup  # no gate has run yet
    if dropped:
        _store(session, name, project, dropped)
    if project.gates and not is_unproven:
        which = "The remaining commands" if dropped else "The commands"
        tell(f"{which} pass on {project.base}.")
    if dropped:
        tell("The project's note lists what was dropped, and says how to add it again.")
    return project


def _without(project: Project, failed: FailedCommand) -> Project:
    field = "setup" if failed.is_setup else "gates"
    kept = tuple(each for each in getattr(project, field) if each != failed.command)
    return project.model_copy(update={field: kept})


def _store(session: Session, name: str, project: Project, dropped: list[FailedCommand]) -> None:
    """Writes the commands to the note, and allows those that remain."""
    changes: Changes = {"setup": list(project.setup), "gates": list(project.gates)}
    path = session.snapshot().catalog.project_notes[name].path
    section = render("notes/dropped-commands.md", dropped=dropped)
    session.vault.update(path, lambda text: append(set_properties(text, changes), section))
    allowed = load_allowed(session.home)
    commands = {"setup": project.setup, "gates": project.gates}
    allowed.projects[name] = allowed.projects[name].model_copy(update=commands)
    save_allowed(session.home, allowed)
