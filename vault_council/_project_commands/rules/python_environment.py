"""Chooses the tool that makes a Python project's environment, and the commands that install it."""

import re
import shlex
from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from vault_council._project_commands.rules.inputs import InstalledTools, strings, table
from vault_council._project_commands.rules.python_needs import (
    PythonNeeds,
    PythonProject,
    package_name,
)


@dataclass(frozen=True)
class Environment:
    """How to install an environment, and how to run a program in it."""

    setup: list[str]
    run: str  # what goes before a program's name
    locked: frozenset[str] = frozenset()  # the packages whose versions a lock file fixes


def environment_of(
    project: PythonProject, needs: PythonNeeds, machine: InstalledTools
) -> Environment:
    """Uses the tool of the project's lock file if this machine has it, and else a plain `.venv`."""
    files, programs = project.files, machine.programs
    variables = _pyenv_variables(project, machine)
    if "uv.lock" in files and "uv" in programs:
        return _uv(project, needs, f"{variables}uv")
    if "poetry.lock" in files or table(project.tools, "poetry"):
        launchers = {"poetry": "poetry", "uv": "uvx poetry", "pipx": "pipx run poetry"}
        if poetry := next((launchers[name] for name in launchers if name in programs), ""):
            return _poetry(project, needs, variables + poetry)
    if "pdm.lock" in files and "pdm" in programs:
        groups = _options("-G", needs.extras + needs.groups)
        install = f"{variables}pdm install {groups}".strip()
        return Environment([install], f"{variables}pdm run", _locked(project, "pdm.lock"))
    if "Pipfile" in files and "pipenv" in programs:
        return Environment([f"{variables}pipenv install --dev"], f"{variables}pipenv run")
    return _venv(project, needs, machine, variables)


def is_installable(project: PythonProject) -> bool:
    """Tells whether the project is a package, as opposed to code that runs from its folder."""
    if table(project.tools, "poetry").get("package-mode") is False:
        return False
    if table(project.tools, "uv").get("package") is False:
        return False
    if "setup.py" in project.files or "build-system" in project.pyproject:
        return True
    has_layout = "setuptools" in project.tools or project.files.has_folder("src")
    return "project" in project.pyproject and has_layout and "uv.lock" not in project.files


def supported_versions(project: PythonProject) -> SpecifierSet:
    """Returns the versions of Python that the project accepts."""
    wanted = table(project.pyproject, "project").get("requires-python")
    wanted = wanted or table(project.tools, "poetry", "dependencies").get("python")
    try:
        return SpecifierSet(str(wanted or "").replace("^", ">="))
    except InvalidSpecifier:
        return SpecifierSet()


def _uv(project: PythonProject, needs: PythonNeeds, uv: str) -> Environment:
    settings = table(project.tools, "uv")
    defaults = strings(settings.get("default-groups", "dev"))
    groups = [name for name in needs.groups if name not in defaults and defaults != ["all"]]
    extras = [name for name in needs.extras if name in project.extras]
    members = "--all-packages" if "workspace" in settings else ""
    install = _joined(
        f"{uv} sync", members, _options("--group", groups), _options("--extra", extras)
    )
    locked = _locked(project, "uv.lock")
    # tox or CI may install packages that the lock file does not have.
    unlocked = [each for each in needs.packages if locked and package_name(each) not in locked]
    if locked and "pytest" not in locked:
        unlocked += [f"-r{path}" for path in needs.requirement_files]
    additions = [f"{uv} pip install {shlex.join(unlocked)}"] if unlocked else []
    return Environment([install, *additions], f"{uv} run", locked)


def _poetry(project: PythonProject, needs: PythonNeeds, poetry: str) -> Environment:
    optional = [name for name in needs.groups if table(project.poetry_groups, name).get("optional")]
    extras = [name for name in needs.extras if name in project.extras]
    name = table(project.pyproject, "project").get("name")
    name = str(name or table(project.tools, "poetry").get("name", ""))
    # Poetry refuses to install a project whose package it cannot find.
    module = re.sub(r"[-.]", "_", name).lower()
    has_package = project.files.matching(rf"(?i)(src/)?{re.escape(module)}(\.py|/.*)")
    settings = table(project.tools, "poetry").keys() & {"packages", "package-mode"}
    root = "" if has_package or settings else "--no-root"
    install = _joined(
        f"{poetry} install", root, _options("--with", optional), _options("-E", extras)
    )
    locked = _locked(project, "poetry.lock")
    unlocked = [each for each in needs.packages if locked and package_name(each) not in locked]
    additions = [f"{poetry} run pip install {shlex.join(unlocked)}"] if unlocked else []
    return Environment([install, *additions], f"{poetry} run", locked)


def _venv(
    project: PythonProject, needs: PythonNeeds, machine: InstalledTools, variables: str
) -> Environment:
    groups = [name for name in needs.groups if name in project.groups]
    wanted = _own_requirements(project, needs)
    wanted += [word for name in groups for word in ("--group", name)]
    wanted += [word for path in needs.requirement_files for word in ("-r", path)]
    # Only Poetry reads its own groups, so their packages are installed by name.
    in_poetry = project.names_in(PythonNeeds(groups=[g for g in needs.groups if g not in groups]))
    in_poetry |= set(table(project.tools, "poetry", "dev-dependencies"))
    pipfile = project.files.toml("Pipfile")
    in_pipfile = {*table(pipfile, "packages"), *table(pipfile, "dev-packages")}
    wanted += [*sorted(in_poetry | in_pipfile), *needs.packages]
    scripts = ".venv/Scripts" if machine.is_windows else ".venv/bin"
    if "uv" in machine.programs:
        # Seeding adds pip, which some tests run. `--python` overrides any UV_PYTHON.
        setup = [f"{variables}uv venv --seed --allow-existing"]
        install = f"{variables}uv pip install --python .venv"
    else:
        setup = [f"{variables}python3 -m venv .venv"]
        install = f"{scripts}/python -m pip install"
        setup += [f"{install} 'pip>=25.1'"] if groups else []  # the first with --group
    setup += [f"{install} {shlex.join(wanted)}"] if wanted else []
    # Activating it lets tests find the project's own commands on PATH.
    return Environment(setup, f". {scripts}/activate &&")


def _own_requirements(project: PythonProject, needs: PythonNeeds) -> list[str]:
    """Returns pip's arguments for the project itself, or for its dependencies."""
    declared = table(project.pyproject, "project")
    lists_its_own = declared or "install_requires" in project.files.text("setup.py")
    has_file = "requirements.txt" in project.files
    is_wanted = has_file and "requirements.txt" not in needs.requirement_files
    if is_installable(project):
        extras = f"[{','.join(needs.extras)}]" if needs.extras else ""
        more = ["-r", "requirements.txt"] if is_wanted and not lists_its_own else []
        return ["-e", f".{extras}", *more]
    wanted = strings(declared.get("dependencies"))
    wanted += [each for name in needs.extras for each in strings(project.extras.get(name))]
    wanted += [name for name in table(project.tools, "poetry", "dependencies") if name != "python"]
    return [*wanted, *(["-r", "requirements.txt"] if is_wanted else [])]


def _pyenv_variables(project: PythonProject, machine: InstalledTools) -> str:
    """Returns the variables that make pyenv run a Python that suits the project.

    pyenv obeys the repo's `.python-version`. It then runs nothing if that version is missing, and
    hides the tools, such as uv, that are installed in its global version.
    """
    installed = [each for each in machine.pyenv_versions if re.fullmatch(r"3\.\d+\.\d+", each)]
    supported = list(supported_versions(project).filter(sorted(installed, key=Version)))
    usual = [each for each in supported if _is_one_of(each, machine.pyenv_global)]
    pins = re.findall(r"^\d[\d.]*", project.files.text(".python-version"), re.MULTILINE)
    if not supported or (not pins and (usual or "system" in machine.pyenv_global)):
        return ""
    pinned = [each for each in supported if _is_one_of(each, tuple(pins[:1]))]
    chosen = (pinned or usual or supported)[-1]
    variables = f"PYENV_VERSION={':'.join(dict.fromkeys([chosen, *machine.pyenv_global]))} "
    if pins and not pinned and "uv" in machine.programs:
        variables += f"UV_PYTHON={chosen} "
    return variables


def _is_one_of(version: str, prefixes: tuple[str, ...]) -> bool:
    return any(f"{version}.".startswith(f"{prefix}.") for prefix in prefixes)


def _locked(project: PythonProject, lock_file: str) -> frozenset[str]:
    names = re.findall(r'^name = "(.+)"', project.files.text(lock_file), re.MULTILINE)
    return frozenset(map(package_name, names))


def _options(option: str, values: list[str]) -> str:
    return shlex.join(word for value in values for word in (option, value))


def _joined(*parts: str) -> str:
    return " ".join(filter(None, parts))
