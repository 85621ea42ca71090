"""Ollama on a loopback port of our own: a stand-in for its API, and the real server."""

import json
import os
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.world import wait_for

# SmolLM2 has no tool template, and calls a tool only once it has seen that done.
MODELFILE = '''
FROM {weights}
PARAMETER num_thread 1
PARAMETER temperature 0
PARAMETER num_predict 200
PARAMETER stop <|im_end|>
TEMPLATE """{{ if .Tools }}<|im_start|>system
Functions: {{ range .Tools }}{{ .Function.Name }} {{ end }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ if eq .Role "tool" }}user
Result: {{ else }}{{ .Role }}
{{ end }}{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls -}}
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{- end }}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
'''
EXAMPLE = '''
MESSAGE user Read {name}
MESSAGE assistant """<tool_call>{{"name": "read", "arguments": {{"path":"{name}"}}}}</tool_call>"""
MESSAGE user Result: {text}
MESSAGE assistant It says {text}.
'''


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.version, self.models, self.replies, self.chats = "0.24.0", {}, [], []

    def pull(self, name, *capabilities, size=1, window=8192, **more):
        info = {"general.architecture": "llama", "llama.context_length": window}
        described = {"capabilities": capabilities, "model_info": info}
        self.models[name] = {"name": name, "size": size} | described | more


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        tags = {"models": list(server.models.values())}
        self._send(
            200, [{"/api/version": {"version": server.version}, "/api/tags": tags}[self.path]]
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            self._send(200, [self.server.models[body["model"]]])
            return
        self.server.chats.append(body)
        reply = self.server.replies.pop(0)
        last = {"model": body["model"], "done": True, "prompt_eval_count": 100, "eval_count": 5}
        self._send(*((400, [reply]) if "error" in reply else (200, [{"message": reply}, last])))

    def _send(self, status, lines):
        self.send_response(status)
        self.end_headers()
        self.wfile.write("".join(f"{json.dumps(line)}\n" for line in lines).encode())

    def log_message(self, *_):
        pass


@contextmanager
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def real(program, weights, folder):
    """Yields its address, once it has the weights as the model `smol`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    env = {name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR")}
    env |= {"OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    examples = {"notes.md": "hello", "b.py": "pass", "c.txt": "blue"}
    shown = "".join(EXAMPLE.format(name=name, text=text) for name, text in examples.items())
    (folder / "Modelfile").write_text(MODELFILE.replace("{weights}", weights) + shown)
    log = folder / "ollama.log"
    with log.open("w") as output:
        server = subprocess.Popen([program, "serve"], env=env, stdout=output, stderr=output)
    try:
        wait_for(lambda: "Listening on" in log.read_text(), log.read_text)
        create = [program, "create", "smol", "-f", folder / "Modelfile"]
        done = subprocess.run(create, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-500:]
        yield host
    finally:
        server.terminate()
        server.wait()
