"""Chooses the model and its context window, and enforces privacy before a prompt is sent."""

import re
from dataclasses import dataclass

from vault_council._executors.chat import lm_studio
from vault_council._executors.chat import models as chat_models
from vault_council._executors.chat.http_client import ModelServer
from vault_council._executors.events.own_events import Failure

_OLDEST_OLLAMA = (0, 13)  # an older one may ignore `truncate` and `shift`


@dataclass(frozen=True)
class Target:
    """The model that the tool loop will call, and its context window in tokens."""

    model: str
    context: int | None
    is_ollama: bool = False  # judged by how the server answers, not by the adapter's name
    thinks: bool = False


def choose_target(server: ModelServer) -> Target:
    """Returns the model to call.

    Raises `Failure` if the call cannot work, or if it would send a local-only task to a remote
    service.
    """
    options = server.options
    if options.local_only and (options.server == "openrouter" or not options.on_this_network):
        raise Failure(f"The task is local-only, and {options.root} is a remote service.")
    if options.server == "openrouter" and not options.key:
        raise Failure(f"{options.key_name} is not set.", "signed-out")
    if version := chat_models.ollama_version(server):
        return _ollama(server, version)
    model = options.model or _only_model(server)
    if options.server == "lmstudio":
        return Target(model, lm_studio.context_window(server, model))
    return Target(model, options.context)


def _ollama(server: ModelServer, version: str) -> Target:
    """Returns the Ollama model to call, which is the best one pulled if the note names none."""
    options, name = server.options, server.options.model
    number = tuple(map(int, re.findall(r"\d+", version)[:2]))
    if (0, 0) < number < _OLDEST_OLLAMA:  # a build from source reports version 0.0.0
        raise Failure(f"Ollama {version} may cut a long prompt without a word. Update it.")
    model = (
        chat_models.ollama_model(server, name) if name else chat_models.best_ollama_model(server)
    )
    if model is None:
        lacks = f"{name}. Run: ollama pull {name}" if name else "a model that can call tools."
        raise Failure(f"Ollama does not have {lacks}")
    if options.local_only and model.remote_host:
        raise Failure(f"The task is local-only, and {model.name} runs at {model.remote_host}.")
    context = options.context or model.context
    thinks = "thinking" in model.capabilities
    return Target(model.name, min(context, model.window or context), True, thinks)


def _only_model(server: ModelServer) -> str:
    """Returns the server's model. Raises `Failure` unless it lists exactly one."""
    models = chat_models.listed(server)
    if len(models) != 1:
        raise Failure(f"Set `model` in the executor's note; the server lists {len(models)}.")
    return models[0]
