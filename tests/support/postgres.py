"""A real PostgreSQL of the test's own, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.npm import needs
from tests.support.world import wait_for


class Server:
    def __init__(self, programs, port, password):
        self._programs = programs
        self.url = f"postgresql://app:{password}@127.0.0.1:{port}"

    def ask(self, query):
        """The values, or none if it does not answer."""
        command = [self._programs / "psql", "-AtX", f"{self.url}/postgres", "-c", query]
        return subprocess.run(command, capture_output=True, text=True).stdout.split()


@contextmanager
def postgres(password):
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    programs = Path(found[0] or needs("PostgreSQL")).parent
    # It refuses to run as root, and another user cannot reach pytest's folders.
    user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket() as free:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, "nobody")
        options = {"cwd": folder, "env": {}, "stdout": subprocess.DEVNULL, **user}
        initdb = ["--username=app", "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        subprocess.run([programs / "initdb", *initdb, "-EUTF8", "data"], check=True, **options)
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        serve = ["-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with subprocess.Popen([programs / "postgres", *serve], **options) as process:
            try:
                server = Server(programs, port, password)
                wait_for(lambda: server.ask("select 1"), "PostgreSQL answers")
                yield server
            finally:
                process.send_signal(signal.SIGINT)
