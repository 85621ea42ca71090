import pytest

from vault_council._project_commands.rules.likely_cause import Cause, likely_cause


@pytest.mark.parametrize(
    ("output", "kind", "named"),
    [
        ("sh: 2: pnpm: not found", Cause.MISSING_PROGRAM, "pnpm"),
        ("sh: line 1: just: command not found", Cause.MISSING_PROGRAM, "just"),
        ("error: Failed to spawn: `pytest`", Cause.MISSING_PROGRAM, "pytest"),
        ("pyenv: version `3.14' is not installed", Cause.TOOL_VERSION, "version"),
        ("ERROR: This version of pnpm requires at least Node.js v22.13", Cause.TOOL_VERSION, ""),
        ("\x1b[31mE   ModuleNotFoundError: No module named 'trio'", Cause.MISSING_PACKAGE, "trio"),
        ("pytest: error: unrecognized arguments: --cov=app", Cause.MISSING_PACKAGE, "--cov "),
        ("npm warn EBADENGINE }\nnpm error code E404", Cause.NOT_IN_REGISTRY, "registry"),
        ("npm error code E401", Cause.REGISTRY_SIGN_IN, "`env`"),
        ("[ERROR] Could not transfer artifact junit:junit:pom", Cause.NETWORK, "network"),
        (" ERR_PNPM_OUTDATED_LOCKFILE  Cannot install", Cause.STALE_LOCK_FILE, "lock file"),
        ("os.environ['DB_URL']\nKeyError: 'DB_URL'", Cause.MISSING_VARIABLE, "DB_URL"),
        ("bad header 'version https://git-lfs.github.com/spec/v1'", Cause.LFS_POINTER, "LFS"),
        ("fatal: bad revision 'HEAD~5'", Cause.GIT_HISTORY, "`history`"),
        ("connect ECONNREFUSED 127.0.0.1:5432", Cause.SERVICE, "service"),
        ("cat: /home/a/.key: No such file or directory", Cause.OUTSIDE_THE_SANDBOX, "/home/a/.key"),
        ("mkdir: /opt/x: Read-only file system", Cause.OUTSIDE_THE_SANDBOX, "`sandbox_write`"),
        ("Watching for changes\n[timeout] ", Cause.TIMEOUT, "once"),
    ],
)
def test_the_cause_is_read_from_the_output(output, kind, named):
    cause = likely_cause(output, sandboxed=True)
    assert cause.kind is kind
    assert named in cause.advice


@pytest.mark.parametrize(
    ("output", "sandboxed"),
    [
        ("AssertionError: 1 != 2", True),
        ("cat: /home/a/.local/state/council/workspaces/1/x: No such file or directory", True),
        ("cat: /home/a/.key: No such file or directory", False),
    ],
)
def test_the_sandbox_is_not_blamed_without_a_sign(output, sandboxed):
    assert likely_cause(output, sandboxed=sandboxed) is None
