"""Filter and sort the stored rules, and keep their highlights."""

import math
import operator
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from heapq import nsmallest
from itertools import islice
from typing import Any

import orjson
import sqlalchemy as sa

from miner.backends.sql import Expression, Query, Row, integer
from miner.errors import InputError
from miner.model.quantities import parse_share
from miner.model.tags import Tags, Vocabulary, as_json, as_tags
from miner.rules.filters import RuleFilter
from miner.rules.highlights import highlights
from miner.rules.measures import MEASURES, magnitude
from miner.rules.rule import Rule
from miner.rules.segment import Sides, distinctive
from miner.rules.significance import SearchSpace, count_hypotheses, fisher_p, highest_passing
from miner.store import segments
from miner.store.current import Current, tag_counts
from miner.store.first_rules import first_by_key, first_by_test, in_order
from miner.store.job import Store
from miner.store.schema import RULE_COUNTS, RULE_MARKS, RULE_SIDES

_WITHIN = {"min": operator.ge, "max": operator.le}
type _Test = Callable[..., bool]  # of a rule's three counts
_INFINITE = 1e300  # MySQL has no infinity

magnitude.register(sa.ColumnElement, lambda value: sa.func.abs(value, type_=sa.Double))


@dataclass(frozen=True)
class _Stored:
    """The rules of the whole, or those of one segment."""

    rules: sa.FromClause
    sides: sa.Table
    num_projects: int
    as_rule: Callable[[Row], Rule]  # from the sides, the counts, the marks and `more`
    more: tuple[str, ...] = ()


def _stored(store: Store, n: int, word: object) -> _Stored:
    def as_rule(row: Row) -> Rule:
        left, right, xy, x, y, *marks = row
        return Rule(tuple(orjson.loads(left)), tuple(orjson.loads(right)), xy, x, y, n, *marks)

    tables = store.tables
    if word is None:
        return _Stored(tables.tag_rules, tables.tag_rule_sides, n, as_rule)
    segment, table = segments.find_segment(store, word), tables.tag_segment_rules
    rules = sa.select(table).where(table.c.segment_id == segment.segment_id, table.c.is_rule)
    own = segment.num_projects, partial(segments.as_rule, segment), segments.OTHERS
    return _Stored(rules.subquery(), tables.tag_segment_sides, *own)


def select_rules(store: Store, current: Current, wanted: RuleFilter) -> Iterator[Rule]:
    """Stream the rules. Read them to the end before the store is used again."""
    stored = _stored(store, current.num_projects, wanted.segment)
    columns, by_difference = stored.rules.c, wanted.distinctive and not wanted.sort
    if wanted.highlights or "improvement" in wanted.measures():
        _require_improvement(store, current)
    if wanted.significant and wanted.top and not wanted.highlights:
        # If the first rules pass the strictest correction, the others need no test.
        first = list(select_rules(store, current, replace(wanted, significant=False)))
        total = _count_hypotheses(store, current, wanted)
        alpha = parse_share(wanted.alpha, "--alpha")
        if all(rule.p_value(wanted.alternative) <= float(alpha) / total for rule in first):
            yield from first
            return
    # Highlights are chosen in their own order, and SQL has no p-value: Python then sorts.
    by = "improvement" if wanted.highlights else wanted.order.replace("p_value", "confidence")
    is_sorted = by == wanted.order and not (
        by_difference or (wanted.highlights and wanted.ascending)
    )
    key, is_rising = _measure(stored, by, is_key=True), is_sorted and wanted.ascending
    query: Query = sa.select(*columns[*RULE_SIDES, *RULE_COUNTS, *RULE_MARKS, *stored.more])
    query = in_order(query.where(*_conditions(store, stored, current, wanted)), key, is_rising)
    tests = list(_tests(store, stored, current, wanted))
    if wanted.top and not (wanted.highlights or wanted.distinctive):
        if wanted.order == "p_value":
            p = partial(fisher_p, n=stored.num_projects)
            query = first_by_test(store, query, p, tests, wanted.top, wanted.ascending)
        elif not tests:
            query = first_by_key(store, query, key, wanted.top, wanted.ascending)
    apart = _distinctive(store, current, wanted) if wanted.distinctive else None
    rules: Iterable[Rule] = (
        stored.as_rule(row)
        for row in store.database.stream(query)
        if not tests or all(passes(*row[2:5]) for passes in tests)
    )
    if apart is not None:
        rules = (rule for rule in rules if (rule.antecedent, rule.consequent) in apart)
    if wanted.highlights:
        then_tags = as_tags(wanted.then_tags) or current.record.spec.then_tags
        rules = highlights(rules, skips_none=bool(then_tags))
    if not is_sorted:
        measure, sign = wanted.order, 1 if wanted.ascending else -1

        def place(rule: Any) -> tuple[float, ...]:
            if by_difference:  # of equals, the rule that covers more projects says more
                return sign * abs(rule.difference), -rule.antecedent_projs
            return (sign * rule.measure(measure),)

        rules = nsmallest(wanted.top or sys.maxsize, rules, place)
    yield from islice(rules, wanted.top)


def _require_improvement(store: Store, current: Current) -> None:
    if store.database.fetch(sa.select(store.tables.tag_rules.c.improvement).limit(1)) == [(None,)]:
        raise InputError(
            f"An earlier version of miner stored run {current.run_id}, without improvements or "
            "highlights. Mine again to get them."
        )


def _measure(stored: _Stored, name: str, *, is_key: bool = False) -> Expression:
    """A key only sorts as the measure does."""
    columns, num_projects = stored.rules.c, stored.num_projects
    if (measure := MEASURES.get(name)) is None:
        return columns[name]
    if name in columns:
        return sa.func.coalesce(columns[name], _INFINITE) if measure.is_unbounded else columns[name]
    # As floats: integer products overflow, and MySQL's quotients keep four decimals.
    counts = (sa.cast(count, sa.Double) for count in (*columns[RULE_COUNTS], integer(num_projects)))
    above, below = measure.ratio(*counts)
    value = above.self_group().op("/", return_type=sa.Double)(sa.func.nullif(below, integer(0)))
    if measure.is_squared and not is_key:
        value = sa.case((above < 0, -1), else_=1) * sa.func.sqrt(sa.func.abs(value))
    indeterminate = _INFINITE if measure.indeterminate == math.inf else measure.indeterminate
    return sa.func.coalesce(value, sa.case((above != 0, _INFINITE), else_=indeterminate))


def _conditions(
    store: Store, stored: _Stored, current: Current, wanted: RuleFilter
) -> Iterator[Expression]:
    columns, sides = stored.rules.c, stored.sides.c

    @cache
    def known() -> Vocabulary:
        # A tag may be frequent in a segment alone.
        more = store.database.fetch(sa.select(sides.tag).distinct()) if stored.more else ()
        tags = dict.fromkeys([*tag_counts(store), *(tag for (tag,) in more)])
        return Vocabulary(tags, current.case_sensitive)

    def sides_with(words: Tags) -> Iterator[Query]:
        for word in as_tags(words):
            tags = known().require_matching(word, "the frequent tags")
            yield sa.select(sides.itemset_id).where(sides.tag.in_(tags))

    left, right = columns.antecedent_id, columns.consequent_id
    yield from map(left.in_, sides_with(wanted.if_tags))
    yield from map(right.in_, sides_with(wanted.then_tags))
    yield from (left.in_(ids) | right.in_(ids) for ids in sides_with(wanted.tags))
    yield from (left.not_in(ids) & right.not_in(ids) for ids in sides_with(wanted.exclude))
    for end, name, bound in wanted.bounds():
        if name != "p_value":
            yield _WITHIN[end](_measure(stored, name), bound)
    if wanted.highlights:
        yield columns.is_productive
    if wanted.size:
        yield columns.size == wanted.size
    if wanted.non_redundant:
        yield ~columns.is_redundant


def _tests(store: Store, stored: _Stored, current: Current, wanted: RuleFilter) -> Iterator[_Test]:
    """The filters that SQL cannot apply."""
    n = stored.num_projects
    if wanted.significant:
        yield _significance(store, stored, current, wanted)
    if bounds := [(_WITHIN[end], p) for end, name, p in wanted.bounds() if name == "p_value"]:
        yield cache(lambda xy, x, y: all(holds(fisher_p(xy, x, y, n), p) for holds, p in bounds))


def _count_hypotheses(store: Store, current: Current, rule_filter: RuleFilter) -> int:
    """Return the size of the run's search space, from the number of itemsets of each size."""

    def count_by_size(size: Expression) -> Counter[int]:
        query = sa.select(size, sa.func.count()).group_by(size)
        return Counter(dict(store.database.fetch(query)))

    tables = store.tables
    counts = count_by_size(tables.tag_itemsets.c.size)
    if rule_filter.segment is not None:
        # A segment's own itemsets are not stored. Estimate their number by the largest of the
        # whole's itemsets, the segments' rule sides and, for the largest size, 1.
        sides = sa.select(sa.func.count().label("size")).select_from(tables.tag_segment_sides)
        sides = sides.group_by(tables.tag_segment_sides.c.itemset_id)
        counts |= count_by_size(sides.subquery().c.size)
        max_size = store.database.scalar(sa.select(sa.func.max(tables.tag_segment_rules.c.size)))
        counts |= Counter(range(1, (max_size or 0) + 1))
    itemset_counts = [counts[size] for size in range(1, max(counts, default=0) + 1)]
    return count_hypotheses(itemset_counts, current.record.spec.max_consequent)


def _significance(store: Store, stored: _Stored, current: Current, wanted: RuleFilter) -> _Test:
    """Correct for the whole search space, so that no filter changes which rules pass."""

    @cache
    def p(xy: int, smaller: int, larger: int) -> float:
        return fisher_p(xy, smaller, larger, stored.num_projects, wanted.alternative)

    counts = [stored.rules.c[name] for name in RULE_COUNTS]
    alike = store.database.fetch(sa.select(*counts, sa.func.count()).group_by(*counts))
    alpha = float(parse_share(wanted.alpha, "--alpha"))
    min_count = current.min_count
    if wanted.segment is not None:
        min_count = segments.find_segment(store, wanted.segment).min_count
    search_space = SearchSpace(
        hypothesis_count=_count_hypotheses(store, current, wanted),
        rule_count=sum(times for *_, times in alike),
        min_count=min_count,
        min_confidence=current.record.spec.min_confidence,
    )

    @cache
    def compute_weighted_p_value(xy: int, x: int, y: int) -> float:
        p_value = p(xy, min(x, y), max(x, y))
        # No weight is high enough for a p-value above alpha to pass.
        if wanted.correction == "none" or p_value > alpha:
            return p_value
        return search_space.weight_p_value(p_value, x, y, stored.num_projects)

    tests = ((compute_weighted_p_value(xy, x, y), times) for xy, x, y, times in alike)
    highest = highest_passing(tests, alpha, wanted.correction, search_space.hypothesis_count)
    return lambda xy, x, y: compute_weighted_p_value(xy, x, y) <= highest


def _distinctive(store: Store, current: Current, wanted: RuleFilter) -> set[Sides]:
    segment = segments.find_segment(store, wanted.segment)
    rules = [rule for rule in segments.counted_in(store, segment) if rule.is_rule]
    min_confidence = current.record.spec.min_confidence
    alpha = float(parse_share(wanted.alpha, "--alpha"))
    return distinctive(rules, alpha, wanted.correction, segment.min_count, min_confidence)


def write_highlights(store: Store, rules: Iterable[Rule]) -> None:
    table = store.tables.tag_highlights
    rows = (
        rule.as_dict(["p_value"])
        | {"antecedent_tags": as_json(rule.antecedent), "consequent_tags": as_json(rule.consequent)}
        | {"position": position}
        for position, rule in enumerate(rules, 1)
    )
    store.database.insert(table, map(operator.itemgetter(*table.c.keys()), rows))
