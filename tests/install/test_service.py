"""Tests the login service. systemctl, launchctl and PowerShell are fakes; the daemon is real."""

import os
import plistlib
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.support.hosts import stand_in
from tests.support.npm import needs
from tests.support.world import make_repo, wait_for
from vault_council._cli.hosts import app
from vault_council._daemon import background
from vault_council._install.service import commands as service_commands
from vault_council._install.service.managers import systemd

pytestmark = pytest.mark.long

SYSTEMCTL = """case "$*" in
  *" enable "*) echo ActiveState=active > "$0.state";;
  *" disable "*) echo ActiveState=inactive > "$0.state";;
  *" show "*) cat "$0.state";;
esac"""


def units():
    return list(Path.home().glob(".config/systemd/user/*.service"))


@pytest.fixture
def linux():
    if sys.platform != "linux":
        pytest.skip("systemd and WSL are Linux's")


def test_install_status_update_and_uninstall(world, monkeypatch, linux):
    calls = stand_in(monkeypatch, "systemctl", SYSTEMCTL)
    background.ensure_running(world.home)
    secrets = {"ANTHROPIC_API_KEY": "hush-hush", "HTTPS_PROXY": "http://me:hush@127.0.0.1"}
    said = world.council("service", "install", env=secrets | {"CODEX_HOME": "/codex"})
    (unit,) = units()
    assert f"Ran systemctl --user enable --now {unit.name}" in said
    assert not world.home.daemon_is_running()
    assert "hush" not in unit.read_text()
    assert '"CODEX_HOME=/codex"' in unit.read_text()
    assert "which is running" in world.council("service", "status")

    world.council("update")
    assert calls.read_text().count(" enable ") == 2
    assert '"CODEX_HOME=/codex"' in unit.read_text()

    world.council("service", "uninstall")
    assert calls.read_text().endswith(f"disable --now {unit.name}\n")
    assert units() == []
    assert "No service is installed" in world.council("service", "status")


def test_a_refusal_leaves_nothing_installed(world, monkeypatch, linux):
    stand_in(monkeypatch, "systemctl", "echo Failed to connect to bus >&2; exit 1")
    assert "Failed to connect to bus" in world.council("service", "install", ok=False)
    assert (units(), service_commands.installed(world.home)) == ([], None)


def test_systemd_reads_a_unit_with_awkward_names(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    program = tmp_path / "100% $mine" / "python"
    program.parent.mkdir()
    program.symlink_to(sys.executable)
    unit = tmp_path / "council.service"
    unit.write_text(systemd("council", [str(program), 'a "b" %z'], {"A": '5%z "\\\n'}).text)
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (done.returncode, "council.service" in done.stderr) == (0, False), done.stderr


def starts_the_daemon(world, command, env):
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            return wait_for(world.home.daemon_is_running)
        finally:
            process.terminate()


def install_with_launchd(world, monkeypatch):
    """Returns the agent's file."""
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "darwin")
        service_commands.install(world.home, print)
    (file,) = Path.home().glob("Library/LaunchAgents/*.plist")
    return file


def test_the_launchd_agent_holds_all_that_the_daemon_needs(world, monkeypatch):
    calls = stand_in(monkeypatch, "launchctl")
    file = install_with_launchd(world, monkeypatch)
    assert calls.read_text() == f"bootstrap gui/{os.getuid()} {file}\n"
    agent = plistlib.loads(file.read_bytes())
    assert agent["MaterializeDatalessFiles"] is True
    assert starts_the_daemon(world, agent["ProgramArguments"], agent["EnvironmentVariables"])


@contextmanager
def agent_running(file, refused=None):
    """Runs the agent's command. As on macOS, it alone may be refused a folder that we can read."""
    agent = plistlib.loads(file.read_bytes())
    command = agent["ProgramArguments"]
    if refused:
        bwrap = [shutil.which("bwrap") or needs("bubblewrap"), "--dev-bind", "/", "/"]
        bwrap += ["--unshare-user", "--cap-drop", "ALL", "--die-with-parent"]
        command = [*bwrap, "--perms", "000", "--tmpfs", refused, *command]
    with subprocess.Popen(command, env=agent["EnvironmentVariables"]) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.mark.parametrize("which", ["vault", "repo"])
def test_a_folder_that_only_the_agent_is_refused_is_named_with_the_fix(
    world, monkeypatch, linux, which
):
    stand_in(monkeypatch, "launchctl")
    file, folder = install_with_launchd(world, monkeypatch), getattr(world, which)
    with agent_running(file, refused=folder):
        wait_for(lambda: "not allowed" in service_commands.status(world.home))
    for command in (["service", "status"], ["doctor"]):
        said = " ".join(world.council(*command).split())
        assert f"is not allowed to read {folder}. In System Settings" in said
        assert f"Full Disk Access to {os.path.realpath(sys.executable)}," in said

    wait_for(lambda: not world.home.daemon_is_running())
    with agent_running(file):
        wait_for(lambda: "not allowed" not in service_commands.status(world.home))


def test_the_agent_also_checks_a_repo_that_is_added_while_it_runs(world, monkeypatch, linux):
    stand_in(monkeypatch, "launchctl")
    later = make_repo(world.folder / "later", {"a.txt": "a\n"})
    with agent_running(install_with_launchd(world, monkeypatch), refused=later):
        wait_for(world.home.daemon_is_running)
        assert "not allowed" not in service_commands.status(world.home)
        world.add_project("later", later)
        wait_for(lambda: f"is not allowed to read {later}." in service_commands.status(world.home))


def test_in_wsl_task_scheduler_is_given_a_script_that_starts_the_daemon(world, monkeypatch, linux):
    calls = stand_in(monkeypatch, "powershell.exe")
    world.council("service", "install", env={"WSL_DISTRO_NAME": "Ubuntu"})
    script = world.home.root / "service.sh"
    assert f'--distribution Ubuntu --exec sh "{script}"' in calls.read_text()
    assert starts_the_daemon(world, ["/bin/sh", script], {})


def test_windows_itself_is_told_that_it_has_no_login_service(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    result = CliRunner().invoke(app, ["service", "install"])
    assert "no login service on Windows" in str(result.exception)


def test_doctor_finds_what_only_the_shell_has(world, monkeypatch, linux):
    stand_in(monkeypatch, "systemctl", SYSTEMCTL)
    world.council("service", "install")
    assert "service: running, and every executor" in world.council("doctor")
    for name in ("my-agent", "my-tests"):
        world.note(f"../later/{name}").write("#!/bin/sh\n").path.chmod(0o755)
    world.executor("mine", adapter="command", command=["my-agent"], env=["KEY=${MY_KEY}"])
    world.configure(gates=["my-tests --all"])
    shell = {"PATH": f"{world.folder}/later:{os.environ['PATH']}", "MY_KEY": "hush-hush"}
    said = world.council("doctor", env=shell)
    for gap in ("does not find my-tests", "is not given $MY_KEY", "finds that mine was not found"):
        assert f"service: {gap}" in said
    assert "hush" not in said
    said = world.council("doctor", "--refresh")  # the shell lacks it too now
    assert "problem mine:" in said
    assert "service: finds that mine" not in said
    assert "service: running, and every other executor" in said
