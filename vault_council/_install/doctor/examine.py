"""Runs every check of `doctor`, in the order in which they are shown."""

import json
import os
import shlex
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from vault_council._calls.mask_secrets import known_secrets
from vault_council._calls.sandbox_trials import TrialResult
from vault_council._core.facts import ExecutorFacts
from vault_council._errors import CouncilError
from vault_council._executors.cooldown_records import end_cooldown, was_signed_out
from vault_council._executors.health import PROBE_SECONDS, Probed, last_probe, probe_anew
from vault_council._executors.manifest import broken_manifests, manifests
from vault_council._executors.rules import routing
from vault_council._install import mcp_hosts, mcp_server_entry
from vault_council._install.doctor import executors, live, machine
from vault_council._install.doctor.finding import DoctorFinding, Level, for_a_bug_report
from vault_council._install.doctor.projects import check_projects
from vault_council._install.service import commands as service_commands
from vault_council._install.service.check_environment import problems_under
from vault_council._install.service.managers import manager_for
from vault_council._install.vault_files import SERVERS_FILE
from vault_council._knowledge.tools_3d import ROLES_3D, find_3d_tools
from vault_council._meetings import commands as meeting_commands
from vault_council._meetings.chains import FOLDER, own_names
from vault_council._notes.allowed_settings import load_allowed
from vault_council._notes.kinds import ROLES, Project
from vault_council._remote.connection import no_worker, queue_unavailable_reason
from vault_council._reporting import board, send_notification
from vault_council._reporting.obsidian_links import chosen_name, link_to_plugin
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.command_session import Session
from vault_council._usage.commands import with_current_usage
from vault_kit.edit import Changes, set_properties

_OVERNIGHT = (
    "idle sleep is held off while work runs, but a closed lid still sleeps the machine;"
    " Obsidian Sync moves notes only while the app or its headless client runs, so leave one"
    " running here to steer from a phone"
)


def probe_all(session: Session, snapshot: Snapshot, *, refresh: bool) -> dict[str, Probed]:
    """Probes each allowed executor, and records the results in the executors' notes.

    A cached result is used only if it is recent and found no problem.
    """

    def probed(name: str) -> Probed:
        settings = snapshot.catalog.executors[name]
        last = None if refresh else last_probe(session.home, name, settings)
        fresh = last and last.gap is None and time.time() < last.at + PROBE_SECONDS
        return last if last and fresh else probe_anew(session.home, name, settings)

    names = [
        name for name, each in snapshot.catalog.executors.items() if each.adapter in manifests()
    ]
    with ThreadPoolExecutor() as threads:
        results = dict(zip(names, threads.map(probed, names), strict=True))
    for name, result in results.items():
        _write_down(session, snapshot.facts.executors[name], result)
    return results


def examine(session: Session, *, refresh: bool) -> list[DoctorFinding]:
    """Runs every check that calls no paid model. `refresh` ignores cached results."""
    probes = probe_all(session, session.snapshot(), refresh=refresh)
    snapshot = with_current_usage(session, session.snapshot(), anew=refresh)
    projects = [each.settings for each in snapshot.facts.projects.values()]
    findings = [
        *_vault(session, snapshot),
        *check_projects(snapshot),
        *machine.sandbox(session.job_runner.sandbox_policy, projects),
    ]
    verdicts = _verdicts(session, snapshot, probes, refresh=refresh)
    for name, executor in sorted(snapshot.facts.executors.items()):
        findings += _executor(snapshot, executor, probes.get(name), verdicts.get(name))
    findings += _gates_queues(snapshot)
    findings += [
        *_roles(snapshot),
        *_claudian(session),
        *_codex(),
        *_service(session, snapshot, probes),
        *_notifying(),
    ]
    own_chains = own_names(session.vault.index, snapshot.facts.council_folder)
    findings += _chains(meeting_commands.chain_offers(session), own_chains)
    findings += executors.chain_models(session.vault.index, snapshot.facts)
    findings.append(DoctorFinding(Level.NOTE, "overnight", _OVERNIGHT))
    return [*findings, *_tools_3d(snapshot), *machine.versions()]


def examine_live(session: Session) -> Iterator[DoctorFinding]:
    """Runs one real task through each enabled executor that is ready. This calls its model."""
    snapshot = session.snapshot()
    project = _sandboxed_project(snapshot) or Project(sandbox="off")
    for name, executor in sorted(snapshot.facts.executors.items()):
        if not executor.settings.enabled:
            continue
        if why := executor.problem or executor.unready:
            yield DoctorFinding(
                Level.PROBLEM, f"{name} live", f"not tried, since it {why}", stops_work=True
            )
            continue
        worked = True
        for finding in live.try_executor(session.home, name, executor.settings, project):
            worked = worked and not finding.stops_work
            yield finding
        if worked:
            end_cooldown(session.vault, executor)


def as_bug_report(session: Session, findings: list[DoctorFinding]) -> list[dict[str, str]]:
    """Returns the findings without secrets, note text or the user's own paths."""
    repos = dict.fromkeys(map(str, load_allowed(session.home).repos.values()), "<repo>")
    folders = {str(Path.home()): "~", **repos, str(session.home.vault): "<vault>"}
    if name := chosen_name(session.home):
        folders[f"vault={quote(name, safe='')}"] = "vault=<vault>"  # in a link
    secrets = known_secrets(session.home)
    return [for_a_bug_report(each, secrets, folders) for each in findings]


def _write_down(session: Session, executor: ExecutorFacts, result: Probed) -> None:
    if executor.page:
        changes: Changes = result.properties
        if result.found.signed_in and was_signed_out(session.home, executor.name):
            changes = {**changes, "cooldown_until": None, "cooldown_why": None}
        session.vault.update(executor.page.path, lambda text: set_properties(text, changes))


def _vault(session: Session, snapshot: Snapshot) -> Iterator[DoctorFinding]:
    """Checks the vault's projects and notes, the user's manifests, Dataview and the daemon."""
    vault, projects = session.home.vault, sorted(snapshot.facts.projects)
    if projects:
        notes = f"{len(session.vault.index):,} notes"
        text = f"{vault}: {notes}; projects: {', '.join(projects)}"
        yield DoctorFinding(
            Level.OK, "vault", text, public_text=f"{notes}; projects: {len(projects)}"
        )
    else:
        yield DoctorFinding(
            Level.PROBLEM, "vault", f"{vault} has no project", "council init", stops_work=True
        )
    for problem in board.problems(snapshot.facts):
        public = "a note needs attention; `council doctor` without --json names it"
        yield DoctorFinding(Level.PROBLEM, "vault", problem, public_text=public, stops_work=True)
    for fault in broken_manifests().values():
        yield DoctorFinding(Level.WARNING, "manifest", fault)
    enabled = False
    with suppress(OSError, ValueError, TypeError):
        enabled = "dataview" in json.loads(
            (vault / ".obsidian/community-plugins.json").read_bytes()
        )
    if enabled:
        yield DoctorFinding(Level.OK, "Dataview", "enabled")
    else:
        text = "not enabled, so Dashboard.md shows no tables"
        link = link_to_plugin(session.home, "dataview")
        yield DoctorFinding(Level.WARNING, "Dataview", text, f"open {link}")
    if session.home.daemon_is_running():
        yield DoctorFinding(Level.OK, "daemon", "running")
    else:
        yield DoctorFinding(Level.WARNING, "daemon", "not running", "council watch")


def _sandboxed_project(snapshot: Snapshot) -> Project | None:
    """Returns the project with the strictest sandbox, unless every one turns it off."""
    projects = [each.settings for _, each in sorted(snapshot.facts.projects.items())]
    sandboxed = (project for project in projects if project.sandbox != "off")
    return min(sandboxed, key=lambda project: project.sandbox != "required", default=None)


def _verdicts(
    session: Session, snapshot: Snapshot, probes: dict[str, Probed], *, refresh: bool
) -> dict[str, TrialResult]:
    """Runs the sandbox trial, in parallel, for each local executor that is ready."""
    sandbox_policy, project = session.job_runner.sandbox_policy, _sandboxed_project(snapshot)
    if project is None or sandbox_policy.failure():
        return {}
    able = {
        name: each.settings
        for name, each in snapshot.facts.executors.items()
        if _could_work(each, probes.get(name)) and not each.settings.queue
    }

    def verdict(name: str) -> TrialResult:
        return sandbox_policy.verdict(project, name, able[name], anew=refresh)

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return dict(zip(able, threads.map(verdict, able), strict=True))


def _could_work(executor: ExecutorFacts, probed: Probed | None) -> bool:
    is_ready = probed is not None and not (probed.gap or executor.problem)
    return executor.settings.enabled and is_ready


def _executor(
    snapshot: Snapshot, executor: ExecutorFacts, probed: Probed | None, verdict: TrialResult | None
) -> Iterator[DoctorFinding]:
    """Reports one executor's readiness, account, sandboxing and outages."""
    name, settings = executor.name, executor.settings
    if not settings.enabled:
        yield DoctorFinding(Level.NOTE, name, "is not enabled")
        return
    if settings.queue and probed:
        yield _queue(name, settings.queue, probed.delay)
    elif probed is None or executor.problem or probed.gap:
        text = executor.problem or "is not signed in"
        yield DoctorFinding(Level.PROBLEM, name, text, probed.found.fix if probed else "")
    else:
        yield from executors.readiness(name, settings, probed)
        yield from executors.seat(executor)
    if settings.queue or _could_work(executor, probed):
        yield from executors.usage(executor)
    if probed and not settings.queue:
        yield from executors.withheld_variables(name, settings)
    if verdict and (project := _sandboxed_project(snapshot)):
        yield from executors.protection(name, project, verdict)
    if _could_work(executor, probed):
        if reason := routing.unavailable_reason(executor, snapshot.facts, time.time()):
            yield DoctorFinding(Level.WARNING, name, reason)
        if executor.lasting_error:
            public = "has had several outages in a row"
            yield DoctorFinding(
                Level.WARNING, name, executor.lasting_error, "council doctor --live", public
            )


def _gates_queues(snapshot: Snapshot) -> Iterator[DoctorFinding]:
    """Checks that a worker serves each project's `gates_queue`."""
    for key, project in sorted(snapshot.facts.projects.items()):
        if queue := project.settings.gates_queue:
            found = _queue(f"gates of {key}", queue, queue_unavailable_reason(queue))
            yield replace(found, public_subject="gates of a project")


def _queue(subject: str, queue: str, gap: str | None) -> DoctorFinding:
    if not gap:
        return DoctorFinding(Level.OK, subject, f"a worker serves the queue {queue}")
    fix = f"council worker --queue {shlex.quote(queue)}" if gap == no_worker(queue) else ""
    return DoctorFinding(Level.PROBLEM, subject, f"cannot work, since {gap}", fix)


def _tools_3d(snapshot: Snapshot) -> Iterator[DoctorFinding]:
    """Reports Blender and Unreal. That one is missing matters only if a task could use it."""
    tasks = snapshot.facts.live.values()
    is_wanted = any(task.note and task.note.role in ROLES_3D for task in tasks)
    for name, command in find_3d_tools().items():
        if command:
            yield DoctorFinding(Level.OK, name, command)
        else:
            text = "not found, so its scripts are delivered with instructions"
            yield DoctorFinding(Level.NOTE, name, text, is_json_only=not is_wanted)


def _chains(offers: list[meeting_commands.ChainOffer], own: set[str]) -> Iterator[DoctorFinding]:
    """Reports the seats and price of each meeting chain, and names those that cannot run.

    Of those, a terminal shows only the person's own.
    """
    for offer in (each for each in offers if each.can_run):
        price = f"at worst about {offer.worst_usd:.2f} USD, capped at {offer.cap_usd:g}"
        yield DoctorFinding(Level.OK, f"chain {offer.name}", f"{', '.join(offer.seats)}; {price}")
    if unable := [each.name for each in offers if not each.can_run]:
        shown = [name for name in unable if name in own]
        advice = f"see their seats in the folder {FOLDER}"
        yield DoctorFinding(
            Level.NOTE,
            "chains that cannot run",
            f"{', '.join(shown)}; {advice}",
            public_text=f"{', '.join(unable)}; {advice}",
            is_json_only=not shown,
        )


def _roles(snapshot: Snapshot) -> Iterator[DoctorFinding]:
    """Checks that some executor can work, and that every role has one."""
    known = snapshot.facts.executors.values()
    able = [
        e.settings for e in known if not (routing.ineligible_reason(e, "internal") or e.unready)
    ]
    if not able:
        # otherwise each executor's finding has its own fix
        fix = "" if known else "council setup --install codex"
        yield DoctorFinding(Level.PROBLEM, "roles", "no executor can work", fix, stops_work=True)
    elif uncovered := [r for r in ROLES if not any(not e.roles or r in e.roles for e in able)]:
        text = f"nobody takes {', '.join(uncovered)}; add that to an executor's `roles`"
        yield DoctorFinding(Level.WARNING, "roles", text)


def _claudian(session: Session) -> Iterator[DoctorFinding]:
    """Checks that the command of our entry in the vault's MCP settings exists here."""
    try:
        server = mcp_server_entry.registered(session.home.vault / SERVERS_FILE)
    except CouncilError as error:
        yield DoctorFinding(Level.WARNING, "Claudian", str(error), "council kit")
        return
    if server and mcp_server_entry.is_own(server) and not shutil.which(str(server.get("command"))):
        text = f"the command of `{mcp_server_entry.NAME}` in {SERVERS_FILE} is not on this machine"
        # Sync may have brought the file from a machine on which the entry works.
        fix = "only if you use Claudian here: delete that entry, then council kit --restore"
        yield DoctorFinding(Level.WARNING, "Claudian", text, fix)


def _codex() -> Iterator[DoctorFinding]:
    """Checks that our skill and server entry for Codex are up to date."""
    if any(step.changes_something for step in mcp_hosts.codex_updates()):
        yield DoctorFinding(
            Level.WARNING, "Codex", "its set-up as a chair is out of date", "council update"
        )


def _service(
    session: Session, snapshot: Snapshot, probes: dict[str, Probed]
) -> Iterator[DoctorFinding]:
    """Checks that the login service runs, and that executors work in its environment."""
    if not (record := service_commands.installed(session.home)):
        yield DoctorFinding(Level.NOTE, "service", "not installed", "council service install")
        return
    unready = [name for name, probed in probes.items() if probed.gap]
    gaps = problems_under(record.env, session.home, snapshot.catalog, unready)
    if not service_commands.is_active(manager_for(session.home, record.env)):
        gaps.append("is not running")
    for gap in gaps:
        # Keys are not copied into the service's file, so installing again would not help there.
        fix = "" if "$" in gap else "council service install"
        yield DoctorFinding(Level.WARNING, "service", gap, fix)
    if not gaps:
        which = "every other executor" if unready else "every executor"
        yield DoctorFinding(
            Level.OK, "service", f"running, and {which} is ready in its environment"
        )


def _notifying() -> Iterator[DoctorFinding]:
    """Checks that notifications are configured correctly, and that the last one was sent."""
    try:
        wanted, failure = send_notification.channels().any, send_notification.last_failure()
    except CouncilError as error:
        wanted, failure = True, str(error)
    if failure:
        public = "the last one could not be sent"  # the error may quote a URL that holds a token
        yield DoctorFinding(Level.WARNING, "notifications", failure, "council notify test", public)
    elif wanted:
        yield DoctorFinding(Level.OK, "notifications", "on")
