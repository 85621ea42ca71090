"""The git repository that a job finds in its workspace."""

import subprocess

import pytest

from tests.support.world import World, commit, git, make_repo
from vault_council._git.command import GitError
from vault_council._git.repository import repository
from vault_council._git.rules.change_filter import Bounds
from vault_council._git.rules.scope import hidden_globs
from vault_council._git.workspaces.git_context import GitContext
from vault_council._git.workspaces.workspace import Workspace
from vault_council._jobs.job import git_objects_of
from vault_council._state.home import VaultHome

HIDE = hidden_globs(())
BRANCH = "council/T-001"


@pytest.fixture
def repo(tmp_path):
    repo = make_repo(tmp_path / "repo", {"a": "removed-canary\n", ".env": "A=withheld-canary\n"})
    git(repo, "tag", "v1.2.0")
    commit(repo, {"a": "a\n", "src/b": "b\n"}, "message-canary")
    return repo


def check_out(repo, ref="main", hide=HIDE, vault=None, **context):
    context = GitContext(**{"trunk": "main", "branch": BRANCH} | context)
    home = VaultHome(vault or repo.parent / "vault")
    workspace = Workspace(home, "T-001", repository(repo), "work", context)
    workspace.check_out(git(repo, "rev-parse", ref), hide, keep_ignored=True)
    return workspace


def on_a_branch(repo, files, name="work"):
    git(repo, "switch", "--quiet", "--create", name)
    commit(repo, files)
    git(repo, "switch", "--quiet", "main")


def everything_in(folder):
    argv = ["git", "-C", folder, "cat-file", "--batch-all-objects", "--batch"]
    own = (file.read_bytes() for file in (folder / ".git").rglob("*") if file.is_file())
    return b"".join([subprocess.run(argv, capture_output=True, check=True).stdout, *own])


def sh(workspace, script):
    subprocess.run(["sh", "-ec", script], cwd=workspace.path, check=True)


@pytest.mark.parametrize("packed", [False, True])
def test_the_base_is_one_commit_with_the_work_above_it(repo, packed):
    git(repo, "remote", "add", "origin", "https://url-canary@example.invalid/x")
    on_a_branch(repo, {"src/b": "changed\n", "c": "c\n"})
    commit(repo, {"later": "later-canary\n"})
    if packed:
        git(repo, "gc", "--quiet")
    path = check_out(repo, "work").path
    names = ("main", "origin/main", "origin/HEAD", "v1.2.0^{commit}", "HEAD~")
    assert len(set(git(path, "rev-parse", *names).split())) == 1
    assert git(path, "rev-list", "--count", "--all") == "2"
    assert git(path, "branch", "--show-current") == BRANCH
    assert git(path, "diff", "--name-status", "origin/main...").split() == ["A", "c", "M", "src/b"]
    assert git(path, "describe").startswith("v1.2.0-1-g")
    assert git(path, "status", "--porcelain") == git(path, "fsck", "--unreachable") == ""
    assert b"canary" not in everything_in(path)
    assert git(path, "ls-tree", "--name-only", "main").split() == ["a", "src"]


def test_a_file_that_only_the_base_has_is_withheld_too(repo):
    commit(repo, {"src/old.pem": "key-canary\n"})
    git(repo, "switch", "--quiet", "--create", "work")
    git(repo, "rm", "--quiet", "src/old.pem", ".env")
    commit(repo, {"c": "c\n"})
    path = check_out(repo, "work").path
    assert git(path, "diff", "--name-only", "main") == "c"
    assert b"canary" not in everything_in(path)


@pytest.mark.parametrize(
    "glob", ["SRC/", "**/deep/*.T?T", "/src/[a-d]eep", "[[:alpha:]]rc/*", "src/\\deep/", "*"]
)
def test_any_kind_of_glob_withholds_a_file_that_is_new_in_a_reused_workspace(repo, glob):
    check_out(repo, hide=[glob])
    commit(repo, {"src/deep/new.txt": "new-canary\n"})
    path = check_out(repo, hide=[glob]).path
    assert not (path / "src/deep").exists()
    assert b"new" not in everything_in(path)
    assert git(path, "status", "--porcelain") == git(path, "fsck", "--unreachable") == ""


@pytest.mark.parametrize("damage", ["rm -r $PWD", "for f in */*; do : > $f; done"])
def test_damaged_objects_are_written_again(repo, damage):
    objects = git_objects_of(check_out(repo).path)
    subprocess.run(["sh", "-ec", damage], cwd=objects, check=True)
    commit(repo, {"a": "newer\n"})
    assert git(check_out(repo).path, "fsck", "--unreachable") == ""


def test_gates_have_the_whole_commit(repo):
    path = check_out(repo, hide=()).path
    assert git(path, "show", "HEAD:.env") == "A=withheld-canary"
    assert git(path, "rev-parse", "HEAD") == git(path, "rev-parse", "main")


def test_a_reused_workspace_keeps_nothing_of_an_earlier_commit(repo):
    on_a_branch(repo, {"c": "other-task-canary\n"})
    assert b"other-task-canary" in everything_in(check_out(repo, "work").path)
    commit(repo, {"a": "secret-canary\n"})
    first = check_out(repo).path
    commit(repo, {"a": "b\n"})  # the same blob as src/b
    assert check_out(repo).path == first
    assert b"canary" not in everything_in(first)
    commit(repo, {"a": "a\n"})
    assert git(check_out(repo).path, "fsck", "--unreachable") == ""
    assert git(first, "show", "HEAD:src/b") == "b"


def test_work_is_taken_from_the_files_whatever_a_job_does_to_git(repo, tmp_path):
    workspace = check_out(repo)
    clean = git(workspace.path, "show-ref")
    sh(
        workspace,
        f"""echo 1 > committed; git add .; git commit -qm Mine; git tag v9
        echo 1 > only-in-git; git add .; git commit -qm More; rm only-in-git
        git update-index --assume-unchanged a; echo 2 > a
        echo 3 > excluded; echo excluded >> .git/info/exclude
        git config core.fsmonitor 'touch {tmp_path}/ran'""",
    )
    tree = workspace.collect(Bounds((), HIDE)).tree
    assert git(repo, "diff", "--name-only", "main", tree).split() == ["a", "committed", "excluded"]
    assert git(workspace.path, "show-ref") == clean
    assert git(workspace.path, "diff", "--name-only") == "a"
    assert not (tmp_path / "ran").exists()


def test_what_setup_does_to_git_is_undone_and_does_not_make_it_run_again(repo):
    setup = ["touch .git/hooks/pre-commit; git config core.hooksPath .husky; git tag mine"]
    workspace = check_out(repo)
    before = everything_in(workspace.path)
    assert workspace.needs_setup(setup)
    sh(workspace, setup[0])
    workspace.record_setup(setup)
    assert sorted(everything_in(workspace.path)) == sorted(before)
    assert not check_out(repo).needs_setup(setup)


def test_a_version_tag_is_given_beside_a_nearer_one_without_a_number(repo):
    assert git(check_out(repo).path, "describe") == "v1.2.0"
    git(repo, "tag", "nightly")
    path = check_out(repo).path
    assert git(path, "describe") == "nightly"
    assert git(path, "describe", "--match", "v*") == "v1.2.0"


def test_a_submodule_is_listed_and_updating_it_does_no_harm(repo, tmp_path):
    library = make_repo(tmp_path / "library", {"lib": "lib\n"})
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/lib")
    git(repo, "commit", "--quiet", "--message", "Add the library")
    path = check_out(repo).path
    git(path, "submodule", "update", "--init", "--recursive")
    assert "vendor/lib" in git(path, "ls-files").split()
    assert git(path, "status", "--porcelain") == ""
    assert (path / "vendor/lib/lib").read_text() == "lib\n"


def test_a_repo_with_sha256_ids(tmp_path):
    git(tmp_path, "init", "--quiet", "--initial-branch=main", "--object-format=sha256", "repo")
    commit(tmp_path / "repo", {"a": "a\n", ".env": "A=1\n"})
    path = check_out(tmp_path / "repo").path
    assert (git(path, "show", "main:a"), git(path, "fsck")) == ("a", "")


def test_full_history_has_the_bases_ancestors_and_no_other_branch(repo):
    on_a_branch(repo, {"c": "other-branch-canary\n"}, "other")
    on_a_branch(repo, {"c": "c\n"})
    path = check_out(repo, "work", full_history=True).path
    assert git(path, "rev-parse", "main~") == git(repo, "rev-parse", "main")
    assert git(path, "rev-parse", "v1.2.0^{commit}") == git(repo, "rev-parse", "v1.2.0")
    assert "summary message-canary" in git(path, "blame", "--porcelain", "a")
    assert git(path, "diff", "--name-only", "main") == "c"
    assert b"other-branch-canary" not in everything_in(path)

    commit(repo, {"a": "amended-canary\n"})
    assert git(check_out(repo, full_history=True).path, "fsck") == ""
    git(repo, "reset", "--quiet", "--hard", "HEAD~")
    assert b"amended-canary" not in everything_in(check_out(repo, full_history=True).path)
    assert b"canary" not in everything_in(check_out(repo).path)


@pytest.mark.parametrize(("option", "count"), [("--depth=1", "1"), ("--filter=blob:none", "2")])
def test_full_history_of_a_shallow_or_partial_clone(repo, tmp_path, option, count):
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--quiet", option, repo.as_uri(), "clone")
    path = check_out(tmp_path / "clone", hide=(), full_history=True).path
    assert git(path, "rev-list", "--count", "HEAD") == count
    assert b"removed-canary" not in everything_in(path)


@pytest.mark.parametrize(
    ("name", "text", "is_refused"),
    [
        ("notes/Pay.md", "---\nPrivacy: local-only\n---\n", True),
        ("notes/Council/app/x.md", "Plain\n", True),
        ("notes/Open.md", "---\nprivacy: public\n---\n", False),
    ],
)
def test_full_history_is_refused_if_it_ever_held_a_withheld_note(repo, name, text, is_refused):
    commit(repo, {name: text})
    git(repo, "rm", "--quiet", name)
    commit(repo, {"notes/Other.md": "Other\n"})
    if is_refused:
        with pytest.raises(GitError, match=f"holds {name}"):
            check_out(repo, vault=repo / "notes", full_history=True)
    else:
        path = check_out(repo, vault=repo / "notes", full_history=True).path
        assert name in git(path, "log", "--name-only")


def test_gates_that_ask_git_judge_the_work(world):
    commit(world.repo, {"source": "1\n", "generated": "1\n"})
    world.git("tag", "v3.1")
    gates = [
        "git ls-files '*.sh' | xargs -r -n1 sh -n",
        "cp source generated && git diff --exit-code",
    ]
    gates.append("git diff --name-only origin/main... | grep -qx source")
    world.configure(setup="git describe | grep -q ^v3.1", gates=gates, sandbox="required")
    task = world.task(
        "Script",
        """if again; then echo true > new.sh; else echo 'if' > new.sh; fi
        echo 2 | tee source > generated; git diff --name-only main > seen""",
    )
    world.run()
    assert "A gate failed: git ls-files" in world.report(task, 1).text
    assert (task["status"], task["attempt"]) == ("review", "2")
    assert "source" in world.git("show", f"{BRANCH}:seen").split()


def test_a_job_cannot_write_the_objects_or_read_those_of_another_workspace(world):
    world.configure(sandbox="required", history="full", gates="true")
    world.task("First", "touch c")
    world.run()
    script = """objects=$(cat .git/objects/info/alternates)
    { git log --format=%s; ls "$objects/.." | wc -l; touch "$objects/x" || echo no; } > seen"""
    world.task("Second", f"grep -q '^It has the project.s history' .council/TASK.md && {script}")
    world.run()
    assert world.git("show", "council/T-002:seen").split() == ["Start", "1", "no"]


def test_the_report_says_why_full_history_is_refused(tmp_path):
    world = World(tmp_path, {"notes/Pay.md": "---\nprivacy: local-only\n---\n"}, vault="repo/notes")
    world.executor()
    world.configure(history="full")
    task = world.task("Look", "touch c")
    world.run()
    assert "the history of main holds notes/Pay.md" in world.report(task).text
    assert not list(world.home.jobs.glob("*"))
