"""Finds plain statements in a model's prose: a refusal, or that the work is not done.

The patterns are narrow. What they find never counts as consent or success.
"""

import re

from vault_council._replies.values import has_condition

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_CANNOT = r"(?:do not|don't|cannot|can't|will not|won't)"
_DO_NOT_MERGE = r"\b(?:do\ not|don't)\ merge(?:\ (?:this|it|yet|until|as)\b|\W*$|[.,;:])"
_REFUSAL = re.compile(
    rf"""\bI(?:\ still|\ must|\ have\ to)?\ (?:disagree|object|reject
            |{_CANNOT}\ (?:agree|accept|approve|endorse|support|sign(?:\ off)?))
        (?:\ (?:with|to|on))?(?:\ (?:this|it|(?:the|this)\ (?:draft|change|plan|proposal)))?
        (?:\ yet|\ as\ (?:written|it\ is|it\ stands))?
        (?=[*_]*(?:[.!,:;]|\ because|\ [\u2013\u2014-]|$))
      | \bI(?:'m|\ am)\ not\ satisfied\b
      | {_DO_NOT_MERGE}""",
    re.IGNORECASE | re.VERBOSE,
)
_DENIAL = re.compile(
    rf"""(?:^|\bI\ )(?:could\ not|couldn't|did\ not|didn't|was\ unable\ to|wasn't\ able\ to
            |was\ not\ able\ to|have\ not|haven't|failed\ to)
        \ (?:actually\ )?(?:finish|complete|implement|save|apply|get\ (?:it|the\ tests))
      | \b(?:edits?|changes?|fix|work|task|implementation|it)
        \ (?:is|are|was|were|has|have|could)(?:\ not|n't)(?:\ been|\ be|\ yet)?
        \ (?:saved|applied|finished|complete|done|implemented|fixed)
      | \b(?:work|task|implementation)\ is\ (?:still\ )?(?:incomplete|unfinished|blocked)
      | \bno\ changes\ were\ made(?!\ (?:to|in|outside))
      | \btests?\ (?:still\ fails?|(?:is|are)\ (?:still\ )?failing)\b
      | \bthis\ (?:should|must)(?:\ probably)?\ be\ (?:marked|counted|treated)(?:\ as)?
        \ (?:failed|blocked|incomplete)
      | \bI\ (?:gave\ up|ran\ out\ of\ time|am\ blocked)
      | {_DO_NOT_MERGE}""",
    re.IGNORECASE | re.VERBOSE,
)


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n+", text.replace("\u2019", "'").strip())


def without_code(text: str) -> str:
    return _CODE.sub("", text)


def refusal_in(text: str) -> str:
    """Returns the first sentence in which the writer refuses, such as "I cannot sign this."."""
    for sentence in sentences_of(without_code(text)):
        if (found := _REFUSAL.search(sentence)) and not has_condition(sentence[: found.start()]):
            return sentence
    return ""


def denial_in(summary: str) -> str:
    """Returns the first sentence of a report which says that the work is not done."""
    prose = re.sub(r"```.*?```", "", summary, flags=re.DOTALL)
    return next((each for each in sentences_of(prose) if _DENIAL.search(each)), "")
