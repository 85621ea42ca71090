"""Checks everything that work depends on, and names the command that mends each gap."""

import json
import shlex
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from vault_council._app import board, meetings, servers, service
from vault_council._app.kit import SERVERS_FILE
from vault_council._app.service_check import gaps_under
from vault_council._app.service_managers import manager_for
from vault_council._app.session import Session
from vault_council._daemon import delivery
from vault_council._daemon.executors import PROBE_SECONDS, Probed, last_probe, probe_anew
from vault_council._daemon.gather import Survey
from vault_council._errors import CouncilError
from vault_council._executors.manifest import broken_manifests, manifests
from vault_council._knowledge.tools import find_3d_tools
from vault_council._meetings.chains import FOLDER
from vault_council._notes.kinds import ROLES
from vault_council._remote.line import gap_now
from vault_council._rules import routing
from vault_council._rules.facts import ExecutorFacts
from vault_council._rules.work import OUTAGE_WORDS
from vault_kit._edit import Changes, set_properties

_OVERNIGHT = (
    "idle sleep is held off while work runs, but a closed lid still sleeps the machine;"
    " Obsidian Sync moves notes only while the app is open, so leave it open here to steer"
    " from a phone"
)


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "warning", "problem"]
    subject: str
    text: str
    mend: str = ""


def probe_all(session: Session, survey: Survey, *, refresh: bool) -> dict[str, Probed]:
    """Of each allowed executor. Only a good result is taken from the cache."""

    def probed(name: str) -> Probed:
        settings = survey.catalog.executors[name]
        last = None if refresh else last_probe(session.home, name, settings)
        fresh = last and last.gap is None and time.time() < last.at + PROBE_SECONDS
        return last if last and fresh else probe_anew(session.home, name, settings)

    names = [name for name, each in survey.catalog.executors.items() if each.adapter in manifests()]
    with ThreadPoolExecutor() as threads:
        results = dict(zip(names, threads.map(probed, names), strict=True))
    for name, result in results.items():
        _write_down(session, survey.facts.executors[name], result)
    return results


def examine(session: Session, *, refresh: bool) -> list[Finding]:
    probes = probe_all(session, session.survey(), refresh=refresh)
    survey = session.survey()
    findings = [*_vault(session, survey), _sandbox(session, survey)]
    for name, executor in sorted(survey.facts.executors.items()):
        findings += _executor(session, survey, executor, probes.get(name))
    findings += _gates_queues(survey)
    findings += [*_roles(survey), *_claudian(session), *_service(session, survey), *_notifying()]
    findings += _chains(meetings.offers(session))
    findings.append(Finding("note", "overnight", _OVERNIGHT))
    for name, command in find_3d_tools().items():
        missing = "not found, so its scripts are delivered with instructions"
        findings.append(Finding("ok" if command else "note", name, command or missing))
    return findings


def _write_down(session: Session, executor: ExecutorFacts, result: Probed) -> None:
    if executor.page:
        changes: Changes = result.properties
        was_signed_out = OUTAGE_WORDS["signed-out"] in str(
            executor.page.properties.get("cooldown_why")
        )
        if was_signed_out and result.found.signed_in:
            changes = {**changes, "cooldown_until": None, "cooldown_why": None}
        session.vault.update(executor.page.path, lambda text: set_properties(text, changes))


def _vault(session: Session, survey: Survey) -> Iterator[Finding]:
    vault, projects = session.home.vault, sorted(survey.facts.projects)
    if projects:
        notes = f"{len(session.vault.index):,} notes"
        yield Finding("ok", "vault", f"{vault}: {notes}; projects: {', '.join(projects)}")
    else:
        yield Finding("problem", "vault", f"{vault} has no project", "council init")
    for problem in board.problems(survey.facts):
        yield Finding("problem", "vault", problem)
    for fault in broken_manifests().values():
        yield Finding("warning", "manifest", fault)
    enabled = False
    with suppress(OSError, ValueError, TypeError):
        enabled = "dataview" in json.loads(
            (vault / ".obsidian/community-plugins.json").read_bytes()
        )
    if enabled:
        yield Finding("ok", "Dataview", "enabled")
    else:
        text = "not enabled, so Dashboard.md shows no tables"
        yield Finding("warning", "Dataview", text, "open obsidian://show-plugin?id=dataview")
    if session.home.daemon_is_running():
        yield Finding("ok", "daemon", "running")
    else:
        yield Finding("warning", "daemon", "not running", "council watch")


def _sandbox(session: Session, survey: Survey) -> Finding:
    if not _sandbox_is_wanted(survey):
        return Finding("note", "sandbox", "off in every project")
    if failure := session.bench.confinement.failure():
        modes = {project.settings.sandbox for project in survey.facts.projects.values()}
        effect = "jobs run outside it" if "auto" in modes else "no work starts"
        text = f"{failure}, so {effect}"
        mend = "sudo apt install bubblewrap" if sys.platform == "linux" else ""
        return Finding("warning", "sandbox", text, mend * ("not installed" in failure))
    return Finding("ok", "sandbox", "works")


def _sandbox_is_wanted(survey: Survey) -> bool:
    return any(project.settings.sandbox != "off" for project in survey.facts.projects.values())


def _executor(
    session: Session, survey: Survey, executor: ExecutorFacts, probed: Probed | None
) -> Iterator[Finding]:
    name, settings = executor.name, executor.settings
    if not settings.enabled:
        yield Finding("note", name, "is not enabled")
        return
    if settings.queue and probed:
        yield _queue(name, settings.queue, probed.delay)
        if not executor.unready and (rests := routing.resting(executor, survey.facts, time.time())):
            yield Finding("warning", name, rests)
        return
    if probed is None or executor.problem or probed.gap:
        text = executor.problem or "is not signed in"
        yield Finding("problem", name, text, probed.found.mend if probed else "")
        return
    found = probed.found
    signed_in = "signed in" if found.signed_in else "sign-in is not known until it runs"
    yield Finding("ok", name, ", ".join(filter(None, [found.version or "installed", signed_in])))
    if rests := routing.resting(executor, survey.facts, time.time()):
        yield Finding("warning", name, rests)
    for field, listed in (("model", found.models), ("effort", found.efforts)):
        value = getattr(settings, field)
        if value and listed and not {value, f"{value}:latest"} & set(listed):
            yield Finding("warning", name, f"the {field} {value} is not listed", "council models")


def _gates_queues(survey: Survey) -> Iterator[Finding]:
    for key, project in sorted(survey.facts.projects.items()):
        if queue := project.settings.gates_queue:
            yield _queue(f"gates of {key}", queue, gap_now(queue))


def _queue(subject: str, queue: str, gap: str | None) -> Finding:
    if not gap:
        return Finding("ok", subject, f"a worker serves the queue {queue}")
    mend = f"council worker --queue {shlex.quote(queue)}" * gap.endswith("has no worker")
    return Finding("problem", subject, f"cannot work, since {gap}", mend)


def _chains(offers: list[meetings.ChainOffer]) -> Iterator[Finding]:
    for offer in (each for each in offers if each.can_run):
        price = f"at worst about {offer.worst_usd:.2f} USD, capped at {offer.cap_usd:g}"
        yield Finding("ok", f"chain {offer.name}", f"{', '.join(offer.seats)}; {price}")
    if unable := ", ".join(each.name for each in offers if not each.can_run):
        yield Finding("note", "chains that cannot run", f"{unable}; see their seats in {FOLDER}")


def _roles(survey: Survey) -> Iterator[Finding]:
    executors = survey.facts.executors.values()
    able = [e.settings for e in executors if not (routing.unfit(e, "internal") or e.unready)]
    if not able:
        mend = "" if executors else "council setup --install codex"  # else each has its own
        yield Finding("problem", "roles", "no executor can work", mend)
    elif orphans := [r for r in ROLES if not any(not e.roles or r in e.roles for e in able)]:
        text = f"nobody takes {', '.join(orphans)}; add that to an executor's `roles`"
        yield Finding("warning", "roles", text)


def _claudian(session: Session) -> Iterator[Finding]:
    try:
        server = servers.registered(session.home.vault / SERVERS_FILE)
    except CouncilError as error:
        yield Finding("warning", "Claudian", str(error), "council kit")
        return
    if server and servers.is_own(server) and not shutil.which(str(server.get("command"))):
        text = f"the command of `{servers.NAME}` in {SERVERS_FILE} is not on this machine"
        yield Finding("warning", "Claudian", text, "delete that entry, then council kit --restore")


def _service(session: Session, survey: Survey) -> Iterator[Finding]:
    if not (record := service.installed(session.home)):
        yield Finding("note", "service", "not installed", "council service install")
        return
    gaps = gaps_under(record.env, session.home, survey.catalog)
    if not service.is_active(manager_for(session.home, record.env)):
        gaps.append("is not running")
    for gap in gaps:
        # Keys are not copied into the service's file, so installing again would not help there.
        mend = "" if "$" in gap else "council service install"
        yield Finding("warning", "service", gap, mend)
    if not gaps:
        yield Finding("ok", "service", "running, and every executor is ready in its environment")


def _notifying() -> Iterator[Finding]:
    try:
        wanted, failure = delivery.channels().any, delivery.last_failure()
    except CouncilError as error:
        wanted, failure = True, str(error)
    if failure:
        yield Finding("warning", "notifications", failure, "council notify test")
    elif wanted:
        yield Finding("ok", "notifications", "on")
