"""Years of finished work, made by running one task for real and repeating what it left."""

import os
import subprocess
import time


def add_finished_tasks(world, count):
    """T-001 and up, each merged, with its report, its commit on the base and its refs."""
    words = "Change the module so that the importer keeps the order of its rows. " * 4
    world.executor("veteran")
    first = world.task("Finished 1", "echo 1 > done.txt", body=f"{words}\n\n- [ ] It works")
    world.run()
    world.merge(first)
    assert (first["id"], first["status"]) == ("T-001", "merged")
    report, offered = world.report(first), first["commit"]
    world.note("Council/Executors/veteran.md").set(enabled=False)
    refs = [r for r in world.git("for-each-ref", "--format=%(refname)").split() if "T-001" in r]
    long_ago, texts = time.time() - 86400, {note.path: note.text for note in (first, report)}
    commits = _commits(world, range(2, count + 1), refs)
    for number, commit in enumerate(commits, start=2):

        def own(text, number=number, commit=commit):
            text = text.replace("T-001", f"T-{number:03}").replace(offered, commit)
            return text.replace("Finished 1", f"Finished {number}")

        for path, text in texts.items():
            (file := path.with_name(own(path.name))).write_text(own(text))
            os.utime(file, (long_ago, long_ago))


def _commits(world, numbers, refs):
    marks, script = world.folder / "marks", []
    for number in numbers:
        script += ["commit refs/heads/main", f"mark :{number}"]
        script += [f"committer test <test@localhost> {1_600_000_000 + number} +0000"]
        script += ["data <<END", f"Finish task {number}", "END"]
        script += ["from refs/heads/main^0"] if number == numbers[0] else []
        script += ["M 644 inline done.txt", "data <<END", str(number), "END", ""]
    stream = "\n".join(script)
    _git(world, "fast-import", "--quiet", f"--export-marks={marks}", given=stream)
    made = dict(line.split() for line in marks.read_text().splitlines())
    commits = [made[f":{number}"] for number in numbers]
    # Packed, as `git gc` leaves them. Going through loose refs would take a minute.
    world.git("pack-refs", "--all")
    packed = world.repo / ".git/packed-refs"
    rows = [row for row in packed.read_text().splitlines() if not row.startswith("#")]
    for number, commit in zip(numbers, commits, strict=True):
        rows += [f"{commit} {ref.replace('T-001', f'T-{number:03}')}" for ref in refs]
    packed.write_text("".join(f"{row}\n" for row in rows))
    world.git("pack-refs", "--all")
    world.git("reset", "--quiet", "--hard")
    return commits


def _git(world, *args, given):
    subprocess.run(["git", "-C", world.repo, *args], input=given.encode(), check=True)
