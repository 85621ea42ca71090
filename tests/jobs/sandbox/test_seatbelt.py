"""What the Seatbelt profile says, and what a job can do under it.

On Linux, jobs run with the profile's rules for files, sockets and signals applied through Landlock.
That cannot model Mach services, the listing of one folder alone, or denying a rename, so for those
the tests only ask what the text says. `tests.support.landlock` has the whole list.
"""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import landlock
from tests.support.landlock import Rules
from tests.support.npm import needs
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Access, Step
from vault_council._jobs.sandbox import seatbelt, seatbelt_home
from vault_council._jobs.sandbox.seatbelt_profile import profile
from vault_council._jobs.sandbox.wrap import Sandbox

pytestmark = pytest.mark.long

HOME = "/Users/me"
WORKSPACE = f"{HOME}/state/workspaces/1"
PLACES = {  # children come first, to show that the order given does not count
    f"{HOME}/out/deep/repo/.venv": "read",
    f"{HOME}/out/deep/repo": "hidden",
    f"{HOME}/out": "write",
    f"{HOME}/Library": "read",
    WORKSPACE: "write",
    HOME: "hidden",
    "/private/tmp": "hidden",
}


@pytest.fixture
def rules():
    made = profile(PLACES, [WORKSPACE], HOME)
    return Rules(made.text, made.parameters)


@pytest.mark.parametrize(
    ("path", "reads", "writes"),
    [
        ("/usr/bin/git", True, False),
        (f"{HOME}/.ssh/id_ed25519", False, False),
        (f"{WORKSPACE}/a.txt", True, True),
        (f"{WORKSPACE}0/a.txt", False, False),
        (f"{HOME}/out/a.txt", True, True),
        (f"{HOME}/out/deep/repo/a.txt", False, False),
        (f"{HOME}/out/deep/repo/.venv/bin/python", True, False),
        (f"{HOME}/Library/Fonts/a.ttf", True, False),
        (f"{HOME}/Library/Keychains/login.keychain-db", False, False),
        ("/private/tmp/a.txt", False, False),
        ("/private/var/folders/ab/cd/T/xcrun_db", True, False),
        ("/dev/null", True, True),
        ("/dev/disk0", True, False),
    ],
)
def test_the_deepest_place_decides(rules, path, reads, writes):
    assert rules.allows("file-read-data", path) == reads
    assert rules.allows("file-write-data", path) == writes


def test_the_folders_above_the_workspace_can_be_listed_but_not_those_beside_it(rules):
    for folder in ("/", HOME, f"{HOME}/state", f"{HOME}/state/workspaces"):
        assert rules.allows("file-read-data", folder)
        assert not rules.allows("file-write-create", f"{folder.rstrip('/')}/new")
    for path in (f"{HOME}/state/workspaces/2", f"{HOME}/state/index.sqlite", f"{HOME}/.ssh"):
        assert not rules.allows("file-read-data", path)


def test_no_place_can_be_moved_from_under_its_rule(rules):
    for path in (WORKSPACE, f"{HOME}/out", f"{HOME}/out/deep", f"{HOME}/out/deep/repo"):
        assert not rules.allows("file-write-unlink", path)
    assert rules.allows("file-write-unlink", f"{HOME}/out/deep/other")


def test_unix_sockets_are_allowed_only_where_a_job_writes(rules):
    others = ("/private/var/run/docker.sock", f"{HOME}/out/deep/repo/s", f"{HOME}/Library/s")
    for operation in ("network-bind", "network-inbound", "network-outbound"):
        assert rules.allows(operation, f"{WORKSPACE}/s")
        assert not [path for path in others if rules.allows(operation, path)]
    assert rules.allows("network-outbound", "/private/var/run/mDNSResponder")
    assert rules.allows("network-outbound", "", ("remote", "ip"))


def test_only_a_jobs_own_terminals_and_processes_are_in_reach(rules):
    for operation in ("file-read-data", "file-write-data"):
        assert rules.allows(operation, "/dev/ttys004", landlock.OWN_TERMINAL)
        assert not rules.allows(operation, "/dev/ttys004")
    for operation in ("signal", "process-info-pidinfo", "mach-priv-task-port"):
        assert rules.allows(operation, "", ("target", "same-sandbox"))
        assert not rules.allows(operation)
    assert rules.allows("sysctl-read", "hw.ncpu")
    assert not rules.allows("sysctl-read", "kern.procargs2")


def test_certificates_can_be_verified_but_nothing_acts_for_a_job_outside(rules):
    assert rules.allows("mach-lookup", "com.apple.trustd.agent")
    for operation in ("lsopen", "appleevent-send", "job-creation", "user-preference-write"):
        assert not rules.allows(operation)
    services = ("pasteboard.1", "coreservices.appleevents", "coreservices.launchservicesd")
    for service in (*services, "secd", "securityd.xpc"):
        assert not rules.allows("mach-lookup", f"com.apple.{service}")
    assert not rules.allows("user-preference-read", "com.apple.mail")


def test_bash_may_write_its_here_documents_but_make_no_folder_there(rules):
    path = "/private/tmp/sh-thd-123"
    assert rules.allows("file-write-create", path, ("vnode-type", "REGULAR-FILE"))
    assert not rules.allows("file-write-create", path, ("vnode-type", "DIRECTORY"))


def test_the_program_is_not_looked_up_on_the_path():
    assert seatbelt.PROGRAM == "/usr/bin/sandbox-exec"


class Jobs:
    """Runs shell scripts under the profile, with our state at a long and awkward path."""

    def __init__(self, repo):
        self.state = (
            Path.home() / 'Library/Application Support/é ")(allow default) \\=' / ("x" * 60)
        )
        self.repo = repo
        self._sandbox = Sandbox(
            self.state / "homes", self.state / "caches", lambda: [self.state, repo]
        )

    def workspace(self, name="own"):
        (self.state / "workspaces" / name).mkdir(parents=True, exist_ok=True)
        return self.state / "workspaces" / name

    def wrapper(self, workspace="own", env=(), **access):
        step = Step(["sh"], env=list(env))
        return self._sandbox.wrapper(Access("cache", **access), step, self.workspace(workspace))

    def run(self, script, workspace="own", env=(), **access):
        done = subprocess.run(
            [*self.wrapper(workspace, env, **access), "sh", "-c", script],
            cwd=self.workspace(workspace),
            env=environment_for(env, os.environ),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def python(self, program, *arguments):
        plant(self.workspace() / "program.py", program)
        return self.run(" ".join([sys.executable, "program.py", *map(str, arguments)]))


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    with landlock.seatbelt_in_use(monkeypatch):
        yield Jobs(tmp_path / "repo")


def plant(path, text="canary"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


GATE = """
import os, pty, socket, tempfile

# A socket's path in the workspace or the home would be too long, were it not relative.
for folder, name in ((".", "s"), (os.environ["HOME"], "s"), (".", tempfile.mkdtemp() + "/s")):
    assert len(os.fsencode(name)) < 104, name
    os.chdir(folder)
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind(name)
        server.listen()
        client.connect(name)
        client.send(b"socket")
        print(server.accept()[0].recv(6).decode())

master, terminal = pty.openpty()
os.write(os.open(os.ttyname(terminal), os.O_RDWR | os.O_NOCTTY), b"pty")
print(os.read(master, 3).decode())
"""


def test_a_gate_can_use_a_temp_folder_unix_sockets_and_a_pty(jobs):
    assert jobs.python(GATE).split() == ["socket", "socket", "socket", "pty"]


def test_a_job_neither_reads_nor_writes_what_is_not_its_own(jobs):
    others_temp = jobs.run('echo canary > "$TMPDIR/canary"; echo "$TMPDIR"', "other")
    home, temp = Path.home(), Path(os.environ["TMPDIR"])
    folders = (home, home / ".ssh", home / "Library/Caches", temp, jobs.repo, jobs.state)
    canaries = [plant(f / "canary") for f in (*folders, jobs.workspace("other"), Path(others_temp))]
    own = plant(jobs.workspace() / "own", "own")
    plant(jobs.workspace() / "list", "".join(f"{path}\n" for path in (own, *canaries)))
    probe = 'while read -r f; do cat "$f"; echo spoilt | tee "$f" > /dev/null; done < list; true'
    assert jobs.run(probe) == "own"
    assert own.read_text() == "spoilt\n"
    assert {path.read_text() for path in canaries} == {"canary"}


def test_a_read_only_job_reads_its_workspace_and_writes_only_its_home(jobs):
    plant(jobs.workspace() / "a", "kept")
    assert jobs.run("touch b; rm -f a; touch ~/c && cat a", read_only=True) == "kept"
    assert os.listdir(jobs.workspace()) == ["a"]


def test_a_job_greps_its_notes_and_can_write_only_beside_them(jobs):
    note = plant(jobs.workspace() / ".council/knowledge/notes/A.md", "kept")
    spoil = "(cd .council/knowledge/notes; echo spoilt | tee A.md B.md; rm -f A.md) > /dev/null"
    assert jobs.run(f"{spoil}; grep -r kept .council/knowledge").endswith("notes/A.md:kept")
    assert os.listdir(note.parent) == ["A.md"]
    rules = Rules.of(jobs.wrapper())
    assert rules.allows("file-write-create", f"{jobs.workspace()}/.council/REPORT.md")


REFUSED = """
import os, socket, sys
try:
    {attempt}
except PermissionError:
    print("refused")
"""


def test_a_job_cannot_connect_to_the_persons_socket(jobs):
    if not landlock.enforces(landlock.SOCKETS_ABI):
        pytest.skip("this kernel's Landlock does not control connecting to Unix sockets")
    path = f"{seatbelt_home.SHARED_TEMP}/agent"
    with socket.socket(socket.AF_UNIX) as agent:
        agent.bind(path)
        agent.listen()
        program = REFUSED.format(attempt="socket.socket(socket.AF_UNIX).connect(sys.argv[1])")
        assert jobs.python(program, path) == "refused"


def test_a_job_cannot_signal_a_process_outside(jobs):
    if not landlock.enforces(landlock.SIGNALS_ABI):
        pytest.skip("this kernel's Landlock does not control signals")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as outside:
        program = REFUSED.format(attempt="os.kill(int(sys.argv[1]), 15)")
        assert jobs.python(program, outside.pid) == "refused"
    assert outside.returncode == 0


def test_the_caches_of_macos_are_kept_for_each_executor(jobs):
    jobs.run("echo kept > ~/Library/Caches/a; echo kept > ~/.cargo/registry/b", user="copilot")
    both = "cat ~/Library/Caches/a ~/.cargo/registry/b; true"
    assert jobs.run(both, "later", user="copilot") == "kept\nkept"
    assert jobs.run(both, "later", user="codex") == ""
    assert not (Path.home() / "Library/Caches").exists()


@pytest.mark.parametrize("is_at_home", [True, False])
@pytest.mark.parametrize(
    ("variable", "inner"), [("CLI_HOME", ""), ("CLI_HOME", "/.cli"), ("XDG_DATA_HOME", "/cli")]
)
def test_a_variable_leads_to_the_private_folder(jobs, tmp_path, variable, inner, is_at_home):
    named = Path.home() / ".second" if is_at_home else tmp_path / "second"
    real, folder = Path(f"{named}{inner}"), f"${{{variable}}}{inner}"
    for name in ("settings", "mixed", "transcript"):
        plant(real / name, f"{name}\n")
    access = {"state": [folder], "settings": [f"{folder}/settings"], "copied": [f"{folder}/mixed"]}

    def run(script):
        return jobs.run(f'cd "{folder}" || exit; {script}', env=[f"{variable}={named}/"], **access)

    write_all = "echo new | tee settings mixed own > /dev/null; rm settings; mkdir settings"
    assert run(f"cat *; {write_all}") == "mixed\nsettings"
    assert run("cat *") == "mixed\nnew\nsettings"
    assert all(file.read_text() == f"{file.name}\n" for file in real.iterdir())


def test_a_toolchain_keeps_its_variable_and_a_cache_loses_it(jobs):
    home = Path.home()
    plant(home / "jdk/release", "21\n")
    env = [f"JAVA_HOME={home}/jdk", f"CARGO_HOME={home}/cargo"]
    script = 'cat "$JAVA_HOME/release"; echo "$JAVA_HOME" "${CARGO_HOME-unset}"'
    assert jobs.run(script, env=env) == f"21\n{home}/jdk unset"


def test_a_lent_sign_in_is_read_through_a_link_even_after_it_is_renewed(jobs):
    lent = plant(jobs.state / "lent/auth.json", "first")
    wrapper = jobs.wrapper(state=["~/.cli"], read=[str(lent.parent)])
    (jobs.state / "homes/own/shell/.cli/auth.json").symlink_to(lent)
    script = (
        "cat ~/.cli/auth.json; read go; echo x | tee ~/.cli/auth.json >&2; cat ~/.cli/auth.json"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*wrapper, "sh", "-c", script], cwd=jobs.workspace(), **pipes) as job:
        assert job.stdout.read(5) == "first"
        plant(lent.with_name("staged"), "second").replace(lent)
        assert job.communicate("\n")[0] == "second"


def test_links_that_an_earlier_job_left_are_not_followed(jobs):
    secret = plant(Path.home() / ".ssh/key")
    names = ".tmp .bin .zprofile Library"
    jobs.run(f"cd && rm -rf {names} && for n in {names}; do ln -s {secret.parent} $n; done")
    cache = jobs.state / "caches/cache/shell/.npm"
    cache.rmdir()
    cache.symlink_to(secret.parent)
    assert jobs.run('touch "$TMPDIR/a" ~/Library/Caches/b && cat ~/.npm/key; true') == ""
    assert os.listdir(secret.parent) == ["key"]


def test_mktemp_uses_the_jobs_temp_folder_even_in_a_login_shell(jobs):
    if shutil.which("mktemp") != "/usr/bin/mktemp":
        needs("/usr/bin/mktemp to be the first on PATH")
    # GNU's mktemp refuses this prefix, and that of macOS would choose a hidden folder.
    temp, *made = jobs.run("echo $TMPDIR; mktemp -d -t a; sh -lc 'mktemp -d -t a'").splitlines()
    assert [os.path.dirname(folder) for folder in made] == [temp, temp]
    assert all(map(os.path.isdir, made))


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("", "/t/tmp.XXXXXXXXXX"),
        ("-d", "-d /t/tmp.XXXXXXXXXX"),
        ("-qdt name", "-q -d /t/name.XXXXXXXXXX"),
        ("-d here.XXXX", "-d here.XXXX"),
        ("-d -p /other", "-d -p /other"),
        ("--directory", "-d /t/tmp.XXXXXXXXXX"),
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="it is a shell script for macOS")
def test_mktemp_is_given_a_template_only_where_it_would_choose_the_folder(given, passed):
    command = ["/bin/sh", "-c", seatbelt_home.mktemp_script("/bin/echo"), "mktemp", *given.split()]
    assert subprocess.check_output(command, env={"TMPDIR": "/t/"}, text=True) == f"{passed}\n"


def test_the_short_link_goes_once_its_private_home_has_gone(jobs):
    first = jobs.run('echo "$TMPDIR"', "first")
    second = jobs.run('echo "$TMPDIR"', "second")
    shutil.rmtree(jobs.state / "homes/first")
    jobs.wrapper("third")
    assert (os.path.islink(first), os.path.islink(second)) == (False, True)


def test_no_short_link_is_put_in_a_folder_that_others_can_change(jobs):
    taken = Path(seatbelt_home.SHARED_TEMP, f"council-{os.getuid()}")
    taken.mkdir()
    taken.chmod(0o777)
    assert jobs.run("printenv TMPDIR") == str(jobs.state / "homes/own/shell/.tmp")
    assert not os.listdir(taken)


def test_claude_is_told_of_the_temp_folder(jobs):
    """Claude Code's Linux build does not need this variable, so no other test would miss it."""
    assert jobs.run('cd "${CLAUDE_CODE_TMPDIR:?}" && touch a && ls "$TMPDIR"') == "a"
