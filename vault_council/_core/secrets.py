"""Finds and masks secrets, to keep them out of briefs and out of notes, which may be synced."""

import re
from collections.abc import Collection, Iterable

_SECRET = re.compile(
    r"""-----BEGIN[ A-Z]{0,30}PRIVATE\ KEY[ A-Z]{0,10}-----(?:\n[-+ ][A-Za-z0-9+/=]{16,})*
    |\b(?:AKIA|ASIA)[0-9A-Z]{16}\b
    |\b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|xai-|[sr]k_live_|sk-|AIza|xox[abprs]-)
        (?=[\w-]{0,200}\d)[\w-]{24,}
    |(?i:password|passwd|secret|token|api_?key)["']?[ ]?[:=][ ]?["']
        (?=[^"'\s]{0,200}\d)(?=[^"'\s]{0,200}[A-Za-z])[\w+/=.!@#%^&*-]{16,}["']
    """,
    re.VERBOSE,
)
_VALUE = re.compile(r"""^(?:[^=:\n]*[=:])?[ \t]*["']?(\S.{6,}?)["']?,?\s*$""", re.MULTILINE)
_SHORT_SECRET = re.compile(
    r"""(?i)(?:key|token|secret|pass\w*|pwd)["']? *[=:] *["']?([^\s"']{4,})"""
)
_IN_URL = re.compile(r"://[^/@:\s]*:([^/@\s]{4,})@")
_COMMENT = re.compile(r"[ \t]#[ \t].*|^#[^=:\n]*$", re.MULTILINE)


def holds_secret(line: str, known: Collection[str] = ()) -> bool:
    """Returns whether the line contains a known secret, or text that looks like a secret."""
    return bool(_SECRET.search(line)) or any(value in line for value in known)


def without_secrets(text: str, known: Collection[str] = ()) -> str:
    """Returns the text with known secrets, and text that looks like a secret, masked."""
    for value in sorted(known, key=len, reverse=True):
        text = text.replace(value, "[secret]")
    return _SECRET.sub("[likely secret]", text)


def count_secrets(text: str, known: Collection[str] = ()) -> int:
    """Returns how many times the text holds a known secret, or text that looks like a secret."""
    return len(_SECRET.findall(text)) + sum(map(text.count, known))


def values_in(files: Iterable[str]) -> set[str]:
    """Returns the values to treat as secrets, given the texts of files such as `.env`.

    A value is what follows `=` or `:` on a line, or else the whole line. Short values are skipped
    because they would match ordinary text, unless they are in a URL's password or are labelled as a
    key, token, secret or password.
    """
    texts = [_COMMENT.sub("", text) for text in files]
    patterns = (_VALUE, _SHORT_SECRET, _IN_URL)
    return {value for text in texts for pattern in patterns for value in pattern.findall(text)}
