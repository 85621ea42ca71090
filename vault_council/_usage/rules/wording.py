"""Puts usage into words. They name no time span, so they change only when the figures do."""

from datetime import datetime

from vault_council._core.facts import ExecutorFacts, Facts
from vault_council._core.usage_windows import UsageFacts, Window
from vault_kit.edit import Changes

_CURRENT_SECONDS = 30 * 60  # an older figure is given with its time


def percent(share: float) -> str:
    return f"{share:.0f}%"


def moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}"


def usage_in_words(usage: UsageFacts) -> str:
    """Returns what has been used of each window and when it resets, or why that is unknown."""
    figures = "; ".join(
        f"{each.name}: {percent(each.used)} used{_until(each, ', resets')}"
        for each in usage.windows
    )
    if not usage.unknown:
        return figures
    is_still_of_use = any(each.used for each in usage.windows)
    return f"unknown, since {usage.unknown}" + (f" (last read: {figures})" * is_still_of_use)


def usage_of_executor(executor: ExecutorFacts) -> str:
    """Returns its usage in words, and says so if it has a reserve that can have no effect."""
    if not (usage := executor.usage):
        return ""
    if (reserve := executor.settings.reserve) and not usage.account:
        return f"{usage_in_words(usage)}, so its reserve of {reserve}% is not kept"
    return usage_in_words(usage)


def usage_properties(executor: ExecutorFacts, facts: Facts) -> Changes:
    """Returns the property that shows usage in the executor's note.

    Two machines would keep overwriting each other's figures, so the first project's writes them.
    """
    if not facts.projects or facts.projects[min(facts.projects)].foreign:
        return {}
    usage = usage_of_executor(executor) if executor.settings.enabled else ""
    return {"usage": usage or None}


def usage_by_executor(facts: Facts) -> dict[str, str]:
    """Returns the usage of each enabled executor that may have a subscription, in words."""
    return {
        name: usage_in_words(each.usage)
        for name, each in sorted(facts.executors.items())
        if each.usage and each.settings.enabled
    }


def quota_left(facts: Facts, now: float) -> dict[str, str]:
    """Returns what is left of each enabled executor's subscription, in a few words."""

    def left(usage: UsageFacts) -> str:
        if usage.unknown:
            return "unknown"
        figures = "; ".join(
            f"{each.name}: {percent(100 - each.used)} left{_until(each, ' until', now)}"
            for each in usage.windows
        )
        is_old = now - usage.asked_at > _CURRENT_SECONDS
        return f"{figures} (as of {moment(usage.asked_at)})" if is_old else figures

    return {
        name: left(each.usage)
        for name, each in sorted(facts.executors.items())
        if each.usage and each.usage.account and each.settings.enabled
    }


def _until(window: Window, words: str, now: float = 0) -> str:
    """Returns when the window resets. Given `now`, it leaves out today's date."""
    if not window.resets_at:
        return ""
    today = f"{datetime.fromtimestamp(now):%Y-%m-%d} " if now else ""
    return f"{words} {moment(window.resets_at).removeprefix(today)}"
