"""Proposes the commands of a JavaScript or TypeScript project."""

import re
import shlex
from dataclasses import dataclass

from vault_council._project_commands.rules.documented import Command, Documented, commands_in
from vault_council._project_commands.rules.inputs import (
    InstalledTools,
    JavaScriptFile,
    ProposedCommands,
    RepoFiles,
    table,
)

_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_PNPM_FOR_LOCK_FORMAT = {"5": "7", "6": "8", "9": "10"}
_RUNNERS = {"npm", "pnpm", "yarn", "bun", "nr", "run-s", "run-p", "npm-run-all", "--run"}
_TEST_SCRIPTS = ("test", "test:unit", "test-unit", "test:run", "test:ci", "test-ci", "test:node")
_LINT_SCRIPTS = ("lint:check", "lint:ci", "lint")
_TYPE_SCRIPTS = ("typecheck", "type-check", "check-types", "check:types", "test:types", "types")
_WATCH = re.compile(r"\s--watch(All)?(?![=\w-])|(?<=vitest)\s+(watch|dev|--ui)\b|(?<=mocha)\s+-w\b")
_BROWSER = re.compile(r"\b(playwright|cypress|karma|wdio|testcafe|web-test-runner|wtr)\b|--browser")
_NOT_TESTS = re.compile(r"lint|types?\b|format|size|e2e|smoke|deno|bun|exports|module|bench")
_FIXES = re.compile(r"--(fix|write|apply)\b")
_NOT_SOURCE = re.compile(
    r"(^|/)(\.[^/]+|_*(tests?|fixtures?)_*|specs?|examples?|docs?|templates?|bench\w*|vendor)/"
)
_NOT_PLAIN_JAVASCRIPT = re.compile(r"babel|react|flow-bin|^next$|^expo$|solid-js")
_MAX_FILES_FOR_NODE = 300  # `node --check` starts a process for each


@dataclass(frozen=True)
class _Manager:
    """A package manager, and the command that starts it on this machine."""

    name: str
    command: str
    install: str


class _Scripts:
    """The scripts of a package.json."""

    def __init__(self, package: object) -> None:
        self.text = {name: str(text) for name, text in table(package, "scripts").items()}

    def reached(self, commands: list[Command]) -> list[str]:
        """Returns the scripts that these commands run, directly or not, in order."""
        names: list[str] = []

        def visit(command: Command) -> None:
            start = next((n for n, word in enumerate(command) if word in _RUNNERS), len(command))
            for word in command[start + 1 :]:
                wanted = word.replace("*", ".*") if re.fullmatch(r"[\w:-]+\*+", word) else None
                for name in self.text:
                    if name == word or (wanted and re.fullmatch(wanted, name)):
                        enter(name)

        def enter(name: str) -> None:
            for each in (f"pre{name}", name, f"post{name}"):
                if each in self.text and each not in names:
                    names.append(each)
                    for command in commands_in(self.text[each]):
                        visit(command)

        for command in commands:
            visit(command)
        return names

    def run_by(self, name: str) -> list[str]:
        return self.reached([["npm", "run", name]])

    def whole_text(self, name: str) -> str:
        """Returns the text of a script, and of every script that it runs."""
        return "\n".join(self.text[each] for each in self.run_by(name))


def propose_node(
    files: RepoFiles, documented: Documented, machine: InstalledTools
) -> ProposedCommands:
    """Proposes the install, a syntax check, and the scripts that build, check and test."""
    package = files.json("package.json")
    scripts, manager = _Scripts(package), _manager(files, machine)
    is_workspace = "workspaces" in package or "packages" in files.yaml("pnpm-workspace.yaml")
    proposal = ProposedCommands()
    test, test_gate = _test(scripts, manager, documented, proposal)
    if is_workspace and not (test_gate or proposal.remarks):
        test_gate = _in_every_package(files, manager, "test")
    covered = scripts.run_by(test)
    checks = _checks(scripts, documented, covered, proposal)
    has_types = any(name in _TYPE_SCRIPTS for name in (*checks, *covered))
    # A check of types runs before the tests, and in a workspace it may need their build.
    is_built = "build" in covered and not (is_workspace and checks)
    if not is_built and _needs_build(files, scripts, documented, is_workspace, has_types):
        if "build" in scripts.text:
            proposal.gates.append(f"{manager.command} run build")
        elif build := _in_every_package(files, manager, "build"):
            proposal.gates.append(build)
    elif not (has_types or is_workspace or "tsc" in scripts.whole_text(test)):
        proposal.gates += _typescript_syntax_check(files, manager)
    proposal.gates += [f"{manager.command} run {name}" for name in checks]
    proposal.gates += [test_gate] if test_gate else []
    has_packages = is_workspace or package.keys() & {"dependencies", "devDependencies"}
    if proposal.gates and has_packages:
        proposal.setup.append(f"{manager.command} {manager.install}")
    if proposal.gates or package.keys() & {"main", "exports", "bin"}:
        proposal.gates[:0] = _javascript_syntax_check(files, machine)
    return proposal


def _manager(files: RepoFiles, machine: InstalledTools) -> _Manager:
    """Returns the project's package manager. npx fetches it if this machine's would not do."""
    package = files.json("package.json")
    engine = table(package, "devEngines", "packageManager")
    declared = package.get("packageManager") or f"{engine.get('name')}@{engine.get('version', '')}"
    name, _, version = str(declared).partition("+")[0].partition("@")
    version = version.lstrip("^~>=")
    if name not in _LOCK_FILES.values():
        by_lock = (each for path, each in _LOCK_FILES.items() if path in files)
        name, version = next(by_lock, "pnpm" if "pnpm-workspace.yaml" in files else "npm"), ""
    if not re.fullmatch(r"[\w.-]*", version):
        version = ""
    is_locked = any(path in files for path, each in _LOCK_FILES.items() if each == name)
    if name == "npm":
        return _Manager(name, name, "ci" if is_locked else "install --no-package-lock")
    is_usable, fetched, frozen = name in machine.programs, name, "--frozen-lockfile"
    if name == "pnpm" and not version:
        found = re.match(r"lockfileVersion: ['\"]?(\d+)", files.text("pnpm-lock.yaml"))
        version = _PNPM_FOR_LOCK_FORMAT.get(found[1], "") if found else ""
        is_usable = is_usable and version not in ("7", "8")  # a later pnpm refuses their files
    if name == "yarn" and "__metadata:" in files.text("yarn.lock"):
        frozen = "--immutable"
        if "yarnPath" in files.yaml(".yarnrc.yml"):
            version = "1"  # it hands over to the copy in the repo
        else:
            is_usable, fetched, version = False, "@yarnpkg/cli-dist", version or "4"
    version = version or {"yarn": "1", "bun": "1"}.get(name, "")
    install = f"install {frozen}" if is_locked else "install"
    if is_usable or not version:
        return _Manager(name, name, install)
    # Unlike corepack, npx also puts it on PATH, for scripts that run it by name. The prefix keeps
    # npm from reading a package.json that may forbid npm.
    prefix = " --prefix ~" if "devEngines" in package else ""
    return _Manager(name, f"npx --yes{prefix} {fetched}@{version}", install)


def _test(
    scripts: _Scripts, manager: _Manager, documented: Documented, proposal: ProposedCommands
) -> tuple[str, str]:
    """Returns the test script that ends by itself and needs no browser, and its gate."""
    named = scripts.reached(documented.ci + documented.for_agents)
    names = [*_TEST_SCRIPTS, *(name for name in named if re.match(r"test\b|unit|spec", name))]
    names += [name for name in scripts.text if re.fullmatch(r"test:(mocha|jest|vitest)", name)]
    names = [name for name in names if name in scripts.text and not _NOT_TESTS.search(name)]
    names = [name for name in names if "no test specified" not in scripts.text[name]]
    headless = [name for name in names if not _BROWSER.search(scripts.whole_text(name))]
    for name in headless:
        if not _WATCH.search(scripts.whole_text(name)):
            return name, f"{manager.command} run {shlex.quote(name)}"
    for name in headless:
        if (once := _WATCH.sub("", scripts.text[name])) != scripts.text[name]:
            return name, f'PATH="$PWD/node_modules/.bin:$PATH"; {once}'
    if names:
        proposal.remarks.append(f"The script {names[0]} is no gate, since it needs a browser.")
    return "", ""


def _checks(
    scripts: _Scripts, documented: Documented, covered: list[str], proposal: ProposedCommands
) -> list[str]:
    """Returns the scripts that lint and check types, if they can be expected to pass."""
    in_ci = scripts.reached(documented.ci)
    chosen: list[str] = []
    for alternatives in (_LINT_SCRIPTS, _TYPE_SCRIPTS):
        names = [name for name in alternatives if name in scripts.text]
        if not names or set(names) & set(covered):
            continue
        name = min(names, key=lambda each: each not in in_ci)
        if _FIXES.search(scripts.whole_text(name)):
            proposal.remarks.append(f"The script {name} is no gate, since it rewrites files.")
        elif documented.ci_jobs and name not in in_ci:
            proposal.remarks.append(f"The script {name} is no gate, since CI does not run it.")
        else:
            chosen.append(name)
            covered = [*covered, *scripts.run_by(name)]
    return chosen


def _needs_build(
    files: RepoFiles, scripts: _Scripts, documented: Documented, is_workspace: bool, has_types: bool
) -> bool:
    """Tells whether tests may import built files, or only a build would read every source file."""
    if _WATCH.search(scripts.whole_text("build")):
        return False
    for job in map(scripts.reached, documented.ci_jobs):
        if "build" in job and any("test" in name for name in job[job.index("build") :]):
            return True
    manifests = files.matching(r"[^/]+/([^/]+/)?package\.json") if is_workspace else []
    files.texts(manifests)
    if any(_has_unbuilt_entry(files, path) for path in manifests):
        return True
    if not _has_unbuilt_entry(files, "package.json"):
        return False
    tests = files.texts(files.matching(r"(tests?/.*|.*\.(test|spec))\.[cm]?[jt]sx?")[:200])
    name = re.escape(str(files.json("package.json").get("name")))
    built = re.compile(rf"""(from |require\()["']({name}\b|\.\./?["']|[./]*/(dist|build|lib)\b)""")
    return not has_types or any(map(built.search, tests.values()))


def _has_unbuilt_entry(files: RepoFiles, manifest: str) -> bool:
    """Tells whether a package is entered through a folder that is not committed."""
    package, folder = files.json(manifest), manifest.removesuffix("package.json")
    entries = str([package.get(key) for key in ("main", "module", "exports", "bin")])
    built = re.findall(r"'(?:\./)?(dist|build|lib|out|esm|cjs)\b", entries)
    return any(not files.has_folder(folder + name) for name in built)


def _in_every_package(files: RepoFiles, manager: _Manager, script: str) -> str:
    """Returns a command that runs a script in each package of a workspace, if any has it."""
    manifests = files.matching(r"[^/]+/([^/]+/)?package\.json")
    files.texts(manifests)
    texts = [_Scripts(files.json(path)).text.get(script, "") for path in manifests]
    if not any(text and "no test specified" not in text for text in texts):
        return ""
    is_classic = manager.install != "install --immutable"
    commands = {
        "npm": f"run {script} --workspaces --if-present",
        "pnpm": f"--recursive run {script}",
        "bun": f"run --filter '*' {script}",
        "yarn": f"workspaces {'run' if is_classic else 'foreach -At run'} {script}",
    }
    return f"{manager.command} {commands[manager.name]}"


def _typescript_syntax_check(files: RepoFiles, manager: _Manager) -> list[str]:
    """Returns a gate that parses each TypeScript file and checks no types, if tsc can do that."""
    wanted = table(files.json("package.json"), "devDependencies").get("typescript", "")
    version = tuple(map(int, re.findall(r"\d+", str(wanted))[:2]))
    has_samples = files.matching(r"(.*/)?_*(fixtures?|templates?)_*/.*\.tsx?")
    has_sources = files.matching(r"(src|source|lib)/.*(?<!\.d)\.tsx?")
    if version < (5, 6) or "tsconfig.json" not in files or has_samples or not has_sources:
        return []
    tsc = f"{manager.command} tsc" if manager.name == "yarn" else "node_modules/.bin/tsc"
    return [f"{tsc} --noEmit --noCheck"]


def _javascript_syntax_check(files: RepoFiles, machine: InstalledTools) -> list[str]:
    """Returns a gate that parses each source file, except those that Node cannot parse today."""
    package = files.json("package.json")
    packages = [*table(package, "dependencies"), *table(package, "devDependencies")]
    found = files.matching(r".*\.[cm]?js")
    sources = [path for path in found if not _NOT_SOURCE.search(path)]
    typescript = [
        path
        for path in files.matching(r".*\.tsx?")
        if not (_NOT_SOURCE.search(path) or re.search(r"\.(d|test|test-d|spec|config)\.", path))
    ]
    if not len(typescript) < len(sources) <= _MAX_FILES_FOR_NODE:
        return []
    if any(map(_NOT_PLAIN_JAVASCRIPT.search, packages)):
        return []
    left_out = {path[: each.end()] for path in found if (each := _NOT_SOURCE.search(path))}
    # These may be templates, fragments, or written for a bundler or a newer Node.
    texts = files.texts(sources)
    scripts = [JavaScriptFile(path, texts[path], _is_module(files, path)) for path in sources]
    left_out |= set(machine.unparsable(scripts))
    if len(left_out) > 8 or left_out >= set(sources):
        return []
    specs = shlex.join(["*.js", "*.[cm]js", *(f":!{path}" for path in sorted(left_out))])
    return [f"git ls-files -z {specs} | xargs -0 -n1 node --check"]


def _is_module(files: RepoFiles, path: str) -> bool:
    """Tells whether Node reads a file as an ES module, by its name or the nearest package.json."""
    if not path.endswith(".js"):
        return path.endswith(".mjs")
    folders = path.split("/")[:-1]
    manifests = ["/".join([*folders[:depth], "package.json"]) for depth in range(len(folders) + 1)]
    return files.json(files.first(*reversed(manifests))).get("type") == "module"
