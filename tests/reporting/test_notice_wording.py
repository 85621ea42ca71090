"""What a notification says of a notice."""

from vault_council._reporting import send_notification
from vault_council._reporting.notifier import Notifier


def test_a_notice_is_told_by_its_kind_and_names_no_note(world, monkeypatch):
    sent = []
    channels = send_notification.Channels(desktop=True)
    monkeypatch.setattr(send_notification, "channels", lambda: channels)
    monkeypatch.setattr(Notifier, "_send", lambda _, new: sent.extend(new))
    world.note("Council/app/Tasks/Payroll.md").write("---\nprivacy: local-only\na: b: c\n---\n")
    world.project.set(gates="make secret-target")
    world.run()
    assert sorted((each.text, each.path) for each in sent) == [
        ("Notice: Cannot be read", "Council/app/Board.md"),
        ("Notice: Settings to allow", "Council/app/Board.md"),
    ]
