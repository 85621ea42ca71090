"""Takes private notes out of a report's list of outdated notes, before a model reads it."""

import re
from collections.abc import Callable

from vault_kit.body import Body

HEADING = "Outdated notes"
_ENTRY = re.compile(r"[-*+] ")


def without_private_entries(report: str, may_show: Callable[[str], bool]) -> str:
    """Removes each entry that links a note which may not be shown, or that links none.

    `may_show` is given a link's target. If no entry is left, the heading goes too, since it would
    tell that there was one.
    """
    if (
        f"## {HEADING}" not in report
        or (section := (body := Body(report)).section(HEADING)) is None
    ):
        return report
    kept, is_shown, has_entries = [], True, False
    for line in body.lines[section.start : section.stop]:
        if _ENTRY.match(line):
            links = Body(line).links()
            is_shown = bool(links) and all(map(may_show, links))
            has_entries |= is_shown
        if is_shown:
            kept.append(line)
    before, after = body.lines[: section.start], body.lines[section.stop :]
    if not has_entries:
        return "".join([*before[:-1], *after])
    return "".join([*before, "".join(kept).rstrip(), "\n\n", *after])
