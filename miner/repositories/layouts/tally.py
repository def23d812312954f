"""The levels of one run: each is kept within the limits, and gathered with what it implies."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations, groupby

import numpy as np
import sqlalchemy as sa

from miner.backends.engine import Hint
from miner.backends.sql import Query
from miner.log import logger
from miner.model.itemsets import Integers, Lattice
from miner.model.tags import alphabetical
from miner.repositories.layouts.kinship import Kinship
from miner.repositories.layouts.level import Family, Level, is_extended, tag_columns, tag_names
from miner.repositories.layouts.limits import Limits
from miner.repositories.layouts.memberships import Memberships


class Tally:
    def __init__(self, memberships: Memberships, limits: Limits, max_size: int | None) -> None:
        self._memberships, self._engine = memberships, memberships.engine
        self._limits = limits
        self._max_size = max_size
        self._implied = _Implied(max_size)
        self._kinship = Kinship(memberships.tags)
        self._levels: list[Level] = []

    def admits_pairs(self, count_occurrences: Callable[[], int]) -> bool:
        """Whether there are any to count. Raises if they are past a limit."""
        num_tags = len(self._memberships.tags)
        if num_tags < 2 or self._max_size == 1:
            return False
        self._limits.check_pairs(count_occurrences)
        logger.info("Counting pairs of %d frequent tags", num_tags)
        return True

    def admits_more(self, level: Level) -> bool:
        """Whether another level is to be counted. Raises if it is past a limit."""
        if not level.families:
            return False
        self._limits.check_next(level)
        logger.info("Counting size %d from %d frequent itemsets", level.size + 1, len(level.rows))
        return True

    def add(self, query: Query) -> Level:
        """Run the next level's statement. It stops just past the limit, and so fills no disk."""
        engine, size = self._engine, len(self._levels) + 2
        query = self._kinship.without_pairs(engine, query) if size == 2 else query
        query = engine.in_order(query).limit(self._limits.most_rows + 1)
        table = engine.keep(f"level{size}", query, tag_names(size), hint=Hint.SMALL | Hint.COSTLY)
        if size > 3:  # the pairs may be projected later
            engine.drop(self._levels[-1].table)
        found = engine.fetch_integers(sa.select(table))
        is_perfect = found[:, -2] == found[:, -1]
        rows, prefix_projs = found[~is_perfect, :-1], found[~is_perfect, -1]
        self._implied.add(rows, found[is_perfect, :-1])
        self._limits.admit(size, len(rows), self._implied.by_size())
        families = [] if size == self._max_size else self._families(table, size)
        self._levels.append(Level(size, table, rows, prefix_projs, families))
        return self._levels[-1]

    def _families(self, table: sa.TableClause, size: int) -> list[Family]:
        """How many itemsets share each prefix, which bounds every later level."""
        *prefix, _ = tag_columns(table, size)
        members = sa.select(prefix[0], sa.func.count().label("n")).where(is_extended(table))
        sizes = members.group_by(*prefix).subquery()
        query = sa.select(*sizes.columns, sa.func.count()).where(sizes.c.n > 1)
        return [Family(*row) for row in self._engine.fetch(query.group_by(*sizes.columns))]

    @property
    def is_cut(self) -> bool:
        """Whether an implied itemset is over the size limit."""
        return self._max_size is not None and self._implied.largest() > self._max_size

    def lattice(self) -> Lattice:
        tags = self._memberships.tags
        names = sorted((tag.name for tag in tags), key=alphabetical)
        places = {name: place for place, name in enumerate(names)}
        place_of = np.array([places[tag.name] for tag in tags])
        singletons = np.array([(n, tag.num_projs) for n, tag in enumerate(tags)])
        implied = map(self._kinship.without_rows, self._implied.rows())
        found = [singletons, *(level.rows for level in self._levels), *implied]
        by_width = groupby(sorted(filter(len, found), key=_width), _width)
        layers = [np.concatenate(list(alike)) for _, alike in by_width]
        for rows in layers:
            rows[:, :-1] = place_of[rows[:, :-1]]
        return Lattice(self._memberships.num_projects, names, layers)


def _width(rows: Integers) -> int:
    return int(rows.shape[1])


class _Implied:
    """Itemsets that need no counting, after Borgelt's perfect extensions.

    When every project with some tags has one more, adding that one changes no count. So it joins
    no further candidate, and is added afterwards to every itemset that starts with those tags.
    """

    def __init__(self, max_size: int | None) -> None:
        self._max_size = max_size
        # {the tags of a counted itemset: (its count, and then the tags that add nothing to it)}
        self._extended: dict[tuple[int, ...], tuple[int, ...]] = {}

    def add(self, rows: Integers, perfect: Integers) -> None:
        extended = self._extended
        for *tags, last, n in perfect.tolist():
            prefix = tuple(tags)
            extended[prefix] = (*extended.get(prefix, (n,)), last)
        if extended:
            for *tags, n in rows.tolist():
                if inherited := extended.get(tuple(tags[:-1])):
                    extended[tuple(tags)] = (n, *inherited[1:])

    def largest(self) -> int:
        return max((len(tags) + len(more) - 1 for tags, more in self._extended.items()), default=0)

    def by_size(self) -> Counter[int]:
        """How many are known so far, which is all those up to the last level's size."""
        shapes = Counter((len(tags), len(more) - 1) for tags, more in self._extended.items())
        numbers = Counter[int]()
        for (size, spare), times in shapes.items():
            for added in self._additions(size, spare):
                numbers[size + added] += times * math.comb(spare, added)
        return numbers

    def rows(self) -> Iterator[Integers]:
        """Arrays of (tag1, …, num_projs), each of one size."""
        by_shape = defaultdict(list)
        for tags, more in self._extended.items():
            by_shape[len(tags), len(more) - 1].append(tags + more)
        for (size, spare), alike in by_shape.items():
            known, spares = np.array(alike), range(size + 1, size + 1 + spare)
            for added in self._additions(size, spare):
                columns = [(*range(size), *some, size) for some in combinations(spares, added)]
                yield known[:, columns].reshape(-1, size + added + 1)

    def _additions(self, size: int, spare: int) -> range:
        return range(1, min(spare, self._max_size - size if self._max_size else spare) + 1)
