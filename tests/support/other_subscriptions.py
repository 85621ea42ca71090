"""The sign-ins of Gemini, Grok, OpenCode and Copilot on loopback, with made-up tokens.

As in `subscription`, the proxy answers every request itself and forwards nothing. It accepts each
refresh token once, except that Google's never change.
"""

import json
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch
from urllib.parse import parse_qs

from tests.support import subscription
from tests.support.agents import Model, serving
from tests.support.subscription import Proxy, Subscription, jwt
from vault_council._executors.scripted_model.server import Handler

HOSTS = (
    *("*.googleapis.com", "*.x.ai", "*.grok.com", "*.github.com", "*.githubcopilot.com"),
    *("*.openai.com", "chatgpt.com"),
)
LIFETIME_SECONDS = 3600
_GROK_CLIENT = "b1a00492-073a-47ea-816f-4c329264a828"
_USER = {
    "email": "dev@example.com",
    "userId": "u",
    "login": "dev",
    "id": 1,
    "chat_enabled": True,
    "cli_enabled": True,
    "copilot_plan": "individual",
    "endpoints": {"api": "https://api.githubcopilot.com"},
}
_GROK_MODEL = {"id": "grok-mock", "model": "grok-mock", "object": "model", "context_window": 128000}
_COPILOT_MODEL = {
    **dict.fromkeys(("id", "name", "version"), "claude-sonnet-5"),
    "vendor": "Anthropic",
    "object": "model",
    "is_chat_default": True,
    "model_picker_enabled": True,
    "policy": {"state": "enabled"},
    "supported_endpoints": ["/chat/completions"],
    "capabilities": {
        "family": "claude-sonnet-5",
        "type": "chat",
        "supports": {"tool_calls": True, "streaming": True},
        "limits": {
            "max_context_window_tokens": 128000,
            "max_output_tokens": 16000,
            "max_prompt_tokens": 100000,
        },
    },
}


@contextmanager
def subscribed(folder):
    """Yields a scripted model behind these sign-ins. Its `server` is an `OtherSubscriptions`."""
    model = Model(folder, lambda script, log: OtherSubscriptions(script, folder / "tls", log))
    with serving(model):
        yield model


class OtherSubscriptions(Subscription):
    def __init__(self, script, folder, log):
        with patch.object(subscription, "HOSTS", HOSTS):
            super().__init__(script, folder, log)
        self.RequestHandlerClass = _Routes
        self.credentials = set()  # every token or key that a request came with
        self.payers = []  # the one that each call of a model came with
        self.issued = []
        self.rotations = 0

    @property
    def refresh_token(self):
        return f"dummy-refresh-{self.rotations}-"

    def new_token(self, seconds_left=LIFETIME_SECONDS):
        self.issued.append(jwt(exp=int(time.time() + seconds_left), serial=len(self.issued)))
        if seconds_left > 0:
            self.access_tokens.add(self.issued[-1])
        return self.issued[-1]

    def sign_in_gemini(self, seconds_left):
        settings = {
            "security": {"auth": {"selectedType": "oauth-personal"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        save(".gemini/settings.json", settings)
        login = {
            "access_token": self.new_token(seconds_left),
            "refresh_token": self.refresh_token,
            "token_type": "Bearer",
            "expiry_date": _milliseconds(seconds_left),
        }
        return save(".gemini/oauth_creds.json", login)

    def sign_in_grok(self, seconds_left):
        login = {
            "key": self.new_token(seconds_left),
            "refresh_token": self.refresh_token,
            "auth_mode": "oidc",
            "user_id": "u",
            "create_time": _rfc_3339(seconds_left - LIFETIME_SECONDS),
            "expires_at": _rfc_3339(seconds_left),
            "oidc_issuer": "https://auth.x.ai",
            "oidc_client_id": _GROK_CLIENT,
        }
        return save(".grok/auth.json", {f"https://auth.x.ai::{_GROK_CLIENT}": login})

    def sign_in_opencode(self, seconds_left, provider="openai"):
        """Also stores GitHub's long-lived token, and the key of some other provider."""
        github = "gho_dummy-key-of-github"
        entries = {
            provider: {
                "type": "oauth",
                "access": self.new_token(seconds_left),
                "refresh": self.refresh_token,
                "expires": _milliseconds(seconds_left),
            },
            "github-copilot": {"type": "oauth", "access": github, "refresh": github, "expires": 0},
            "groq": {"type": "api", "key": "dummy-key-of-another-provider"},
        }
        return save(".local/share/opencode/auth.json", entries)

    def sign_in_copilot(self, seconds_left=None):
        """Stores a token as Copilot does without a keyring. It never expires."""
        user = {"host": "https://github.com", "login": "dev"}
        config = {
            "authTokens": {"https://github.com:dev": {"token": "gho_dummy-key-stored"}},
            "loggedInUsers": [user],
            "lastLoggedInUser": user,
        }
        return save(".copilot/config.json", f"// Managed automatically.\n{json.dumps(config)}")


class _Routes(Proxy):
    def do_GET(self):
        self._answer(b"")

    def do_POST(self):
        self._answer(b"".join(super().read_body()))

    def read_body(self):
        """Gives the scripted model the body that `_answer` has already read."""
        yield self._body

    def send_events(self, events, done_marker):
        if "v1internal" in self.route:
            events = [{"response": event} for event in events]
        super().send_events(events, done_marker)

    def _answer(self, body):
        header = self.headers.get("Authorization") or self.headers.get("x-goog-api-key") or ""
        credential = header.rpartition(" ")[2]
        self.server.credentials.add(credential)
        is_valid = credential in self.server.access_tokens or "dummy-key" in credential
        is_model_call = self.route.lower().endswith(("content", "/responses", "/completions"))
        if is_model_call:
            self.server.payers.append(credential)
        if reply := self.server.reply(self) or self._sign_in_reply(body, is_valid):
            self.send_json(*reply)
        elif is_model_call and self.command == "POST":
            is_wrapped = "v1internal" in self.route
            self._body = json.dumps(json.loads(body)["request"]).encode() if is_wrapped else body
            Handler.do_POST(self)
        else:
            self.send_json(*self._account_reply())

    def _sign_in_reply(self, body, is_valid):
        site = f"https://{self.headers['Host']}"
        if self.route.endswith("openid-configuration"):
            return 200, {
                "issuer": site,
                "authorization_endpoint": f"{site}/oauth2/authorize",
                "token_endpoint": f"{site}/oauth2/token",
            }
        if self.route.endswith("/token"):
            return self._refresh(body.decode())
        if not is_valid:
            return 401, {
                "error": {"code": 401, "message": "Bad token", "status": "UNAUTHENTICATED"}
            }
        return None

    def _account_reply(self):
        if self.route == "/tokeninfo":
            return 200, {"expires_in": LIFETIME_SECONDS, "scope": "x"}
        if self.route.endswith(":loadCodeAssist"):
            return 200, {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "p"}
        if self.route.endswith(("/userinfo", "/user")):
            return 200, _USER
        if self.route.endswith("/models"):
            model = _COPILOT_MODEL if "copilot" in self.headers["Host"] else _GROK_MODEL
            return 200, {"object": "list", "data": [model]}
        return (200, {}) if "v1internal" in self.route else (404, {})

    def _refresh(self, request):
        server, given = self.server, parse_qs(request).get("refresh_token", [""])[0]
        with server.refresh_lock:
            if given != server.refresh_token:
                if given:
                    server.reuses += 1
                return 400, {"error": "invalid_grant"}
            server.refreshes += 1
            if "google" not in self.headers["Host"]:
                server.rotations += 1
            tokens = {
                "access_token": server.new_token(),
                "refresh_token": server.refresh_token,
                "expires_in": LIFETIME_SECONDS,
                "token_type": "Bearer",
            }
        time.sleep(server.refresh_seconds)
        return 200, tokens


def save(name, content):
    """Writes a text, or anything else as JSON, to that file in the test's home folder."""
    file = Path.home() / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))
    return file


def _milliseconds(seconds_left):
    return int((time.time() + seconds_left) * 1000)


def _rfc_3339(seconds_left):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds_left))
