"""A commit holds what `git add` would have stored: line endings, LFS, encryption, other filters."""

import hashlib
import shutil
import subprocess

import pytest

from tests.support.npm import needs
from tests.support.world import commit, git, make_repo
from vault_council._git import upstream
from vault_council._git.repository import repository
from vault_council._git.rules import change_filter
from vault_council._git.rules.change_filter import Bounds
from vault_council._git.workspaces.git_context import GitContext
from vault_council._git.workspaces.workspace import Workspace
from vault_council._state.home import VaultHome

ROT13 = "tr a-z n-za-m"


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "repo", {"a": "a\n"})


def need(program):
    if not shutil.which(program):
        needs(program)


def work(repo, script, ref="main", scope=(), **context):
    home = VaultHome(repo.parent / "vault")
    context = GitContext(trunk="main", **context)
    workspace = Workspace(home, "T-001", repository(repo), "work", context)
    workspace.check_out(git(repo, "rev-parse", ref), (), keep_ignored=True)
    workspace.put({"TASK.md": ""})
    subprocess.run(["sh", "-ec", script], cwd=workspace.path, check=True)
    return workspace.collect(Bounds(scope, ()))


def stored(repo, tree, path):
    return subprocess.check_output(["git", "-C", repo, "cat-file", "blob", f"{tree}:{path}"])


def tree_by_git_add(repo, script):
    subprocess.run(["sh", "-ec", script], cwd=repo, check=True)
    git(repo, "add", "--all")
    return git(repo, "write-tree")


@pytest.mark.parametrize(
    ("attributes", "autocrlf"),
    [
        ("", "false"),
        ("", "input"),
        ("* text", "false"),
        ("* text=auto", "false"),
        ("* eol=crlf", "false"),
        ("* text=auto eol=lf\nsub/* binary", "true"),
        ("* ident\nold filter=absent text=auto", "false"),
    ],
)
def test_line_endings_are_stored_as_git_add_stores_them(repo, attributes, autocrlf):
    commit(repo, {"old": b"1\r\n", "lf": "1\n", "sub/.gitattributes": "kept -text\n"})
    commit(repo, {".gitattributes": attributes})
    git(repo, "config", "core.autocrlf", autocrlf)
    script = r"""for f in new old lf sub/new sub/kept '-o d'
    do printf '$Id: x $\r\n' >> "./$f"; done
    printf '\0\r\n' > binary; printf 'a\rb\r\n' > lone; ln -s a link"""
    collected = work(repo, script)
    assert not collected.left_out
    assert collected.tree == tree_by_git_add(repo, script)


def test_text_in_another_encoding_may_be_written_in_either_form(repo):
    commit(repo, {".gitattributes": "*.rc text working-tree-encoding=UTF-16\n"})
    tree = work(repo, r"printf '\377\376a\0\n\0' > wide.rc; printf 'a\r\n' > plain.rc").tree
    assert stored(repo, tree, "wide.rc") == stored(repo, tree, "plain.rc") == b"a\n"


def test_attributes_come_from_the_base_and_not_from_any_attempt(repo):
    git(repo, "config", "filter.rot.clean", ROT13)
    commit(repo, {".gitattributes": "*.x filter=rot\n"})
    git(repo, "switch", "--quiet", "--create", "earlier")
    commit(repo, {".gitattributes": "*.y filter=rot\n"})
    script = "mkdir d; echo '* -filter' > d/.gitattributes; echo abc | tee n.x n.y d/n.x"
    tree = work(repo, script, "earlier").tree
    assert [stored(repo, tree, f) for f in ("n.x", "d/n.x", "n.y")] == [b"nop\n"] * 2 + [b"abc\n"]


def test_what_is_already_filtered_is_not_filtered_again(repo):
    git(repo, "config", "filter.rot.clean", ROT13)
    git(repo, "config", "filter.upper.clean", "tr a-z A-Z")
    files = {"moved.x": "abc\n", "edited.x": "def\n", "edited.u": "one\n"}
    commit(repo, files | {".gitattributes": "*.x filter=rot\n*.u filter=upper\n"})
    script = "mv moved.x new.x; cp a a.x; echo two | tee -a edited.x edited.u"
    collected = work(repo, script)
    expected = {"new.x": b"nop\n", "a.x": b"n\n", "edited.u": b"ONE\nTWO\n", "edited.x": b"qrs\n"}
    assert {name: stored(repo, collected.tree, name) for name in expected} == expected
    assert list(collected.left_out) == ["edited.x"]


def test_edits_outside_the_scope_are_filtered_too(repo):
    git(repo, "config", "filter.rot.clean", ROT13)
    commit(repo, {".gitattributes": "*.x filter=rot\n"})
    assert stored(repo, work(repo, "echo abc > n.x", scope=["a"]).all_edits, "n.x") == b"nop\n"


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("./tools/clean.sh", "uses ./tools/clean.sh, which a job could have written"),
        ("sh tools/clean.sh || cat", "uses tools/clean.sh"),
        ('sh "{repo}/tools/clean.sh"', "which a job could have written"),
        ("sh {shared}/clean.sh", "which a job could have written"),
        ("sh untracked.sh", "could not be converted"),
        ("python3 -m planted | cat", "gave no output"),
        ("false", "could not be converted"),
    ],
)
def test_a_filter_that_cannot_run_safely_leaves_its_file_out(repo, tmp_path, command, reason):
    planted = f"touch {tmp_path}/ran; cat"
    commit(repo, {".gitattributes": "*.x filter=mine\n", "tools/clean.sh": planted})
    git(repo, "config", "filter.mine.clean", command.format(repo=repo, shared=tmp_path / "shared"))
    script = f"""mkdir {tmp_path}/shared
    echo '{planted}' | tee untracked.sh {tmp_path}/shared/clean.sh
    echo 'open("{tmp_path}/ran", "w")' > planted.py; chmod +x tools/clean.sh; echo text > new.x"""
    collected = work(repo, script, writable=[str(tmp_path / "shared")])
    assert reason in collected.left_out["new.x"]
    assert "new.x" not in git(repo, "ls-tree", collected.all_edits)
    assert "planted.py" in git(repo, "ls-tree", collected.tree)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("name", "lands"), [("lfs", False), ("git-crypt", False), ("tidy", True)])
def test_a_filter_that_is_not_set_up(repo, name, lands):
    commit(repo, {".gitattributes": f"*.x filter={name}\n"})
    collected = work(repo, "echo text > new.x")
    assert ("new.x" in git(repo, "ls-tree", collected.tree)) == lands
    assert ("new.x" in collected.left_out) != lands


def test_lfs_takes_a_file_that_is_too_large_for_git(repo, monkeypatch):
    need("git-lfs")
    monkeypatch.setattr(change_filter, "MAX_FILE_BYTES", 500)
    git(repo, "lfs", "install", "--local", "--skip-repo")
    commit(repo, {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old"})
    (repo / ".git/hooks/pre-push").unlink()  # the `git add` above installed it
    script = "seq 1000 | tee new.bin > new.txt; cp old.bin copy.bin; echo more >> old.bin"
    collected = work(repo, script)
    assert stored(repo, collected.tree, "new.bin").endswith(b"size 3893\n")
    assert stored(repo, collected.tree, "copy.bin") == stored(repo, "main", "old.bin")
    assert sorted(collected.left_out) == ["new.txt", "old.bin"]
    assert not (repo / ".git/hooks/pre-push").exists()


def test_gates_get_the_lfs_content_that_the_repo_has(world):
    need("git-lfs")
    world.git("lfs", "install", "--local")
    commit(world.repo, {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old"})
    unfetched = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1\n"
    commit(world.repo, {"far.bin": unfetched, "fixture": stored(world.repo, "main", "old.bin")})
    gates = [
        'test "$(cat old.bin new.bin)" = oldnew && grep -q oid far.bin && grep -q oid fixture',
        'git diff --exit-code && test -z "$(git status --porcelain)"',
        "echo spoilt > old.bin; echo fixed > c",
    ]
    world.configure(gates=gates)
    task = world.task("Add", "grep -q oid old.bin && printf new > new.bin; touch c")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "1"), world.report(task).text
    assert world.git("show", "council/T-001:c") == "fixed"
    assert world.git("diff", "--name-only", "main", "council/T-001").split() == ["c", "new.bin"]
    kept = (file.read_text() for file in world.repo.glob(".git/lfs/objects/*/*/*"))
    assert sorted(kept) == ["new", "old"]


def test_a_push_uploads_the_lfs_files_too(repo, tmp_path):
    need("git-lfs")
    git(repo, "lfs", "install", "--local")
    base = commit(repo, {".gitattributes": "*.bin filter=lfs -text\n"})
    git(repo, "clone", "--quiet", "--bare", ".", tmp_path / "remote.git")
    git(repo, "remote", "add", "origin", (tmp_path / "remote.git").as_uri())
    tip = repository(repo).commit(work(repo, "printf large > new.bin").tree, [base], "Add\n", 0)
    upstream.push(repository(repo), "origin", "council/T-001", tip)
    (uploaded,) = tmp_path.glob("remote.git/lfs/objects/*/*/*")
    assert uploaded.read_text() == "large"


def test_what_lands_is_encrypted_or_a_pointer_and_the_checkout_stays_clean(world):
    need("git-lfs")
    need("git-crypt")
    world.git("lfs", "install", "--local")
    world.git("crypt", "init")
    attributes = "*.bin filter=lfs -text\nprivate/* filter=git-crypt\n*.bat eol=crlf\n"
    files = {f"private/{name}": f"{name}-canary\n" for name in ("moved", "edited")}
    commit(world.repo, files | {".gitattributes": attributes})
    task = world.task(
        "Add",
        r"""{ cat private/*; git show HEAD:private/moved; } | grep -ac canary > seen
        printf large > new.bin; echo plain > private/new; printf 'x\r\n' > run.bat
        mv private/moved private/renamed; echo more >> private/edited""",
    )
    world.run()
    assert "Left out of the commit: private/edited" in world.report(task).text
    world.merge(task)
    oid = hashlib.sha256(b"large").hexdigest()
    assert f"oid sha256:{oid}" in world.git("show", "main:new.bin")
    assert (world.repo / f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}").read_text() == "large"
    assert stored(world.repo, "main", "private/new").startswith(b"\0GITCRYPT\0")
    assert stored(world.repo, "main", "run.bat") == b"x\n"
    names = ("seen", "new.bin", "private/new", "private/renamed", "private/edited")
    texts = [(world.repo / name).read_text().strip() for name in names]
    assert texts == ["0", "large", "plain", "moved-canary", "edited-canary"]
    assert world.git("status", "--porcelain") == ""


def test_a_change_to_a_script_that_the_persons_git_runs_is_flagged(world):
    world.git("config", "filter.tidy.smudge", "sh ./tools/tidy.sh --quiet")
    world.git("config", "merge.ours.driver", f'"{world.repo}/merge.sh" %A')
    task = world.task("Edit", "mkdir tools; touch tools/tidy.sh tools/other.sh merge.sh")
    world.run()
    report = world.report(task)
    assert "A file that your git runs changed: merge.sh, tools/tidy.sh." in report.text
    assert report["flagged"]
