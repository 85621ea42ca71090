"""Runs jobs under real supervisor processes, with no daemon."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.world import is_alive, wait_for
from vault_council._executors.events.parse import read
from vault_council._jobs import local_runner, log, processes
from vault_council._jobs.job import Job, Step
from vault_council._jobs.local_runner import LocalRunner

HOLD = "echo $PPID > supervisor; until [ -e go ]; do sleep 0.05; done"


class Jobs(LocalRunner):
    def __init__(self, folder):
        super().__init__(folder / "jobs", folder)
        self.folder, self.workspace = folder / "jobs", folder / "w"
        self.workspace.mkdir()

    def sh(self, script, key="job", slot=0, **options):
        self.start(Job(key, "w", "", [Step(["sh", "-c", script], **options)], slot=slot))
        return self

    def result(self, key="job"):
        wait_for(lambda: not self.is_running(key))
        return self.poll(key)

    def out(self, key="job"):
        return "".join(self.lines(key, 0))

    def supervisor(self):
        file = self.workspace / "supervisor"
        return int(wait_for(lambda: file.exists() and file.read_text()))


@pytest.fixture
def jobs(tmp_path):
    jobs = Jobs(tmp_path)
    yield jobs
    (jobs.workspace / "go").touch()


@pytest.fixture
def marker():
    return f"600.{uuid.uuid4().int % 10**8}"


def test_jobs_started_at_once_get_their_slots_and_distinct_free_ports(jobs):
    keys = [str(number) for number in range(8)]
    jobs.sh("echo $COUNCIL_PORT", slot=4000).result()
    with socket.create_server(("127.0.0.1", int(jobs.out()))), ThreadPoolExecutor(8) as threads:
        script = f"echo $COUNCIL_SLOT $COUNCIL_PORT; {HOLD}"
        list(threads.map(lambda key: jobs.sh(script, key, slot=4000), keys))
        slots, ports = zip(*(wait_for(lambda k=k: jobs.out(k)).split() for k in keys), strict=True)
        assert set(slots) == {"4000"}
        assert len(set(ports)) == len(keys)
        for port in ports:
            socket.create_server(("127.0.0.1", int(port))).close()


@pytest.mark.skipif(sys.platform != "linux", reason="of systemd")
@pytest.mark.parametrize("end", ["exits", "is killed"])
def test_the_machine_is_kept_awake_for_as_long_as_a_job_runs(jobs, tmp_path, monkeypatch, end):
    stand_in, calls = tmp_path / "bin/systemd-inhibit", tmp_path / "calls"
    stand_in.parent.mkdir()
    refuses_sleep = '[ "$1" = --what=idle ] || exit 1'
    stand_in.write_text(f'#!/bin/sh\necho "$1" >> {calls}; {refuses_sleep}; shift 3; "$@"; :\n')
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", f"{stand_in.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    jobs.sh(HOLD)
    wait_for(lambda: calls.exists() and calls.read_text() == "--what=idle:sleep\n--what=idle\n")
    assert is_alive(str(stand_in))
    if end == "exits":
        (jobs.workspace / "go").touch()
        assert jobs.result().succeeded
    else:
        os.kill(jobs.supervisor(), signal.SIGKILL)
    wait_for(lambda: not is_alive(str(stand_in)))


def test_a_huge_log_keeps_its_first_and_last_events(jobs):
    first = json.dumps({"type": "thread.started", "thread_id": "abc"})
    last = json.dumps({"type": "item.completed", "item": {"type": "agent_message", "text": "end"}})
    noise = f"yes '{json.dumps({'type': 'noise', 'text': 'x' * 900})}' | head -n 80000"
    assert jobs.sh(f"echo '{first}'; {noise}; echo '{last}'").result().succeeded
    assert log.TAIL_BYTES < jobs.log("job", 0).stat().st_size <= log.MAX_BYTES
    seen = read("codex", jobs.lines("job", 0)).transcript()
    assert (seen.session, seen.message) == ("abc", "end")
    _, after = jobs.out().split(log.CUT.decode())
    assert all(json.loads(line) for line in after.splitlines())


def test_one_endless_line_is_bounded_and_hides_nothing_after_it(jobs):
    assert jobs.sh("head -c 50000000 /dev/zero; echo; echo end").result().succeeded
    lines = list(jobs.lines("job", 0))
    assert max(map(len, lines)) <= log.MAX_LINE_BYTES
    assert lines[-1] == "end\n"


def test_silence_is_judged_by_what_is_printed_and_not_by_the_log(jobs):
    """The first half of a line is held back, in case it begins a secret."""
    script = "for i in 1 2 3 4 5 6 7 8 9 10 11 12; do printf .; sleep 0.25; done; echo; sleep 600"
    assert jobs.sh(script, env=["KEY=abcdefgh"], silent_seconds=2).result().ending == "silent"
    assert jobs.out() == "." * 12 + "\n"


def test_time_asleep_counts_toward_no_limit(jobs):
    supervisor = jobs.sh(HOLD, soft_seconds=5, hard_seconds=5, silent_seconds=5).supervisor()
    os.kill(supervisor, signal.SIGSTOP)
    time.sleep(5.5)
    os.kill(supervisor, signal.SIGCONT)
    time.sleep(0.5)
    (jobs.workspace / "go").touch()
    assert jobs.result().succeeded


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([b"s3cret-abc", b"s3cret-abc-long", b"\n", b"x", b"y" * 70_000])),
    st.randoms(use_true_random=False),
)
def test_a_secret_is_masked_wherever_the_output_is_split(tmp_path, parts, random):
    data, file = b"".join(parts), tmp_path / "log"
    copy = log.Log(str(file), [b"s3cret-abc", b"s3cret-abc-long"], lambda: True)
    sent = 0
    for end in sorted({len(data), *(random.randint(0, len(data)) for _ in range(8))}):
        sent += os.write(copy.write_end, data[sent:end])
        while copy.received < sent:
            time.sleep(0)
    os.close(copy.write_end)
    copy.finish()
    assert file.read_bytes() == b"".join(b"[secret]" if b"s3" in p else p for p in parts)


def test_what_a_step_leaves_running_is_ended_before_the_result(jobs, marker):
    assert jobs.sh(f"(setsid sleep {marker} &); sleep 0.1").result().succeeded
    assert not is_alive(marker)


def test_the_tree_of_a_killed_supervisor_is_ended(jobs, marker):
    supervisor = jobs.sh(f"(setsid sleep {marker} & echo $! > orphan); {HOLD}").supervisor()
    orphan = int((jobs.workspace / "orphan").read_text())
    wait_for(lambda: f'"{orphan}"' in (jobs.folder / "job/processes.json").read_text())
    os.kill(supervisor, signal.SIGKILL)
    assert jobs.result().ending == "lost"
    wait_for(lambda: not is_alive(marker))


def test_a_job_whose_folder_is_deleted_ends_and_spares_its_successor(jobs, marker):
    supervisor = jobs.sh(f"sleep {marker} & {HOLD}").supervisor()
    jobs.forget("job")
    assert jobs.sh("exit 3").result().exit_codes == [3]
    wait_for(lambda: not processes.identity(supervisor))
    assert not is_alive(marker)
    assert jobs.poll("job").exit_codes == [3]


def test_a_start_that_is_cut_short_is_no_start(jobs, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(local_runner.marshal, "dumps", lambda plan: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            jobs.sh("echo run >> runs")
    assert jobs.poll("job") == "unknown"
    assert jobs.sh("echo run >> runs").sh("echo run >> runs").result().succeeded
    assert jobs.sh("echo run >> runs").result().succeeded
    assert (jobs.workspace / "runs").read_text() == "run\n"


@pytest.mark.parametrize("program", ['no "such" prögram', "./missing", "nul\0"])
def test_a_missing_program_is_named(jobs, program):
    jobs.start(Job("job", "w", "", [Step([program])]))
    result = jobs.result()
    assert result.ending == "unstartable"
    assert program in result.message or "null" in result.message


def test_a_step_starts_with_ordinary_signals_and_only_its_streams(jobs):
    script = "ls /dev/fd/ | wc -l; (yes; echo $? >&2) | head -n 1; cat"
    assert jobs.sh(script, stdin="told").result().succeeded
    assert jobs.out().split() == ["4", "y", "told"]  # the fourth is `ls` reading the folder
    assert jobs.tail("job", 0, "err", 100) == str(128 + signal.SIGPIPE)


def test_the_supervisor_imports_nothing_slow():
    code = "import sys; sys.path += '.'; import vault_council._jobs.supervisor; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-I", "-S", "-c", code], text=True).split()
    assert not {"re", "json", "typing", "subprocess", "collections", "enum"} & {*loaded}


def test_ps_gives_the_same_tree_as_proc():
    """On macOS there is no /proc, so the process table comes from `ps`."""
    with subprocess.Popen(["sh", "-c", "cat; :"], stdin=subprocess.PIPE) as child:
        found = wait_for(lambda: processes.descendants({}, child.pid))
        assert (
            processes.descendants({}, child.pid, processes.table_from_ps()).keys() == found.keys()
        )


def test_a_step_that_signals_its_whole_group_spares_the_supervisor(jobs):
    result = jobs.sh("kill 0; sleep 600").result()
    assert (result.ending, result.exit_codes) == ("exited", [-signal.SIGTERM])
