"""Lists the settings of each tool that are known to be harmless. Jobs are given no others."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from vault_council._jobs.sandbox import settings_formats as formats
from vault_council._jobs.sandbox.settings_formats import Format, ParsedSettings

# A rule is either a function that cleans a value, or a mapping from key patterns to rules.
Rule = Callable[[str], str] | Mapping[str, "Rule"]

_WITHHELD = "withheld"
_URL = re.compile(r"""[a-z][a-z0-9+.-]*://[^\s"']+""", re.IGNORECASE)
_ADDRESS = re.compile(
    r"""(?P<scheme>[a-z][a-z0-9+.-]*://)?
    ([^/:]*:(?!\d*/|:).*@ | [^/]*@)?  # the user, and a password that may hold any character
    (?P<host>[^/?\#]*)
    (?P<path>[^?\#]*)
    .*  # the query and the fragment""",
    re.VERBOSE | re.IGNORECASE,
)
_ORDINARY_WORD = re.compile(
    r"(([a-z]{1,16}|[A-Z]{1,4})|([A-Za-z][a-z]{1,15})([A-Z][a-z]{2,15})*)\d{0,4}|\d{0,10}|PyPI"
)
_BEFORE_A_TOKEN = ("t", "auth", "token")


def address(text: str) -> str:
    """Returns the addresses in a text without their users, passwords, queries and tokens."""
    return re.sub(r"\S+", lambda found: _one_address(found[0]), text)


def _one_address(text: str) -> str:
    """Returns one address without its credentials, or any path segment that could be a token."""
    parts = _ADDRESS.fullmatch(text)
    assert parts  # each part may be empty
    folders = [parts["host"], *parts["path"].split("/")[1:]]
    kept = folders[:1]
    for before, folder in pairwise(folders):
        if folder and before in _BEFORE_A_TOKEN:
            if before == "t":  # conda's channel has the same address without `/t/TOKEN`
                kept.pop()
            else:
                kept.append(_WITHHELD)
        elif all(map(_ORDINARY_WORD.fullmatch, re.split(r"[-_.+@~]", folder))):
            kept.append(folder)
        else:
            # The address itself is kept, or the tool would ask a public registry for a private
            # package.
            kept.append(_WITHHELD)
    return (parts["scheme"] or "") + "/".join(kept)


def _address_list(text: str) -> str:
    """Cleans a list of addresses in Go's format, which separates them with commas or bars."""
    return "".join(map(address, re.split(r"([,|])(?=https?://|direct$|off$)", text)))


def plain(text: str) -> str:
    """Returns a switch, a version or a path as it is, with any URL in it cleaned."""
    return _URL.sub(lambda found: _one_address(found[0]), text)


def kept_of(value: Any, rule: Rule) -> Any:
    """Returns the harmless part of a value, or None if it has none."""
    if isinstance(value, list):
        items = (kept_of(item, rule) for item in value if not isinstance(item, list))
        return [item for item in items if item is not None]
    if isinstance(value, dict):
        return None if callable(rule) else _kept_keys(value, rule)
    if not callable(rule):
        # Some tables have a short form, as in `node = "22"` for `node = {version = "22"}`.
        return kept_of(value, rule[""]) if "" in rule else None
    if isinstance(value, str):
        return None if "\n" in value.strip() else rule(value)
    return value if isinstance(value, bool | int | float) else None


def _kept_keys(table: Mapping[Any, Any], rules: Mapping[str, Rule]) -> ParsedSettings:
    """Returns the harmless part of a table. A key that no rule matches is dropped."""
    kept = {}
    for key, value in table.items():
        if not isinstance(key, str) or plain(key) != key:
            continue
        rule = next((rule for keys, rule in rules.items() if re.fullmatch(keys, key)), None)
        if rule and (part := kept_of(value, rule)) is not None:
            kept[key] = part
    return kept


@dataclass(frozen=True, eq=False)
class HarmlessSettings:
    """The format of a tool's settings, and the rules for what is kept of them."""

    format: Format
    rules: Mapping[str, Rule]

    def read(self, text: str) -> ParsedSettings:
        """Returns the harmless settings. A text that cannot be read has none."""
        try:
            settings = self.format.read(text)
        except (ValueError, RecursionError):
            return {}
        return _kept_keys(settings, self.rules) if isinstance(settings, dict) else {}

    def is_clean(self, text: str) -> bool:
        """Returns whether cleaning would keep every word, so that not even a comment is lost."""
        cleaned = self.format.write(self.read(text))
        return set(re.findall(r"\w+", text)) <= set(re.findall(r"\w+", cleaned))


def _any_of(names: str) -> str:
    """Returns a regular expression that matches any of these space-separated patterns."""
    return "|".join(names.split())


_ANY = ".+"
_NPM_RULES: Mapping[str, Rule] = {
    _any_of(r"(@[\w.-]+:)?registry (https?-)?proxy disturl [\w-]+[_-]mirror"): address,
    _any_of(
        """no-?proxy strict-ssl cafile prefix globalconfig python script-shell loglevel progress
        fund audit audit-level update-notifier ignore-scripts ignore-engines engine-strict omit
        include legacy-peer-deps strict-peer-deps strict-peer-dependencies auto-install-peers
        save save-exact save-prefix package-lock lockfile-version install-strategy install-links
        node-linker shamefully-hoist offline prefer-offline prefer-online maxsockets before
        min-release-age minimum-release-age replace-registry-host network-timeout
        network-concurrency fetch-(retries|timeout|retry-(factor|mintimeout|maxtimeout))"""
    ): plain,
}
NPM = HarmlessSettings(formats.LINES, _NPM_RULES)
YARN = HarmlessSettings(formats.YARN, _NPM_RULES)
YARN_BERRY = HarmlessSettings(
    formats.YAML,
    {
        "npmRegistryServer|https?Proxy": address,
        "npmScopes": {_ANY: {"npmRegistryServer": address}},
        _any_of(
            """nodeLinker enable(Telemetry|GlobalCache|Scripts|StrictSsl|ImmutableInstalls)
            httpsCaFilePath caFilePath httpTimeout httpRetry networkConcurrency
            unsafeHttpWhitelist npmMinimalAgeGate"""
        ): plain,
    },
)
PIP = HarmlessSettings(
    formats.PIP,
    {
        "global|install|download|wheel": {
            "index|index-url|extra-index-url|find-links|proxy": address,
            _any_of(
                """trusted-host cert timeout default-timeout retries no-index pre prefer-binary
                only-binary no-binary no-cache-dir require-virtualenv require-hashes user
                break-system-packages disable-pip-version-check root-user-action progress-bar"""
            ): plain,
        }
    },
)
_UV_RULES: Mapping[str, Rule] = {
    "index-url|extra-index-url|find-links|(python|pypy)-install-mirror": address,
    "index": {"url": address, "name|default|explicit|format": plain},
    _any_of(
        """native-tls system-certs offline no-index index-strategy allow-insecure-host link-mode
        python-preference python-downloads resolution prerelease exclude-newer compile-bytecode
        no-build no-binary only-binary required-version concurrent-(downloads|builds|installs)"""
    ): plain,
}
UV = HarmlessSettings(formats.TOML, {**_UV_RULES, "pip": _UV_RULES})
CONDA = HarmlessSettings(
    formats.YAML,
    {
        "channels|(default|allowlist|denylist)_channels|channel_alias": address,
        "custom_channels|custom_multichannels|mirrored_channels|proxy_servers": {_ANY: address},
        _any_of(
            """channel_priority ssl_verify solver subdir envs_dirs always_yes changeps1 offline
            auto_activate(_base)? auto_update_conda show_channel_urls report_errors
            pinned_packages create_default_packages notify_outdated_conda remote_max_retries
            remote_(connect|read)_timeout_secs"""
        ): plain,
    },
)
CARGO = HarmlessSettings(
    formats.TOML,
    {
        "registries": {_ANY: {"index": address, "protocol": plain}},
        "registry": {"default": plain},
        "source": {_ANY: {"registry|git": address, "replace-with|directory|local-registry": plain}},
        "http": {"proxy": address, "cainfo|timeout|check-revoke|multiplexing": plain},
        "net": {"retry|offline|git-fetch-with-cli": plain},
        "build": {"jobs|target|incremental|rustflags|rustdocflags|rustc-wrapper": plain},
        "target": {_ANY: {"linker|ar|runner|rustflags": plain}},
        "profile": {_ANY: {"opt-level|debug|split-debuginfo|lto|codegen-units|incremental": plain}},
        "resolver": {"incompatible-rust-versions": plain},
    },
)
RUSTUP = HarmlessSettings(
    formats.TOML,
    {
        "version|default_(toolchain|host_triple|host_tuple)|profile": plain,
        "auto_self_update|auto_install": plain,
        "overrides": {_ANY: plain},
    },
)
GO = HarmlessSettings(
    formats.LINES,
    {
        "GOPROXY": _address_list,
        _any_of(
            """GO(PRIVATE|NOPROXY|NOSUMDB|SUMDB|INSECURE|FLAGS|TOOLCHAIN|OS|ARCH|111MODULE)
            GOEXPERIMENT CGO_ENABLED CC CXX"""
        ): plain,
    },
)
_MISE_SETTINGS: Mapping[str, Rule] = {
    _any_of(
        """experimental (idiomatic|legacy)_version_file(_(en|dis)able_tools)? (en|dis)able_tools
        disable_backends trusted_config_paths auto_install not_found_auto_install jobs paranoid"""
    ): plain
}
MISE = HarmlessSettings(
    formats.TOML,
    {
        "tools": {
            _ANY: {"": plain, "version|prefix|ref|path|os|exe|bin|bin_path|components": plain}
        },
        "alias|tool_alias": {_ANY: {"": plain, "backend": plain, "versions": {_ANY: plain}}},
        "settings": _MISE_SETTINGS,
    },
)
MAVEN = HarmlessSettings(
    formats.MAVEN, {"mirrors": {"url": address, "id|name|mirrorOf|blocked": plain}}
)
