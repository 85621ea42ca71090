"""Stands in for `sandbox-exec` on Linux, by applying a Seatbelt profile through Landlock.

Run as a script, it takes the same arguments: `-p PROFILE -DNAME=VALUE... -- COMMAND...`.

Landlock enforces what the profile says about reading and writing files, making Unix sockets,
connecting to them (from ABI 9) and sending signals (from ABI 6). It cannot model these:

- Whether macOS accepts the profile, or reads it as `Rules` does.
- Mach services, preferences, sysctls, Apple events and the rules for IP.
- Listing one folder alone. A right holds for everything below, so every folder can be listed.
- A denial inside an allowed folder. What is there already keeps its rights, but nothing can be
  added to the folders on the way to it.
- Denying that one entry be renamed, and patterns of names.
- Whose a terminal is, and what the macOS builds of programs do differently.
"""

import ctypes
import os
import re
import shlex
import signal
import struct
import sys
import types
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

SIGNALS_ABI, SOCKETS_ABI = 6, 9
_OLDEST_ABI = 3  # older ones cannot deny truncating a file

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_FOR_VERSION, _PATH_BENEATH, _SCOPE_SIGNAL, _SET_NO_NEW_PRIVS = 1, 1, 2, 38
_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << n for n in range(1, 6))
_MAKE_DIR, _MAKE_REG, _MAKE_SOCK, _MAKE_FIFO = (1 << n for n in range(7, 11))
_MAKE_SYM, _REFER, _TRUNCATE = (1 << n for n in range(12, 15))
_RESOLVE_UNIX = 1 << 16
_FOR_FILES = _WRITE_FILE | _READ_FILE | _TRUNCATE | _RESOLVE_UNIX
_CHANGE_ENTRIES = (
    _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_REG | _MAKE_FIFO | _MAKE_SYM | _REFER
)

_TOKEN = re.compile(r'[()]|#?"[^"]*"|[^\s()"]+')
OWN_TERMINAL = ("extension", "com.apple.sandbox.pty")


def parse(text):
    """Returns the profile's expressions as nested lists, with the quotes taken off strings."""
    open_lists = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            open_lists.append([])
        elif token == ")":
            closed = open_lists.pop()
            open_lists[-1].append(closed)
        else:
            open_lists[-1].append(token.removeprefix("#").strip('"'))
    [expressions] = open_lists
    return expressions


class Rules:
    """Answers whether a profile allows an operation."""

    def __init__(self, text, parameters):
        version, *rules = parse(text)
        assert version == ["version", "1"]
        self._parameters = parameters
        self._latest_first = {}
        self.paths = set(parameters.values()) | set(re.findall(r'"(/[^"]*)"', text))
        for verdict, *words in reversed(rules):
            assert verdict in ("allow", "deny")
            filters = [word for word in words if isinstance(word, list)]
            for operation in (word for word in words if isinstance(word, str)):
                self._latest_first.setdefault(operation, []).append((verdict, filters))

    @classmethod
    def of(cls, argv):
        """Reads the arguments of `sandbox-exec`, of which the first is the program itself."""
        _, option, text, *definitions = argv[: argv.index("--")]
        assert option == "-p"
        assert all(each.startswith("-D") for each in definitions)
        return cls(text, dict(each[2:].split("=", 1) for each in definitions))

    def allows(self, operation, subject="", *facts):
        """`subject` is a path or a name. `facts` are further filters that hold, as tuples."""
        wildcards = [
            name
            for name in self._latest_first
            if name.endswith("*") and operation.startswith(name[:-1])
        ]
        for name in (operation, *sorted(wildcards, key=len, reverse=True), "default"):
            for verdict, filters in self._latest_first.get(name, ()):
                if not filters or any(self._holds(each, str(subject), facts) for each in filters):
                    return verdict == "allow"
        raise AssertionError("the profile has no default")

    def _holds(self, expression, subject, facts):
        match expression:
            case ["require-all", *filters]:
                return all(self._holds(each, subject, facts) for each in filters)
            case ["local" | "remote", "unix-socket", path_filter]:
                return self._holds(path_filter, subject, facts)
            case [kind, ["param", name]]:
                return self._holds([kind, self._parameters[name]], subject, facts)
            case ["subpath", path]:
                return subject == path or subject.startswith(path.rstrip("/") + "/")
            case ["regex", pattern]:
                return bool(re.search(pattern, subject))
            case ["literal" | "global-name" | "preference-domain" | "sysctl-name", name]:
                return subject == name
            case ["sysctl-name-prefix", prefix]:
                return subject.startswith(prefix)
        return tuple(expression) in facts


def abi():
    """Returns the version of this kernel's Landlock, or a negative number if it has none."""
    return _syscall(_CREATE_RULESET, None, 0, _ASK_FOR_VERSION)


def enforces(needed_abi):
    """Returns whether what came with that version of Landlock is enforced on this system."""
    return sys.platform == "darwin" or abi() >= needed_abi


@contextmanager
def seatbelt_in_use(monkeypatch):
    """Makes `Sandbox` use Seatbelt: the real one on macOS, and this script on Linux."""
    # Run as a script, this file can import only the standard library.
    from tests.support.npm import needs
    from vault_council._jobs.sandbox import seatbelt, seatbelt_home, wrap

    if sys.platform not in ("darwin", "linux") or not enforces(_OLDEST_ABI):
        needs(f"macOS, or Linux with Landlock ABI {_OLDEST_ABI}")
    with TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setattr(seatbelt_home, "SHARED_TEMP", folder)
        if sys.platform == "linux":
            program = Path(folder, "sandbox-exec")
            command = shlex.join([sys.executable, "-I", "-S", __file__])
            program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            program.chmod(0o755)
            monkeypatch.setattr(seatbelt, "PROGRAM", str(program))
            monkeypatch.setattr(wrap, "sys", types.SimpleNamespace(platform="darwin"))
        yield


def _rights(rules, path, *facts):
    rights = 0
    if rules.allows("file-read-data", path, *facts):
        rights |= _READ_FILE | _READ_DIR
    if rules.allows("file-write-data", path, *facts):
        rights |= _WRITE_FILE | _TRUNCATE
    if rules.allows("file-write-create", path, *facts):
        rights |= _CHANGE_ENTRIES
        if rules.allows("network-bind", path):
            rights |= _MAKE_SOCK
    if rules.allows("network-outbound", path):
        rights |= _RESOLVE_UNIX
    return rights


def _grants(rules, path):
    """Yields paths with rights that hold for all below them, going deeper where rules differ."""
    own = _rights(rules, path)
    if not os.path.isdir(path):
        yield path, own & _FOR_FILES
        return
    named_below = [each for each in rules.paths if each.startswith(os.path.join(path, ""))]
    throughout = _rights(rules, os.path.join(path, "any name"))
    for each in named_below:
        throughout &= _rights(rules, each) & _rights(rules, os.path.join(each, "any name"))
    yield path, throughout | (own & _READ_DIR)
    if named_below and os.access(path, os.R_OK):
        for entry in list(os.scandir(path)):
            if not entry.is_symlink():
                yield from _grants(rules, entry.path)


def _linux_counterparts(rules):
    """Yields rights for the paths at which Linux keeps streams, terminals and shared memory."""
    # On macOS, opening /dev/stdin copies the descriptor. Linux opens the file behind it again.
    if os.path.isfile("/dev/stdin"):
        yield "/dev/stdin", _rights(rules, "/dev/fd/0") & _READ_FILE
    if rules.allows("pseudo-tty"):
        yield "/dev/pts", _rights(rules, "/dev/ttys001", OWN_TERMINAL)
    if rules.allows("ipc-posix-sem") and rules.allows("ipc-posix-shm"):
        yield "/dev/shm", _FOR_FILES | _CHANGE_ENTRIES


def _restrict(rules):
    handled = _FOR_FILES | _CHANGE_ENTRIES | _READ_DIR | _MAKE_SOCK
    if abi() < SOCKETS_ABI:
        handled &= ~_RESOLVE_UNIX
    scopes = _SCOPE_SIGNAL if abi() >= SIGNALS_ABI and not rules.allows("signal") else 0
    attributes = struct.pack("=QQQ", handled, 0, scopes)
    ruleset = _checked(_syscall(_CREATE_RULESET, attributes, len(attributes), 0))
    for path, rights in (*_grants(rules, "/"), *_linux_counterparts(rules)):
        if rights & handled:
            _grant(ruleset, path, rights & handled)
    arguments = map(ctypes.c_ulong, (1, 0, 0, 0))
    _checked(ctypes.CDLL(None, use_errno=True).prctl(_SET_NO_NEW_PRIVS, *arguments))
    _checked(_syscall(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _grant(ruleset, path, rights):
    try:
        opened = os.open(path, os.O_PATH)
    except (FileNotFoundError, PermissionError):  # it has just gone, or is another user's
        return
    _checked(_syscall(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, opened), 0))
    os.close(opened)


def _syscall(*arguments):
    as_c = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    return ctypes.CDLL(None, use_errno=True).syscall(*as_c)


def _checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


if __name__ == "__main__":
    _restrict(Rules.of(sys.argv))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would too
    command = sys.argv[sys.argv.index("--") + 1 :]
    os.execv(command[0], command)
