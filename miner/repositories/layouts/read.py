"""Read a source into the form of snapshot that suits it, in one statement."""

from collections.abc import Callable

import sqlalchemy as sa

from miner.backends.engine import Engine, Hint
from miner.backends.sql import Expression, Query, holds_integers, integer
from miner.model.tags import MAX_TAG_LENGTH
from miner.repositories.layouts.bitmap_snapshot import BitmapSnapshot
from miner.repositories.layouts.list_snapshot import ListSnapshot
from miner.repositories.layouts.row_snapshot import RowSnapshot
from miner.repositories.layouts.snapshot import Snapshot, is_longer_than
from miner.sources.base import SourceRows

_SAMPLE_ROWS = 8192
_SAMPLE_BLOCK_IDS = 2048
# Bitmaps repay their size if a spelling has this many rows, on average, among 2,048 adjacent IDs.
_MIN_ROWS_PER_BLOCK = 5


def take_snapshot(engine: Engine, source: SourceRows, *, keep_ids: bool = False) -> Snapshot:
    """Read `source` once. With `keep_ids`, projects with text IDs can be named again."""
    rows = source.query
    ids = None
    hint = Hint.USERS_SQL if source.is_live else Hint.NONE
    # Whether `rows` is a plain scan of a working table, and so can be run again cheaply.
    is_stored = not source.is_live
    if not holds_integers(rows.selected_columns[0]):
        if keep_ids or engine.numbers_by_join:
            rows = _blank_missing_values(engine, rows)
            if source.is_live:
                rows = sa.select(engine.keep("source", rows, hint=hint))
            rows, ids = _number_projects_by_join(engine, rows.subquery())
            hint = Hint.NONE
        else:
            rows = _number_projects_by_rank(engine, rows)
        is_stored = False

    if source.sample is not None and is_dense(engine, source.sample):
        return _pack_bitmaps(engine, rows, hint, ids, None)
    if is_stored:
        snapshot = RowSnapshot(engine, _blank_missing_values(engine, rows).subquery(), ids)
    elif engine.posting_lists is not None:
        return _pack_lists(engine, rows, hint, ids)
    else:
        snapshot = _copy_rows(engine, rows, hint, ids)
    rows = sa.select(snapshot.table.c.project, snapshot.table.c.spelling)
    # Without repeats, rows are counted sooner than all of them could be packed.
    if source.sample is None and not snapshot.is_known_unique and is_dense(engine, rows):
        return _pack_bitmaps(engine, rows, Hint.NONE, ids, snapshot)
    return snapshot


def take_derived_snapshot(engine: Engine, rows: Query, *, is_dense: bool) -> Snapshot:
    """Take a snapshot of `rows`, a join of working tables whose density the caller knows."""
    if is_dense:
        snapshot = RowSnapshot(engine, rows.subquery(), None)
        return _pack_bitmaps(engine, rows, Hint.NONE, None, snapshot)
    if engine.posting_lists is not None:
        return _pack_lists(engine, rows, Hint.NONE, None)
    return _copy_rows(engine, rows, Hint.NONE, None)


def is_dense(engine: Engine, rows: Query) -> bool:
    """Estimate from the lowest IDs of (project, spelling) whether bitmaps would be well filled."""
    project, spelling = rows.subquery().columns
    first_rows = sa.select(project, spelling).where(project.is_not(None)).order_by(project)
    project, spelling = first_rows.limit(_SAMPLE_ROWS).subquery().columns
    block = project - sa.type_coerce(project, sa.BigInteger) % integer(_SAMPLE_BLOCK_IDS)
    blocks = sa.select(sa.func.count().label("row_count"), sa.func.min(project).label("project"))
    row_counts, lowest_ids = blocks.group_by(block, spelling).subquery().columns
    query = sa.select(sa.func.sum(row_counts), sa.func.count(), sa.func.min(lowest_ids))
    ((row_count, block_count, lowest_id),) = engine.fetch(query)
    return bool(block_count and lowest_id >= 0 and row_count >= _MIN_ROWS_PER_BLOCK * block_count)


def _copy_rows(engine: Engine, rows: Query, hint: Hint, ids: sa.FromClause | None) -> RowSnapshot:
    table = engine.keep("rows", _blank_missing_values(engine, rows), hint=hint)
    return RowSnapshot(engine, table, ids)


def _pack_bitmaps(
    engine: Engine, rows: Query, hint: Hint, ids: sa.FromClause | None, copy: RowSnapshot | None
) -> BitmapSnapshot:
    """Pack `rows` into bitmaps. `copy` is a snapshot of the same rows, if the engine has one."""
    # With spellings first each can be looked up alone, but text sorts too slowly in that order.
    is_spelling_first = engine.has_free_key and holds_integers(rows.selected_columns[1])
    order = ["spelling", "block"] if is_spelling_first else ["block", "spelling"]

    def aggregate_bits(project: Expression) -> Expression:
        return engine.pack(engine.place_of(project)).label("bits")

    query = _group_into_blocks(engine, rows, engine.block_of, aggregate_bits, order)
    keys = [order] if engine.has_free_key else []
    table = engine.keep("bitmaps", query, *keys, hint=hint)
    return BitmapSnapshot(engine, table, ids, order if keys else (), copy)


def _pack_lists(engine: Engine, rows: Query, hint: Hint, ids: sa.FromClause | None) -> ListSnapshot:
    codec = engine.posting_lists
    assert codec is not None

    def aggregate_list(project: Expression) -> Expression:
        return codec.aggregate_projects(project).label("projects")

    query = _group_into_blocks(engine, rows, codec.get_block, aggregate_list, ["block", "spelling"])
    return ListSnapshot(engine, engine.keep("lists", query, hint=hint), ids, codec)


def _group_into_blocks(
    engine: Engine,
    rows: Query,
    get_block: Callable[[Expression], Expression],
    aggregate_projects: Callable[[Expression], Expression],
    order: list[str],
) -> Query:
    """Group (project, spelling, …) as (spelling, block, projects, num_rows, min of each other)."""
    project, spelling, *others = _blank_missing_values(engine, rows).subquery().columns
    columns = sa.select(spelling, get_block(project).label("block"), project, *others).subquery().c
    # An integer is quicker to group by, and becomes text only once for each group.
    text = engine.as_text(columns.spelling) if holds_integers(spelling) else columns.spelling
    query = sa.select(
        text.label("spelling"),
        sa.func.coalesce(columns.block, integer(-1)).label("block"),
        aggregate_projects(columns.project),
        sa.func.count().label("num_rows"),
        *(sa.func.min(columns[other.name]).label(other.name) for other in others),
    )
    return engine.by_sorting(query.group_by(*(columns[name] for name in order)))


def _blank_missing_values(engine: Engine, rows: Query) -> Query:
    """Give a row with no project a blank spelling (NULL for integers), and truncate text."""
    project: Expression
    project, spelling, *others = rows.subquery().columns
    if not holds_integers(project):
        project = sa.func.nullif(project, sa.literal_column("''"), type_=engine.text_type)
    known: Expression = sa.case((project.is_not(None), spelling))
    if not holds_integers(spelling):
        known = engine.clip(engine.as_text(known))
    return sa.select(project.label("project"), known.label("spelling"), *others)


def _number_projects_by_rank(engine: Engine, rows: Query) -> Query:
    """Replace text IDs by integers. Only a row that may be invalid keeps its ID, as `example`."""
    project, spelling = rows.subquery().columns
    number = engine.number_values(project).label("project")
    # A server computes a text ID again wherever it is named, so it is named as seldom as possible.
    known: Expression = sa.case((project != sa.literal_column("''"), spelling))
    if holds_integers(spelling):
        return sa.select(number, known.label("spelling"))
    is_too_long = is_longer_than(engine.as_text(spelling), MAX_TAG_LENGTH)
    example = sa.case((is_too_long, engine.clip(project)))
    known = engine.clip(engine.as_text(known))
    return sa.select(number, known.label("spelling"), example.label("example"))


def _number_projects_by_join(engine: Engine, rows: sa.Subquery) -> tuple[Query, sa.FromClause]:
    """Return the rows with integer projects, and the table (id, project) that maps them back."""
    distinct = sa.select(rows.c.project).where(rows.c.project.is_not(None)).distinct().subquery()
    numbering = sa.select(distinct.c.project.label("id"), engine.number_rows().label("project"))
    ids = engine.keep("ids", numbering, ["id"], ["project"])
    joined = rows.outerjoin(ids, ids.c.id == rows.c.project)
    return sa.select(ids.c.project, rows.c.spelling).select_from(joined), ids
