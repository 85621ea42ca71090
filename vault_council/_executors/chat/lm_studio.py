"""Makes sure that an LM Studio model is loaded, with a context window that we know.

LM Studio can be set to drop the middle of a long prompt. Left to load a model on demand, it also
gives it a small window of its own choosing.
"""

import json
from contextlib import suppress

from vault_council._executors.chat import models as chat_models
from vault_council._executors.chat.http_client import Json, ModelServer
from vault_council._executors.events.own_events import Failure
from vault_council._executors.events.parsed import as_count


def context_window(server: ModelServer, model: str) -> int | None:
    """Returns the model's window in tokens, after loading the model if that is needed."""
    wanted = server.options.context
    entry = chat_models.lm_studio_models(server).get(model)
    if entry is None:
        return wanted
    loaded = as_count(entry.get("loaded_context_length"))
    if not loaded and entry.get("state") != "loaded":
        size = wanted or chat_models.DEFAULT_CONTEXT
        loaded = _load(server, model, min(size, as_count(entry.get("max_context_length")) or size))
    if not (known := [size for size in (loaded, wanted) if size]):
        raise Failure(f"The window of {model} is unknown. Set `context` to the one it has.")
    return min(known)


def _load(server: ModelServer, model: str, size: int) -> int:
    """Loads the model with a window of this size, and returns the size that it was given."""
    url = f"{server.options.root}/api/v1/models"
    request = {"model": model, "context_length": size, "echo_load_config": True}
    answer: Json | None = None
    try:
        text = b"\n".join(server.lines(f"{url}/load", request)).decode(errors="replace")
    except Failure as failure:
        if failure.outage:
            raise
        text = failure.text
    with suppress(ValueError):
        answer = json.loads(text)
    match answer:
        case {"instance_id": str(instance), "load_config": {"context_length": int(given)}}:
            if instance.startswith(f"{model}:"):  # a second copy: another job was loading it too
                server.ask(f"{url}/unload", {"instance_id": instance})
            return given
    raise Failure(
        f"LM Studio did not load {model}. Run: lms load {model} --context-length {size} ({text})"
    )
