"""Servers on loopback that stand for the outside world, so that no test reaches a real host."""

import socket
import socketserver
import struct
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Site(BaseHTTPRequestHandler):
    """Answers any request with `hello`, or with its body. As a proxy, it forwards nothing."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self._answer(b"hello")

    def do_POST(self):
        self._answer(self.rfile.read(int(self.headers["Content-Length"])))

    def do_CONNECT(self):
        """Ends the tunnel here: what comes through it is read as further requests."""
        self.server.seen.append((self.requestline, self.headers))
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def _answer(self, body):
        self.server.seen.append((self.requestline, self.headers))
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class _SocksSite(_Site):
    """The same, behind a SOCKS5 greeting that names a host."""

    def handle(self):
        read = self.rfile.read
        read(read(2)[1])
        self.wfile.write(b"\x05\x00")
        host, (port,) = read(read(5)[4]).decode(), struct.unpack("!H", read(2))
        self.server.seen.append((f"SOCKS {host}:{port}", {}))
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        super().handle()


class Site(ThreadingHTTPServer):
    """`seen` has the first line and the headers of each request."""

    def __init__(self, address, handler):
        super().__init__(address, handler)
        self.seen = []
        self.port = self.server_address[1]
        self.address = f"{address[0]}:{self.port}"

    def server_bind(self):
        socketserver.TCPServer.server_bind(self)  # the inherited method would look up a name

    @property
    def lines(self):
        return [line.removesuffix(" HTTP/1.1") for line, _ in self.seen]


@contextmanager
def site(host="127.0.0.1", port=0, socks=False):
    with Site((host, port), _SocksSite if socks else _Site) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def unix_socket(path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))
        server.listen()
        yield
