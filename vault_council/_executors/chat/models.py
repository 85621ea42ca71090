"""Asks a model server which models it has, and chooses among them. No model is run."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from typing import Any

from vault_council._executors.chat.command_line import Options, parse
from vault_council._executors.chat.http_client import Json, ModelServer
from vault_council._executors.events.own_events import Failure
from vault_council._executors.manifest import fill, manifests
from vault_council._jobs.environment import environment_for
from vault_council._notes.kinds import Executor

DEFAULT_CONTEXT = 32_768  # a model's whole window can take more memory than the model
_SUGGESTED = "qwen3.5"
# Ollama recommends the last two for coding. Qwen2.5-Coder was not trained to call tools.
_CODER = re.compile(r"(?<!qwen2\.5-)code|devstral|gemma4|qwen3\.5", re.IGNORECASE)
_EMBEDDING = re.compile(r"\bembed(ding)?\b", re.IGNORECASE)
_START = {"ollama": "ollama serve", "lmstudio": "lms server start"}


@dataclass(frozen=True)
class OllamaModel:
    """A model that Ollama has pulled, as its API describes it."""

    name: str
    capabilities: frozenset[str]
    remote_host: str
    size: int
    window: int | None

    @property
    def context(self) -> int:
        """Returns the context window to use when the executor's note sets none."""
        return min(self.window or DEFAULT_CONTEXT, DEFAULT_CONTEXT)


def ollama_version(server: ModelServer) -> str:
    """Returns Ollama's version, or an empty string if the server is not Ollama."""
    if server.options.server == "openrouter":
        return ""
    try:
        return str(server.ask(f"{server.options.root}/api/version").get("version") or "")
    except Failure as failure:
        # A gateway may refuse routes that it does not know, so an HTTP error can mean "not Ollama".
        # A local-only task cannot rely on that guess.
        if server.options.server == "ollama" or server.options.local_only or failure.__cause__:
            raise
        return ""


def ollama_model(server: ModelServer, name: str) -> OllamaModel | None:
    """Returns the pulled model with this name, or None."""
    same = (name.lower(), f"{name.lower()}:latest")
    found = [each for each in _pulled(server) if each["name"].lower() in same]
    return _described(server, found[0]) if found else None


def best_ollama_model(server: ModelServer) -> OllamaModel | None:
    """Returns the best pulled model that can call tools, or None.

    Local models are preferred, then coding models, then larger ones.
    """
    models = (_described(server, each) for each in _pulled(server))
    fit = [
        model
        for model in models
        if "tools" in model.capabilities and "embedding" not in model.capabilities
    ]
    return max(
        fit,
        key=lambda it: (not it.remote_host, bool(_CODER.search(it.name)), it.size),
        default=None,
    )


def listed(server: ModelServer) -> tuple[str, ...]:
    """Returns the models that the OpenAI-compatible API lists, except embedding models."""
    models = server.ask(f"{server.options.base}/models").get("data")
    details = lm_studio_models(server) if server.options.server == "lmstudio" else {}
    names = (each["id"] for each in entries(models, "id"))
    return tuple(
        name
        for name in names
        if not _EMBEDDING.search(name) and details.get(name, {}).get("type") != "embeddings"
    )


def lm_studio_models(server: ModelServer) -> dict[str, Json]:
    """Returns what LM Studio's own API says of each model, by name."""
    models = server.ask(f"{server.options.root}/api/v0/models").get("data")
    return {each["id"]: each for each in entries(models, "id")}


def entries(value: object, key: str) -> list[Json]:
    """Returns the objects in a server's list that have a string under `key`."""
    items = value if isinstance(value, list) else []
    return [each for each in items if isinstance(each, dict) and isinstance(each.get(key), str)]


def pick_ollama(endpoint: str = "") -> dict[str, Any] | None:
    """Returns the properties of an executor note for the best pulled model, or None."""
    try:
        options = _options_of(Executor(adapter="ollama", endpoint=endpoint))
        model = best_ollama_model(ModelServer(options))
    except Failure:
        return None
    if model is None:
        return None
    properties = {"adapter": "ollama", "model": model.name, "context": model.context}
    # The address is pinned, so that another OLLAMA_HOST is not trusted with local-only tasks.
    properties["endpoint"] = options.root
    if options.on_this_machine and not model.remote_host:
        properties["privacy"] = "local-only"
    return properties


def probe(executor: Executor) -> dict[str, Any]:
    """Returns the fields of a `Probe`, with a fix if the server or its key is missing."""
    try:
        options = _options_of(executor)
    except Failure as failure:
        return {"installed": False, "fix": failure.text}
    try:
        return _probe(ModelServer(options))
    except Failure as failure:
        if failure.outage and failure.outage.kind == "signed-out":
            return {"installed": True, "signed_in": False, "fix": _key_fix(options)}
        return {"installed": False, "fix": _start_fix(options)}


def _probe(server: ModelServer) -> dict[str, Any]:
    options = server.options
    if version := ollama_version(server):
        return {"installed": True, "signed_in": True, "version": version} | _probe_ollama(server)
    if options.server == "openrouter":  # it lists its models without a key, so check the key
        if not options.key:
            raise Failure("no key", "signed-out")
        server.ask(f"{options.base}/key")
    models = listed(server)
    return {"installed": True, "signed_in": True if models else None, "models": models}


def _probe_ollama(server: ModelServer) -> dict[str, Any]:
    name, names = server.options.model, [each["name"] for each in _pulled(server)]
    model = ollama_model(server, name) if name else best_ollama_model(server)
    short = [each.removesuffix(":latest") for each in names]
    return {
        "models": tuple(dict.fromkeys([*names, *short] if name in short else names)),
        "efforts": ("low", "medium", "high") if model and "thinking" in model.capabilities else (),
        "fix": "" if model else shlex.join(["ollama", "pull", name or _SUGGESTED]),
    }


def _key_fix(options: Options) -> str:
    """Returns the command that sets the missing API key."""
    return f"export {options.key_name}=YOUR_KEY  # and list {options.key_name} in the note's env"


def _start_fix(options: Options) -> str:
    """Returns the command that installs or starts a local server, if one is known."""
    if options.server not in _START or not options.on_this_machine:
        return ""
    if options.server == "ollama" and not shutil.which("ollama"):
        return "curl -fsSL https://ollama.com/install.sh | sh"
    return _START[options.server]


def _options_of(executor: Executor) -> Options:
    """Returns the options that the tool loop would be started with for this executor."""
    manifest = manifests()[executor.adapter]
    values = {name: getattr(executor, name) for name in ("endpoint", "model", "args")}
    environment = environment_for([*manifest.env, *executor.env], os.environ)
    return parse(fill(manifest.work, values), environment)


def _pulled(server: ModelServer) -> list[Json]:
    return entries(server.ask(f"{server.options.root}/api/tags").get("models"), "name")


def _described(server: ModelServer, entry: Json) -> OllamaModel:
    """Asks Ollama for the details of one pulled model."""
    remote = entry.get("remote_host")
    shown = server.ask(f"{server.options.root}/api/show", {"model": entry["name"]})
    info = shown.get("model_info") or {}
    return OllamaModel(
        name=entry["name"],
        capabilities=frozenset(shown.get("capabilities") or ()),
        remote_host=remote or shown.get("remote_host") or "",
        size=entry.get("size") or 0,
        window=info.get(f"{info.get('general.architecture')}.context_length"),
    )
