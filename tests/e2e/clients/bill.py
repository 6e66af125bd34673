"""What the mock's responses cost, worked out from the price list alone."""

from collections.abc import Iterable

from scratch_store import Record, Store
from served import Served


def price(response: Served, rates: list[Record]) -> float:
    tokens = response.tokens
    (rate,) = [
        rate
        for rate in rates
        if rate["model"].replace(".", "-") == response.model.replace(".", "-")
        and rate["above_prompt_tokens"] < tokens.context <= (rate["up_to_prompt_tokens"] or tokens.context)
    ]
    counts = {
        "input": tokens.input,
        "output": tokens.output,
        "cache_read": tokens.cache_read,
        "cache_write_5m": tokens.cache_write - tokens.cache_write_1h,
        "cache_write_1h": tokens.cache_write_1h,
    }
    return float(sum(count * rate[name] for name, count in counts.items() if count)) / 1e6


def usd(responses: Iterable[Served], store: Store) -> float:
    rates = store.query("from prices where speed = 'standard'")
    return sum(price(response, rates) for response in responses)
