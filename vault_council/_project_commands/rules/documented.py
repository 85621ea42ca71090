"""Finds the commands that a repo itself runs or recommends: in CI, recipes and AGENTS.md.

They are evidence for the other rules, which take only the arguments that they understand.
"""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from vault_council._project_commands.rules.inputs import RepoFiles, items, strings, table

Command = list[str]  # the words of one simple command

MAKEFILES = ("GNUmakefile", "Makefile", "makefile")
JUSTFILES = ("justfile", "Justfile", ".justfile")
TEST_RECIPES = ("test", "tests", "check", "test-unit", "unit", "unittest")
_OTHER_PURPOSE = re.compile(
    r"bench|codspeed|perf|release|publish|deploy|\bdocs?\b|pages|nightly|downstream|e2e"
    r"|integration|codeql|fuzz|autofix|third.party",
    re.IGNORECASE,
)
_CI_FILE = r"(\.github/workflows/.*|\.circleci/config|\.gitlab-ci|\.travis|azure-pipelines)\.ya?ml"
_EXPRESSION = re.compile(r"\$\{\{.*?\}\}|\{\{.*?\}\}|\$\([^()]*\)")
_RECIPE = re.compile(r"^@?([\w.-]+)[^:=\n]*:(?!=)(.*)\n((?:[ \t]+.*\n|\n)*)", re.MULTILINE)
_CODE = re.compile(r"```.*?\n(.*?)```|`([^`\n]+)`", re.DOTALL)


@dataclass(frozen=True)
class Documented:
    """A repo's own commands, by where they were found."""

    has_ci: bool
    ci_jobs: list[list[Command]]  # the commands of each job that checks a change
    recipes: list[Command]  # what the test recipe of a Makefile or a justfile runs
    for_agents: list[Command]  # the code in AGENTS.md and CLAUDE.md

    @property
    def ci(self) -> list[Command]:
        return [command for job in self.ci_jobs for command in job]


def documented_in(files: RepoFiles) -> Documented:
    """Collects the repo's own commands."""
    recipes = recipes_in(files.text(files.first(*MAKEFILES, *JUSTFILES)))
    test_recipe = next((recipes[name] for name in TEST_RECIPES if name in recipes), [])
    guides = files.text("AGENTS.md") + files.text("CLAUDE.md")
    code = "\n".join(block or span for block, span in _CODE.findall(guides))
    jobs = [_expanded(commands_in(script), recipes, files) for script in _ci_scripts(files)]
    has_ci = bool(files.matching(_CI_FILE))
    return Documented(has_ci, list(filter(None, jobs)), test_recipe, commands_in(code))


def commands_in(script: str) -> list[Command]:
    """Splits a shell script into simple commands. A value that is computed becomes `$_`."""
    commands = []
    for line in _EXPRESSION.sub("$_", script.replace("\\\n", " ")).splitlines():
        for part in re.split(r"&&|\|\||[;|](?=\s)", line):
            with suppress(ValueError):  # an open quote
                if words := shlex.split(part.strip().lstrip("@-").removeprefix("$ "), True):
                    commands.append(words)
    return commands


def recipes_in(text: str) -> dict[str, list[Command]]:
    """Returns the commands of each recipe in a Makefile or a justfile, in the file's order."""
    found = _RECIPE.findall(text + "\n")
    return {name: commands_in(body) for name, _, body in found if not name.startswith(".")}


def after(command: Command, *words: str) -> Command | None:
    """Returns what follows these words in a command, or None if it does not have them."""
    names = [word.rpartition("/")[2] for word in command]
    for start in range(len(command)):
        if tuple(names[start : start + len(words)]) == words:
            return command[start + len(words) :]
    return None


def option_values(arguments: Command, *options: str) -> list[str]:
    """Returns the values of these options, whether they are written `--x y` or `--x=y`."""
    values = []
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        name, has_value, value = word.partition("=")
        if name in options:
            values.append(value if has_value else following)
    return values


def _expanded(
    job: list[Command], recipes: dict[str, list[Command]], files: RepoFiles
) -> list[Command]:
    """Adds the commands of the recipes and shell scripts that a job runs."""
    expanded = []
    for command in job:
        expanded.append(command)
        if command[0] in ("make", "just"):
            expanded += [each for name in command[1:] for each in recipes.get(name, [])]
        script = files.text(command[-1 if command[0] in ("sh", "bash") else 0].removeprefix("./"))
        if re.match(r"#!.*\b(ba)?sh\b", script):
            expanded += commands_in(script)
    return expanded


def _ci_scripts(files: RepoFiles) -> Iterator[str]:
    """Yields the script of each job of GitHub Actions, GitLab CI and Travis CI."""
    workflows = files.matching(r"\.github/workflows/[^/]+\.ya?ml")
    files.texts(workflows)
    for path in sorted(workflows, key=lambda path: not re.search(r"test|/ci\b|/main\b", path)):
        is_other = _has_other_purpose(path.rpartition("/")[2])
        for name, job in table(files.yaml(path), "jobs").items():
            if is_other and name not in ("test", "tests", "lint"):
                continue
            if not (_has_other_purpose(name) or _folder_of(table(job, "defaults", "run"))):
                steps = map(table, items(table(job).get("steps")))
                yield "\n".join(str(each.get("run", "")) for each in steps if not _folder_of(each))
    jobs = files.yaml(".gitlab-ci.yml") | {"travis": files.yaml(".travis.yml")}
    for name, job in jobs.items():
        if not _has_other_purpose(name):
            parts = (table(job).get(key) for key in ("install", "before_script", "script"))
            yield "\n".join(line for part in parts for line in strings(part))


def _has_other_purpose(name: str) -> bool:
    return bool(_OTHER_PURPOSE.search(name)) and not re.match(r"(tests?|ci)\b", name)


def _folder_of(step: dict[str, Any]) -> str:
    """Returns the subfolder that a step runs in, if any."""
    return str(step.get("working-directory", "")).strip("./")
