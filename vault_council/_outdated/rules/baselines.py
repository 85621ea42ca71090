"""Chooses the commits to compare with, when no earlier check is on record."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from math import ceil

MAX_BASELINES = 8


def baselines(
    edited_at: Mapping[str, float], history: Sequence[tuple[int, str]]
) -> dict[str, list[str]]:
    """Groups notes by the commit that the code was at when each was last edited.

    `history` has times and commits, the newest first. Each group costs one comparison, so if there
    are too many, some notes join a later group. A note is never compared with older code than it
    was written for, unless it is older than the whole history.
    """
    times: list[int] = []
    for seconds, _ in history:  # a commit's date may be wrong, but none came after its child
        times.append(min([seconds, *times[-1:]]))
    times.reverse()
    commits = [commit for _, commit in reversed(history)]
    places = {path: max(0, bisect_left(times, int(at)) - 1) for path, at in edited_at.items()}
    places = {path: place for path, place in places.items() if place < len(commits) - 1}
    newest_first = sorted(set(places.values()), reverse=True)
    kept = sorted(newest_first[:: max(1, ceil(len(newest_first) / MAX_BASELINES))])
    groups: dict[str, list[str]] = {}
    for path, place in places.items():
        groups.setdefault(commits[kept[bisect_left(kept, place)]], []).append(path)
    return groups
