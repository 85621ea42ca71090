"""Tells content that git has yet to convert from content that is already as git stores it.

A workspace holds files as they are stored: LFS pointers, encrypted files, and text in UTF-8. What
an executor leaves may therefore be in either form.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

ATTRIBUTES = ("filter", "text", "crlf", "eol", "ident", "working-tree-encoding")
_LFS_START = b"version https://git-lfs.github.com/spec/"
_LFS_POINTER = re.compile(
    re.escape(_LFS_START) + rb"v1\r?\n(ext-\S+ \S+\r?\n)*oid sha256:\w+\r?\nsize \d+\s*"
)
_PLAIN_LFS_POINTER = re.compile(
    re.escape(_LFS_START) + rb"v1\noid sha256:([0-9a-f]{64})\nsize \d+\n"
)
MAX_POINTER_BYTES = 150
_GIT_CRYPT_START = b"\0GITCRYPT\0"
_ENCRYPTS = re.compile(r"crypt|sops|secret|vault|\bage|gpg", re.IGNORECASE)


class Form(Enum):
    """The form of a file's content, with respect to its filter."""

    UNFILTERED = auto()
    FILTERED = auto()
    DAMAGED = auto()  # an LFS pointer or an encrypted file that was edited as if it were text
    EDITED = auto()  # an edit of what some other filter made


@dataclass(frozen=True)
class Attributes:
    """The git attributes of one path that bear on how it is stored."""

    filter: str  # empty if it has none
    is_text: bool | None  # None if git decides from the content
    has_ident: bool
    has_encoding: bool

    @classmethod
    def of(cls, values: Mapping[str, str]) -> "Attributes":
        """Reads the values that `git check-attr` prints for each of `ATTRIBUTES`."""
        given = {name: value for name, value in values.items() if value != "unspecified"}
        named = {name: value for name, value in given.items() if value not in ("set", "unset")}
        text = given.get("text") or given.get("crlf") or ("set" if "eol" in named else "auto")
        return cls(
            filter=named.get("filter", ""),
            is_text=None if text == "auto" else text != "unset",
            has_ident=given.get("ident") == "set",
            has_encoding="working-tree-encoding" in named,
        )

    def may_convert(self, content: bytes) -> bool:
        """Returns False if `git add` is sure to store this content as it is."""
        if self.filter or self.has_ident or self.has_encoding:
            return True
        is_text = b"\0" not in content if self.is_text is None else self.is_text
        return is_text and b"\r\n" in content

    def to_unset(self, content: bytes, before: bytes) -> list[str]:
        """Returns the attributes that must not apply to this content, which replaces `before`."""
        unset = []
        if self.is_text is None and b"\r\n" in before and b"\0" not in before:
            unset.append("text")  # `git add` leaves alone a file that is already stored with CRLF
        if self.has_encoding and _is_utf8_text(content):
            unset.append("working-tree-encoding")
        return unset


def form_of(filter_name: str, content: bytes, before: bytes, *, is_copy: bool) -> Form:
    """Returns the form of content that replaces `before`.

    `is_copy` says whether the repo already has this content, in a file with the same filter.
    """
    if filter_name == "lfs":
        if not content.startswith(_LFS_START):
            return Form.UNFILTERED
        return Form.FILTERED if _LFS_POINTER.fullmatch(content) else Form.DAMAGED
    if filter_name.startswith("git-crypt"):
        if not content.startswith(_GIT_CRYPT_START):
            return Form.UNFILTERED
        return Form.FILTERED if is_copy else Form.DAMAGED
    if is_copy:
        return Form.FILTERED
    is_edit = any(map(bytes.strip, {*before.splitlines()} & {*content.splitlines()}))
    return Form.EDITED if is_edit else Form.UNFILTERED


def lfs_object_of(content: bytes) -> str | None:
    """Returns the id of the object that an LFS pointer names, unless it needs an extension."""
    found = _PLAIN_LFS_POINTER.fullmatch(content)
    return found[1].decode() if found else None


def is_essential(filter_name: str) -> bool:
    """Returns whether files must never be stored without this filter.

    Git passes over a filter that is not set up. That is harmless for one that tidies files, but it
    would put a large file or a secret into the history for good.
    """
    return filter_name == "lfs" or bool(_ENCRYPTS.search(filter_name))


def _is_utf8_text(content: bytes) -> bool:
    return b"\0" not in content and content.decode(errors="ignore").encode() == content
