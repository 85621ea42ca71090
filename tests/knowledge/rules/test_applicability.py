"""Which answers and lessons can be given to another task."""

import pytest

from vault_council._knowledge.rules.applicability import fits_scope, stands_alone


@pytest.mark.parametrize(
    "lesson",
    [
        "See my two comments in the diff",
        "Address the reviewer's comments",
        "Fixed as requested.",
        "The typo on line 12 was wrong",
        "This task needed a migration",
        "Do what T-012 did",
        "Try again!",
        "Wrong",
    ],
)
def test_a_lesson_that_needs_its_task(lesson):
    assert not stands_alone(lesson)


@pytest.mark.parametrize(
    "lesson",
    [
        "Never log passwords",
        "Run `make generate` after editing a .proto file, or the stubs go stale.",
        "Write comments that say why, and keep each line under 100 characters.",
        "The first attempt to connect to the test database times out, so retry once.",
        "日付は必ずUTCで保存する",
    ],
)
def test_a_lesson_that_stands_alone(lesson):
    assert stands_alone(lesson)


@pytest.mark.parametrize(
    ("text", "scope", "fits"),
    [
        ("Q: May I?\nA: Yes, edit CHANGES.md", ["src/**"], False),
        ("Q: May I also update `CHANGES.md` for src/a.py?\nA: Yes", ["src/**"], False),
        ("Add the page to docs/guide/.", ["src/**"], False),
        ("Bump the version in ./pyproject.toml.", ["**", "!pyproject.toml"], False),
        ("Yes, edit CHANGES.md", ["src/**", "CHANGES.md"], True),
        ("Yes, edit CHANGES.md", [], True),
        ("Yes, edit NEWS.md", ["src/**"], True),  # any task may change that one
        ("Change parser.py", ["src/parser.py"], True),
        ("Add it under src/db/", ["src/**"], True),
        ("Never edit CHANGES.md", ["src/**"], True),
        ("Q: Where are settings read from?\nA: config.toml", ["src/**"], True),
        ("Write the dates as in docs/spec.md", ["src/**"], True),
        ("Add support for Node.js and/or https://example.com/a.html", ["src/**"], True),
    ],
)
def test_text_that_says_to_change_a_file_goes_only_to_tasks_that_may(text, scope, fits):
    assert fits_scope(text, scope, ["NEWS.md"]) == fits
