"""Works out which account pays for an executor's calls, and what a job is given of it."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vault_council._executors.cli_behind_acp import owner_of
from vault_council._executors.find_program import find
from vault_council._executors.manifest import FileMatch, Keyring, Manifest, manifest_of
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Payer
from vault_council._jobs.sandbox.layout import expand
from vault_council._notes.kinds import Executor
from vault_council._sign_ins import lending
from vault_council._sign_ins.formats import BY_PROVIDER, Lendable, Needs
from vault_council._sign_ins.lending import SignIn
from vault_council._state.home import sign_ins_folder
from vault_kit.note import digest

# In an executor note's `env`, this names more entries of the sign-in file to lend to jobs.
LEND_VARIABLE = "COUNCIL_LEND"

_MOVABLE_FOLDER = re.compile(r"\$\{(\w+):-[^}]*\}")


@dataclass(frozen=True)
class Account:
    """The account that pays for an executor's calls, and the parts of it that a job receives."""

    paid_by: Payer = ""
    paying_variable: str = ""  # the variable that holds the key or token, if any does
    variables: tuple[str, ...] = ()  # the key and endpoint variables to pass on to jobs
    withheld: tuple[str, ...] = ()  # key and token variables that are set but not passed on
    sign_in: SignIn | None = None
    stored: Lendable | None = None  # the lendable contents of the CLI's sign-in file
    unreadable: str = ""  # why the sign-in file cannot be parsed
    settings: tuple[str, ...] = ()  # `NAME=value` settings that make the CLI use this account
    # The long-lived entries of the sign-in file that the note does not name. This is set only if
    # the file holds no other login.
    kept_back: tuple[str, ...] = ()

    @property
    def in_keyring(self) -> bool:
        return self.sign_in is not None and self.sign_in.in_keyring

    @property
    def is_lent(self) -> bool:
        """Tells whether jobs get a copy of the sign-in file, as opposed to using the keyring."""
        return self.sign_in is not None and not self.sign_in.in_keyring


def account_of(executor: Executor) -> Account:
    """Returns the account that pays for the executor's calls.

    A sign-in is preferred to an API key that only happens to be in our environment.
    """
    manifest = owner_of(executor)
    rules = manifest.sign_in
    if not (rules.file or rules.api_keys or rules.tokens):
        return Account()
    own_env = manifest_of(executor).env
    named = environment_for([*own_env, *executor.env], os.environ)
    needs = _needs(manifest, executor.model, named)
    found, unreadable = _stored(manifest, named, needs)
    stored = found if found and found.holds_login else None
    has_login = bool(stored or unreadable or any(map(named.get, rules.tokens)))
    keyring = None if has_login else _keyring_in_use(manifest, named)
    has_subscription = has_login or (keyring is not None and keyring.holds == "subscription")
    own_provider = _uses_own_provider(manifest, named, executor.model)

    variables: tuple[str, ...] = ()
    if manifest == manifest_of(executor):  # an ACP agent gets only what its note names
        variables = (*rules.api_keys, *rules.endpoints)
    if has_subscription and not own_provider:
        variables = _without_keys(manifest, variables, named)
    elif keyring:  # the CLI's settings choose a key, which a shell variable must not overrule
        variables = tuple(name for name in variables if name not in rules.providers)
    given = environment_for([*own_env, *variables, *executor.env], os.environ)

    payer = (
        _PaymentMethod("own-provider") if own_provider else _payer(manifest, given, stored, keyring)
    )
    if payer.variable and rules.outranks_keys:
        needs = replace(needs, nothing=True)
    has_copy = found or unreadable or payer.in_keyring
    secrets = (*rules.api_keys, *rules.tokens)
    return Account(
        payer.kind,
        "" if payer.kind == "own-provider" else payer.variable,
        variables,
        tuple(name for name in secrets if os.environ.get(name) and name not in given),
        _sign_in(manifest, given, payer.in_keyring, needs) if has_copy else None,
        stored,
        unreadable,
        tuple(rules.env.get(payer.variable or ("file" if stored and not own_provider else ""), ())),
        found.kept_back if found and not stored else (),
    )


def has_own_provider(manifest: Manifest, env: Mapping[str, str], model: str = "") -> bool:
    """Tells whether the CLI's own settings name a provider or a key, which needs no sign-in."""
    questions = manifest.probe
    if questions.own_provider is None:
        return False
    texts = [_text_of(setting, env) for setting in manifest.files.settings]
    if not model and questions.default_model:
        model = next(iter(questions.default_model.findall("\n".join(texts))), "")
    pattern = questions.own_provider.pattern.replace("{model}", re.escape(model))
    return any(re.search(pattern, text) for text in texts if text)


@dataclass(frozen=True)
class _PaymentMethod:
    """How a call is paid for, and where the credential is kept."""

    kind: Payer = ""
    variable: str = ""
    in_keyring: bool = False


def _payer(
    manifest: Manifest, given: Mapping[str, str], stored: Lendable | None, keyring: Keyring | None
) -> _PaymentMethod:
    """Returns the first of the ways to pay that a job with these variables has."""
    rules = manifest.sign_in
    for name in rules.providers:
        if given.get(name, "").lower() not in ("", "0", "false"):
            return _PaymentMethod("own-provider", name)
    for name in rules.api_keys:
        if given.get(name) and name in manifest.probe.keys:
            return _PaymentMethod("api-key", name)
    for name in rules.tokens:
        if given.get(name):
            return _PaymentMethod("subscription", name)
    if stored and stored.is_mixed:
        return _PaymentMethod()
    if stored:
        return _PaymentMethod("api-key" if stored.is_api_key else "subscription")
    if _file_matches(rules.key_in_settings, given):
        return _PaymentMethod("api-key")
    return _PaymentMethod(keyring.holds, in_keyring=True) if keyring else _PaymentMethod()


def _needs(manifest: Manifest, model: str, env: Mapping[str, str]) -> Needs:
    """Returns which entries a job needs from a sign-in file that holds several providers."""
    if manifest.sign_in.format not in BY_PROVIDER:
        return Needs()
    provider = model.partition("/")[0] if "/" in model else ""
    return Needs(provider, tuple(env.get(LEND_VARIABLE, "").split()))


def _without_keys(
    manifest: Manifest, variables: tuple[str, ...], named: Mapping[str, str]
) -> tuple[str, ...]:
    """Returns the variables without the API keys, for an executor that has a subscription.

    An endpoint that came with a key is dropped too, or it would be sent the subscription's token.
    """
    rules = manifest.sign_in
    keys = rules.api_keys
    if any(map(named.get, rules.endpoints)):  # the note asks for a gateway, and so for its key
        return tuple(name for name in variables if name in rules.endpoint_keys)
    is_key_withheld = any(os.environ.get(key) for key in keys) and not any(map(named.get, keys))
    return () if is_key_withheld else tuple(name for name in variables if name not in keys)


def _stored(
    manifest: Manifest, env: Mapping[str, str], needs: Needs
) -> tuple[Lendable | None, str]:
    """Returns what the sign-in file holds, or else why it cannot be understood."""
    rules = manifest.sign_in
    if not rules.file or _file_matches(rules.unused_if, env):
        return None, ""
    try:
        return lending.read(str(expand(rules.file, env)), rules.format, needs), ""
    except ValueError as error:
        return None, str(error)


def _keyring_in_use(manifest: Manifest, env: Mapping[str, str]) -> Keyring | None:
    """Returns the manifest's keyring rules, if the CLI keeps its sign-in in the keyring here."""
    keyring = manifest.sign_in.keyring
    is_used_here = keyring is not None and keyring.only_on in ("", sys.platform)
    return keyring if is_used_here and _file_matches(keyring, env) else None


def _uses_own_provider(manifest: Manifest, env: Mapping[str, str], model: str) -> bool:
    """Tells whether the CLI's settings send its calls to a provider that the user set up."""
    if (pattern := manifest.sign_in.own_provider) is None:
        return has_own_provider(manifest, env, model)
    return any(pattern.search(_text_of(setting, env)) for setting in manifest.files.settings)


def _file_matches(condition: FileMatch | None, env: Mapping[str, str]) -> bool:
    return condition is not None and bool(condition.pattern.search(_text_of(condition.file, env)))


def _text_of(file: str, env: Mapping[str, str]) -> str:
    with suppress(OSError, ValueError):
        return expand(file, env).read_text("utf-8")
    return ""


def _sign_in(
    manifest: Manifest, env: Mapping[str, str], in_keyring: bool, needs: Needs
) -> SignIn | None:
    """Describes how to lend and refresh the CLI's sign-in, or returns None on Windows."""
    rules = manifest.sign_in
    if sys.platform == "win32":  # lending needs symbolic links, which Windows restricts
        return None
    file, program = expand(rules.file, env), find(manifest.program, env)
    movable = _MOVABLE_FOLDER.match(rules.file)
    variable, root = (movable[1], expand(movable[0], env)) if movable else ("", file.parent)

    def in_mirror(template: str) -> Path | None:
        """Returns the path relative to the CLI's movable folder, or None if it is outside."""
        path = expand(template, {**env, variable: "/mirror"})
        return path.relative_to("/mirror") if path.is_relative_to("/mirror") else None

    arguments = rules.refresh if in_keyring else [*rules.use_file, *rules.refresh]
    conversation = in_mirror(manifest.conversation)
    # Executors that need different parts of one file each get a copy of their own.
    identity = str(file) if needs == Needs() else f"{file} {needs}"
    return SignIn(
        file=str(file),
        template=rules.file,
        format=rules.format,
        folder=str(sign_ins_folder() / digest(identity)),
        refresh=[program, *arguments] if program and rules.refresh else [],
        refresh_seconds=rules.refresh_seconds,
        unset_for_refresh=[*rules.api_keys, *rules.tokens],
        refresh_env=rules.refresh_env,
        in_keyring=in_keyring,
        provider=needs.provider,
        named=needs.named,
        lends_nothing=needs.nothing,
        variable=variable,
        root=str(root),
        copied={
            str(expand(template, env)): str(inner)
            for template in manifest.files.copied
            if (inner := in_mirror(template))
        },
        conversations=conversation.parts[0] if conversation else "",
        left_out=rules.left_out,
    )
