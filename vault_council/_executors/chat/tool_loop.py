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
from vault_council._executors.chat.command_line import Options
from vault_council._executors.chat.gateway import Gateway, Overflow
from vault_council._executors.chat.http_client import ModelServer
from vault_council._executors.chat.tools import MAX_CHARACTERS, Tools
from vault_council._executors.events.own_events import Failure, emit
from vault_council._resources import render

_MALFORMED_CALLS = 5  # allowed in a row; small models often need a second try


async def converse(server: ModelServer, target: Target, prompt: str) -> None:
    """Runs the prompt to its end, in a new or a resumed conversation, and emits the result."""
    pydantic_ai.BANNER_ENABLED = False
    options = server.options
    history = chat_history.load(options.session) if options.session else []
    reasoning = chat_history.load_reasoning(options.session) if options.session else {}
    gateway = Gateway(server, target, reasoning)
    session = "" if options.read_only and not history else options.session or uuid.uuid4().hex

    def save(messages: Sequence[ModelMessage]) -> None:
        if session:
            chat_history.save(session, messages, gateway.reasoning)

    emit(session=session, began=True, model=target.model)
    try:
        await _run_turns(_agent(options, target, gateway), prompt, history, save, options.max_turns)
    except (AgentRunError, Failure) as error:
        failure = _cause(error)
        if history and isinstance(failure, Overflow) and not gateway.replies:
            emit(began=False)  # a fresh conversation may still fit
        raise failure from None


async def _run_turns(
    agent: Agent[None, str],
    prompt: str,
    history: Sequence[ModelMessage],
    save: Callable[[Sequence[ModelMessage]], None],
    turns_left: int,
) -> None:
    """Runs at most `turns_left` model calls, saving the conversation before each one."""
    limits = UsageLimits(request_limit=None)
    async with agent.iter(prompt, message_history=history, usage_limits=limits) as run:
        async for node in run:
            if not Agent.is_model_request_node(node):
                continue
            # At this point every tool call has its result, so a server will accept the history.
            save([*run.all_messages(), node.request])
            if not turns_left:
                emit(out_of_turns=True)
                return
            turns_left -= 1
        assert run.result
        save(run.all_messages())
        emit(message=run.result.output)


def _agent(options: Options, target: Target, gateway: Gateway) -> Agent[None, str]:
    """Builds the agent, with its tools, so that every request goes through the gateway."""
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
    """Wraps a tool so that its use is emitted, and its errors go to the model as text."""

    @wraps(function)
    def run_tool(*arguments: object, **named: object) -> str:
        emit(used_tools=True)
        try:
            answer = function(*arguments, **named)
        except (ValueError, OSError) as error:
            answer = f"Error: {error}"
        emit()
        return answer.encode(errors="replace").decode()  # a file's name need not be valid text

    return Tool(run_tool, takes_ctx=False, sequential=True, strict=False)


def _cause(error: BaseException) -> Failure:
    """Returns the gateway's `Failure`, which the libraries wrap in errors of their own."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, Failure):
        cause = cause.__cause__
    return cause if isinstance(cause, Failure) else Failure(str(error))
