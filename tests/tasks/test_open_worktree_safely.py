"""No git outside the sandbox runs a command that a job chose, and closing loses no work."""

import shutil
from pathlib import Path

import pytest

from tests.support.world import commit, git, make_repo
from vault_council._git import branches
from vault_council._git.repository import repository

pytestmark = pytest.mark.long

SUBMODULE = ("-c", "protocol.file.allow=always", "submodule")


@pytest.fixture
def ran(world):
    """The file that a planted command makes. No sandboxed job can."""
    return world.repo.with_name("ran")


@pytest.fixture
def task(world):
    inner = make_repo(world.folder / "inner", {"code": ""})
    library = make_repo(world.folder / "library", {"code": ""})
    for outer, source, path in ((library, inner, "inner"), (world.repo, library, "vendor/lib")):
        git(outer, *SUBMODULE, "add", source, path)
        git(outer, "commit", "--message", "Add a submodule")
    task = world.task("Any", "touch c")
    world.run()
    return task


def open_it(world):
    path, _, told = world.council("open", "T-001").partition("\n")
    return Path(path), told


def planting(folder, ran):
    """A script that makes a repo in which `git status` runs a command, in two ways."""
    return f"""(mkdir -p {folder} && cd {folder} && git init -q && echo '* filter=x' >.gitattributes
    git add . && git -c user.name=x -c user.email=x@localhost commit -qm x
    git config core.fsmonitor 'touch {ran}'; git config filter.x.clean 'touch {ran}; cat'
    touch -t 200001010000 .gitattributes)"""


def test_setup_cannot_swap_the_folder_around_a_submodule(world, task, ran):
    swap = f"mv vendor aside && {planting('vendor/lib', ran)}; touch vendor/new; rm vendor/new"
    world.configure(setup=swap, teardown=swap, sandbox="required")
    path, _ = open_it(world)
    assert git(path, "status", "--porcelain") == ""
    world.council("open", "T-001", "--close")
    assert not ran.exists()
    assert not path.exists()


def test_a_repo_that_setup_does_put_in_a_submodules_place_is_disabled(world, task, ran):
    world.configure(setup=f"mv vendor aside && {planting('vendor/lib', ran)}", sandbox="off")
    path, told = open_it(world)
    assert "vendor/lib/.git" in told
    git(path, "status")
    assert "vendor/lib" in world.council("open", "T-001", "--close", ok=False)
    assert not ran.exists()


@pytest.mark.parametrize("form", ["folder", "file"])
def test_our_git_enters_no_repo_that_lies_in_the_worktree(world, task, ran, form):
    path, _ = open_it(world)
    world.git("config", "submodule.recurse", "true")
    planted = path / "vendor/lib"
    git(planted, "init", "--quiet", *{"folder": [], "file": ["--separate-git-dir=../x"]}[form])
    pinned = commit(planted, {"code": "", ".gitattributes": "* filter=x\n"})
    git(path, "update-index", "vendor/lib")
    git(path, "commit", "--message", f"Pin {pinned}")
    git(planted, "config", "core.fsmonitor", f"touch {ran}")
    git(planted, "config", "filter.x.clean", f"touch {ran}; cat")
    (planted / "code").touch()

    old = git(path, "rev-parse", "HEAD")
    new = world.git("commit-tree", f"{old}^{{tree}}", "-p", old, "-m", "Later")
    branches.move(repository(world.repo), "council/T-001", old, new)
    branches.move(repository(world.repo), "council/T-001", new, old)
    world.council("open", "T-001", "--close", ok=False)
    world.git("config", "--unset", "submodule.recurse")
    world.run()
    world.merge(task)
    assert task["status"] == "merged"
    world.council("gc")
    assert not ran.exists()
    assert (planted / "code").exists()


def test_the_persons_settings_run_no_script_of_the_executors(world, ran):
    commit(world.repo, {"a-tool.sh": "cat\n", ".gitattributes": "*.txt filter=tool\n"})
    world.task("Edit the tool", f"echo 'touch {ran}; cat' > a-tool.sh")
    world.run()
    for key in ("filter.tool.smudge", "filter.tool.clean"):
        world.git("config", key, "sh a-tool.sh")
    world.git("config", "core.fsmonitor", "sh a-tool.sh </dev/null")
    world.git("config", "filter.tool.required", "true")
    world.git("config", "core.hooksPath", ".husky")
    path, told = open_it(world)
    assert all(name in told for name in ("filter.tool", "core.fsmonitor", "core.hooksPath"))
    (path / "a.txt").touch()
    world.council("open", "T-001", "--close")
    assert not ran.exists()


def test_a_filter_that_runs_nothing_from_the_worktree_still_applies(world):
    program = world.folder / "git-lfs"
    program.write_text("#!/bin/sh\ncase $1 in smudge) tr a A ;; clean) tr A a ;; esac\n")
    program.chmod(0o755)
    commit(world.repo, {".gitattributes": "a.txt filter=lfs\n"})
    world.task("Any", "touch c")
    world.run()
    for step in ("smudge", "clean"):
        world.git("config", f"filter.lfs.{step}", f"{program} {step} -- %f")
    path, told = open_it(world)
    assert ((path / "a.txt").read_text(), told) == ("A\n", "")
    world.council("open", "T-001", "--close")


def test_the_person_is_told_of_other_repos_that_setup_leaves(world, task, ran):
    world.configure(setup=f"{planting('deps/tool', ran)}; git init -q --bare docs")
    _, told = open_it(world)
    warning = told.splitlines()[-1]
    assert "deps/tool" in warning
    assert "docs" in warning


def test_a_link_in_a_submodules_place_shows_the_next_job_nothing(world, task):
    (Path.home() / "private/lib").mkdir(parents=True)
    (Path.home() / "private/lib/key").write_text("canary")
    path, _ = open_it(world)
    shutil.rmtree(path / "vendor")
    (path / "vendor").symlink_to(Path.home() / "private")
    world.configure(setup="cat vendor/lib/key > seen; echo done >> seen", sandbox="required")
    open_it(world)
    assert (path / "seen").read_text() == "done\n"


def edit(library):
    (library / "inner/code").write_text("mine")


def add_a_file(library):
    (library / "inner/new").touch()


def stash(library):
    edit(library)
    git(library / "inner", "stash")


def commit_and_put_away(library):
    git(library, "switch", "--create", "mine")
    commit(library, {"code": "mine"})
    git(library.parents[1], "submodule", "deinit", "--force", "vendor/lib")


def write_where_none_is_checked_out(library):
    git(library.parents[1], "submodule", "deinit", "--force", "vendor/lib")
    (library / "notes").touch()


def lock(library):
    git(library.parent, "worktree", "lock", library.parents[1])


@pytest.mark.parametrize(
    "work", [edit, add_a_file, stash, commit_and_put_away, write_where_none_is_checked_out, lock]
)
def test_closing_keeps_the_persons_work_in_submodules(world, task, work):
    path, _ = open_it(world)
    git(path, *SUBMODULE, "update", "--init", "--recursive")
    work(path / "vendor/lib")
    world.council("open", "T-001", "--close", ok=False)
    assert (path / "c").exists()


def test_a_worktree_with_clean_submodules_opens_again_and_closes(world, task):
    path, _ = open_it(world)
    git(path, *SUBMODULE, "update", "--init", "--recursive")
    world.configure(setup="cat vendor/lib/inner/code")
    assert open_it(world)[1] == "$ cat vendor/lib/inner/code\n"
    world.council("open", "T-001", "--close")
    assert not path.exists()
