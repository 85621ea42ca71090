"""The real coding-agent CLIs, pointed at a scripted model on loopback."""

import json
import os
import threading
from contextlib import contextmanager
from pathlib import Path

from tests.support.npm import installed
from tests.support.subscription import Subscription
from vault_council._executors.scripted_model.server import ScriptedModel

PACKAGES = {
    "codex": {"@openai/codex": "0.177.3"},
    "claude": {"@anthropic-ai/claude-code": "2.1.358"},
    "gemini": {"@google/gemini-cli": "0.72.0"},
    "copilot": {"@github/copilot": "1.0.102"},
    "opencode": {"opencode-ai": "1.19.5"},
    "grok": {"@xai-official/grok": "1.0.41"},
}

_CODEX_CONFIG = """
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
"""
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
_GROK_CONFIG = """
[features]
telemetry = false
[model.mock]
model = "mock"
base_url = "{url}/v1"
env_key = "XAI_API_KEY"
supports_reasoning_effort = true
"""
# These have no default that the scripted model can serve, or would first ask a router for one.
_MODELS = {
    "gemini": "gemini-2.5-pro",
    "copilot": "scripted",
    "opencode": "mock/scripted",
    "grok": "mock",
}


class Model:
    def __init__(self, folder, make_server=ScriptedModel):
        folder.mkdir()
        self._script, self._log = folder / "script.json", folder / "requests.jsonl"
        self.play()
        self.server = make_server(self._script, self._log)
        self.url = self.server.url

    def play(self, *steps):
        self._script.write_text(json.dumps(steps))

    def entries(self):
        """Each request that reached the script: its `path`, `tools`, `body` and `step`."""
        entries = map(json.loads, self._log.read_text().splitlines() if self._log.exists() else ())
        return [each for each in entries if each.get("side") is False]

    def requests(self):
        """Their bodies, as JSON text."""
        return [json.dumps(each["body"]) for each in self.entries()]


@contextmanager
def scripted(folder):
    model = Model(folder)
    with serving(model):
        yield model


@contextmanager
def serving(model):
    threading.Thread(target=model.server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield
    finally:
        model.server.shutdown()
        model.server.server_close()


@contextmanager
def subscribed(folder):
    """A scripted model behind a subscription's sign-in. Its `server` is the `Subscription`."""
    model = Model(folder, lambda script, log: Subscription(script, folder / "tls", log))
    with serving(model):
        yield model


def by_subscription(name, model):
    """The properties of an executor that reaches `model` as it would reach its vendor."""
    proxy = [f"{variable}={value}" for variable, value in model.server.env.items()]
    return {"adapter": name, "env": [f"PATH={path_with(name)}", *proxy]}


def programs(name):
    return installed({"dependencies": PACKAGES[name]}) / ".bin"


def path_with(*names):
    return os.pathsep.join([*(str(programs(name)) for name in names), os.environ["PATH"]])


def connect(name, model):
    """Writes the CLI's settings into the test's HOME, and returns its executor's properties."""
    # The scripted model refuses to be a proxy, so any stray call fails on loopback.
    env = [f"PATH={path_with(name)}", f"HTTPS_PROXY={model.url}", "NO_PROXY=127.0.0.1"]
    if name == "codex":
        _write(".codex/config.toml", _CODEX_CONFIG.format(url=model.url))
        env += ["MOCK_KEY=dummy"]
    elif name == "claude":
        env += [f"ANTHROPIC_BASE_URL={model.url}", "ANTHROPIC_API_KEY=dummy"]
        env += ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"]
    elif name == "gemini":
        _write(".gemini/settings.json", json.dumps(_GEMINI_SETTINGS))
        env += [f"GOOGLE_GEMINI_BASE_URL={model.url}", "GEMINI_API_KEY=dummy"]
    elif name == "copilot":
        env += [f"COPILOT_PROVIDER_BASE_URL={model.url}/v1", "COPILOT_OFFLINE=true"]
    elif name == "opencode":
        _write(".config/opencode/opencode.json", json.dumps(_opencode_config(model.url)))
        env += ["OPENCODE_DISABLE_MODELS_FETCH=1"]
    elif name == "grok":
        _write(".grok/config.toml", _GROK_CONFIG.format(url=model.url))
        env += ["XAI_API_KEY=dummy", "GROK_TELEMETRY_ENABLED=0"]
    return {"adapter": name, "env": env} | ({"model": _MODELS[name]} if name in _MODELS else {})


def _opencode_config(url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {"scripted": {"variants": {"high": {"reasoningEffort": "high"}}}},
    }
    return {"share": "disabled", "provider": {"mock": provider}}


def shell(command):
    return {"shell": command}


def report(status, summary="", extra=""):
    """A shell command that writes REPORT.md."""
    return f"printf -- '---\\nstatus: {status}\\n{extra}---\\n{summary}\\n' > .council/REPORT.md"


def _write(name, text):
    (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
    (Path.home() / name).write_text(text)
