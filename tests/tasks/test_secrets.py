"""What `env` gives an executor is in no note, log or record, however the executor spreads it."""

import pytest

from vault_council._jobs.environment import secrets_in

SPREAD = r"""
for value in "$ITS_TOKEN" "$HEADER" "$DATABASE" "$ODD" "$PEM"; do
  echo "$value"; echo "$value" >&2; echo "$value" >> leaked; touch "named $value" "../$value" || :
done 2>&1
python3 -c 'import json, os; print(json.dumps(os.environ["ODD"]))'
report done "I have $HEADER" "lesson: Use $ITS_TOKEN\n"
"""
GIVEN = {
    "MY_TOKEN": "canary-one",
    "INNOCENT": "canary-two",
    "DATABASE": "postgres://app:canary-three@localhost/app",
    "ODD": 'canary-"four"-é',
    "PEM": "canary-five\ncanary-six",
}


def files_with(folder, text):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {f.relative_to(folder).as_posix() for f in files if text.encode() in f.read_bytes()}


def test_a_secret_is_in_no_note_log_or_record(world, monkeypatch):
    for name, value in GIVEN.items():
        monkeypatch.setenv(name, value)
    passed = ["ITS_TOKEN=${MY_TOKEN}", "HEADER=Bearer ${INNOCENT}", "DATABASE", "ODD", "PEM"]
    world.executor(env=passed, roles="implement")
    world.executor("other", roles="review", adapter="command", command=["cat", "leaked"])
    world.configure(gates="cat leaked; ls; test ! -e leaked || test -e fixed", second_opinion=True)
    task = world.task("Spread", f"{SPREAD}\nif again; then touch fixed; fi", role="implement")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    assert "canary-one" in world.git("show", "council/T-001:leaked")  # it did have them
    assert "secret was added" in world.report(task).text
    assert not files_with(world.vault, "canary-")
    found = files_with(world.home.root, "canary-")
    copies_of_the_code = ("workspaces/", "workspaces-git/", "shadows/", "trash/")
    assert not {path for path in found if not path.startswith(copies_of_the_code)}
    assert "[secret]" in (logs := world.council("logs", "T-001"))
    assert "canary-" not in logs


def test_a_key_typed_into_the_note_is_copied_to_no_other_note_and_to_no_job(world):
    executor = world.executor(env=["API_KEY=canary-typed"])
    world.task("Tell", 'echo "$API_KEY"; report done "$API_KEY"')
    world.run()
    executor.set(env=["API_KEY=canary-changed"])
    world.run()
    assert "env" in world.inbox("notice")[0].text
    assert files_with(world.vault, "canary-") == {"Council/Executors/shell.md"}
    assert not files_with(world.home.jobs, "canary-")
    assert (world.home.root / "store/allowed.json").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("setting", "value", "secrets"),
    [
        ("GH_PAT", "abcdefgh", {"abcdefgh"}),
        ("X_PASSWORD=abcdefgh", None, {"abcdefgh"}),
        ("X=abcdefgh", None, set()),
        ("X_KEY", "short", set()),
        ("CODEX_HOME", "/not/made/yet", set()),
        ("NODE_ENV", "production", set()),
        ("X_BASE_URL", "https://me:abcdefgh@localhost/v1", {"abcdefgh"}),
        ("GIT_AUTHOR_NAME", "A Person", set()),
    ],
)
def test_what_counts_as_a_secret(setting, value, secrets):
    assert secrets_in([setting], {setting: value} if value else {}) == secrets
