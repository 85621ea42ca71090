"""Takes each clone in a folder from `council init` to a merge, with no setting changed.

Each repo gets three tasks from a scripted executor. A comment in its largest source file must
merge. A syntax error in that file must fail the gates. A syntax error in a new file beside it,
which nothing imports, is reported too. The clones are copied, and are left as they are.
"""

import argparse
import os
import re
import shlex
import shutil
import sys
import tempfile
import time
from pathlib import Path

from tests.support.world import World, git
from vault_council._git.workspaces.files import remove

COMMENTS = {".py": "# A remark.", ".c": "/* A remark. */", ".h": "/* A remark. */"}
COMMENTS |= dict.fromkeys((".js", ".mjs", ".ts", ".java", ".go", ".rs", ".cpp"), "// A remark.")
SYNTAX_ERROR = "def broken( {{ ]"
NOT_SOURCE = re.compile(
    r"(^|/)(\.|_*tests?_*\b|test_|testing/|dist/|docs?/|examples?/|bench|scripts/|tools/|vendor/)"
    r"|\.(test|test-d|spec|d|config|min)\."
)
# The repo's own commands see no other variable, and so no token.
KEPT_VARIABLES = re.compile(r"PATH|LANG|RUSTUP_HOME|JAVA_HOME|SSL_CERT_.*|.*_CA_.*|(?i:.*_proxy)")


def isolate(folder):
    kept = {name: value for name, value in os.environ.items() if KEPT_VARIABLES.fullmatch(name)}
    os.environ.clear()
    os.environ |= kept | {"HOME": f"{folder}/home", "COUNCIL_HOME": f"{folder}/home/state"}
    (folder / "home").mkdir()
    (folder / "home/.gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")


def largest_source_file(repo):
    paths = git(repo, "ls-files", "-z").split("\0")
    sources = [p for p in paths if Path(p).suffix in COMMENTS and not NOT_SOURCE.search(p)]
    return Path(max(sources, key=lambda path: (repo / path).stat().st_size))


def first_attempt(world, title, path, line):
    """Returns a task that adds a line to a file, and its first report. A retry only asks."""
    script = f"again && ask Stop; echo {shlex.quote(line)} >> {shlex.quote(str(path))}"
    task = world.task(title, script)
    world.run()
    return task, world.report(task, 1)


def merges(world, source):
    task, report = first_attempt(world, "Harmless", source, COMMENTS[source.suffix])
    if task["status"] == "review":
        world.merge(task)
    changed = (
        world.git("diff", "--name-only", "HEAD^", "HEAD") if task["status"] == "merged" else ""
    )
    if changed != str(source):
        print(report.text, f"{task['status']}: {task['why']} {changed}", sep="\n", file=sys.stderr)
    return changed == str(source)


def fails_the_gates(world, title, path):
    task, report = first_attempt(world, title, path, SYNTAX_ERROR)
    task.set(status="cancelled")
    world.run()  # this frees its workspace, so that setup need not run again
    return report["outcome"] == "gates-failed"


def measure(clone, folder):
    """Returns whether the change merged, and whether each of the two errors was caught."""
    shutil.copytree(clone, folder / "repo", symlinks=True)
    world = World(folder)
    try:
        world.executor()
        print(clone.name, world.project["setup"], world.project["gates"], file=sys.stderr)
        source = largest_source_file(world.repo)
        if not merges(world, source):
            return False, None, None
        in_new_file = source.with_stem("unused")
        return (
            True,
            fails_the_gates(world, "Error", source),
            fails_the_gates(world, "Error in a new file", in_new_file),
        )
    finally:
        world.stop_jobs()


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.repositories", description=__doc__)
    parser.add_argument("clones", type=Path, help="a folder that holds git clones")
    parser.add_argument("names", nargs="*", help="which of them; else all")
    options = parser.parse_args()
    clones = {each.parent.name: each.parent for each in options.clones.resolve().glob("*/.git")}
    if not clones or set(options.names) - clones.keys():
        parser.error(f"{options.clones} has these clones: {', '.join(sorted(clones)) or 'none'}")
    print("| Repo | Commit | Change merges | Error fails | Error in a new file fails | Time |")
    print("|---|---|---|---|---|--:|")
    names, passed = options.names or sorted(clones), 0
    for name in names:
        folder, began = Path(tempfile.mkdtemp(prefix="council-repos-")).resolve(), time.monotonic()
        commit = git(clones[name], "rev-parse", "--short=7", "HEAD")
        try:
            isolate(folder)
            results = measure(clones[name], folder)
        finally:
            remove(folder)
        passed += all(results[:2])
        cells = " | ".join({True: "yes", False: "**no**", None: ""}[each] for each in results)
        print(f"| {name} | {commit} | {cells} | {time.monotonic() - began:.0f} s |", flush=True)
    print(f"\nIn {passed} of {len(names)} the change merged and the error failed the gates.")
    sys.exit(passed < len(names))


if __name__ == "__main__":
    main()
