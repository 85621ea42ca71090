"""A running process keeps its own version's templates through an upgrade."""

from functools import cache

from vault_council import _resources


def test_a_template_that_is_replaced_before_its_first_use_is_the_old_one(tmp_path, monkeypatch):
    (tmp_path / "views").mkdir()
    (tmp_path / "first.md.jinja").write_text("first")
    (tmp_path / "views/later.md.jinja").write_text("old {{ rows }}")
    monkeypatch.setattr(_resources, "resources", lambda folder: tmp_path)
    monkeypatch.setattr(_resources, "_environment", cache(_resources._environment.__wrapped__))
    _resources.compile_templates("first.md")
    (tmp_path / "views/later.md.jinja").write_text("new {{ columns }}")
    assert _resources.render("views/later.md", rows=2) == "old 2"
