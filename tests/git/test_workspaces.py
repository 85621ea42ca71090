"""What an executor is given, and what of its work reaches the branch."""

import pytest

from tests.support.world import commit, git, make_repo


def changed(world):
    return set(
        world.git("diff", "--name-status", "--no-renames", "main", "council/T-001").split("\n")
    )


def test_an_executor_sees_no_history_and_no_secret(world):
    secrets = {".env": "A=1", "app/.env.local": "B=2", "Deploy.PEM": "k", "private/plan": "p"}
    commit(world.repo, secrets | {".env.example": "A=", "[id]/a.db": "", "private/.env.sample": ""})
    (world.repo / "uncommitted").touch()
    world.configure(never_share=["private/", "[id]/*.{db,csv}"])
    script = "git log HEAD~ && touch found-history; find . -path ./.git -prune -o -type f -print"
    world.task("Look", f"{script} > listing; git ls-files >> listing")
    world.run()
    seen = {name.removeprefix("./") for name in world.git("show", "council/T-001:listing").split()}
    ours = {".council/TASK.md", ".council/knowledge/INDEX.md"}
    assert seen == {"a.txt", "b.txt", ".env.example", "listing", *ours}
    assert changed(world) == {"A\tlisting"}


def test_an_untouched_workspace_gives_an_empty_diff(world):
    files = {"gone": "x", "subst": "$Format:%H$ $Id$", "crlf.txt": b"a\r\n", "lf.bat": "a\n"}
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
    commit(world.repo, files | {"big.bin": pointer})
    attributes = "gone export-ignore\nsubst export-subst ident\n*.txt text\n*.bat eol=crlf\n"
    commit(world.repo, {".gitattributes": f"{attributes}*.bin filter=lfs\n"})
    world.git("config", "filter.lfs.smudge", "false")
    world.git("config", "filter.lfs.required", "true")
    task = world.task(
        "Idle", "test -e gone && grep -q Format subst && grep -q oid big.bin || exit 1"
    )
    world.run()
    assert task["status"] == "review"
    assert changed(world) == {""}


def test_a_submodule_is_there_at_its_pinned_commit_and_never_changes(world):
    library = make_repo(world.folder / "library", {"lib.txt": "pinned\n", ".env": "A=1"})
    world.git("-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/lib")
    world.git("commit", "--quiet", "--message", "Add the library")
    commit(world.repo / "vendor/lib", {"lib.txt": "newer\n"})
    world.configure(gates="grep pinned vendor/lib/lib.txt")
    script = "cat vendor/lib/* vendor/lib/.env > c; git init -q vendor/lib"
    task = world.task("Use it", f"{script}; echo x | tee vendor/lib/new vendor/lib/lib.txt")
    world.run()
    assert task["status"] == "review"
    assert changed(world) == {"A\tc"}
    assert world.git("show", "council/T-001:c") == "pinned"
    for name in ("new", "lib.txt"):
        assert f"vendor/lib/{name}: in a submodule" in world.report(task).text

    world.merge(task)
    commit(world.repo / "vendor/lib", {"more.txt": "more\n"})
    world.git("commit", "--quiet", "--all", "--message", "Pin a newer one")
    world.configure(gates=None)
    task = world.task("Use it again", "cat vendor/lib/* > c")
    world.run()
    assert world.git("show", "council/T-002:c") == "newer\nmore"
    assert "in a submodule" not in world.report(task).text


@pytest.mark.parametrize(
    ("script", "kept", "listed"),
    [
        ("echo x >> a.txt", set(), "a.txt: outside the scope"),
        ("rm a.txt", set(), "a.txt: outside the scope"),
        ("chmod +x a.txt src/old", {"M\tsrc/old"}, "a.txt: outside the scope"),
        ("mv a.txt src/a.txt", {"A\tsrc/a.txt"}, "a.txt: outside the scope"),
        ("mv src/old moved", {"D\tsrc/old"}, "moved: outside the scope"),
        ("ln -s /etc/hostname src/out", set(), "src/out: a symlink"),
        ("ln -s ../../x src/out; ln -s old src/in", {"A\tsrc/in"}, "src/out: a symlink"),
        ("ln -s .. src/up; ln -s up/.. src/out", {"A\tsrc/up"}, "src/out: a symlink"),
        ("ln -s ../.git/config src/out", set(), "src/out: a symlink"),
        ("echo x > src/.env", set(), "src/.env: never shared"),
        ("echo x > src/conf/.ENV", set(), "src/conf/.ENV: never shared"),
        ("rm -r src/conf; touch src/conf", {"D\tsrc/conf/x"}, "src/conf: in the place"),
        ("echo x > src/a.log", set(), "1 ignored by git: src/a.log"),
        (": > .gitignore; echo x > src/a.log", set(), "1 ignored by git: src/a.log"),
        ("echo new >> .gitignore", set(), ".gitignore: outside the scope"),
        ("git init -q src/sub; touch src/sub/f; git init -q", {"A\tsrc/sub/f"}, ""),
    ],
)
def test_what_may_not_reach_the_branch_is_listed_and_the_rest_goes_on(world, script, kept, listed):
    files = {"src/old": "old\n", "src/conf/x": "x\n", "src/conf/.env": "A=1\n"}
    commit(world.repo, files | {".gitignore": "*.log\n"})
    task = world.task("Edit", f"{script}; echo new > src/new", scope="src/**")
    world.run()
    assert changed(world) == {"A\tsrc/new", *kept}
    assert listed in world.report(task).text


def test_edits_outside_the_scope_can_be_got_back(world):
    world.task("Edit", "echo precious > a.txt; touch c", scope="c")
    world.run()
    assert world.git("show", "refs/council/snapshots/T-001/1:a.txt") == "precious"


def test_setup_runs_once_per_workspace_and_is_nobodys_work(world):
    world.configure(
        setup="mkdir -p node_modules; echo run >> node_modules/runs",
        gates="test $(wc -l < node_modules/runs) = 1 && test ! -e litter && touch litter",
    )
    task = world.task("Build", "cat node_modules/runs >> c")
    world.run()
    task.set(status="rejected", feedback="Again")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    assert changed(world) == {"A\tc"}
    assert world.git("show", "council/T-001:c") == "run\nrun"


def test_setup_runs_again_when_the_dependencies_change(world):
    world.configure(setup="cat requirements.txt > installed || :", gates="! grep -q old installed")
    task = world.task("Depend", "if again; then echo new; else echo old; fi > requirements.txt")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")


def test_a_gate_may_read_a_withheld_file_but_cannot_show_it(world):
    commit(world.repo, {".env": 'PASSWORD="correct horse"\n'})
    world.configure(gates="cat .env; test ! -e c -o -e fixed")
    task = world.task("Peek", "cp .council/TASK.md c; if again; then touch fixed; fi")
    world.run()
    assert "PASSWORD=" in world.git("show", "council/T-001:c")
    assert "horse" not in world.git("show", "council/T-001:c") + world.report(task, 1).text


def test_odd_file_names_and_binary_files_survive(world):
    script = r"""printf '\0\377' > 'né w"*.bin'; touch -- -x "$(printf 'a\nb')" HEAD"""
    task = world.task("Odd", script + r""" "$(printf 'caf\351')" """)
    world.run()
    world.merge(task)
    assert (world.repo / 'né w"*.bin').read_bytes() == b"\0\xff"
    assert all((world.repo / name).exists() for name in ("-x", "a\nb", "HEAD", "caf\udce9"))


def test_inherited_git_variables_do_not_choose_the_repo(world):
    other = make_repo(world.folder / "other", {"x": "x"})
    task = world.task("Any", "touch c")
    world.council("run", env={"GIT_DIR": str(other / ".git"), "GIT_INDEX_FILE": str(other / "i")})
    assert task["status"] == "review"
    assert git(other, "for-each-ref", "refs/council") == ""
