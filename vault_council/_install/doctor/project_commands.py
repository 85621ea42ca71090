"""Tries each project's `setup` and gates on its base. It only warns, and changes no setting."""

from collections.abc import Iterator
from dataclasses import replace

from vault_council._calls.record import ProjectContext
from vault_council._errors import CouncilError
from vault_council._install.command_trial import CommandTrial, Tell
from vault_council._install.doctor.finding import DoctorFinding, Level
from vault_council._jobs.job import NotStarted, label_of
from vault_council._snapshot.command_session import Session


def try_commands(session: Session, tell: Tell, *, refresh: bool) -> Iterator[DoctorFinding]:
    """Yields findings for each project that is set up here. `refresh` ignores earlier passes."""
    snapshot = session.snapshot()
    for name, project in sorted(snapshot.catalog.projects.items()):
        repo = snapshot.allowed.repos[name]
        context = ProjectContext(repo=repo, project=project.settings, privacy="internal")
        subject = f"commands of {name}"
        try:
            for finding in _findings(session, subject, context, tell, refresh=refresh):
                yield replace(finding, public_subject="commands of a project")
        except (CouncilError, NotStarted, OSError) as error:
            text = f"could not be tried: {error}"
            public = "could not be tried"
            yield DoctorFinding(Level.WARNING, subject, text, "", public, "commands of a project")


def _findings(
    session: Session, subject: str, context: ProjectContext, tell: Tell, *, refresh: bool
) -> Iterator[DoctorFinding]:
    project = context.project
    if not project.gates:
        fix = "add `gates` to the project's note, and run `council allow`"
        yield DoctorFinding(Level.WARNING, subject, "it has no gates, so no work is tested", fix)
    if not (project.gates or project.setup):
        return
    if project.gates_queue:
        yield DoctorFinding(Level.NOTE, subject, "not tried, since a worker runs the gates")
        return
    if project.gates_parallel and session.home.daemon_is_running():
        text = "not tried while the daemon runs, since `gates_parallel` makes gates take turns"
        yield DoctorFinding(Level.NOTE, subject, text)
        return
    trial, has_failed = CommandTrial(session.job_runner, context, tell), False
    if refresh or not trial.has_passed_before():
        tell(f"Trying the {subject} on {project.base}. Ctrl-C stops this.")
        for failed in trial.failures():
            has_failed, kind = True, "a setup command" if failed.is_setup else "a gate"
            yield DoctorFinding(
                Level.WARNING,
                subject,
                f"{kind} fails on {project.base}: {label_of(failed.command)}",
                failed.advice,
                public_text=f"{kind} fails on the base",
                output=failed.output or "It printed nothing.",
            )
    if not has_failed:
        text = f"they pass on {project.base}"
        yield DoctorFinding(Level.OK, subject, text, public_text="they pass on the base")
