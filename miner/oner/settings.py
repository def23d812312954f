"""What a fit is asked to do, checked before any work."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from miner.errors import InputError, OptionTypeError
from miner.model.quantities import Share, check_count, parse_share
from miner.model.tags import MAX_TAG_LENGTH

type Bins = Literal["holte", "mean"] | int
type Columns = str | Iterable[str]

# The options of mining that a fit takes too.
FILE_OPTIONS = ("names", "encoding", "sheet")
SHARED_OPTIONS = (
    "table",
    "where",
    "enable_row_security",
    *FILE_OPTIONS,
    "engine",
    "threads",
    "memory_limit",
    "timeout",
)

DEFAULT_NAME = "default"
MIN_BUCKET = 6  # Holte's value, for data sets of a few hundred rows
MAX_CLASSES = 1_000
MAX_VALUES = 10_000  # of a text feature
# A feature with more different numbers is first pooled into this many runs of equal size.
MAX_POOLS = 1_000
MAX_LENGTH = MAX_TAG_LENGTH  # of a value, a class or a model's name: they share a column type


@dataclass(frozen=True)
class Binning:
    bins: Bins = "holte"
    min_bucket: int | None = None  # None: derived from the size of each class

    def get_min_bucket(self, class_size: int) -> int:
        """Return the rows that an interval needs of a class with `class_size` training rows.

        A fixed bucket fits noise in large data. The default is per class, so that a rare class
        can still have an interval of its own.
        """
        if self.min_bucket is not None:
            return self.min_bucket
        return max(MIN_BUCKET, min(class_size // 15, int(2.5 * math.sqrt(class_size))))

    def format_description(self, class_sizes: Iterable[int]) -> str:
        if self.bins != "holte":
            return "mean" if self.bins == "mean" else f"{self.bins} quantiles"
        buckets = sorted({self.get_min_bucket(size) for size in class_sizes})
        if len(buckets) == 1:
            return f"holte, min bucket {buckets[0]}"
        return f"holte, min bucket {buckets[0]} to {buckets[-1]}"


@dataclass(frozen=True)
class Split:
    test_size: Fraction
    seed: int


@dataclass(frozen=True)
class Choice:
    """The columns that the user named."""

    target: str
    features: Columns = ()
    ignore: Columns = ()
    categorical: Columns = ()
    numeric: Columns = ()


def parse_binning(bins: str | int, min_bucket: int | None) -> Binning:
    text = str(bins).strip().lower()
    if text == "holte":
        if min_bucket is None:
            return Binning("holte")
        return Binning("holte", check_count(min_bucket, "--min-bucket"))
    if min_bucket is not None:
        raise InputError(f"--min-bucket does not apply to --bins {bins}. Leave it out.")
    if text == "mean":
        return Binning("mean")
    if not (text.isdecimal() and len(text) < 9 and 2 <= int(text) <= MAX_POOLS):
        raise InputError(
            f"--bins takes holte, mean or a number from 2 to {MAX_POOLS:,}; got {bins!r}."
        )
    return Binning(int(text))


def parse_split(test_size: Share | None, seed: int | None, has_test: bool) -> Split | None:
    if test_size is None:
        if seed is not None:
            raise InputError("--seed chooses the test rows of --test-size. Add that, or drop it.")
        return None
    if has_test:
        raise InputError("Give --test or --test-size, not both.")
    return Split(
        parse_share(test_size, "--test-size"),
        check_count(0 if seed is None else seed, "--seed", 0, maximum=None),
    )


def check_name(name: str) -> str:
    if not isinstance(name, str):
        raise OptionTypeError(f"--name takes text; got {name!r}.")
    if not (name.strip() and name.isprintable() and len(name) <= MAX_LENGTH):
        raise InputError(f"--name takes 1 to {MAX_LENGTH} printable characters; got {name[:40]!r}.")
    return name
