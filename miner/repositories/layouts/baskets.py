"""The horizontal layout: the sorted tags of each project. It suits many rare tags.

An itemset is found by stepping through each basket, so the work follows the itemsets that the
projects have, and not the candidates that they might have.
"""

import math
from collections import Counter
from functools import cached_property

import sqlalchemy as sa

from miner.backends.engine import Hint
from miner.backends.sql import Expression, Query, integer, total, union_tables
from miner.repositories.layouts.level import tag_columns, tag_names
from miner.repositories.layouts.memberships import Layout, Matches, Memberships
from miner.repositories.layouts.steps import StepTable

# With fewer projects than this, an engine is told to share the baskets among its threads.
_FEW_PROJECTS = 250_000


class BasketLayout(Layout):
    """Rows of (basket, size, weight): `weight` projects have exactly these `size` tags.

    A project with fewer than two of the tags has no row.
    """

    def __init__(self, memberships: Memberships) -> None:
        self._memberships = memberships
        self._engine = memberships.engine
        max_size = _get_max_basket_size(memberships)
        self._codec = self._engine.create_basket_codec(len(memberships.tags), max_size)
        partitions = self._engine.partition_by_project(self._select_rows())
        self._baskets = union_tables([self._build_table(rows) for rows in partitions])

    def count_pair_occurrences(self) -> int:
        """Return the sum of the support counts of all pairs."""
        return sum(math.comb(size, 2) * count for size, count in self._size_counts.items())

    def match_pairs(self) -> Matches:
        joined, tags = self._join_subsets(2, {})
        group_count = min(math.comb(len(self._memberships.tags), 2), self.count_pair_occurrences())
        needs_sorting = group_count > self._engine.max_hashed_groups
        return Matches(joined, tags, total(self._baskets.c.weight), None, needs_sorting)

    def match_itemsets(self, itemsets: sa.FromClause, size: int, max_rows: int) -> Matches:
        table = self._build_lookup(sa.select(itemsets), size, max_rows)
        # A step whose tags so far start no itemset goes no further.
        lookups = {size: table}
        for prefix_size in range(2, size):
            prefixes = sa.select(*tag_columns(table, prefix_size)).distinct()
            lookups[prefix_size] = self._build_lookup(prefixes, prefix_size, max_rows)
        joined, _ = self._join_subsets(size, lookups)
        needs_sorting = max_rows > self._engine.max_hashed_groups
        project_count = total(self._baskets.c.weight)
        return Matches(joined, tag_columns(table, size), project_count, table, needs_sorting)

    def _join_subsets(
        self, size: int, lookups: dict[int, sa.TableClause]
    ) -> tuple[sa.FromClause, list[Expression]]:
        """Join each basket to its subsets of `size` tags, one tag at a time.

        A subset's first n tags must be in `lookups[n]`, if there is one.
        """
        baskets = self._baskets
        joined = baskets
        position: Expression = integer(0)
        tags: list[Expression] = []
        for index in range(size):
            # Leave a position for each of the later tags.
            last_step = baskets.c.size - position - integer(size - index - 1)
            if (steps := self._codec.generate_steps(last_step)) is not None:
                joined = joined.join(steps, sa.true())
            else:
                steps = self._step_table.get_reference(index)
                joined = joined.join(steps, self._step_table.build_condition(steps, last_step))
            position = position + steps.c.step if tags else steps.c.step
            tags.append(self._codec.get_tag(baskets.c.basket, position))
            if (lookup := lookups.get(len(tags))) is not None:
                pairs = zip(tag_columns(lookup, len(tags)), tags, strict=True)
                joined = joined.join(lookup, sa.and_(*(column == tag for column, tag in pairs)))
        return joined, tags

    @cached_property
    def _step_table(self) -> StepTable:
        return StepTable(self._engine, max(self._size_counts, default=0))

    @cached_property
    def _size_counts(self) -> dict[int, int]:
        """The number of projects with each number of tags."""
        columns = self._baskets.c
        query = sa.select(columns.size, total(columns.weight)).group_by(columns.size)
        return dict(self._engine.fetch(query))

    def _select_rows(self) -> Query:
        """Return a query of (tag, project), with the tag's segment if there are segments."""
        memberships = self._memberships
        rows = memberships.select_rows()
        if not memberships.is_segmented:
            return rows
        columns = dict.fromkeys(("tag", "segment"), sa.Integer())
        entries = [(tag_id, tag.segment) for tag_id, tag in enumerate(memberships.tags)]
        segments = self._engine.upload("segments", columns, entries, ["tag"], max_rows=len(entries))
        subquery = rows.subquery()
        joined = subquery.join(segments, segments.c.tag == subquery.c.tag)
        return self._engine.in_order(sa.select(subquery, segments.c.segment).select_from(joined))

    def _build_table(self, rows: Query) -> sa.TableClause:
        engine = self._engine
        memberships = self._memberships
        tag, *project_key = rows.subquery().columns
        may_repeat = any(tag.may_repeat for tag in memberships.tags)
        basket = self._codec.aggregate_tags(tag, may_repeat).label("basket")
        projects = sa.select(basket).group_by(*project_key).having(sa.func.count() > integer(1))
        (basket_column,) = engine.by_sorting(projects).subquery().columns
        size = sa.type_coerce(self._codec.count_tags(basket_column), sa.Integer).label("size")
        weight = sa.type_coerce(sa.func.count(), sa.Integer).label("weight")
        query = engine.by_sorting(sa.select(basket_column, size, weight).group_by(basket_column))
        hint = Hint.COSTLY if memberships.num_projects < _FEW_PROJECTS else Hint.NONE
        max_rows = min(memberships.num_projects, memberships.row_count // 2)
        return engine.keep("baskets", query, hint=hint, max_rows=max_rows)

    def _build_lookup(self, itemsets: Query, size: int, max_rows: int) -> sa.TableClause:
        query = self._engine.in_order(itemsets)
        key = tag_names(size)
        return self._engine.keep("lookup", query, key, hint=Hint.SMALL, max_rows=max_rows)


def _get_max_basket_size(memberships: Memberships) -> int:
    """Return an upper bound on the number of the tags that one project has."""
    tag_count = len(memberships.tags)
    size_counts = memberships.snapshot.get_statistics().size_counts
    if not size_counts:
        return tag_count
    tags_by_spelling = Counter(text for tag in memberships.tags for text in tag.spellings)
    return min(tag_count, max(size_counts) * max(tags_by_spelling.values(), default=1))
