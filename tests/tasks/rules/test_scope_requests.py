import pytest

from tests.support.facts import NOW, after, attempt, edits, question, ticked
from vault_council._git.rules.scope import hidden_globs, in_scope
from vault_council._tasks.rules.lifecycle import assess
from vault_council._tasks.rules.same_work import is_same_work
from vault_council._tasks.rules.scope_requests import MAX_GLOBS, read_request, widened


def request_for(*asked, scope=("src/",)):
    return read_request(asked, scope, ["CHANGES.md"], hidden_globs(["private/"]))


@pytest.mark.parametrize(
    "glob", ["docs/", "docs/**/*.{md,rst}", "app/[id]/page.tsx", "app/[[...all]]/page.tsx", "**"]
)
def test_a_glob_outside_the_scope_can_be_granted(glob):
    assert request_for(glob) == ((glob,), ())


@pytest.mark.parametrize(
    ("glob", "why"),
    [
        ("src/a.py", "in the scope already"),
        ("CHANGES.md", "in the scope already"),
        (".ENV.local", "never shared"),
        ("private/a.txt", "never shared"),
        ("../other/a.py", "not a glob"),
        ("~/.bashrc", "not a glob"),
        ("!src/", "not a glob"),
        ("[[Salaries]]", "not a glob"),
        ("<% tp.file %>", "not a glob"),
    ],
)
def test_any_other_is_refused_with_the_reason(glob, why):
    globs, (refusal,) = request_for(glob)
    assert (globs, why in refusal) == ((), True)


def test_a_task_with_the_whole_repo_has_nothing_to_ask_for():
    assert request_for("docs/**", scope=()).globs == ()


def test_a_request_is_bounded():
    globs, refused = request_for(*(f"file{n}" for n in range(MAX_GLOBS + 5)))
    assert (len(globs), refused[0].startswith("and 5 more")) == (MAX_GLOBS, True)


@pytest.mark.parametrize("scope", [[], ["src/"], ["!docs/"], ["docs/a.md", "**", "!docs/*"]])
def test_a_widened_scope_has_the_new_file_and_all_that_it_had(scope):
    wider = in_scope(widened(scope, ["docs/a.md"]))
    assert (wider("docs/a.md"), wider("src/a.py")) == (True, True)
    assert wider("docs/b.md") == (not scope)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Retry failed uploads", "retry the failed upload.", True),
        ("Add a timeout to the uploader", "Add a configurable timeout to the uploader", True),
        ("Test the date parser in utils", "Test the time parser in utils", False),
        ("Convert CSV to JSON", "Convert JSON to CSV", False),
        ("Add tests", "Add tests for login", False),
        (
            "Retry uploads after a network timeout",
            "Never retry uploads after a network timeout",
            False,
        ),
        ("Port it to C", "Port it to C++", False),
    ],
)
def test_titles_name_the_same_work_only_if_no_word_is_changed(first, second, expected):
    assert is_same_work(first, second) == is_same_work(second, first) == expected


@pytest.mark.parametrize("scope", [["!docs/"], ["!/docs"], ["**", "!docs"], ["*.md", "!docs/"]])
def test_an_excluded_folder_is_outside_the_scope_with_all_its_files(scope):
    assert (in_scope(scope)("docs/api/a.md"), in_scope(scope)("docs.md")) == (False, True)


def asking(scope, *, outcome="done", questions=(), **boxes):
    asked = attempt(outcome=outcome, needs_scope=["docs/"], review=ticked(**boxes))
    return after(asked, scope=scope, facts={"questions": questions})


def test_the_scope_is_written_before_the_attempt_is_requested():
    narrow = asking(["src/"], grant_scope=True)
    assert assess(narrow, NOW).request is None
    assert edits(narrow)["T-001.md"]["scope"] == ["src/", "docs/"]
    assert "scope" not in edits(asking(["src/"]))["T-001.md"]


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [
        ({}, "grant"),
        ({"approve": True}, "grant"),
        ({"widen": True}, "grant"),
        ({"reject": True, "feedback": "Also this."}, "rejected"),
    ],
)
def test_a_grant_resumes_the_executor_whatever_else_is_ticked(boxes, cause):
    state = assess(asking(["src/", "docs/"], grant_scope=True, **boxes), NOW)
    assert (state.request.cause, state.merge) == (cause, None)


def test_a_grant_waits_for_an_answer_that_is_typed_and_then_carries_it():
    def blocked(**answer):
        asked = (question(text="Only the index.", **answer),)
        return assess(asking(["docs/"], outcome="blocked", questions=asked, grant_scope=True), NOW)

    assert (blocked().request, "tick Send" in blocked().why) == (None, True)
    assert blocked(send=True).request.answer == "Only the index."
