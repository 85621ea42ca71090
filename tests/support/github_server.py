"""Serves GitHub's API on loopback to the real `gh`, from the pull requests of `tests.support.gh`.

It also serves the issues of `tests.support.github_issues`.
gh reaches it as its HTTPS proxy, so no request can leave the machine.
"""

import json
import re
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.github_issues import HOST, REPOSITORY

_PAGE = 100


@contextmanager
def real_gh(github, program, issues=None):
    """Puts `program` in the place of the stand-in, with an empty environment and home folder."""
    key, certificate = github.folder / "key.pem", github.folder / "certificate.pem"
    request = (
        f"req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST} -addext subjectAltName=DNS:{HOST}"
    )
    subprocess.run(
        ["openssl", *request.split(), "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.github, server.tls = github, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.issues = issues
    server.tls.load_cert_chain(certificate, key)
    home = github.folder / "gh-home"
    (home / ".config/gh").mkdir(parents=True)
    (home / ".config/gh/config.yml").write_text('version: "1"\n')
    # With two hosts, gh takes github.com as its default, which a request must not fall back to.
    hosts = (f"{each}:\n  user: me\n  oauth_token: dummy\n" for each in ("other.example", HOST))
    (home / ".config/gh/hosts.yml").write_text("".join(hosts))
    (github.folder / "bin/gh").write_text(
        f'#!/bin/sh\nexec env -i PATH="$PATH" HOME="{home}" SSL_CERT_FILE="{certificate}"'
        f" HTTPS_PROXY=http://127.0.0.1:{server.server_port} DO_NOT_TRACK=1"
        f' GH_NO_UPDATE_NOTIFIER=1 GH_REPO="$GH_REPO" "{program}" "$@"\n'
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def do_CONNECT(self):
        if self.path != f"{HOST}:443":
            self.send_error(403)
            return
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
            _Handler(inner, self.client_address, self.server)
        self.close_connection = True

    def do_GET(self):
        if self.server.issues:
            status, headers, value = self.server.issues.respond(self.path)
            self._reply(value, status, headers.items())
            return
        found = re.match(rf"/api/v3/repos/{REPOSITORY}/pulls/(\d+)/comments", self.path)
        self._reply(found and self.server.github.pulls[int(found[1]) - 1]["comments"])

    def do_PATCH(self):
        if found := re.fullmatch(rf"/api/v3/repos/{REPOSITORY}/pulls/(\d+)", self.path):
            self.server.github.change(int(found[1]), **self._request())
        self._reply(found and {})

    def do_POST(self):
        request = self._request()
        self._reply(_graphql(self.server.github, request["query"], request.get("variables") or {}))

    def _request(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def _reply(self, value, status=200, headers=()):
        data = json.dumps({"message": "Not Found"} if value is None else value).encode()
        self.send_response(404 if value is None else status)
        for header in headers:
            self.send_header(*header)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _graphql(github, query, given):
    name = given.get("repo") or given.get("name")
    if name and f"{given['owner']}/{name}" != REPOSITORY:
        return _error(f"Could not resolve to a Repository with the name '{given['owner']}/{name}'.")
    pulls, start = github.pulls, int(given.get("endCursor") or 0)
    match re.search(r"(?:query|mutation) (\w+)", query)[1]:
        case "RepositoryInfo":
            owner, base = {"login": given["owner"]}, {"name": "main"}
            data = {
                "repository": {"id": "1", "name": name, "owner": owner, "defaultBranchRef": base}
            }
        case "PullRequestList" | "PullRequestForBranch":
            branch = given.get("headBranch") or given["headRefName"]
            states = given.get("state") or given["states"]
            found = [p for p in pulls if p["headRefName"] == branch and p["state"] in states]
            data = {"repository": {"pullRequests": _page(list(map(_node, found)))}}
        case "PullRequestByNumber" if given["pr_number"] > len(pulls):
            return _error(
                f"Could not resolve to a PullRequest with the number of {given['pr_number']}."
            )
        case "PullRequestByNumber":
            data = {"repository": {"pullRequest": _node(pulls[given["pr_number"] - 1])}}
        case "ReviewsForPullRequest":
            data = {"node": {"reviews": _node(pulls[int(given["id"]) - 1], start)["reviews"]}}
        case "PullRequestStatusChecks":
            data = {"node": _node(pulls[int(given["id"]) - 1], start)}
        case "PullRequestCreate":
            parts = (given["input"][key] for key in ("headRefName", "baseRefName", "title", "body"))
            data = {"createPullRequest": {"pullRequest": {"id": "1", "url": github.create(*parts)}}}
        case "Issue_fields":  # gh asks which features the server has
            data = {"Issue": {"fields": []}}
        case other:
            return _error(f"The server does not know the query {other}.")
    return {"data": data}


def _error(message):
    return {"errors": [{"type": "NOT_FOUND", "message": message}]}


def _node(pull, start=0):
    """Returns a pull request as GraphQL does, with one page of its reviews and of its checks."""
    checks = {"contexts": _page(list(map(_check, pull["statusCheckRollup"])), start)}
    return {name: value for name, value in pull.items() if name != "comments"} | {
        "id": str(pull["number"]),
        "reviews": _page(pull["reviews"], start),
        "statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": checks}}]},
    }


def _check(check):
    if "context" in check:
        return check | {"__typename": "StatusContext"}
    suite = {"workflowRun": {"workflow": {"name": check.get("workflowName", "")}}}
    return check | {"__typename": "CheckRun", "checkSuite": suite}


def _page(items, start=0):
    end = start + _PAGE
    more = {"hasNextPage": end < len(items), "endCursor": str(end)}
    return {"nodes": items[start:end], "pageInfo": more, "totalCount": len(items)}
