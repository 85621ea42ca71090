import pytest

from tests.support.github_issues import HOST, REPOSITORY, Issues
from vault_council._issues import github


@pytest.fixture
def issues(world, monkeypatch):
    """The issues of the world's repo, which has the label set."""
    issues = Issues()
    monkeypatch.setattr(github, "run_gh", issues.run_gh)
    world.git("remote", "add", "origin", f"https://{HOST}/{REPOSITORY}.git")
    world.project.set(issues_label="council")
    return issues


@pytest.fixture
def imported(world, issues):
    """Returns a function that opens an issue, imports it, and returns its task."""

    def imported(title="Crash on start", body="It falls over at the zebra crossing."):
        number = issues.open(title, body)
        world.run()
        (path,) = world.vault.glob(f"Council/app/Tasks/Issue {number}[ .]*")
        return world.note(path)

    return imported
