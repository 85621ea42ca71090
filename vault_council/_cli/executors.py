"""Defines the commands `doctor`, `setup`, `models`, `probe` and `accounts`."""

import json
from dataclasses import asdict
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from vault_council._cli.common import JsonOption, VaultOption, say, session_in
from vault_council._errors import CouncilError

if TYPE_CHECKING:
    from vault_council._install.doctor.finding import DoctorFinding

app = typer.Typer()
accounts_app = typer.Typer(help="Use extra Claude accounts as fallbacks.", no_args_is_help=True)
app.add_typer(accounts_app, name="accounts")

RefreshOption = Annotated[
    bool, typer.Option("--refresh", help="Ignore results cached in the last 24 hours.")
]


@app.command()
def doctor(
    vault: VaultOption = None,
    refresh: RefreshOption = False,
    live: Annotated[
        bool, typer.Option("--live", help="Also take one tiny real task through each executor.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON for a bug report: no secret or note text.")
    ] = False,
) -> None:
    """Check the vault, sandbox and executors, and try the gates. Exits 1 if work is stopped."""
    from vault_council._install.doctor.examine import as_bug_report, examine, examine_live
    from vault_council._install.doctor.project_commands import try_commands

    with session_in(vault) as session:
        findings = examine(session, refresh=refresh or live)
        if not as_json:
            _show(findings)
        trials = try_commands(session, _ignore if as_json else _show_progress, refresh=refresh)
        for finding in chain(trials, examine_live(session) if live else ()):
            findings.append(finding)
            if not as_json:
                _show([finding])
        if as_json:
            print(json.dumps(as_bug_report(session, findings)))
    if any(each.stops_work for each in findings):
        raise typer.Exit(1)


@app.command()
def setup(
    names: Annotated[list[str] | None, typer.Argument(help="With --install: which CLIs.")] = None,
    install: Annotated[bool, typer.Option("--install", help="Install CLIs with npm.")] = False,
    vault: VaultOption = None,
) -> None:
    """Write a note for each agent that is installed and has none, then check everything."""
    from vault_council._install import find_and_install_agents
    from vault_council._install.doctor.examine import examine

    with session_in(vault) as session:
        if install:
            find_and_install_agents.install(names or [], say)
        elif names:
            raise CouncilError("Names are for installing. Add --install, or leave them out.")
        for name in find_and_install_agents.add_executors(session):
            say(f"Added the executor {name}.")
        _show(examine(session, refresh=True))
    for name, package in find_and_install_agents.missing().items():
        say(f"Not installed: {name}. To add it: npm install --global {package}")


@app.command()
def models(
    vault: VaultOption = None, refresh: RefreshOption = False, as_json: JsonOption = False
) -> None:
    """List each executor's models and effort values."""
    from vault_council._install.doctor.examine import probe_all

    with session_in(vault) as session:
        probes = probe_all(session, session.snapshot(), refresh=refresh)
    if as_json:
        print(json.dumps({name: asdict(each.found) for name, each in probes.items()}))
        return
    for name, each in sorted(probes.items()):
        say(f"{name}: {each.gap or ', '.join(each.found.models) or 'it lists no models'}")
        if each.found.efforts:
            say(f"  effort: {', '.join(each.found.efforts)}")


@app.command()
def probe(vault: VaultOption = None) -> None:
    """Ask each executor's CLI again whether it is ready. No model is called."""
    from vault_council._install.doctor.examine import probe_all

    with session_in(vault) as session:
        probes = probe_all(session, session.snapshot(), refresh=True)
    for name, each in sorted(probes.items()):
        say(f"{name} {each.gap or 'is ready'}. {each.found.version or ''}".strip())


@accounts_app.command("add")
def add_account(name: str) -> None:
    """Add a Claude account, and print the command that signs it in."""
    from vault_council._install import accounts

    account = accounts.add(name)
    say(f"Sign in:  {account.command('auth login')}")
    say(f"Then:     council accounts verify {name}")
    say(accounts.NOTICE)


@accounts_app.command("verify")
def verify_account(name: str, vault: VaultOption = None) -> None:
    """Check that an account is signed in, and make it the first fallback for Claude."""
    from vault_council._install import accounts

    with session_in(vault) as session:
        say(f"{name} is signed in. Its executors: {', '.join(accounts.verify(session, name))}.")
    say(f"To chair from it, start Claude Code as: {accounts.ClaudeProfile(name).command()}")
    say(f"Or type /login in a running one. {accounts.NOTICE}")


@accounts_app.command("list")
def list_accounts(vault: VaultOption = None) -> None:
    """List the extra Claude accounts and their executors."""
    from vault_council._install import accounts

    with session_in(vault) as session:
        snapshot = session.snapshot()
    for account in accounts.accounts():
        executors = ", ".join(accounts.executors_of(account, snapshot))
        say(f"{account.name}: {executors or 'not verified'}")
        say(f"  to chair from it: {account.command()}")
    say(accounts.NOTICE if accounts.accounts() else "None yet. Run `council accounts add NAME`.")


def _show(findings: list["DoctorFinding"]) -> None:
    for each in (each for each in findings if not each.is_json_only):
        say(f"{each.level:8}{each.subject}: {each.text}")
        for line in each.output.splitlines():
            say(f"{'':8}  | {line}")
        if each.fix:
            say(f"{'':8}  → {each.fix}")


def _show_progress(line: str) -> None:
    say(f"{'':8}{line}")


def _ignore(line: str) -> None:
    """Shows no progress, which would spoil the JSON."""
