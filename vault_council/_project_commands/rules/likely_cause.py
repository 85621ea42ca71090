"""Names the likely cause of a failed setup command or gate, from the end of its output."""

import re
from dataclasses import dataclass
from enum import Enum, auto


class Cause(Enum):
    """A kind of failure that has a known fix."""

    TIMEOUT = auto()
    TOOL_VERSION = auto()
    MISSING_PROGRAM = auto()
    REGISTRY_SIGN_IN = auto()
    NOT_IN_REGISTRY = auto()
    NETWORK = auto()
    STALE_LOCK_FILE = auto()
    LFS_POINTER = auto()
    GIT_HISTORY = auto()
    MISSING_VARIABLE = auto()
    MISSING_PACKAGE = auto()
    BROWSER = auto()
    SERVICE = auto()
    OUTSIDE_THE_SANDBOX = auto()
    COMPILER = auto()
    NO_TESTS = auto()


@dataclass(frozen=True)
class LikelyCause:
    """A cause, with a sentence or two that say what happened and what to do."""

    kind: Cause
    advice: str


# The first that matches is taken. `{}` in the advice is the first group that matched.
_SIGNS = (
    (
        Cause.TIMEOUT,
        r"^\[timeout\]",
        "It did not end in time. If it watches for changes, add the option that runs it once.",
    ),
    (
        Cause.TOOL_VERSION,
        r"pyenv: version \S+ is not installed|No interpreter found for Python|error code EBADENGINE"
        r"|requires a different Python|ERR_PNPM_UNSUPPORTED_ENGINE|The engine \"node\" is incompat"
        r"|requires at least Node|ERR_UNKNOWN_BUILTIN_MODULE|invalid (target|source) release"
        r"|release version \d+ not supported|requires rustc \d|go\.mod requires go >="
        r"|Python version \S+ is not supported by the project|python-build-standalone",
        "The project needs another version of its language or tools than this machine has. Install"
        " the version that the output names.",
    ),
    (
        Cause.MISSING_PROGRAM,
        r"(?:sh|pyenv): (?:(?:line )?\d+: )?(?P<a>[\w./+-]+): (?:command )?not found"
        r"|Failed to spawn: `(?P<b>[\w.+-]+)`|make\S*: (?P<c>[\w.+-]+): (?:No such|Command not)"
        r"|^Command not found: (?P<d>[\w.+-]+)",
        "The program {} was not found. Install it on this machine, or have `setup` install it.",
    ),
    (
        Cause.REGISTRY_SIGN_IN,
        r"code E40[13]\b|ERR_PNPM_FETCH_40[13]|\b401 Unauthorized\b.*https?://"
        r"|Failed to replace env in config",
        "A package registry asked for a sign-in, and jobs are not given yours. Name the variable"
        " that holds its token in the project's `env`.",
    ),
    (
        Cause.NETWORK,
        r"Could not resolve host|ENOTFOUND|EAI_AGAIN|failure in name resolution|dns error"
        r"|Name or service not known|Unknown host|UnknownHostException|Network is unreachable"
        r"|nodename nor servname|no such host|CERTIFICATE_VERIFY_FAILED|invalid peer certificate"
        r"|SELF_SIGNED_CERT_IN_CHAIN|Could not transfer artifact",
        "A server could not be reached. Check the network, and any proxy or certificate settings.",
    ),
    (
        Cause.NOT_IN_REGISTRY,
        r"code (E404|ETARGET)|ERR_PNPM_(FETCH_404|NO_MATCHING_VERSION)|No matching distribution"
        r"|not found in the package registry|\b404 Not Found\b.* for url",
        "The registry does not have a package or a version that the project needs. If it is a"
        " private one, name the variables for its registry in the project's `env`.",
    ),
    (
        Cause.STALE_LOCK_FILE,
        r"ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH)|lockfile .*needs to be updated"
        r"|can only install packages when your package\.json|lockfile would have been modified"
        r"|pyproject\.toml changed significantly",
        "The lock file does not match the project's dependencies. Update it, and commit it.",
    ),
    (
        Cause.LFS_POINTER,
        r"version https://git-lfs",
        "It read a Git LFS pointer in place of the file. Run `git lfs pull` in your checkout.",
    ),
    (
        Cause.GIT_HISTORY,
        r"fatal: (?:No names found|bad revision|bad object|ambiguous argument|No tags can describe)"
        r"|unable to detect version",
        "It needs git history, which a workspace does not have. Set the project's `history` to"
        " `full`.",
    ),
    (
        Cause.MISSING_VARIABLE,
        r"environ.*\n(?:.*\n){0,8}?.*KeyError: '(?P<a>[A-Z][A-Z0-9_]+)'"
        r"|\b(?P<b>[A-Z][A-Z0-9]*_[A-Z0-9_]+)\W{0,2}"
        r"(?:(?:environment variable )?(?:is not set|must be set)|parameter (?:null or )?not set"
        r"|unbound variable)|[Ee]nvironment variable not found: (?P<c>[A-Z][A-Z0-9_]+)",
        "The variable {} is not set, since jobs are not given your environment. Name it in the"
        " project's `env`.",
    ),
    (
        Cause.MISSING_PACKAGE,
        r"No module named '?(?P<a>[\w.]+)|Cannot find (?:module|package) '(?P<b>[\w@./-]{1,200})'",
        "The module {} is missing. Add the group, extra or package that has it to `setup`, or, if"
        " it is built, run the build as an earlier gate.",
    ),
    (
        Cause.MISSING_PACKAGE,
        r"unrecognized arguments: (?P<a>--?[\w-]+)",
        "The option {} belongs to a plugin that is not installed. Add the plugin to `setup`.",
    ),
    (
        Cause.BROWSER,
        r"playwright install|Could not find Chrome|No binary for \w+ browser|Cypress binary",
        "It needs a browser. Install one in `setup`, or run only the tests that need none.",
    ),
    (
        Cause.SERVICE,
        r"ECONNREFUSED|Connection refused|Cannot connect to the Docker daemon",
        "It needs a service that is not running, such as a database. Start that first, or run only"
        " the tests that need none.",
    ),
    (
        Cause.OUTSIDE_THE_SANDBOX,
        r"Read-only file system|EROFS",
        "It wrote outside its workspace. Name that folder in the project's `sandbox_write`.",
    ),
    (
        Cause.OUTSIDE_THE_SANDBOX,
        r"^(?=.*(?:No such file|ENOENT|not permitted)).*?(?P<a>(?:/home/|/Users/|/root/)"
        r"(?![^\s'\"]*/workspaces/)[\w./@+-]+)",
        "It missed {}, and the sandbox hides your home folder. If that is a file of yours, name it"
        " in the project's `sandbox_read`.",
    ),
    (
        Cause.COMPILER,
        r"fatal error: '?[\w/.-]+\.h'?:? (?:No such file|file not found)|gyp ERR!",
        "A dependency is compiled here, and a header or a compiler is missing. Install the system"
        " package that has it.",
    ),
    (
        Cause.NO_TESTS,
        r"no tests ran|No test files found|No tests found",
        "It found no tests. Name their folder in the command.",
    ),
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def likely_cause(output: str, *, sandboxed: bool) -> LikelyCause | None:
    """Returns the cause that the output shows, or None if it shows no known one."""
    output = _COLOUR.sub("", output)
    for kind, pattern, advice in _SIGNS:
        if kind is Cause.OUTSIDE_THE_SANDBOX and not sandboxed:
            continue
        if found := re.search(pattern, output, re.MULTILINE):
            named = next(filter(None, found.groupdict().values()), "")
            return LikelyCause(kind, advice.format(named))
    return None
