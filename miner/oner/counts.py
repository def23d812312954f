"""The feature × value × class counts, as GROUP BY statements that any engine runs."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import sqlalchemy as sa

from miner.backends import Engine
from miner.backends.quantiles import quantile_pools
from miner.backends.sql import Expression, Row, double, integer
from miner.oner.columns import LABEL, Feature

type Classes = Counter[str]  # rows by class

_FEATURES_AT_ONCE = 200  # PostgreSQL selects at most 1,664 columns


class Pool(NamedTuple):
    """The rows whose numbers lie from `lowest` to `highest`."""

    lowest: float
    highest: float
    classes: Classes


class Spread(NamedTuple):
    num_filled: int
    lowest: float
    highest: float
    total: float


def count_if(condition: Expression) -> Expression:
    return sa.func.count(sa.case((condition, integer(1))))


def aggregate[Key](
    engine: Engine, rows: sa.FromClause, wanted: Mapping[Key, Sequence[Expression]]
) -> dict[Key, Row]:
    """Aggregates of many columns, in as few passes as can be."""
    found: dict[Key, Row] = {}
    remaining = iter(wanted.items())
    while batch := list(islice(remaining, _FEATURES_AT_ONCE)):
        query = sa.select(*(each for _, group in batch for each in group)).select_from(rows)
        values = iter(engine.fetch(query)[0])
        found |= {key: tuple(islice(values, len(group))) for key, group in batch}
    return found


@dataclass(frozen=True)
class Tally:
    """Counts over the rows of a working table."""

    engine: Engine
    rows: sa.FromClause

    @property
    def label(self) -> Expression:
        return self.rows.c[LABEL]

    def where(self, condition: Expression) -> Tally:
        return Tally(self.engine, sa.select(self.rows).where(condition).subquery())

    def by_class(self, limit: int) -> Counter[str | None]:
        query = sa.select(self.label, sa.func.count()).group_by(self.label).limit(limit)
        return Counter(dict(self.engine.fetch(query)))

    def summaries(self, features: Sequence[Feature]) -> dict[Feature, Spread]:
        functions = sa.func.count, sa.func.min, sa.func.max, sa.func.sum
        wanted = {each: [f(self.rows.c[each.key]) for f in functions] for each in features}
        return {key: Spread(*row) for key, row in aggregate(self.engine, self.rows, wanted).items()}

    def variety(self, feature: Feature, limit: int | None = None) -> tuple[int, int]:
        """The filled cells and their different values, among the first `limit` rows or all."""
        (cell,) = sa.select(self.rows.c[feature.key]).limit(limit).subquery().columns
        query = sa.select(sa.func.count(cell), sa.func.count(cell.distinct()))
        ((num_filled, num_values),) = self.engine.fetch(query)
        return num_filled, num_values

    def count_equal(self, feature: Feature, number: float) -> int:
        query = sa.select(count_if(self.rows.c[feature.key] == double(number)))
        return int(self.engine.scalar(query))

    def two_valued(self, summaries: Mapping[Feature, Spread]) -> list[Feature]:
        """Those with no number between their lowest and their highest."""
        wanted = {}
        for feature, (_, lowest, highest, _) in summaries.items():
            cell = self.rows.c[feature.key]
            wanted[feature] = [count_if((cell > double(lowest)) & (cell < double(highest)))]
        between = aggregate(self.engine, self.rows, wanted)
        return [feature for feature, (count,) in between.items() if not count]

    def is_whole(self, feature: Feature) -> bool:
        cell = self.rows.c[feature.key]
        return not self.engine.scalar(sa.select(count_if(cell != sa.func.floor(cell))))

    def by_value(self, feature: Feature) -> dict[str | float | None, Classes]:
        return self._grouped(self.rows.c[feature.key])

    def by_interval(self, feature: Feature, cuts: Sequence[float]) -> dict[int | None, Classes]:
        """By the number of cuts below the value."""
        cell = self.rows.c[feature.key]
        below = [(cell <= double(cut), integer(n)) for n, cut in enumerate(cuts)]
        return self._grouped(sa.case(*below, (cell.is_not(None), integer(len(cuts)))))

    def _grouped[Key](self, value: Expression) -> dict[Key, Classes]:
        rows = sa.select(value.label("value"), self.label).subquery()
        query = sa.select(*rows.columns, sa.func.count()).group_by(*rows.columns)
        found: dict[Key, Classes] = defaultdict(Counter)
        for key, label, count in self.engine.fetch(query):
            found[key][label] = count
        return dict(found)

    def by_quantile(self, feature: Feature, num_pools: int, num_filled: int) -> list[Pool]:
        query = quantile_pools(self.rows.c[feature.key], num_pools, num_filled, self.label)
        pools: dict[float, Pool] = {}
        for number, label, lowest, highest, count in self.engine.fetch(query):
            so_far = pools.get(number) or Pool(lowest, highest, Counter())
            so_far.classes[label] = count
            pools[number] = so_far._replace(
                lowest=min(lowest, so_far.lowest), highest=max(highest, so_far.highest)
            )
        return [pools[number] for number in sorted(pools)]

    def by_side(self, cuts: Mapping[Feature, float]) -> dict[Feature, tuple[Classes, Classes]]:
        """Up to its cut and above it, for many features in one pass."""
        sides: dict[Feature, tuple[Classes, Classes]] = {f: (Counter(), Counter()) for f in cuts}
        remaining = iter(cuts)
        while batch := list(islice(remaining, _FEATURES_AT_ONCE)):
            columns: list[Expression] = []
            for feature in batch:
                cell = self.rows.c[feature.key]
                columns += [sa.func.count(cell), count_if(cell > double(cuts[feature]))]
            for label, *row in self.engine.fetch(
                sa.select(self.label, *columns).group_by(self.label)
            ):
                for feature, filled, high in zip(batch, row[::2], row[1::2], strict=True):
                    sides[feature][0][label], sides[feature][1][label] = filled - high, high
        return sides
