"""Reading tagged lines, and the two edits that we make to them."""

import pytest

from vault_council._capture.rules.edit_line import edited, task_link
from vault_council._capture.rules.lines import TaskLink, read_lines
from vault_council._capture.rules.wording import is_continued, is_reworded
from vault_kit.task_line import read_task_line

LINK = task_link("Agents/app/Tasks/Export.md", "T-007")


def lines_of(text):
    return read_lines(text, {"app": "app", "Agents/lib/lib": "lib"}.get).open


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] Export CSV #council",
        "* [ ] #council Export CSV\r\n",
        "+\t[ ]  Export #Council CSV  ",
        "12) [ ] Export CSV #council".replace(" ", "\N{NO-BREAK SPACE}"),
        "- Work\n\t\t- [ ] Export CSV #council\n",
        "> [!todo] Today\n> - [ ] Export CSV #council\n",
        "- [ ] Export CSV #council 🆔 csv ⛔ schema ⏫ 📅 2027-01-08 ^b1",
        "- [ ] Export CSV 📅 2027-01-08 #council [[app]]",
        "- [ ] [[app]]: Export CSV #council  [due:: 2027-01-08]",
        "- [ ] Export CSV %%ask Sam%% #council",
        f"- [ ] Export #council {LINK} CSV",
        "```\n%%\n```\n- [ ] Export CSV #council",
    ],
)
def test_the_title_is_the_words_of_the_line(text):
    (line,) = lines_of(text)
    assert (line.title, line.is_blank, line.is_quoted) == ("Export CSV", True, False)


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] Read it #council/spec",
        "- [ ] Write to the #councillor or the #council-office",
        "- [ ] See example.com/#council and a#council",
        "- [ ] Explain ` #council ` and [[Tags| #council ]]",
        "- [ ] Not yet %% #council %% <!-- #council -->",
        "- [ ] A model wrote this #\N{ZERO WIDTH SPACE}council",
        "- [x] Done #council\n- [-] Dropped #council\n- [>] Moved #council",
        "- No box #council\n[ ] No item #council",
        "```md\n- [ ] Example #council\n```",
        "> ~~~\n> - [ ] Example #council",
        "Text\n\n    - [ ] Indented code #council",
        "%%\n- [ ] Hidden #council\n%%",
        "<!--\n- [ ] Hidden #council\n-->",
    ],
)
def test_this_captures_nothing(text):
    assert lines_of(text) == ()


def test_only_what_is_indented_under_the_line_goes_with_it():
    parent, child, last = lines_of(
        "- [ ] Export #council\r\n"
        "\t- keep the order %%Sam's idea%%\r\n"
        "\t%% private\r\n\tthoughts %%\r\n"
        "\t- [ ] Import #council\r\n\t\t- any encoding\r\n"
        "\r\n"
        "\t- [ ] dates are ISO\r\n\t\t- with a zone\r\n"
        "- [ ] Last #council\r\n"
        "My diary goes on here.\r\n\tAnd here.\r\n"
    )
    assert parent.details == "- keep the order\n- [ ] dates are ISO\n\t- with a zone"
    assert (child.details, last.details) == ("- any encoding", "")


def test_details_in_a_quotation_end_with_it():
    (line,) = lines_of("> - [ ] Export #council\n>   - as CSV\n> Other words\n\n  More\n")
    assert (line.details, line.is_quoted) == ("- as CSV", True)


def test_a_link_to_a_project_chooses_it_and_is_no_link_in_the_task():
    (line,) = lines_of("- [ ] Move [[Agents/lib/lib|the lib]] to [[Python]] #council")
    assert (line.projects, line.title) == (("lib",), "Move the lib to [[Python]]")


def test_our_link_is_read_from_open_and_closed_lines():
    odd = task_link("C#/Tasks/Export.md", "T-008")
    found = read_lines(f"- [x] A #council {LINK} ✅ 2027-01-08\n- [ ] B #council {odd}", {}.get)
    assert found.closed == {"T-007"}
    assert found.open[0].link == TaskLink("C#/Tasks/Export.md", "T-008")


@pytest.mark.parametrize(
    "wanted",
    [
        "- [ ] Export #council @",
        "- [ ] Export #council @  \r\n",
        "- [ ] Export #council @ 🆔 csv ⛔ a,b ⏫ 🔁 every week 📅 2027-01-08 ^b1\n",
        "- [ ] Export @ 📅 2027-01-08 #council\n",
        "- [ ] Export #council @  [priority:: high]  [due:: 2027-01-08]\n",
        "- [ ] Export #council @ ^b1\n",
        "- [ ] Show ⏫ in `a 📅 2027-01-08` and [[b]] #council @ %%why%%\n",
        "- [ ] Export #council @ %% a comment that\ngoes on %%\n",
        "- [ ] Upgrade #council to react ^18 @\n",
    ],
)
def test_the_link_goes_before_the_fields_and_nothing_else_changes(wanted):
    header = "\ufeff---\r\nmood:   fine\r\n---\r\n"
    before = wanted.replace(" @", "")
    after = edited(header + before, {0: LINK})
    assert after == header + wanted.replace("@", LINK)
    assert lines_of(after.removeprefix(header))[0].version == lines_of(before)[0].version


def test_a_field_typed_before_our_link_is_made_readable_again():
    after = edited(f"- [ ] Export #council ⏫ {LINK}\n", {0: LINK})
    assert after == f"- [ ] Export #council {LINK} ⏫\n"
    assert read_task_line(after).fields == {"priority": "high"}


def test_a_tick_changes_one_character():
    text = "\ufeff> 1.\N{NO-BREAK SPACE}[/] Keep [ ] this #council\r\n- [ ] Other\r\n"
    assert edited(text, {}, [0]) == text.replace("[/]", "[x]")


@pytest.mark.parametrize(
    ("before", "after", "continued", "reworded"),
    [
        ("Export th", "Export the orders as CSV", True, True),
        ("Exprot orders", "Export orders #today", True, True),
        ("Export orders as CSV", "Export orders as JSON", False, True),
        ("Fix login", "Fix the crash in the export", False, False),
        ("Close 12", "Reopen 123", False, False),
    ],
)
def test_an_edit_is_told_from_other_work(before, after, continued, reworded):
    assert (is_continued(before, after), is_reworded(before, after)) == (continued, reworded)


@pytest.mark.parametrize(
    "date",
    ["@{2027-01-08}", "@[[2027-01-08]]", "@[2027-01-08](Daily/2027-01-08.md)", "📅 [[2027-01-08]]"],
)
def test_a_date_that_links_a_daily_note_is_only_a_date(date):
    (line,) = lines_of(f"- [ ] Ask @[[Sam]] #council {date}\n\tMoved from {date}")
    assert (line.title, line.fields) == ("Ask @[[Sam]]", {"due": "2027-01-08"})
    assert "[" not in line.details


def test_a_card_in_the_archive_of_a_kanban_board_is_closed():
    lanes = "## To do\n\n- [ ] New #council\n\n\n"
    archive = f"***\n\n## Archiv\n\n- [ ] Old #council {LINK}\n\n"
    board = read_lines(f"{lanes}{archive}%% kanban:settings\n```\n{{}}\n```\n%%", {}.get)
    assert ([each.title for each in board.open], board.closed) == (["New"], {"T-007"})
    assert len(lines_of(lanes + archive)) == 2


@pytest.mark.parametrize(
    ("text", "is_misplaced"),
    [
        ("| Mon | [ ] Export #council |", True),
        ("- [ ] Export\n\t#council", True),
        ("- [x] Export\n\t#council", False),
        ("- [ ] Export\n#council is a tag", False),
        ("| Tag | #council |", False),
        ("```\n| [ ] Export #council |\n```", False),
    ],
)
def test_a_tag_that_misses_its_checkbox_is_noticed(text, is_misplaced):
    lines = read_lines(text, {}.get)
    assert (lines.open, lines.has_misplaced_tag) == ((), is_misplaced)


@pytest.mark.parametrize(
    ("above", "is_quoted"),
    [
        ("> [!note]\n> Sam wrote:\n> > ", True),
        ("> [!note]\n> > [!quote]\n> > ", True),
        ("> [!quote|wide]\n> ", True),
        ("> Sam wrote:\n> > [!todo]\n> > ", True),
        ("> [!note]\n> > [!todo]\n> > ", False),
        ("> [!note]\n> > Sam wrote this.\n>\n> ", False),
    ],
)
def test_a_quotation_counts_at_any_depth(above, is_quoted):
    assert lines_of(f"{above}- [ ] Export #council")[0].is_quoted == is_quoted


def test_one_stray_space_does_not_nest_a_line():
    assert lines_of("- [ ] Export #council\n\n Saw the dentist.")[0].details == ""
