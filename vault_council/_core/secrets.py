"""Keeps secrets out of notes, which may sync to other machines, and out of briefs."""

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
    return bool(_SECRET.search(line)) or any(value in line for value in known)


def without_secrets(text: str, known: Collection[str] = ()) -> str:
    for value in sorted(known, key=len, reverse=True):
        text = text.replace(value, "[secret]")
    return _SECRET.sub("[likely secret]", text)


def values_in(files: Iterable[str]) -> set[str]:
    """What follows `=` or `:` on each line, else the line; and the passwords within those.

    Other short values would match anywhere.
    """
    texts = [_COMMENT.sub("", text) for text in files]
    patterns = (_VALUE, _SHORT_SECRET, _IN_URL)
    return {value for text in texts for pattern in patterns for value in pattern.findall(text)}
