"""Sets an ACP session's model, effort and mode, where the agent offers the choice."""

import sys
from collections.abc import Sequence

from acp import schema
from acp.client.connection import ClientSideConnection

from vault_council._executors.acp.client import Wishes
from vault_council._executors.events.emit import Failure, tell

Opened = schema.NewSessionResponse | schema.LoadSessionResponse
_READ_ONLY_MODES = ("read-only", "readonly", "ask", "plan")


async def configure(
    agent: ClientSideConnection, session: str, opened: Opened, wishes: Wishes
) -> None:
    offered: Sequence[object] = opened.config_options or ()
    # The model comes first, since the efforts on offer depend on it.
    for category, value in (("model", wishes.model), ("thought_level", wishes.effort)):
        option = _option(offered, category)
        if option and value in _values(option):
            offered = (await agent.set_config_option(option.id, session, value)).config_options
        elif option and value and category == "model":
            raise Failure(f"The agent has no model {value}, only {', '.join(_values(option))}.")
        elif value:
            print(f"The agent does not offer {value}, so its own setting holds.", file=sys.stderr)
    if model := _option(offered, "model"):
        tell(model=model.current_value)
    if wishes.read_only:
        await _restrict(agent, session, _option(offered, "mode"), opened.modes)


async def _restrict(
    agent: ClientSideConnection,
    session: str,
    option: schema.SessionConfigOptionSelect | None,
    modes: schema.SessionModeState | None,
) -> None:
    older = [mode.id for mode in modes.available_modes] if modes else []
    for mode in _READ_ONLY_MODES:
        if option and mode in _values(option):
            await agent.set_config_option(option.id, session, mode)
            return
        if mode in older:
            await agent.set_session_mode(session, mode)
            return


def _option(offered: Sequence[object], category: str) -> schema.SessionConfigOptionSelect | None:
    selects = (each for each in offered if isinstance(each, schema.SessionConfigOptionSelect))
    return next((each for each in selects if each.category == category), None)


def _values(option: schema.SessionConfigOptionSelect) -> list[str]:
    return [
        choice.value
        for entry in option.options
        for choice in (
            entry.options if isinstance(entry, schema.SessionConfigSelectGroup) else [entry]
        )
    ]
