"""What tokens cost, in US dollars."""

from decimal import Decimal
from functools import cache
from importlib import import_module
from threading import Thread

from promptjury.model.messages import Usage
from promptjury.providers.config import Pricing


def _cache_counts(usage: Usage) -> tuple[int, int]:
    """Cached and cache-write tokens, which together cannot exceed the input that they are part of."""
    cached = min(usage.cached_tokens, usage.input_tokens)
    return cached, min(usage.cache_write_tokens, usage.input_tokens - cached)


def own_price(pricing: Pricing, usage: Usage) -> Decimal:
    cached, written = _cache_counts(usage)
    cached_price = pricing.input if pricing.cached_input is None else pricing.cached_input
    write_price = pricing.input if pricing.cache_write is None else pricing.cache_write
    input_cost = (usage.input_tokens - cached - written) * pricing.input + cached * cached_price + written * write_price
    return (input_cost + usage.output_tokens * pricing.output) / 1_000_000


@cache
def preload_price_lists() -> None:
    """Load the price lists while the first calls are under way."""
    Thread(target=import_module, args=("genai_prices.data",)).start()


def listed_price(price_list: str | None, url: str, model: str, usage: Usage) -> Decimal | None:
    """The cost by a list that genai-prices bundles: the named one, or else that of the service at the URL."""
    import genai_prices

    cached, written = _cache_counts(usage)
    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=cached,
        cache_write_tokens=written,
    )
    try:
        if price_list:
            found = genai_prices.calc_price(counts, model, provider_id=price_list)
        else:
            found = genai_prices.calc_price(counts, model, provider_api_url=url)
    except (LookupError, ValueError):
        return None
    # A model may be listed with no price for its tokens.
    return found.total_price if found.model_price.input_mtok is not None else None
