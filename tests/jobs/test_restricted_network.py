"""Real jobs behind the filtering proxy. Every server is one on loopback that the test starts.

A host name is only ever passed to a stand-in for the user's proxy, so none is looked up.
"""

import base64
import os
import shlex
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pytest

from tests.support.npm import needs
from tests.support.servers import site, unix_socket
from tests.support.world import is_alive, wait_for
from vault_council._jobs.job import Access, Job, Step
from vault_council._jobs.local_runner import LocalRunner
from vault_council._jobs.sandbox.wrap import Sandbox, failure_of

VIA_PROXY = "curl -sS --noproxy ''"  # even to a loopback address


class Jobs:
    def __init__(self, folder):
        (folder / "workspaces/w").mkdir(parents=True)
        self.workspace = folder / "workspaces/w"
        sandbox = Sandbox(folder / "homes", folder / "caches", list)
        self.runner = LocalRunner(folder / "jobs", folder / "workspaces", sandbox)
        self._keys = map(str, count())

    def start(self, script, hosts=(), env=(), **access):
        key, step = next(self._keys), Step(["sh", "-c", f"exec 2>&1; {script}"], env=list(env))
        self.runner.start(Job(key, "w", "", [step], Access("c", hosts=hosts, **access)))
        return key

    def run(self, *args, **options):
        """Returns what the script printed, and keeps its `result`."""
        self.runner.wait(key := self.start(*args, **options))
        self.result = self.runner.poll(key)
        assert self.runner.tail(key, 0, "err", 9999) == ""
        return self.runner.tail(key, 0, "out", 99999)


@pytest.fixture
def jobs(tmp_path):
    for program in ("bwrap", "curl"):
        if not shutil.which(program):
            needs(program)
    return Jobs(tmp_path)


def python(code):
    return shlex.join([sys.executable, "-I", "-S", "-c", code])


def test_a_job_reaches_an_allowed_port_and_no_other(jobs):
    with site() as allowed, site() as other:
        script = f"""curl -sS {allowed.address} localhost:{allowed.port}
            {VIA_PROXY} {allowed.address}
            curl -s {other.address}; echo " exit $?"
            {VIA_PROXY} {other.address}; {VIA_PROXY} -p {other.address}; exit 3"""
        printed = jobs.run(script, [f"localhost:{allowed.port}"])
        assert printed.startswith("hellohellohello exit 7\n")
        assert f"the network is restricted, and {other.address} is not allowed" in printed
        assert (jobs.result.exit_codes, jobs.result.refused) == ([3], (other.address,))
        assert other.seen == []
        assert jobs.run(f"curl -sS {other.address}", hosts=None) == "hello"  # on an open network


def test_the_proxy_reaches_an_allowed_host_by_its_name(jobs):
    with site() as allowed, site() as other:
        urls = [
            f"localhost:{allowed.port}",
            f"-p LocalHost:{allowed.port}",
            f"localhost:{other.port}",
        ]
        printed = jobs.run("; ".join(f"{VIA_PROXY} {url}" for url in urls), urls[:1])
    assert printed.startswith("hellohellovault-council: the network is restricted")
    assert (other.seen, jobs.result.refused) == ([], (f"localhost:{other.port}",))


def test_its_namespace_has_only_loopback_and_its_own_servers_work(jobs):
    own = """import os, socket, subprocess
print([name for _, name in socket.if_nameindex()], sorted(os.listdir("/proc/self/fd")))
server = socket.create_server(("127.0.0.1", int(os.environ["COUNCIL_PORT"])))
curl = subprocess.Popen(["curl", "-sS", "localhost:" + os.environ["COUNCIL_PORT"]])
client = server.accept()[0]
client.recv(999)
client.sendall(b"HTTP/1.1 200 OK\\r\\nContent-Length: 4\\r\\n\\r\\nmine")
curl.wait()"""
    printed = jobs.run(python(own))
    assert "['lo'] ['0', '1', '2', '3']" in printed  # the last is the listing's own
    assert "mine" in printed


def test_a_large_upload_and_its_answer_pass_whole(jobs):
    (jobs.workspace / "data").write_bytes(os.urandom(3_000_000))
    with site() as echo:
        send = f"--data-binary @data {echo.address} | cmp - data && echo same"
        script = f"curl -sS {send}; {VIA_PROXY} {send}; {VIA_PROXY} -p {send}"
        assert jobs.run(script, [echo.address]).split() == ["same"] * 3


def test_the_users_proxy_is_used_and_its_password_is_kept_from_the_job(jobs):
    with site() as upstream:
        url = f"http://ann:hunter2@{upstream.address}"
        script = """curl -sS -p http://a.test:443/tunnelled; curl -sS 'http://x.b.test/plain?q'
            curl -sS -X TRACE http://a.test:443; curl -sS http://c.test; curl -sS -p http://a.test:22
            env; cat /proc/1/environ /proc/1/cmdline"""
        env = [f"{name}={url}" for name in ("HTTPS_PROXY", "http_proxy", "ALL_PROXY", "FTP_PROXY")]
        printed = jobs.run(script, ["a.test:443", "*.b.test"], [*env, "TRUST_PROXY=1"])
    assert printed.startswith("hellohello")
    assert upstream.lines == ["CONNECT a.test:443", "GET /tunnelled", "GET http://x.b.test/plain?q"]
    signed = "Basic " + base64.b64encode(b"ann:hunter2").decode()
    assert [each.get("Proxy-Authorization") for _, each in upstream.seen] == [signed, None, signed]
    assert jobs.result.refused == ("c.test", "a.test:22")
    assert "TRUST_PROXY=1" in printed
    assert "ann:" not in printed


def test_a_socks_proxy_is_given_the_name_to_look_up(jobs):
    with site(socks=True) as upstream:
        env = [f"ALL_PROXY=socks5://{upstream.address}"]
        assert jobs.run("curl -sS http://a.test/x", ["a.test"], env) == "hello"
    assert upstream.lines == ["SOCKS a.test:80", "GET /x"]


def test_a_proxy_of_the_users_that_is_down_is_named_as_the_cause(jobs):
    with site() as upstream:
        env = [f"ALL_PROXY={upstream.address}"]
    printed = jobs.run("curl -sS http://a.test; curl -sS -p http://a.test", ["a.test"], env)
    assert "your own proxy could not be reached" in printed
    assert printed.endswith("502")
    assert jobs.result.refused == ()


def test_only_the_request_that_was_checked_reaches_the_users_proxy(jobs):
    two = """import os, socket
proxy = socket.create_connection(("127.0.0.1", os.environ["HTTP_PROXY"].rpartition(":")[2]))
request = "GET http://%s/ HTTP/1.1\\r\\nHost: b.test\\r\\n\\r\\n"
proxy.sendall((request % "a.test" + request % "b.test").encode())
print(proxy.makefile().read())"""
    with site() as upstream:
        assert jobs.run(python(two), ["a.test"], [f"HTTP_PROXY={upstream.address}"])[-5:] == "hello"
    assert upstream.lines == ["GET http://a.test/"]
    assert upstream.seen[0][1].get_all("Host") == ["a.test"]


def test_a_local_only_job_is_refused_a_name_under_a_wildcard(jobs):
    with site() as upstream, site() as model:
        script = f"{VIA_PROXY} {model.address}; curl -s -o /dev/null http://x.a.test"
        env = [f"ALL_PROXY={upstream.address}"]
        assert jobs.run(script, [model.address, "*.a.test"], env, local_only=True) == "hello"
    assert (upstream.seen, jobs.result.refused) == ([], ("x.a.test",))


def test_a_socket_file_is_hidden_unless_the_project_names_it(jobs, monkeypatch, tmp_path_factory):
    tools = Path.home() / "t/bin"
    tools.mkdir(parents=True)
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    probe = f"test -S {tools}/s && echo shown || echo hidden"
    with unix_socket(tools / "s"):
        assert jobs.run(probe, hosts=None) == "shown"
        assert jobs.run(probe) == "hidden"
        assert jobs.run(probe, read=[f"{tools}/s"]) == "shown"


def test_nothing_is_left_when_a_job_is_cancelled_or_its_supervisor_dies(jobs):
    for name in ("cancelled", "lost"):
        key = jobs.start(f"touch {name}; sleep 600")
        wait_for((jobs.workspace / name).exists)
        if name == "cancelled":
            jobs.runner.cancel(key)
        else:
            os.kill(jobs.runner._children[key].pid, signal.SIGKILL)
        wait_for(lambda: not is_alive(str(jobs.workspace)))
        jobs.runner.wait(key)
        assert jobs.runner.poll(key).ending == name


def test_a_step_does_not_run_if_the_launcher_cannot_enter_its_network(tmp_path, jobs):
    step = Step(["touch", "ran"])
    sandbox = Sandbox(tmp_path / "homes", tmp_path / "caches", list)
    wrapper = sandbox.wrapper(Access("c", hosts=()), step, jobs.workspace)
    assert failure_of(step, jobs.workspace, wrapper) is None
    (jobs.workspace / "ran").unlink()
    wrapper.remove("--unshare-net")  # the machine's own network cannot be entered again
    assert "cannot enter the sandbox's network" in failure_of(step, jobs.workspace, wrapper)
    assert not (jobs.workspace / "ran").exists()
