"""Reads fields that are written as Markdown, such as `**Score:** 7` or a `## Risks` section."""

import re
import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from vault_council._replies.values import name_of

_LABEL = re.compile(
    r"""(?P<opening>\#{1,6}\ ++|[-*+•]\ ++)?(?P<markup>[*_`]{0,3})(?:[^\w\x00-\x7f]{1,2}\ ?|")?
        (?P<name>[^\W\d_](?:[\w ]|(?<!\ )-){0,30})(?:\ ?\([^()]{0,30}\))?["?]?[*_`]{0,3}\ *+
        (?:(?P<colon>[:=\u2013\u2014]|(?<=\ )-(?=\ ))(?:[*_]{2})?\s*+(?P<value>.*)|$)""",
    re.VERBOSE,
)
_ITEM = re.compile(r"(?P<indent>\s*+)(?:[-*+•]|\d{1,3}[.)]|[a-zA-Z]\))\s++(?P<text>.*)")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_TWO_LABELS = re.compile(
    r"(?P<first>[^:]{1,40}:.{1,40}?)(?P<between>[,;.] | [|\u2013\u2014-] | \()"
    r'(?P<second>[*"]{0,2}\w+[*"]{0,2}:.*)'
)
_TAG = re.compile(r"</?\w+>")
_TAGGED = re.compile(r"<(\w+)>((?:(?!<\1>).){0,5000}?)</\1>", re.DOTALL)
_TABLE_ROW = re.compile(r"\| *+([^|]+)\| *+([^|]+)\|\s*$")
_TABLE_RULE = re.compile(r"\| *:?--")
_QUOTES = {'"': '"', "\u201c": "\u201d"}
_MAX_QUOTED_LINES = 20
_MAX_BLOCKS = 5  # each costs a pass over the text

LabelledValue = str | list[str]


@dataclass(frozen=True)
class Labelled:
    """The fields of a text, by their names as `name_of` gives them, and its other lines."""

    fields: dict[str, LabelledValue]
    rest: str


def labelled(text: str, names: Collection[str], other_names: Collection[str] = ()) -> Labelled:
    """Reads the fields that have one of these names. A repeated one becomes a list.

    `other_names` are not looked for in a list, where they more likely label a part of an item.
    Lines in a code block, and indented lines, start no field.
    """
    lines, fields, rest = list(_one_label_a_line(text, names)), dict[str, LabelledValue](), []
    in_code = set(code_lines(lines))
    labels = {
        number: label
        for number, line in enumerate(_rows_as_labels(lines))
        if number not in in_code and (label := _label_of(line, names, other_names))
    }
    starts = [*labels, len(lines)]
    rest += lines[: starts[0]]
    for (number, (name, inline)), end in zip(labels.items(), starts[1:], strict=True):
        below = lines[number + 1 : end]
        value, used = _inline_value(inline, below) if inline else _block_value(below)
        rest += below[used:]
        if value and name in fields:
            fields[name] = [*_as_list(fields[name]), *_as_list(value)]
        elif value:
            fields[name] = value
    return Labelled(fields, "\n".join(rest).strip())


def outermost_list(text: str) -> tuple[list[str], str, str]:
    """Returns the items of a text's first list, with the text before it and the text after."""
    lines = text.split("\n")
    first = next((n for n, line in enumerate(lines) if _ITEM.match(line)), len(lines))
    items, used = _list_at(lines[first:])
    return items, "\n".join(lines[:first]).strip(), "\n".join(lines[first + used :]).strip()


def without_quote_marks(text: str) -> str:
    """Returns a text that is one Markdown quote as a plain one."""
    is_quote = all(line.startswith(">") for line in text.split("\n") if line.strip())
    return re.sub(r"(?m)^> ?", "", text) if is_quote else text


def tags_as_labels(text: str) -> str:
    """Rewrites `<status>done</status>` as a label, and tags that are nested in one as its list."""

    def as_label(found: re.Match[str]) -> str:
        listed = [" ".join(_TAG.sub(" ", each).split()) for _, each in _TAGGED.findall(found[2])]
        if len(listed) > 1 and len({name for name, _ in _TAGGED.findall(found[2])}) > 1:
            return _TAGGED.sub(as_label, found[2])  # it is only a wrapper
        value = "".join(f"\n- {each}" for each in listed) or " ".join(found[2].split())
        return f"\n{found[1]}: {value}\n{_TAGGED.sub('', found[2]) if listed else ''}\n"

    return _TAGGED.sub(as_label, text)


def unfenced(text: str) -> Iterator[tuple[str, str]]:
    """Yields the content of the last few fenced blocks, last first, with the text around each."""
    lines = text.split("\n")
    for first, last in list(_fences(lines))[::-1][:_MAX_BLOCKS]:
        yield "\n".join(lines[first + 1 : last]), "\n".join(lines[:first] + lines[last + 1 :])


def rest_of_block(text: str) -> tuple[str, str]:
    """Splits a text that begins inside a fenced block where that block ends."""
    lines = ["```", *text.split("\n")]
    _, last = next(_fences(lines))
    return "\n".join(lines[1:last]).strip(), "\n".join(lines[last + 1 :]).strip()


def _fences(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Yields the numbers of the first and last lines of each fenced block.

    Models wrap Markdown that has code blocks in a fence of the same length, so an opening fence
    with a language counts as nested.
    """
    first = depth = 0
    for number, line in enumerate(lines):
        if not (fence := _FENCE.match(line)):
            continue
        if depth == 0:
            first, depth = number, 1
        elif line[fence.end() :].strip():
            depth += 1
        elif (depth := depth - 1) == 0:
            yield first, number
    if depth:
        yield first, len(lines)


def code_lines(lines: list[str]) -> Iterator[int]:
    for first, last in _fences(lines):
        yield from range(first, last + 1)


def _one_label_a_line(text: str, names: Collection[str]) -> Iterator[str]:
    """Yields the lines, splitting one such as `Score: 4/10 | Satisfied: no` after a short value."""
    lines = text.split("\n")
    in_code = set(code_lines(lines))
    for number, whole in enumerate(lines):
        line = whole
        while number not in in_code and (pair := _TWO_LABELS.fullmatch(line)):
            if not (_label_of(pair["first"], names, ()) and _label_of(pair["second"], names, ())):
                break
            yield pair["first"]
            line = pair["second"].removesuffix(")") if "(" in pair["between"] else pair["second"]
        yield line


def _rows_as_labels(lines: list[str]) -> Iterator[str]:
    """Yields the lines, with a table's row such as `| Score | 7 |` as `Score: 7`."""
    for line, below in zip(lines, [*lines[1:], ""], strict=True):
        row = None if _TABLE_RULE.match(below) else _TABLE_ROW.match(line)
        yield f"{row[1].strip()}: {row[2]}" if row else line


def _label_of(
    line: str, names: Collection[str], other_names: Collection[str]
) -> tuple[str, str] | None:
    """Returns the name and the inline value of a line that starts a field."""
    if not (found := _LABEL.match(re.sub("^ (?! )", "", line.rstrip()))):
        return None
    name, opening = name_of(found["name"]), found["opening"] or ""
    is_heading = opening.startswith("#")
    in_list = bool(opening) and not is_heading
    is_known = name in names or (name in other_names and not in_list)
    if not (is_known and (found["colon"] or is_heading or found["markup"])):
        return None
    value = found["value"] or ""
    if found["markup"] and value.count(found["markup"]) == 1:  # all of `**Status: done**` is bold
        value = value.replace(found["markup"], "")
    return name, value.strip()


def _inline_value(inline: str, below: list[str]) -> tuple[LabelledValue, int]:
    """Returns a value that starts beside its label, and how many lines below it takes."""
    used = _indented(below)
    closer = (_QUOTES | {"[": "]"}).get(inline[0])
    if closer and closer not in inline[1:]:
        ends = (n + 1 for n, line in enumerate(below[:_MAX_QUOTED_LINES]) if closer in line)
        used = max(used, next(ends, 0))
    return _scalar(inline, "".join(f"{line}\n" for line in below[:used])), used


def _indented(lines: list[str]) -> int:
    """Counts the lines up to the last of the indented ones that they begin with."""
    count = 0
    for number, line in enumerate(lines, 1):
        if line[:1].strip():
            break
        count = number if line.strip() else count
    return count


def _block_value(below: list[str]) -> tuple[LabelledValue, int]:
    """Returns the list or the paragraph under a label, and how many lines it takes."""
    blank = next((n for n, line in enumerate(below) if line.strip()), len(below))
    items, used = _list_at(below[blank:])
    if not items:
        items, used = _subsections_at(below[blank:])
    if items:
        return [flat if "\n" in flat else _unquoted(flat) for flat in items], blank + used
    ends = (n for n in range(blank, len(below)) if re.match(r"\s*$|#|---|```", below[n]))
    end = next(ends, len(below))
    return _unquoted(textwrap.dedent("\n".join(below[blank:end])).strip()), end


def _subsections_at(lines: list[str]) -> tuple[list[str], int]:
    """Works like `_list_at`, for items that have a heading of the third level or below each."""
    if not (lines and (first := re.match(r"#{3,6} ", lines[0]))):
        return [], 0
    higher = (n for n, line in enumerate(lines) if re.match(rf"#{{1,{len(first[0]) - 2}}} ", line))
    used = next(higher, len(lines))
    sections = re.split(rf"(?m)^{first[0]}(?:\d+\. )?", "\n".join(lines[:used]))
    return [each.strip() for each in sections[1:]], used


def _list_at(lines: list[str]) -> tuple[list[str], int]:
    """Returns the items of the list that the lines begin with, and how many lines it takes."""
    items: list[list[str]] = []
    if not (lines and (first := _ITEM.match(lines[0]))):
        return [], 0
    indent, is_numbered, used = len(first["indent"]), lines[0].lstrip()[0].isdigit(), 0
    for number, line in enumerate(lines, 1):
        item, depth = _ITEM.match(line), len(line) - len(line.lstrip())
        if item and depth <= indent and line.lstrip()[0].isdigit() == is_numbered:
            items.append([item["text"]])
        elif item or depth > indent or not line.strip():
            items[-1].append(line)
        else:
            break
        used = number if line.strip() else used
    nested = ((head, textwrap.dedent("\n".join(tail))) for head, *tail in items)
    return [f"{head}\n{tail}".strip() for head, tail in nested], used


def _scalar(first: str, rest: str = "") -> LabelledValue:
    """Parses a value as YAML if it starts like YAML, and otherwise as plain text."""
    from vault_kit.note import parse
    from vault_kit.properties import NoteError

    if first.startswith(("'", '"', "[", "|", ">")):
        try:
            value = parse(f"---\nvalue: {first}\n{rest}---\n").properties["value"]
        except (NoteError, KeyError):
            value = None
        if isinstance(value, str):
            return value.strip()
        if isinstance(value, list) and all(isinstance(each, str) for each in value):
            return [str(each) for each in value]
        if first.startswith("[") and first.endswith("]") and first.count("[") == 1:
            return [_unquoted(each.strip()) for each in first[1:-1].split(",")]
    return _unquoted(" ".join(f"{first} {rest}".split()))


def _unquoted(text: str) -> str:
    """Removes quotes around a whole text, but not those of `"a" or "b"`."""
    closer = (_QUOTES | {"'": "'"}).get(text[:1])
    if not (closer and len(text) > 1 and text.endswith(closer)):
        return text
    inner = text[1:-1]
    closes_early = re.match(rf"[^{text[0]}{closer}]*[^\s\\{text[0]}]{closer}(?!\w)", inner)
    return text if closes_early else inner.replace('\\"', '"')


def _as_list(value: LabelledValue) -> list[str]:
    return value if isinstance(value, list) else [value]
