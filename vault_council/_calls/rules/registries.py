"""Lists the package registries that a job with a restricted network may reach."""

_BY_LANGUAGE = {
    "Python": ("pypi.org", "files.pythonhosted.org", "conda.anaconda.org", "repo.anaconda.com"),
    "JavaScript": ("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io"),
    "Rust": ("index.crates.io", "static.crates.io", "static.rust-lang.org"),
    "Go": ("proxy.golang.org", "sum.golang.org"),
    "Java": (
        *("repo.maven.apache.org", "repo1.maven.org"),
        *("plugins.gradle.org", "plugins-artifacts.gradle.org"),
    ),
    "Ruby": ("rubygems.org", "index.rubygems.org"),
    ".NET": ("api.nuget.org",),
    "PHP": ("repo.packagist.org",),
    "Elixir": ("repo.hex.pm", "builds.hex.pm"),
    "Dart": ("pub.dev",),
}

REGISTRIES = tuple(f"{host}:443" for hosts in _BY_LANGUAGE.values() for host in hosts)
