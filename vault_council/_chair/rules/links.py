"""Breaks the links in a model's feedback or answer, and leaves its words as they are.

These texts are read back as the person's own, with the gaps of `inert` removed. So a link is broken
with another invisible character, which stays until a prompt is rendered.
"""

import re
from collections.abc import Callable

from vault_council._resources import LINK_BREAK
from vault_kit.inert import printable, without_gaps
from vault_kit.links import link_targets_in

# A comment or a code span between the two characters would be removed before links are read.
_WHERE_A_LINK_FORMS = re.compile(r"(?<=\[)(?=[\[`%])|(?<=\])(?=[`%]|\((?!https?://))")
_BROKEN_LINK = re.compile(rf"\[{LINK_BREAK}\[[^\[\]\n]+\]\]|\[[^\[\]\n]*\]{LINK_BREAK}\([^()\n]+\)")


def with_only_links(text: str, may_link: Callable[[str], bool]) -> str:
    """Returns text that looks the same, and links only to the targets that `may_link` accepts.

    Code is treated as prose is, since what is typed around it may end it.
    """

    def mended(broken: re.Match[str]) -> str:
        link = broken[0].replace(LINK_BREAK, "")
        targets = link_targets_in(link)
        return link if targets and all(map(may_link, targets)) else broken[0]

    plain = without_gaps(printable(text))
    return _BROKEN_LINK.sub(mended, _WHERE_A_LINK_FORMS.sub(LINK_BREAK, plain))
