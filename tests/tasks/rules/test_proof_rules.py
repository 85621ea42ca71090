import pytest

from vault_council._git.repository import FileChange
from vault_council._tasks.proof.record import ProofEnding, ProofResult
from vault_council._tasks.rules import proof


@pytest.mark.parametrize(
    "path",
    [
        *("tests/data/a.json", "app/tests.py", "pkg/a_test.go", "pkg/testdata/a.txt", "tests.c"),
        *("src/a.spec.ts", "src/__snapshots__/a.snap", "src/test/java/A.java", "spec/a_spec.rb"),
        *("Tests/AppTests/A.swift", "App.Tests/A.cs", "t/basic.t"),
    ],
)
def test_a_test_is_known_by_its_path(path):
    assert proof.is_test(path)


@pytest.mark.parametrize("path", ["src/contest.py", "src/latest.ts", ".github/workflows/test.yml"])
def test_a_name_that_is_merely_alike_is_not(path):
    assert not proof.is_test(path)


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        ({"tests/a.py": 5, "a.py": 1}, True),
        ({"tests/a.png": None, "a.py": 1}, True),
        ({"tests/a.py": 0, "a.py": 1}, False),
        ({"tests/a.py": 5, "README.md": 1, "changes/12.txt": 1}, False),
    ],
)
def test_passing_is_pointed_out_only_for_new_tests_that_come_with_code(added, expected):
    files = [FileChange(path, lines, 1) for path, lines in added.items()]
    assert proof.expects_failure(files, ["changes/"]) == expected


def test_without_gates_nothing_is_proved():
    result = proof.known_without_running([FileChange("tests/a.py", 1, 0)], has_gates=False)
    assert proof.value_of(result) == "inconclusive"


def test_every_ending_has_words_of_its_own():
    sentences = {proof.sentence_on(ProofResult(ending=ending)) for ending in ProofEnding}
    assert len(sentences) == len(ProofEnding)
