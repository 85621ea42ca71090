"""Defines the commands `kit`, `install`, `update`, `service` and `notify`."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from vault_council._cli.common import VaultOption, is_interactive, say
from vault_council._cli.offer_snippet import SnippetOption, offer_snippet
from vault_council._errors import CouncilError

if TYPE_CHECKING:
    from vault_council._kit.installer import KitReport
    from vault_council._state.home import VaultHome

app = typer.Typer()
service_app = typer.Typer(help="Start the daemon at login.", no_args_is_help=True)
notify_app = typer.Typer(help="Be told when something needs you.", no_args_is_help=True)
app.add_typer(service_app, name="service")
app.add_typer(notify_app, name="notify")


@app.command()
def kit(
    vault: VaultOption = None,
    restore: Annotated[bool, typer.Option("--restore", help="Bring back deleted files.")] = False,
    snippet: SnippetOption = None,
) -> None:
    """Install or update the Claudian commands, dashboards, templates and playbooks."""
    from vault_council._install.update import refresh_kit

    home = _home(vault)
    report = refresh_kit(home, restore=restore)
    _show(report)
    offer_snippet(home.vault, snippet)
    if report.faults:
        raise CouncilError("\n".join(report.faults))


@app.command()
def install(
    host: Annotated[Literal["claude", "codex", "claude-desktop"], typer.Argument()],
    vault: Annotated[Path | None, typer.Option(help="Serve only this vault.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would do.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Unregister the server.")] = False,
) -> None:
    """Register the MCP server with Claude Code, Codex or Claude Desktop."""
    from vault_council._install import mcp_hosts

    steps = mcp_hosts.steps(host, _home(vault).vault if vault else None, undo=undo)
    for step in steps:
        if not dry_run:
            step.do()
        say(f"{'Would' if dry_run else 'Done:'} {step.text}")
    if not steps:
        say(f"It is {'not' if undo else 'already'} installed for {host}.")
    elif not dry_run:
        say(f"Restart {host} for this to take effect.")


@app.command()
def update(
    vault: Annotated[
        Path | None, typer.Option(help="The default is every vault set up here.")
    ] = None,
) -> None:
    """After an upgrade: refresh the kit and restart the daemon. It downloads nothing."""
    from vault_council._install import mcp_hosts
    from vault_council._install.update import refresh_kit, restart
    from vault_council._state.home import this_machine

    present = [each for each in this_machine().vaults if each.is_dir()]
    faults = []
    for home in map(_home, present if present and not vault else [vault]):
        say(f"In {home.vault}:")
        report = refresh_kit(home, restore=False)
        _show(report)
        faults += report.faults
        restart(home, say)
    for step in mcp_hosts.codex_updates():
        step.do()
        say(f"Done: {step.text}")
    if faults:
        raise CouncilError("\n".join(faults))


@service_app.callback()
def _refuse_windows() -> None:
    if sys.platform == "win32":
        raise CouncilError(
            "There is no login service on Windows. Install this in WSL and run it there,"
            " which makes a Task Scheduler task."
        )


@service_app.command("install")
def install_service(vault: VaultOption = None) -> None:
    """Start the daemon now and at each login, with this shell's PATH."""
    from vault_council._install.service import commands as service_commands

    service_commands.install(_home(vault), say)
    say("Next: `council doctor` checks the executors under the service's environment.")


@service_app.command("status")
def service_status(vault: VaultOption = None) -> None:
    """Say whether the service is installed and running."""
    from vault_council._install.service import commands as service_commands

    say(service_commands.status(_home(vault)))


@service_app.command("uninstall")
def uninstall_service(vault: VaultOption = None) -> None:
    """Stop the service and remove it."""
    from vault_council._install.service import commands as service_commands

    service_commands.uninstall(_home(vault), say)


@notify_app.command("desktop")
def notify_desktop() -> None:
    """Show notifications on this desktop."""
    _set_channels(desktop=True)


@notify_app.command("url")
def notify_url() -> None:
    """Send notifications to an Apprise URL. It is read from stdin, to stay out of history."""
    url = typer.prompt("Apprise URL", hide_input=True) if is_interactive() else sys.stdin.readline()
    if not url.strip():
        raise CouncilError("No URL was given. Pipe it in, or run this in a terminal.")
    _set_channels(url=url.strip())


@notify_app.command("digest")
def notify_digest(
    time: Annotated[str, typer.Argument(help="A local time of day, or `off`.")] = "08:00",
    only: Annotated[bool, typer.Option("--only", help="Send no other notification.")] = False,
) -> None:
    """Get one message a day: merged, waiting for you, spent, and quota left."""
    from vault_council._reporting import send_notification
    from vault_council._reporting.rules.digest_schedule import DigestSchedule, read_time
    from vault_kit import clock

    channels, schedule = send_notification.channels(), None
    if time.strip().lower() != "off":
        schedule = DigestSchedule(at=read_time(time), chosen=clock.now(), only=only)
    elif only:
        raise CouncilError("--only goes with a time. `council notify off` stops all notifications.")
    if schedule and not channels.any:
        raise CouncilError("First say where: run `council notify desktop` or `council notify url`.")
    send_notification.set_channels(channels.model_copy(update={"digest": schedule}))
    if schedule:
        say(f"The daemon sends a digest each day at {schedule.at:%H:%M}, this machine's time.")
        say("It is the only notification." if only else "Other notifications go on.")
    else:
        say("The digest is off.")


@notify_app.command("vault-name")
def notify_vault_name(
    name: Annotated[str | None, typer.Argument(help="Without it, the name is shown.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Use the folder's name again.")] = False,
    vault: VaultOption = None,
) -> None:
    """Set the name that the vault has on your devices, for obsidian:// links."""
    from vault_council._reporting import obsidian_links

    home = _home(vault)
    if reset and name is not None:
        raise CouncilError("Give a name or --reset, not both.")
    if reset:
        obsidian_links.reset_vault_name(home)
    elif name is not None:
        obsidian_links.set_vault_name(home, name)
    say(f"Links to {home.vault} open the vault “{obsidian_links.vault_name(home)}”:")
    say(obsidian_links.link_for_any_device(home))


@notify_app.command("off")
def notify_off() -> None:
    """Turn notifications and the digest off, and forget the URL."""
    from vault_council._reporting import send_notification

    send_notification.set_channels(send_notification.Channels())
    say("Notifications are off.")


@notify_app.command("test")
def notify_test(vault: VaultOption = None) -> None:
    """Send a test notification, with a link to the vault."""
    from vault_council._reporting import obsidian_links, send_notification

    if not send_notification.channels().any:
        raise CouncilError("Notifications are off. `council notify --help` says how to set them.")
    try:
        link = obsidian_links.link_for_any_device(_home(vault))
    except CouncilError:
        if vault:
            raise
        link = "obsidian://open"  # a channel can be tried before any vault is set up
    send_notification.deliver([("This is a test", link)])
    say("Sent.")


def _set_channels(**changes: object) -> None:
    from vault_council._reporting import send_notification

    send_notification.set_channels(send_notification.channels().model_copy(update=changes))
    say("Saved on this machine. Try it with `council notify test`.")


def _home(vault: Path | None) -> "VaultHome":
    from vault_council._snapshot.find_vault import find_vault

    return find_vault(vault)


def _show(report: "KitReport") -> None:
    from vault_council._kit.installer import FileOutcome

    messages = {
        FileOutcome.ADDED: "Added {}",
        FileOutcome.UPDATED: "Updated {}",
        FileOutcome.EDITED: "Kept your version of {}",
        FileOutcome.DELETED: "Left out {}, which you deleted",
    }
    for path, outcome in report.outcomes.items():
        if outcome in messages:
            say(messages[outcome].format(path))
    counts = Counter(report.outcomes.values())
    say(f"{counts[FileOutcome.CURRENT]} files were up to date.")
    if counts[FileOutcome.EDITED] or counts[FileOutcome.DELETED]:
        say("To get the original of a file, delete your copy and run `council kit --restore`.")
