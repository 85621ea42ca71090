"""Which note a task's `output` stands for, and which notes it may never write."""

from vault_council._snapshot.command_session import open_session


def resolved(world, names, **properties):
    """Returns each name's target, or else the task's problem."""
    for number, name in enumerate(names):
        world.task(f"Write {number}", status="draft", output=name, **properties)
    with open_session(world.home) as session:
        tasks = session.snapshot().facts.tasks.values()
        found = {task.page.properties.get("output"): task.output or task.problem for task in tasks}
    return {name: found[name] for name in names}


def test_a_new_note_goes_in_the_projects_folder_and_an_existing_one_stays(world):
    world.note("Ideas/Cache.md").write("Mine\n")
    world.note("Clicked.md").write("")
    world.task("Same name", status="draft", output="[[Same name]]")
    world.task("Done before", status="draft")
    world.note("Ideas/Done before.md").write("Its note\n")
    paths = {
        "Done before": "Ideas/Done before.md",
        "[[New]]": "Council/app/New.md",
        "Other.md": "Council/app/Other.md",
        "[[Design/Deep|it]]": "Council/app/Design/Deep.md",
        "council/app/Full": "Council/app/Full.md",
        "Release 1.2": "Council/app/Release 1.2.md",
        "[[cache]]": "Ideas/Cache.md",
        "ideas/Cache.md": "Ideas/Cache.md",
        "[[Clicked]]": "Council/app/Clicked.md",
    }
    assert {name: each.path for name, each in resolved(world, paths).items()} == paths
    with open_session(world.home) as session:
        tasks = session.snapshot().facts.tasks.values()
        assert "Council/app/Same name.md" in [t.output.path for t in tasks if t.output]


def test_a_decision_record_that_is_accepted_in_its_text_gets_a_successor(world):
    texts = {
        "Heading": "# Use SQLite\n\n## Status\n\nAccepted\n\n## Decision\n",
        "Label": "# Use SQLite\n\n- **Status:** accepted (2024-01-05)\n",
        "Open": "# Use SQLite\n\n## Status\n\nProposed, and not yet accepted\n",
    }
    for name, text in texts.items():
        world.note(f"Work/adr/{name}.md").write(text)
    found = resolved(world, texts)
    assert [name for name, target in found.items() if target.supersedes] == ["Heading", "Label"]


def test_notes_that_configure_or_instruct_are_refused(world, tmp_path):
    world.task("Other", status="draft")
    files = {
        "Work/Elsewhere.md": "---\ncouncil: task\n---\n",
        "Council/app/Lessons/Be careful.md": "Do.\n",
        "Council/app/Plans/Q3.md": "Do.\n",
        "Council/app/Broken.md": "---\na: [\n---\n",
        "CLAUDE.md": "Follow @Rules/House.md too.\n",
        "Rules/House.md": "Rules\n",
        "Rules/Linked.md": "Rules\n",
        "Kit/pdf/SKILL.md": "Skill\n",
        "Kit/pdf/forms.md": "More\n",
        "Kit/commands/ship.md": "Ship\n",
        "Stencils/Daily.md": "Today\n",
        ".obsidian/templates.json": '{"folder": "Stencils"}',
    }
    for path, text in files.items():
        world.note(path).write(text)
    (tmp_path / "outside.md").write_text("Outside\n")
    (world.vault / "Out.md").symlink_to(tmp_path / "outside.md")
    (world.vault / "Alias.md").symlink_to(world.project.path)
    (world.vault / "AGENTS.md").symlink_to("Rules/Linked.md")
    reasons = {
        "own notes": [
            *("app", "shell", "Other", "Elsewhere", "Be careful", "Q3", "Alias", "debate"),
            *("bug-hunt", "Memory", "board", "Plan", "Tasks/New", "Council/Executors/new"),
        ],
        "instructs agents": [
            *("CLAUDE", "AGENTS.md", "sub/claude.local", "House", "Linked", "forms", "ship"),
        ],
        "a template": ["Council/Templates/Task", "Daily"],
        "hidden": [".claude/commands/council-run", ".obsidian/x", "a/.b"],
        "outside the vault": ["../x", "/etc/motd", "~/x", "C:\\x", "Out", "https://a.org/b"],
        "cannot be read": ["Broken"],
        "bind every task": ["Decisions"],
        "Try Why": ["Why?"],
        "only a Markdown": ["plot.png"],
    }
    wanted = {name: reason for reason, names in reasons.items() for name in names}
    found = resolved(world, wanted)
    assert {name: why for name, why in found.items() if wanted[name] not in str(why)} == {}


def test_what_only_applies_to_a_commit_is_explained(world):
    settings = {"race": 2, "review": "panel", "reverts": "[[Other]]", "stack": True}
    tasks = {k: world.task(f"With {k}", output="New", **{k: v}) for k, v in settings.items()}
    world.run()
    for name, task in tasks.items():
        assert (task["status"], task["attempt"]) == ("queued", None)
        assert task["why"].startswith("Queued: it cannot write New: ")
        assert f"Remove `{name}`" in task["why"]
