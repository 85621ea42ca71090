"""Builds a job's environment from an allow-list, so that it inherits no token by accident."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote

_ALLOWED = re.compile(
    r"""PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_(CONFIG|DATA|CACHE|STATE)_HOME
    |(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE
    |(JAVA|ANDROID|CARGO|RUSTUP|VOLTA|PNPM)_HOME|GO(PATH|ROOT)|(PYENV|RBENV|DOTNET)_ROOT
    |NVM_DIR|(ASDF|MISE)_DATA_DIR|DEVELOPER_DIR|SDKROOT|UE_ROOT
    |SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|TE?MP|USER(PROFILE|NAME)|HOME(DRIVE|PATH)
    |(LOCAL)?APPDATA|PROGRAM(DATA|FILES|FILES\(X86\)|W6432)|PROCESSOR_ARCHITECTURE""",
    re.VERBOSE,
)
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH(?!OR_)", re.IGNORECASE)
_PLAIN_NAME = re.compile(
    r"(^|_)(HOME|DIR|PATH|ROOT|FILE|CONFIG|HOST|BASE_URL|ENDPOINT|MODEL|REGION|PROJECT|LOCATION"
    r"|PROFILE|USER|NAME|EMAIL|ENV|MODE|LEVEL|VERSION|OPTIONS|PYTHONPATH)$",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"://(?:[^/@\s:]*:)?([^/@\s]+)@")
_SHORTEST_SECRET = 8  # a shorter one would match ordinary words
_REFERENCE = re.compile(r"\$\{(\w+)\}")

# These get their values only as a job starts.
_JOB_VARIABLES = ("COUNCIL_SLOT", "COUNCIL_PORT", "PWD")
_JOB_VARIABLE = "|".join(_JOB_VARIABLES)
_JOB_REFERENCE = re.compile(rf"(\$\{{(?:{_JOB_VARIABLE})\}}|\$(?:{_JOB_VARIABLE})\b)")


def environment_for(settings: Iterable[str], inherited: Mapping[str, str]) -> dict[str, str]:
    """Returns the allow-listed variables of `inherited`, with `settings` applied.

    A setting is `NAME`, which passes that variable on, or `NAME=value`, in which `${OTHER}` is
    expanded.
    """
    allowed = {name: value for name, value in inherited.items() if _ALLOWED.fullmatch(name)}
    return allowed | named_variables(settings, inherited)


def named_variables(settings: Iterable[str], inherited: Mapping[str, str]) -> dict[str, str]:
    """Returns only the variables that `settings` set or pass on."""
    environment = {}
    for setting in settings:
        name, has_value, value = setting.partition("=")
        name = name.strip()
        if has_value:
            environment[name] = _REFERENCE.sub(lambda found: inherited.get(found[1], ""), value)
        elif name in inherited:
            environment[name] = inherited[name]
    return environment


def read_by(settings: Iterable[str]) -> set[str]:
    """Returns the names that the lines of an `env` read: `NAME` alone, or `${NAME}` in a value."""
    names = set()
    for setting in settings:
        name, has_value, value = setting.partition("=")
        if has_value:
            names.update(_REFERENCE.findall(value))
        elif name.strip().isidentifier():  # anything else may be a key that was pasted by mistake
            names.add(name.strip())
    return names.difference(_JOB_VARIABLES)


def with_job_variables(settings: Sequence[str]) -> tuple[list[str], str]:
    """Prepares settings such as `DB=app_$COUNCIL_SLOT` for a shell to complete.

    Returns the settings, and the commands that the shell must run first. The rest of such a value
    is passed in variables of its own, since it may be a secret, and `ps` shows commands to anyone.
    """
    given, commands = list(settings), ""
    for name, _, value in (setting.partition("=") for setting in settings):
        if not (_JOB_REFERENCE.search(value) and name.strip().isidentifier()):
            continue
        word = ""
        for part in filter(None, _JOB_REFERENCE.split(value)):
            if _JOB_REFERENCE.fullmatch(part):
                word += part
            else:
                holder = f"COUNCIL_TEXT_{len(given)}"
                given.append(f"{holder}={part}")
                word += f"${{{holder}}}"
        commands += f'export {name.strip()}="{word}"; '
    return given, commands


def is_harmless(name: str, value: str) -> bool:
    """Returns whether a variable's name, or a value that is a path, shows that it is no secret."""
    if _SECRET_NAME.search(name):
        return False
    return bool(_ALLOWED.fullmatch(name) or _PLAIN_NAME.search(name)) or _is_path(value)


def secrets_in(settings: Iterable[str], inherited: Mapping[str, str]) -> set[str]:
    """Returns the secrets in a job's environment, as single lines to mask in its output.

    A value that is taken from the environment was kept out of the note, so it counts as a secret
    unless it is a path or its name shows that it is harmless. A value that is written in the note
    counts if its name suggests a secret. A password in a URL always counts.
    """
    settings = list(settings)
    given = environment_for(settings, inherited)
    taken = {name for each in settings for name in (each.strip(), *_REFERENCE.findall(each))}
    found = {value for name, value in given.items() if _SECRET_NAME.search(name)}
    for name in taken & inherited.keys():
        if not is_harmless(name, inherited[name]):
            found.add(inherited[name])
    found.update(each for value in given.values() for each in _PASSWORD_IN_URL.findall(value))
    lines = {line.strip() for value in found for line in value.splitlines()}
    return {form for line in lines if len(line) >= _SHORTEST_SECRET for form in _forms(line)}


def _is_path(value: str) -> bool:
    return os.path.isabs(value) and os.path.exists(value)


def _forms(secret: str) -> set[str]:
    """Returns the secret as it is, as JSON escapes it, and as a URL encodes it."""
    in_json = {json.dumps(secret, ensure_ascii=ascii)[1:-1] for ascii in (True, False)}
    return {secret, *in_json, quote(secret, safe="", errors="surrogateescape")}
