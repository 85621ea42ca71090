"""Keeps a follow-up at least as private as the task that it follows is now."""

from collections.abc import Mapping
from functools import cached_property

from vault_council._core.facts import TaskFacts
from vault_council._core.summaries import TaskSummaries
from vault_council._executors.rules.routing import privacy_of
from vault_council._notes.fields import Privacy
from vault_kit.links import LinkResolver, link_targets


def followed_link(task: TaskFacts) -> str:
    """Returns the target of the task's `run_of` or `follows` link, or an empty string."""
    properties = task.page.properties
    return next(iter(link_targets(properties.get("run_of") or properties.get("follows"))), "")


class FollowedTasks:
    """Looks up the privacy class of the task behind a link to its note or to one of its reports."""

    def __init__(
        self, links: LinkResolver, live: Mapping[str, TaskFacts], cached: TaskSummaries
    ) -> None:
        self._links = links
        self._live = live
        self._cached = cached

    def privacy_behind(self, link: str, source: str) -> Privacy:
        """Returns that class, or "public" if the link reaches no task."""
        path = self._links.resolve(link, source) or ""
        if (task := self._live.get(self._ids.get(path, ""))) and task.note:
            return privacy_of(task)
        summary = self._cached.by_path.get(path)
        return summary.privacy if summary else "public"

    @cached_property
    def _ids(self) -> dict[str, str]:
        return {
            page.path: id_
            for id_, task in self._live.items()
            for page in (task.page, *(each.page for each in task.attempts))
        }
