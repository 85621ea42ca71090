"""What a glob matches, and which scopes take turns."""

import pytest

from vault_council._git.rules.change_filter import Bounds, Change, refusals
from vault_council._git.rules.scope import (
    caseless_matcher,
    exclusive_part,
    hidden_globs,
    in_scope,
    literal_glob,
    matching_nothing,
    overlap,
)
from vault_council._notes.kinds import Task


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")  # from an earlier test's garbage
@pytest.mark.parametrize(
    ("typed", "inside", "outside"),
    [
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/[slug]/page.tsx"),
        (r"app/\[id\]/page.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("app/[user-id]/", "app/[user-id]/page.tsx", "app/u/page.tsx"),
        ("app/(shop)/[...path]/*", "app/(shop)/[...path]/page.tsx", "app/(shop)/p/page.tsx"),
        ("app/[[...path]]/", "app/[[...path]]/page.tsx", "app/[...path]/page.tsx"),
        ("app/[id]/*.[jt]s", "app/[id]/route.ts", "app/[id]/route.cs"),
        ("*.[ch]", "src/a.h", "src/a.o"),
        ("src/**/*.{ts,tsx}", "src/a/b.tsx", "src/a/b.js"),
        ("src/**/*.{ts, tsx}, docs/", "src/b.tsx", "b.tsx"),
        ("{src,lib/{a,b}}/x.py", "lib/b/x.py", "lib/c/x.py"),
        ("{{cookiecutter.name}}/", "{{cookiecutter.name}}/a.py", "cookiecutter.name/a.py"),
        ("app/, !app/[id]/*.{ts,tsx}", "app/[id]/a.css", "app/[id]/a.tsx"),
        (literal_glob("a/{b,c}[d].txt").replace(",", "?"), "a/{b,c}[d].txt", "a/b[d].txt"),
    ],
)
def test_a_scope_as_people_type_it(typed, inside, outside):
    task, problem = Task.read({"scope": typed})
    assert problem is None
    assert (in_scope(task.scope)(inside), in_scope(task.scope)(outside)) == (True, False)


@pytest.mark.parametrize("glob", ["{a,b}" * 40, "[ab]" * 40])
def test_a_glob_with_too_many_alternatives_is_refused(glob):
    assert "write it as several globs" in Task.read({"scope": glob})[1]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("app/[id]/page.tsx", "app/[id]/", True),
        ("app/[user-id]/page.tsx", "app/*/page.tsx", True),
        ("app/[id]/page.tsx", "app/[slug]/page.tsx", False),
        ("src/*.{ts,tsx}", "src/a.tsx", True),
        ("src/*.{ts,tsx}", "src/*.{css,md}", False),
        ("[a-c].txt", "[!a].txt", True),
    ],
)
def test_overlap_with_braces_and_brackets(first, second, expected):
    assert overlap((first,), (second,)) == overlap((second,), (first,)) == expected


def test_templates_of_env_files_are_shared():
    shared = [".env.sample", ".env.template", "web/.env.local.example", ".env.dist", ".env-example"]
    secret = [".env", ".env.local", ".env.example.local", ".envrc", "private/.env.sample"]
    assert list(filter(caseless_matcher(hidden_globs(["private/"])), shared + secret)) == secret


def test_always_in_scope_adds_to_a_scope_and_takes_nothing_from_it():
    paths = "src/a.py", "docs/api.md", "docs/guide.md", "docs/api.txt", ".env", "other.py"
    always = ("docs/", "!docs/api.*", ".env")
    bounds = Bounds(("src/", "docs/api.md"), hidden_globs(()), always_in_scope=always)
    refused = refusals([Change(path, "100644", "0") for path in paths], bounds)
    assert refused.keys() == {"docs/api.txt", ".env", "other.py"}


def test_files_that_any_task_may_change_are_no_reason_to_take_turns():
    scope = "src/", "/CHANGELOG.md", "changes/*.md", "docs/"
    assert exclusive_part(scope, ("CHANGELOG.md", "changes/", "docs/*.md")) == ("src/", "docs/")


def test_globs_that_match_nothing():
    assert matching_nothing(("scr/", "*.{py,js}", "!gone"), ["src/a.py"]) == ["scr/"]
