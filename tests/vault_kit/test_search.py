"""Search, on real files and a real database."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.benchmarks import link_recovery
from vault_kit import _search_corpus, search
from vault_kit._search_rank import WEAK
from vault_kit._search_store import SearchStore
from vault_kit._search_text import searched_text, without_comments
from vault_kit.body import Body
from vault_kit.index import Index
from vault_kit.search import Search

OTHERS = {f"Other {n}": f"Project notes about the weekly work, item{n}." for n in range(8)}


class Vault:
    def __init__(self, folder):
        self.root, self.database = folder / "vault", folder / "cache/search.sqlite"
        self.root.mkdir()
        self.index = Index(self.root, folder / "index.sqlite")
        self.search = Search(self.index, self.database)

    def write(self, notes):
        for name, text in notes.items():
            (self.root / f"{name}.md").parent.mkdir(exist_ok=True)
            (self.root / f"{name}.md").write_text(text)
        self.index.rescan()

    def find(self, text, without=(), **options):
        within = self.index.entries.keys() - {f"{name}.md" for name in without}
        return self.search.find(text, within, **options)

    def names(self, text, **options):
        return [hit.path.removesuffix(".md") for hit in self.find(text, **options)]


@pytest.fixture
def vault(tmp_path):
    vault = Vault(tmp_path)
    vault.write(OTHERS)
    return vault


@pytest.fixture
def indexed(monkeypatch):
    paths, add = [], SearchStore.add
    monkeypatch.setattr(SearchStore, "add", lambda *args: paths.append(args[1]) or add(*args))
    return paths


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("We are retrying uploads", "retry upload"),
        ("Un CAFÉ noir", "cafe"),
        ("Un cafe noir", "Cafe\u0301"),
        ("Die Straße", "STRASSE"),
        ("Ёлка в лесу", "елка"),
        ("Η ΟΔΌΣ μας", "οδος"),  # noqa: RUF001
        ("كَتَبَ الولد", "كتب"),
        ("यह किताब है", "किताब"),
        ("我们使用数据库保存笔记", "数据库"),
        ("我的猫很可爱", "猫"),
        ("使用SQLite保存", "sqlite"),
        ("設定はデータベースに保存します", "ﾃﾞｰﾀﾍﾞｰｽ"),
        ("เราเก็บบันทึกไว้ในฐานข้อมูล", "ฐานข้อมูล"),
        ("데이터베이스에 저장합니다", "데이터베이스"),
        ("Run foo-bar on a.py", 'foo-bar "a.py'),
        ("Shipped🥳today", "shipped"),
    ],
)
def test_a_word_is_found_and_shown_as_it_was_typed(vault, text, query):
    vault.write({"Wanted": f"First line.\n\n{text}\n\nLast line.", "Decoy": "今天天气 สวัสดี कुतुब"})
    hit = vault.find(query)[0]
    assert (hit.path, hit.excerpt) == ("Wanted.md", text)
    assert hit.score > WEAK


def test_titles_and_aliases_outrank_a_mention(vault):
    vault.write({"Okapi": "---\naliases: [Giraffid]\n---\nShy.", "Aside": "Okapi, giraffid."})
    assert vault.names("okapi") == vault.names("giraffid") == ["Okapi", "Aside"]


def test_the_excerpt_is_a_short_passage_with_the_rarest_term(vault):
    vault.write({"Long": "Project unhappy. " * 200 + "A happy ending. " + "Project. " * 200})
    excerpt = vault.find("project happiness")[0].excerpt
    assert "A happy ending" in excerpt
    assert len(excerpt) <= 200


def test_an_embed_is_the_excerpt_only_of_a_note_that_has_nothing_else(vault):
    embed = "![[Shop/Reports/P-001 progress]]"
    vault.write({"Plan": f"- [ ] Export reports\r\n\r\n{embed}\r\n", "Bare": embed})
    excerpts = {hit.path: hit.excerpt for hit in vault.find("shop progress")}
    assert excerpts == {"Plan.md": "- [ ] Export reports", "Bare.md": embed}


def test_parts_marked_as_not_searched_are_left_out():
    body = "a\r\n- b ^withheld\r\n## c\r\n\r\n%% Not searched. %%\r\n- d\r\n## e\r\nf"
    assert searched_text(body).split() == ["a", "##", "e", "f"]


def test_comments_are_not_indexed_shown_or_followed(vault):
    header = '---\naliases: "%%hidden%%"\nup: "%%[[Other 2]]%%"\n---\n'
    vault.write({"Note": header + "okapi %%hidden [[Other 1]]%% `%%` shown %%hidden\n\nto the end"})
    assert vault.find("hidden") == []
    assert [hit.excerpt for hit in vault.find("okapi")] == ["okapi  `%%` shown"]


@given(st.lists(st.sampled_from(["%%", "%", "`", "```", "~~~", *"\n\r\t a>-", "    ", "\n> "])))
@example(["> ```\n", "> %%a%%\n", "> ```\n", "%%b%%"])
@example(["> ```\n", "  > %%a%%"])
@example(["> ```\n", "%%a%%\n", "> ```"])
@example(["```\n", "> ```\n", "%%a%%"])
def test_the_quick_way_to_drop_comments_agrees_with_the_parser(pieces):
    text = "".join(pieces)
    assert without_comments(text) == Body(text).without_comments()


@given(text=st.text(st.characters(exclude_categories=())))
@example(text='" AND OR NOT NEAR(a b) words:x * ^ ( \0 \ud800')
@example(text="é" + "я" * 50_000)
@example(text="x" + "я" * 50_000)
@example(text=" ".join(f"w{n}" for n in range(20_000)))
def test_any_text_is_a_safe_query(vault, text):
    vault.write({"Wanted": "okapi"})
    assert "Wanted" in vault.names(f"{text} okapi")


def test_what_the_best_matches_link_is_found_too(vault):
    notes = {"A": "okapi [[Zoo]] `[[Other 1]]`\n```\n[[Other 2]]\n```", "Zoo": "Open daily."}
    vault.write(notes | {"B": '---\nup: "[[Zoo]]"\n---\nokapi [x](Park.md)', "Park": "Green."})
    assert vault.names("okapi")[2:] == ["Zoo", "Park"]
    assert vault.find("okapi")[2].excerpt == "Open daily."


def test_the_graph_does_not_bury_a_rare_term(vault):
    fans = {f"Fan {n}": "Project work. [[Hub]]" for n in range(30)}
    vault.write(fans | {"Hub": "Project work.", "Rare": "okapi [[Hub]]"})
    seeds = [f"{name}.md" for name in fans]
    assert vault.names("okapi") == ["Rare", "Hub"]
    assert vault.names("project work okapi", linked=seeds)[:2] == ["Rare", "Hub"]
    vault.write({"Second": "okapi " + "and so on " * 50})
    assert vault.names("okapi") == ["Rare", "Second", "Hub"]


def test_notes_already_linked_lead_to_their_own_links(vault):
    vault.write({"Spec": "[[Schema]]", "Schema": "Tables."})
    assert vault.names("weekly", linked=["Spec.md", "Gone.md"])[0] == "Schema"


def test_a_link_follows_its_target_without_the_note_being_indexed_again(vault, indexed):
    vault.write({"A": "okapi [[Zoo]]"})
    assert vault.names("okapi") == ["A"]
    vault.write({"far/Zoo": "Open."})
    assert vault.names("okapi") == ["A", "far/Zoo"]
    assert indexed.count("A.md") == 1


def test_a_note_out_of_bounds_is_not_read_and_sways_nothing(vault, monkeypatch):
    reads, read = [], vault.index.as_known
    monkeypatch.setattr(vault.index, "as_known", lambda path: reads.append(path) or read(path))
    vault.write({"Open": "okapi [[Secret]]", "Secret": "okapi okapi weekly [[Other 1]]"})

    def find():
        return vault.find("okapi item2", without=["Secret"], linked=["Secret.md"])

    before = find()
    assert {hit.path for hit in before} == {"Open.md", "Other 2.md"}
    assert "Secret.md" not in reads
    assert "Secret" in vault.names("okapi")
    assert find() == before
    assert vault.search.find("okapi", []) == vault.search.find("okapi", ["../Secret.md"]) == []


def test_only_changed_notes_are_indexed_and_deleted_ones_are_dropped(vault, indexed):
    vault.find("weekly")
    indexed.clear()
    vault.find("weekly", without=["Other 3"])
    (vault.root / "Other 2.md").unlink()
    vault.write({"Other 1": "okapi"})
    assert vault.names("okapi item1 item2") == ["Other 1"]
    assert indexed == ["Other 1.md"]


def test_a_store_that_is_mostly_old_versions_is_made_anew(vault, monkeypatch):
    monkeypatch.setattr(_search_corpus, "_SPARE_ROWS", 0)
    for number in range(1, 4 * len(OTHERS)):
        vault.write({"Other 1": f"okapi{number}"})
        assert vault.names(f"okapi{number} okapi{number - 1}") == ["Other 1"]
        assert vault.names(f"okapi{number - 1}") == []
    with closing(sqlite3.connect(vault.database)) as connection:
        assert connection.execute("SELECT max(id) FROM notes").fetchone()[0] <= 2 * len(OTHERS) + 1


def test_notes_that_changed_since_the_index_looked(vault):
    vault.write(dict.fromkeys(["Edited", "Gone", "Private"], "okapi") | {"Broken": "---\na: okapi"})
    (vault.root / "Edited.md").write_text("tapir")
    (vault.root / "Gone.md").unlink()
    (vault.root / "Private.md").write_text("---\nprivacy: local-only\n---\nokapi")
    assert vault.names("okapi tapir") == ["Edited"]
    (vault.root / "Edited.md").write_text("okapi")
    assert vault.names("okapi") == ["Edited"]


@pytest.mark.parametrize("notes", [2, 3, 40])
def test_commonplace_words_score_as_weak(tmp_path, notes):
    vault, common = Vault(tmp_path), " ".join(f"common{n}" for n in range(50))
    vault.write({f"N{n}": f"{common} [[N0]]" for n in range(notes)} | {"N1": f"{common} the okapi"})
    for query in (common, common * 100, "the", f"the {common} tapir"):
        assert 0 < vault.find(query)[0].score < WEAK
    assert vault.find(f"{common} okapi")[0].score > WEAK


def test_a_single_note_can_be_a_strong_match(tmp_path):
    vault = Vault(tmp_path)
    vault.write({"Only": "The okapi"})
    assert vault.find("okapi")[0].score > WEAK
    assert vault.find("the tapir") == []


def test_ties_break_by_path_whatever_the_order_of_indexing(vault):
    for name in "CAB":
        vault.write({f"X{name}": "okapi"})
        vault.find("okapi")
    assert vault.names("okapi", limit=2) == ["XA", "XB"]


def test_a_large_vault_is_scored_by_the_rarest_terms(vault, monkeypatch):
    monkeypatch.setattr(search, "WIDESPREAD", 5)
    monkeypatch.setattr(search, "MAX_WIDESPREAD_TERMS", 1)
    assert vault.names("project notes weekly work item5 tapir")[0] == "Other 5"
    assert len(vault.names("project notes weekly work")) == len(OTHERS)


def test_a_large_vault_counts_a_term_whose_stem_has_another_stem(vault, monkeypatch):
    monkeypatch.setattr(search, "WIDESPREAD", 5)
    monkeypatch.setattr(search, "ENOUGH_TERMS", 2)
    vault.write({"Treaty": "They agreed."})  # "agreed" gives "agre", and that gives "agr"
    vault.write({"Zoo": "An okapi."})
    assert sorted(vault.names("project notes weekly okapi agreed")) == ["Treaty", "Zoo"]


def test_a_phrase_is_found_only_in_permitted_notes_and_only_if_few_have_it(vault):
    vault.write({"A": "Call `read_row`.", "B": "row read", "Hidden": "read_row"})
    within = vault.index.entries.keys() - {"Hidden.md"}
    phrases = ["read_row", "weekly work", '" OR *', ""]
    assert vault.search.holding(phrases, within, most=3) == {"read_row": ["A.md"]}


def drop_texts(file):
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("DROP TABLE texts")


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(b"not a database" * 100),
        lambda file: file.write_bytes(file.read_bytes()[:5000]),
        lambda file: file.write_bytes(file.read_bytes()[:8192].ljust(file.stat().st_size, b"x")),
        drop_texts,
    ],
)
def test_a_damaged_database_is_rebuilt(vault, indexed, damage):
    before = vault.find("weekly item3")
    damage(vault.database)
    assert vault.find("weekly item3") == before
    indexed.clear()
    assert vault.find("weekly item3") == before
    assert indexed == []


def test_a_database_that_cannot_be_made_is_done_without(vault):
    vault.database.mkdir(parents=True)
    assert vault.names("item3") == ["Other 3"]


def test_a_locked_database_is_left_alone(vault, monkeypatch):
    monkeypatch.setattr(search, "_WAIT_SECONDS", 0)
    before, file = vault.find("item3"), vault.database.read_bytes()
    with closing(sqlite3.connect(vault.database)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert vault.find("item3") == before
    assert vault.database.read_bytes() == file


RIVAL = """
import sys
from pathlib import Path
from vault_kit.index import Index
from vault_kit.search import Search

root, database, name = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
index = Index(root, root.parent / f"{name}.sqlite")
for number in range(40):
    (root / f"{name}.md").write_text(f"{name}{number}")
    index.rescan()
    print(*(hit.path for hit in Search(index, database).find(f"{name}{number}", index.entries)))
"""


def test_two_processes_share_the_database(vault):
    def entrant(name):
        command = [sys.executable, "-c", RIVAL, vault.root, vault.database, name]
        return subprocess.check_output(command, text=True).splitlines()

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(entrant, ["left", "right"])) == [["left.md"] * 40, ["right.md"] * 40]


def test_thindexed_share_a_search(vault):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(vault.names, [f"item{n}" for n in range(8)]))
    assert found == [[name] for name in OTHERS]


def test_the_benchmark_hides_the_held_out_note_and_its_links(vault, tmp_path):
    text = "okapi [[Other 1|item1]] and [item2](Other%202.md)"
    vault.write({"Held": text})
    query, truth = link_recovery.question(vault.index, "Held.md", text)
    assert (query.split(), truth) == (["okapi", "and"], {"Other 1.md", "Other 2.md"})
    halves = [link_recovery.trials(vault.root, h, 0, tmp_path / h) for h in ("tuning", "report")]
    assert [trial[:3] for half in halves for trial in half] == [(truth, [], [])]
