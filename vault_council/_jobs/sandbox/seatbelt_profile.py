"""Writes the text of a Seatbelt profile. Nothing here looks at the disk.

Of the rules for one operation, the last that matches decides. A rule that names an operation, such
as `file-read-data`, decides before any rule with a wildcard, such as `file-read*`, wherever that
stands. So a rule that overrides another must name the same operations.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from vault_council._jobs.sandbox.paths import is_within, join, parents
from vault_council._jobs.sandbox.permission import Permission

# Metadata stays readable everywhere, since following a link or resolving a path needs it.
_READ = "file-read-data file-read-xattr"

_PROCESSES = (
    "(allow process-exec process-fork)",
    "(allow signal (target same-sandbox))",
    "(allow mach-priv-task-port (target same-sandbox))",
    "(allow process-info* (target same-sandbox))",
    "(allow sysctl-read)",
    # Unless both are denied by name, a job can read the environment of the person's processes.
    '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
    "(deny process-info-pidinfo)",
    "(allow process-info-pidinfo (target same-sandbox))",
    # Java and V8 ask about the processor with calls that count as writes.
    '(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))',
    "(allow ipc-posix-sem ipc-posix-shm ipc-sysv-sem ipc-sysv-shm)",
    "(allow iokit-get-properties)",
    '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
)

# A service acts outside the sandbox, so none is listed that starts a program or gives out data of
# the person's: no Launch Services, Apple events, pasteboard or Keychain daemon.
_SERVICES = (
    # Users, groups and their folders.
    "com.apple.system.opendirectoryd.libinfo",
    "com.apple.system.opendirectoryd.membership",
    "com.apple.bsd.dirhelper",
    # Logs, notifications, power and the watching of files.
    "com.apple.logd",
    "com.apple.system.logger",
    "com.apple.diagnosticd",
    "com.apple.system.notification_center",
    "com.apple.PowerManagement.control",
    "com.apple.FSEvents",
    # Host names and the network's settings.
    "com.apple.dnssd.service",
    "com.apple.networkd",
    "com.apple.SystemConfiguration.configd",
    "com.apple.SystemConfiguration.DNSConfiguration",
    # The verifying of certificates. SecurityServer also unlocks the login keychain, but only for a
    # process that can read the keychain's file.
    "com.apple.trustd",
    "com.apple.trustd.agent",
    "com.apple.TrustEvaluationAgent",
    "com.apple.ocspd",
    "com.apple.SecurityServer",
    # Preferences, which this service gives out only for the domains below.
    "com.apple.cfprefsd.agent",
    "com.apple.cfprefsd.daemon",
)
# The locale, Xcode's accepted licence, and the managed settings without which Codex does not start.
_PREFERENCES = ("kCFPreferencesAnyApplication", "com.apple.dt.Xcode", "com.openai.codex")

_NETWORK = (
    "(allow system-socket)",
    "(allow network-outbound (remote ip))",
    "(allow network-bind network-inbound (local ip))",
    '(allow network-outbound (literal "/private/var/run/mDNSResponder"))',
)

_DEVICES = (
    "(allow pseudo-tty)",
    '(allow file-write* (subpath "/dev/fd"))',
    '(allow file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero")'
    ' (literal "/dev/tty") (literal "/dev/ptmx") (literal "/dev/dtracehelper"))',
    # The kernel grants this extension for a terminal that the job made, and not for the person's.
    f'(deny {_READ} (regex #"^/dev/ttys[0-9]+$"))',
    f"(allow {_READ} file-write*"
    ' (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))',
    '(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))',
)

_FILES_OUTSIDE_TMPDIR = (
    # The system's bash writes here-documents to these, whatever TMPDIR says.
    f"(allow {_READ} file-write*"
    ' (require-all (vnode-type REGULAR-FILE) (regex #"^/private/(var/)?tmp/sh-thd[^/]*$")))',
    # /usr/bin/git and its like look up the real program in this. A job that could write it would
    # choose what the person runs.
    f'(allow {_READ} (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db$"))',
)

_NOT_COVERED_BY_DEFAULT = (
    '(deny mach-lookup (xpc-service-name-prefix ""))',
    # F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that was opened only for reading.
    "(deny system-fcntl (fcntl-command 80 110))",
)


@dataclass(frozen=True)
class Profile:
    """A Seatbelt profile. Its text names each path by a parameter, so no path needs quoting."""

    text: str
    parameters: Mapping[str, str]


class _Parameters:
    """Assigns a parameter name to each path that a profile mentions."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}

    def of(self, path: str) -> str:
        """Returns the expression that stands for this path in the text."""
        name = self.names.setdefault(path, f"PATH_{len(self.names)}")
        return f'(param "{name}")'


def profile(places: Mapping[str, Permission], starts: Sequence[str], home: str) -> Profile:
    """Returns the profile in which the deepest of `places` decides what can be done with a file.

    The folders above `starts` can be listed. `home` is the person's. All paths are real ones.
    """
    parameters = _Parameters()
    parents_first = dict(sorted(places.items()))
    keychains = parameters.of(join(home, "Library/Keychains"))
    rules = [
        "(version 1)",
        "(deny default)",
        *_PROCESSES,
        *(f'(allow mach-lookup (global-name "{name}"))' for name in _SERVICES),
        '(allow mach-lookup (local-name "com.apple.cfprefsd.agent"))',
        *(f'(allow user-preference-read (preference-domain "{name}"))' for name in _PREFERENCES),
        *_NETWORK,
        "(allow file-read*)",
        *_file_rules(parents_first, parameters),
        *_listing_rules(starts, parameters),
        *_socket_rules(parents_first, parameters),
        *_DEVICES,
        *_FILES_OUTSIDE_TMPDIR,
        f"(deny {_READ} file-write* (subpath {keychains}))",
        *_renaming_rules(parents_first, parameters),
        *_NOT_COVERED_BY_DEFAULT,
    ]
    return Profile("\n".join(rules), {name: path for path, name in parameters.names.items()})


def _file_rules(places: Mapping[str, Permission], parameters: _Parameters) -> Iterator[str]:
    """Yields the rules that allow or deny reading and writing under each path."""
    for path, kind in places.items():
        within = f"(subpath {parameters.of(path)})"
        if kind == Permission.HIDDEN:
            yield f"(deny {_READ} file-write* {within})"
        elif kind == Permission.READ:
            yield f"(allow {_READ} {within})"
            yield f"(deny file-write* {within})"
        else:
            yield f"(allow {_READ} file-write* {within})"


def _listing_rules(starts: Sequence[str], parameters: _Parameters) -> Iterator[str]:
    """Lets a job list each folder above `starts`, as Claude Code does, but not read its files."""
    for folder in sorted({folder for start in starts for folder in parents(start)}):
        yield f"(allow {_READ} (literal {parameters.of(folder)}))"


def _socket_rules(places: Mapping[str, Permission], parameters: _Parameters) -> Iterator[str]:
    """Allows Unix sockets exactly where the job can write."""
    writable = _writable(places)
    for path, kind in places.items():
        if is_within(path, writable):
            verdict = "allow" if kind == Permission.WRITE else "deny"
            sockets = f"unix-socket (subpath {parameters.of(path)})"
            yield f"({verdict} network-bind network-inbound (local {sockets}))"
            yield f"({verdict} network-outbound (remote {sockets}))"


def _renaming_rules(places: Mapping[str, Permission], parameters: _Parameters) -> Iterator[str]:
    """Yields rules that stop a job from renaming a place or its parents, since rules go by path.

    Otherwise a job could uncover a hidden folder by renaming its parent, or replace its workspace
    with a link that we would follow later.
    """
    writable = _writable(places)
    for path in sorted({each for place in places for each in (place, *parents(place))}):
        if is_within(path, writable):
            yield f"(deny file-write-unlink (literal {parameters.of(path)}))"


def _writable(places: Mapping[str, Permission]) -> list[str]:
    return [path for path, kind in places.items() if kind == Permission.WRITE]
