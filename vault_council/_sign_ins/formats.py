"""Reads each CLI's sign-in file, and decides what of it a job may have. It does no I/O."""

import base64
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

_SHORTEST_TOKEN = 16  # a shorter text would also match ordinary words in a log


@dataclass(frozen=True)
class Lendable:
    """The part of a sign-in file that jobs get."""

    content: Json
    tokens: tuple[str, ...]  # the secrets in it, to be masked
    expires_at: float | None = None
    is_api_key: bool = False


def codex(stored: Json) -> Lendable | None:
    tokens, key = stored.get("tokens"), stored.get("OPENAI_API_KEY")
    if key and (not tokens or stored.get("auth_mode") == "apikey"):
        return Lendable({"auth_mode": "apikey", "OPENAI_API_KEY": key}, (key,), is_api_key=True)
    if not tokens:
        return None
    content = _only(stored, "auth_mode", "last_refresh")
    # Without the field, Codex says that it is not logged in.
    lent_tokens = _only(tokens, "id_token", "access_token", "account_id") | {"refresh_token": ""}
    access_token = tokens["access_token"]
    return Lendable(content | {"tokens": lent_tokens}, (access_token,), _jwt_expiry(access_token))


def claude(stored: Json) -> Lendable | None:
    """Leaves out the rest of the file, which holds the sign-ins of MCP servers."""
    login = stored.get("claudeAiOauth")
    if not login or not login.get("accessToken"):
        return None
    content = {"claudeAiOauth": without_refresh_tokens(login)}
    return Lendable(content, (login["accessToken"],), _from_milliseconds(login.get("expiresAt")))


def any_json(stored: Json) -> Lendable | None:
    """Serves a CLI whose file we know too little of to find its expiry."""
    content = without_refresh_tokens(stored)
    return Lendable(content, tuple(_tokens_in(content))) if content else None


FORMATS: dict[str, Callable[[Json], Lendable | None]] = {
    "claude": claude,
    "codex": codex,
    "json": any_json,
}


def lendable(format_name: str, data: bytes) -> Lendable | None:
    """Returns None if the file holds no sign-in. Raises ValueError if it cannot be understood."""
    try:
        return FORMATS[format_name](json.loads(data))
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError("its fields are not the expected ones") from error


def without_refresh_tokens(stored: Json) -> Json:
    """Drops, at any depth, each text whose name says that it is for refreshing."""
    return {
        name: without_refresh_tokens(value) if isinstance(value, dict) else value
        for name, value in stored.items()
        if not ("refresh" in name.lower() and isinstance(value, str))
    }


def _tokens_in(stored: Json) -> Iterator[str]:
    for name, value in stored.items():
        is_secret = name.lower().endswith(("token", "key"))
        if isinstance(value, dict):
            yield from _tokens_in(value)
        elif is_secret and isinstance(value, str) and len(value) >= _SHORTEST_TOKEN:
            yield value


def _only(stored: Json, *names: str) -> Json:
    return {name: stored[name] for name in names if name in stored}


def _from_milliseconds(value: object) -> float | None:
    return value / 1000 if isinstance(value, int | float) and value else None


def _jwt_expiry(token: str) -> float | None:
    with suppress(IndexError, KeyError, TypeError, ValueError):
        claims = token.split(".")[1]
        return float(json.loads(base64.urlsafe_b64decode(claims + "=="))["exp"])
    return None
