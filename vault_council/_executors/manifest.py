"""Loads adapters.

An adapter is a TOML manifest that says how to call a CLI, and which reader parses its events.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from vault_council._executors.events.outages import OutagePatterns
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
    *("schema", "schema_file"),
}


class Files(BaseModel):
    """A manifest's `[files]` table: where the CLI keeps its state, sign-in and settings.

    Paths may use `~` and `${NAME:-default}`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    state: list[str] = []  # folders; in the sandbox, each task gets private ones instead
    sign_in: list[str] = []  # files that jobs may write, which can lose a login; see `[sign_in]`
    settings: list[str] = []  # read-only in the sandbox, so that a job cannot plant a hook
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
    use_file: list[str] = []  # leading arguments that make the CLI read `file`, not the keyring
    refresh: list[str] = []  # arguments that make the CLI refresh the login without calling a model
    refresh_seconds: float = 280  # the CLI refreshes once the token has less than this left
    refresh_env: dict[str, str] = {}  # variables that are set only for the refresh
    left_out: list[str] = []  # globs of the names beside the file that hold other secrets
    unused_if: FileMatch | None = None  # if this matches, the user has chosen another way to pay
    # The CLI prefers the file to an API key, so a job that a key pays for is lent an empty file.
    outranks_keys: bool = False
    api_keys: list[str] = []  # variables that are passed on only if there is no sign-in
    endpoints: list[str] = []  # variables that are withheld whenever such a key is
    endpoint_keys: list[str] = []  # those of `api_keys` that go with an endpoint that a note sets
    tokens: list[str] = []  # variables for long-lived tokens, which a note's `env` must name
    providers: list[str] = []  # variables that point the CLI at the user's own provider
    # `NAME=value` settings, keyed by what pays: "file", or the name of a variable.
    env: dict[str, list[str]] = {}
    needs_token: str = ""  # how to get a token, if only that or a provider can pay
    # Matches settings in which the user's own provider is in use. It is stricter than
    # `probe.own_provider`.
    own_provider: re.Pattern[str] | None = None
    # a key in the settings, which pays if there is no sign-in
    key_in_settings: FileMatch | None = None
    keyring: Keyring | None = None


class ToolCall(BaseModel):
    """A call of one of the CLI's tools, which the scripted model makes in a sandbox trial."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    tool: str
    input: dict[str, str]  # `{file}` is the path of the file to write


class TrialRules(BaseModel):
    """A manifest's `[trial]` table: how to run the CLI against the scripted model.

    The manifest's argument and variable groups must point the CLI at `{trial_url}`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str = ""  # used instead of the executor's model
    edit: ToolCall | str  # the CLI's tool for writing a file, or a shell command with `{file}`


class ProbeRules(BaseModel):
    """A manifest's `[probe]` table: how to ask the CLI about itself without calling a model."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: list[str] = []
    sign_in: list[str] = []
    signed_in: re.Pattern[str] | None = None
    signed_out: re.Pattern[str] | None = None
    keys: list[str] = []  # variables that make a sign-in unnecessary
    # Matches a provider in the CLI's settings, which may make a sign-in unnecessary.
    own_provider: re.Pattern[str] | None = None
    # Matches the default model in those settings. Its group fills `{model}` in `own_provider`.
    default_model: re.Pattern[str] | None = None
    models: list[str] = []
    model: re.Pattern[str] | None = None  # its group is a model's name
    effort: re.Pattern[str] | None = None  # its group is an effort of the model named before it


class UsageRules(BaseModel):
    """A manifest's `[usage]` table: how to ask the CLI for its subscription's usage windows."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    protocol: Literal["codex", "claude", "grok", "copilot"]
    ask: list[list[str]]  # groups of arguments that make the CLI answer on standard input


class NetworkRules(BaseModel):
    """A manifest's `[network]` table: what the CLI needs under `network: restricted`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    hosts: list[str] = []  # where it reaches its vendor's models, over HTTPS
    # The names of the variables, and of the keys in its settings, that hold another model address.
    endpoint_settings: list[str] = []
    unneeded: list[str] = []  # hosts that it asks for and works without, which no report lists


class Manifest(BaseModel):
    """An adapter: how to call one CLI, read its output, and run it in the sandbox."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    program: str = ""
    module: str = ""  # one of our own drivers, run with our Python instead of a program
    vendor: str = ""
    events: str
    work: list[list[str]]
    read_only: list[list[str]] | None = None  # if absent, `work` is used
    chat: list[list[str]] = []  # arguments with which the user resumes {session} in another folder
    efforts: list[str] = []
    # A strong model, for meetings, plans and reviews. With a `*`, it is the first match among the
    # models that the CLI lists. If it is empty or nothing matches, the CLI chooses.
    seat_model: str | None = None
    reads: list[str] = []  # which of CLAUDE.md and AGENTS.md the CLI loads by itself
    # Globs of the repository's files that the CLI would run. They are not exported.
    repo_hooks: list[str] = []
    files: Files = Files()
    sign_in: SignInRules = SignInRules()
    trial: TrialRules | None = None
    network: NetworkRules = NetworkRules()
    # Paths of the user's skills and similar setup, shown to a seat that may use them.
    own_setup: list[str] = []
    # Globs of the repository's files that such a seat would run too. They are not exported.
    repo_setup: list[str] = []
    conversation: str = ""  # a glob for the file that stores the conversation {session}
    defaults: dict[str, str | int | bool | list[str]] = {}  # for the note that `init` writes
    env: list[str] = []  # the CLI's own variables, passed on beyond the allow-list
    # The figures that a resumed run reports as totals since the conversation began.
    cumulative: list[Literal["tokens", "cost"]] = []
    call_env: list[list[str]] = []  # `NAME=value`, in groups like those of the argv
    wrapper: str = ""  # a script for `sh -c`, in which `"$@"` is the CLI with its arguments
    stdin: str = ""  # a line of JSON, if the CLI wants one; `{prompt}` is the prompt as a string
    outages: OutagePatterns = OutagePatterns()
    package: str = ""  # on npm
    install: str = ""  # the command, for a CLI that is not on npm
    login: str = ""
    probe: ProbeRules = ProbeRules()
    usage: UsageRules | None = None

    @property
    def variables(self) -> list[str]:
        """Returns every `env` setting that the adapter may give a job, whichever account pays."""
        rules = self.sign_in
        return [*self.env, *rules.api_keys, *rules.endpoints, *rules.tokens]

    def uses(self, placeholder: str) -> bool:
        """Tells whether any argument or variable group contains the placeholder."""
        return placeholder in _placeholders_in(self)


# A manifest can be deleted or broken while an attempt runs, and that attempt must still end.
_GONE = Manifest(events="text", work=[["sh", "-c", "echo 'Its manifest is gone.' >&2; exit 1"]])


def manifest_of(executor: Executor) -> Manifest:
    """Returns the executor's manifest, or one whose command fails if the manifest is missing."""
    return manifests().get(executor.adapter, _GONE)


def manifests() -> dict[str, Manifest]:
    """Returns the manifests by adapter. The user's valid manifests override the built-in ones."""
    own = {name: found for name, found in _user_manifests().items() if isinstance(found, Manifest)}
    return _built_in() | own


def broken_manifests() -> dict[str, str]:
    """Returns the path and the error of each of the user's invalid manifests, by adapter."""
    return {name: found for name, found in _user_manifests().items() if isinstance(found, str)}


@cache
def _built_in() -> dict[str, Manifest]:
    files = (file for file in resources("adapters").iterdir() if file.name.endswith(".toml"))
    return {
        file.name.removesuffix(".toml"): Manifest(**tomllib.loads(file.read_text("utf-8")))
        for file in sorted(files, key=lambda file: file.name)
    }


def _user_manifests() -> dict[str, Manifest | str]:
    """Returns each of the user's manifests, or the error that it has, by adapter."""
    found = {}
    for file in sorted((council_home() / "adapters").glob("[!.]*.toml")):
        with suppress(OSError):  # an editor is replacing it
            stat = file.stat()
            found[file.stem.lower()] = _load(file, (stat.st_ctime_ns, stat.st_size, stat.st_ino))
    return found


@lru_cache(maxsize=256)
def _load(file: Path, version: object) -> Manifest | str:
    """Returns the manifest in a file, or its error.

    `version` only serves as part of the cache key.
    """
    try:
        return _checked(Manifest.model_validate(tomllib.loads(file.read_text("utf-8"))))
    except ValidationError as error:
        first = error.errors()[0]
        return f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (OSError, ValueError) as error:
        return f"{file}: {error}"


def _checked(manifest: Manifest) -> Manifest:
    """Returns the manifest, or raises ValueError for a mistake that its types cannot catch."""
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
    """Fills in the placeholders of argument groups, and returns the arguments as one list.

    A group is left out when a placeholder in it has no value. `{name?}` is only such a condition,
    and adds no argument.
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
    """Fills in one word. A word that is only a list's placeholder yields each item of the list."""
    whole = _PLACEHOLDER.fullmatch(word)
    if whole and not isinstance(values[whole[1]], str):
        yield from values[whole[1]]
    else:
        yield _PLACEHOLDER.sub(lambda found: str(values[found[1]]), word)
