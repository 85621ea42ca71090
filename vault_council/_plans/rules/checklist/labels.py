"""Reads one heading or checkbox of a plan: its title, its number, and what kind of part it is."""

import re
from dataclasses import dataclass
from functools import cached_property

from vault_kit.body import Body

_TITLE_CHARACTERS = 70
_LABEL_CHARACTERS = 1000  # no more of a label is read
_LINK = re.compile(r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]|\[([^\[\]]*)\]\([^)]*\)")
_TASK_WORDS = ("task", "ticket", "tarea", "tarefa", "tâche", "aufgabe", "задача", "任务", "タスク")
_PHASE_WORDS = (
    "phase|milestone|stage|step|part|chunk|wave|sprint|iteration|week|day"
    "|fase|etapa|paso|étape|schritt|этап|фаза|шаг|阶段|階段|步骤|フェーズ"
)
_ORDINAL = r"\d+(?:\.\d+)*[a-z]?|(?-i:[A-Z]\d*|[IVX]+)|one|two|three|four|five|six|seven|eight|nine"
_NUMBER = re.compile(
    rf"""[^\w\[]*(?:\[[ x]\][^\w\[]*)?(?:
        (?P<word>{"|".join(_TASK_WORDS)}|{_PHASE_WORDS})[ ]*\#?(?P<after_word>{_ORDINAL})(?!\w)
      | (?P<before_word>final|last|第[\d一二三四五六七八九十]+|\d+(?=단계))[ ]?
        (?P<later_word>(?:task|phase)(?=\**:)|阶段|階段|段階|단계)
      | \[?(?P<id>(?-i:T)\d{{2,4}}[a-z]?)\b[\]`]?       # spec-kit's T001
      | (?P<dotted>\d{{1,2}}(?:\.\d{{1,2}}[a-z]?)+)\.?(?=[ *:])
      | (?P<plain>\d{{1,3}})[.)](?=[ *])
    )[\s*:.\N{{FULLWIDTH COLON}}\N{{EN DASH}}\N{{EM DASH}}-]*""",
    re.IGNORECASE | re.VERBOSE,
)
_TASK_ID = re.compile(r"t\d{3}")
_UNNUMBERED_PHASE = re.compile(r"\W*(?:phase|milestone|stage)\s*:", re.IGNORECASE)
# spec-kit's markers: parallel, priority and story.
_MARKERS = re.compile(r"(?:\[(?:P|P\d|US-?\d+)\]\s*(?:[:-]\s+)?)*")
_CLOSING_MARKERS = re.compile(r" \[P\](?: \[US-?\d+\])*\Z")
_DEPENDENCY_REMARK = re.compile(
    r"[,;(\N{EN DASH}\N{EM DASH}-] ?(?:depends on\b|blocked by\b|(?:depends|deps):).*",
    re.IGNORECASE,
)
_CLOSING_TAGS = re.compile(r"(?: #[^\W\d][\w/-]*)+\Z")
_DONE_MARK = re.compile(
    r"^\W*(?:✅|\[x\])|(?:✅|\[x\])\W*(?:(?:done|completed?|\d{4}-\d\d-\d\d)\b.*)?$", re.IGNORECASE
)
_EXCLUDED = re.compile(
    r"\W*(?:out[ -]of[ -]scope|not in scope|non[ -]?goals|not doing|won.?t do|deferred|someday)"
    r"\W*(?:$|\(|(?<= )(?:for|to|maybe)\b)",
    re.IGNORECASE,
)
_PRIORITY = re.compile(
    r"\W*(?:(?:top|high|medium|low)[ -]priority\b|[高中低][优優]先)", re.IGNORECASE
)
_IN_ORDER = re.compile(
    r"\b(?:in (?:this )?order\b(?! to\b)|sequential(?:ly)?\W*$|step[ -]by[ -]step\b)"
    r"|^\W*(?:implementation )?steps(?: to .*)?\W*$",
    re.IGNORECASE,
)
_IN_PARALLEL = re.compile(r"\((?:(?:can|may) (?:run|be done) )?(?:in )?parallel\)", re.IGNORECASE)
_VERIFICATION = re.compile(r"\W*(?:final |manual )?(?:verification|validation)\W*$", re.IGNORECASE)
_DEPENDENCIES = re.compile(
    r"d[eé]pend[eêa]nc|(?:execution|implementation|task) order|order of (?:execution|work)"
    r"|abhängigkeit|зависимост|依存|依赖|依賴|의존",
    re.IGNORECASE,
)
_CHECKS_OR_QUESTIONS = re.compile(
    r"""\b(?:acceptance|success|exit|completion|done|verification|validation|test)\ criteria\b
      | (?:验收|测试|驗收|測試)(?:标准|標準)
      | \b(?:definition\ of\ done|done\ when|(?:open|unresolved|outstanding)\ questions)\b
      | \b(?:acceptance|verification|validation|review)\ checklist\W*$
      | ^\W*(?:criteria|acceptance|questions)\W*(?:$|\(|(?<=\ )(?:for|to)\ )""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Label:
    """The text of a heading or a checkbox, such as `Task 3: Parser` or `T012 [P] Add the model`."""

    text: str  # without links' markup and comments
    word: str  # what stands before the number, such as "task", in lower case
    number: str  # such as "3", "1.2" or "t012"; empty if it has none
    rest: str  # what follows the number and the markers
    parallel: bool  # it is marked [P]

    @property
    def title(self) -> str:
        """A short name for the task."""
        words = _DEPENDENCY_REMARK.sub("", self.rest).replace("**", "").strip()
        return shortened(_CLOSING_TAGS.sub("", words).rstrip(":") or self.text)

    @cached_property
    def comparable_title(self) -> str:
        return comparable(self.title)

    @property
    def is_struck_out(self) -> bool:
        return any(each.startswith("~~") and each.endswith("~~") for each in (self.text, self.rest))

    @property
    def is_marked_done(self) -> bool:
        """Whether a heading with this text says that its task is done or dropped."""
        return self.is_struck_out or any(map(_DONE_MARK.search, (self.text, self.rest)))

    @property
    def names_a_task(self) -> bool:
        """Whether a heading with this text starts the section of one task."""
        return self.word in _TASK_WORDS or self.has_task_id

    @property
    def has_task_id(self) -> bool:
        """Whether its number is one of spec-kit's, such as T012."""
        return bool(_TASK_ID.match(self.number))

    @property
    def names_a_phase(self) -> bool:
        """Whether what stands under a heading with this text follows what stands above it."""
        return bool(self.number or _UNNUMBERED_PHASE.match(self.text))

    @property
    def names_checks_or_questions(self) -> bool:
        """Whether the checkboxes under a heading with this text are something other than work."""
        return bool(_CHECKS_OR_QUESTIONS.search(self.rest))

    @property
    def names_what_is_excluded(self) -> bool:
        """Whether a heading with this text lists work that is not to be done now."""
        return bool(_EXCLUDED.match(self.rest))

    @property
    def names_verification(self) -> bool:
        """Whether the checkboxes under a heading with this text try out the work above it."""
        return bool(_VERIFICATION.match(self.text))

    @property
    def names_dependencies(self) -> bool:
        return not self.word and bool(_DEPENDENCIES.search(self.rest))

    @property
    def names_a_priority(self) -> bool:
        return bool(_PRIORITY.match(self.text))

    @property
    def says_in_order(self) -> bool:
        return bool(_IN_ORDER.search(self.rest))

    @property
    def says_in_parallel(self) -> bool:
        return bool(_IN_PARALLEL.search(self.rest))


def read_label(typed: str) -> Label:
    text = plain_text(typed)
    found = _NUMBER.match(text)
    word, number, rest = "", "", text
    if found:
        forms = ("after_word", "before_word", "id", "dotted", "plain")
        number = next(filter(None, found.group(*forms)))
        word, rest = found["word"] or found["later_word"] or "", text[found.end() :]
    markers = _MARKERS.match(rest)
    assert markers
    rest = rest[markers.end() :]
    title = _CLOSING_MARKERS.sub("", rest)
    parallel = "[P]" in markers[0] + rest[len(title) :]
    return Label(text, word.lower(), number.lower(), title, parallel)


def plain_text(typed: str) -> str:
    """Returns the start of a label without the markup of links, and without comments."""
    shown = _LINK.sub(r"\1\2", typed[:_LABEL_CHARACTERS])
    return " ".join(Body(shown).without_comments().split())


def comparable(name: str) -> str:
    """Returns a name without what varies between its mentions: case, markup and quotes."""
    return plain_text(name).casefold().strip(" .*_`()\"'“”")


def shortened(words: str) -> str:
    if len(words) <= _TITLE_CHARACTERS:
        return words
    return words[:_TITLE_CHARACTERS].rsplit(" ", 1)[0]
