"""Find, filter and sort the stored itemsets."""

from collections.abc import Iterable, Iterator
from itertools import islice

import orjson
import sqlalchemy as sa

from miner.backends.sql import Query
from miner.model.quantities import least_count, parse_share
from miner.model.tags import alphabetical, as_json, as_tags
from miner.rules.filters import ItemsetFilter
from miner.rules.rule import FrequentItemset
from miner.store.current import Current, frequent_tags
from miner.store.job import Store


def select_itemsets(
    store: Store, current: Current, wanted: ItemsetFilter
) -> Iterator[FrequentItemset]:
    """Stream the itemsets. Read them to the end before the store is used again."""
    itemsets = store.tables.tag_itemsets.c
    names = "tags", "num_projs", "support", "is_closed", "is_maximal"
    query: Query = sa.select(*(itemsets[name] for name in names))
    if wanted.sort != "tags":
        key = itemsets.size if wanted.sort == "size" else itemsets.num_projs
        query = query.order_by(key if wanted.ascending else key.desc())
    query = query.order_by(itemsets.itemset_id)
    if wanted.size:
        query = query.where(itemsets.size == wanted.size)
    if wanted.min_support is not None:
        support = parse_share(wanted.min_support, "--min-support", allow_zero=True)
        query = query.where(itemsets.num_projs >= least_count(support, current.num_projects))
    if wanted.closed:
        query = query.where(itemsets.is_closed)
    if wanted.maximal:
        query = query.where(itemsets.is_maximal)

    tag_groups: list[set[str]] = []  # an itemset needs a tag from each
    if words := as_tags(wanted.tags):
        vocabulary = frequent_tags(store, current)
        tag_groups = [set(vocabulary.require_matching(w, "the frequent tags")) for w in words]
        # The search in the JSON only narrows the rows: it can match across two tags.
        for tag, *alternatives in tag_groups:
            if not alternatives:
                quoted = as_json((tag,))[1:-1]
                query = query.where(itemsets.tags.contains(quoted, autoescape=True))
    elif wanted.top:
        query = query.limit(wanted.top)
    found = (
        FrequentItemset(tuple(orjson.loads(row[0])), *row[1:])
        for row in store.database.stream(query)
    )
    matches = (
        itemset
        for itemset in found
        if not any(group.isdisjoint(itemset.tags) for group in tag_groups)
    )
    yield from islice(matches, wanted.top)


def read_count(store: Store, tags: Iterable[str]) -> int | None:
    """The stored count of one itemset, if it is frequent."""
    names, tables = sorted(tags, key=alphabetical), store.tables
    if len(names) > len(tables.by_size):
        table, matches = tables.tag_itemsets, [tables.tag_itemsets.c.tags == as_json(names)]
    else:
        table = tables.by_size[len(names) - 1]
        matches = [column == name for column, name in zip(table.columns, names, strict=False)]
    count: int | None = store.database.scalar(sa.select(table.c.num_projs).where(*matches))
    return count


def count_results(store: Store) -> tuple[int, int]:
    """How many itemsets and rules are stored."""
    rows = sa.select(sa.func.count()).select_from
    count, tables = store.database.scalar, store.tables
    return count(rows(tables.tag_itemsets)), count(rows(tables.tag_rules))
