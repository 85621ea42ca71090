"""Finds the symbols that a source file defines, by parsing it with tree-sitter."""

import re
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from vault_council._outdated.rules.grammars import Grammar, grammar_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

MAX_SOURCE_BYTES = 500_000  # a larger file is generated or bundled
_QUOTED_BYTES = 5000
# Grammars agree on these words in the names of their kinds of node.
_FUNCTION_OR_TYPE = re.compile(
    "function|method|class|interface|struct|trait|record|union|object_decl|protocol|delegate|macro"
    "|module|mod_item|type|alias|enum_(decl|item|spec)|qualified"
)


@dataclass(frozen=True)
class Definition:
    """A function, class, type, field or constant that a file defines."""

    name: str
    text: str  # the definition, or its beginning if it is long
    is_value: bool  # a field or a constant, and not a function or a type


def symbols_defined(path: str, source: bytes) -> frozenset[str]:
    """Returns the names that a file defines. A file in an unknown language defines none."""
    return frozenset(_text(name) for name in _name_nodes(path, source))


def definitions_in(path: str, source: bytes) -> list[Definition]:
    """Returns a file's definitions in order. Those around a syntax error are still found."""
    names = sorted(_name_nodes(path, source), key=lambda node: node.start_byte)
    return [_definition(name, source) for name in names]


def is_in_code(path: str, source: bytes, name: str) -> bool:
    """Returns whether a source file has the name as a word outside its comments."""
    if (parsed := _parse(path, source)) is None:
        return False
    for word in re.finditer(rb"(?<!\w)%b(?!\w)" % re.escape(name.encode()), source):
        node = parsed[0].descendant_for_byte_range(*word.span())
        if node and "comment" not in node.type:
            return True
    return False


def _definition(name: "Node", source: bytes) -> Definition:
    whole = name.parent or name
    value = whole.child_by_field_name("value")
    is_function = value is not None and "function" in value.type  # as in `const f = () => 1`
    is_value = not (is_function or _FUNCTION_OR_TYPE.search(whole.type))
    text = source[whole.start_byte : min(whole.end_byte, whole.start_byte + _QUOTED_BYTES)]
    return Definition(_text(name), text.decode(errors="replace"), is_value)


def _name_nodes(path: str, source: bytes) -> list["Node"]:
    if (parsed := _parse(path, source)) is None:
        return []
    from tree_sitter import QueryCursor

    root, query = parsed
    return list(set(QueryCursor(query).captures(root).get("name", [])))


def _parse(path: str, source: bytes) -> tuple["Node", "Query"] | None:
    """Returns a file's syntax tree, and its language's query for definitions."""
    grammar = grammar_of(path)
    if grammar is None or len(source) > MAX_SOURCE_BYTES:
        return None
    from tree_sitter import Parser  # most commands parse no code

    language, query = _load(grammar)
    return Parser(language).parse(source).root_node, query


@cache
def _load(grammar: Grammar) -> tuple["Language", "Query"]:
    from tree_sitter import Language, Query

    language = Language(getattr(import_module(grammar.module), grammar.function)())
    return language, Query(language, grammar.definitions)


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
