"""Our side of an ACP conversation: grants or refuses permission, and follows the turn."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any

from acp import schema

from vault_council._core.call_outcome import Usage
from vault_council._executors.acp.usage_and_errors import usage_of_call
from vault_council._executors.events.emit import added, tell

_READING = ("read", "search", "think", "fetch")


@dataclass(frozen=True)
class Wishes:
    command: list[str]
    model: str
    effort: str
    session: str
    max_turns: int
    read_only: bool
    no_web: bool

    def allow(self, kind: str | None) -> bool:
        return not (self.no_web and kind == "fetch") and (not self.read_only or kind in _READING)


class Client:
    """It offers no file or terminal methods, so the agent uses its own, inside the sandbox."""

    def __init__(self, wishes: Wishes) -> None:
        self._wishes = wishes
        self._kinds: dict[str, str | None] = {}  # of the tool calls that have not ended
        self._turns = 0
        self.usage = Usage()
        self.listening = False  # loading a session replays its history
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
        allowed = self._wishes.allow(tool_call.kind or self._kinds.get(tool_call.tool_call_id))
        self.refused |= not allowed
        # An agent may write "always" into the person's own settings, so that is the last choice.
        kinds = ("allow_once", "allow_always") if allowed else ("reject_once",)
        fitting = [option for kind in kinds for option in options if option.kind == kind]
        if self.stop.is_set() or not fitting:
            return schema.RequestPermissionResponse(
                outcome=schema.DeniedOutcome(outcome="cancelled")
            )
        chosen = schema.AllowedOutcome(outcome="selected", option_id=fitting[0].option_id)
        return schema.RequestPermissionResponse(outcome=chosen)

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        if not self.listening:
            return
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self.message += text
            case schema.ToolCallStart() | schema.ToolCallProgress():
                tell(used_tools=True)
                self._follow(update)
            case schema.UsageUpdate(cost=schema.Cost(currency="USD", amount=amount)):
                self.count(cost_usd=amount)
        tell()

    async def ext_notification(self, method: str, params: dict[str, Any]) -> None:
        if self.listening and (more := usage_of_call(params)):
            self.count(**vars(added(self.usage, more)))

    def count(self, **figures: Any) -> None:
        self.usage = replace(self.usage, **figures)
        tell(usage=self.usage)

    def _follow(self, call: schema.ToolCallStart | schema.ToolCallProgress) -> None:
        """ACP shows no model calls, so a turn is a tool call that starts while none is running."""
        if isinstance(call, schema.ToolCallStart):
            self._turns += not self._kinds
            self._kinds[call.tool_call_id] = call.kind
            self.message = ""  # only what follows the last call is the reply
        elif call.kind and call.tool_call_id in self._kinds:
            self._kinds[call.tool_call_id] = call.kind
        if call.status in ("completed", "failed"):
            self._kinds.pop(call.tool_call_id, None)
        if self._turns > self._wishes.max_turns:
            self.out_of_turns = True
            self.stop.set()
