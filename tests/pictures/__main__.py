"""Draws a sample vault as a phone would show it, and checks that it fits. CI does not run this.

    uv run python -m tests.pictures --dataview ~/src/obsidian-dataview OUTPUT_FOLDER

It needs Chromium, npm, and a checkout of Dataview, whose index, query engine and views are built
from that source. Mermaid is real too. Obsidian itself is imitated, by obsidian.js and phone.css.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.pictures import sample_vault
from tests.support.npm import installed
from vault_council._install.css_snippet import snippet_text

_HERE = Path(__file__).parent
_SECTIONS = {
    "Needs you": "needs_you",
    "Running": "running",
    "Merged since yesterday": "merged_since_yesterday",
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.pictures", description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--dataview", type=Path, required=True, help="a checkout of its source")
    parser.add_argument("--sample", type=Path, help="keep the sample here, or use the one here")
    given = parser.parse_args()
    modules = installed(json.loads((_HERE / "package.json").read_text()))
    with tempfile.TemporaryDirectory() as scratch:
        sample = (given.sample or Path(scratch) / "sample").resolve()
        _leave_the_real_home(Path(scratch))
        if not (sample / "morning").exists():
            sample_vault.build(sample)
        status = json.loads((sample / "status.json").read_text())
        job = {
            "vault": str(sample / "morning"),
            "notes": _notes_to_draw(status),
            "snippet": snippet_text(),
            "dataview": str(given.dataview.resolve()),
            "output": str(given.output.resolve()),
        }
        pages = _draw(job, modules)
    results = list(_checks(status, pages))
    for passed, text in results:
        print(f"{'ok  ' if passed else 'FAIL'} {text}")
    sys.exit(0 if all(passed for passed, _ in results) else 1)


def _leave_the_real_home(home):
    for name in [name for name in os.environ if name not in ("PATH", "LANG")]:
        del os.environ[name]
    (home / ".gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")
    os.environ.update(HOME=str(home), COUNCIL_HOME=str(home / "state"))


def _notes_to_draw(status):
    reports = {task["title"]: task["report"] for task in status["tasks"]}
    return {
        "dashboard": "Council/Dashboard.md",
        "project-dashboard": "Council/app/Dashboard.md",
        "board": "Council/app/Board.md",
        "plan": sample_vault.PLAN,
        "report-a": reports[sample_vault.EMPTY],
        "report-b": reports[sample_vault.RISKY],
        "report-c": reports[sample_vault.ORDINARY],
        "dashboard-history": "Council/app/Dashboard history.md",
        "board-history": "Council/app/Board history.md",
    }


def _draw(job, modules):
    """Writes a picture of each screen of each note, and returns what was measured on each note."""
    browser = shutil.which("chromium") or shutil.which("google-chrome") or sys.exit("No Chromium.")
    done = subprocess.run(
        ["node", _HERE / "draw.js"],
        input=json.dumps(job | {"browser": browser}),
        env=os.environ | {"NODE_PATH": str(modules)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


def _checks(status, pages):
    """Yields whether each promise is kept, with what was measured."""
    counts = len(status["tasks"]), len(status["needs_you"])
    yield counts == (27, 10), "{} tasks, and {} items that need the person".format(*counts)
    for name, page in pages.items():
        yield not page["sideways"], f"{name}: nothing scrolls sideways {page['sideways'] or ''}"
        yield not page["errors"], f"{name}: no query or graph fails {page['errors'] or ''}"
    for name in ("dashboard", "project-dashboard", "board"):
        screens = pages[name]["needsYouEnds"]
        yield screens <= 2, f'{name}: "Needs you" ends after {screens:.2f} screens'
        expected = {title: [row["path"] for row in status[key]] for title, key in _SECTIONS.items()}
        shown = {title: pages[name]["rows"].get(title) for title in _SECTIONS}
        yield shown == expected, f"{name}: the rows of `council status`, in the same order"
    for name in (name for name in pages if name.startswith("report")):
        screens = pages[name]["rejectEnds"]
        yield screens <= 1, f"{name}: Approve and Reject end after {screens:.2f} screens"
    plan = pages["plan"]
    linked = [path for path in plan["graphLinks"] if path]
    yield len(set(linked)) == 6, f"plan: {len(linked)} boxes lead to a task"
    yield plan["graphScale"] > 0.85, f"plan: the graph is drawn at {plan['graphScale']:.0%}"


if __name__ == "__main__":
    main()
