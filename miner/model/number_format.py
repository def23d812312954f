"""Measures as text, with enough decimals that a small value keeps two significant digits."""

import math

SMALL_VALUE_THRESHOLD = 0.001


def count_decimals(value: float, default: int, threshold: float = SMALL_VALUE_THRESHOLD) -> int:
    """Return `default`, or the decimals of two significant digits if 0 < |value| < `threshold`."""
    if 0 < abs(value) < threshold:
        return 1 - math.floor(math.log10(abs(value)))
    return default


def format_measure(
    value: float, decimals: int = 4, threshold: float = SMALL_VALUE_THRESHOLD
) -> str:
    """Format `value` with `decimals` decimals, or with more if |value| is below `threshold`."""
    return f"{value:z.{count_decimals(value, decimals, threshold)}f}"
