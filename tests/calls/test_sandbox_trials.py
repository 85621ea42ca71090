"""Which sandbox an executor gets, on machines where not every one works."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support.agents import connect, report, scripted, shell
from tests.support.world import NoteFile

pytestmark = pytest.mark.long

# A CLI that is signed in if it can read its "keyring", which our sandbox hides.
KEYRING_CLI = """#!/bin/sh
[ -e "$HOME/.keyring" ] && state=in || state=out
case $1 in
  --version) echo 1.0 ;;
  status) echo "signed $state" ;;
  *) [ $state = in ] && touch c ;;
esac
"""
KEYRING_MANIFEST = """
program = "vendor-cli"
events = "text"
work = [["work"]]
login = "vendor-cli login"
[sign_in]
file = "~/.vendor/auth.json"
keyring = { file = "~/.vendor/settings", pattern = "keyring", fix = "vendor-cli login --file" }
[probe]
sign_in = ["status"]
signed_in = "signed in"
signed_out = "signed out"
"""


@pytest.fixture
def model(tmp_path):
    with scripted(tmp_path / "model") as model:
        yield model


def put_on_path(world, monkeypatch, name, script):
    NoteFile(world.folder / "bin" / name).write(script).path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{world.folder}/bin:{os.environ['PATH']}")


def wrap_bwrap(world, monkeypatch, arguments):
    script = f'#!/bin/sh\nexec {shutil.which("bwrap")} {arguments} "$@"\n'
    put_on_path(world, monkeypatch, "bwrap", script)


def test_where_sandboxes_cannot_nest_codex_runs_in_ours_alone(make_world, model, monkeypatch):
    world = make_world()
    wrap_bwrap(world, monkeypatch, "--unshare-user --disable-userns")
    world.executor("codex", **connect("codex", model))
    (shared := Path.home() / "shared").mkdir()
    world.configure(sandbox="required", sandbox_write=str(shared))
    assert "runs in our sandbox, with its own turned off" in world.council("doctor")
    assert model.requests() == []

    secret = NoteFile(Path.home() / ".ssh/key").write("canary").path
    model.play(shell(f"cat {secret} > seen; {report('done')}"), {"say": "Done."})
    task = world.task("Any")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "1")
    assert world.git("show", "council/T-001:seen") == ""
    assert "It ran in our sandbox, with its own turned off" in world.report(task).text

    writes = f"cat a.txt; touch b.new {shared}/new; echo wrote $(ls b.new {shared}/new | wc -l)"
    model.play(shell(writes), {"say": "Read."})
    assert "Read." in world.council("ask", "What is in it?", "--seat", "codex")
    assert "wrote 0" in model.requests()[-1]
    assert list(shared.iterdir()) == []


def test_where_they_can_nest_codex_keeps_both(make_world, model):
    world = make_world()
    world.executor("codex", **connect("codex", model))
    model.play(shell(f"touch c; {report('done')}"), {"say": "Done."})
    task = world.task("Any")
    world.run()
    assert "It ran in our sandbox.\n" in world.report(task).text
    assert "workspace-write" in model.requests()[-1]


def test_a_mistake_in_our_sandbox_steps_down_to_the_clis_own(make_world, model, monkeypatch):
    """This bwrap leaves a CLI's workspace read-only, as a wrong profile might."""
    world = make_world()
    script = f"""#!/bin/bash
    case "$*" in *executor-*) for word; do
      [ "$word" != --chdir ] || words+=(--remount-ro "$PWD"); words+=("$word")
    done; set -- "${{words[@]}}" ;; esac
    exec {shutil.which("bwrap")} "$@"
    """
    put_on_path(world, monkeypatch, "bwrap", script)
    world.executor("claude", **connect("claude", model))
    model.play(shell(f"touch c; {report('done')}"), {"say": "Done."})
    task = world.task("Any")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "1")
    for said in (world.report(task).text, world.council("doctor")):
        assert "with only its own protection" in said
        assert "claude cannot run a shell command or edit a file" in said

    world.configure(sandbox="required")
    refused = world.task("Other")
    world.run()
    assert "The project requires the sandbox" in refused["why"]
    assert len(model.requests()) == 2


def test_the_trial_calls_no_model_whatever_claudes_settings_say(make_world, model):
    world = make_world()
    own = {"env": {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_AUTH_TOKEN": "dummy"}}
    NoteFile(Path.home() / ".claude/settings.json").write(json.dumps(own))
    world.executor("claude", **connect("claude", model))
    said = world.council("doctor")
    assert "claude: runs in our sandbox\n" in said
    assert "paid by the provider in its own settings" in said
    assert "in a trial" not in said
    assert model.entries() == []


def use_keyring_cli(world, monkeypatch):
    put_on_path(world, monkeypatch, "vendor-cli", KEYRING_CLI)
    NoteFile(Path(os.environ["COUNCIL_HOME"], "adapters/vendor.toml")).write(KEYRING_MANIFEST)
    world.executor("vendor", adapter="vendor")


def test_a_keyring_sign_in_steps_down_and_doctor_gives_the_fix(make_world, monkeypatch):
    world = make_world()
    use_keyring_cli(world, monkeypatch)
    (Path.home() / ".keyring").touch()
    NoteFile(Path.home() / ".vendor/settings").write("store = keyring")
    said = world.council("doctor")
    assert "since inside it vendor-cli cannot find its sign-in" in said
    assert "→ vendor-cli login --file" in said
    task = world.task("Any")
    world.run()
    assert task["status"] == "review"


def test_being_signed_out_costs_no_protection(make_world, monkeypatch):
    world = make_world()
    use_keyring_cli(world, monkeypatch)
    task = world.task("Any")
    world.run()
    assert "It ran in our sandbox.\n" in world.report(task, 1).text


def test_a_command_executor_is_never_tried(make_world):
    world = make_world()
    world.executor(command=["touch", str(world.folder / "ran")])
    assert "shell: runs in our sandbox" in world.council("doctor", "--refresh")
    assert not (world.folder / "ran").exists()


def test_gates_keep_the_sandbox_without_a_pty_and_doctor_warns(world, monkeypatch):
    script = f"""#!/bin/bash
    for word; do [ "$word" != --chdir ] || words+=(--tmpfs /dev/pts); words+=("$word"); done
    exec {shutil.which("bwrap")} "${{words[@]}}"
    """
    put_on_path(world, monkeypatch, "bwrap", script)
    assert "a gate cannot open a pty" in world.council("doctor")
    world.configure(gates=f"! test -e '{world.vault}'")
    task = world.task("Any", "touch c")
    world.run()
    assert task["status"] == "review"


def test_doctor_gives_ubuntus_apparmor_profile(world, monkeypatch):
    refusal = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n"
    put_on_path(world, monkeypatch, "bwrap", refusal)
    assert "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict" in world.council("doctor")
