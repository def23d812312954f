"""The source at one instant, in a working table. Every count derives from it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

import sqlalchemy as sa

from miner.backends.engine import Engine
from miner.backends.sql import Expression, Query, holds_integers, integer
from miner.model.tags import MAX_TAG_LENGTH
from miner.sources.dictionary import Spelling, Tag

if TYPE_CHECKING:
    from miner.model.itemsets import Integers

_MAX_EXAMPLES = 5
_MEMBERSHIPS_PER_BATCH = 500_000
# Bitmaps are indexed by the source's own IDs while at least this fraction of their range is used.
_MIN_ID_DENSITY = 1 / 8


@dataclass(frozen=True)
class ProjectStatistics:
    """What is known of a snapshot's projects.

    Attributes:
        project_count: The exact number of projects.
        bitmap_length: The number of bits that a bitmap of all projects takes.
        needs_renumbering: Whether the IDs are negative or too sparse to be bit offsets.
        size_counts: The number of projects with each number of rows, or None if the snapshot's
            form cannot tell without expanding its bitmaps.
    """

    project_count: int
    bitmap_length: int
    needs_renumbering: bool = False
    size_counts: Mapping[int, int] | None = None


class Snapshot(ABC):
    """Rows of (project, spelling), in one of several physical forms.

    Projects are integers. A row with no project or no tag has a blank or NULL spelling. In every
    method that takes `tags`, a tag's ID is its key or its index there.

    Attributes:
        table: The working table, with a column `spelling`.
        ids: (project, id), if the integers are not the source's own IDs and those were kept.
    """

    has_bitmaps = False

    def __init__(self, engine: Engine, table: sa.FromClause, ids: sa.FromClause | None) -> None:
        self.engine = engine
        self.table = table
        self.ids = ids
        self._statistics: ProjectStatistics | None = None

    @abstractmethod
    def count_spellings(self) -> list[Spelling]:
        """Return each distinct spelling, with its numbers of rows and of projects."""

    def count_projects(self, untagged: Sequence[str]) -> int:
        """Return the number of projects that have a spelling that is not in `untagged`."""
        condition: Expression = sa.true()
        if untagged:
            condition = ~self.is_among(self.table, untagged)
        self._statistics = self._measure_projects(condition)
        return self._statistics.project_count

    def get_statistics(self) -> ProjectStatistics:
        """Return what `count_projects` measured, calling it first if nothing has."""
        if self._statistics is None:
            self.count_projects([""])
        assert self._statistics is not None
        return self._statistics

    def sample_project_sizes(self) -> list[Counter[int]]:
        """Return histograms of the rows per project, without another pass over every row.

        The first is of typical projects. Any others are of the ranges of IDs that are most likely
        to hold very large projects.
        """
        return [Counter(self.get_statistics().size_counts)]

    def count_merged(self, tags: Mapping[int, Tag]) -> dict[int, int]:
        """Return, for each tag, the number of projects that have any of its spellings."""
        if not tags:
            return {}
        tag, project = self.select_tag_rows(tags).subquery().columns
        query = sa.select(tag, sa.func.count(project.distinct())).group_by(tag)
        return dict(self.engine.fetch(query))

    def select_rows(self) -> Query:
        """Return a query of (spelling, project). A row may be repeated."""
        return self._add_projects(sa.select(self.table.c.spelling))

    def select_tag_rows(self, tags: Mapping[int, Tag]) -> Query:
        """Return a query of (tag, project). A row is repeated only if its tag `may_repeat`."""
        return self._add_projects(self._join_tags(tags))

    def select_tag_blocks(self, tags: Mapping[int, Tag]) -> Query:
        """Return a query of (tag, block, bits), which may have several rows for a tag's block."""
        engine = self.engine
        project: Expression
        tag, project = self.select_tag_rows(tags).subquery().columns
        if self.get_statistics().needs_renumbering:
            numbered = sa.select(tag, engine.number_values(project).label("project"))
            tag, project = numbered.subquery().columns
        block = engine.block_of(project).label("block")
        bits = engine.pack(engine.place_of(project)).label("bits")
        blocks = engine.by_sorting(sa.select(tag, block, bits).group_by(tag, block))
        return sa.select(*blocks.subquery().columns)

    def iter_memberships(self, tags: Sequence[Tag]) -> Iterator[Integers]:
        """Yield the rows of `select_tag_rows` as arrays, for a few tags at a time."""
        rows = self._select_memberships(dict(enumerate(tags)))
        table = self.engine.keep("memberships", rows)
        for first_tag, last_tag in _split_into_batches(tags):
            is_in_batch = table.c.tag.between(integer(first_tag), integer(last_tag))
            yield self._fetch_memberships(sa.select(table).where(is_in_batch))
        self.engine.drop(table)

    def find_example_ids(self, spellings: Sequence[str]) -> list[str]:
        """Return the source's IDs of a few projects that have one of these invalid spellings."""
        table = self.table
        has_spelling = self.is_among(table, spellings)
        if "example" in table.c:
            query = sa.select(table.c.example).where(has_spelling, table.c.example.is_not(None))
        else:
            labels = sa.select(integer(0).label("tag")).select_from(table).where(has_spelling)
            query = self._select_source_ids(self._add_projects(labels).subquery())
        (source_id,) = query.subquery().columns
        first_ids = sa.select(source_id).distinct().order_by(source_id).limit(_MAX_EXAMPLES)
        return [str(project) for (project,) in self.engine.fetch(first_ids)]

    def is_among(self, rows: sa.FromClause, spellings: Sequence[str]) -> Expression:
        """Return the condition that `rows.spelling` is one of `spellings`. It is never NULL."""
        spelling = rows.c.spelling
        # A truncated spelling may end in half a character, and could not be sent back. It is too
        # long for a tag whatever its characters, as are all others of its length.
        max_bytes = 4 * MAX_TAG_LENGTH
        complete = [text for text in spellings if len(text.encode()) <= max_bytes]
        non_blank = [(text, 0) for text in complete if text]
        conditions: list[Expression] = [spelling.is_(None)]
        if "" in complete and not holds_integers(spelling):
            conditions.append(spelling == sa.literal_column("''"))
        if non_blank:
            dictionary = _upload_dictionary(self.engine, spelling, non_blank)
            conditions.append(spelling.in_(sa.select(dictionary.c.spelling)))
        if len(complete) < len(spellings):
            conditions.append(is_longer_than(spelling, max_bytes))
        return sa.or_(*conditions)

    @abstractmethod
    def _add_projects(self, labels: Query) -> Query:
        """Extend `labels`, a query of one column over `table`, to rows of (label, project)."""

    def _measure_projects(self, condition: Expression) -> ProjectStatistics:
        """Measure the projects of the rows of `table` that pass `condition`."""
        labels = sa.select(integer(0).label("tag")).select_from(self.table).where(condition)
        size_counts: dict[int, int] = {}
        extreme_ids = []
        for rows in self.engine.partition_by_project(self._add_projects(labels)):
            project = rows.subquery().c.project
            sizes = sa.select(project, sa.func.count().label("size")).group_by(project)
            project, size = self.engine.by_sorting(sizes).subquery().columns
            query = sa.select(size, sa.func.count(), sa.func.min(project), sa.func.max(project))
            for row_count, project_count, *id_range in self.engine.fetch(query.group_by(size)):
                size_counts[row_count] = size_counts.get(row_count, 0) + project_count
                extreme_ids += id_range
        project_count = sum(size_counts.values())
        lowest_id = min(extreme_ids, default=0)
        id_span = max(extreme_ids, default=0) - lowest_id + 1
        if lowest_id < 0 or project_count < _MIN_ID_DENSITY * id_span:
            return ProjectStatistics(project_count, project_count, True, size_counts)
        return ProjectStatistics(project_count, id_span, False, size_counts)

    def _select_memberships(self, tags: Mapping[int, Tag]) -> Query:
        """Return a query of the projects of `tags`, in the form that is quickest to fetch."""
        return self.select_tag_rows(tags)

    def _fetch_memberships(self, query: Query) -> Integers:
        """Return rows of `_select_memberships` as an array of (tag, project)."""
        return self.engine.fetch_integers(query)

    def _join_tags(self, tags: Mapping[int, Tag]) -> Query:
        """Return a query of the `tag` of each row of `table`. A spelling may have several."""
        dictionary = upload_tags(self.engine, self.table.c.spelling, tags)
        joined = self.table.join(dictionary, dictionary.c.spelling == self.table.c.spelling)
        return self.engine.in_order(sa.select(dictionary.c.tag).select_from(joined))

    def _select_source_ids(self, rows: sa.Subquery) -> Query:
        """Return a query of the source's ID of each row's `project`, as text."""
        engine = self.engine
        if self.ids is None:
            return sa.select(sa.cast(rows.c.project, engine.text_type).label("id"))
        joined = rows.join(self.ids, self.ids.c.project == rows.c.project)
        source_id = engine.as_text(self.ids.c.id).label("id")
        return engine.in_order(sa.select(source_id).select_from(joined))


def upload_tags(engine: Engine, spelling: Expression, tags: Mapping[int, Tag]) -> sa.TableClause:
    """Upload (spelling, tag) for each spelling of `tags`, to be joined to the column `spelling`."""
    entries = ((text, tag_id) for tag_id, tag in tags.items() for text in tag.spellings)
    return _upload_dictionary(engine, spelling, entries)


def _upload_dictionary(
    engine: Engine, spelling: Expression, entries: Iterable[tuple[str, int]]
) -> sa.TableClause:
    """Upload (spelling, tag), with spellings of the type of the column `spelling`."""
    columns = {"spelling": engine.text_type, "tag": sa.Integer()}
    rows: Iterable[tuple[str | int, int]] = entries
    if holds_integers(spelling):
        columns["spelling"] = sa.BigInteger()
        rows = ((int(text), tag_id) for text, tag_id in entries)
    return engine.upload("dictionary", columns, rows, ["spelling", "tag"])


def is_longer_than(text: Expression, byte_count: int) -> Expression:
    return sa.func.bit_length(text) > integer(8 * byte_count)


def _split_into_batches(tags: Sequence[Tag]) -> Iterator[tuple[int, int]]:
    """Yield the first and last ID of each run of tags with about `_MEMBERSHIPS_PER_BATCH` rows."""
    batch_numbers = []
    row_count = 0
    for tag in tags:
        row_count += tag.num_projs
        batch_numbers.append(row_count // _MEMBERSHIPS_PER_BATCH)
    for _, batch in groupby(range(len(tags)), key=batch_numbers.__getitem__):
        tag_ids = list(batch)
        yield tag_ids[0], tag_ids[-1]
