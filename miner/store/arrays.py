"""Itemsets and rules between their arrays and their tables. Only publishing needs NumPy."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from itertools import chain, groupby
from typing import Any

import numpy as np
import orjson
import sqlalchemy as sa
from numpy.typing import NDArray

from miner.backends.database import BATCH_ROWS
from miner.backends.sql import Numbers, Row
from miner.model.itemsets import Integers, Lattice
from miner.model.tags import alphabetical
from miner.rules.generator import Rules
from miner.rules.measures import MEASURES, STORED
from miner.rules.segment import Segment
from miner.rules.segment_rules import SegmentRules
from miner.store.derived_rules import insert_rules
from miner.store.job import Store


def write_itemsets(store: Store, lattice: Lattice, is_complete: bool) -> None:
    """Replace the counts of sizes 1 to 3, and fill the cleared `tag_itemsets`."""
    layers = lattice.layers
    names = np.array(lattice.tags, object)
    key_ranks = _rank_by_code_point(lattice.tags)
    for index, table in enumerate(store.tables.by_size):
        rows: Iterable[Row] = ()
        if index < len(layers):
            layer = layers[index]
            # In primary key order, each insert appends to the table's B-tree.
            order = np.lexsort(key_ranks[layer.tags].T[::-1])
            rows = _iterate_rows([*names[layer.tags[order].T], layer.num_projs[order]])
        store.database.replace_rows(table, rows)

    flags = [lattice.column(each, int) for each in lattice.closed_and_maximal()]
    if not is_complete:  # the largest may have supersets that were not counted
        flags = [np.where(lattice.sizes < len(layers), each, np.array(None)) for each in flags]
    ids, counts = np.arange(1, lattice.size + 1), lattice.num_projs
    columns = [ids, lattice.sizes, lattice.json, counts, counts / lattice.num_projects, *flags]
    _insert(store, store.tables.tag_itemsets, columns)


def write_spellings(store: Store, spellings: Iterable[tuple[str, str]]) -> None:
    """Each is (spelling, tag)."""
    store.database.replace_rows(store.tables.tag_spellings, sorted(spellings))


def read_lattice(store: Store, num_projects: int, max_size: int) -> Lattice:
    """Read `tag_singletons`, `tag_pairs` and `tag_triples`, and any larger itemsets.

    `max_size` is the size of the largest stored itemset.
    """
    database = store.database
    tables = store.tables
    rows_by_size = [list(database.stream_unordered(sa.select(table))) for table in tables.by_size]
    tags = sorted((tag for tag, _ in rows_by_size[0]), key=alphabetical)
    place = {tag: n for n, tag in enumerate(tags)}.__getitem__

    def layer(rows: Iterable[Sequence[Any]]) -> NDArray[Any]:
        *columns, num_projs = zip(*rows, strict=True)
        return np.column_stack([*(list(map(place, column)) for column in columns), num_projs])

    found = [layer(rows) for rows in rows_by_size if rows]
    if max_size > len(tables.by_size):
        itemsets = tables.tag_itemsets.c
        larger = sa.select(itemsets.tags, itemsets.num_projs).where(itemsets.size > 3)
        listed = ((*orjson.loads(text), n) for text, n in database.stream(larger.order_by("size")))
        found += (layer(alike) for _, alike in groupby(listed, len))
    return Lattice(num_projects, tags, found)


def write_rules(store: Store, rules: Rules) -> None:
    """Write `tag_rules` and `tag_rule_sides`. `tag_itemsets` must be written already."""
    lattice = rules.lattice
    columns = {
        "antecedent_id": rules.antecedents + 1,
        "consequent_id": rules.consequents + 1,
        "num_projs": rules.num_projs,
        "is_redundant": rules.is_redundant,
        "improvement": rules.improvement,
        "is_productive": rules.is_productive,
    }
    # The stores have no common function that decodes a JSON escape sequence.
    has_escape = np.array(["\\" in text for text in lattice.json.tolist()], bool)
    is_escaped = has_escape[rules.antecedents] | has_escape[rules.consequents]
    if not is_escaped.all():
        derivable = {name: column[~is_escaped] for name, column in columns.items()}
        insert_rules(store, derivable, lattice.num_projects)
    if is_escaped.any():
        escaped = {name: column[is_escaped] for name, column in columns.items()}
        _insert_complete_rules(store, escaped, lattice)
    _write_sides(store, store.tables.tag_rule_sides, lattice, *rules.sides())


def _insert_complete_rules(store: Store, columns: dict[str, Numbers], lattice: Lattice) -> None:
    """Insert the same rows as `insert_rules`, but compute and send every column."""
    left = columns["antecedent_id"] - 1
    right = columns["consequent_id"] - 1
    counts = columns["num_projs"], lattice.num_projs[left], lattice.num_projs[right]
    names = lattice.readable()
    complete = columns | {
        "antecedent": names[left],
        "consequent": names[right],
        "antecedent_tags": lattice.json[left],
        "consequent_tags": lattice.json[right],
        "size": lattice.sizes[left] + lattice.sizes[right],
        "antecedent_projs": counts[1],
        "consequent_projs": counts[2],
        **{name: _measured(name, *counts, lattice.num_projects) for name in STORED},
    }
    table = store.tables.tag_rules
    _insert(store, table, [complete[column.name] for column in table.c])


def write_segments(store: Store, rules: SegmentRules) -> None:
    counts, lattice, tables = rules.counts, rules.counts.lattice, store.tables
    store.database.insert(tables.tag_segments, map(astuple, rules.segments()))
    left, right, both = rules.antecedents, rules.consequents, rules.itemsets
    texts = (each[side] for each in (lattice.readable(), lattice.json) for side in (left, right))
    sides = *texts, lattice.sizes[both], left + 1, right + 1

    def rows(segment: Segment) -> Iterator[Row]:
        n = segment.segment_id - 1
        (xy, x, y), (held, own) = counts.counts[n][[both, left, right]], rules.own[n]
        marks = np.full((4, len(both)), None)
        marks[0], marks[0, held] = False, True
        marks[1, held], marks[2, held], marks[3, held] = (
            own.is_redundant,
            own.improvement,
            own.is_productive,
        )
        columns = [
            *(np.full(len(both), each, object) for each in (segment.segment_id, segment.name)),
            *(*sides, xy, x, y),
            *(_measured(name, xy, x, y, segment.num_projects) for name in STORED[:3]),
            *(*counts.others[n][[both, left]], xy >= segment.min_count, *marks),
        ]
        return _iterate_rows(columns)

    store.database.insert(
        tables.tag_segment_rules, chain.from_iterable(map(rows, rules.segments()))
    )
    _write_sides(store, tables.tag_segment_sides, lattice, *rules.sides())


def _write_sides(
    store: Store, table: sa.Table, lattice: Lattice, tags: Integers, places: Integers
) -> None:
    names = np.array(lattice.tags, object)
    order = np.lexsort((places, _rank_by_code_point(lattice.tags)[tags]))
    _insert(store, table, [names[tags[order]], places[order] + 1])


def _measured(name: str, *counts: Any) -> NDArray[Any]:
    """Infinity, and a share of nothing, are stored as NULL."""
    above, below = MEASURES[name].ratio(*counts)
    values: NDArray[Any] = above / np.maximum(below, 1)
    return values if np.all(below) else np.where(below, values, np.array(None))


def _rank_by_code_point(tags: list[str]) -> Integers:
    """Return the position of each tag in the order of the stores' indexes."""
    return np.argsort(np.array(sorted(range(len(tags)), key=tags.__getitem__), int))


def _insert(store: Store, table: sa.Table, columns: Sequence[NDArray[Any]]) -> None:
    store.database.insert(table, _iterate_rows(columns))


def _iterate_rows(columns: Sequence[NDArray[Any]]) -> Iterator[Row]:
    """Convert one batch at a time to Python values, to bound memory."""
    batches = (
        zip(*(column[start : start + BATCH_ROWS].tolist() for column in columns), strict=True)
        for start in range(0, len(columns[0]), BATCH_ROWS)
    )
    return chain.from_iterable(batches)
