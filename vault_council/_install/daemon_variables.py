"""Names the environment variables that the daemon reads, or passes on to git and to jobs.

Codex gives an MCP server only the variables that its settings name, and the server may start the
daemon. So these names go into those settings. No value does.
"""

import os

from vault_council._executors.manifest import Manifest, manifests
from vault_council._jobs.environment import environment_for, read_by
from vault_council._notes.allowed_settings import load_allowed
from vault_council._state.home import VaultHome, this_machine

# The jobs' allow-list is a pattern, but Codex needs names. A test checks that the two agree.
_FOR_JOBS = """
    PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE LC_ALL LC_CTYPE
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
    JAVA_HOME ANDROID_HOME CARGO_HOME RUSTUP_HOME VOLTA_HOME PNPM_HOME GOPATH GOROOT
    PYENV_ROOT RBENV_ROOT DOTNET_ROOT NVM_DIR ASDF_DATA_DIR MISE_DATA_DIR
    DEVELOPER_DIR SDKROOT UE_ROOT
"""
_FOR_GIT = """
    SSH_AUTH_SOCK SSH_ASKPASS SSH_ASKPASS_REQUIRE GNUPGHOME EMAIL
    GIT_SSH GIT_SSH_COMMAND GIT_SSH_VARIANT GIT_ASKPASS GIT_SSL_CAINFO GIT_SSL_CAPATH GIT_EXEC_PATH
    GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM
    GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL
    GH_HOST GH_CONFIG_DIR GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN
"""
# These are needed to reach keyrings, show notifications and prevent sleep.
_FOR_THE_DESKTOP = """
    DBUS_SESSION_BUS_ADDRESS DBUS_SYSTEM_BUS_ADDRESS XDG_RUNTIME_DIR DISPLAY WAYLAND_DISPLAY
    WSL_DISTRO_NAME WSL_INTEROP
"""
_FOR_WORKERS = """
    TEMPORAL_ADDRESS TEMPORAL_NAMESPACE TEMPORAL_API_KEY TEMPORAL_CONFIG_FILE TEMPORAL_PROFILE
    TEMPORAL_TLS TEMPORAL_TLS_SERVER_NAME TEMPORAL_TLS_DISABLE_HOST_VERIFICATION
    TEMPORAL_TLS_CLIENT_CERT_PATH TEMPORAL_TLS_CLIENT_KEY_PATH TEMPORAL_TLS_SERVER_CA_CERT_PATH
    TEMPORAL_TLS_CLIENT_CERT_DATA TEMPORAL_TLS_CLIENT_KEY_DATA TEMPORAL_TLS_SERVER_CA_CERT_DATA
    AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_ENDPOINT_URL AWS_CA_BUNDLE AWS_CONFIG_FILE
    AWS_SHARED_CREDENTIALS_FILE AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
"""
# COUNCIL_EXECUTOR tells the server to refuse a Codex that is itself running as an executor.
_OUR_OWN = "COUNCIL_EXECUTOR COUNCIL_OBSIDIAN_VAULT COUNCIL_STORE"
# Names with these prefixes are too many to list, so they are taken from the installing shell.
_PREFIXES = ("TEMPORAL_", "FSSPEC_")


def needed_by_daemon() -> set[str]:
    """Returns every name that the daemon may read, even if unset, since it may be set later."""
    listed = (_FOR_JOBS, _FOR_GIT, _FOR_THE_DESKTOP, _FOR_WORKERS, _OUR_OWN)
    names = {name for group in listed for name in group.split()}
    names.update(environment_for((), os.environ))
    names.update(name for name in os.environ if name.startswith(_PREFIXES))
    for manifest in manifests().values():
        names |= passed_by(manifest)
    for vault in this_machine().vaults:
        allowed = load_allowed(VaultHome(vault))
        for executor in allowed.executors.values():
            names |= read_by(executor.env)
        for project in allowed.projects.values():
            names |= read_by(project.env)
    return names


def passed_by(manifest: Manifest) -> set[str]:
    """Returns the name of each variable that this adapter may take from the daemon."""
    return read_by(manifest.variables)
