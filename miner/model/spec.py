"""What a job is asked to do. Each option is declared here, or in `source_spec`, and only once."""

# ruff: noqa: RUF009 (`option` makes a dataclass field)

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, count
from typing import Literal

from miner.errors import InputError
from miner.model.options import Options, Role, option
from miner.model.source_spec import SourceSpec
from miner.model.value_types import (
    ByteSize,
    Choice,
    Count,
    Flag,
    KeyValuePairs,
    Limit,
    Proportion,
    SizeLimit,
    TagPatterns,
    Text,
    TimeSpan,
    Url,
)

DEFAULT_STORE = "sqlite:///miner.db"
DEFAULT_SUPPORT = Fraction(5, 100)
DEFAULT_KEPT_RUNS = 10
DEFAULT_SERVER_MEMORY = 256 * 2**20

MAX_THREADS = 1024


def round_supports(num_projects: int) -> dict[int, Fraction]:
    """What `--min-support auto` chooses from, falling, by the count that each means."""
    high = (Fraction(percent, 100) for percent in (90, 80, 70, 60, 50, 40, 30, 20, 10))
    low = (Fraction(digit, 10**places) for places in count(2) for digit in (5, 2, 1))
    supports: dict[int, Fraction] = {}
    for share in chain(high, low):
        supports.setdefault(max(2, math.ceil(share * num_projects)), share)
        if 2 in supports:
            break
    return supports


@dataclass(frozen=True, kw_only=True)
class CountSpec(Options):
    """What makes an itemset frequent."""

    min_support: Fraction | Literal["auto"] | None = option(
        None,
        Role.THRESHOLD,
        Proportion(allow_auto=True),
        "Keep itemsets that this share of projects has, such as 0.05. The default is 5%. For a "
        "run, auto chooses a share that gives some thousands of rules.",
    )
    min_count: int | None = option(
        None, Role.THRESHOLD, Count(), "Give the support as a number of projects."
    )
    max_size: int | None = option(  # None: until no frequent itemset is left
        3, Role.THRESHOLD, SizeLimit(), "Count itemsets of up to N tags. The default is 3."
    )
    exclude: tuple[str, ...] = option(
        (), Role.FILTER, TagPatterns(), "Drop this tag before counting. A * stands for any text."
    )
    case_sensitive: bool = option(False, Role.THRESHOLD, Flag(), "Keep Web and web apart.")
    max_itemsets: int = option(
        2_000_000,
        Role.MANNER,
        Limit(),
        "Refuse a run with more itemsets. The default is 2,000,000.",
    )

    def check(self) -> None:
        super().check()
        if self.min_support is not None and self.min_count is not None:
            raise InputError("Give --min-support or --min-count, not both.")

    def threshold(self, num_projects: int) -> int:
        """The fewest projects that make an itemset frequent."""
        if self.min_count:
            return self.min_count
        if self.min_support == "auto":
            raise InputError(
                "Only a run chooses its support. Give the share that "
                "`miner mine --min-support auto` prints."
            )
        # In one project, all of its tags go together. Only a stated support may mean that.
        least = 1 if self.min_support else 2
        return max(least, math.ceil((self.min_support or DEFAULT_SUPPORT) * num_projects))

    def chosen_support(self, num_projects: int, min_count: int) -> Fraction | None:
        """What `auto` meant in a run with these counts."""
        return round_supports(num_projects).get(min_count) if self.min_support == "auto" else None


@dataclass(frozen=True, kw_only=True)
class ConfidenceSpec(Options):
    """What makes a rule of an itemset."""

    min_confidence: Fraction = option(
        Fraction(0),
        Role.THRESHOLD,
        Proportion(allow_zero=True),
        "Keep rules with at least this confidence, such as 80% or 0.8.",
    )
    max_rules: int = option(
        5_000_000,
        Role.MANNER,
        Limit(),
        "Refuse a run with more rules. The default is 5,000,000.",
    )


@dataclass(frozen=True, kw_only=True)
class RuleSpec(ConfidenceSpec):
    """And which sides a rule may have."""

    max_consequent: int | None = option(
        1,
        Role.THRESHOLD,
        SizeLimit(),
        "Allow up to N tags on the right of a rule. The default is 1.",
    )
    if_tags: tuple[str, ...] = option(
        (),
        Role.FILTER,
        TagPatterns(),
        "Keep rules with it on the left. A * stands for any text.",
        flag="--if",
    )
    then_tags: tuple[str, ...] = option(
        (),
        Role.FILTER,
        TagPatterns(),
        "Keep rules with it on the right.",
        flag="--then",
    )

    def check(self) -> None:
        super().check()
        if both := set(self.if_tags) & set(self.then_tags):
            raise InputError(
                f"No rule has {min(both)!r} on both sides. Give it to --if or to --then."
            )
        needed = len(set(self.then_tags))
        if needed > (self.max_consequent or needed):
            raise InputError(
                f"A rule must have every --then tag on its right. Add --max-consequent {needed}."
            )


@dataclass(frozen=True, kw_only=True)
class EngineSpec(Options):
    """Where a source is counted, and for how long."""

    engine: str | None = option(
        None,
        Role.MANNER,
        Choice("NAME", ("database", "duckdb", "spark")),
        "Count in the source's database, in duckdb or in spark. The default is the database "
        "if that is a server, and otherwise DuckDB.",
    )
    threads: int | None = option(
        None, Role.MANNER, Count(maximum=MAX_THREADS), "Give DuckDB N threads."
    )
    memory_limit: str | None = option(
        None,
        Role.MANNER,
        Text("SIZE"),
        "Keep a count in DuckDB within this much memory, such as 1GB.",
    )
    server_memory: int | None = option(  # in bytes
        None,
        Role.MANNER,
        ByteSize(minimum=16 * 2**20, maximum=2**40),
        "Keep a count inside a server within this much of its memory, and use its disk for the "
        "rest. The default is 256MB.",
    )
    spark_master: str | None = option(None, Role.MANNER, Url(), "Count on this Spark cluster.")
    spark_conf: Mapping[str, str] | None = option(
        None, Role.MANNER, KeyValuePairs(), "Give Spark this setting."
    )
    timeout: float | None = option(  # in seconds
        None,
        Role.MANNER,
        TimeSpan(),
        "Stop after this long, such as 30m, or never with 0. The default is 1h when a server "
        "counts.",
    )


@dataclass(frozen=True, kw_only=True)
class StoreSpec(Options):
    """What is published, and what it may replace."""

    rules: bool = option(True, Role.OUTPUT, Flag(), "Store itemsets only.", flag="--no-rules")
    suggest: int | None = option(
        None, Role.OUTPUT, Limit(minimum=0), "Store N suggested tags for each project."
    )
    related: int | None = option(
        None,
        Role.OUTPUT,
        Limit(minimum=0),
        "Store N related tags of each kind for each frequent tag.",
    )
    keep_runs: int | None = option(
        None,
        Role.OUTPUT,
        Limit(minimum=0),
        "Keep the rules of N runs, for diff. The number stays in force, and is 10 at first.",
    )
    allow_shrink: bool = option(
        False, Role.MANNER, Flag(), "Accept under half of the last run's projects or rows."
    )
    replace: bool = option(
        False, Role.MANNER, Flag(), "Replace the results of another source or filter."
    )
    max_lag: float | None = option(  # in seconds
        None,
        Role.MANNER,
        TimeSpan(),
        "Fail if the source is a replica that is further behind.",
    )


@dataclass(frozen=True, kw_only=True)
class Spec(StoreSpec, EngineSpec, RuleSpec, CountSpec, SourceSpec):
    """A whole job. Each layer is handed it as the one part that it needs."""

    def check(self) -> None:
        super().check()
        for name in ("suggest", "by"):
            if getattr(self, name) and not self.rules:
                raise InputError(f"--{name} needs rules. Leave out --no-rules.")

    @property
    def wanted_tags(self) -> tuple[str, ...]:
        """Those of --if and --then."""
        return (*self.if_tags, *self.then_tags) if self.rules else ()
