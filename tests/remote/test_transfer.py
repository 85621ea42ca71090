"""What a worker sends back is checked before any of it is used."""

import gzip
import io
import os
import tarfile

import pytest

from vault_council._executors.driver import Call, Limits
from vault_council._jobs.job import Job, Result
from vault_council._remote import archives, transfer
from vault_council._remote.blob_store import BlobStore, job_prefix
from vault_council._remote.messages import JobSpec, RemoteResult

ID = "0" * 32
WORK = JobSpec(lease="a", cache="a", call=Call("", Limits(1, 1)))
DONE = Result("exited", [0])


def archive(*members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as tar:
        for name, kind, text in members:
            member, is_file = tarfile.TarInfo(name), kind == tarfile.REGTYPE
            member.type, member.size, member.linkname = kind, len(text) * is_file, text
            tar.addfile(member, io.BytesIO(text.encode()) if is_file else None)
    return BlobStore().put(job_prefix(ID), file)


def file(name, text="text"):
    return name, tarfile.REGTYPE, text


@pytest.fixture
def receive(tmp_path, store):
    for name in ("workspace", "logs", "outside"):
        (tmp_path / name).mkdir()
    (tmp_path / "outside/kept").write_text("kept")

    def receive(spec=WORK, result=DONE, **blobs):
        answer = RemoteResult(result=result, **blobs).model_dump_json()
        result = transfer.receive(ID, answer, spec, tmp_path / "workspace", tmp_path / "logs")
        assert {f.name: f.read_text() for f in (tmp_path / "outside").iterdir()} == {"kept": "kept"}
        return result

    return receive


@pytest.mark.parametrize(
    "member",
    [
        file("../outside/new"),
        file("{outside}/new"),
        file("src/.GIT/config"),
        ("../outside/kept", tarfile.CHRTYPE, ""),
        ("hard", tarfile.LNKTYPE, "../outside/kept"),
        ("pipe", tarfile.FIFOTYPE, ""),
    ],
)
def test_an_unsafe_member_refuses_the_whole_result(receive, tmp_path, member):
    name, *rest = member
    changes = archive(file("first"), (name.format(outside=tmp_path / "outside"), *rest))
    assert "was refused" in receive(changes=changes).message
    assert not os.listdir(tmp_path / "workspace")


def test_nothing_is_written_or_deleted_through_a_link(receive, tmp_path):
    links = [(name, tarfile.SYMTYPE, "../outside") for name in ("a", "b")]
    onto = ("c", tarfile.SYMTYPE, "../outside/kept")
    deletion = ("b/kept", tarfile.CHRTYPE, "")
    assert receive(changes=archive(*links, file("a/new"), deletion, onto, file("c"))) == DONE
    assert (tmp_path / "workspace/a/new").read_text() == "text"
    with archives.packed(tmp_path / "workspace", ["b/kept", "c"]) as sent:
        sent.seek(0)
        with tarfile.open(fileobj=sent) as tar:
            assert tar.getnames() == ["c"]


def test_only_a_jobs_own_logs_are_taken_and_a_reader_changes_nothing(receive, tmp_path):
    link = ("0.err", tarfile.SYMTYPE, str(tmp_path / "outside/kept"))
    logs = archive(file("0.out"), file("result.json"), file("1.out"), link)
    reading = WORK.model_copy(update={"call": Call("", Limits(1, 1), read_only=True)})
    assert receive(reading, logs=logs, changes=archive(file("new"))) == DONE
    assert os.listdir(tmp_path / "logs") == ["0.out"]
    assert not os.listdir(tmp_path / "workspace")


@pytest.mark.parametrize("content", [b"not gzip", gzip.compress(b"\0" * 10**6), None])
def test_a_blob_that_is_not_what_was_promised_is_refused(receive, store, content):
    changes = archive(file("new"))
    (kept,) = store.rglob("*.gz")
    kept.write_bytes(content) if content else kept.unlink()
    assert ("checksum" if content else "not in the store") in receive(changes=changes).message


def test_a_result_that_is_too_large_or_does_not_fit_is_refused(receive, tmp_path):
    huge = archive(file("new")).model_copy(update={"size": transfer.MAX_RETURNED_BYTES + 1})
    assert "larger than" in receive(changes=huge).message
    assert "cannot be used" in receive(changes=archive(file("n" * 300))).message
    gates = JobSpec(lease="a", cache="a", commands=("true", "false"))
    for codes in ([], [0], [0, 0, 0]):
        assert "does not fit" in receive(gates, Result("exited", codes)).message
    for answer in ("", '{"result": {"ending": "exited", "exit_codes": [0], "seconds": NaN}}'):
        assert "cannot be read" in transfer.receive(ID, answer, WORK, tmp_path, tmp_path).message


def test_a_commit_resends_only_part_of_a_large_base(tmp_path, store):
    names = [f"{number}.bin" for number in range(64)] + [os.fsdecode(b"caf\xe9\n.txt")]
    for name in names:
        (tmp_path / name).write_bytes(os.fsencode(name) * 50_000)
    job = Job("key", "workspace", "tree", [], files=names)
    before = transfer.send(ID, job, tmp_path).base
    (tmp_path / "7.bin").write_text("changed")
    os.utime(tmp_path / "8.bin", (0, 0))
    after = transfer.send(ID, job, tmp_path).base
    assert (len(before), len(set(after) - set(before))) == (8, 1)
    assert len(list((store / "bases").iterdir())) == 9
