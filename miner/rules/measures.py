"""Every measure of a rule X → Y, defined once for numbers, arrays and columns alike.

Each takes the four counts: n(X∪Y), n(X), n(Y) and N. Each is one division of whole numbers,
so values that are equal as fractions are equal as floats.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

from miner.errors import InputError
from miner.model.tags import as_tags


@dataclass(frozen=True)
class Measure:
    ratio: Callable[[Any, Any, Any, Any], tuple[Any, Any]]
    indeterminate: float = 0.0  # the value of 0/0
    is_unbounded: bool = False  # x/0 can occur, and is infinite
    is_squared: bool = False  # the measure is the root of the ratio, with the ratio's sign

    def value(self, xy: int, x: int, y: int, n: int) -> float:
        above, below = self.ratio(xy, x, y, n)
        if not below:
            return math.inf if above else self.indeterminate
        ratio: float = above / below
        return math.copysign(math.sqrt(abs(ratio)), ratio) if self.is_squared else ratio


@singledispatch
def magnitude(value: Any) -> Any:
    """`abs`, which another kind of number may register its own form of."""
    return abs(value)


def _larger(a: Any, b: Any) -> Any:
    return (a + b + magnitude(a - b)) / 2


def _phi(xy: Any, x: Any, y: Any, n: Any) -> tuple[Any, Any]:
    excess = xy * n - x * y
    return excess * magnitude(excess), (x * y) * ((n - x) * (n - y))


MEASURES = {
    "support": Measure(lambda xy, x, y, n: (xy, n)),
    "confidence": Measure(lambda xy, x, y, n: (xy, x)),
    "added_value": Measure(lambda xy, x, y, n: (xy * n - x * y, x * n)),
    "lift": Measure(lambda xy, x, y, n: (xy * n, x * y)),
    "leverage": Measure(lambda xy, x, y, n: (xy * n - x * y, n * n)),
    "conviction": Measure(lambda xy, x, y, n: (x * (n - y), n * (x - xy)), math.inf, True),
    "jaccard": Measure(lambda xy, x, y, n: (xy, x + y - xy)),
    "cosine": Measure(lambda xy, x, y, n: (xy * xy, x * y), is_squared=True),
    "kulczynski": Measure(lambda xy, x, y, n: (xy * (x + y), 2 * x * y)),
    "imbalance_ratio": Measure(lambda xy, x, y, n: (magnitude(x - y), x + y - xy)),
    "certainty_factor": Measure(lambda xy, x, y, n: (xy * n - x * y, x * (n - y))),
    "zhang": Measure(lambda xy, x, y, n: (xy * n - x * y, _larger(xy * (n - x), x * (y - xy)))),
    "odds_ratio": Measure(
        lambda xy, x, y, n: (xy * (n - x - y + xy), (x - xy) * (y - xy)), 1.0, True
    ),
    "phi": Measure(_phi, is_squared=True),
}
STORED = ("support", "confidence", "added_value", "lift", "leverage", "conviction")
# Improvement needs other rules' counts too, and a p-value is no ratio.
MEASURE_NAMES = (*MEASURES, "improvement", "p_value")

_SHORT = {"s": "support", "c": "confidence", "av": "added_value"}


def measure_name(word: str) -> str:
    name = word.strip().lower().replace("-", "_")
    name = _SHORT.get(name, name)
    if name not in MEASURE_NAMES:
        raise InputError(f"There is no measure {word!r}. Choose from {', '.join(MEASURE_NAMES)}.")
    return name


def measure_names(words: Iterable[str]) -> list[str]:
    """Of one word or several, where `all` means every measure."""
    listed = as_tags(words, "--measure")
    return list(MEASURE_NAMES if "all" in listed else map(measure_name, listed))
