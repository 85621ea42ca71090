"""Works out what a Python project's tests need installed, and how the project runs them."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from vault_council._project_commands.rules.documented import (
    Command,
    Documented,
    after,
    commands_in,
    option_values,
)
from vault_council._project_commands.rules.inputs import (
    RepoFiles,
    ini_sections,
    items,
    strings,
    table,
)

_TEST_NAMES = ("test", "tests", "testing")
_DEV_NAMES = ("dev", "develop", "development")
_NOT_FOR_TESTS = re.compile(r"docs?\b|documentation|lint|release|bench|typing|mypy|pre-commit")
# These install or report on tests. They are slow to install, and no test imports them.
_CI_TOOLS = re.compile(r"pip|uv|poetry|pdm|hatch|nox|tox.*|codecov|coveralls|twine|pre-commit")
_TEST_FACTOR = re.compile(r"py|py3|tests?|unit|!.*")
_TOX_ROOT = re.compile(r"\{tox(inidir|_root)\}(/|\{/\})")
_TEST_SCRIPT = re.compile(r"(.*/)?(run_?tests?|tests?|manage)\.py")


@dataclass
class PythonNeeds:
    """What to install beside the project itself."""

    extras: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    requirement_files: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.extras or self.groups or self.requirement_files or self.packages)

    def __add__(self, other: "PythonNeeds") -> "PythonNeeds":
        return PythonNeeds(
            _unique(self.extras + other.extras),
            _unique(self.groups + other.groups),
            _unique(self.requirement_files + other.requirement_files),
            _unique(self.packages + other.packages),
        )


@dataclass(frozen=True)
class _TestEnvironment:
    """One description of how to test the project, from tox, nox, Hatch or CI."""

    needs: PythonNeeds
    commands: list[Command]


class PythonProject:
    """Answers questions about the Python project in the root of these files."""

    def __init__(self, files: RepoFiles, documented: Documented) -> None:
        self.files = files
        self.documented = documented
        self.pyproject = files.toml("pyproject.toml")
        self.tools = table(self.pyproject, "tool")
        self.groups = table(self.pyproject, "dependency-groups")
        self.poetry_groups = table(self.tools, "poetry", "group")
        self.extras = self._declared_extras()
        self._environments = [self._tox(), self._nox(), self._hatch(), self._ci()]

    def needs(self) -> PythonNeeds:
        """Returns the least that the tests need, as far as the project says."""
        needs = self._named(_TEST_NAMES)
        stated = next((each.needs for each in self._environments if each.needs), PythonNeeds())
        if not (needs or stated):
            needs = self._requirement_files(_TEST_NAMES)
        needs += stated
        for_development = self._named(_DEV_NAMES) or self._requirement_files(_DEV_NAMES)
        for more in (for_development, self.holding("pytest")):
            if not (needs.requirement_files or "pytest" in self.names_in(needs)):
                needs += more
        return needs

    def holding(self, package: str) -> PythonNeeds:
        """Returns the first group, extra or requirements file that has this package, if any."""
        options = [PythonNeeds(groups=[name]) for name in (*self.groups, *self.poetry_groups)]
        options += [PythonNeeds(extras=[name]) for name in self.extras]
        listed = self.files.matching(r"[^/]*requirements[^/]*(/[^/]*)?\.txt")
        options += [PythonNeeds(requirement_files=[path]) for path in listed]
        return next((each for each in options if package in self.names_in(each)), PythonNeeds())

    def names_in(self, needs: PythonNeeds) -> set[str]:
        """Returns the names of the packages that these needs list."""
        lines = [*needs.packages]
        for extra in needs.extras:
            lines += strings(self.extras.get(extra))
        for group in needs.groups:
            lines += self._group(group, ())
        for path in needs.requirement_files:
            lines += self.files.text(path).splitlines()
        return set(map(package_name, lines))

    def test_command(self) -> Command | None:
        """Returns the project's own test command, as the arguments that follow `python`."""
        sources = [each.commands for each in self._environments]
        sources += [self.documented.recipes, self.documented.for_agents]
        found = (self._as_test(command) for commands in sources for command in commands)
        return next(filter(None, found), None)

    def _group(self, name: str, seen: tuple[str, ...]) -> Iterator[str]:
        yield from table(self.poetry_groups, name, "dependencies")
        for entry in items(self.groups.get(name)) if name not in seen else ():
            if isinstance(entry, str):
                yield entry
            else:
                yield from self._group(str(table(entry).get("include-group")), (*seen, name))

    def _as_test(self, command: Command) -> Command | None:
        if {"install", "add", "echo"} & set(command):
            return None
        for runner in ("pytest", "py.test", "unittest"):
            if (arguments := after(command, runner)) is not None:
                return ["-m", runner.replace(".", ""), *arguments]
        for number, word in enumerate(command):
            is_script = word.removeprefix("./") in self.files and _TEST_SCRIPT.fullmatch(word)
            is_python = number == 0 or re.search(r"python|coverage|\$", " ".join(command[:number]))
            if is_script and is_python and (not word.endswith("manage.py") or "test" in command):
                return command[number:]
        return None

    def _declared_extras(self) -> dict[str, Any]:
        extras = table(self.pyproject, "project", "optional-dependencies")
        extras |= table(self.tools, "poetry", "extras")
        extras |= table(self.tools, "setuptools", "dynamic", "optional-dependencies")
        for name, lines in table(self.files.ini("setup.cfg"), "options.extras_require").items():
            extras[name] = lines.splitlines()
        # setup.py is a program, so only the usual ways to name an extra are recognised.
        _, _, rest = self.files.text("setup.py").lower().partition("extras")
        for name in (*_TEST_NAMES, *_DEV_NAMES):
            if re.search(rf"""["']{name}["']\s*(:|\]\s*=)""", rest):
                extras.setdefault(name, [])
        return extras

    def _named(self, names: tuple[str, ...]) -> PythonNeeds:
        groups = [name for name in names if name in self.groups or name in self.poetry_groups]
        return PythonNeeds([name for name in names if name in self.extras], groups)

    def _requirement_files(self, names: tuple[str, ...]) -> PythonNeeds:
        name = f"({'|'.join(names)})"
        pattern = rf"(requirements[-_./]{name}|{name}[-_./]requirements)\.txt"
        return PythonNeeds(requirement_files=self.files.matching(pattern)[:1])

    def _from_pip_arguments(self, arguments: Iterable[str]) -> PythonNeeds:
        """Reads the arguments of `pip install`, leaving out any that is computed or not listed."""
        needs, previous = PythonNeeds(), ""
        for word in arguments:
            path = re.sub(r"^(-r|--requirement=)?(\./)?", "", word)
            if previous == "--group":
                needs.groups += [word] if word in self.groups else []
            elif previous in ("-r", "--requirement") or word.startswith(("-r", "--requirement=")):
                is_wanted = path in self.files and not _NOT_FOR_TESTS.search(path)
                needs.requirement_files += [path] if is_wanted else []
            elif own := re.fullmatch(r"(?:-e)?\./?\[([\w, -]+)\]", word):
                needs.extras += [name.strip() for name in own[1].split(",")]
            elif previous not in ("-c", "--constraint", "-e", "--python") and _is_package(word):
                needs.packages.append(word)
            previous = word
        return needs

    def _from_lines(self, lines: Iterable[str]) -> PythonNeeds:
        """Reads the lines of a requirements list, in which a requirement may have spaces."""
        words = (line.split() if line.startswith("-") else [line] for line in lines)
        return self._from_pip_arguments(word for line in words for word in line)

    def _tox(self) -> _TestEnvironment:
        in_toml = self.files.toml("tox.toml") or table(self.tools, "tox")
        if settings := table(in_toml, "env_run_base"):
            commands = list(filter(None, map(strings, items(settings.get("commands")))))
            lists = {key: strings(value) for key, value in settings.items()}
        else:
            legacy = ini_sections(str(in_toml.get("legacy_tox_ini", "")))
            sections = self.files.ini("tox.ini") or legacy or self.files.ini("setup.cfg")
            settings = table(sections, "testenv")
            for name in ("py", *_TEST_NAMES):
                settings |= table(sections, f"testenv:{name}")
            lists = {key: _tox_lines(value, sections) for key, value in settings.items()}
            commands = commands_in("\n".join(lists.get("commands", [])))

        def names(key: str) -> list[str]:
            return re.findall(r"[\w.-]+", " ".join(e for e in lists.get(key, []) if "{" not in e))

        groups = [name for name in names("dependency_groups") if name in self.groups]
        needs = PythonNeeds(names("extras"), groups) + self._from_lines(lists.get("deps", []))
        return _TestEnvironment(needs, commands)

    def _nox(self) -> _TestEnvironment:
        module = parsed_python(self.files.text("noxfile.py"))
        sessions = [
            node
            for node in (module.body if module else ())
            if isinstance(node, ast.FunctionDef) and re.match(r"test|unit|pytest", node.name)
        ]
        needs, commands = PythonNeeds(), []
        for call in ast.walk(min(sessions, key=lambda each: len(each.name))) if sessions else ():
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
                words = [str(e.value) if isinstance(e, ast.Constant) else "$_" for e in call.args]
                if call.func.attr == "install":
                    needs += self._from_pip_arguments(words)
                elif call.func.attr == "run" and words:
                    commands.append(words)
        return _TestEnvironment(needs, commands)

    def _hatch(self) -> _TestEnvironment:
        known = table(self.files.toml("hatch.toml"), "envs") or table(self.tools, "hatch", "envs")
        name = next((each for each in ("hatch-test", *_TEST_NAMES) if each in known), "default")
        settings = table(known, "default") if name != "hatch-test" else {}
        settings |= table(known, name)
        lines = strings(settings.get("dependencies")) + strings(settings.get("extra-dependencies"))
        needs = PythonNeeds(
            strings(settings.get("features")), strings(settings.get("dependency-groups"))
        )
        return _TestEnvironment(needs + self._from_lines(lines), [])

    def _ci(self) -> _TestEnvironment:
        jobs = self.documented.ci_jobs
        testing = [job for job in jobs if any(map(self._as_test, job))]
        testing += [job for job in jobs if any(re.search(r"\btests?\b", c[-1]) for c in job)]
        job, needs = testing[0] if testing else [], PythonNeeds()
        for command in job:
            if (arguments := after(command, "pip", "install")) is not None:
                needs += self._from_pip_arguments(arguments)
            if {"uv", "poetry", "pdm"} & set(command):
                needs += self._from_sync_options(command)
        return _TestEnvironment(needs, job)

    def _from_sync_options(self, command: Command) -> PythonNeeds:
        def chosen(known: Iterable[str], everything: str, *options: str) -> list[str]:
            if everything in command:
                return [name for name in known if not _NOT_FOR_TESTS.search(name)]
            named = re.findall(r"[\w.-]+", " ".join(option_values(command, *options)))
            return [name for name in named if name in known]

        groups = [*self.groups, *self.poetry_groups]
        return PythonNeeds(
            chosen(self.extras, "--all-extras", "--extra", "--extras", "-E", "-G"),
            chosen(groups, "--all-groups", "--group", "--only-group", "--with", "-G"),
        )


def package_name(requirement: str) -> str:
    """Returns the normalised name with which a requirement begins."""
    return canonicalize_name(re.split(r"[^\w.-]", requirement.strip(), maxsplit=1)[0])


def parsed_python(text: str) -> ast.Module | None:
    """Returns the syntax tree of a Python file, or None if it would not compile."""
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(module := ast.parse(text), "", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError):
            return None
    return module


def _is_package(word: str) -> bool:
    try:
        wanted = Requirement(word)
    except InvalidRequirement:
        return False
    return not (wanted.url or _CI_TOOLS.fullmatch(wanted.name) or word.endswith((".txt", ".whl")))


def _tox_lines(value: str, sections: dict[str, Any]) -> list[str]:
    """Returns the lines of a tox setting that apply to a plain test run."""
    value = re.sub(
        r"\{\[([^]]+)\](\w+)\}", lambda found: table(sections, found[1]).get(found[2], ""), value
    )
    value = _TOX_ROOT.sub("", value).replace("\\\n", " ")
    value = re.sub(r"\{(?:posargs|env:\w+):([^{}]*)\}", r"\1", value)  # their defaults
    lines = []
    for line in (re.sub(r"(^|\s)#.*", "", each).strip() for each in value.splitlines()):
        if conditional := re.fullmatch(r"([\w!{},. -]+?):\s+(.*)", line):
            if not any(map(_applies, re.split(r",(?![^{]*\})", conditional[1]))):
                continue
            line = conditional[2]
        lines.append(line)
    return list(filter(None, lines))


def _applies(condition: str) -> bool:
    """Tells whether a condition of tox holds for a plain test run on a common Python."""
    if re.fullmatch(r"py\{.*3\.?1\d.*\}", condition.strip()) and condition.count(",") > 2:
        return True  # it lists most versions, to tell the tests from other environments
    return all(map(_TEST_FACTOR.fullmatch, condition.strip().split("-")))


def _unique(values: list[str]) -> list[str]:
    return list(dict.fromkeys(values))
