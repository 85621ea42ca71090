"""What `doctor` says of the programs and chains that the person does not use."""

from vault_council._cli.executors import _show
from vault_council._install.doctor import examine
from vault_council._install.update import refresh_kit
from vault_council._snapshot.command_session import open_session


def test_what_nobody_asked_for_is_only_in_the_json(world, monkeypatch, capsys):
    def doctor():
        with open_session(world.home) as session:
            findings = examine.examine(session, refresh=False)
            _show(findings)
            as_json = examine.as_bug_report(session, findings)
        return capsys.readouterr().out, {each["subject"]: each for each in as_json}

    monkeypatch.setattr(examine, "find_3d_tools", lambda: {"Blender": None, "Unreal": None})
    refresh_kit(world.home, restore=False)
    said, as_json = doctor()
    assert [word for word in ("Blender", "Unreal", "cannot run") if word in said] == []
    assert as_json["Blender"] == {
        "level": "note",
        "subject": "Blender",
        "text": "not found, so its scripts are delivered with instructions",
        "fix": "",
    }
    assert "plan-openrouter" in as_json["chains that cannot run"]["text"]

    world.task("Model a ship", role="3d")
    world.note("Council/Chains/Mine.md").write("No stage.")
    world.note("Council/Chains/plan-openrouter.md").append("\nBe brief.\n")
    said, _ = doctor()
    assert "Blender: not found" in said
    assert "chains that cannot run: mine, plan-openrouter;" in said
