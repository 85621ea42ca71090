"""The issues of a made-up repository, answered in the form of GitHub's REST API."""

import json
import re
import subprocess
from urllib.parse import parse_qs, unquote, urlencode, urlsplit

HOST, REPOSITORY = "github.example", "team/app"


def url_of(number, repository=REPOSITORY):
    return f"https://{HOST}/{repository}/issues/{number}"


class Issues:
    def __init__(self):
        self.repository = REPOSITORY  # after a rename, the old name still answers
        self.labels = {"council"}
        self.items = {}
        self.requests = []
        self.refusals = {}  # (status, headers, message), by the place of the request from 0

    def open(self, title, body="", labels=("council",), **more):
        number = max(self.items, default=0) + 1
        self.labels.update(labels)
        self.items[number] = {
            "id": 9000 + number,
            "number": number,
            "title": title,
            "body": body or None,
            "state": "open",
            "user": {"login": "stranger"},
            "labels": [{"name": name} for name in labels],
            **more,
        }
        return number

    def change(self, number, **fields):
        self.items[number] |= fields

    def refuse(self, status, headers, message, after=0):
        self.refusals[len(self.requests) + after] = status, headers, {"message": message}

    def respond(self, target):
        """Returns the status, the headers and the JSON value of the response to a GET."""
        self.requests.append(target)
        if refusal := self.refusals.get(len(self.requests) - 1):
            return refusal
        parts = urlsplit(target)
        query = {name: values[0] for name, values in parse_qs(parts.query).items()}
        names = f"repos/{REPOSITORY}|repos/{self.repository}|repositories/1"
        found = re.search(rf"(?:{names})/(issues|labels)(?:/(.+))?$", parts.path)
        match found and found.groups():
            case ("issues", None):
                return self._page(query)
            case ("issues", number) if int(number) in self.items:
                return 200, {}, self._shown(self.items[int(number)])
            case ("labels", name) if unquote(name).lower() in self.labels:
                return 200, {}, {"name": unquote(name)}
        return 404, {}, {"message": "Not Found"}

    def _page(self, query):
        label, size = {"name": query["labels"].lower()}, min(int(query.get("per_page", 30)), 100)
        found = [
            self._shown(each)
            for each in self.items.values()
            if each["state"] == query["state"] and label in each["labels"]
        ]
        page, links = int(query.get("page", 1)), []
        for relation, number in (("prev", page - 1), ("next", page + 1)):
            if 0 <= (number - 1) * size < len(found):
                rest = urlencode(query | {"page": number})
                links.append(
                    f'<https://{HOST}/api/v3/repositories/1/issues?{rest}>; rel="{relation}"'
                )
        headers = {"Link": ", ".join(links)} if links else {}
        return 200, headers, found[(page - 1) * size : page * size]

    def _shown(self, item):
        url = url_of(item["number"], self.repository)
        return item | {
            "html_url": url.replace("/issues/", "/pull/") if "pull_request" in item else url
        }

    def run_gh(self, repo, command, path, host, include):
        """Stands in for `gh api`, which `test_real_gh.py` runs against the same answers."""
        assert (command, host, include) == ("api", f"--hostname={HOST}", "--include")
        status, headers, value = self.respond(path)
        rows = "".join(f"{name}: {each}\r\n" for name, each in headers.items())
        printed = f"HTTP/2.0 {status} Status\n{rows}\r\n{json.dumps(value)}"
        said = f"gh: {value['message']} (HTTP {status})\n" if status > 299 else ""
        return subprocess.CompletedProcess([], int(status > 299), printed, said)
