"""Works out which of a repo's files decide what its gates do.

For the gate `make check`, those are the Makefile, the scripts that it runs, and the settings of
test runners and linters. A file that a gate only examines, such as `app.py` in `ruff check app.py`,
is not one of them.

A pattern here is in lower case, and matches the end of a path: `ci/*` matches `web/ci/lint.sh`.
"""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import translate
from itertools import groupby, pairwise

# Tools find these by themselves, so no command names them.
_TOOL_SETTINGS = """
    conftest.py sitecustomize.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini
    ruff.toml .ruff.toml mypy.ini .mypy.ini pyrightconfig.json ty.toml .flake8 pylintrc .pylintrc
    .isort.cfg .coveragerc .bandit .importlinter uv.toml hatch.toml .python-version
    *.config.js *.config.cjs *.config.mjs *.config.ts *.config.cts *.config.mts *.config.json
    tsconfig*.json jsconfig.json .eslintrc* .eslintignore .prettierrc* .prettierignore biome.json*
    .oxlintrc* .stylelintrc* .mocharc* .nycrc* .c8rc* .babelrc* .swcrc jest.setup.* vitest.setup.*
    vitest.workspace.* karma.conf.* .nvmrc .node-version
    .golangci.* clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml deny.toml
    .rubocop*.yml .rspec phpunit.xml* phpstan*.neon* checkstyle*.xml .swiftlint.yml
    .clang-format .clang-tidy .shellcheckrc .markdownlint* .yamllint* .codespellrc
    .ignore .tool-versions mise.toml .mise.toml
"""
# The programs that a file tells what to do, and those files.
_TASK_RUNNERS = {
    "make gmake": "makefile gnumakefile makefile.* *.mk",
    "just": "justfile .justfile *.just",
    "task": "taskfile.*",
    "rake": "rakefile *.rake",
    "tox": "tox.ini tox.toml",
    "nox": "noxfile.py",
    "invoke inv": "tasks.py invoke.y*ml",
    "npm npx pnpm yarn bun": "package.json .npmrc .yarnrc* .pnpmfile.* pnpm-workspace.yaml",
    "turbo nx lerna": "turbo.json nx.json project.json lerna.json",
    "deno": "deno.json*",
    "composer": "composer.json",
    "pre-commit prek": ".pre-commit-config.yaml",
    "lefthook": "lefthook.y*ml .lefthook.y*ml",
    "cargo": ".cargo/config* build.rs rust-toolchain* .config/nextest.toml",
    "mvn mvnw": ".mvn/*",
    "gradle gradlew": "*.gradle *.gradle.kts gradle.properties gradle/* buildsrc/*",
    "cmake ctest": "cmakelists.txt cmakepresets.json *.cmake",
    "meson": "meson.build meson.options meson_options.txt",
    "bazel bazelisk": "build *.bazel *.bzl .bazelrc",
    "docker podman docker-compose": "dockerfile* *compose*.y*ml",
    # These pass over whatever git ignores, even a tracked file.
    "ruff black prettier biome oxlint dprint stylua typos semgrep rg fd": ".gitignore",
}
_FILES_OF = {name: files.split() for key, files in _TASK_RUNNERS.items() for name in key.split()}

# A file with one of these names holds shell commands, which may run further files.
_HOLDS_COMMANDS = re.compile(
    r"[^.*]+|.*\.(sh|bash|zsh|mk|just)|\.justfile|(make|task)file\..*|tox\.ini"
    r"|(package|composer)\.json|\.pre-commit-config\.yaml|\.?lefthook\..*"
)
_INTERPRETER = re.compile(
    r"\.|source|-?include|(ba|da|z)?sh|(python|pypy)[\d.]*|node|tsx|ts-node|bun|ruby|perl|php|pwsh"
)
_SYNTAX_CHECK_OPTIONS = ("-n", "--check", "-l")  # the interpreter does not run the file
_BEFORE_A_COMMAND = re.compile(
    r"if|elif|then|else|do|while|until|!|\{|exec|env|time|timeout|nice|xargs|run|\d+\w?|\w+=.*|-.*"
)
_SETTINGS_OPTION = re.compile(r"--.*(config|rcfile|settings|project).*|--(make|just)?file|-[cfp]")
_SETTINGS_FILE = re.compile(r".*(\.(toml|ini|cfg|conf|jsonc?|ya?ml|xml|mk|[cm]?[jt]s)|rc)")
# Scripts in these folders import one another, in languages that are not read here.
_IN_SCRIPTS_FOLDER = re.compile(r"((?:.*/)?(?:scripts?|tools|\.?ci|hack))/.+")
_LABEL = re.compile(r"^\s*(?:- )?(?:(?:entry|run|cmd|commands)\s*[:=])?\s*[@+]?")
_VARIABLE = re.compile(r"\$\((dirname|pwd|git rev-parse)\b[^)]*\)|\$[({](\w+)[)}]")
_SEPARATORS = "();|&`"

ReadFiles = Callable[[Collection[str]], Mapping[str, str]]


def defining_patterns(commands: Sequence[str], read: ReadFiles) -> frozenset[str]:
    """Returns the patterns of the files that define these commands.

    `read` returns the text of each file that matches one of the patterns it is given, by path.
    """
    found = set[str]()
    texts = list(commands)
    while new := {pattern for text in texts for pattern in _patterns_in(text)} - found:
        found |= new
        scripts = [each for each in new if _HOLDS_COMMANDS.fullmatch(posixpath.basename(each))]
        files = read(scripts) if scripts else {}
        texts = [_commands_in(path, text) for path, text in files.items()]
    return frozenset([*found, *_TOOL_SETTINGS.split()])


def matching(patterns: Collection[str], paths: Iterable[str]) -> list[str]:
    """Returns the paths that end with one of the patterns, in upper or lower case."""
    if not patterns:
        return []
    endings = re.compile(f"(?:.*/)?(?:{'|'.join(map(translate, patterns))})", re.IGNORECASE)
    return list(filter(endings.match, paths))


def _commands_in(path: str, text: str) -> str:
    """Returns the part of a file that holds commands, which in a manifest is its `scripts`."""
    if not path.endswith(".json"):
        return text
    try:
        scripts = json.loads(text.removeprefix("\N{BYTE ORDER MARK}"))["scripts"].values()
    except (ValueError, LookupError, TypeError, AttributeError):
        return ""
    lists = (each if isinstance(each, list) else [each] for each in scripts)
    return "\n".join(str(command) for each in lists for command in each)


def _patterns_in(text: str) -> Iterator[str]:
    """Yields the patterns of the files that shell commands run, or take their settings from."""
    for words in _simple_commands(text.lower()):
        for word in words:
            yield from _FILES_OF.get(posixpath.basename(word).lstrip("$"), ())
            if in_scripts_folder := _IN_SCRIPTS_FOLDER.fullmatch(_path_in(word)):
                yield from (in_scripts_folder[0], f"{in_scripts_folder[1]}/*")
        yield from filter(None, map(_path_in, (*_files_run(words), *_settings_files(words))))
        yield from _modules_run(words)
        if words[0] == "make":  # a new file with a target's name would make it up to date
            yield from (word for word in words[1:] if word.isidentifier())


def _simple_commands(text: str) -> Iterator[list[str]]:
    """Yields the words of each command, and of those in quotes, as in `sh -c 'make check'`."""
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        # `$(python)` and `${root}` must stay one word.
        plain = _VARIABLE.sub(lambda found: f"${found[2] or 'folder'}", _LABEL.sub("", line, 1))
        lexer = shlex.shlex(plain, posix=True, punctuation_chars=_SEPARATORS)
        lexer.whitespace_split = True
        try:
            words = list(lexer)
        except ValueError:  # a quote that goes on in the next line
            words = re.sub("[\"'\\\\]", "", plain).split()
        for is_command, group in groupby(words, key=lambda word: bool(word.strip(_SEPARATORS))):
            if is_command:
                yield list(group)
        for quoted in (word for word in words if " " in word.strip() or "$(" in word):
            yield from _simple_commands(quoted)


def _files_run(words: Sequence[str]) -> Iterator[str]:
    """Yields the words that name a file which the command runs."""
    is_program, is_script = True, False
    for word in words:
        if is_script and word in (*_SYNTAX_CHECK_OPTIONS, "-m", "-c"):
            is_program = is_script = False
        elif _is_interpreter(word, is_program):
            is_program = is_script = True
        elif word in ("run", "exec"):  # as in `uv run` and `bundle exec`
            is_program, is_script = True, False
        elif is_program and not _BEFORE_A_COMMAND.fullmatch(word):
            if is_script or "/" in word or posixpath.splitext(word)[1]:
                yield word
            is_program = is_script = False


def _is_interpreter(word: str, is_program: bool) -> bool:
    if word in (".", "source", "include") and not is_program:
        return False
    return bool(_INTERPRETER.fullmatch(posixpath.basename(word).lstrip("$")))


def _modules_run(words: Sequence[str]) -> Iterator[str]:
    """Yields the files that `python -m NAME` would run, even in place of an installed tool."""
    for option, name in pairwise(words):
        if option == "-m" and re.fullmatch(r"\w+(\.\w+)*", name):
            module = name.replace(".", "/")
            yield from (f"{module}.py", f"{module}/__main__.py")


def _settings_files(words: Sequence[str]) -> Iterator[str]:
    """Yields the values of options such as `--config`."""
    parts = [part for word in words for part in word.split("=", 1)]
    for option, value in pairwise(parts):
        if _SETTINGS_OPTION.fullmatch(option) and _SETTINGS_FILE.fullmatch(value):
            yield value


def _path_in(word: str) -> str:
    """Returns the part of a path that follows any `.`, `..` or variable, or "" if it is no path."""
    path = re.sub(r"^(.*(\$[^/]*|\.\.)/)?(\./)*", "", word)
    return path if re.fullmatch(r"\.?\w[\w .@+/-]*(?<!/)", path) else ""
