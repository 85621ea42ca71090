"""What is lent of each CLI's sign-in file, when it is refreshed, and which account pays."""

import base64
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault_council._executors.account import account_of
from vault_council._executors.driver import env_settings
from vault_council._notes.kinds import Executor
from vault_council._sign_ins.formats import FORMATS, Needs, lendable
from vault_council._sign_ins.lending import SignIn, update_copy
from vault_council._sign_ins.refresh import due_providers, refresh_if_due

EXPIRY, AS_TEXT = 1_800_000_000, "2027-01-15T08:00:00.000000000Z"
CLAIMS = base64.urlsafe_b64encode(json.dumps({"exp": EXPIRY}).encode()).decode().rstrip("=")
ACCESS, REFRESH, KEY = (
    f"head.{CLAIMS}.signature",
    "secret-for-refreshing",
    "a-stored-key-of-some-kind",
)
GITHUB = "gho_a-long-lived-token"
TOKENS = {"access_token": ACCESS, "refresh_token": REFRESH}
OAUTH = {"type": "oauth", "access": ACCESS, "refresh": REFRESH, "expires": EXPIRY * 1000}
GROK_KEY = {"xai::api_key": {"key": KEY, "auth_mode": "api_key"}}
FILES = {
    "codex": {"auth_mode": "chatgpt", "OPENAI_API_KEY": KEY, "tokens": TOKENS},
    "claude": {
        "claudeAiOauth": {
            "accessToken": ACCESS,
            "refreshToken": REFRESH,
            "expiresAt": EXPIRY * 1000,
        },
        "mcpOAuth": {"server": {"accessToken": KEY}},
    },
    "gemini": TOKENS | {"id_token": KEY, "expiry_date": EXPIRY * 1000},
    "grok": {"issuer::client": {"key": ACCESS, "refresh_token": REFRESH, "expires_at": AS_TEXT}}
    | GROK_KEY,
    "opencode": {"openai": OAUTH},
    "cursor": {"accessToken": ACCESS, "refreshToken": REFRESH, "apiKey": KEY},
    "antigravity": {"token": TOKENS | {"expiry": AS_TEXT}, "auth_method": "consumer"},
}
PROVIDERS = {
    "openai": OAUTH,
    "xai": OAUTH,
    "groq": {"type": "api", "key": KEY},
    "github-copilot": {"type": "oauth", "access": GITHUB, "refresh": GITHUB, "expires": 0},
    "https://corp.example": {"type": "wellknown", "key": "NAME", "token": GITHUB},
}


def lent(name, stored, needs=None):
    return lendable(name, json.dumps(stored).encode(), needs)


def save(name, content):
    file = Path.home() / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))
    return file


@pytest.mark.parametrize("name", FILES)
def test_the_copy_holds_the_access_token_and_no_other_secret(name):
    found = lent(name, FILES[name])
    assert (found.tokens, found.expires_at, found.is_api_key) == ((ACCESS,), EXPIRY, False)
    copy = json.dumps(found.content)
    assert (ACCESS in copy, REFRESH in copy, KEY in copy) == (True, False, False)
    assert lent(name, found.content).content == found.content  # a copy can be read in its turn


def test_each_cli_gets_the_fields_that_it_needs_in_order_to_accept_the_copy():
    copies = {name: lent(name, stored).content for name, stored in FILES.items()}
    assert copies["codex"]["tokens"]["refresh_token"] == ""
    assert copies["opencode"]["openai"]["refresh"] == ""
    assert "refresh_token" not in copies["grok"]["issuer::client"]
    assert copies["gemini"] == {"access_token": ACCESS}


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("codex", {"OPENAI_API_KEY": KEY}),
        ("codex", FILES["codex"] | {"auth_mode": "apikey"}),
        ("grok", GROK_KEY),
        ("opencode", {"groq": PROVIDERS["groq"]}),
    ],
)
def test_a_stored_key_is_lent_when_it_is_the_sign_in(name, stored):
    found = lent(name, stored)
    assert (found.is_api_key, found.tokens, found.expires_at) == (True, (KEY,), None)
    assert REFRESH not in json.dumps(found.content)


def test_an_unknown_file_loses_whatever_is_for_refreshing():
    found = lent("json", {"token": ACCESS, "others": [{"refreshToken": REFRESH, "id": 1}]})
    assert (found.content, found.tokens) == ({"token": ACCESS, "others": [{"id": 1}]}, (ACCESS,))


@pytest.mark.parametrize("field", ["authTokens", "copilotTokens", "copilot_tokens"])
def test_copilots_file_loses_its_tokens_and_keeps_its_settings(field):
    settings = {"storeTokenPlaintext": True, "loggedInUsers": [{"host": "https://github.com"}]}
    text = json.dumps(settings | {field: {"https://github.com:dev": GITHUB}}, indent=2)
    found = lendable("copilot", f"// This file is managed automatically.\n{text}".encode())
    assert (found.content, found.holds_login) == (settings, False)


@pytest.mark.parametrize(
    ("needs", "entries", "kept_back"),
    [
        (Needs("openai"), ["openai"], ()),
        (Needs("ollama"), [], ()),
        (Needs("github-copilot"), [], ("github-copilot",)),
        (Needs("github-copilot", ("github-copilot",)), ["github-copilot"], ()),
        (Needs("xai", ("groq", "absent")), ["xai", "groq"], ()),
        (Needs(), ["openai", "xai", "groq"], ("github-copilot", "https://corp.example")),
        (Needs("openai", nothing=True), [], ()),
    ],
)
def test_opencode_is_lent_what_its_model_needs_and_its_note_names(needs, entries, kept_back):
    found = lent("opencode", PROVIDERS, needs)
    assert (list(found.content), found.kept_back) == (entries, kept_back)
    assert found.holds_login == bool(entries)
    assert REFRESH not in json.dumps(found.content)


@pytest.mark.parametrize(
    ("name", "seconds_left", "due"),
    [
        ("opencode", 130, []),
        ("opencode", 110, ["xai"]),
        ("opencode", -1, ["openai", "xai"]),
        ("grok", 290, []),
        ("grok", 270, [""]),
    ],
)
def test_a_refresh_is_due_only_when_the_cli_would_act(name, seconds_left, due):
    sign_in = SignIn("", "", name, "", refresh=["cli"], refresh_seconds=280)
    found = lent(name, PROVIDERS if name == "opencode" else FILES[name])
    assert due_providers(sign_in, found, EXPIRY - seconds_left) == due


def test_a_try_for_one_provider_does_not_count_for_another(tmp_path):
    expired = OAUTH | {"expires": 1}
    file, log = save("auth.json", {"openai": expired, "xai": expired}), tmp_path / "log"
    command = ["sh", "-c", f"echo {{provider}} >> {log}"]
    for provider in ("openai", "xai", "openai"):
        folder = str(tmp_path / provider)
        sign_in = SignIn(str(file), "", "opencode", folder, command, provider=provider)
        refresh_if_due(sign_in, {}, unless_tried_since=0)
    assert log.read_text().split() == ["openai", "xai"]


@pytest.mark.parametrize("name", FILES)
def test_a_half_written_file_leaves_the_copy_as_it_was_and_signing_out_removes_it(name, tmp_path):
    file = save("auth.json", FILES[name])
    sign_in, text = SignIn(str(file), "", name, str(tmp_path / "ours")), file.read_text()
    update_copy(sign_in)
    copy = sign_in.copy.read_text()
    for length in (0, 1, len(text) // 2, len(text) - 1):
        file.write_text(text[:length])
        assert update_copy(sign_in).tokens == (ACCESS,)
        assert sign_in.copy.read_text() == copy
    file.unlink()
    assert (update_copy(sign_in), sign_in.copy.exists()) == (None, False)


@pytest.mark.parametrize("name", FORMATS)
def test_an_empty_object_is_no_login_and_anything_else_is_not_understood(name):
    found = lent(name, {})
    assert found is None or not found.holds_login
    for data in (b"", b"[]", b"null", b'"text"', b"\xff\xfe\xfd", b"[" * 100_000):
        with pytest.raises(ValueError):  # noqa: PT011
            lendable(name, data)


ODD = st.sampled_from([None, True, 5, 10**400, "", "text", [], ["text"], {}, {"a": 1}])


@pytest.mark.parametrize("name", FILES)
@given(data=st.data(), odd=ODD)
def test_an_odd_field_is_refused_or_harmless(name, data, odd):
    place = stored = json.loads(json.dumps(FILES[name]))
    field = data.draw(st.sampled_from(sorted(place)))
    while isinstance(place[field], dict) and data.draw(st.booleans()):
        place = place[field]
        field = data.draw(st.sampled_from(sorted(place)))
    place[field] = odd
    try:
        found = lent(name, stored, Needs(named=("openai",)))
    except ValueError:
        return
    if found:
        assert all(isinstance(token, str) for token in found.tokens)
        assert REFRESH not in json.dumps(found.content)


def selecting(kind):
    return {"security": {"auth": {"selectedType": kind}}}


@pytest.mark.parametrize(
    ("selected", "shell", "paid_by", "chosen"),
    [
        ("oauth-personal", ["GEMINI_API_KEY"], "subscription", "oauth-personal"),
        ("oauth-personal", ["GOOGLE_GENAI_USE_VERTEXAI"], "subscription", "oauth-personal"),
        (None, ["GEMINI_API_KEY"], "subscription", "oauth-personal"),
        (
            "gemini-api-key",
            ["GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"],
            "api-key",
            "gemini-api-key",
        ),
        ("vertex-ai", ["GEMINI_API_KEY"], "own-provider", None),
    ],
)
def test_gemini_is_told_to_use_the_account_that_we_say_pays(
    selected, shell, paid_by, chosen, monkeypatch
):
    save(".gemini/oauth_creds.json", FILES["gemini"])
    save(".gemini/settings.json", selecting(selected))
    for name in shell:
        monkeypatch.setenv(name, "true")
    executor = Executor(adapter="gemini")
    account = account_of(executor)
    settings = dict(each.partition("=")[::2] for each in env_settings(executor))
    assert (account.paid_by, settings.get("GEMINI_CLI_AUTH_OVERRIDE")) == (paid_by, chosen)
    assert (account.is_lent, account.in_keyring) == (paid_by == "subscription", False)
    assert ("GEMINI_API_KEY" in settings) == (paid_by != "subscription")


def test_a_gemini_key_that_is_nowhere_else_is_in_the_keyring():
    save(".gemini/settings.json", selecting("gemini-api-key"))
    account = account_of(Executor(adapter="gemini"))
    assert (account.paid_by, account.in_keyring) == ("api-key", True)
    save(".gemini/.env", "GEMINI_API_KEY=dummy\n")
    account = account_of(Executor(adapter="gemini"))
    assert (account.paid_by, account.in_keyring) == ("api-key", False)


@pytest.mark.parametrize(
    ("default", "model", "paid_by"),
    [
        ("grok-4.6", "", "subscription"),
        ("local", "", "own-provider"),
        ("local", "grok-4.6", "subscription"),
        ("grok-4.6", "local", "own-provider"),
    ],
)
def test_groks_own_provider_counts_only_for_its_model(default, model, paid_by):
    save(".grok/auth.json", FILES["grok"])
    tables = '[model."grok-4.6"]\ntemperature = 1\n[model.local]\nbase_url = "http://127.0.0.1"\n'
    save(".grok/config.toml", f'[models]\ndefault = "{default}"\n{tables}')
    assert account_of(Executor(adapter="grok", model=model)).paid_by == paid_by


def test_each_opencode_provider_has_its_own_payer_and_its_own_copy():
    save(".local/share/opencode/auth.json", PROVIDERS)
    payers = {"openai/a": "subscription", "groq/b": "api-key", "ollama/c": "", "": ""}
    accounts = {model: account_of(Executor(adapter="opencode", model=model)) for model in payers}
    assert {model: account.paid_by for model, account in accounts.items()} == payers
    assert len({account.sign_in.copy for account in accounts.values()}) == len(payers)


def test_cursors_keychain_gives_way_to_a_key_only_if_the_note_names_it(monkeypatch):
    monkeypatch.setenv("CURSOR_API_KEY", "dummy")
    assert account_of(Executor(adapter="cursor")).paid_by == "api-key"
    save(".cursor/cli-config.json", {"authInfo": {"email": "dev@example.com"}})
    assert account_of(Executor(adapter="cursor")).in_keyring
    named = account_of(Executor(adapter="cursor", env=["CURSOR_API_KEY"]))
    assert (named.paid_by, named.in_keyring) == ("api-key", False)
