"""Estimates what a call or a whole meeting could cost, before any call is made."""

from collections import Counter
from collections.abc import Iterator

from vault_council._core.call_outcome import Usage
from vault_council._executors.prices import listed_price
from vault_council._knowledge.token_budget import tokens_in
from vault_council._meetings.chains import Stage
from vault_council._meetings.rules.engine import Agenda, speakers
from vault_council._notes.kinds import Executor

READING_TOKENS = 30_000  # allowed in each call for the CLI's own prompt and the files it reads
ASSUMED_PRICES = 5.0, 25.0  # USD per million input and output tokens, for an unlisted model
_STAGE_TOKENS = 200  # our own wording around a stage's prompt


def price(settings: Executor, usage: Usage) -> float:
    """Returns the cost of some usage in dollars.

    The executor's own prices are used first. Without them a local-only executor is free, and any
    other costs its list price, or else an assumed price.
    """
    prices = ASSUMED_PRICES
    if settings.price_in is not None and settings.price_out is not None:
        prices = settings.price_in, settings.price_out
    elif settings.privacy == "local-only":
        return 0
    elif (listed := listed_price(usage, settings.model)) is not None:
        return listed
    return ((usage.tokens_in or 0) * prices[0] + (usage.tokens_out or 0) * prices[1]) / 1e6


def worst_call(settings: Executor, prompt_tokens: int, reply_tokens: int) -> float:
    """Returns the estimated cost of one call whose reply is full length."""
    return price(settings, Usage(prompt_tokens + READING_TOKENS, reply_tokens))


def worst_case(agenda: Agenda) -> tuple[int, float]:
    """Returns the number of calls and their cost in dollars, in the worst case.

    That is when every round is held, and every reply is full length and requested twice.
    """
    seats = [seat for seat in agenda.seats if not seat.absent]
    reply, brief = agenda.chain.note.reply_tokens, tokens_in("".join(agenda.brief))
    context_tokens = Counter(
        {name: tokens_in(each.transcript) for name, each in agenda.memories.items()}
    )
    reply_counts: Counter[str] = Counter()
    read: dict[tuple[str, str], int] = {}
    costs = []
    for stage in _longest(agenda):
        for seat in speakers(stage, seats):
            for name in stage.sees:
                context_tokens[seat.name] += (
                    reply_counts[name] - read.get((seat.name, name), 0)
                ) * reply
                read[seat.name, name] = reply_counts[name]
            for prompt in (tokens_in(stage.prompt), 0) if seat.settings else ():
                assert seat.settings
                context_tokens[seat.name] += prompt + _STAGE_TOKENS
                costs.append(worst_call(seat.settings, brief + context_tokens[seat.name], reply))
                context_tokens[seat.name] += reply
        reply_counts[stage.name] += len(speakers(stage, seats))
    return len(costs), sum(costs)


def _longest(agenda: Agenda) -> Iterator[Stage]:
    """Yields the stages in the order in which they run if no vote ever agrees."""
    stages = agenda.chain.stages
    names = [stage.name for stage in stages]
    for end, stage in enumerate(stages, 1):
        yield stage
        if stage.again:
            yield from stages[names.index(stage.again) : end] * (agenda.rounds - 1)
