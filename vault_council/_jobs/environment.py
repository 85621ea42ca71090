"""A job's environment comes from an allow-list, so that it inherits no token by accident."""

import re
from collections.abc import Iterable, Mapping

_ALLOWED = re.compile(
    r"""PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_(CONFIG|DATA|CACHE|STATE)_HOME
    |(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE
    |(JAVA|ANDROID|CARGO|RUSTUP|VOLTA|PNPM)_HOME|GO(PATH|ROOT)|(PYENV|RBENV|DOTNET)_ROOT
    |NVM_DIR|(ASDF|MISE)_DATA_DIR|DEVELOPER_DIR|SDKROOT|UE_ROOT""",
    re.VERBOSE,
)
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH", re.IGNORECASE)
_REFERENCE = re.compile(r"\$\{(\w+)\}")


def environment_for(settings: Iterable[str], inherited: Mapping[str, str]) -> dict[str, str]:
    """`settings` are `NAME`, to pass a variable on, or `NAME=value`, with `${OTHER}` expanded."""
    environment = {name: value for name, value in inherited.items() if _ALLOWED.fullmatch(name)}
    for setting in settings:
        name, has_value, value = setting.partition("=")
        name = name.strip()
        if has_value:
            environment[name] = _REFERENCE.sub(lambda found: inherited.get(found[1], ""), value)
        elif name in inherited:
            environment[name] = inherited[name]
    return environment


def secrets_in(settings: Iterable[str], inherited: Mapping[str, str]) -> set[str]:
    """The values among these settings that must never be shown."""
    environment = environment_for(settings, inherited).items()
    return {value for name, value in environment if _SECRET_NAME.search(name) and len(value) >= 8}
