"""The number of distinct tags of each project, and the rows of the projects above a size."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from miner.backends.engine import Engine
from miner.backends.sql import Expression, Query, integer, union_tables
from miner.repositories.layouts.read import take_snapshot
from miner.repositories.layouts.snapshot import Snapshot, upload_tags
from miner.sources.base import SourceRows
from miner.sources.dictionary import Tag
from miner.sources.segments import Segmented


class ProjectSizes:
    """A working table of (project, size), or of (project, segment, size)."""

    def __init__(self, engine: Engine, rows: Query, tags: Sequence[Tag]) -> None:
        """`rows` is (tag, project) or (tag, project, segment), with IDs that index `tags`."""
        self._engine = engine
        self._key = rows.selected_columns.keys()[1:]
        may_repeat = any(tag.may_repeat for tag in tags)
        tables = []
        for partition in engine.partition_by_project(rows):
            tag, *key = partition.subquery().columns
            size = sa.func.count(tag.distinct()) if may_repeat else sa.func.count()
            query = sa.select(*key, sa.type_coerce(size, sa.Integer).label("size")).group_by(*key)
            tables.append(engine.keep("sizes", engine.in_order(engine.by_sorting(query))))
        self._table = union_tables(tables)

    def count_by_size(self) -> Counter[int]:
        """Return the number of projects of each size."""
        size = self._table.c.size
        return Counter(dict(self._engine.fetch(sa.select(size, sa.func.count()).group_by(size))))

    def count_by_segment_and_size(self) -> dict[int, Counter[int]]:
        """Return, for each segment that has a project, the number of projects of each size."""
        columns = self._table.c["segment", "size"]
        query = sa.select(*columns, sa.func.count()).group_by(*columns)
        histograms: dict[int, Counter[int]] = {}
        for segment, size, project_count in self._engine.fetch(query):
            histograms.setdefault(segment, Counter())[size] = project_count
        return histograms

    def find_larger(self, max_size: int) -> sa.TableClause:
        """Return a table of the keys of the projects with more than `max_size` tags."""
        return self._copy_matching_keys(self._table.c.size > integer(max_size))

    def find_larger_by_segment(self, max_sizes: dict[int, int]) -> sa.TableClause:
        """Like `find_larger`, with a size for each segment. Other segments are left out."""
        cases = [
            (self._table.c.segment == integer(segment), integer(max_size))
            for segment, max_size in max_sizes.items()
        ]
        return self._copy_matching_keys(self._table.c.size > sa.case(*cases))

    def _copy_matching_keys(self, condition: Expression) -> sa.TableClause:
        query = sa.select(*(self._table.c[name] for name in self._key)).where(condition)
        return self._engine.keep("large", query, self._key)


def measure_projects(snapshot: Snapshot, tags: Sequence[Tag]) -> ProjectSizes:
    """`tags` are all tags of `snapshot`, without ancestors."""
    return ProjectSizes(snapshot.engine, snapshot.select_tag_rows(dict(enumerate(tags))), tags)


def measure_segmented_projects(
    engine: Engine, segmented: Segmented, tags: Sequence[Tag], *, by_segment: bool
) -> ProjectSizes:
    """With `by_segment`, a project has a size in each segment, from its rows in that segment."""
    rows = segmented.rows
    dictionary = upload_tags(engine, rows.c.spelling, dict(enumerate(tags)))
    query = sa.select(dictionary.c.tag, rows.c.project)
    if by_segment:
        query = query.add_columns(rows.c.segment)
    joined = rows.join(dictionary, dictionary.c.spelling == rows.c.spelling)
    return ProjectSizes(engine, engine.in_order(query.select_from(joined)), tags)


def copy_rows_within(engine: Engine, rows: Query, projects: sa.TableClause) -> sa.TableClause:
    """Return a table of the `rows` that match a row of `projects` in all of its columns."""
    subquery = rows.subquery()
    joined = subquery.join(projects, _build_key_condition(subquery, projects))
    return engine.keep("within", engine.in_order(sa.select(subquery).select_from(joined)))


def exclude_from_snapshot(snapshot: Snapshot, projects: sa.TableClause) -> Snapshot:
    """Return a snapshot without `projects`. The other projects keep their IDs."""
    table = _copy_rows_outside(snapshot.engine, snapshot.select_rows().subquery(), projects)
    rows = SourceRows(sa.select(table.c.project, table.c.spelling), "")
    remaining = take_snapshot(snapshot.engine, rows)
    remaining.ids = snapshot.ids
    return remaining


def exclude_from_segments(
    engine: Engine, segmented: Segmented, projects: sa.TableClause
) -> Segmented:
    table = _copy_rows_outside(engine, segmented.rows, projects)
    return replace(segmented, rows=sa.select(table).subquery())


def _copy_rows_outside(
    engine: Engine, rows: sa.Subquery, projects: sa.TableClause
) -> sa.TableClause:
    joined = rows.outerjoin(projects, _build_key_condition(rows, projects))
    is_outside = rows.c.project.is_not(None) & projects.c.project.is_(None)
    query = sa.select(rows).select_from(joined).where(is_outside)
    return engine.keep("outside", engine.in_order(query))


def _build_key_condition(rows: sa.Subquery, projects: sa.TableClause) -> Expression:
    return sa.and_(*(key == rows.c[key.name] for key in projects.columns))
