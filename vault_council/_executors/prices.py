"""Works out what a run costs at list prices, for executors that do not report a cost."""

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
    try:
        return float(genai_prices.calc_price(used, model.rpartition("/")[2]).total_price)
    except (LookupError, ValueError):
        return None
