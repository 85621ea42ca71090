"""The README's first steps work for someone who is not root, on a Python from conda-forge."""

import os
import shlex
import shutil
import sys

import pytest

from tests.support.agents import PACKAGES
from tests.support.npm import needs
from tests.support.ordinary_user import NEWEST_PYTHON, OLDEST_PYTHON, ordinary_user
from tests.support.servers import site

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(sys.platform != "linux", reason="they look at bubblewrap's calls"),
]

LOW_PORT = 1021  # set aside for experiments
RESTRICTED_JOB = """
import subprocess, sys
from pathlib import Path
from vault_council._jobs.job import Access, Step
from vault_council._jobs.sandbox.wrap import Sandbox

address, folder = sys.argv[1], Path.home() / "restricted"
(folder / "work").mkdir(parents=True)
step = Step(["sh", "-c", f"curl -sS --noproxy '*' {address} && curl -sS --noproxy '' {address}"])
sandbox = Sandbox(folder / "homes", folder / "caches", list)
wrapper = sandbox.wrapper(Access("c", hosts=[address]), step, folder / "work")
subprocess.run([*wrapper, *step.argv], check=True)
"""


def record_sandboxes(user):
    """Returns a file that gets the exit code and the arguments of each call of bubblewrap."""
    bwrap = shutil.which("bwrap", path=user.env["PATH"]) or needs("bubblewrap")
    calls = user.write("recorder/calls", "")
    script = f"""#!/bin/sh
{shlex.quote(bwrap)} "$@"
code=$?
printf '%s\\0' "$code $*" >> {shlex.quote(str(calls))}
exit $code
"""
    user.write("recorder/bwrap", script, mode=0o755)
    user.env["PATH"] = f"{calls.parent}:{user.env['PATH']}"
    return calls


def can_nest_sandboxes(user):
    sandbox = ["bwrap", "--unshare-user", "--dev-bind", "/", "/"]
    return user.run(*sandbox, *sandbox, "true", ok=None).returncode == 0


def check_the_demo(user):
    calls = record_sandboxes(user)
    said = user.run("council", "demo").stdout
    assert [line.rpartition(": ")[2] for line in said.splitlines()[-3:]] == ["merged"] * 3
    succeeded = [call for call in calls.read_text().split("\0") if call.startswith("0 ")]
    assert any("scripted_executor.py" in call for call in succeeded)
    assert any("-m unittest" in call for call in succeeded)


def check_a_restricted_job(user, python):
    """It reaches an allowed port, directly and by the proxy, even one that only root may open."""
    host = f"127.0.{os.getpid() // 250 % 250}.{os.getpid() % 250 + 2}"  # tests run side by side
    with site(host, LOW_PORT if os.geteuid() == 0 else 0) as server:
        printed = user.run(python, "-c", RESTRICTED_JOB, server.address).stdout
    assert printed == "hellohello"


@pytest.mark.parametrize("python", [OLDEST_PYTHON, NEWEST_PYTHON])
def test_the_demo_runs_in_the_sandbox_on_a_python_from_conda(python):
    with ordinary_user(python) as user:
        tool = user.home / ".local/share/uv/tools/vault-council/bin/python"
        facts = user.run(tool, "-c", "import os, sys; print(os.getuid(), sys.base_prefix)")
        uid, prefix = facts.stdout.split()
        assert int(uid) != 0
        assert prefix == str(user.home / "conda")
        check_the_demo(user)
        check_a_restricted_job(user, tool)


def test_the_demo_runs_in_the_sandbox_where_sandboxes_cannot_nest():
    with ordinary_user() as user:
        user.refuse_nested_namespaces()
        assert not can_nest_sandboxes(user)
        check_the_demo(user)


def test_the_user_can_run_the_pinned_clis_and_leaves_nothing_behind():
    with ordinary_user() as user:
        user.install_clis("codex", "claude")
        for name in ("codex", "claude"):
            (version,) = PACKAGES[name].values()
            assert version in user.run(name, "--version").stdout
        sleeper = user.start("sleep", "600")
    assert sleeper.returncode is not None
    assert not user.folder.exists()
