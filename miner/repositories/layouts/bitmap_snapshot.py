"""A snapshot of bitmaps, for a source in which a few common tags make up most rows."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple, override

import sqlalchemy as sa

from miner.backends.engine import Engine
from miner.backends.sql import Expression, Query, integer, total
from miner.repositories.layouts.row_snapshot import RowSnapshot
from miner.repositories.layouts.snapshot import ProjectStatistics, Snapshot, upload_tags
from miner.sources.dictionary import Spelling, Tag

if TYPE_CHECKING:
    from miner.model.itemsets import Integers

# Spellings that are looked up in each block. For more, a scan of the table is quicker.
_MAX_LOOKUPS_PER_BLOCK = 500
# Project sizes are sampled in ranges of this many IDs, which hold whole blocks on every engine.
_IDS_PER_RANGE = 2048
_MAX_SAMPLED_RANGES = 3


class _IdRange(NamedTuple):
    first_id: int
    project_count: int
    row_count: int
    max_block_spellings: int
    block_count: int


class BitmapSnapshot(Snapshot):
    """`table` is (spelling, block, bits, num_rows), with `key` as its index, if it has one.

    `rows` holds the same source where the engine has a copy anyway. No bitmap is then expanded.
    """

    has_bitmaps = True

    def __init__(
        self,
        engine: Engine,
        table: sa.FromClause,
        ids: sa.FromClause | None,
        key: Sequence[str],
        rows: RowSnapshot | None,
    ) -> None:
        super().__init__(engine, table, ids)
        self._key = key
        self._rows = rows
        self._id_ranges: list[_IdRange] = []
        self._untagged: Sequence[str] = ()

    def count_spellings(self) -> list[Spelling]:
        engine = self.engine
        columns = self.table.c
        project_count = total(engine.count_bits(columns.bits))
        query = sa.select(columns.spelling, total(columns.num_rows), project_count)
        query = query.group_by(columns.spelling)
        if engine.sorts_bits:
            query = engine.by_sorting(query)
        return [Spelling(*row) for row in engine.fetch(query)]

    @override
    def count_merged(self, tags: Mapping[int, Tag]) -> dict[int, int]:
        if not tags:
            return {}
        tag, project_count = self._count_by_block(self._join_tags(tags)).columns
        return dict(self.engine.fetch(sa.select(tag, total(project_count)).group_by(tag)))

    @override
    def select_rows(self) -> Query:
        if self._rows is not None:
            return self._rows.select_rows()
        return super().select_rows()

    @override
    def select_tag_rows(self, tags: Mapping[int, Tag]) -> Query:
        if self._rows is not None:
            return self._rows.select_tag_rows(tags)
        return super().select_tag_rows(tags)

    @override
    def select_tag_blocks(self, tags: Mapping[int, Tag]) -> Query:
        return self._join_tags(tags).add_columns(self.table.c.block, self.table.c.bits)

    @override
    def find_example_ids(self, spellings: Sequence[str]) -> list[str]:
        if self._rows is not None:
            return self._rows.find_example_ids(spellings)
        return super().find_example_ids(spellings)

    def _add_projects(self, labels: Query) -> Query:
        engine = self.engine
        (label,) = labels.selected_columns
        blocks = labels.with_only_columns(label.label("tag"), *self.table.c["block", "bits"])
        blocks = blocks.select_from(self.table)
        offsets = engine.unpack(engine.keep("blocks", blocks)).subquery()
        project = offsets.c.block * integer(2**engine.block_shift) + offsets.c.place
        project = sa.type_coerce(project, sa.BigInteger).label("project")
        return engine.in_order(sa.select(offsets.c.tag.label(label.name), project))

    @override
    def _measure_projects(self, condition: Expression) -> ProjectStatistics:
        engine = self.engine
        columns = self.table.c
        blocks = sa.select(
            columns.block,
            engine.count_bits(engine.merge(columns.bits)).label("project_count"),
            sa.func.sum(columns.num_rows).label("row_count"),
            sa.func.count().label("spelling_count"),
        )
        block, projects, rows, spellings = (
            blocks.where(condition).group_by(columns.block).subquery().columns
        )
        first_block = block - block % integer(self._blocks_per_range)
        first_id = first_block * integer(2**engine.block_shift)
        query = sa.select(
            first_id, total(projects), total(rows), sa.func.max(spellings), sa.func.count()
        )
        self._id_ranges = sorted(map(_IdRange._make, engine.fetch(query.group_by(first_id))))
        project_count = sum(id_range.project_count for id_range in self._id_ranges)
        block_count = sum(id_range.block_count for id_range in self._id_ranges)
        return ProjectStatistics(project_count, block_count << engine.block_shift)

    @override
    def count_projects(self, untagged: Sequence[str]) -> int:
        self._untagged = untagged
        return super().count_projects(untagged)

    @override
    def sample_project_sizes(self) -> list[Counter[int]]:
        self.get_statistics()
        samples = _choose_sample_ranges(self._id_ranges)
        first_ids = [first_id for sample in samples for first_id in sample]
        if self._rows is None:
            histograms = self._count_sizes_in_bitmaps(first_ids)
        else:
            histograms = self._count_sizes_in_rows(self._rows.table, first_ids)
        return [sum((histograms[first_id] for first_id in sample), Counter()) for sample in samples]

    def _count_sizes_in_bitmaps(self, first_ids: Sequence[int]) -> dict[int, Counter[int]]:
        """Return a histogram of spellings per project for each range, by its first ID."""
        import numpy as np  # a run imports it while the source is read

        table = self.table
        first_blocks = [first_id >> self.engine.block_shift for first_id in first_ids]
        is_sampled = _is_in_ranges(table.c.block, first_blocks, self._blocks_per_range)
        query = sa.select(integer(0).label("tag"), table.c.block, table.c.bits)
        memberships = self._fetch_set_bits(query.where(is_sampled, self._is_tagged(table)))
        project_ids, sizes = np.unique(memberships[:, 1], return_counts=True)
        range_ids = project_ids - project_ids % _IDS_PER_RANGE
        return {first_id: Counter(sizes[range_ids == first_id].tolist()) for first_id in first_ids}

    def _count_sizes_in_rows(
        self, table: sa.FromClause, first_ids: Sequence[int]
    ) -> dict[int, Counter[int]]:
        """Return what `_count_sizes_in_bitmaps` does, which is quicker from a copy of the rows."""
        is_sampled = _is_in_ranges(table.c.project, first_ids, _IDS_PER_RANGE)
        sizes = sa.select(table.c.project, sa.func.count(table.c.spelling.distinct()).label("size"))
        sizes = sizes.where(is_sampled, self._is_tagged(table)).group_by(table.c.project)
        project, size = sizes.subquery().columns
        range_id = project - sa.type_coerce(project, sa.BigInteger) % integer(_IDS_PER_RANGE)
        query = sa.select(range_id, size, sa.func.count()).group_by(range_id, size)
        histograms = {first_id: Counter[int]() for first_id in first_ids}
        for first_id, spelling_count, project_count in self.engine.fetch(query):
            histograms[first_id][spelling_count] = project_count
        return histograms

    def _is_tagged(self, table: sa.FromClause) -> Expression:
        return ~self.is_among(table, self._untagged) if self._untagged else sa.true()

    @property
    def _blocks_per_range(self) -> int:
        return _IDS_PER_RANGE >> self.engine.block_shift

    def _count_by_block(self, rows: Query) -> sa.Subquery:
        """Group `rows` by its columns and by block, and add each group's number of projects."""
        project_count = self.engine.count_bits(self.engine.merge(self.table.c.bits))
        counted = rows.add_columns(project_count.label("project_count"))
        return counted.group_by(*rows.selected_columns, self.table.c.block).subquery()

    @override
    def _select_memberships(self, tags: Mapping[int, Tag]) -> Query:
        if self._rows is not None:
            return self.select_tag_rows(tags)
        return self.select_tag_blocks(tags)

    @override
    def _fetch_memberships(self, query: Query) -> Integers:
        if self._rows is not None:
            return super()._fetch_memberships(query)
        return self._fetch_set_bits(query)

    def _fetch_set_bits(self, query: Query) -> Integers:
        """Fetch (tag, block, bits), and return an array of (tag, project)."""
        import numpy as np  # a run imports it while the source is read

        engine = self.engine
        rows = engine.fetch(query)
        tag_ids = np.array([tag_id for tag_id, _, _ in rows], np.int64)
        blocks = np.array([block for _, block, _ in rows], np.int64)
        octets = np.frombuffer(b"".join(engine.as_bytes(bits) for _, _, bits in rows), np.uint8)
        # Most bytes are zero, so only the others are expanded into bits.
        nonzero_octets = np.flatnonzero(octets)
        set_bits = np.flatnonzero(np.unpackbits(octets[nonzero_octets], bitorder="little"))
        positions = nonzero_octets[set_bits >> 3] * 8 + (set_bits & 7)
        row_indexes, bit_offsets = np.divmod(positions, 2**engine.block_shift)
        project_ids = (blocks[row_indexes] << engine.block_shift) + bit_offsets
        return np.column_stack([tag_ids[row_indexes], project_ids])

    @override
    def _join_tags(self, tags: Mapping[int, Tag]) -> Query:
        table = self.table
        spelling_count = sum(len(tag.spellings) for tag in tags.values())
        is_spelling_first = bool(self._key) and self._key[0] == "spelling"
        if not is_spelling_first and not (self._key and spelling_count <= _MAX_LOOKUPS_PER_BLOCK):
            return super()._join_tags(tags)
        dictionary = upload_tags(self.engine, table.c.spelling, tags)
        matches = dictionary.c.spelling == table.c.spelling
        if is_spelling_first:
            joined = dictionary.join(table, matches)
        else:
            lookups = self._used_blocks.join(dictionary, sa.true())
            joined = lookups.join(table, matches & (table.c.block == self._used_blocks.c.block))
        return self.engine.in_order(sa.select(dictionary.c.tag).select_from(joined))

    @cached_property
    def _used_blocks(self) -> sa.TableClause:
        return self.engine.keep("used", sa.select(self.table.c.block).distinct(), ["block"])


def _is_in_ranges(column: Expression, starts: Sequence[int], length: int) -> Expression:
    return sa.or_(
        *(column.between(integer(start), integer(start + length - 1)) for start in starts)
    )


def _choose_sample_ranges(id_ranges: Sequence[_IdRange]) -> list[list[int]]:
    """Return the first IDs of the ranges of each of `sample_project_sizes`' histograms."""
    if len(id_ranges) <= _MAX_SAMPLED_RANGES:
        return [[id_range.first_id for id_range in id_ranges]]
    # The typical range holds the median project, with the ranges in order of mean project size.
    by_mean_size = sorted(id_ranges, key=lambda each: each.row_count / each.project_count)
    cumulative_counts = list(accumulate(id_range.project_count for id_range in by_mean_size))
    typical = by_mean_size[bisect_left(cumulative_counts, cumulative_counts[-1] / 2)]
    extremes = {
        max(id_ranges, key=lambda each: each.row_count),
        max(id_ranges, key=lambda each: each.max_block_spellings),
    }
    return [[typical.first_id], [id_range.first_id for id_range in extremes - {typical}]]
