"""An adapter is a TOML manifest: how to call a CLI, and which reader understands its events."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Literal

from pydantic import BaseModel, ConfigDict

from vault_council._resources import resources

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    program: str = ""
    events: str
    work: list[list[str]]
    env: list[str] = []  # the CLI's own variables, passed on beyond the allow-list
    cumulative: list[Literal["tokens", "cost"]] = []  # what a resumed run counts from the start


@cache
def manifests() -> dict[str, Manifest]:
    files = (file for file in resources("adapters").iterdir() if file.name.endswith(".toml"))
    return {
        file.name.removesuffix(".toml"): Manifest(**tomllib.loads(file.read_text("utf-8")))
        for file in sorted(files, key=lambda file: file.name)
    }


def fill(groups: Sequence[Sequence[str]], values: Mapping[str, str | Sequence[str]]) -> list[str]:
    """The argv. A group is left out when a placeholder in it has no value."""
    return [
        argument
        for group in groups
        if all(values.get(name) for word in group for name in _PLACEHOLDER.findall(word))
        for word in group
        for argument in _expand(word, values)
    ]


def _expand(word: str, values: Mapping[str, str | Sequence[str]]) -> Iterator[str]:
    whole = _PLACEHOLDER.fullmatch(word)
    if whole and not isinstance(values[whole[1]], str):
        yield from values[whole[1]]
    else:
        yield _PLACEHOLDER.sub(lambda found: str(values[found[1]]), word)
