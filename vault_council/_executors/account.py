"""Works out which account pays for an executor's calls, and what a job is given of it."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vault_council._executors.acp_agents import owner_of
from vault_council._executors.manifest import Manifest, manifest_of
from vault_council._executors.programs import find
from vault_council._home import sign_ins_folder
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Payer
from vault_council._jobs.layout import expand
from vault_council._notes.kinds import Executor
from vault_council._sign_ins import lending
from vault_council._sign_ins.formats import Lendable
from vault_council._sign_ins.lending import SignIn
from vault_kit._note import digest

_MOVABLE_FOLDER = re.compile(r"\$\{(\w+):-[^}]*\}")


@dataclass(frozen=True)
class Account:
    paid_by: Payer = ""
    paying_variable: str = ""  # the one that holds the key or token, if any does
    variables: tuple[str, ...] = ()  # the keys and endpoints to pass on from our environment
    withheld: tuple[str, ...] = ()  # keys and tokens that our environment has, and jobs do not get
    sign_in: SignIn | None = None
    stored: Lendable | None = None  # what its sign-in file holds
    unreadable: str = ""  # why that file cannot be understood

    @property
    def in_keyring(self) -> bool:
        return self.sign_in is not None and self.sign_in.in_keyring

    @property
    def is_lent(self) -> bool:
        return self.sign_in is not None and not self.sign_in.in_keyring


def account_of(executor: Executor) -> Account:
    """Prefers a sign-in to an API key that only happens to be in our environment."""
    manifest = owner_of(executor)
    rules = manifest.sign_in
    if not (rules.file or rules.api_keys or rules.tokens):
        return Account()
    own_env = manifest_of(executor).env
    named = environment_for([*own_env, *executor.env], os.environ)
    stored, unreadable = _stored(manifest, named)
    has_file = bool(stored or unreadable)
    has_token = any(map(named.get, rules.tokens))
    in_keyring = not (has_file or has_token) and _is_in_keyring(manifest, named)
    own_provider = has_own_provider(manifest, named)

    variables: tuple[str, ...] = ()
    if manifest == manifest_of(executor):  # an ACP agent gets only what its note names
        variables = (*rules.api_keys, *rules.endpoints)
    if (has_file or has_token or in_keyring) and not own_provider:
        variables = _without_keys(manifest, variables, named)
    given = environment_for([*own_env, *variables, *executor.env], os.environ)

    key = next((n for n in rules.api_keys if given.get(n) and n in manifest.probe.keys), "")
    token = next(filter(given.get, rules.tokens), "")
    paid_by: Payer = ""
    if own_provider:
        paid_by = "own-provider"
    elif key or (stored and stored.is_api_key and not token):
        paid_by = "api-key"
    elif token or stored or in_keyring:
        paid_by = "subscription"
    secrets = (*rules.api_keys, *rules.tokens)
    uses_keyring = in_keyring and paid_by == "subscription"
    return Account(
        paid_by,
        "" if own_provider else key or token,
        variables,
        tuple(name for name in secrets if os.environ.get(name) and name not in given),
        _sign_in(manifest, given, uses_keyring) if has_file or uses_keyring else None,
        stored,
        unreadable,
    )


def has_own_provider(manifest: Manifest, env: Mapping[str, str]) -> bool:
    """Tells whether the CLI's own settings name a provider or a key, which needs no sign-in."""
    pattern = manifest.probe.own_provider
    return pattern is not None and any(
        _matches(pattern, setting, env) for setting in manifest.files.settings
    )


def _without_keys(
    manifest: Manifest, variables: tuple[str, ...], named: Mapping[str, str]
) -> tuple[str, ...]:
    """An endpoint that came with a key goes too, or it would be sent the subscription's token."""
    keys = manifest.sign_in.api_keys
    is_key_withheld = any(os.environ.get(key) for key in keys) and not any(map(named.get, keys))
    return () if is_key_withheld else tuple(name for name in variables if name not in keys)


def _stored(manifest: Manifest, env: Mapping[str, str]) -> tuple[Lendable | None, str]:
    """Returns what the sign-in file holds, or else why it cannot be understood."""
    rules = manifest.sign_in
    try:
        return (
            lending.read(str(expand(rules.file, env)), rules.format) if rules.file else None
        ), ""
    except ValueError as error:
        return None, str(error)


def _is_in_keyring(manifest: Manifest, env: Mapping[str, str]) -> bool:
    keyring = manifest.sign_in.keyring
    return keyring is not None and _matches(keyring.pattern, keyring.file, env)


def _matches(pattern: re.Pattern[str], file: str, env: Mapping[str, str]) -> bool:
    with suppress(OSError, ValueError):
        return bool(pattern.search(expand(file, env).read_text("utf-8")))
    return False


def _sign_in(manifest: Manifest, env: Mapping[str, str], in_keyring: bool) -> SignIn | None:
    rules = manifest.sign_in
    if sys.platform == "win32":  # lending needs symbolic links, which Windows keeps from users
        return None
    file, program = expand(rules.file, env), find(manifest.program, env)
    movable = _MOVABLE_FOLDER.match(rules.file)
    variable, root = (movable[1], expand(movable[0], env)) if movable else ("", file.parent)

    def in_mirror(template: str) -> Path | None:
        path = expand(template, {**env, variable: "/mirror"})
        return path.relative_to("/mirror") if path.is_relative_to("/mirror") else None

    arguments = rules.refresh if in_keyring else [*rules.use_file, *rules.refresh]
    conversation = in_mirror(manifest.conversation)
    return SignIn(
        file=str(file),
        template=rules.file,
        format=rules.format,
        folder=str(sign_ins_folder() / digest(str(file))),
        refresh=[program, *arguments] if program and rules.refresh else [],
        refresh_seconds=rules.refresh_seconds,
        unset_for_refresh=[*rules.api_keys, *rules.tokens],
        in_keyring=in_keyring,
        variable=variable,
        root=str(root),
        copied={
            str(expand(template, env)): str(inner)
            for template in manifest.files.copied
            if (inner := in_mirror(template))
        },
        conversations=conversation.parts[0] if conversation else "",
    )
