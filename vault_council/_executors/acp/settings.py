"""Sets an ACP session's model, effort and mode, where the agent offers the choice."""

import sys
from collections.abc import Sequence

from acp import schema
from acp.client.connection import ClientSideConnection

from vault_council._executors.acp.client import AcpOptions
from vault_council._executors.events.own_events import Failure, emit

Opened = schema.NewSessionResponse | schema.LoadSessionResponse
_READ_ONLY_MODES = ("read-only", "readonly", "ask", "plan")


async def configure(
    agent: ClientSideConnection, session: str, opened: Opened, options: AcpOptions
) -> None:
    """Applies the options to the session.

    Raises `Failure` if the agent lists its models and the requested one is not among them.
    """
    offered: Sequence[object] = opened.config_options or ()
    # The model comes first, since the available efforts depend on it.
    for category, value in (("model", options.model), ("thought_level", options.effort)):
        option = _option(offered, category)
        if option and value in _values(option):
            offered = (await agent.set_config_option(option.id, session, value)).config_options
        elif option and value and category == "model":
            raise Failure(f"The agent has no model {value}, only {', '.join(_values(option))}.")
        elif value:
            print(f"The agent does not offer {value}, so its own setting holds.", file=sys.stderr)
    if model := _option(offered, "model"):
        emit(model=model.current_value)
    if options.read_only:
        await _set_read_only_mode(agent, session, _option(offered, "mode"), opened.modes)


async def _set_read_only_mode(
    agent: ClientSideConnection,
    session: str,
    option: schema.SessionConfigOptionSelect | None,
    modes: schema.SessionModeState | None,
) -> None:
    """Switches the session to a read-only mode, if the agent has one."""
    legacy_modes = [mode.id for mode in modes.available_modes] if modes else []
    for mode in _READ_ONLY_MODES:
        if option and mode in _values(option):
            await agent.set_config_option(option.id, session, mode)
            return
        if mode in legacy_modes:
            await agent.set_session_mode(session, mode)
            return


def _option(offered: Sequence[object], category: str) -> schema.SessionConfigOptionSelect | None:
    selects = (each for each in offered if isinstance(each, schema.SessionConfigOptionSelect))
    return next((each for each in selects if each.category == category), None)


def _values(option: schema.SessionConfigOptionSelect) -> list[str]:
    """Returns the values that the option accepts, including those inside groups."""
    return [
        choice.value
        for entry in option.options
        for choice in (
            entry.options if isinstance(entry, schema.SessionConfigSelectGroup) else [entry]
        )
    ]
