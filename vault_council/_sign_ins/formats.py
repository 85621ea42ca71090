"""Reads each CLI's sign-in file, and decides what of it a job may have. It does no I/O."""

import base64
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

Json = dict[str, Any]

_SHORTEST_TOKEN = 16  # a shorter text would also match ordinary words in a log
_COMMENT_LINE = re.compile(rb"(?m)^[ \t]*//.*$")  # Copilot puts some at the top of its file
_GROK_API_KEY = "xai::api_key"
_OPENCODE_EARLY_SECONDS = {"xai": 120}  # it refreshes any other token only once that has expired


@dataclass(frozen=True)
class Needs:
    """What one executor needs of a sign-in file."""

    provider: str = ""  # of its model, in a file with several; empty if that is not known
    named: tuple[str, ...] = ()  # the entries of such a file that its note asks for
    nothing: bool = False  # a key pays, and the CLI would use the sign-in if it saw one


@dataclass(frozen=True)
class Lendable:
    """The part of a sign-in file that jobs get."""

    content: Json
    tokens: tuple[str, ...]  # the secrets in it, to be masked
    expires_at: float | None = None
    is_api_key: bool = False
    holds_login: bool = True  # if not, the copy only keeps the CLI away from the real file

    # For a file with several providers:
    is_mixed: bool = False  # it has keys and subscriptions, and either may pay
    refresh_from: Mapping[str, float] | None = None  # by provider, when the CLI will refresh
    kept_back: tuple[str, ...] = ()  # long-lived tokens that it needs, and has not asked for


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


def gemini(stored: Json) -> Lendable | None:
    """Leaves out the expiry too, since Gemini would give up five minutes before it."""
    if not stored.get("access_token"):
        return None
    content = _only(stored, "access_token", "token_type", "scope")
    expires_at = _from_milliseconds(stored.get("expiry_date"))
    return Lendable(content, (stored["access_token"],), expires_at)


def grok(stored: Json) -> Lendable | None:
    """Leaves out a key that lies beside a login, since Grok falls back to one without a word."""
    entries = {name: entry for name, entry in stored.items() if entry.get("key")}
    logins = {name: entry for name, entry in entries.items() if name != _GROK_API_KEY}
    lent = logins or entries
    if not lent:
        return None
    expiries = (_from_rfc_3339(entry.get("expires_at")) for entry in logins.values())
    return Lendable(
        without_refresh_tokens(lent),  # Grok would send a blank one, and then delete the file
        tuple(entry["key"] for entry in lent.values()),
        max(filter(None, expiries), default=None),  # an older login is one that it no longer uses
        is_api_key=not logins,
    )


def opencode(stored: Json, needs: Needs) -> Lendable:
    """Lends the entry of the model's provider, or else all; and a long-lived token if named."""
    needed = [name for name in stored if needs.provider in ("", name)]
    kept_back = [
        name for name in needed if name not in needs.named and _is_long_lived(name, stored[name])
    ]
    paying = [name for name in needed if name not in kept_back]
    content = {name: entry for name, entry in stored.items() if name in (*paying, *needs.named)}
    expiries = {}
    for name, entry in content.items():
        if "refresh" in entry and not _is_long_lived(name, entry):
            content[name] = entry | {"refresh": ""}  # without the field, it ignores the entry
            expiries[name] = entry["expires"] / 1000
    kinds = {stored[name]["type"] for name in paying}
    fields = ("access", "refresh", "key", "token")
    secrets = (text for entry in content.values() for text in _only(entry, *fields).values())
    return Lendable(
        content,
        tuple(dict.fromkeys(text for text in secrets if len(text) >= _SHORTEST_TOKEN)),
        max(expiries.values(), default=None),
        is_api_key=kinds == {"api"},
        holds_login=bool(paying),
        is_mixed=len(kinds) > 1,
        refresh_from={
            name: at - _OPENCODE_EARLY_SECONDS.get(name, 0) for name, at in expiries.items()
        },
        kept_back=tuple(kept_back),
    )


def _is_long_lived(provider: str, entry: Json) -> bool:
    """Tells whether an entry of OpenCode's is a token that is never refreshed."""
    if entry["type"] == "oauth":  # for GitHub, `refresh` is the token that requests are sent with
        return provider.startswith("github-copilot") or entry["refresh"] == entry["access"]
    return bool(entry["type"] == "wellknown")


def copilot(stored: Json) -> Lendable:
    """Leaves out every token, since none of them expires. The rest of the file is settings."""
    content = {
        name: value
        for name, value in stored.items()
        if "token" not in name.lower() or isinstance(value, bool)
    }
    return Lendable(content, (), holds_login=False)


def cursor(stored: Json) -> Lendable | None:
    if not (token := stored.get("accessToken")):
        return None
    # We have not seen whether it accepts a file without the field, so that holds a useless text.
    content = {"accessToken": token, "refreshToken": "withheld"}
    return Lendable(content, (token,), _jwt_expiry(token))


def antigravity(stored: Json) -> Lendable | None:
    token = stored.get("token")
    if not token or not token.get("access_token"):
        return None
    content = _only(stored, "auth_method")
    content["token"] = _only(token, "access_token", "token_type", "expiry")
    return Lendable(content, (token["access_token"],), _from_rfc_3339(token.get("expiry")))


def any_json(stored: Json) -> Lendable | None:
    """Serves a CLI whose file we know too little of to find its expiry."""
    content = without_refresh_tokens(stored)
    return Lendable(content, tuple(_tokens_in(content))) if content else None


_ONE_ACCOUNT: dict[str, Callable[[Json], Lendable | None]] = {
    "antigravity": antigravity,
    "claude": claude,
    "codex": codex,
    "copilot": copilot,
    "cursor": cursor,
    "gemini": gemini,
    "grok": grok,
    "json": any_json,
}
BY_PROVIDER: dict[str, Callable[[Json, Needs], Lendable]] = {"opencode": opencode}
FORMATS = sorted([*_ONE_ACCOUNT, *BY_PROVIDER])


def lendable(format_name: str, data: bytes, needs: Needs | None = None) -> Lendable | None:
    """Returns None if the file holds no sign-in. Raises ValueError if it cannot be understood."""
    needs = needs or Needs()
    if needs.nothing:
        return Lendable({}, (), holds_login=False)
    try:
        stored = json.loads(_COMMENT_LINE.sub(b"", data))
        if not isinstance(stored, dict):
            raise TypeError("it is no object")
        if format_name in BY_PROVIDER:
            found: Lendable | None = BY_PROVIDER[format_name](stored, needs)
        else:
            found = _ONE_ACCOUNT[format_name](stored)
        if found and not all(isinstance(token, str) for token in found.tokens):
            raise TypeError("a token is no text")
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError) as error:
        raise ValueError("its fields are not the expected ones") from error
    return found


def without_refresh_tokens(stored: Json) -> Json:
    """Drops, at any depth, each text whose name says that it is for refreshing."""
    return {
        name: _cleaned(value)
        for name, value in stored.items()
        if not ("refresh" in name.lower() and isinstance(value, str))
    }


def _cleaned(value: object) -> object:
    if isinstance(value, list):
        return [_cleaned(each) for each in value]
    return without_refresh_tokens(value) if isinstance(value, dict) else value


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


def _from_rfc_3339(value: object) -> float | None:
    with suppress(ValueError):
        return datetime.fromisoformat(str(value)).timestamp()
    return None


def _jwt_expiry(token: str) -> float | None:
    with suppress(IndexError, KeyError, TypeError, ValueError):
        claims = token.split(".")[1]
        return float(json.loads(base64.urlsafe_b64decode(claims + "=="))["exp"])
    return None
