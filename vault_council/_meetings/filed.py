"""Tells reviewers which findings are already filed as tasks, so that none is filed again."""

from vault_council._core.facts import Facts
from vault_council._issues.untrusted_notes import has_mark
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.catalog import is_inside
from vault_council._notes.fields import Privacy, word
from vault_council._notes.other_tools import as_ours
from vault_council._resources import render
from vault_kit.index import Index
from vault_kit.inert import without_gaps
from vault_kit.links import title_of

_MOST_LISTED = 40
_OPEN_STATUSES = ("draft", "ready", "queued")


def filed_prompt(index: Index, facts: Facts, folder: str, privacy: Privacy) -> str:
    """Returns the part of a brief that lists the project's newest tasks that have not started.

    It names none that is more private than `privacy`, the class that the replies will have,
    and none whose title comes from an issue.
    """
    paths = (path for path in index.entries if is_inside(path, f"{folder}/Tasks"))
    may_release, titles = PrivacyFilter(index, facts, privacy).may_release, []
    for path in sorted(paths, key=index.modified, reverse=True):
        status = word(as_ours(index.entries[path].properties).get("status"))
        if status in _OPEN_STATUSES and not has_mark(index.entries[path]) and may_release(path):
            titles.append(without_gaps(title_of(path)))
        if len(titles) == _MOST_LISTED:
            break
    return render("prompts/filed.md", titles=sorted(titles))
