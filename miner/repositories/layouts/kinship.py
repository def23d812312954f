"""No itemset holds a tag with its own ancestor."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import sqlalchemy as sa

from miner.backends import Engine
from miner.backends.sql import Query, integer
from miner.model.itemsets import Integers
from miner.sources.dictionary import Tag


class Kinship:
    """The pairs of a tag and its ancestor. A tag's id is its place in `tags`."""

    def __init__(self, tags: Sequence[Tag]) -> None:
        ids, self._width = {tag.name: n for n, tag in enumerate(tags)}, len(tags)
        pairs = ((n, ids[a]) for n, tag in enumerate(tags) for a in tag.ancestors if a in ids)
        self._keys = sorted(min(pair) * self._width + max(pair) for pair in pairs)

    def without_pairs(self, engine: Engine, pairs: Query) -> Query:
        """No larger candidate then has one either, since its subsets must all be frequent."""
        if not self._keys:
            return pairs
        kin = engine.upload("kin", {"pair": sa.BigInteger()}, zip(self._keys), ["pair"])
        found = engine.in_order(pairs).subquery()
        key = sa.cast(found.c.tag1, sa.BigInteger) * integer(self._width) + found.c.tag2
        joined = found.outerjoin(kin, kin.c.pair == key)
        return sa.select(found).select_from(joined).where(kin.c.pair.is_(None))

    def without_rows(self, rows: Integers) -> Integers:
        """Of (tag1, …, num_projs), for the itemsets that were implied and never candidates."""
        if not self._keys:
            return rows
        has_kin = np.zeros(len(rows), bool)
        for low, high in combinations(np.sort(rows[:, :-1]).T, 2):
            has_kin |= np.isin(low * self._width + high, self._keys)
        return rows[~has_kin]
