"""Defines the types of note properties, which accept a value in the ways that people type it."""

import re
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal

from pathspec import GitIgnoreSpec
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)

from vault_council._notes.globs import alternatives
from vault_kit.inert import printable, without_gaps
from vault_kit.links import link_targets

ID_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
Privacy = Literal["public", "internal", "local-only"]
PRIVACY_ORDER: tuple[Privacy, ...] = ("public", "internal", "local-only")
TOP_TIER = 3
IN_A_NOTE = "in a note"  # the context of validation for what was typed, and not stored by us
_MAX_TITLE = 200
_TIERS = {"cheap": 1, "low": 1, "standard": 2, "medium": 2, "strong": 3, "high": 3}
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
IDLE = 1_000_000  # the priority of work that runs only on quota that would expire; it sorts last
_PRIORITIES = {
    **dict.fromkeys(("urgent", "highest", "critical"), 1),
    "high": 2,
    **dict.fromkeys(("normal", "medium", "none"), 3),
    **dict.fromkeys(("low", "lowest"), 4),
}


class Harmless:
    """Marks a setting that takes effect without `council allow`."""


def strictest(*classes: Privacy) -> Privacy:
    return max(classes, key=PRIVACY_ORDER.index)


def may_see(clearance: Privacy, privacy: Privacy) -> bool:
    """Tells whether a reader with this clearance may see a note of this privacy class."""
    return strictest(clearance, privacy) == clearance


def one(value: Any) -> Any:
    """Unwraps a list of one item, and returns any other value unchanged."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def word(value: Any) -> Any:
    """Normalises a word to lower case, with dashes in place of spaces and underscores."""
    value = one(value)
    return re.sub(r"[\s_]+", "-", value.strip().casefold()) if isinstance(value, str) else value


def listed(value: Any) -> Any:
    """Returns a list's non-empty items, or a list of one for any other value."""
    return [item for item in value if item] if isinstance(value, list | tuple) else [value]


def read_as(type_: Any, value: Any) -> Any:
    """Returns the value as one of the types below reads it, or None if it is invalid."""
    try:
        return _adapter(type_).validate_python(value)
    except ValidationError:
        return None


@cache
def _adapter(type_: Any) -> TypeAdapter[Any]:
    return TypeAdapter(type_)


def _refuse_a_broken_list(value: Any, bullet: str = "-") -> None:
    """Raises ValueError for a list whose dashes are not followed by an ordinary space.

    YAML runs the items of such a list together into one string.
    """
    if isinstance(value, str) and re.match(bullet, value):
        raise ValueError("in a list, each dash needs an ordinary space after it")


def _many(value: Any) -> Any:
    """Accepts a list, or a single value as a list of one."""
    _refuse_a_broken_list(value, r"-[^\S ]")  # a command's argument may begin with a dash
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, dict) for item in items):
        raise ValueError("an item that holds ': ' needs quotes around it")
    return [item for item in items if item is not None]


def _separated(value: Any) -> Any:
    """Accepts a list, or a string such as `a, b`. A comma inside brackets does not split it."""
    _refuse_a_broken_list(value)
    if isinstance(value, str):
        parts = re.findall(r"(?:\{(?:[^{}]|\{[^{}]*\})*\}|\[[^\[\]]*\]|[^,])+", value)
        return [part.strip() for part in parts if part.strip()]
    return _many(value)


def _as_typed(value: Any) -> Any:
    """Rebuilds free text that YAML has parsed as a list, a mapping or a link."""
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_as_typed(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(
            f"[[{', '.join(link_targets([item]))}]]" if isinstance(item, list) else _as_typed(item)
            for item in value
        )
    return (value or "").strip()


def _title(value: Any) -> str:
    """Reads a title as one line. A placeholder such as `{{title}}`, left by a template, is none."""
    text = "" if isinstance(value, dict) else _as_typed(value)
    is_placeholder = re.fullmatch(r"\{\{.*\}\}|<%.*%>", text)
    return "" if is_placeholder else printable(" ".join(without_gaps(text).split()))[:_MAX_TITLE]


def _links(value: Any) -> list[str]:
    """Returns the targets of the links in a value, which may also be a string of task ids."""
    _refuse_a_broken_list(value)
    if isinstance(value, str) and re.fullmatch(r"T-\d+([,;\s]+T-\d+)+", value, re.IGNORECASE):
        return re.split(r"[,;\s]+", value)
    return link_targets(list(value) if isinstance(value, tuple) else value)


def _whole_note(value: Any) -> str:
    """Returns the one note that a link or a bare name stands for, without the link's label."""
    names = _links(value)
    if len(names) != 1 or isinstance(value, dict) or re.search(r"[\[\]\n]", names[0]):
        raise ValueError('name one note, as in "[[Cache design]]"')
    if "#" in str(value).partition("|")[0]:
        raise ValueError("name a whole note, without a `#` in the link")
    return names[0].partition("|")[0].strip()


def _task_id(value: Any) -> Any:
    """Validates an id, and writes `t-1` as `T-1`."""
    value = one(value)
    if not isinstance(value, str) or not ID_PATTERN.fullmatch(value.strip()):
        raise ValueError("an id is letters, digits and dashes; clear it to be given one")
    return re.sub(r"^t-(?=\d+$)", "T-", value.strip())


def _privacy(value: Any) -> Any:
    """Reads a privacy class. An unknown one is taken as the strictest."""
    return word(value) if word(value) in PRIVACY_ORDER else "local-only"


def _priority(value: Any) -> Any:
    """Reads a priority that is a word, a number, or a number such as `p1`."""
    value = word(value)
    if value == "idle":
        return IDLE
    if isinstance(value, str) and not re.fullmatch(r"p?-?\d+", value):
        if value not in _PRIORITIES:
            raise ValueError("use urgent, high, normal, low, idle, or a number (1 goes first)")
        return _PRIORITIES[value]
    return value.removeprefix("p") if isinstance(value, str) else value


def _tier(value: Any) -> Any:
    value = str(word(value))
    if value not in (*_TIERS, "1", "2", "3"):
        raise ValueError("use 1, 2 or 3; or cheap, standard or strong")
    return _TIERS.get(value, value)


def _amount(value: Any) -> Any:
    """Reads an amount that is typed as `$2.50`, `200,000` or `200k`."""
    if not isinstance(value := one(value), str):
        return value
    typed = re.sub(r"^\$|(?<=\d)[,_ ](?=\d{3}\b)", "", value.strip().lower())
    if short := re.fullmatch(r"(\d+(?:\.\d+)?) ?([km])", typed):
        return round(float(short[1]) * {"k": 1e3, "m": 1e6}[short[2]])
    return typed


def _percentage(value: Any) -> Any:
    """Reads a whole percentage such as `30` or `30%`. A word such as `off` gives 0."""
    typed = str(one(value)).strip().lower()
    if typed in ("off", "false", "no", "none"):
        return 0
    whole = re.fullmatch(r"(\d{1,3})(\.0+)?\s*(%|percent)?", typed)
    if not whole or int(whole[1]) > 100:
        raise ValueError("write a whole percentage from 0 to 100, as in 30 or 30%")
    return int(whole[1])


def _days(value: Any) -> Any:
    """Reads a number of days such as `30` or `30 days`. A word such as `off` gives None."""
    typed = str(one(value)).strip().lower()
    return None if typed in ("off", "false", "never", "none") else re.sub(r" ?d(ays?)?$", "", typed)


def _moment(value: Any) -> Any:
    """Reads an ISO time as seconds since the epoch. With no zone it is local, as in Obsidian."""
    if not isinstance(value := one(value), str):
        return value
    text = value.strip().removeprefix("[[").removesuffix("]]")  # a link to a daily note
    if date := _YEAR_FIRST.match(text):
        text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{text[date.end() :]}"
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise ValueError("write a time as 2026-01-31T17:30") from None


def _glob(pattern: str) -> str:
    """Normalises a glob, and raises ValueError if it is invalid or leaves the repo."""
    # matching slows with each wildcard
    if len(pattern) > 500 or len(re.findall(r"\*+", pattern)) > 8:
        raise ValueError("a glob may have at most 500 characters and 8 wildcards")
    pattern = re.sub(r"^(!?)\./", r"\1/", re.sub(r"\\(?=[\w*])", "/", pattern.strip()))
    if ".." in pattern.split("/"):
        raise ValueError(f"{pattern} leaves the repo; globs start at its root")
    pattern = "**" if pattern in (".", "/") else pattern
    try:
        GitIgnoreSpec.from_lines(alternatives(pattern))  # raises ValueError for most bad patterns
    except re.error:
        raise ValueError(rf"in {pattern}, write \[ for a bracket that is part of a name") from None
    return pattern


def split_gate(gate: str) -> tuple[tuple[str, ...], str]:
    """Splits a gate such as `when web/, *.ts -> npm test` into its globs and its command.

    A gate with no `when` has no globs.
    """
    limited = re.match(r"when\s+(.+?)\s*(?:->|=>|→)\s*(?=\S)", gate, re.IGNORECASE)
    if limited is None:
        return (), gate
    return tuple(map(_glob, _separated(limited[1]))), gate[limited.end() :]


def _gate(gate: str) -> str:
    """Validates a gate's `when` clause, if it has one."""
    if not split_gate(gate)[0] and re.match(r"when\s", gate, re.IGNORECASE):
        raise ValueError("write a gate for some paths as `when web/, docs/ -> command`")
    return gate


def _variables(value: Any) -> list[str]:
    """Reads an `env` as lines of `NAME` or `NAME=value`. It may be typed as `NAME: value` too."""
    _refuse_a_broken_list(value)
    lines = list[str]()
    for item in listed(value):
        if isinstance(item, dict):
            lines += (name if each is None else f"{name}={each}" for name, each in item.items())
        elif re.match(r"\w+: ", str(item)):  # Obsidian puts quotes around such an item
            lines.append(re.sub(r": +", "=", str(item), count=1))
        elif "=" in str(item):
            lines.append(str(item))
        else:
            lines += re.findall(r"[^,\s]+", str(item))
    # The message does not repeat the line, which may be a key that was pasted by mistake.
    if not all(re.fullmatch(r"[A-Za-z_]\w*\s*(=.*)?", each, re.DOTALL) for each in lines):
        raise ValueError("write each variable as NAME to pass it on, or as NAME=value")
    return list(map(_variable, lines))


def _variable(line: str) -> str:
    """Reads `NAME=value` as a `.env` file would: without quotes, and with `$OTHER` expanded."""
    line = re.sub(r"^(\w+)\s+=\s*", r"\1=", line)
    line = re.sub(r"""^(\w+=)(["'])([^"']*)\2\Z""", r"\1\3", line)
    # A job's own variables are left to its shell. Lower case is more likely part of a password.
    return re.sub(r"\$(?!PWD\b|COUNCIL_)([A-Z][A-Z0-9_]+)\b", r"${\1}", line)


def _subject(template: str) -> str:
    """Validates the placeholders in a template for commit subjects."""
    if unknown := set(re.findall(r"\{(\w*)\}", template)) - {"id", "title", "executor", "role"}:
        raise ValueError(
            f"{{{min(unknown)}}} is not one of {{id}}, {{title}}, {{executor}}, {{role}}"
        )
    return template


def _branch_prefix(prefix: str) -> str:
    """Validates a prefix, which followed by an id must be the name of a branch."""
    prefix = prefix.strip()
    is_plain = re.fullmatch(r"(\w[\w.-]*/)*(\w[\w.-]*)?", prefix) and 0 < len(prefix) <= 100
    if not is_plain or re.search(r"\.\.|\.lock/|^(refs|heads|HEAD)/", prefix):
        raise ValueError("write letters, digits, dashes and slashes, as in `ann/`")
    return prefix


def _folder(path: str) -> str:
    return path.replace("\\", "/").strip("/ ")


One = BeforeValidator(one)
AsWord = BeforeValidator(word)

Text = Annotated[str, One]
FreeText = Annotated[str, BeforeValidator(_as_typed)]
Title = Annotated[str, BeforeValidator(_title)]
Word = Annotated[str, AsWord]
Number = Annotated[int, One, Field(ge=0)]
Count = Annotated[PositiveInt, One]
MinuteCount = Annotated[PositiveFloat, One, Field(allow_inf_nan=False)]
Tokens = Annotated[int, BeforeValidator(_amount), Field(ge=0)]
Amount = Annotated[float, BeforeValidator(_amount), Field(ge=0, allow_inf_nan=False)]
Days = Annotated[Annotated[float, Field(ge=0, allow_inf_nan=False)] | None, BeforeValidator(_days)]
Percentage = Annotated[int, BeforeValidator(_percentage)]
Moment = Annotated[float, BeforeValidator(_moment)]
Tier = Annotated[int, BeforeValidator(_tier)]
Switch = Annotated[bool, One]
TaskId = Annotated[str, BeforeValidator(_task_id)]
Priority = Annotated[int, BeforeValidator(_priority)]
NotePrivacy = Annotated[Privacy, BeforeValidator(_privacy)]
# A name reaches an executor's argv without `council allow`, so it must not look like a flag.
Name = Annotated[str, One, Field(pattern=r"^(\w[\w.:/@\[\]() -]*)?$")]
# OpenRouter's aliases for the latest model of a family begin with "~".
ModelName = Annotated[str, One, Field(pattern=r"^(~?\w[\w.:/@\[\]() -]*)?$")]

Lines = Annotated[tuple[str, ...], BeforeValidator(_many)]
GateList = Annotated[tuple[Annotated[str, AfterValidator(_gate)], ...], BeforeValidator(_many)]
Variables = Annotated[tuple[str, ...], BeforeValidator(_variables)]
BranchPrefix = Annotated[str, One, AfterValidator(_branch_prefix)]
CommitSubject = Annotated[str, One, AfterValidator(_subject)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_separated)]
Globs = Annotated[tuple[Annotated[str, AfterValidator(_glob)], ...], BeforeValidator(_separated)]
Folders = Annotated[tuple[Annotated[str, AfterValidator(_folder)], ...], BeforeValidator(_many)]
Links = Annotated[tuple[str, ...], BeforeValidator(_links)]
Names = Annotated[Links, BeforeValidator(lambda v: _separated(v) if "[[" not in str(v) else v)]
Link = Annotated[str, BeforeValidator(lambda value: next(iter(_links(value)), ""))]
WholeNote = Annotated[str, BeforeValidator(_whole_note)]
