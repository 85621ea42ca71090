"""An adapter is a TOML manifest: how to call a CLI, and which reader understands its events."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Literal

from pydantic import BaseModel, ConfigDict

from vault_council._resources import resources

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Files(BaseModel):
    """Where a CLI keeps its own things. Paths may use `~` and `${NAME:-default}`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    state: list[str] = []  # folders; in the sandbox each task has private ones in their place
    sign_in: list[str] = []  # files; shared with the sandbox, so that a token can be refreshed
    settings: list[str] = []  # read-only in the sandbox, since a planted hook would outlive it
    copied: list[str] = []  # files that mix settings and state; the sandbox gets a copy


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    program: str = ""
    module: str = ""  # a driver of our own, run with our Python in the place of a program
    vendor: str = ""
    events: str
    work: list[list[str]]
    read_only: list[list[str]] | None = None  # if absent, `work` is used
    efforts: list[str] = []
    reads: list[str] = []  # which of CLAUDE.md and AGENTS.md it loads by itself
    repo_hooks: list[str] = []  # globs of a repo's files that it would run; they are not exported
    files: Files = Files()
    defaults: dict[str, str | int | bool | list[str]] = {}  # for the note that `init` writes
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
