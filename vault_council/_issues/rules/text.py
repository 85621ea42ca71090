"""Turns an issue's words into a note's name and text, and finds an address alone in a task."""

import re
import unicodedata

from vault_council._issues.rules.issue import ADDRESS, Issue, IssueAddress
from vault_kit import inert
from vault_kit.links import file_name

_TITLE_CHARACTERS = 70
_JOINERS = "\u200c\u200d"  # Persian and emoji need these two invisible characters
_VARIATION_SELECTORS = re.compile("[\ufe00-\ufe0d\U000e0100-\U000e01ef]")
_REST_OF_URL = r"[^\s<>()]*"
# Bare, in angle brackets, or as the Markdown link that a plugin makes of a pasted address.
_ADDRESS_LINE = re.compile(
    rf"(?:[-*+] +)?(?:<|\[.*\]\()?{ADDRESS.pattern}{_REST_OF_URL}[>)]?", ADDRESS.flags
)
# What a file's name keeps of an address that was given as a title.
_ADDRESS_AS_NAME = re.compile(r"https? (\S+) (\S+) (\S+) issues (\d+)(?: \S+)?", re.IGNORECASE)
_HEADING_OR_BOX = re.compile(r"#{1,6}(\s|$)|[-*+] +\[.\](\s|$)")


def note_name(issue: Issue) -> str:
    """Returns a name that is only words, in a commit's subject too.

    The number comes first, or a stranger could name a note so that the person's links reach it.
    """
    kept = (
        each if unicodedata.category(each)[0] in "LMN" or each in ".,'-_+" else " "
        for each in _visible(issue.title)
    )
    title = " ".join(re.sub(r"(?i)(?<=\bGH)-(?=\d)", " ", "".join(kept)).split())
    if len(title) > _TITLE_CHARACTERS:
        title = title[: _TITLE_CHARACTERS + 1].rsplit(" ", 1)[0][:_TITLE_CHARACTERS]
    return file_name(f"Issue {issue.address.number} - {title}".rstrip(" -."))


def label_of(address: IssueAddress) -> str:
    return f"Issue {address.number} of {address.owner}/{address.name}"


def source_link(address: IssueAddress) -> str:
    return f"[{label_of(address)}]({address.url})"


def quoted(issue: Issue) -> str:
    """Returns the issue's title and body in a callout, in which they do nothing."""
    author = re.sub(r"[^A-Za-z0-9_-]", "", issue.author.removesuffix("[bot]")) or "someone"
    title = " ".join(_visible(issue.title).split())
    text = f"Title: {title}\n\n{_visible(issue.body)}"
    return inert.quote(text, f"[!quote] Untrusted text, which {author} wrote on GitHub")


def _visible(text: str) -> str:
    """Removes the characters that a model reads, and that the person who checks it cannot see."""
    shown = (each for each in text if unicodedata.category(each) != "Cf" or each in _JOINERS)
    return _VARIATION_SELECTORS.sub("", "".join(shown))


def address_as_name(title: str) -> IssueAddress | None:
    """Returns the address that a title is, even after a file's name has lost its punctuation."""
    named = _ADDRESS_AS_NAME.fullmatch(file_name(title)) if title[:4].lower() == "http" else None
    return named and IssueAddress.first_in(named.expand(r"https://\1/\2/\3/issues/\4"))


def readable_title(title: str) -> str:
    """Returns the title, or words that name the issue if it is only an address.

    They leave out the host, so the task's text must hold the address.
    """
    return label_of(address) if (address := address_as_name(title)) else title


def address_alone(title: str, text: str) -> IssueAddress | None:
    """Returns the address that is all a task says, but for its headings and its criteria.

    `text` is its body without comments. A title that is only an address counts too.
    """
    if "/issues/" not in text.lower():
        return address_as_name(title)
    lines = (inert.without_gaps(line).strip() for line in text.splitlines())
    prose = [line for line in lines if line and not _HEADING_OR_BOX.match(line)]
    found = _ADDRESS_LINE.fullmatch(prose[0]) if len(prose) == 1 else None
    return found and IssueAddress.of(found)
