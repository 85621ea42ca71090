"""Masks the secrets of every `env` everywhere, since one can reach any job through the code."""

import os
from collections.abc import Collection, Sequence
from functools import cache
from typing import TypeVar

from pydantic import BaseModel

from vault_council._core.secrets import values_in
from vault_council._executors.manifest import manifests
from vault_council._jobs.environment import is_harmless, named_variables, secrets_in
from vault_council._notes.allowed_settings import load_allowed
from vault_council._sign_ins.lending import lent_tokens
from vault_council._state.home import VaultHome, sign_ins_folder

Model = TypeVar("Model", bound=BaseModel)


def known_secrets(home: VaultHome) -> frozenset[str]:
    """Returns the keys that any job of this vault may be given, and the lent tokens."""
    known, inherited = manifests(), tuple(os.environ.items())
    allowed = load_allowed(home)
    settings = {
        (*(known[each.adapter].variables if each.adapter in known else ()), *each.env)
        for each in allowed.executors.values()
    }
    settings |= {project.env for project in allowed.projects.values()}
    keys = (secret for each in settings if each for secret in _secrets(each, inherited))
    return frozenset([*keys, *lent_tokens(sign_ins_folder())])


def values_in_env(settings: Sequence[str]) -> set[str]:
    """Returns the values of a project's `env` to mask in the output of its commands.

    That output goes to executors, so even a value that is written in the note counts, as one in a
    `.env` file does. Such a value may be an ordinary word, and so it is not masked anywhere else.
    """
    variables = named_variables(settings, os.environ).items()
    return values_in(f"{name}={value}" for name, value in variables if not is_harmless(name, value))


def masked(record: Model, secrets: Collection[str]) -> Model:
    """Returns the record with the secrets replaced in all of its text."""
    return record.model_validate(_mask(record.model_dump(), secrets)) if secrets else record


def _mask(value: object, secrets: Collection[str]) -> object:
    if isinstance(value, str):
        for secret in sorted(secrets, key=len, reverse=True):
            value = value.replace(secret, "[secret]")
    elif isinstance(value, dict):
        return {name: _mask(each, secrets) for name, each in value.items()}
    elif isinstance(value, list | tuple):
        return [_mask(each, secrets) for each in value]
    return value


@cache
def _secrets(settings: tuple[str, ...], inherited: tuple[tuple[str, str], ...]) -> set[str]:
    return secrets_in(settings, dict(inherited))
