"""The simulation is worth only as much as its git, so that is compared with the real one."""

from random import Random
from types import SimpleNamespace

from tests.simulation.fake_git import FakeGit
from tests.support.world import commit, git, make_repo
from vault_council._git.command import Git, using
from vault_council._git.partial_change import changes_between, tree_with
from vault_council._git.repository import repository

COMMITS = 14


def test_it_answers_as_git_does_about_a_random_history(tmp_path):
    random, files = Random(1), {"a.txt": "start\n", "b.txt": "start\n"}
    repo, fake = make_repo(tmp_path / "repo", files), FakeGit(tmp_path / "fake")
    real_of = {fake.add_commit(fake.add_tree(files), [], "Start"): git(repo, "rev-parse", "HEAD")}

    def agreed(*args):
        real = Git(repo)(*(_renamed(each, real_of) for each in args), ok=(0, 1, 128))
        ours = fake.run(args)
        assert (ours.status, _renamed(ours.line, real_of)) == (real.status, real.line), args

    merges = conflicts = 0
    for number in range(COMMITS):
        one, other = random.choices(list(real_of)[-4:], k=2)
        agreed("merge-base", "--is-ancestor", one, other)
        agreed("merge-base", one, other)
        agreed("diff-tree", "-r", "--numstat", "-z", one, other)
        agreed("diff-tree", "-r", "--name-status", "-z", one, other)
        merge = "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"
        tree, *paths = fake.run([*merge, one, other]).fields
        real_tree, *real_paths = Git(repo)(*merge, real_of[one], real_of[other], ok=(0, 1)).fields
        assert paths == real_paths
        conflicts += bool(paths)
        if not paths and tree not in (fake.tree_of(one), fake.tree_of(other)):
            merges += 1
            made = fake.add_commit(tree, [one, other], "Merge")
            parents = "-p", real_of[one], "-p", real_of[other]
            real_of[made] = git(repo, "commit-tree", real_tree, *parents, "-m", "Merge")
        else:
            path, files = random.choice(["a.txt", "b.txt", "c.txt"]), fake.files(one)
            change = {path: f"{files.get(path, '')}line {number}\n"}
            git(repo, "checkout", "--quiet", "--detach", real_of[one])
            made = fake.add_commit(fake.add_tree(files | change), [one], "Change")
            real_of[made] = commit(repo, change)
        agreed("cat-file", "blob", f"{made}:a.txt")
        agreed("ls-tree", "-r", "--name-only", "-z", made)
        agreed(
            "update-ref", f"refs/council/offered/T-00{number % 3}/1", made, random.choice(["", one])
        )
        agreed(
            "for-each-ref", "--format=%(objectname) %(refname)", f"--merged={made}", "refs/council"
        )
    assert merges
    assert conflicts


def test_it_applies_part_of_a_change_as_git_does(tmp_path):
    before, after = (
        {"a": "1\n", "t/b": "1\n", "t/c": "1\n"},
        {"a": "2\n", "t/b": "2\n", "t/d": "2\n"},
    )
    real, fake = make_repo(tmp_path / "repo", before), FakeGit(tmp_path / "fake")
    git(real, "rm", "--quiet", "t/c")
    commit(real, after)

    def only_t(repo, old, new):
        changes = [each for each in changes_between(repo, old, new) if each.path.startswith("t/")]
        return tree_with(repo, old, changes)

    tree = only_t(repository(real), "HEAD^", "HEAD")
    files = {p: git(real, "show", f"{tree}:{p}") + "\n" for p in repository(real).paths(tree)}
    with using(
        SimpleNamespace(run=lambda _, args, env, stdin, seconds: fake.run(args, stdin, env))
    ):
        faked = only_t(repository(tmp_path / "fake"), *map(fake.add_tree, (before, after)))
    assert fake.files(faked) == files == {"a": "1\n", "t/b": "2\n", "t/d": "2\n"}
    assert git(real, "status", "--porcelain") == ""


def _renamed(text, real_of):
    for fake, real in real_of.items():
        text = text.replace(fake, real)
    return text
