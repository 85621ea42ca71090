"""An adapter is a TOML manifest: how to call a CLI, and which reader understands its events."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from vault_council._executors.events.outages import OutageSigns
from vault_council._executors.events.parse import DIALECTS
from vault_council._notes.kinds import Executor
from vault_council._resources import resources
from vault_council._sign_ins.formats import FORMATS
from vault_council._state.home import council_home

_PLACEHOLDER = re.compile(r"\{(\w+)\??\}")
_CONDITION = re.compile(r"\{\w+\?\}")
_PLACEHOLDERS = {
    *("model", "effort", "session", "max_turns", "args", "command", "endpoint", "context"),
    *("read_only", "web", "no_web", "local_only", "own_setup", "no_own_setup", "reply_tokens"),
    *("own_sandbox", "no_own_sandbox", "trial", "trial_url", "token_variable"),
}


class Files(BaseModel):
    """Where a CLI keeps its own things. Paths may use `~` and `${NAME:-default}`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    state: list[str] = []  # folders; in the sandbox each task has private ones in their place
    sign_in: list[str] = []  # files that jobs may write, which can lose a login; see `[sign_in]`
    settings: list[str] = []  # read-only in the sandbox, since a planted hook would outlive it
    copied: list[str] = []  # files that mix settings and state; the sandbox gets a copy


class FileMatch(BaseModel):
    """A condition that holds when the pattern is found in the file."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    file: str
    pattern: re.Pattern[str]


class Keyring(FileMatch):
    """How to tell that a CLI keeps its sign-in in the system's keyring, and how to change that."""

    fix: str
    holds: Literal["subscription", "api-key"] = "subscription"
    only_on: str = ""  # a value of `sys.platform`, if the CLI uses a keyring on that system alone


class SignInRules(BaseModel):
    """A manifest's `[sign_in]`: where the CLI keeps its login, and what else can pay for a call."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    file: str = ""
    format: str = "json"
    use_file: list[str] = []  # first arguments that make the CLI read it, and not the keyring
    refresh: list[str] = []  # arguments that make the CLI refresh it, and call no model
    refresh_seconds: float = 280  # they do so once less than this is left
    refresh_env: dict[str, str] = {}  # variables that are set for that run alone
    left_out: list[str] = []  # globs of the names beside the file that hold other secrets
    unused_if: FileMatch | None = None  # the person has chosen another way to pay
    outranks_keys: bool = False  # so a job that a key pays for is lent an empty file
    api_keys: list[str] = []  # variables that are passed on only if there is no sign-in
    endpoints: list[str] = []  # variables that are withheld whenever such a key is
    endpoint_keys: list[str] = []  # those of `api_keys` that go with an endpoint that a note sets
    tokens: list[str] = []  # variables for long-lived tokens, which a note's `env` must name
    providers: list[str] = []  # variables that lead the CLI to a provider of the person's own
    env: dict[str, list[str]] = {}  # `NAME=value`, by what pays: "file", or a variable's name
    needs_token: str = ""  # how to get a token, if only that or a provider can pay
    own_provider: re.Pattern[str] | None = None  # stricter than `probe.own_provider`: it is in use
    key_in_settings: FileMatch | None = None  # it pays if there is no sign-in
    keyring: Keyring | None = None


class ToolCall(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    tool: str
    input: dict[str, str]  # `{file}` is the path of the file to write


class TrialRules(BaseModel):
    """A manifest's `[trial]`. Its argument and variable groups lead the CLI to `{trial_url}`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str = ""  # in place of the executor's
    edit: ToolCall | str  # the CLI's tool for writing a file, or a shell command with `{file}`


class ProbeRules(BaseModel):
    """Arguments that make a CLI describe itself without calling a model, and how to read it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: list[str] = []
    sign_in: list[str] = []
    signed_in: re.Pattern[str] | None = None
    signed_out: re.Pattern[str] | None = None
    keys: list[str] = []  # variables that stand in for a sign-in
    own_provider: re.Pattern[str] | None = None  # in its settings; a sign-in may then be needless
    default_model: re.Pattern[str] | None = None  # its group serves for `{model}` in that pattern
    models: list[str] = []
    model: re.Pattern[str] | None = None  # its group is a model's name
    effort: re.Pattern[str] | None = None  # its group is an effort of the model named before it


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    program: str = ""
    module: str = ""  # a driver of our own, run with our Python in the place of a program
    vendor: str = ""
    events: str
    work: list[list[str]]
    read_only: list[list[str]] | None = None  # if absent, `work` is used
    chat: list[list[str]] = []  # for the person to go on from {session}, in another folder
    efforts: list[str] = []
    reads: list[str] = []  # which of CLAUDE.md and AGENTS.md it loads by itself
    repo_hooks: list[str] = []  # globs of a repo's files that it would run; they are not exported
    files: Files = Files()
    sign_in: SignInRules = SignInRules()
    trial: TrialRules | None = None
    own_setup: list[str] = []  # the person's skills and the like, shown to a seat that may use them
    repo_setup: list[str] = []  # globs of a repo's files that it would then run too; not exported
    conversation: str = ""  # a glob of the file that holds the one called {session}
    defaults: dict[str, str | int | bool | list[str]] = {}  # for the note that `init` writes
    env: list[str] = []  # the CLI's own variables, passed on beyond the allow-list
    cumulative: list[Literal["tokens", "cost"]] = []  # what a resumed run counts from the start
    call_env: list[list[str]] = []  # `NAME=value`, in groups like those of the argv
    wrapper: str = ""  # a script for `sh -c`, in which `"$@"` is the CLI with its arguments
    stdin: str = ""  # a line of JSON, if the CLI wants one; `{prompt}` is the prompt as a string
    outages: OutageSigns = OutageSigns()
    package: str = ""  # on npm
    install: str = ""  # the command, for a CLI that is not on npm
    login: str = ""
    probe: ProbeRules = ProbeRules()

    @property
    def variables(self) -> list[str]:
        """Returns every `env` setting that it may give a job, whichever account pays."""
        rules = self.sign_in
        return [*self.env, *rules.api_keys, *rules.endpoints, *rules.tokens]

    def uses(self, placeholder: str) -> bool:
        return placeholder in _placeholders_in(self)


# A manifest can be deleted or broken while an attempt runs, and that attempt must still end.
_GONE = Manifest(events="text", work=[["sh", "-c", "echo 'Its manifest is gone.' >&2; exit 1"]])


def manifest_of(executor: Executor) -> Manifest:
    return manifests().get(executor.adapter, _GONE)


def manifests() -> dict[str, Manifest]:
    """The built-in ones, and over them those of the person's own that can be read."""
    own = {name: found for name, found in _own().items() if isinstance(found, Manifest)}
    return _built_in() | own


def broken_manifests() -> dict[str, str]:
    """By adapter, the file and what is wrong in it."""
    return {name: found for name, found in _own().items() if isinstance(found, str)}


@cache
def _built_in() -> dict[str, Manifest]:
    files = (file for file in resources("adapters").iterdir() if file.name.endswith(".toml"))
    return {
        file.name.removesuffix(".toml"): Manifest(**tomllib.loads(file.read_text("utf-8")))
        for file in sorted(files, key=lambda file: file.name)
    }


def _own() -> dict[str, Manifest | str]:
    found = {}
    for file in sorted((council_home() / "adapters").glob("[!.]*.toml")):
        with suppress(OSError):  # an editor is replacing it
            stat = file.stat()
            found[file.stem.lower()] = _load(file, (stat.st_ctime_ns, stat.st_size, stat.st_ino))
    return found


@lru_cache(maxsize=256)
def _load(file: Path, version: object) -> Manifest | str:
    """`version` is only part of the cache's key."""
    try:
        return _checked(Manifest.model_validate(tomllib.loads(file.read_text("utf-8"))))
    except ValidationError as error:
        first = error.errors()[0]
        return f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (OSError, ValueError) as error:
        return f"{file}: {error}"


def _checked(manifest: Manifest) -> Manifest:
    if manifest.events not in ("text", *DIALECTS):
        raise ValueError(f"events: use one of text, {', '.join(DIALECTS)}")
    if manifest.sign_in.format not in FORMATS:
        raise ValueError(f"sign_in.format: use one of {', '.join(FORMATS)}")
    if manifest.trial and not manifest.uses("trial_url"):
        raise ValueError("with [trial], an argument or a variable must use {trial_url}")
    if unknown := sorted(_placeholders_in(manifest) - _PLACEHOLDERS):
        raise ValueError(f"there is no placeholder {{{unknown[0]}}}")
    if manifest.probe.default_model and manifest.probe.default_model.groups != 1:
        raise ValueError("probe.default_model needs one (group)")
    patterns = manifest.probe.model, manifest.probe.effort, manifest.outages.status
    if any(pattern and pattern.groups != 1 for pattern in patterns):
        raise ValueError("probe.model, probe.effort and outages.status each need one (group)")
    return manifest


def _placeholders_in(manifest: Manifest) -> set[str]:
    groups = (*manifest.work, *(manifest.read_only or ()), *manifest.chat, *manifest.call_env)
    return {name for group in groups for word in group for name in _PLACEHOLDER.findall(word)}


def fill(groups: Sequence[Sequence[str]], values: Mapping[str, str | Sequence[str]]) -> list[str]:
    """The argv. A group is left out when a placeholder in it has no value.

    `{name?}` is such a condition and nothing more: it adds no argument.
    """
    return [
        argument
        for group in groups
        if all(values.get(name) for word in group for name in _PLACEHOLDER.findall(word))
        for word in group
        if not _CONDITION.fullmatch(word)
        for argument in _expand(word, values)
    ]


def _expand(word: str, values: Mapping[str, str | Sequence[str]]) -> Iterator[str]:
    whole = _PLACEHOLDER.fullmatch(word)
    if whole and not isinstance(values[whole[1]], str):
        yield from values[whole[1]]
    else:
        yield _PLACEHOLDER.sub(lambda found: str(values[found[1]]), word)
