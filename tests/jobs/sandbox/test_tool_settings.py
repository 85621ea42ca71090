"""A job sees a toolchain's programs, and of its settings only what is known to be harmless."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.support.landlock import Rules
from tests.support.npm import needs
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Access, Step
from vault_council._jobs.sandbox import seatbelt_home
from vault_council._jobs.sandbox.tool_settings import cleaned_copies
from vault_council._jobs.sandbox.wrap import Sandbox

TOKEN = "c4n4ry9Xq7Zk2Lm8"
NODE = ".nvm/versions/node/v22.1.0"
MAVEN = ".sdkman/candidates/maven/3.9.6"
NPMRC = f"registry=https://npm.example/\n//npm.example/:_authToken={TOKEN}\n"
PIP_CONF = f"[global]\nindex-url = https://me:{TOKEN}@pip.example/simple\n"
CONDARC = f"channels:\n  - https://conda.example/t/{TOKEN}/team\n"
MAVEN_SETTINGS = f"""<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0">
<servers><server><id>work</id><password>{TOKEN}</password></server></servers>
<mirrors><mirror><id>work</id><mirrorOf>*</mirrorOf><url>https://mvn.example/</url></mirror></mirrors>
</settings>"""
SECRET = {
    ".config/mise/config.toml": f'[tools]\nnode = "22"\n[env]\nGH = "{TOKEN}"\n',
    ".config/mise/conf.d/work.toml": f'[env]\nGH = """\n{TOKEN}\n"""\n',
    ".config/mise/age.txt": TOKEN,
    ".condarc": CONDARC,
    f"{NODE}/etc/npmrc": NPMRC,
    f"{NODE}/lib/node_modules/npm/npmrc": NPMRC,
    ".nvm/versions/node/v18.0.0/etc/npmrc": f"# _authToken={TOKEN}\n",
    ".nvm/.git/config": TOKEN,
    ".local/share/fnm/node-versions/v20/installation/etc/npmrc": NPMRC,
    ".local/share/mise/installs/node/22.1.0/etc/npmrc": NPMRC,
    ".asdf/installs/python/3.12.0/pip.conf": PIP_CONF,
    ".asdf/plugins/work/.git/config": TOKEN,
    ".volta/tools/image/node/20.0.0/etc/npmrc": NPMRC,
    ".volta/hooks.json": TOKEN,
    ".pyenv/versions/3.12.0/pip.conf": PIP_CONF,
    ".pyenv/versions/3.12.0/envs/work/pip.conf": PIP_CONF,
    "venv/pip.conf": PIP_CONF,
    "miniconda3/.condarc": CONDARC,
    "miniconda3/condarc.d/work.yml": CONDARC,
    "miniconda3/conda-meta/state": TOKEN,
    "miniconda3/conda-meta/history": f"# cmd: conda install -c https://c.example/t/{TOKEN}/x\n",
    "miniconda3/pkgs/urls.txt": TOKEN,
    "miniconda3/etc/conda/activate.d/env.sh": TOKEN,
    "miniconda3/envs/work/conda-meta/state": TOKEN,
    "miniconda3/envs/work/.condarc": CONDARC,
    ".sdkman/etc/config": TOKEN,
    f"{MAVEN}/conf/settings.xml": MAVEN_SETTINGS,
    ".sdkman/candidates/java/21/conf/management/jmxremote.password": TOKEN,
    ".rustup/settings.toml": f'default_toolchain = "stable"\nunheard_of = "{TOKEN}"\n',
    ".local/share/uv/tools/ruff/uv-receipt.toml": TOKEN,
    ".local/share/uv/python/cpython-3.13/pip.conf": PIP_CONF,
    ".local/share/pipx/venvs/black/pipx_metadata.json": TOKEN,
    "tool/.env": TOKEN,
    "tool/credentials.json": TOKEN,
    "tool/etc/anything": TOKEN,
}
NEEDED = [
    *(f"{NODE}/bin/node", ".nvm/nvm.sh", ".nvm/alias/default", ".pyenv/version"),
    *("miniconda3/bin/python", "miniconda3/lib/x", "miniconda3/share/x", "miniconda3/ssl/cert.pem"),
    *("miniconda3/etc/ssl/cert.pem", "miniconda3/etc/profile.d/conda.sh"),
    *("miniconda3/envs/work/conda-meta/history", "venv/bin/python", "venv/pyvenv.cfg"),
    *(f"{MAVEN}/bin/mvn", f"{MAVEN}/lib/x", f"{MAVEN}/conf/logging/simplelogger.properties"),
    ".sdkman/candidates/java/21/conf/security/java.security",
    *(".rustup/toolchains/stable/bin/rustc", ".volta/tools/user/platform.json"),
    *("tool/bin/tool", "tool/lib/config.json", "tool/lib/node_modules/config/x"),
]


def plant(files):
    for name, text in files.items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text(text)


@pytest.fixture
def on_path(monkeypatch):
    def add(*folders):
        added = [str(Path.home() / folder) for folder in folders]
        monkeypatch.setenv("PATH", ":".join([*added, os.environ["PATH"]]))

    return add


@pytest.fixture
def toolchains(on_path):
    plant(SECRET | dict.fromkeys(NEEDED, "needed\n"))
    current = Path.home() / MAVEN.replace("3.9.6", "current")
    current.symlink_to(Path.home() / MAVEN)
    on_path(f"{NODE}/bin", "miniconda3/bin", "venv/bin", "tool/bin", current / "bin")


@pytest.fixture
def wrapper(tmp_path):
    def make(**access):
        (tmp_path / "work").mkdir(exist_ok=True)
        sandbox = Sandbox(tmp_path / "homes", tmp_path / "caches", list)
        return sandbox.wrapper(Access("cache", **access), Step(["sh"]), tmp_path / "work")

    return make


@pytest.fixture
def inside(wrapper):
    if not shutil.which("bwrap"):
        needs("bubblewrap")

    def run(script, **access):
        argv = [*wrapper(**access), "sh", "-c", f"cd; {script}"]
        env = environment_for((), os.environ)
        done = subprocess.run(argv, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


FIND_TOKEN = f"grep -Rls {TOKEN} . | sort"


def test_no_token_is_readable_and_every_program_is(toolchains, inside):
    assert inside(FIND_TOKEN) == ""
    assert inside(f"cat {' '.join(NEEDED)}") == "needed\n" * len(NEEDED)


def test_the_seatbelt_profile_says_the_same(toolchains, wrapper, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(seatbelt_home, "SHARED_TEMP", str(tmp_path))
    rules = Rules.of(wrapper())

    def is_readable(path):
        return rules.allows("file-read-data", str(path))

    assert [name for name in SECRET if is_readable(Path.home() / name)] == []
    private = tmp_path / "homes/work/shell"
    assert [name for name in NEEDED if not is_readable((private / name).resolve(True))] == []
    assert "22" in (private / ".config/mise/config.toml").read_text()


def test_what_is_harmless_of_those_settings_still_applies(toolchains, inside):
    plant({".condarc": "channels: [mine]\n"})
    assert yaml.safe_load(inside("cat .condarc")) == {
        "channels": ["mine", "https://conda.example/team"]
    }
    assert tomllib.loads(inside("cat .config/mise/config.toml")) == {"tools": {"node": "22"}}
    assert tomllib.loads(inside("cat .rustup/settings.toml")) == {"default_toolchain": "stable"}
    assert "index-url=https://pip.example/simple" in inside("cat .config/pip/pip.conf")
    assert "<url>https://mvn.example/</url>" in inside("cat .m2/global-settings.xml")


def test_npm_finds_the_registry_of_its_install(on_path, inside):
    if not shutil.which("npm"):
        needs("npm")
    plant({f"{NODE}/etc/npmrc": NPMRC, f"{NODE}/bin/other": ""})
    on_path(f"{NODE}/bin")
    asked = f"npm --prefix ~/{NODE} --global config get registry; {FIND_TOKEN}"
    assert inside(asked) == "https://npm.example/\n"


def test_a_clean_file_stays_in_its_place(on_path, inside):
    clean = {"forge/.condarc": "channels:\n  - conda-forge\n", "forge/etc/npmrc": "fund=false\n"}
    plant(clean | {"forge/bin/x": "", "forge/lib/x": "", "forge/etc/other": TOKEN})
    on_path("forge/bin")
    assert inside(f"cat {' '.join(clean)}; {FIND_TOKEN}") == "".join(clean.values())


def test_links_lay_nothing_open(on_path, inside):
    plant({"disk/nvm/versions/node/v22/etc/npmrc": NPMRC, "disk/nvm/versions/node/v22/bin/x": ""})
    plant({".ssh/key": TOKEN, "disk/nvm/kept/pip": PIP_CONF})
    (Path.home() / ".nvm").symlink_to("disk/nvm")
    (Path.home() / ".nvm/versions/node/v22/etc/ssl").symlink_to(Path.home() / ".ssh")
    (Path.home() / ".nvm/pip.conf").symlink_to("kept/pip")
    assert inside(f"cat .nvm/versions/node/v22/bin/x; {FIND_TOKEN}") == ""


@pytest.mark.parametrize("path", ["~/tool", "~/tool/etc", "~/tool/etc/anything"])
def test_the_project_can_ask_for_settings(toolchains, inside, path):
    assert inside("cat tool/etc/anything", read=[path]) == TOKEN


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (f"https://me:p/w@{TOKEN}@a.example/npm/", "https://a.example/npm/"),
        (f"https://a.example/simple?key={TOKEN}", "https://a.example/simple"),
        ("https://a.example/t/lowercase/team", "https://a.example/team"),
        ("https://a.example/F/feed/auth/lowercase/", "https://a.example/F/feed/auth/withheld/"),
        (f"https://a.example/{TOKEN}/team/", "https://a.example/withheld/team/"),
        ("https://a.example/1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed", "https://a.example/withheld"),
        (f"me:{TOKEN}@proxy.example:8080", "proxy.example:8080"),
        ("https://a.example/MyOrg/_packaging/Feed@Local/npm/", None),
        ("https://a.example:8443/api/v4/projects/12345678/packages/npm/@scope", None),
        ("http://[::1]:4873/repository/npm-all/", None),
    ],
)
def test_an_address_keeps_all_but_its_credentials(given, kept):
    plant({".npmrc": f"registry={given}\n"})
    (copy,) = cleaned_copies(str(Path.home()), os.environ).values()
    assert copy.decode() == f"registry={kept or given}\n"


@pytest.mark.parametrize(
    ("name", "text", "kept"),
    [
        (
            ".npmrc",
            'key="---\nTOKEN\n---"\n@a:registry=https://a/ ; TOKEN',
            "@a:registry=https://a/",
        ),
        (".npmrc", "otp=TOKEN\n@auth0:registry=https://a/", "@auth0:registry=https://a/"),
        (".yarnrc", 'registry "https://a/"\nunheard-of TOKEN', '"registry" "https://a/"'),
        (
            ".yarnrc.yml",
            "npmScopes:\n  a:\n    npmAuthToken: >\n      TOKEN\n    npmRegistryServer: https://a/",
            "npmScopes:\n  a:\n    npmRegistryServer: https://a/",
        ),
        (
            ".pip/pip.conf",
            "[global]\nextra_index_url =\n  https://a/\n  https://b/?k=TOKEN\nother =\n  TOKEN",
            "[global]\nextra-index-url=https://a/ https://b/",
        ),
        (
            ".cargo/config.toml",
            '[registries.a]\nindex = "sparse+https://a/"\ntoken = """\nTOKEN"""\n[env]\nA="TOKEN"',
            '["registries"]\n"a" = {"index" = "sparse+https://a/"}',
        ),
        (
            ".config/uv/uv.toml",
            '[[index]]\nurl = "https://a/TOKEN/simple"\ndefault = true',
            '"index" = [{"url" = "https://a/withheld/simple", "default" = true}]',
        ),
        (
            ".config/mise/config.toml",
            '[tools]\ngo = {version = "1", install_env = {A = "TOKEN"}}\n'
            '"pipx:git+https://TOKEN@a/b" = "1"\npython = ["3.12", "3.13"]',
            '["tools"]\n"go" = {"version" = "1"}\n"python" = ["3.12", "3.13"]',
        ),
        (
            ".config/go/env",
            "GOPROXY=https://me:TOKEN@a|https://me:TOKEN@b/go,direct\nGOAUTH=TOKEN",
            "GOPROXY=https://a|https://b/go,direct",
        ),
        (".condarc", "channels: [TOKEN", ""),
        (".condarc", "channels: &a [*a, {x: TOKEN}, b]", "channels:\n- b"),
        (".cargo/config.toml", "TOKEN", ""),
    ],
)
def test_only_known_settings_are_copied(name, text, kept):
    plant({name: text.replace("TOKEN", TOKEN)})
    home = str(Path.home())
    assert cleaned_copies(home, os.environ)[f"{home}/{name}"].decode().strip() == kept
