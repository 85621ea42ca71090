"""A plan that is already divided keeps its structure."""

import pytest

from vault_council._core.facts import PlanForm
from vault_council._errors import CouncilError
from vault_council._plans.rules.parse import form_of, proposal_of_checklist
from vault_kit.body import Body


def split(text):
    return proposal_of_checklist(Body(text))


def order(text):
    """Returns each title, with those that it waits for, as in `A B C<AB`."""
    tasks = split(text).tasks
    titles = {task.key: task.title for task in tasks}
    waits = ("".join(sorted(titles[key] for key in task.depends_on)) for task in tasks)
    return " ".join(f"{t.title}<{w}".rstrip("<") for t, w in zip(tasks, waits, strict=True))


ORDERS = {
    "## Phase 1\n- [ ] A\n- [ ] B\n## Phase 2\n- [ ] C\n- [ ] D": "A B C<AB D<AB",
    "## 🚀 PHASE ONE\n- [ ] A\n## **Phase II: x**\n- [ ] B\n## Docs\n- [ ] C": "A B<A C<B",
    "**Week 1**\n- [ ] A\n\n**Week 2:**\n- [ ] B": "A B<A",
    "## Milestone: x\n- [ ] A\n## Milestone: y\n- [ ] B": "A B<A",
    "## Phase 1\n- [ ] A\n## Phase 2\n- [x] B\n## Phase 3\n- [ ] C": "A C<A",
    "## Phase 1\n### Web\n- [ ] A\n### API\n- [ ] B\n## Phase 2\n- [ ] C": "A B C<AB",
    "## Web\n- [ ] A\n## 3D view\n- [ ] B\n## Part of the API\n- [ ] C": "A B C",
    "1. [ ] A\n1. [x] B\n1. [ ] C": "A C<A",
    "## Web\n1. [ ] A\n2. [ ] B\n## API\n1. [ ] C\n2. [ ] D": "A B<A C D<C",
    "## 1. Core\n- [ ] 1.1 A\n- [ ] 1.2 B\n## 2. Docs\n- [ ] 2.1 C": "A B<A C<B",
    "- [ ] T001 A\n- [ ] T002 [P] [US1] B\n- [ ] T003 [P] C\n- [ ] T004 D": "A B<A C<A D<BC",
    "## Tests\n- [ ] T001 [P] A\n## Code\n- [ ] T002 [P] B": "A B<A",
    "- [ ] 1. A\n- [ ] 1.1 x\n- [ ]* 1.2 y\n- [ ] 2. B\n  - [ ] 2.1 z": "A B<A",
    "### Task 1: A\ntext\n### Task 2 - B\n- [ ] x\n### Task 3. C\n- [x] y": "A B<A",
    "- [ ] A\n- [ ] B\n- [ ] C (depends on a and B)": "A B C<AB",
    "- [ ] A\n- [ ] B\n  - **Blocked by:** A.\n- [ ] C\n  Depends on: none": "A B<A C",
    "- [ ] T001 [P] A\n- [ ] T002 [P] B\n- [ ] C (depends on T001-T002)": "A B C<AB",
    "## Task 1: A\n**Depends on:** Task 2 passing.\n## Task 2: B\nx": "A<B B",
    "## Task 1: A\nx\n## Task 2: B\nx\n## Task 3: C\nDependencies: Tasks 1, 2": "A B<A C<AB",
    "- [ ] A, depends on Phase 2\n## Phase 2\n- [ ] B\n- [ ] C": "A<BC B C",
    "- [ ] A ⛔ b\n- [ ] B 🆔 b\n- [ ] C  [dependsOn:: b, d]\n- [x] D 🆔 d": "A<B B C<B",
    "- [ ] A\n- [ ] B\n  ```\n  depends on A\n  ```\n  %% depends on A %%": "A B",
    "1. Storage\n   - [ ] A\n   - [ ] B\n2. Flow\n   - [ ] C": "A B C<AB",
    "- Phase 1\n\t- Web\n\t\t- [ ] A\n\t- [ ] B\n- Phase 2\n\t- [ ] C": "A B C<AB",
    "- Web\n  - [ ] A\n- API\n  - [ ] B": "A B",
    "Phase 1:\n- [ ] A\n\nPhase 2\n---\n- [ ] B\n\n**Phase 3**: x\n\n- [ ] C": "A B<A C<B",
    "## Fase 1\n- [ ] A\n## Étape 2\n- [ ] B\n## 阶段 3\n- [ ] C": "A B<A C<B",
    "**Task 1: A**\n- [ ] Test\n- [ ] Commit\n\n**Task 2: B**\n- [ ] Commit": "A B<A",
    "## Steps (in order)\n- [ ] A\n- [ ] B\n## In order to ship\n- [ ] C": "A B<A C",
    "## 1. x\n- [ ] A\n## 2. y (parallel)\n- [ ] 2.1 B\n- [ ] 2.2 C": "A B<A C<A",
    "## API\n- [ ] A\n- [ ] B\n## Web\nDepends on API.\n- [ ] C": "A B C<AB",
    "## API\n- [ ] A\n## Web (depends on API)\n- [ ] B\n- [ ] C (deps: Web)": "A B<A C<AB",
    "## Web\nDependencies: react, vite\n- [ ] A\n- [ ] B": "A B",
    "- [ ] A\n- [ ] B (after A)\n- [ ] C (needs Docker)": "A B (after A)<A C (needs Docker)",
    "- [ ] A\n- [ ] B\n- [ ] C\n  - Depends on:\n    - A\n  - B": "A B C<A",
    "## Task 1: A\n## Task 2: B\n**Depends on:**\n- Task 3\n## Task 3: C": "A B<AC C<A",
    "- [ ] A\n  - [ ] x 🆔 x\n- [ ] B ⛔ x\n- [ ] C\n  - [ ] y ⛔ x": "A B<A C<A",
    "## x (parallel)\n- [ ] T001 [P] A\n- [ ] T002 [P] B\n- [ ] T003 C:": "A B C<AB",
    "## High priority\n### 1. A\n- [ ] x\n- [ ] y\n## Low priority\n### 2. B\n- [ ] z": "A B<A",
    "- [ ] A\n- **Acceptance:** it works": "A",
    "## T001: A [P]\n## T002: B [P]\n## T003: C": "A B C<AB",
    "- [ ] ~~A~~\n- [ ] 2. ~~B~~\n- [ ] C #api #v2": "C",
    "## ✅ Task 1: A\n## Task 2: B ✅ Done\n## Task 3: Draw ✅ twice": "Draw ✅ twice",
    "## Task 1: A\n### Dependencies\n\n- Task 2\n## Task 2: B": "A<B B",
    "## Task 1: A\n**Prerequisites:** Docker, Task 2\n## Task 2: B": "A<B B",
    "- [ ] A\n- [ ] B no longer depends on A": "A B no longer depends on A",
    "## T001 [P]: A\n## T002 [P] [US1] - B": "A B",
    "- [-] 1. A\n  - _Requirements: 1.1_\n- [ ] 1.1 x\n- [ ] 2. B": "A B<A",
    "- [-] 1. A\n- [ ] 2. B": "B",
    "## Task 1: A\n## Final Task: B\n- [ ] x": "A B<A",
    "## 第一阶段\n- [ ] A\n## 第2段階\n- [ ] B\n## 3단계\n- [ ] C": "A B<A C<B",
    "## Web\n- [ ] A\n## API\n- [ ] B\n## Verification\n- [ ] C": "A B C<AB",
    "## Web\n- [ ] A\n## Tests\n### Unit\n- [ ] B\n### UI\n- [ ] C\n## API\n- [ ] D": "A B<A C<A D",
    "## Web\n1. [ ] A\n2. [ ] B\n## Release\n1. [ ] C\n2. [ ] D": "A B<A C<B D<C",
    "## Steps to finish\n- [ ] A\n- [ ] B\n## Next steps\n- [ ] C": "A B<A C",
    "- [ ] A\n  - **Blocks:** B and C\n- [ ] B\n- [ ] C\n  Blocks: none": "A B<A C<A",
    "## Task 1: A\n## Task 2: B\nBlocks:\n- Task 1": "A<B B",
    "- [ ] A\n- [ ] B, blocks A\n- [ ] C, blocks x": "A<B, blocks A B, blocks A C, blocks x",
    "## Web\n- [ ] A\n## API\nBlocks: Web\n- [ ] B\n- [ ] C": "A<BC B C",
    "## 高優先級\n### 1. A\n- [ ] x\n- [ ] y\n### 2. B\n- [ ] z": "A B<A",
    "## `T001` A [P] [US1]\n## `T002` B [P]\n## `T003` C": "A B C<AB",
    "[ ] **A**:\n  - [ ] x\n  - [ ] y\n\n[x] C\n  - [x] z\n\n[ ] B\n  - [ ] z": "A B",
    "- [ ] 1. A\n  - Deps: 2.1\n- [ ] 2. B\n  - [ ] 2.1 x": "A<B B",
    "## T099 A\n- [ ] x\n## T100 B\n- [ ] y": "A B<A",
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("text", ORDERS)
def test_order(text, newline):
    assert order(text.replace("\n", newline)) == ORDERS[text]
    assert split(text).not_followed == []


def test_a_task_heading_takes_its_whole_section():
    section = "Prose.\n\n```sh\n# Task 9: no\n```\n\n- [ ] Test\n\n#### Then\n\n- [ ] Commit"
    proposal = split(f"# Plan\n## Chunk 1\n### Task 3: Parser\n\n{section}\n\n---\n\n## Notes\n")
    (task,) = proposal.tasks
    assert (task.title, task.body) == ("Parser", f"Task 3: Parser\n\n{section}")
    assert proposal.details[task.key].headings == ["Plan", "Chunk 1"]


def test_a_sample_of_markdown_with_a_fence_in_it_does_not_end_its_task():
    section = "```markdown\nReply so:\n```\n## Verdict\n### Step 1\n```\n```\n\nThen commit."
    proposal = split(f"## Phase 1\n### Task 1: A\n{section}\n## Phase 2\n### Task 2: B\n## Notes")
    assert [task.body for task in proposal.tasks] == [f"Task 1: A\n\n{section}", "Task 2: B"]
    assert [each.headings for each in proposal.details.values()] == [["Phase 1"], ["Phase 2"]]


@pytest.mark.parametrize("heading", ["Phase 2:", "**Phase 2**"])
def test_a_phase_that_is_typed_just_below_an_item_is_no_part_of_it(heading):
    proposal = split(f"Phase 1:\n- [ ] A\nand more\n{heading}\n- [ ] B\n")
    first, second = proposal.tasks
    assert (first.body, second.depends_on) == ("A\n\nand more", (first.key,))
    assert [each.headings for each in proposal.details.values()] == [["Phase 1"], ["Phase 2"]]


@pytest.mark.parametrize(
    ("titles", "waits"),
    [
        ("Write the test|Make it pass|Tidy up|Commit", [[], [0], [1], [2]]),
        ("Add a failing test|Add the flag|Document it", [[], [0], [1]]),
        ("Add a|Add b|Run all tests|Open a PR", [[], [], [0, 1], [2]]),
        ("Add a|Add b|Add unit tests|Update the README|Test by hand", [[], [], [0, 1], [], [0, 1]]),
        ("Add a|Then wire it up|Add b|Deploy to staging", [[], [0], [], [1, 2]]),
        ("Create the Rust project|Add a|Add b", [[], [0], [0]]),
        ("Add a|Speed up the tests|Release the lock early|Add b", [[], [], [], []]),
        ("Create the project page|Run jobs in a queue|Commit messages in French", [[], [], []]),
        ("Test the parser|Test the printer", [[], []]),
    ],
)
def test_boxes_without_numbers_wait_only_if_their_words_say_so(titles, waits):
    tasks = split("".join(f"- [ ] {title}\n" for title in titles.split("|"))).tasks
    keys = [task.key for task in tasks]
    assert [[keys.index(key) for key in task.depends_on] for task in tasks] == waits


def test_the_criteria_of_a_phase_are_told_from_its_tasks_by_their_ids():
    text = "## Phase 1\n### Independent test criteria\n- [ ] Fast\n\n- [ ] T001 A\n- [ ] T002 B"
    assert order(text) == "A B<A"


def test_running_the_tests_follows_every_list_of_its_phase_and_ends_it():
    text = "## Phase 1\n### x\n- [ ] A\n### y\n- [ ] B\n- [ ] Run tests\n## Phase 2\n- [ ] C"
    assert order(text) == "A B Run tests<AB C<Run tests"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "sample",
    [
        "```markdown\n## Usage\n```",
        "```markdown\n## Usage\n```sh\nrun\n```\n## Task 9: No\n- [x] No\n```",
        "```md\nRun:\n```\nrun\n```\n\n## More\n```\n\n```\nplain\n```",
        '```python\nPROMPT = """\n```json\n{}\n```\n# Rules\n"""\n```',
        "````markdown\n```sh\n## Usage\n````",
    ],
)
def test_a_sample_ends_where_its_author_ended_it(sample, newline):
    text = f"### Task 1: A\n{sample}\n\n### Task 2: B\n{sample}\n\n## Notes\nBye."
    bodies = [task.body for task in split(text.replace("\n", newline)).tasks]
    assert bodies == [f"Task 1: A\n\n{sample}", f"Task 2: B\n\n{sample}"]


@pytest.mark.parametrize(
    ("rest", "name"),
    [
        ("## Now\n### 1. Push to the server\n```sh\ngit push\n```", "1. Push to the server"),
        ("## Add dark mode\nIt follows the system.", "Add dark mode"),
        ("## Bugs\n- Fix the crash\n- Remove the old flag\n- Slow start", "Bugs"),
        ("## Goals\n- Add search\n- Improve speed", None),
        ("## Test plan\nBy hand.", None),
        ("## Links\n- The design\n- The forum", None),
        ("## Out of scope\n### Add dark mode", None),
        ("## Add dark mode ✅", None),
    ],
)
def test_work_without_boxes_goes_to_the_planner_or_is_named(rest, name):
    text = f"## Extras\n- [ ] A\n- [ ] B\n\n{rest}"
    assert form_of(Body(text)) is (PlanForm.PROSE if name else PlanForm.CHECKLIST)
    said = f"“{name}” is no task, since it describes work, but holds no checkbox."
    assert split(text).not_followed == ([said] if name else [])


@pytest.mark.parametrize(
    ("phase", "form"),
    [
        ("## Phase 3: API\n- Add the route", PlanForm.PROSE),
        ("## Phase 3: API\nNothing is needed here.", PlanForm.CHECKLIST),
        ("# Recap\n## Phase 2: Web\n- Add the page", PlanForm.CHECKLIST),
    ],
)
def test_one_phase_of_work_without_boxes_is_not_lost(phase, form):
    assert form_of(Body(PHASES + phase)) is form


def test_a_title_that_holds_a_number_or_a_dependency_word_is_kept_whole():
    titles = ["Python 3.12 support", "Show what a package depends on", "2FA for admins"]
    proposal = split("".join(f"- [ ] {title}\n" for title in titles))
    assert [task.title for task in proposal.tasks] == titles
    assert proposal.not_followed == []


def test_fields_of_the_tasks_plugin_leave_the_title():
    proposal = split("- [ ] Export CSV 🆔 a1 ⏫ 🛫 2027-01-02 ⏳ 2027-01-05 📅 2027-01-08 ^x1\n")
    (task,) = proposal.tasks
    details = proposal.details[task.key]
    assert (task.title, task.body) == ("Export CSV", "Export CSV")
    assert (details.priority, details.not_before, details.due) == (
        "high",
        "2027-01-05",
        "2027-01-08",
    )


@pytest.mark.parametrize(
    ("heading", "is_work"),
    [
        ("Security questions", True),
        ("Search criteria UI", True),
        ("Acceptance tests for the API", True),
        ("Questions page", True),
        ("Acceptance Criteria", False),
        ("5. Success criteria (MVP)", False),
        ("Criteria", False),
        ("Validation Checklist", False),
        ("Review checklist page", True),
        ("Risks and open questions", False),
        ("Questions for the team", False),
        ("Definition of Done", False),
        ("Out of scope (v2)", False),
        ("Non-goals", False),
        ("Deferred loading", True),
    ],
)
def test_only_headings_of_criteria_or_questions_hold_no_work(heading, is_work):
    proposal = split(f"## {heading}\n\n- [ ] A\n")
    assert (len(proposal.tasks), len(proposal.not_followed)) == ((1, 0) if is_work else (0, 1))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("- [ ]* 2. Fuzz it", "“Fuzz it” is no task, since it is marked optional"),
        ("- [ ]\\* 2. Fuzz it", "“Fuzz it” is no task, since it is marked optional"),
        ("> - [ ] Private", "A checkbox is no task, since it is in a quote"),
        ("%%\n- [ ] Private\n%%", "A checkbox is no task, since it is in a comment"),
        ("- [ ] Loose\n## Task 1: A", "“Loose” is no task, since it is in none of the plan's task"),
        ("- [P] tasks = different files", "it only explains the mark [P]"),
        ("- [P] tareas en paralelo\n- Otra nota", "it only explains the mark [P]"),
        ("- [ ] A ⛔ gone", "“A” does not wait for “gone”"),
        ("- [ ] A\n  - Depends on: the design", "“A” does not wait for “the design”"),
        ("Acceptance criteria:\n- [ ] Fast", "“Fast” is no task, since it is under a heading"),
        ("- [x] A\n  - [ ] B\n  - [x] C", "“B” is no task, since it is a step of an item that"),
        ("- [ ] A\n- B\n- [ ] C", "“B” is no task, since it has no checkbox"),
        ("- [ ] A\n\n-[ ] B", "“B” is no task, since it has no checkbox"),
        ("- [ ] A\n-[ ] B", "“B” is no task, since it has no checkbox"),
        ("- [] B", "“B” is no task, since it has no checkbox"),
        ("## Phase 1\n- [ ] A\n## Phase 2\nDo y.", "“Phase 2” is no task, since it holds no"),
        ("## Goal\n## Task 1: A\n## Release\nTag it.", "“Release” is no task, since it is in none"),
        ("- [ ] A\n  Blocks: the launch", "“A” does not block “the launch”"),
        ("- [ ] T001 A\n- [ ] T002 B\n## Ready?\n- [ ] C", "“C” is no task, since it has no id"),
        ("- [ ] A 🔁 every week", "“A” runs once"),
    ],
)
def test_what_is_left_out_is_named(text, said):
    (sentence,) = split(text).not_followed
    assert said in sentence


def test_tasks_outside_the_plan_are_waited_for():
    (details,) = split("- [ ] A (depends on [[Old, big task|it]] and T-012)").details.values()
    assert details.other_tasks == ["Old, big task", "T-012"]


def test_a_cycle_is_refused_by_name():
    with pytest.raises(CouncilError, match="wait for each other: A; B"):
        split("- [ ] A 🆔 a ⛔ b\n- [ ] B 🆔 b ⛔ a\n- [ ] C ⛔ a")


@pytest.mark.parametrize(
    "text",
    [
        "Some prose. " * 300 + "\n\n- [ ] Test it\n- [ ] Ship it\n",
        "## Phase 1\nDo x.\n## Phase 2\nDo y.\n## Phase 3\n- [ ] Test it\n- [ ] Ship it\n",
        "## 1. Parser\n- [ ] Test\n- [ ] Commit\n## 2. Printer\n- [ ] Test\n- [ ] Commit\n",
        "## Phase 1\n" + "- [ ] Add one more\n" * 101 + "## Later\n- [ ] Ship it\n",
        "| ID | Name |\n|--|--|\n| T1 | A |\n| T2 | B |\n\n## Task 1: A\nOnly A has details.\n",
        "## Web\n- [ ] A\n- [ ] B\n## Schedule\n1. Stage 1: the server\n2. Stage 2: the web\n",
        "## Task 1: A\n## Task 2: B\n## Summary\n### Task 1: A\n### Task 2: B\n",
    ],
    ids=["mostly prose", "empty phases", "steps", "too many", "a table", "stages", "repeats"],
)
def test_a_plan_whose_boxes_do_not_cover_it_goes_to_the_planner(text):
    assert form_of(Body(text)) is PlanForm.PROSE


PHASES = "## Phase 1: Storage\n- [ ] T001 Add it\n## Phase 2: Web\n- [ ] T002 Show it\n\n"


@pytest.mark.parametrize(
    ("apart", "name"),
    [
        ("## Dependencies\n### Phase dependencies\nPhase 1 needs Phase 2.", "“Dependencies”"),
        ("## Execution order\n```\nT002 → T001\n```", "“Execution order”"),
        ("**Dependency graph**\n- Storage follows web.", "“Dependency graph”"),
        ("## 依赖\nT002 → T001", "“依赖”"),
        ("| Task | Depends on |\n|--|--|\n| T001 | T002 |", "column “Depends on”"),
        ("| Phase | Deps |\n|--|--|\n| 1 | Phase 2 |", "column “Deps”"),
        ("## Dependencies\n- Show it blocks Add it", "“Dependencies”"),
    ],
)
def test_an_order_against_the_numbers_goes_to_the_planner_or_is_named(apart, name):
    assert form_of(Body(PHASES + apart)) is PlanForm.PROSE
    (sentence,) = split(PHASES + apart).not_followed
    assert f"{name} was not read" in sentence


STORIES = (
    "## Phase 1: Setup\n- [ ] T001 [P] A\n- [ ] T002 [P] B\n- [ ] T003 [P] C\n"
    "## Phase 2: User Story 1 - Search\n- [ ] T004 D\n## Phase 3: Export (US2)\n- [ ] T005 E\n"
    "## Dependencies\n"
)


@pytest.mark.parametrize(
    ("said", "start"),
    [
        ("- **Setup (Phase 1)**: No dependencies - BLOCKS Phases 2-3", "A B C"),
        ("- **User Story 2 (P2)**: Can start after Setup. It needs US1", "A B C"),
        ("- US2 can run in parallel with US1 after Phase 1", "A B C"),
        ("- US1 does not depend on US2; T001 and T002 can run together", "A B C"),
        ("- US1 depends on Phase 1; US2 depends on US1", "A B C"),
        ("- T003 should run after T001-T002", "A B C<AB"),
        ("- T001 blocks T002, T003", "A B<A C<A"),
        ("```\nT001 → T002 → T003 → T005\n```", "A B<A C<B"),
        ("| ID | Name | Depends on |\n|--|--|--|\n| T002 | x | T001 |", "A B<A C"),
        ("- **User Story 1**: Shows results. Depends on User Story 2", None),
        ("- Tests (T005) before the code (T004)", None),
    ],
)
def test_an_order_that_agrees_with_the_numbers_is_added_to_them(said, start):
    assert form_of(Body(STORIES + said)) is (PlanForm.CHECKLIST if start else PlanForm.PROSE)
    assert order(STORIES + said) == f"{start or 'A B C'} D<ABC E<D"
    how = "was read only for" if start else "was not read"
    assert how in split(STORIES + said).not_followed[0]


def test_boxes_in_a_summary_of_the_phases_go_to_the_planner():
    phases = "## Phase 1\n- [ ] A\n## Phase 2\n- [ ] B\n"
    assert form_of(Body(phases + "## Progress summary\n- [ ] A, again")) is PlanForm.PROSE
    assert form_of(Body(phases + "## Docs\n- [ ] C")) is PlanForm.CHECKLIST


def test_an_order_for_boxes_without_numbers_goes_to_the_planner():
    text = "- [ ] Parser\n- [ ] Printer\n## Dependencies\nThe printer builds on the parser."
    assert form_of(Body(text)) is PlanForm.PROSE


@pytest.mark.parametrize(
    "rest",
    [
        "## Dependencies\n- react 18.2\n- vite 2.1, for the web",
        "| Dependency | Version |\n|--|--|\n| react | 18 |",
        "## Update dependencies\n- [ ] Those of T001 and T002",
        "```\n| Task | Depends on |\n```",
    ],
)
def test_libraries_are_no_order(rest):
    assert form_of(Body(PHASES + rest)) is PlanForm.CHECKLIST


def test_a_sample_in_the_last_task_does_not_hide_the_dependencies_after_it():
    text = "### T001 A\n### T002 B\n```markdown\nx\n```\n## Dependencies\nT002, then T001."
    assert form_of(Body(text)) is PlanForm.PROSE


def test_keys_are_those_that_the_first_release_stored():
    assert [task.key for task in split("- [ ] 1. Add [[x|it]] ⏫\n- [ ] B\n- [ ] B").tasks] == [
        "bc7c3e18",
        "7dd1377f",
        "029e3260",
    ]
