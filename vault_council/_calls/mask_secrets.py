"""Masks every executor's secrets everywhere, since one can reach any job through the code."""

import os
from collections.abc import Collection
from functools import cache
from typing import TypeVar

from pydantic import BaseModel

from vault_council._executors.manifest import manifests
from vault_council._jobs.environment import secrets_in
from vault_council._notes.allowed import load_allowed
from vault_council._sign_ins.lending import lent_tokens
from vault_council._state.home import VaultHome, sign_ins_folder

Model = TypeVar("Model", bound=BaseModel)


def known_secrets(home: VaultHome) -> frozenset[str]:
    """Returns the keys that any executor of this vault may be given, and the lent tokens."""
    known, inherited = manifests(), tuple(os.environ.items())
    settings = {
        (*(known[each.adapter].variables if each.adapter in known else ()), *each.env)
        for each in load_allowed(home).executors.values()
    }
    keys = (secret for each in settings if each for secret in _secrets(each, inherited))
    return frozenset([*keys, *lent_tokens(sign_ins_folder())])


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
