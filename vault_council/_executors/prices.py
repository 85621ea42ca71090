"""Works out what a run costs at list prices, for executors that do not report a cost."""

from contextlib import suppress

from vault_council._core.call_outcome import Usage


def listed_price(usage: Usage, model: str) -> float | None:
    """Returns the cost in dollars, or None if the model or the token counts are unknown.

    The price list ships with the `genai_prices` library.
    """
    if not model or usage.tokens_in is None or usage.tokens_out is None:
        return None
    import genai_prices  # slow to import

    used = genai_prices.Usage(
        input_tokens=usage.tokens_in,
        output_tokens=usage.tokens_out,
        cache_read_tokens=min(usage.tokens_cached or 0, usage.tokens_in),
    )
    lookups: list[tuple[str, str | None]] = [(model.rpartition("/")[2], None)]
    if model.startswith("~"):  # OpenRouter's alias for the latest model of a family
        lookups.insert(0, (model, "openrouter"))
    for name, provider in lookups:
        with suppress(LookupError, ValueError):
            return float(genai_prices.calc_price(used, name, provider_id=provider).total_price)
    return None
