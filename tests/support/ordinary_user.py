"""Someone who is not root, and has installed the product as the README says.

    with ordinary_user(OLDEST_PYTHON) as user:
        user.install_clis("codex", "claude")
        user.run("council", "demo")

Under root that is the account `nobody`, and otherwise whoever runs the tests. Either way the home
folder is a new one, and it is deleted afterwards.
"""

import os
import pwd
import shlex
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support import conda
from tests.support.agents import programs
from tests.support.npm import CACHE, REAL_ENVIRONMENT, needs
from tests.support.world import git
from vault_council._state.locks import lock

ROOT = Path(__file__).parents[2]
# These name packages of conda-forge.
OLDEST_PYTHON = "python=3.11"
NEWEST_PYTHON = "python"

_SYSTEM_PATH = ("/usr/bin", "/bin", "/usr/sbin", "/sbin")
# What uv needs to reach the package index from this machine. No other command is given them.
_NETWORK_SETTINGS = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS"),
    *("UV_DEFAULT_INDEX", "UV_INDEX_URL", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"),
)


@contextmanager
def ordinary_user(python=OLDEST_PYTHON):
    """Yields a `User` who has `council` on their PATH, installed on that Python."""
    # Another account cannot reach pytest's folders, and Codex refuses a home in /tmp.
    with tempfile.TemporaryDirectory(prefix="council-", dir="/var/tmp") as folder:
        user = User(Path(folder).resolve())
        try:
            user.install_product(python)
            yield user
        finally:
            user.stop()


class User:
    """`env` is the whole environment of their commands, and a test may change it."""

    def __init__(self, folder):
        is_root = os.geteuid() == 0
        account = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.geteuid())
        self.uid, self._gid = account.pw_uid, account.pw_gid
        self._switch = {}
        if is_root:
            self._switch = {"user": self.uid, "group": self._gid, "extra_groups": []}
        self._started = []
        self.folder, self.home = folder, folder / "home"
        self._bin = self.home / ".local/bin"
        self._bin.mkdir(parents=True)
        (folder / "tmp").mkdir()
        tools = [os.path.dirname(found) for found in map(shutil.which, ("git", "bwrap")) if found]
        self.env = {
            "HOME": str(self.home),
            "USER": account.pw_name,
            "LOGNAME": account.pw_name,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join(dict.fromkeys([str(self._bin), *tools, *_SYSTEM_PATH])),
            "TMPDIR": str(folder / "tmp"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.write(".gitconfig", "[user]\nname = test\nemail = test@localhost\n")
        self.own(folder)

    def start(self, *command, env=None, cwd=None, **options):
        """Starts a command as this user. `env` is added to theirs, and `options` go to Popen."""
        process = subprocess.Popen(
            list(map(str, command)),
            env=self.env | (env or {}),
            cwd=cwd or self.home,
            **({"stdin": subprocess.DEVNULL, "text": True} | options | self._switch),
        )
        self._started.append(process)
        return process

    def run(self, *command, env=None, cwd=None, given="", ok=True):
        """Runs a command to its end, and returns a CompletedProcess. `ok=None` allows any end."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.start(*command, env=env, cwd=cwd, **pipes)
        out, err = process.communicate(given)
        if ok is not None:
            assert (process.returncode == 0) == ok, out + err
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def own(self, path):
        """Gives them a file, or a folder and all in it, that the test has made."""
        if not self._switch:
            return
        for each in (path, *path.rglob("*")):
            # A file with a second name is shared with the cache, which must stay as it is.
            if each.is_dir() or each.lstat().st_nlink == 1:
                os.lchown(each, self.uid, self._gid)

    def write(self, name, text, mode=0o644):
        """Writes a file of theirs, named from their home folder, and returns its path."""
        file = self.home / name
        self._make_folder(file.parent)
        file.write_text(text)
        file.chmod(mode)
        self.own(file)
        return file

    def install_product(self, python):
        """Puts that Python and a clone in their home folder, and runs `uv tool install .`."""
        self.python = self._copy(conda.program("python", python).parents[1], "conda") / "bin/python"
        _link_or_copy(_real_uv(), self._bin / "uv")
        clone = self.home / "vault-council"
        listed = git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for name in listed.split("\0"):
            if (ROOT / name).is_file():
                (clone / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, clone / name)
        self.own(clone)
        env = {name: value for name, value in REAL_ENVIRONMENT.items() if name in _NETWORK_SETTINGS}
        with self._uv_cache(python) as cache:
            env |= {"UV_CACHE_DIR": str(cache), "UV_PYTHON": str(self.python)}
            self.run("uv", "tool", "install", ".", env=env, cwd=clone)
        shutil.rmtree(clone)

    def install_clis(self, *names):
        """Puts node and the pinned agent CLIs of those names on their PATH."""
        for name in names:
            modules = self._copy(programs(name).parent, f".local/lib/{name}/node_modules")
            (self._bin / name).symlink_to(modules / ".bin" / name)
        if (self._bin / "node").exists():
            return
        node = _output("node", "--print", "process.execPath")
        # Some builds find their libraries beside them, so a copy is the last resort.
        if self.run("test", "-x", node, ok=None).returncode == 0:
            (self._bin / "node").symlink_to(node)
        else:
            _link_or_copy(node, self._bin / "node")

    def refuse_nested_namespaces(self):
        """From now on no sandbox can start inside another, as on Ubuntu 25.04 and later.

        On macOS that is always so, and there is nothing to do.
        """
        if not (bwrap := shutil.which("bwrap", path=self.env["PATH"])):
            return
        if "--disable-userns" not in self.run(bwrap, "--help").stdout:
            needs("bubblewrap 0.8 or later")
        script = f'#!/bin/sh\nexec {shlex.quote(bwrap)} --unshare-user --disable-userns "$@"\n'
        wrapper = self.write("no-nesting/bwrap", script, mode=0o755)
        self.env["PATH"] = f"{wrapper.parent}{os.pathsep}{self.env['PATH']}"

    def stop(self):
        """Ends what `start` began. A detached job ends by itself once its folder is deleted."""
        for process in self._started:
            with process:
                process.kill()

    def _make_folder(self, folder):
        if not folder.exists():
            self._make_folder(folder.parent)
            folder.mkdir()
            self.own(folder)

    def _copy(self, source, name):
        """Copies a folder out of the cache, which another account may be unable to reach."""
        target = self.home / name
        self._make_folder(target.parent)
        return shutil.copytree(source, target, symlinks=True, copy_function=_link_or_copy)

    @contextmanager
    def _uv_cache(self, python):
        """Lends them uv's downloads from earlier runs, and takes those back with any new ones."""
        kept, lent = CACHE / "uv" / python.replace("=", "-"), self.folder / "uv-cache"
        kept.parent.mkdir(parents=True, exist_ok=True)
        with lock(kept.with_name(f"{kept.name}.lock")):
            kept.mkdir(exist_ok=True)
            shutil.move(kept, lent)
            self.own(lent)
            yield lent
            # Each clone has a path of its own, so its build would never be used again.
            self.run("uv", "cache", "clean", "--cache-dir", lent, "vault-council")
            shutil.move(lent, kept)


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:  # they are on different file systems
        shutil.copy2(source, target)


def _real_uv():
    """Finds the program itself, since the one on PATH may be a version manager's script."""
    return os.path.realpath(_output("uv", "run", "--no-project", "sh", "-c", 'echo "$UV"'))


def _output(program, *arguments):
    if not shutil.which(program):
        needs(program)
    return subprocess.check_output([program, *arguments], env=REAL_ENVIRONMENT, text=True).strip()
