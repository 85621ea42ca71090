"""Tasks on a real Temporal dev server, with `council worker` in processes of its own."""

import gzip
import os
import uuid
from pathlib import Path

import pytest

from tests.support.agents import by_subscription, connect, report, scripted, shell, subscribed
from tests.support.cluster import held_on_a_worker, let_go
from tests.support.seats import meeting, minutes, seat, sh
from tests.support.world import commit, is_alive, wait_for

pytestmark = pytest.mark.long

FILES = {"a.txt": "a\n", "b.txt": "b\n", ".gitignore": "*.log\n", ".env": "TOKEN=tracked-secret\n"}


def stored(store):
    return b"".join(gzip.decompress(file.read_bytes()) for file in store.rglob("*.gz"))


@pytest.mark.parametrize(("history", "commits"), [("none", "2"), ("full", "4")])
def test_jobs_on_a_worker_have_the_stand_in_git(
    make_world, queue, store, workers, history, commits
):
    world = make_world(FILES)
    world.git("tag", "v2.0")
    commit(world.repo, {"b.txt": "newer\n"})
    world.configure(
        history=history,
        setup="git describe | grep -q ^v2.0 && git tag by-setup",
        gates="git diff --exit-code && git fsck && git diff main | grep -qx -- -a",
        gates_queue=queue,
    )
    world.executor(queue=queue)
    workers.start(queue)
    seen = "git tag; git rev-list --count HEAD; git diff --name-only main"
    task = world.task("Edit", f"if again; then s=$({seen}); echo $s > seen; fi; echo x > a.txt")
    world.run()
    task.set(status="rejected", feedback="Again")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2"), task.text
    assert world.git("show", "council/T-001:seen") == f"v2.0 {commits} a.txt"


def test_a_worker_gets_only_the_export_and_its_work_is_filtered(make_world, queue, store, workers):
    world = make_world(FILES)
    torn_down = world.folder / "marks/torn-down"
    torn_down.parent.mkdir()
    world.configure(
        setup="echo made > by-setup.txt",
        teardown=f"touch {torn_down}",
        sandbox_write=str(torn_down.parent),
    )
    world.executor(queue=queue, env=["WORKER_API_KEY"])
    workers.start(queue, env={"WORKER_API_KEY": "only-the-worker-has-this"})
    script = f"""
        pwd > out/where; ls -A > out/listing; ls -A "{world.vault}" {store} > out/seen 2>/dev/null
        echo $WORKER_API_KEY > out/setup; chmod +x out/setup
        rm b.txt; echo x > a.txt; echo x > x.log
        ln -s /etc/passwd out/link; echo stolen > .env; echo "key $WORKER_API_KEY"
        report done "I used $WORKER_API_KEY." 'tokens_in: 70\\ntokens_out: 7\\n'
    """
    task = world.task("One", "mkdir out" + script, scope=["out/", "b.txt", ".env", "x.log"])
    world.run()

    assert task["status"] == "review", task.text
    made = {"out/where", "out/listing", "out/seen", "out/setup"}
    assert world.files_on("council/T-001") == {"a.txt", ".gitignore", ".env"} | made
    assert world.git("diff", "--name-only", "main", "council/T-001", "a.txt", ".env") == ""
    assert world.git("ls-tree", "council/T-001", "out/setup").startswith("100755")
    assert "/worker/workspaces/" in world.git("show", "council/T-001:out/where")
    listing = set(world.git("show", "council/T-001:out/listing").split())
    assert listing == {".council", ".git", ".gitignore", "a.txt", "b.txt", "by-setup.txt", "out"}
    assert not {"Council", "bases"} & set(world.git("show", "council/T-001:out/seen").split())
    written = world.report(task)
    assert all(name in written.text for name in ("a.txt", "out/link", "x.log", ".env"))
    assert "by-setup.txt" not in written.text.replace("> +by-setup.txt", "")
    assert (written["tokens_in"], written["tokens_out"]) == ("70", "7")
    assert "key [secret]" in world.council("logs", "T-001")
    assert "only-the-worker" not in written.text
    assert b"tracked-secret" not in stored(store)
    assert torn_down.exists()

    sent_at = {each: each.stat().st_mtime_ns for each in (store / "bases").iterdir()}
    assert len(sent_at) == 2  # the files, and the stand-in's commit and tree
    second = world.task("Two", "echo 2 > two.txt")
    world.run()
    assert second["status"] == "review"
    assert {each: each.stat().st_mtime_ns for each in (store / "bases").iterdir()} == sent_at
    assert not list((store / "jobs").iterdir())


def test_a_workers_key_in_the_code_is_masked_where_a_gate_prints_it(world, queue, workers):
    world.configure(gates="! grep -s only- config")
    world.executor(queue=queue, env=["WORKER_API_KEY"])
    workers.start(queue, env={"WORKER_API_KEY": "only-the-worker-has-this"})
    task = world.task("Leak", 'again || echo "found $WORKER_API_KEY" > config; echo x >> more')
    world.run()
    assert world.report(task)["outcome"] == "gates-failed"
    assert not any("only-the-worker" in each.read_text() for each in world.vault.rglob("*.md"))


def test_the_real_cli_goes_on_in_its_conversation_after_a_question_and_a_lost_try(
    make_world, queue, workers
):
    world = make_world()
    with scripted(world.folder / "model") as model:
        world.executor("claude", queue=queue, **connect("claude", model))
        first, marker = workers.start(queue), f"sleep 600.{uuid.uuid4().int % 10**6}"
        model.play(
            shell("echo half > half.txt; " + report("blocked", extra="question: Which?\\n")),
            {"say": "I have asked."},
            shell(marker),
            shell(f"tail -1 .council/ANSWER.md | cat half.txt - > all.txt; {report('done')}"),
            {"say": "Painted."},
        )
        task = world.task("Paint")
        world.run()
        assert task["status"] == "blocked", task.text
        world.inbox("question")[0].set(answer="teal")
        with world.watching():
            wait_for(lambda: is_alive(marker))
            assert "those edits are lost" not in model.requests()[-1]
            first.terminate()
            workers.start(queue)
            world.wait(task, status="review")
    assert not is_alive(marker)
    assert "those edits are lost" in model.requests()[-1]
    assert world.git("show", "council/T-001:all.txt") == "half\nteal"
    assert "I have asked." in model.requests()[-1]
    assert world.report(task)["tokens_in"] == "2000"


def test_a_remote_quota_falls_back_with_the_edits_so_far(make_world, queue, workers):
    world = make_world()
    command = ["sh", "-c", "echo begun > begun.txt; exit 75"]
    far = world.executor("far", adapter="command", command=command, queue=queue, fallback="near")
    world.executor("near")
    workers.start(queue)
    task = world.task("One", "cp begun.txt ended.txt", assigned_to="far")
    world.run()
    assert [world.report(task, n)["outcome"] for n in (1, 2)] == ["quota", "done"]
    assert world.git("show", "council/T-001:ended.txt") == "begun"
    assert far["cooldown_until"]


def test_progress_is_live_and_a_cancel_stops_the_job_and_keeps_its_edits(
    make_world, queue, workers
):
    world, marker = make_world(), f"sleep 600.{uuid.uuid4().int % 10**6}"
    world.executor(queue=queue)
    workers.start(queue)
    task = world.task("One", f"echo so far > part.txt; echo halfway there; {marker}")
    with world.watching():
        log = world.home.jobs / "T-001-1-work/0.out"
        wait_for(lambda: log.exists() and log.read_text())
        assert "halfway there" in world.council("logs", "T-001")
        assert is_alive(marker)
        task.set(status="cancelled")
        world.wait(world.report(task, 1), outcome="cancelled")
    assert not is_alive(marker)
    assert world.git("show", "council/T-001:part.txt") == "so far"


def test_gates_and_a_second_opinion_run_on_a_queue(make_world, queue, workers):
    world = make_world(FILES)
    gates = [
        "pwd | grep -q /worker/ && test ! -e .env && test -e made",
        "! cat new.txt || test -e ok",
    ]
    world.configure(gates_queue=queue, gates=gates, setup="touch made", second_opinion=True)
    world.executor(roles="implement")
    reply = ["sh", "-c", "cat new.txt; pwd; echo Verdict: approve"]
    world.executor("judge", adapter="command", command=reply, queue=queue, roles="review")
    workers.start(queue)
    task = world.task("One", "echo what the gate saw > new.txt; if again; then touch ok; fi")
    world.run()
    assert world.report(task, 1)["outcome"] == "gates-failed"
    assert "cat new.txt" in world.report(task, 1)["why"]
    assert world.report(task, 2)["opinion"] == "approve"
    assert "/worker/" in world.report(task, 2).text
    world.merge(task)
    assert task["status"] == "merged"


def test_a_proof_runs_on_the_gates_worker(world, queue, workers):
    world.configure(gates_queue=queue, gates="pwd; ! test -e new.test.sh || sh new.test.sh")
    world.executor()
    workers.start(queue)
    task = world.task("One", "echo new > a.txt; echo 'grep new a.txt' > new.test.sh")
    world.run()
    assert world.report(task)["proof"] == "fails-without-change"
    assert "/worker/" in world.report(task).text.partition("## Proof")[2].partition("## Gates")[0]


def test_a_worker_gives_its_own_values_of_the_projects_env_to_no_executor(world, queue, workers):
    given = 'test "${TOKEN#from-}" = the-worker'
    world.configure(gates_queue=queue, env="TOKEN", setup=given, gates=f"{given} && echo $TOKEN")
    world.executor(queue=queue)
    workers.start(queue, env={"TOKEN": "from-the-worker"})
    task = world.task("One", 'echo "[$TOKEN]" > seen')
    world.run()
    assert (task["status"], world.git("show", "council/T-001:seen")) == ("review", "[]")
    assert world.council("logs", "T-001").endswith("[secret]\n")


def test_a_worker_with_no_vault_waits_for_its_own_allow(make_world, queue, workers):
    world = make_world()
    world.configure(setup="echo setting up", sandbox="off")
    world.executor(queue=queue)
    (world.folder / "far").mkdir()
    far = {"COUNCIL_HOME": str(world.folder / "far/state"), "HOME": str(world.folder / "far")}
    worker = workers.start(queue, env=far)
    tasks = [world.task(name, "echo 1 > one.txt; hold") for name in ("One", "Two")]

    def say(text):
        return sum(text in (task["why"] or "") for task in tasks)

    with world.watching():
        wait_for(lambda: say("wait for `council allow`") == 2)
        shown = world.council("allow", env=far, ok=False)
        assert all(each in shown for each in ('executor "shell"', "echo setting up", 'x: "off"'))
        assert "started" not in worker.log.read_text()
        world.council("allow", "--yes", env=far)
        wait_for(lambda: (say("council allow"), say("a free worker")) == (0, 1))
        first, second = sorted(tasks, key=lambda task: "a free worker" in (task["why"] or ""))
        second.set(status="cancelled")
        world.wait(world.report(second, 1), outcome="cancelled")
        let_go(held_on_a_worker(world.folder / "far/state"))
        world.wait(first, status="review")
    assert worker.log.read_text().count("started") == 1


def test_a_failed_setup_on_the_worker_is_told(make_world, queue, workers):
    world = make_world()
    world.configure(setup="echo no such package; false")
    world.executor(queue=queue)
    workers.start(queue)
    task = world.task("One", "echo 1 > one.txt")
    world.run()
    assert task["status"] == "failed"
    assert "setup failed on the worker: echo no such package" in task["why"]
    assert "\nno such package" in world.council("logs", "T-001")

    world.configure(setup="pwd | grep -v /worker/", gates="true", gates_queue=queue)
    world.executor("near")
    gated = world.task("Two", "echo 2 > two.txt", assigned_to="near")
    world.run()
    assert "setup failed on the worker: pwd" in gated["why"]


def test_a_meeting_seats_a_remote_executor(make_world, queue, workers):
    world = make_world()
    seat(world, "far", {"queue": queue}, answer=sh("cat a.txt; pwd"))
    seat(world, "near")
    workers.start(queue)
    note = meeting(world, seats="far, near", procedure="compare")
    world.run()
    assert note["status"] == "done", note.text
    assert "/worker/workspaces/" in minutes(world, note).text


def test_the_report_tells_of_the_workers_sandbox_and_teardown(make_world, queue, workers):
    world = make_world()
    (broken := world.folder / "bin").mkdir()
    (broken / "bwrap").write_text("#!/bin/sh\necho not on this kernel >&2; exit 1\n")
    (broken / "bwrap").chmod(0o755)
    teardown = ["exit 3", f"touch {world.folder}/torn-down"]
    world.configure(teardown=teardown, gates="true", gates_queue=queue)
    world.executor(queue=queue)
    workers.start(queue, env={"PATH": f"{broken}:{os.environ['PATH']}"})
    task = world.task("One", "echo 1 > one.txt")
    world.run()
    assert task["status"] == "review"
    for part in world.report(task).text.split("## Gates"):
        assert "not on this kernel" in part
        assert "Teardown failed on the worker: exit 3." in part
    assert "- Passed: true" in world.report(task).text
    assert (world.folder / "torn-down").exists()


def test_a_worker_lends_its_own_sign_in_and_goes_on_after_a_refusal(
    make_world, queue, workers, tmp_path
):
    world = make_world()
    refusal = {"type": "error", "error": {"type": "authentication_error", "message": "Expired."}}

    def refuse_the_first_job(request):
        is_model_call = request.route.endswith("/v1/messages")
        is_refused = model.requests() and not any(world.home.jobs.glob("*-renewed"))
        return (401, refusal) if is_model_call and is_refused else None

    with subscribed(tmp_path / "model") as model:
        file = model.server.sign_in_claude(Path.home(), seconds_left=-60)
        model.server.reply = refuse_the_first_job
        model.play(
            shell("grep -c refresh- ~/.claude/.credentials.json > first"),
            shell(f"cp first second; {report('done')}"),
            {"say": "Done."},
        )
        world.executor("claude", **by_subscription("claude", model), queue=queue)
        workers.start(queue)
        task = world.task("One")
        world.run()
    assert (task["status"], task["attempt"]) == ("review", "1"), task["why"]
    assert world.git("show", "council/T-001:second") == "0"
    assert world.report(task)["paid_by"] == "subscription"
    assert "It ran in our sandbox" in world.report(task).text
    assert model.server.refresh_token in file.read_text()


def test_a_job_on_a_worker_looks_things_up_and_no_note_stays_behind(world, queue, store, workers):
    world.note("Council/app/Colours.md").write("PURPLE")
    world.note("Council/app/Salaries.md").write("---\nprivacy: local-only\n---\nSECRET")
    world.executor(queue=queue)
    workers.start(queue)
    notes = ".council/knowledge/notes"
    world.task("Look", f"{{ grep -rh '' {notes}; find {notes} -type f -perm -200; }} > seen")
    world.run()
    assert world.git("show", "council/T-001:seen") == "PURPLE"
    wait_for(lambda: b"PURPLE" not in stored(store))


def test_a_worker_updates_a_note_without_seeing_its_comments(world, queue, store, workers):
    world.executor(queue=queue)
    workers.start(queue)
    note = world.note("Council/app/Cache.md").write("One %% between us %%\n")
    task = world.task("Extend", "echo Two >> .council/OUTPUT.md; touch c.txt", output="Cache")
    world.run()
    assert "Edits to the repo were dropped: c.txt." in world.report(task).text
    world.merge(task)
    assert note.text.endswith("---\nOne %% between us %%\nTwo\n")
    assert b"between us" not in stored(store)
