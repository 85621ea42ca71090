"""A real Temporal dev server, a real S3-compatible server and real workers, all on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

from tests.support.conda import program
from tests.support.world import wait_for
from vault_council._state.home import council_home


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


@contextmanager
def _server(argv, folder, port):
    folder.mkdir(parents=True, exist_ok=True)
    env = {"HOME": str(folder), "TMPDIR": str(folder), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            list(map(str, argv)), stdout=log, stderr=log, env=env, cwd=folder
        )
    try:
        wait_for(lambda: _listens(port) or process.poll() is not None)
        assert process.poll() is None, (folder / "log").read_text()
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def temporal(folder, port=None):
    """Yields its address."""
    port = port or free_ports(1)[0]
    argv = [program("temporal", "temporalio-cli=1.7.0"), "server", "start-dev", "--headless"]
    with _server([*argv, "--ip", "127.0.0.1", "--port", port], folder, port):
        wait_for(lambda: "Server:" in (folder / "log").read_text())
        yield f"127.0.0.1:{port}"


@contextmanager
def s3(folder):
    """Yields the variables with which to reach it. It accepts no other keys."""
    keys = {"accessKey": "throwaway", "secretKey": "throwaway-too"}
    user = {"name": "test", "credentials": [keys], "actions": ["Admin", "Read", "List", "Write"]}
    folder.mkdir(parents=True)
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    names = [f"{n}.port{end}" for n in ("s3", "master", "volume", "filer") for end in ("", ".grpc")]
    ports = free_ports(len(names))
    argv = [program("weed", "seaweedfs=4.18"), "server", f"-dir={folder}", "-s3"]
    argv += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0"]
    argv += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.minFreeSpace=0"]
    argv += ["-master.raftHashicorp", "-master.electionTimeout=1s", "-s3.config=s3.json"]
    argv += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    argv += [f"-{name}={port}" for name, port in zip(names, ports, strict=True)]
    with _server(argv, folder, ports[0]):
        yield {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports[0]}",
            "AWS_ACCESS_KEY_ID": keys["accessKey"],
            "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


def held_on_a_worker(home=None):
    """The mark of the one job that has called `hold`."""
    workspaces = (home or council_home()) / "worker/workspaces"
    (holding,) = wait_for(lambda: list(workspaces.glob("*/.council/holding")))
    return holding


def let_go(holding):
    holding.with_name("go").touch()


class Workers:
    """`council worker`, each a process of its own."""

    def __init__(self, folder):
        self._folder, self._started = folder, []

    def start(self, queue, *options, env=None, wait=True):
        log = self._folder / f"worker-{len(self._started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", "vault_council", "worker", "--queue", queue, *options],
                stdout=output,
                stderr=output,
                cwd=self._folder,
                env=os.environ | (env or {}),
            )
        process.log = log
        self._started.append(process)
        if wait:
            self.wait_until_serving()
        return process

    def wait_until_serving(self):
        for each in self._started:
            wait_for(lambda each=each: "Serving" in each.log.read_text(), each.log.read_text)

    def stop(self):
        for each in self._started:
            each.terminate()
        for each in self._started:
            each.wait()
            assert "Traceback" not in each.log.read_text(), each.log.read_text()
