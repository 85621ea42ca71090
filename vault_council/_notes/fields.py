"""Property types that accept a value however people type it."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt

from vault_kit.links import link_targets

ID_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
Privacy = Literal["public", "internal", "local-only"]
PRIVACY_ORDER: tuple[Privacy, ...] = ("public", "internal", "local-only")
TOP_TIER = 3
_TIERS = {"cheap": 1, "low": 1, "standard": 2, "medium": 2, "strong": 3, "high": 3}
_PRIORITIES = {"urgent": 1, "highest": 1, "high": 2, "normal": 3, "medium": 3, "low": 4}


class Harmless:
    """Marks a setting that takes effect without `council allow`."""


def strictest(*classes: Privacy) -> Privacy:
    return max(classes, key=PRIVACY_ORDER.index)


def may_see(clearance: Privacy, privacy: Privacy) -> bool:
    return strictest(clearance, privacy) == clearance


def one(value: Any) -> Any:
    """One value is as good as a list of one."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def word(value: Any) -> Any:
    value = one(value)
    return re.sub(r"[\s_]+", "-", value.strip().casefold()) if isinstance(value, str) else value


def listed(value: Any) -> Any:
    return [item for item in value if item] if isinstance(value, list | tuple) else [value]


def _refuse_a_broken_list(value: Any, bullet: str = "-") -> None:
    """Without a plain space after each dash, YAML runs the items together into one text."""
    if isinstance(value, str) and re.match(bullet, value):
        raise ValueError("in a list, each dash needs an ordinary space after it")


def _many(value: Any) -> Any:
    _refuse_a_broken_list(value, r"-[^\S ]")  # a command's argument may begin with a dash
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, dict) for item in items):
        raise ValueError("an item that holds ': ' needs quotes around it")
    return [item for item in items if item is not None]


def _separated(value: Any) -> Any:
    """`a, b` on one line is a list of two."""
    _refuse_a_broken_list(value)
    if isinstance(value, str):
        parts = re.findall(r"(?:\{[^{}]*\}|\[[^\[\]]*\]|[^,])+", value)
        return [part.strip() for part in parts if part.strip()]
    return _many(value)


def _as_typed(value: Any) -> Any:
    """Free text, which YAML may have taken for a list or a link."""
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_as_typed(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(
            f"[[{', '.join(link_targets([item]))}]]" if isinstance(item, list) else _as_typed(item)
            for item in value
        )
    return (value or "").strip()


def _links(value: Any) -> list[str]:
    _refuse_a_broken_list(value)
    if isinstance(value, str) and re.fullmatch(r"T-\d+([,;\s]+T-\d+)+", value, re.IGNORECASE):
        return re.split(r"[,;\s]+", value)
    return link_targets(list(value) if isinstance(value, tuple) else value)


def _task_id(value: Any) -> Any:
    value = one(value)
    if not isinstance(value, str) or not ID_PATTERN.fullmatch(value.strip()):
        raise ValueError("an id is letters, digits and dashes; clear it to be given one")
    return re.sub(r"^t-(?=\d+$)", "T-", value.strip())


def _privacy(value: Any) -> Any:
    return word(value) if word(value) in PRIVACY_ORDER else "local-only"


def _priority(value: Any) -> Any:
    value = word(value)
    if isinstance(value, str) and not re.fullmatch(r"p?-?\d+", value):
        if value not in _PRIORITIES:
            raise ValueError("use urgent, high, normal, low, or a number (1 goes first)")
        return _PRIORITIES[value]
    return value.removeprefix("p") if isinstance(value, str) else value


def _tier(value: Any) -> Any:
    value = str(word(value))
    if value not in (*_TIERS, "1", "2", "3"):
        raise ValueError("use 1, 2 or 3; or cheap, standard or strong")
    return _TIERS.get(value, value)


def _amount(value: Any) -> Any:
    """`$2.50`, `200,000` and `200k`, as people type them."""
    if not isinstance(value := one(value), str):
        return value
    typed = re.sub(r"^\$|(?<=\d)[,_ ](?=\d{3}\b)", "", value.strip().lower())
    if short := re.fullmatch(r"(\d+(?:\.\d+)?) ?([km])", typed):
        return round(float(short[1]) * {"k": 1e3, "m": 1e6}[short[2]])
    return typed


def _days(value: Any) -> Any:
    typed = str(one(value)).strip().lower()
    return None if typed in ("off", "false", "never", "none") else re.sub(r" ?d(ays?)?$", "", typed)


def _moment(value: Any) -> Any:
    """Seconds since the epoch. A time with no zone is local, as it is in Obsidian."""
    if not isinstance(value := one(value), str):
        return value
    try:
        return datetime.fromisoformat(value.strip()).timestamp()
    except (ValueError, OverflowError):
        raise ValueError("write a time as 2026-01-31T17:30") from None


def _glob(pattern: str) -> str:
    if len(pattern) > 500 or len(re.findall(r"\*+", pattern)) > 8:  # each multiplies the matching
        raise ValueError("a glob may have at most 500 characters and 8 wildcards")
    pattern = re.sub(r"^(!?)\./", r"\1/", re.sub(r"\\(?=[\w*])", "/", pattern.strip()))
    if ".." in pattern.split("/"):
        raise ValueError(f"{pattern} leaves the repo; globs start at its root")
    pattern = "**" if pattern in (".", "/") else pattern
    try:
        GitIgnoreSpec.from_lines([pattern])  # raises ValueError for most bad patterns
    except re.error:
        raise ValueError(rf"in {pattern}, write \[ for a bracket that is part of a name") from None
    return pattern


def when_and_what(gate: str) -> tuple[tuple[str, ...], str]:
    """A gate's globs and command: `when web/, *.ts -> npm test`. Most have no globs."""
    limited = re.match(r"when\s+(.+?)\s*(?:->|=>|→)\s*(?=\S)", gate, re.IGNORECASE)
    if limited is None:
        return (), gate
    return tuple(map(_glob, _separated(limited[1]))), gate[limited.end() :]


def _gate(gate: str) -> str:
    if not when_and_what(gate)[0] and re.match(r"when\s", gate, re.IGNORECASE):
        raise ValueError("write a gate for some paths as `when web/, docs/ -> command`")
    return gate


def _subject(template: str) -> str:
    if unknown := set(re.findall(r"\{(\w*)\}", template)) - {"id", "title", "executor", "role"}:
        raise ValueError(
            f"{{{min(unknown)}}} is not one of {{id}}, {{title}}, {{executor}}, {{role}}"
        )
    return template


def _folder(path: str) -> str:
    return path.replace("\\", "/").strip("/ ")


One = BeforeValidator(one)
AsWord = BeforeValidator(word)

Text = Annotated[str, One]
FreeText = Annotated[str, BeforeValidator(_as_typed)]
Word = Annotated[str, AsWord]
Number = Annotated[int, One, Field(ge=0)]
Count = Annotated[PositiveInt, One]
MinuteCount = Annotated[PositiveFloat, One, Field(allow_inf_nan=False)]
Tokens = Annotated[int, BeforeValidator(_amount), Field(ge=0)]
Amount = Annotated[float, BeforeValidator(_amount), Field(ge=0, allow_inf_nan=False)]
Days = Annotated[Annotated[float, Field(ge=0, allow_inf_nan=False)] | None, BeforeValidator(_days)]
Moment = Annotated[float, BeforeValidator(_moment)]
Tier = Annotated[int, BeforeValidator(_tier)]
Switch = Annotated[bool, One]
TaskId = Annotated[str, BeforeValidator(_task_id)]
Priority = Annotated[int, BeforeValidator(_priority)]
NotePrivacy = Annotated[Privacy, BeforeValidator(_privacy)]
# These reach an executor's argv without `allow`, so they can never look like a flag.
Name = Annotated[str, One, Field(pattern=r"^(\w[\w.:/@\[\]() -]*)?$")]

Lines = Annotated[tuple[str, ...], BeforeValidator(_many)]
GateList = Annotated[tuple[Annotated[str, AfterValidator(_gate)], ...], BeforeValidator(_many)]
CommitSubject = Annotated[str, One, AfterValidator(_subject)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_separated)]
Globs = Annotated[tuple[Annotated[str, AfterValidator(_glob)], ...], BeforeValidator(_separated)]
Folders = Annotated[tuple[Annotated[str, AfterValidator(_folder)], ...], BeforeValidator(_many)]
Links = Annotated[tuple[str, ...], BeforeValidator(_links)]
Names = Annotated[Links, BeforeValidator(lambda v: _separated(v) if "[[" not in str(v) else v)]
Link = Annotated[str, BeforeValidator(lambda value: next(iter(_links(value)), ""))]
