"""ChatGPT and Claude subscription sign-ins on loopback, for testing real CLIs with no account.

`Subscription` is the scripted model behind an HTTPS proxy that answers every request itself and
forwards nothing. Like the real services, it accepts each refresh token once, and an access token
only until `expire()`. Needs `openssl` on PATH, and `zstandard` for Codex's request bodies.

    server = Subscription(script, folder).start()
    server.sign_in_codex(home, seconds_left=-60)   # the next call has to refresh
    subprocess.run(["codex", "exec", ...], env={"HOME": home, "PATH": ..., **server.env})

Set `server.reply = lambda request: (status, body, headers)` to play a quota or sign-in error.
"""

from __future__ import annotations

import base64
import json
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import zstandard

from vault_council._executors.scripted_model.server import Handler, ScriptedModel

HOSTS = (
    "*.anthropic.com",
    "*.claude.com",
    "claude.ai",
    "chatgpt.com",
    "*.chatgpt.com",
    "*.openai.com",
)
LIFETIME_SECONDS = 8 * 3600
PLAN = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "acc", "chatgpt_user_id": "u"}
ACCOUNT = {
    "id": "acc",
    "workspace_backend_origin": "https://chatgpt.com",
    "account_routing_override": "NO_CONSTRAINT",
}
Reply = tuple[Any, ...]


def jwt(**claims: Any) -> str:
    parts = ({"alg": "none"}, {"https://api.openai.com/auth": PLAN, **claims})
    encoded = (base64.urlsafe_b64encode(json.dumps(p).encode()).rstrip(b"=") for p in parts)
    return b".".join([*encoded, b"c2ln"]).decode()


class Subscription(ScriptedModel):
    def __init__(self, script: Path, folder: Path, log: Path | None = None) -> None:
        super().__init__(script, log)
        self.RequestHandlerClass = Proxy
        self.tls = self._certificate(folder)
        self.env = {
            "HTTPS_PROXY": self.url,
            "HTTP_PROXY": self.url,
            "NO_PROXY": "127.0.0.1",
            "SSL_CERT_FILE": str(folder / "ca.pem"),
            "NODE_EXTRA_CA_CERTS": str(folder / "ca.pem"),
        }
        self.reply: Callable[[Proxy], Reply | None] = lambda request: None
        self.is_down = False  # the network: every connection is dropped
        self.refresh_seconds = 0.0  # a slow refresh widens the race between parallel jobs
        self.refreshes = 0
        self.revokes_on_refresh = False  # whether a refresh ends the earlier access tokens at once
        self.reuses = 0  # refresh tokens presented after they were spent
        self.api_key_calls = 0  # model calls that would be billed to an API key
        self.access_tokens: set[str] = set()
        self.refresh_lock = threading.Lock()

    def start(self) -> Subscription:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    @property
    def refresh_token(self) -> str:
        """The only one that still works. A sign-in file without it is a lost login."""
        return f"dummy-refresh-{self.refreshes}-"

    def expire(self) -> None:
        self.access_tokens.clear()

    def issue(self, for_codex: bool, seconds_left: float = LIFETIME_SECONDS) -> str:
        expires = int(time.time() + seconds_left)
        serial = self.refreshes
        token = jwt(exp=expires, serial=serial) if for_codex else f"sk-ant-oat01-dummy-{serial}"
        if seconds_left > 0:
            self.access_tokens.add(token)
        return token

    def sign_in_codex(self, home: Path, seconds_left: float = LIFETIME_SECONDS) -> Path:
        tokens = {
            "id_token": jwt(email="dev@example.com"),
            "access_token": self.issue(True, seconds_left),
            "refresh_token": self.refresh_token,
            "account_id": "acc",
        }
        refreshed = time.gmtime(time.time() - (0 if seconds_left > 0 else 30 * 86400))
        last = time.strftime("%Y-%m-%dT%H:%M:%SZ", refreshed)
        login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": last}
        return _save(home / ".codex/auth.json", login)

    def sign_in_claude(self, home: Path, seconds_left: float = LIFETIME_SECONDS) -> Path:
        _save(home / ".claude.json", {"hasCompletedOnboarding": True})
        login = {
            "accessToken": self.issue(False, seconds_left),
            "refreshToken": self.refresh_token,
            "expiresAt": int((time.time() + seconds_left) * 1000),
            "scopes": ["user:inference", "user:profile"],
            "subscriptionType": "max",
        }
        return _save(home / ".claude/.credentials.json", {"claudeAiOauth": login})

    def handle_error(self, *_: Any) -> None:
        """Clients drop TLS connections all the time."""

    @staticmethod
    def _certificate(folder: Path) -> ssl.SSLContext:
        folder.mkdir(parents=True, exist_ok=True)
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]  # RSA keys are slow to make
        key += ["-pkeyopt", "ec_param_enc:named_curve"]
        new = ["openssl", "req", "-x509", *key, "-nodes", "-days", "2"]
        names = "subjectAltName=" + ",".join(f"DNS:{host}" for host in HOSTS)
        for argv in (
            [*new, "-subj", "/CN=Test CA", "-keyout", "ca.key", "-out", "ca.pem"],
            [*new, "-subj", "/CN=Test", "-keyout", "site.key", "-out", "site.pem", "-CA", "ca.pem",
             "-CAkey", "ca.key", "-addext", names, "-addext", "basicConstraints=CA:FALSE"],
        ):  # fmt: skip
            subprocess.run(argv, cwd=folder, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "site.pem", folder / "site.key")
        context.set_alpn_protocols(["http/1.1"])
        return context


class Proxy(Handler):
    server: Subscription

    def parse_request(self) -> bool:
        if self.server.is_down:
            self.close_connection = True
            return False
        return super().parse_request()

    def do_CONNECT(self) -> None:
        """Ends the tunnel here, whichever host was asked for."""
        self.send_response(200)
        self.end_headers()
        self.connection = self.server.tls.wrap_socket(self.connection, server_side=True)
        self.rfile = self.connection.makefile("rb")
        self.wfile = self.connection.makefile("wb", buffering=0)
        self.close_connection = False

    def do_GET(self) -> None:
        if self.headers.get("Upgrade"):  # Codex then falls back from WebSocket to HTTP
            self.send(426, "text/plain", "")
        elif reply := self._canned():
            self.send_json(*reply)
        elif self.route.endswith("/accounts/check"):
            self.send_json(200, {"accounts": [ACCOUNT]})
        else:
            self.fail(404, f"no such route: {self.route}")

    def do_POST(self) -> None:
        if self.route.endswith("/token"):
            self.send_json(*self._refresh(b"".join(self.read_body()).decode()))
        elif reply := self._canned():
            b"".join(self.read_body())
            self.send_json(*reply)
        else:
            super().do_POST()

    def read_body(self) -> Iterator[bytes]:
        raw = b"".join(super().read_body())
        if self.headers.get("Content-Encoding") == "zstd":
            raw = zstandard.ZstdDecompressor().decompressobj().decompress(raw)
        yield raw

    def _canned(self) -> Reply | None:
        if reply := self.server.reply(self):
            return reply
        if not self.route.endswith(("/v1/messages", "/responses", "/accounts/check")):
            return None
        if self.headers.get("x-api-key"):
            self.server.api_key_calls += 1
            return None
        if (
            self.headers.get("Authorization", "").removeprefix("Bearer ")
            in self.server.access_tokens
        ):
            return None
        error = {"type": "authentication_error", "code": "token_expired"}
        return 401, {"type": "error", "error": error | {"message": "OAuth token has expired."}}

    def _refresh(self, request: str) -> Reply:
        server, for_codex = self.server, "openai" in self.headers["Host"]
        with server.refresh_lock:
            if server.refresh_token not in request:
                server.reuses += 1
                reused = {"code": "refresh_token_reused", "message": "Refresh token already used"}
                return (401, {"error": reused}) if for_codex else (400, {"error": "invalid_grant"})
            server.refreshes += 1
            if server.revokes_on_refresh:
                server.expire()
            tokens = {
                "access_token": server.issue(for_codex),
                "refresh_token": server.refresh_token,
                "id_token": jwt(email="dev@example.com"),
                "expires_in": LIFETIME_SECONDS,
                "scope": "user:inference user:profile",
                "token_type": "Bearer",
            }
        time.sleep(server.refresh_seconds)
        return 200, tokens


def _save(path: Path, content: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    path.chmod(0o600)
    return path
