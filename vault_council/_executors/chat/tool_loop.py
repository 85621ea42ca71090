"""Runs one conversation of the tool loop, with pydantic-ai."""

import uuid
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path

import httpx2
import pydantic_ai
from openai import AsyncOpenAI
from pydantic_ai import Agent, Tool, UsageLimits
from pydantic_ai.exceptions import AgentRunError
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from vault_council._executors.chat import history as chat_history
from vault_council._executors.chat.choose_model import Target
from vault_council._executors.chat.gateway import Gateway, Overflow
from vault_council._executors.chat.http_client import ModelServer
from vault_council._executors.chat.options import Options
from vault_council._executors.chat.tools import MAX_CHARACTERS, Tools
from vault_council._executors.events.emit import Failure, tell
from vault_council._resources import render

_MALFORMED_CALLS = 5  # in a row; small models often need a second try


async def converse(server: ModelServer, target: Target, prompt: str) -> None:
    pydantic_ai.BANNER_ENABLED = False
    options, gateway = server.options, Gateway(server, target)
    history = chat_history.load(options.session) if options.session else []
    session = "" if options.read_only and not history else options.session or uuid.uuid4().hex
    tell(session=session, began=True, model=target.model)
    try:
        await _turns(_agent(options, target, gateway), prompt, history, session, options.max_turns)
    except (AgentRunError, Failure) as error:
        failure = _cause(error)
        if history and isinstance(failure, Overflow) and not gateway.replies:
            tell(began=False)  # a fresh conversation may still fit
        raise failure from None


async def _turns(
    agent: Agent[None, str], prompt: str, history: Sequence[ModelMessage], session: str, left: int
) -> None:
    limits = UsageLimits(request_limit=None)
    async with agent.iter(prompt, message_history=history, usage_limits=limits) as run:
        async for node in run:
            if not Agent.is_model_request_node(node):
                continue
            # Here every call has its result, so the history is one that a server will take.
            if session:
                chat_history.save(session, [*run.all_messages(), node.request])
            if not left:
                tell(out_of_turns=True)
                return
            left -= 1
        assert run.result
        if session:
            chat_history.save(session, run.all_messages())
        tell(message=run.result.output)


def _agent(options: Options, target: Target, gateway: Gateway) -> Agent[None, str]:
    client = AsyncOpenAI(
        base_url=options.base,
        api_key="unused",  # the gateway sends the real one, and does the retrying
        max_retries=0,
        http_client=httpx2.AsyncClient(transport=gateway, trust_env=False),
    )
    # One result may fill about a quarter of the window.
    tools = Tools(Path.cwd(), min(MAX_CHARACTERS, target.context or MAX_CHARACTERS))
    return Agent(
        OpenAIChatModel(target.model, provider=OpenAIProvider(openai_client=client)),
        instructions=render("prompts/tool-loop.md", read_only=options.read_only),
        tools=[_tool(each) for each in tools.offered(options.read_only)],
        model_settings={"extra_body": {"reasoning_effort": options.effort}}
        if options.effort
        else {},
        retries=_MALFORMED_CALLS,
    )


def _tool(function: Callable[..., str]) -> Tool[None]:
    @wraps(function)
    def answering(*arguments: object, **named: object) -> str:
        tell(used_tools=True)
        try:
            answer = function(*arguments, **named)
        except (ValueError, OSError) as error:
            answer = f"Error: {error}"
        tell()
        return answer.encode(errors="replace").decode()  # a file's name need not be valid text

    return Tool(answering, takes_ctx=False, sequential=True, strict=False)


def _cause(error: BaseException) -> Failure:
    """The libraries wrap whatever the gateway raises in errors of their own."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, Failure):
        cause = cause.__cause__
    return cause if isinstance(cause, Failure) else Failure(str(error))
