"""Workspace folders are reused, and nothing that one task left in them reaches the next."""

import os
import random
import shutil
import stat
import subprocess
import time
from pathlib import Path

import pytest

from tests.support.world import commit, git, make_repo
from vault_council._daemon.gc import DAY, collect
from vault_council._errors import CouncilError
from vault_council._git.repository import repository
from vault_council._git.rules.change_filter import Bounds
from vault_council._git.rules.scope import hidden_globs
from vault_council._git.workspaces import pool_maintenance
from vault_council._git.workspaces.git_context import GitContext
from vault_council._git.workspaces.pool import pool_of
from vault_council._git.workspaces.workspace import Workspace, Workspaces
from vault_council._snapshot.records import Records
from vault_council._state.home import VaultHome

HIDE = hidden_globs(["private/"])
SETUP = [
    'mkdir -p deps/lib tmp "$HOME"; cp requirements.txt deps/lib/a; ln -sf lib/a deps/link',
    'echo made > made; echo tool > "$HOME/tool"',
]
FILES = {"src/a": "a\n", "b": "b\n", ".gitignore": "deps/\n*.log\n", "requirements.txt": "1\n"}


def contents(folder):
    def of(path):
        mode = path.lstat().st_mode
        return mode, (
            path.read_bytes() if stat.S_ISREG(mode) else path.is_symlink() and os.readlink(path)
        )

    # These two hold the files' times and the folder's path.
    paths = {*folder.rglob("*")} - {folder / ".git/index", folder / ".git/objects/info/alternates"}
    return {str(path.relative_to(folder)): of(path) for path in paths}


class Site:
    def __init__(self, folder):
        self.home = VaultHome(folder / "vault")
        self.repo = make_repo(folder / "repo", FILES | {".env": "A=1\n"})
        self.setups = 0

    def lease(self, name, audience="work", ref="main", setup=()):
        context = GitContext(trunk="main")
        workspace = Workspace(self.home, name, repository(self.repo), audience, context)
        works = audience.startswith("work")
        tree = git(self.repo, "rev-parse", ref)
        workspace.check_out(tree, HIDE if works else (), keep_ignored=works)
        if workspace.needs_setup(setup):
            self.setups += 1
            self.shell(workspace, "\n".join(setup))
            workspace.record_setup(setup)
        return workspace

    def shell(self, workspace, script):
        env = os.environ | {"HOME": str(self.home.homes / workspace.name / "shell")}
        subprocess.run(["sh", "-ec", script], cwd=workspace.path, env=env, check=True)

    def seen_from(self, workspace):
        return contents(workspace.path), contents(self.home.homes / workspace.name)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.mark.parametrize(
    ("script", "setups"),
    [
        ("echo x > x.log; echo x > new; mkdir -p .council empty/too; touch .council/TASK.md", 1),
        ("echo x > src/a; rm b; echo B=2 > .env", 1),
        ("cp -p b was; echo c > b; touch -r was b; chmod a-w src/a", 1),
        ("git init -q; git init -q src; git init -q deps/lib; mkfifo src/.gitignore", 1),
        ('mv src "$HOME/../moved"; ln -s "$HOME/../moved" src; rm b; mkdir -p b/c', 1),
        ("mkdir -p shut/in; chmod 0 shut; chmod 500 src", 1),
        ('touch deps/lib/planted tmp/x "$HOME/.npmrc"; mkdir "$HOME/../executor"', 1),
        ("ln deps/lib/a linked; touch made", 1),
        ("cp -p deps/lib/a was; echo 2 > deps/lib/a; touch -r was deps/lib/a", 2),
        ("chmod +x deps/lib/a", 2),
        ("rm deps/lib/a", 2),
        ("ln -sfn ../b deps/link", 2),
        ("mv deps/lib lib; ln -s ../lib deps/lib", 2),
        ("echo more >> made", 2),
        ('echo other > "$HOME/tool"', 2),
    ],
)
@pytest.mark.parametrize("audience", ["work", "gates"])
def test_the_next_task_finds_what_the_first_did(site, script, setups, audience):
    first = site.lease("T-001", audience, setup=SETUP)
    found = site.seen_from(first)
    site.shell(first, f"sleep 0.02; {script}")
    Workspaces(site.home).release("T-001")
    if audience == "work":  # the other is reset as it is taken
        pool_maintenance.maintain_pool(site.home)
    second = site.lease("T-002", audience, setup=SETUP)
    assert second.path == first.path
    assert (site.seen_from(second), site.setups) == (found, setups)


def test_an_idle_folder_is_brought_up_to_the_base_and_keeps_what_setup_made(site):
    first = site.lease("T-001", setup=SETUP)
    Workspaces(site.home).release("T-001")
    commit(site.repo, {"b": "new\n", "private/key": "secret\n"})
    pool_maintenance.maintain_pool(site.home)
    pool_maintenance.check_out_ahead(site.home)
    assert (first.path / "b").read_text() == "new\n"
    assert not (first.path / "private").exists()
    second = site.lease("T-002", setup=SETUP)
    assert (second.path, site.setups) == (first.path, 1)
    assert site.seen_from(second) == site.seen_from(site.lease("T-003", setup=SETUP))


def test_a_folder_that_has_had_setup_is_taken_first(site):
    whole, spoilt = (site.lease(name, setup=SETUP) for name in ("T-001", "T-002"))
    site.shell(spoilt, "rm made")
    for name in ("T-001", "T-002"):
        Workspaces(site.home).release(name)
        pool_maintenance.maintain_pool(site.home)
    assert site.lease("T-003", setup=SETUP).path == whole.path


def test_other_dependencies_do_not_show_through(site):
    setup = ['mkdir -p deps; touch "deps/$(cat requirements.txt)"; sh install.sh']
    commit(site.repo, {"install.sh": ""})
    steps = [({"b": "c"}, 1), ({"requirements.txt": "2"}, 2), ({"install.sh": ":"}, 3)]
    site.lease("T-001", setup=setup)
    for files, setups in steps:
        Workspaces(site.home).release("T-001")
        commit(site.repo, files)
        workspace = site.lease("T-001", setup=setup)
        assert site.setups == setups
    assert os.listdir(workspace.path / "deps") == ["2"]
    Workspaces(site.home).release("T-001")
    assert not (site.lease("T-002").path / "deps").exists()


def test_what_setup_made_of_unmerged_work_goes_to_no_other_executor(site):
    setup = ["mkdir -p deps; cat src/* > deps/built"]
    git(site.repo, "switch", "--quiet", "--create", "council/T-001")
    commit(site.repo, {"src/a": "rejected\n"})
    site.lease("T-001", ref="council/T-001", setup=setup)
    Workspaces(site.home).release("T-001")
    assert (site.lease("T-002", setup=setup).path / "deps/built").read_text() == "a\n"


def test_an_executors_ignored_files_are_its_own_and_never_setups(site):
    site.shell(site.lease("T-001", setup=SETUP), "touch notes.log")
    commit(site.repo, {"requirements.txt": "2\n"})
    assert (site.lease("T-001", setup=SETUP).path / "notes.log").exists()
    Workspaces(site.home).release("T-001")
    assert not (site.lease("T-002", setup=SETUP).path / "notes.log").exists()


def test_a_folder_never_changes_its_audience(site):
    paths = set()
    for audience in ("gates", "work local-only", "work internal"):
        workspace = site.lease("T-001", audience)  # the lease itself changes class
        assert not (workspace.path / "seen.log").exists()
        assert (workspace.path / ".env").exists() == (audience == "gates")
        site.shell(workspace, "touch seen.log")
        paths.add(workspace.path)
    assert len(paths) == 3


def test_lent_files_follow_no_link_and_are_taken_back(site, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (site.repo / "conf").symlink_to(outside)
    (site.repo / "key").symlink_to(outside / "key")
    git(site.repo, "add", "conf", "key")
    commit(site.repo, {"b": "with links\n"})
    (secret := tmp_path / "secret").write_text("hush")
    workspace = site.lease("T-001", "gates")
    lent = dict.fromkeys(["conf/a", "key", ".env", "deps/token"], secret)
    workspace.lend(lent)
    assert {(workspace.path / name).read_text() for name in lent} == {"hush"}
    with pytest.raises(CouncilError):
        workspace.lend({"../out": secret})
    site.shell(workspace, "\n".join(SETUP))
    workspace.record_setup(SETUP)
    Workspaces(site.home).release("T-001")
    assert "hush" not in str(contents(workspace.path))
    again = site.lease("T-002", "gates", setup=SETUP)
    assert (site.setups, (again.path / ".env").read_text()) == (0, "A=1\n")
    assert os.listdir(outside) == []


@pytest.mark.parametrize("harm", ["rm b", "echo spoilt > b", 'rm -r "$PWD"', "rm -r ../../shadows"])
def test_an_idle_folder_that_was_damaged_is_repaired(site, harm):
    first = site.lease("T-001")
    found = contents(first.path)
    Workspaces(site.home).release("T-001")
    pool_maintenance.maintain_pool(site.home)
    site.shell(first, harm)
    second = site.lease("T-002")
    assert contents(second.path) == found
    assert not second.collect(Bounds((), HIDE)).changed


def test_the_last_commit_of_a_folder_may_have_been_pruned(site):
    gone = commit(site.repo, {"b": "dropped\n"})
    site.lease("T-001", ref=gone)
    Workspaces(site.home).release("T-001")
    git(site.repo, "reset", "--hard", "HEAD~")
    (site.repo / ".git/objects" / gone[:2] / gone[2:]).unlink()
    assert (site.lease("T-002").path / "b").read_text() == "b\n"


def test_a_reused_folder_is_like_a_new_one_whatever_the_history(site):
    chance, names = random.Random(1), ["x", "y", "private", ".env", ".env.example", "z.log"]
    for turn in range(30):
        for _ in range(3):
            path = site.repo.joinpath(*chance.choices(names, k=chance.randint(1, 3)))
            for each in (*reversed(path.parents), path):
                if each.is_relative_to(site.repo) and (each.is_symlink() or each.is_file()):
                    each.unlink()
            shutil.rmtree(path, ignore_errors=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            make = [lambda p: p.write_text(str(chance.random())), lambda p: p.symlink_to("../src")]
            chance.choice([*make, Path.mkdir])(path)
        git(site.repo, "add", "--all", "--force")
        git(site.repo, "commit", "--quiet", "--allow-empty", "--message", "Next")
        new, reused = site.lease("new", f"work {turn}"), site.lease("T-001")
        assert contents(reused.path) == contents(new.path), turn
        assert git(reused.path, "fsck", "--unreachable") == git(reused.path, "status", "-s") == ""
        collected = reused.collect(Bounds((), HIDE))
        assert (collected.tree, collected.left_out) == (git(site.repo, "rev-parse", "main:"), {})
        if chance.random() < 0.5:
            Workspaces(site.home).release("T-001")


def test_slots_are_small_distinct_and_stable(site):
    held = [site.lease(f"T-00{n}", audience) for n, audience in enumerate(["work", "gates", ""])]
    assert [each.slot for each in held] == [1, 2, 3]
    assert site.lease("T-001", "gates").slot == 2
    assert Workspace(site.home, "T-009", repository(site.repo), "work").slot == 0
    assert Workspaces(site.home).leases() == {"T-000", "T-001", "T-002"}


def test_idle_folders_are_bounded_and_can_be_drained(site):
    for number in range(pool_maintenance.MAX_IDLE + 3):
        site.lease(f"T-{number}")
    for number in range(1, pool_maintenance.MAX_IDLE + 3):
        Workspaces(site.home).release(f"T-{number}")
    pool_maintenance.maintain_pool(site.home)
    assert len(os.listdir(site.home.workspaces)) == pool_maintenance.MAX_IDLE + 1
    assert os.listdir(site.home.root / "trash") == []
    pool_maintenance.drain(site.home)
    assert os.listdir(site.home.workspaces) == os.listdir(site.home.private_git_dirs) == ["1"]


def test_a_day_of_tasks_in_review_always_finds_a_folder(site):
    blocked = site.lease("blocked")
    site.shell(blocked, "touch thinking.log")
    for number in range(12):
        before = set(site.home.workspaces.iterdir())
        assert site.lease(f"T-{number}", setup=SETUP).path in before or not number
        Workspaces(site.home).park(f"T-{number}")
        pool_maintenance.maintain_pool(site.home)
    assert site.setups == pool_maintenance.MAX_PARKED + 1 == len(before) - 1
    assert Workspaces(site.home).leases() == {"blocked", "T-8", "T-9", "T-10", "T-11"}
    assert (site.lease("blocked").path / "thinking.log").exists()


def test_a_spare_that_cannot_be_made_is_not_tried_for_ever(site):
    site.lease("T-001")
    Workspaces(site.home).park("T-001")
    shutil.rmtree(site.repo)
    pool_of(site.home).changed.clear()
    pool_maintenance.maintain_pool(site.home)
    assert os.listdir(site.home.workspaces) == ["1"]
    assert not pool_of(site.home).changed.is_set()


def test_a_task_that_lost_its_folder_goes_on_from_its_branch(world, monkeypatch):
    monkeypatch.setattr(pool_maintenance, "MAX_PARKED", 0)
    world.configure(sandbox="off")  # so it keeps no conversation either
    task = world.task("Add", "echo x >> c")
    world.run()
    assert not world.workspace("T-001").exists()
    task.set(status="rejected", feedback="More")
    world.run()
    world.merge(task)
    assert (world.repo / "c").read_text() == "x\nx\n"
    assert not world.leases()
    assert not Records(world.home).runs.all()


def test_the_daemon_runs_setup_once_for_tasks_in_a_row(world):
    world.configure(setup="mkdir -p deps; date +%s%N >> deps/runs", gates="test ! -e deps/planted")
    commit(world.repo, {".gitignore": "deps/\n"})
    script = "test -e deps/planted -o -e ~/planted && exit 1; touch deps/planted ~/planted"
    for name in "cd":
        task = world.task(f"Make {name}", f"{script}; cp deps/runs {name}")
        world.run()
        assert task["attempt"] == "1"
        world.merge(task)
    assert (world.repo / "c").read_text() == (world.repo / "d").read_text()
    assert not world.leases()


@pytest.mark.parametrize(("audience", "harm"), [("work", 'rm -r "$PWD"'), ("gates", "rm made")])
def test_what_a_job_left_at_home_never_counts_as_setups(site, audience, harm):
    first = site.lease("T-001", audience, setup=SETUP)
    found = site.seen_from(first)
    site.shell(first, f'mkdir "$HOME/../executor"; touch "$HOME/../executor/talk"; {harm}')
    assert (site.home.homes / site.lease("T-001", audience, setup=SETUP).name / "executor").exists()
    Workspaces(site.home).release("T-001")
    assert site.seen_from(site.lease("T-002", audience, setup=SETUP)) == found


def test_setup_runs_again_when_what_it_installed_is_out_of_reach(world):
    venv = "~/.cache/venv-$COUNCIL_SLOT"  # Poetry keeps one for each folder
    world.configure(setup=f"mkdir -p {venv}", gates=f"test -e {venv}")

    def passes(name):
        task = world.task(name, f"touch {name}")
        world.run()
        return task["status"] == "review"

    assert passes("first")
    assert collect(world.home, time.time() + 100 * DAY)["package caches"]
    assert passes("collected")
    world.configure(sandbox="off")
    assert passes("bare")


def test_a_reviewer_that_cannot_be_briefed_keeps_no_folder(world):
    world.executor("other")
    world.configure(second_opinion=True, sandbox="off")
    shot = world.note("shot.png").write("x").path
    task = world.task("Look", f'touch c; rm "{shot}"', body="![[shot.png]]")
    world.run()
    assert "shot.png" in Records(world.home).runs.get("T-001").findings.opinion.why
    assert (task["status"], world.leases()) == ("review", {"T-001"})
