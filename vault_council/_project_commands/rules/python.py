"""Proposes the commands of a Python project."""

import re
import shlex
import sys

from vault_council._project_commands.rules.documented import (
    Command,
    Documented,
    after,
    option_values,
)
from vault_council._project_commands.rules.inputs import (
    InstalledTools,
    ProposedCommands,
    RepoFiles,
    table,
)
from vault_council._project_commands.rules.python_environment import (
    environment_of,
    is_installable,
    supported_versions,
)
from vault_council._project_commands.rules.python_needs import (
    PythonNeeds,
    PythonProject,
    parsed_python,
)

_TEST_FILE = r"(.*/)?(test_[^/]*|[^/]*_test|tests?)\.py"
_TEST_FOLDERS = ("tests", "test", "testing")
_SELECTING_OPTIONS = ("-m", "-k", "-c", "--ignore", "--ignore-glob", "--deselect", "--ds")
_OTHER_OPTIONS_WITH_A_PATH = ("--cov", "--cov-config", "--rootdir", "--basetemp", "--junitxml")
# A setting of pytest that is an error without its plugin.
_PLUGINS = {
    r"--cov\b": "pytest-cov",
    r"(^|[\s'\"])(-n|--numprocesses|--dist)\b": "pytest-xdist",
    r"asyncio_mode": "pytest-asyncio",
    r"--timeout|'timeout'": "pytest-timeout",
    r"--benchmark": "pytest-benchmark",
    r"(?i)django_settings_module": "pytest-django",
}
_ONLINE_MARKER = re.compile(r"""(?:['"]|\\n)((?:requires_|needs_)?(?:network|online|internet)):""")
_MAX_FILES_TO_PARSE = 2000
_MAX_LISTED_FILES = 3


def is_python_project(files: RepoFiles) -> bool:
    """Tells whether the root has a Python manifest, as opposed to only the settings of tools."""
    pyproject = files.toml("pyproject.toml")
    if files.first("setup.py", "uv.lock", "poetry.lock", "Pipfile", "manage.py", "pytest.ini"):
        return True
    return bool(
        pyproject.keys() & {"project", "build-system"} or table(pyproject, "tool", "poetry")
    )


def has_python_tests(files: RepoFiles) -> bool:
    return bool(files.matching(_TEST_FILE))


def propose_python(
    files: RepoFiles, documented: Documented, machine: InstalledTools
) -> ProposedCommands:
    """Proposes an environment, a syntax check, ruff if it is known to pass, and the tests."""
    project = PythonProject(files, documented)
    needs, tests = project.needs(), _tests(project)
    if uses_pytest := tests[:2] == ["-m", "pytest"]:
        wanted = ["pytest", *_plugins(project, tests)]
        needs += PythonNeeds(
            packages=[name for name in wanted if name not in project.names_in(needs)]
        )
    environment = environment_of(project, needs, machine)
    proposal = ProposedCommands(gates=[f"{environment.run} {_syntax_check(project, uses_pytest)}"])
    if "ruff" in project.tools or files.first("ruff.toml", ".ruff.toml"):
        arguments = _ruff_arguments(documented)
        # A newer ruff finds more, so a project that is checked in CI may pass only its own.
        if arguments is not None and ("ruff" in environment.locked or not documented.has_ci):
            if "ruff" not in project.names_in(needs):
                needs += project.holding("ruff") or PythonNeeds(packages=["ruff"])
            paths = [word for word in arguments if _exists(files, word)]
            proposal.gates.append(f"{environment.run} {shlex.join(['ruff', 'check', *paths])}")
        else:
            proposal.remarks.append("ruff is no gate, since CI does not run a locked version.")
    proposal.setup = environment_of(project, needs, machine).setup
    if uses_pytest and is_installable(project) and not _needs_root_on_path(project):
        proposal.gates.append(f"{environment.run} {shlex.join(tests[1:])}")
    elif tests:
        proposal.gates.append(f"{environment.run} python {shlex.join(tests)}")
    return proposal


def _tests(project: PythonProject) -> Command:
    """Returns the arguments of `python` that run the tests, or none if there are no tests."""
    files, own = project.files, project.test_command()
    if own and own[:2] != ["-m", "pytest"]:
        return [word for word in own if not re.search(r"[${}<>]|^\[\]$", word)]
    if not own and "manage.py" in files and not _pytest_settings(project):
        return ["manage.py", "test"]
    if not (own or has_python_tests(files) or _pytest_settings(project)):
        return []
    arguments = own[2:] if own else []
    selection = [
        word
        for option in _SELECTING_OPTIONS
        for value in option_values(arguments, option)
        if value and not re.search(r"[${]", value)
        for word in (option, value)
    ]
    selection += [word for word in arguments if word == "--doctest-modules"]
    settings = _pytest_settings(project)
    # A gate that depends on other people's servers fails by chance.
    online = _ONLINE_MARKER.search(settings)
    if online and "-m" not in selection and not re.search(r"(?<![\w-])-m\b", settings):
        selection += ["-m", f"not {online[1]}"]
    takes_a_value = (*_SELECTING_OPTIONS, *_OTHER_OPTIONS_WITH_A_PATH)
    paths = [
        word
        for previous, word in zip(["", *arguments], arguments, strict=False)
        if previous not in takes_a_value and _exists(files, word)
    ]
    return ["-m", "pytest", "-q", *selection, *(paths or _test_paths(project))]


def _test_paths(project: PythonProject) -> list[str]:
    """Returns where the tests are, if pytest would not find just them by itself."""
    files = project.files
    if re.search("testpaths|python_files", _pytest_settings(project)):
        return []
    found = files.matching(_TEST_FILE)
    if not any(re.search(r"(^|/)test_|_test\.py", path) for path in found):
        return found  # such as tests.py, which pytest collects only if it is named
    folders = [name for name in _TEST_FOLDERS if files.has_folder(name)]
    has_samples = any(re.match(r"(docs?|examples?|bench\w*|scripts)/", path) for path in found)
    return folders if has_samples else []


def _pytest_settings(project: PythonProject) -> str:
    """Returns pytest's settings as text to search, or an empty string if there are none."""
    files = project.files
    sections = (
        table(files.ini("pytest.ini"), "pytest"),
        table(project.tools, "pytest"),
        table(files.ini("tox.ini"), "pytest"),
        table(files.ini("setup.cfg"), "tool:pytest"),
    )
    return next((str(section) for section in sections if section), "")


def _plugins(project: PythonProject, tests: Command) -> list[str]:
    settings = _pytest_settings(project)
    plugins = [name for pattern, name in _PLUGINS.items() if re.search(pattern, settings)]
    return [*plugins, "pytest-django"] if "--ds" in tests else plugins


def _needs_root_on_path(project: PythonProject) -> bool:
    """Tells whether a test imports the tests' folder, which `python -m pytest` makes possible."""
    tests = project.files.matching(r"(tests?|testing)/.*\.py")[:_MAX_FILES_TO_PARSE]
    imports = re.compile(r"^(from|import) (tests?|testing|src)\b", re.MULTILINE)
    return any(map(imports.search, project.files.texts(tests).values()))


def _ruff_arguments(documented: Documented) -> Command | None:
    """Returns the arguments of `ruff check`, or None if the project has CI and does not run it."""
    found = (after(command, "ruff", "check") for command in documented.ci)
    return next((each for each in found if each is not None), None if documented.has_ci else [])


def _syntax_check(project: PythonProject, uses_pytest: bool) -> str:
    """Returns a command that compiles every file, even one that no test imports.

    It leaves out the files that do not compile today, such as templates. It also leaves out
    pytest's folders, which may hold broken samples, since pytest compiles the real tests.
    """
    files = project.files
    skipped = [f"{name}/" for name in _TEST_FOLDERS if uses_pytest and files.has_folder(name)]
    paths = [path for path in files.matching(r"[^.].*\.py") if not path.startswith(tuple(skipped))]
    # A file outside a package is the more likely to be a sample.
    paths.sort(key=lambda path: _in_package(files, path))
    ours = ".".join(map(str, sys.version_info[:3]))
    if ours not in supported_versions(project):  # we may not know the syntax of its packages
        paths = [path for path in paths if not _in_package(files, path)]
    texts = files.texts(paths[:_MAX_FILES_TO_PARSE])
    broken = sorted(path for path, text in texts.items() if not parsed_python(text))
    for depth in (3, 2, 1):
        if len(broken) > _MAX_LISTED_FILES:
            broken = sorted({_folder_at(path, depth) for path in broken})
    patterns = [r"/\.", *(f"^./{re.escape(path)}" for path in (*skipped, *broken))]
    if files.matching(r"(.*/)?package\.json"):
        patterns.append("/node_modules/")
    return shlex.join(["python", "-m", "compileall", "-qf", "-x", "|".join(patterns), "."])


def _in_package(files: RepoFiles, path: str) -> bool:
    return f"{path.rpartition('/')[0]}/__init__.py" in files


def _folder_at(path: str, depth: int) -> str:
    """Returns the folder that holds a path, cut to this depth. A file in the root is unchanged."""
    return "".join(f"{name}/" for name in path.split("/")[:-1][:depth]) or path


def _exists(files: RepoFiles, word: str) -> bool:
    path = word.removeprefix("./").rstrip("/")
    return path in files or files.has_folder(path)
