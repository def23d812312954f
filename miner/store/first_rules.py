"""Narrow a query of rules to its first few, so that the text of all the others is not read."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any

import sqlalchemy as sa

from miner.backends.sql import Expression, Query, integer
from miner.store.job import Store
from miner.store.schema import RULE_COUNTS

_MOST_LISTED = 1000
_MOST_LOOKED_UP = 5000  # a scan of a million rules takes as long as 200,000 look-ups


def in_order(query: Query, key: Expression, is_rising: bool) -> Query:
    """Ties go to the higher confidence, and then alphabetically, as itemset ids do."""
    rules = _rules(query)
    ties = rules.confidence.desc(), rules.antecedent_id, rules.consequent_id
    return query.order_by(None).order_by(key if is_rising else key.desc(), *ties)


def first_by_key(store: Store, query: Query, key: Expression, top: int, is_rising: bool) -> Query:
    if top > _MOST_LISTED:
        return query.limit(top)
    fetch, ids = store.database.fetch, _rules(query)["consequent_id", "antecedent_id"]
    narrow, found = query.with_only_columns(*ids).limit(top), []
    if key is store.tables.tag_rules.c.added_value:
        # Only the head of its index is tried: a filter may pass nothing for a long way.
        values = sa.select(key).order_by(key if is_rising else key.desc())
        if (edge := store.database.scalar(values.offset(_MOST_LOOKED_UP).limit(1))) is not None:
            found = fetch(narrow.where(key <= edge if is_rising else key >= edge))
        narrow = in_order(narrow, key + integer(0), is_rising)
    if len(found) < top:
        found = fetch(narrow)
    listed = (_is_among(column, {row[n] for row in found}) for n, column in enumerate(ids))
    return query.where(*listed).limit(top)


def first_by_test(
    store: Store,
    query: Query,
    value_of: Callable[..., float],
    tests: Sequence[Callable[..., bool]],
    top: int,
    is_rising: bool,
) -> Query:
    """For a value that only Python has. It and the tests take three counts, which rules share.

    The query, which is in order of confidence, keeps its first rules and a few others.
    """
    counts, sign = _rules(query)[RULE_COUNTS], 1 if is_rising else -1
    alike = query.with_only_columns(*counts, sa.func.count()).order_by(None).group_by(*counts)
    times = {row[:-1]: row[-1] for row in store.database.fetch(alike)}
    places = {
        three: (sign * value_of(*three), -three[0] / three[1])
        for three in times
        if all(passes(*three) for passes in tests)
    }
    ranked = sorted(places, key=places.__getitem__)
    enough = bisect_left(list(accumulate(times[three] for three in ranked)), top)
    if enough == len(ranked):
        return query
    last = places[ranked[enough]]
    digests = {_digest(*three) for three in ranked if places[three] <= last}
    # Any number may tie for the last place, but those come in their right order.
    others = (three for three in times if _digest(*three) in digests and places.get(three) != last)
    limit = top + sum(map(times.__getitem__, others))
    return query.where(_is_among(_digest(*counts), digests)).limit(limit)


def _digest(xy: Any, x: Any, y: Any) -> Any:
    """Not every database looks a row up quickly in a long list of rows."""
    return (xy * 10_007 + x) * 10_007 + y


def _is_among(value: Expression, numbers: Iterable[int]) -> Expression:
    return value.in_(list(map(integer, numbers)))  # SQLite binds only so many


def _rules(query: Query) -> sa.ColumnCollection[str, Any]:
    return query.get_final_froms()[0].c
