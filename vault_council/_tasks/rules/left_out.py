"""Lists the changes that were not committed, so that caches do not bury the ones that matter."""

import re
from collections.abc import Mapping

from vault_council._core.wording import some_of
from vault_council._git.rules.change_filter import IGNORED

_UP_TO_A_CACHE = re.compile(r"(?:[^/]+/)*?(?:\.[^/]+|__pycache__|node_modules|[^/]+\.egg-info)/")


def dropped(left_out: Mapping[str, str]) -> list[str]:
    """Returns the paths that were left out for any other reason than that git ignores them."""
    return [path for path, why in left_out.items() if why != IGNORED]


def listing(left_out: Mapping[str, str], limit: int) -> list[str]:
    """Returns a line for each of the first dropped paths, and one line for all that git ignores."""
    lines = [f"{path}: {left_out[path]}" for path in dropped(left_out)]
    if len(lines) > limit:
        lines[limit:] = [f"and {len(lines) - limit} more"]
    if ignored := [path for path, why in left_out.items() if why == IGNORED]:
        caches = {path: found[0] for path in ignored if (found := _UP_TO_A_CACHE.match(path))}
        # The work may depend on an ignored file that is in no cache, so those are named first.
        names = [*(path for path in ignored if path not in caches), *dict.fromkeys(caches.values())]
        lines.append(f"{len(ignored):,} {IGNORED}: {some_of(names)}")
    return lines
