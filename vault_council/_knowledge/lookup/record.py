"""What a brief stores about its knowledge folder, and how that is worked out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from vault_council._core.facts import Facts
from vault_council._knowledge.lookup.covered_notes import covered_notes, seems_allowed
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.search_scope import KNOWLEDGE_KINDS
from vault_council._knowledge.token_budget import Source
from vault_council._notes.catalog import Catalog
from vault_council._notes.fields import PRIVACY_ORDER, Privacy
from vault_kit.index import Index
from vault_kit.links import link_targets_in

_MAX_BEST = 200
_MAX_FOLLOWED_LINKS = 40
_FOLLOWED_KINDS = ("linked", "output", "plan", "project-plan", "decision", "match")


@dataclass(frozen=True)
class Lookup:
    """Describes a brief's knowledge folder. The notes themselves are read when a job starts."""

    privacy: Privacy  # the strictest class that the folder may hold
    has_notes: bool = False
    best: tuple[str, ...] = ()  # the paths of the most relevant notes, the best first
    doubts: dict[str, str] = field(default_factory=dict)  # warnings about given notes, by path
    # The next two are only for the person: notes that the brief's own notes link to, and that the
    # job cannot open.
    not_searched: tuple[str, ...] = ()
    too_private: tuple[str, ...] = ()


def plan_lookup(
    index: Index,
    catalog: Catalog,
    facts: Facts,
    project: str,
    *,
    classes: Iterable[Privacy],
    given: Sequence[Source],
    ranked: Sequence[str],
) -> Lookup:
    """Returns the folder for a brief. `classes` are the reader's clearance and the work's class."""
    privacy = min(classes, key=PRIVACY_ORDER.index)
    notes = PrivacyFilter(index, facts, privacy)
    found = covered_notes(index, catalog, facts, project)
    covered = found.paths
    is_allowed = partial(seems_allowed, index, notes)
    have = dict.fromkeys(each.path for each in given)
    onward = [
        path
        for path in _linked_from(given, index.links.resolve)
        if path not in have and catalog.kind_of(path) in KNOWLEDGE_KINDS
    ]
    too_private = [path for path in onward if not is_allowed(path)]
    linked = [each.path for each in given if each.kind == "linked"]
    best = dict.fromkeys((*linked, *have, *onward, *ranked[:_MAX_BEST]))
    return Lookup(
        privacy,
        has_notes=any(map(is_allowed, covered)),
        best=tuple(islice(filter(covered.__contains__, best), _MAX_BEST)),
        doubts={path: warning for path, warning in found.doubts.items() if path in have},
        not_searched=tuple(p for p in onward if p not in covered and p not in too_private),
        too_private=tuple(too_private),
    )


def _linked_from(
    sources: Sequence[Source], resolve: Callable[[str, str], str | None]
) -> Iterator[str]:
    """Yields the first few notes that the text of these sources links to."""
    links = (
        resolve(target, each.path)
        for each in sources
        if each.kind in _FOLLOWED_KINDS
        for target in link_targets_in(each.text)
    )
    yield from islice(dict.fromkeys(filter(None, links)), _MAX_FOLLOWED_LINKS)
