"""Defines the tools for this machine and the project's settings. None can allow a setting."""

from typing import TYPE_CHECKING, Literal

from vault_council import __version__
from vault_council._mcp.common import CLEARANCE, Effect, tool

if TYPE_CHECKING:
    from vault_council._snapshot.command_session import Session


@tool(Effect.READS)
def ping(session: "Session") -> object:
    """The version, the vault, its projects, and whether the daemon runs."""
    projects, home = sorted(session.snapshot().facts.projects), session.home
    running = home.daemon_is_running()
    return {
        "version": __version__,
        "vault": str(home.vault),
        "projects": projects,
        "daemon": running,
    }


@tool(Effect.READS)
def doctor(session: "Session") -> object:
    """Check the vault, sandbox and executors. Gives the command that fixes each problem."""
    return _doctor_lines(session, refresh=False)


@tool(Effect.WRITES)
def setup(session: "Session") -> object:
    """Add an executor for each agent that is installed, and say how to install the others."""
    from vault_council._install import find_and_install_agents

    added = find_and_install_agents.add_executors(session)
    missing = [
        f"npm install --global {package}" for package in find_and_install_agents.missing().values()
    ]
    return {
        "added": added,
        "not_installed": missing,
        "doctor": _doctor_lines(session, refresh=True),
    }


@tool(Effect.READS)
def models(session: "Session") -> object:
    """Each executor's model, roles, and the models and efforts that its CLI lists."""
    from vault_council._install.doctor.examine import probe_all

    snapshot = session.snapshot()
    shown = {"model", "effort", "roles", "tier", "privacy", "enabled"}
    return {
        name: snapshot.catalog.executors[name].model_dump(include=shown)
        | {"models": each.found.models, "efforts": each.found.efforts}
        for name, each in probe_all(session, snapshot, refresh=False).items()
    }


@tool(Effect.READS)
def probe(session: "Session") -> object:
    """Ask each executor's CLI anew whether it is installed and signed in. Calls no model."""
    from vault_council._install.doctor.examine import probe_all

    probes = probe_all(session, session.snapshot(), refresh=True)
    return {
        name: each.gap or f"ready {each.found.version}".strip() for name, each in probes.items()
    }


@tool(Effect.READS)
def budget(session: "Session", project: str = "") -> object:
    """Today's spending, caps, usage windows, and who can work now."""
    from vault_council._chair import delegation_and_budget as chair_settings

    return chair_settings.budget(session, project or None)


@tool(Effect.READS)
def analyze(session: "Session", project: str = "") -> object:
    """The repo's languages, layout, and likely gates."""
    from vault_council._chair import repo_summary

    return repo_summary.analyze(session, project or None)


@tool(Effect.WRITES)
def chair(
    session: "Session",
    delegation: Literal["", "auto", "ask", "off"] = "",
    borderline: Literal["", "ask", "delegate", "keep"] = "",
    plan_assist: str = "",
    review_assist: str = "",
    coder: str = "",
    project: str = "",
) -> object:
    """Show or set how work is shared. `plan_assist`, `review_assist`: "on", "off" or an executor.
    `coder`: "executors", one executor, or a Claude model, which spends your own quota."""
    from vault_council._chair.delegation_and_budget import SETTINGS, settings

    changes = zip(
        SETTINGS, (delegation, borderline, plan_assist, review_assist, coder), strict=True
    )
    return settings(session, project or None, dict(changes))


def _doctor_lines(session: "Session", *, refresh: bool) -> list[str]:
    """Returns `doctor`'s findings as lines.

    A problem names its note, so one about a note that the chair may not see is replaced by a
    generic line.
    """
    from vault_council._install.doctor.examine import examine
    from vault_council._knowledge.privacy import PrivacyFilter
    from vault_council._notes.layout import deepest_around
    from vault_council._reporting import board

    facts = session.snapshot().facts
    privacy_filter, problems = (
        PrivacyFilter(session.vault.index, facts, CLEARANCE),
        board.problems(facts),
    )
    ours = session.vault.folders.layout.folders
    private = {
        t
        for t, p in zip(problems, facts.problems, strict=True)
        if p.path and not (deepest_around(p.path, ours) and privacy_filter.release(p.path))
    }
    return [
        f"{each.level} {each.subject}: "
        + ("a note needs the person; see the inbox" if each.text in private else each.text)
        + (f" (fix: {each.fix})" if each.fix else "")
        for each in examine(session, refresh=refresh)
        if not each.is_json_only
    ]
