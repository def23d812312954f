"""Read stored rules and itemsets."""

from collections.abc import Iterable, Iterator
from typing import Any

from miner.api.records import Records
from miner.backends import Target
from miner.model.spec import DEFAULT_STORE
from miner.rules.filters import ItemsetFilter, RuleFilter
from miner.rules.measures import measure_names
from miner.rules.rule import ITEMSET_COLUMNS, FrequentItemset, Rule, rule_columns
from miner.rules.segment import segment_rule_columns
from miner.store.current import Current, open_results
from miner.store.itemsets import select_itemsets
from miner.store.rules import select_rules


def read_current(db: Target = DEFAULT_STORE, *, job: str | None = None) -> Current:
    """The run whose results are stored."""
    with open_results(db, job) as (_, current):
        return current


def iter_rules(
    db: Target = DEFAULT_STORE,
    *,
    job: str | None = None,
    run_id: int | None = None,
    **filters: Any,
) -> Iterator[Rule]:
    """As `read_rules`, in constant memory. The store stays open until the last rule."""
    wanted = RuleFilter.of(filters)
    with open_results(db, job, run_id) as (store, current):
        yield from select_rules(store, current, wanted)


def read_rules(
    db: Target = DEFAULT_STORE,
    *,
    job: str | None = None,
    run_id: int | None = None,
    measures: Iterable[str] = (),
    **filters: Any,
) -> Records[Rule]:
    """The stored rules, best first. With `run_id`, it is an error if they are another run's.

    The filters are the options of `miner rules`. `measures` adds columns to a frame of them.
    """
    rules, more = iter_rules(db, job=job, run_id=run_id, **filters), measure_names(measures)
    columns = rule_columns if filters.get("segment") is None else segment_rule_columns
    return Records(rules, columns(more), measures=more)


def iter_itemsets(
    db: Target = DEFAULT_STORE,
    *,
    job: str | None = None,
    run_id: int | None = None,
    **filters: Any,
) -> Iterator[FrequentItemset]:
    """As `read_itemsets`, in constant memory."""
    wanted = ItemsetFilter.of(filters)
    with open_results(db, job, run_id) as (store, current):
        yield from select_itemsets(store, current, wanted)


def read_itemsets(
    db: Target = DEFAULT_STORE,
    *,
    job: str | None = None,
    run_id: int | None = None,
    **filters: Any,
) -> Records[FrequentItemset]:
    """The stored itemsets, commonest first."""
    return Records(iter_itemsets(db, job=job, run_id=run_id, **filters), ITEMSET_COLUMNS)
