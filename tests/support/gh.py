"""A stand-in for `gh`, over a local bare remote. Its replies follow gh's documented JSON."""

import json
import os
import subprocess
import sys
from pathlib import Path


class GitHub:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.remote = self.folder / "remote.git"
        self._file = self.folder / "pulls.json"

    def install(self):
        """Returns the folder to put on PATH."""
        program = self.folder / "bin/gh"
        program.parent.mkdir()
        program.write_text(
            f'#!/bin/sh\nexec "{sys.executable}" "{__file__}" "{self.folder}" "$@"\n'
        )
        program.chmod(0o755)
        self._file.write_text("[]")
        return program.parent

    def git(self, *args):
        return subprocess.check_output(["git", "-C", self.remote, *args], text=True).strip()

    @property
    def pulls(self):
        pulls = json.loads(self._file.read_text())
        for pull in (each for each in pulls if each["state"] == "OPEN"):
            pull["headRefOid"] = self.git("rev-parse", pull["headRefName"])
            self.git("update-ref", f"refs/pull/{pull['number']}/head", pull["headRefOid"])
        return pulls

    def change(self, number, **fields):
        pulls = self.pulls
        pulls[number - 1] |= fields
        self._file.write_text(json.dumps(pulls))

    def squash(self, number):
        pull = self.pulls[number - 1]
        tree = self.git("merge-tree", "--write-tree", "main", pull["headRefOid"])
        merge = self.git("commit-tree", tree, "-p", "main", "-m", pull["title"])
        self.git("update-ref", "refs/heads/main", merge)
        self.change(number, state="MERGED", mergeCommit={"oid": merge})
        self.git("branch", "-D", pull["headRefName"])

    def review(self, number, state, body, association="MEMBER"):
        pull = self.pulls[number - 1]
        review = {
            "author": {"login": association.lower()},
            "authorAssociation": association,
            "body": body,
            "state": state,
            "commit": {"oid": pull["headRefOid"]},
        }
        self.change(number, reviews=[*pull["reviews"], review])

    def answer(self, *args):
        options = dict(each[2:].split("=", 1) for each in args if each[:2] == "--" and "=" in each)
        if (self.folder / "signed-out").exists():
            print("To get started with GitHub CLI, please run:  gh auth login", file=sys.stderr)
            sys.exit(4)
        match args:
            case ("pr", "list", *_):
                found = [each for each in self.pulls if each["headRefName"] == options["head"]]
                print(json.dumps([_fields(each, options["json"]) for each in found]))
            case ("pr", "view", number, *_):
                print(json.dumps(_fields(self.pulls[int(number) - 1], options["json"])))
            case ("pr", "create", *_):
                print(
                    self.create(
                        options["head"], options["base"], options["title"], sys.stdin.read()
                    )
                )
            case ("api", path, "--method=PATCH", *_):
                self.change(int(path.split("/")[-1]), body=sys.stdin.read())
            case ("api", path, *_):
                for comment in self.pulls[int(path.split("/")[-2]) - 1]["comments"]:
                    print(json.dumps(comment))
            case _:
                sys.exit(f"unknown command {args}")

    def create(self, head, base, title, body):
        """Opens a pull request, and returns its URL."""
        pulls = self.pulls
        if any(each["headRefName"] == head and each["state"] == "OPEN" for each in pulls):
            sys.exit(f'a pull request for branch "{head}" already exists')
        pull = {
            "number": len(pulls) + 1,
            "url": f"https://github.example/team/app/pull/{len(pulls) + 1}",
            "state": "OPEN",
            "title": title,
            "body": body,
            "baseRefName": base,
            "headRefName": head,
            "headRefOid": self.git("rev-parse", head),
            "isCrossRepository": False,
            "mergeCommit": None,
            **{name: [] for name in ("reviews", "statusCheckRollup", "comments")},
        }
        self._file.write_text(json.dumps([*pulls, pull]))
        return pull["url"]


def _fields(pull, names):
    return {name: pull[name] for name in names.split(",")}


if __name__ == "__main__":
    assert os.environ["GH_PROMPT_DISABLED"]
    GitHub(sys.argv[1]).answer(*sys.argv[2:])
