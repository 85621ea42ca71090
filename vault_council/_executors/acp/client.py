"""Our side of an ACP conversation: grants or refuses permission, and follows the turn."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any

from acp import schema

from vault_council._core.call_outcome import Usage
from vault_council._executors.acp.usage_and_errors import usage_of_call
from vault_council._executors.events.own_events import added, emit

_READING = ("read", "search", "think", "fetch")


@dataclass(frozen=True)
class AcpOptions:
    """The command-line options of the ACP driver."""

    command: list[str]
    model: str
    effort: str
    session: str
    max_turns: int
    read_only: bool
    no_web: bool

    def allows(self, kind: str | None) -> bool:
        """Tells whether the agent may make a tool call of this kind."""
        return not (self.no_web and kind == "fetch") and (not self.read_only or kind in _READING)


class Client:
    """Answers an ACP agent's permission requests, and records its reply, turns and usage.

    It offers no file or terminal methods, so the agent uses its own, inside the sandbox.
    """

    def __init__(self, options: AcpOptions) -> None:
        self._options = options
        self._kinds: dict[str, str | None] = {}  # the kind of each running tool call, by id
        self._turns = 0
        self.usage = Usage()
        self.listening = False  # off at first, since loading a session replays its history
        self.stop = asyncio.Event()
        self.message = ""
        self.refused = False
        self.out_of_turns = False

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        """Allows or rejects a tool call, according to the driver's options."""
        allowed = self._options.allows(tool_call.kind or self._kinds.get(tool_call.tool_call_id))
        self.refused |= not allowed
        # An agent may save "always" in the user's own settings, so "once" is preferred.
        kinds = ("allow_once", "allow_always") if allowed else ("reject_once",)
        fitting = [option for kind in kinds for option in options if option.kind == kind]
        if self.stop.is_set() or not fitting:
            return schema.RequestPermissionResponse(
                outcome=schema.DeniedOutcome(outcome="cancelled")
            )
        chosen = schema.AllowedOutcome(outcome="selected", option_id=fitting[0].option_id)
        return schema.RequestPermissionResponse(outcome=chosen)

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        """Records a piece of the reply, a tool call or a cost that the agent reports."""
        if not self.listening:
            return
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self.message += text
            case schema.ToolCallStart() | schema.ToolCallProgress():
                emit(used_tools=True)
                self._track_tool_call(update)
            case schema.UsageUpdate(cost=schema.Cost(currency="USD", amount=amount)):
                self.update_usage(cost_usd=amount)
        emit()

    async def ext_notification(self, method: str, params: dict[str, Any]) -> None:
        """Adds the usage in a notification that is not part of the ACP standard."""
        if self.listening and (more := usage_of_call(params)):
            self.update_usage(**vars(added(self.usage, more)))

    def update_usage(self, **figures: Any) -> None:
        """Overwrites the given usage figures, and emits the new usage."""
        self.usage = replace(self.usage, **figures)
        emit(usage=self.usage)

    def _track_tool_call(self, call: schema.ToolCallStart | schema.ToolCallProgress) -> None:
        """Tracks a tool call, and stops the agent once it exceeds the limit on turns.

        ACP does not show model calls, so a turn is a tool call that starts while none is running.
        """
        if isinstance(call, schema.ToolCallStart):
            if not self._kinds:
                self._turns += 1
            self._kinds[call.tool_call_id] = call.kind
            self.message = ""  # only what follows the last call is the reply
        elif call.kind and call.tool_call_id in self._kinds:
            self._kinds[call.tool_call_id] = call.kind
        if call.status in ("completed", "failed"):
            self._kinds.pop(call.tool_call_id, None)
        if self._turns > self._options.max_turns:
            self.out_of_turns = True
            self.stop.set()
