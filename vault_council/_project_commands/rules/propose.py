"""Proposes commands for each build tool that a repo uses."""

import re

from vault_council._project_commands.rules.documented import (
    JUSTFILES,
    MAKEFILES,
    TEST_RECIPES,
    documented_in,
    recipes_in,
)
from vault_council._project_commands.rules.inputs import InstalledTools, ProposedCommands, RepoFiles
from vault_council._project_commands.rules.node import propose_node
from vault_council._project_commands.rules.python import (
    has_python_tests,
    is_python_project,
    propose_python,
)

_MANIFEST_IN_A_FOLDER = (
    r"\w[\w.-]*/(package\.json|pyproject\.toml|setup\.py|requirements\.txt|Cargo\.toml|go\.mod"
    r"|pom\.xml|gradlew)"
)
_NOT_A_PART = re.compile(r"docs?|examples?|samples?|website|bench\w*|vendor|third.party|tests?")
_C_SOURCE = r".*\.(c|cc|cpp|cxx)"


def propose(files: RepoFiles, machine: InstalledTools) -> ProposedCommands:
    """Proposes commands for the project in the root or, failing that, for each top-level folder."""
    proposal = _propose_for_root(files, machine)
    if proposal.gates:
        return proposal
    folders = {path.partition("/")[0] for path in files.matching(_MANIFEST_IN_A_FOLDER)}
    for folder in sorted(name for name in folders if not _NOT_A_PART.fullmatch(name)):
        part = _propose_for_root(files.under(folder), machine)
        proposal.setup += [f"cd {folder} && {command}" for command in part.setup]
        proposal.gates += [f"when {folder}/ -> cd {folder} && {gate}" for gate in part.gates]
        proposal.remarks += [f"In {folder}: {remark}" for remark in part.remarks]
    if not proposal.gates and files.matching(r"[^/]*\.py"):
        return propose_python(files, documented_in(files), machine)
    return proposal


def _propose_for_root(files: RepoFiles, machine: InstalledTools) -> ProposedCommands:
    documented, proposal = documented_in(files), ProposedCommands()
    if "package.json" in files:
        proposal.add(propose_node(files, documented, machine))
    proposal.gates += _compiled_languages(files, machine)
    recipes = _recipes(files, machine)
    has_only_tests = has_python_tests(files) and not proposal.gates
    if is_python_project(files) or (has_only_tests and _prefers_python(files, recipes)):
        proposal.add(propose_python(files, documented, machine))
    if not proposal.gates:
        proposal.gates += recipes or _c_build(files)
    return proposal


def _prefers_python(files: RepoFiles, recipes: list[str]) -> bool:
    """Tells whether Python tests are the project's own, in a root that has no manifest."""
    if files.matching(r"[^/]*requirements[^/]*\.txt|pyproject\.toml"):
        return not (recipes and files.matching(_C_SOURCE))
    return not (recipes or files.matching(_MANIFEST_IN_A_FOLDER) or files.matching(_C_SOURCE))


def _compiled_languages(files: RepoFiles, machine: InstalledTools) -> list[str]:
    """Returns the test commands of Rust, Go and Java, each of which compiles all the code."""
    gates = []
    # The crate of a Python extension is built with its package, and may not link alone.
    if "Cargo.toml" in files and not (
        is_python_project(files) and "pyo3" in files.text("Cargo.toml")
    ):
        manifest = files.toml("Cargo.toml")
        has_both = "workspace" in manifest and "package" in manifest
        gates.append("cargo test --workspace" if has_both else "cargo test")
    if "go.mod" in files:
        gates.append("go test ./...")
    if "pom.xml" in files:
        has_wrapper = "mvnw" in files and "mvn" not in machine.programs
        gates.append("sh mvnw -q test" if has_wrapper else "mvn -q test")
    elif "gradlew" in files:
        gates.append("./gradlew --no-daemon test")
    elif files.first("build.gradle", "build.gradle.kts"):
        gates.append("gradle --no-daemon test")
    return gates


def _recipes(files: RepoFiles, machine: InstalledTools) -> list[str]:
    """Returns the gates that a Makefile or a justfile offers, if it has a recipe for tests."""
    targets = recipes_in(files.text(files.first(*MAKEFILES)))
    if test := next((name for name in TEST_RECIPES if name in targets), ""):
        # The tests may not be built from every source file.
        builds = "all" in targets and files.matching(_C_SOURCE)
        return ["make all", f"make {test}"] if builds else [f"make {test}"]
    recipes = recipes_in(files.text(files.first(*JUSTFILES))) if "just" in machine.programs else {}
    return [f"just {name}" for name in TEST_RECIPES if name in recipes][:1]


def _c_build(files: RepoFiles) -> list[str]:
    """Returns the gates of a C or C++ project that has no recipe for tests."""
    if "CMakeLists.txt" in files:
        build = "cmake -S . -B build && cmake --build build"
        return [build, "ctest --test-dir build --output-on-failure"]
    if "meson.build" in files:
        return ["meson setup build && meson test -C build --print-errorlogs"]
    if "configure.ac" in files and "Makefile.am" in files:
        return ["autoreconf -i && ./configure && make check"]
    return ["make"] if files.first(*MAKEFILES) and files.matching(_C_SOURCE) else []
