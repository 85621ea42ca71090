"""The names of the files that declare a project's dependencies."""

DEPENDENCY_FILES = (
    *("package.json", "package-lock.json", "pnpm-lock.yaml", "*.lock", "pyproject.toml"),
    *("requirements*.txt", "setup.py", "setup.cfg", "Pipfile", "Cargo.toml", "go.mod"),
    *("go.sum", "Gemfile", "pom.xml", "build.gradle*", "composer.json", "*.csproj"),
    ".gitmodules",
)
