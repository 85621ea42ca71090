"""Tasks with `network: restricted`. The outside world is a server on loopback."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.npm import needs
from tests.support.servers import site
from tests.support.world import NoteFile
from vault_council._calls.record import ProjectContext
from vault_council._calls.restricted_network import refused_in, with_allowed_hosts
from vault_council._executors.endpoints import configured_hosts
from vault_council._jobs.job import Access, Result
from vault_council._notes.kinds import Executor, Project
from vault_council._state.home import council_home

VIA_PROXY = "curl -sSf --noproxy ''"  # even to a loopback address


@pytest.fixture(autouse=True)
def _needs_programs():
    for program in ("bwrap", "curl"):
        if not shutil.which(program):
            needs(program)


def test_every_job_of_a_restricted_task_is_restricted_through_to_its_merge(world):
    with site() as database, site() as outside:

        def probe(job):
            return f"curl -sSf {database.address}/{job} && ! curl -s {outside.address}/{job}"

        commands = {name: probe(name) for name in ("setup", "gates", "teardown", "after_merge")}
        world.configure(network_allow=f"localhost:{database.port}", **commands)
        follow_up = 'report done "Did it." "follow_ups:\\n  - Tidy the logs\\n"'
        script = f"{probe('work')} && touch c test_c.py; {VIA_PROXY} {outside.address}; {follow_up}"
        task = world.task("Closed", script, network="restricted")
        world.run()
        report = world.report(task)
        assert report["proof"] == "passes-without-change", report.text
        assert f'network_allow:\n>   - "{outside.address}"' in report.text
        assert "on a restricted network" in report.text
        assert "A host was refused" in report["warnings"]
        world.merge(task)
        assert "c" in world.files_on("main")
        assert {line.partition("/")[2] for line in database.lines} == {*commands, "work"}
        assert outside.seen == []
        assert world.note("Council/app/Tasks/Tidy the logs.md")["network"] == "restricted"

        world.configure(**dict.fromkeys(commands))
        control = world.task("Open", f"curl -sSf {outside.address}/open > d")
        world.run()
        assert outside.lines == ["GET /open"]
        assert "## Network" not in world.report(control).text


def test_a_task_cannot_loosen_its_project_and_a_refusal_says_what_would_allow_it(world):
    with site() as service:
        world.configure(gates=f"{VIA_PROXY} {service.address}")
        world.project.set(network="restricted")  # closing it needs no `allow`
        task = world.task("Try", "touch c", network="open")
        world.run()
        assert task["status"] == "blocked"
        assert f"The restricted network refused {service.address}" in world.report(task).text
        world.project.set(network_allow=service.address)
        world.run()
        assert service.seen == []
        world.allow()
        world.run()
        assert task["status"] == "review"


def test_where_it_cannot_be_enforced_no_attempt_is_spent(world):
    world.configure(sandbox="off")
    task = world.task("Closed", "touch c", network="restricted")
    world.run()
    assert (task["status"], task["attempt"]) == ("queued", None)
    assert "needs the sandbox, which the project turns off" in task["why"]

    # This CLI starts only outside the sandbox, which hides the file that it wants.
    NoteFile(Path.home() / "keyring").write("")
    manifest = 'program = "sh"\nevents = "text"\nwork = [["-c", "touch c"]]\n'
    manifest += 'probe.version = ["-c", "test -e ~/keyring && echo 1.0"]'
    NoteFile(council_home() / "adapters/picky.toml").write(manifest)
    world.executor(adapter="picky")
    world.configure(sandbox="auto")
    world.run()
    assert (task["status"], task["attempt"]) == ("queued", None)
    assert "shell cannot run with `network: restricted`" in task["why"]
    assert not list(world.home.jobs.glob("T-*"))


def test_a_restricted_project_that_cannot_be_enforced_splits_no_plan(world):
    world.configure(sandbox="off", network="restricted")
    plan = world.note("Council/app/Plans/Prose.md").write("---\nstatus: ready\n---\nDo much.\n")
    world.run()
    assert "delete `network` from the project's note" in plan["why"]
    assert not list(world.home.jobs.glob("P-*"))


@pytest.mark.long
def test_the_proxy_outlives_the_daemon(world):
    with site() as service:
        world.configure(network="restricted", network_allow=service.address)
        with world.watching() as daemon:
            task = world.task("Wait", f"hold; curl -sSf {service.address} > c")
            world.wait_until_holding("T-001")
            daemon.kill()
        world.let_go("T-001")
        world.run()
    assert (task["status"], task["attempt"]) == ("review", "1")
    assert world.git("show", "council/T-001:c") == "hello"


def test_work_that_is_stacked_on_a_restricted_task_is_restricted_too(world):
    world.configure(stack=True)
    world.task("Below", "touch c", network="restricted", id="T-001")
    above = world.task("Above", "touch d", depends_on="T-001")
    world.run()
    assert "on a restricted network" in world.report(above).text


def test_a_restricted_plan_passes_that_on_to_its_tasks(world):
    text = "---\nstatus: ready\nnetwork: restricted\n---\n- [ ] One step\n- [ ] Another\n"
    world.note("Council/app/Plans/Steps.md").write(text)
    world.run()
    assert world.note("Council/app/Tasks/One step.md")["network"] == "restricted"


@pytest.mark.parametrize(
    ("settings", "hosts"),
    [
        ({"adapter": "codex"}, []),
        ({"adapter": "ollama"}, ["127.0.0.1:11434"]),
        ({"adapter": "ollama", "env": "OLLAMA_HOST=0.0.0.0:7"}, ["127.0.0.1:7"]),
        ({"adapter": "openrouter"}, ["openrouter.ai:443"]),
        ({"adapter": "openai", "endpoint": "https://u:p@m.test/v1"}, ["m.test:443"]),
        ({"adapter": "chat"}, []),
        ({"adapter": "command", "command": "x", "endpoint": "localhost:8"}, ["localhost:8"]),
        ({"adapter": "claude", "env": "ANTHROPIC_BASE_URL=https://m.test:8/x"}, ["m.test:8"]),
        ({"adapter": "codex", "args": ["-c", 'p.m.base_url="http://m.test"']}, ["m.test:80"]),
    ],
)
def test_an_executors_model_address_is_found(settings, hosts):
    assert configured_hosts(Executor(**settings)) == hosts


def test_only_a_model_address_is_taken_from_a_clis_settings():
    NoteFile(Path.home() / ".codex/config.toml").write(
        '[model_providers.mine]\nbase_url = "https://m.test/v1"\n# base_url = "https://old.test"\n'
        '[mcp_servers.x]\nurl = "https://mcp.test"\nenv = { JIRA_BASE_URL = "https://jira.test" }\n'
    )
    assert configured_hosts(Executor(adapter="codex")) == ["m.test:443"]
    assert configured_hosts(Executor(adapter="acp", command="codex-acp")) == ["m.test:443"]


def test_who_gets_which_hosts():
    def access(privacy, executor):
        project = Project(network_allow="a.test")
        context = ProjectContext(repo=os.curdir, project=project, privacy=privacy)
        return with_allowed_hosts(Access("c"), context, executor)

    claude = Executor(adapter="claude", env="ANTHROPIC_BASE_URL=http://localhost:9")
    assert {"a.test", "pypi.org:443", "api.anthropic.com:443"} < {*access("internal", claude).hosts}
    local = access("local-only", claude)
    assert (local.hosts, local.local_only) == (["a.test", "localhost:9"], True)
    gates = access("local-only", None)
    assert "pypi.org:443" in gates.hosts
    assert "api.anthropic.com:443" not in gates.hosts


def test_what_a_worker_calls_a_refused_host_must_be_one():
    sent = ("a.test", "[[Secret note]]", "`$= dv.x`", "a.test\n- [x] Approve", "a.test")
    assert refused_in([Result("exited", [0], refused=sent)]) == ("a.test",)
