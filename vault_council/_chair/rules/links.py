"""Finds the links that a model's feedback could turn out to hold once it is read from a note."""

from vault_kit.body import CODE_SPAN, COMMENT
from vault_kit.inert import without_gaps
from vault_kit.links import link_targets_in


def possible_links(text: str) -> set[str]:
    """Returns the targets of links, even in code or split by a comment or a code span."""
    readings = [without_gaps(text)]
    readings += [COMMENT.sub("", each) for each in readings]
    readings += [CODE_SPAN.sub("", each) for each in readings]
    return {target for each in readings for target in link_targets_in(each)}
