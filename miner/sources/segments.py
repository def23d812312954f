"""--by: a source's rows as (project, spelling, segment), and the segments that they name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import sqlalchemy as sa

from miner.backends import Engine
from miner.backends.engine import Hint
from miner.backends.sql import Expression, Query, integer, template
from miner.backends.text import Text
from miner.backends.values import NUMBER, PADDING
from miner.errors import LimitError
from miner.model.source_spec import SourceSpec
from miner.model.tags import MAX_TAG_LENGTH, alphabetical
from miner.sources.base import SourceRows
from miner.sources.periods import DATE_LENGTH, periods_of

MOST_SEGMENTS = 1000
_MOST_VALUES = 100_000  # dates, or values that differ in their padding
_MAX_VALUE_BYTES = 1024  # `Engine.clip` may truncate a value to this length
_BETWEEN = "\x1f"  # a segment and an id
# The spelling of a row that only says that a project of a matrix is in a segment.
_NO_TAG = "\x17"


def with_segment(project: Expression, segment: Expression, text: Text) -> Expression:
    """Both as one id. Every way of reading a database then brings the segment along."""
    blank, between = text.constant(""), sa.type_coerce(text.constant(_BETWEEN), sa.Text)
    name = sa.func.replace(sa.func.coalesce(segment, blank), between, blank, type_=sa.Text)
    return text.exact(name + between + sa.func.coalesce(project, blank, type_=sa.Text), "plain")


def taken_apart(engine: Engine, rows: SourceRows, has_integer_ids: bool) -> SourceRows:
    """Rows whose ids are `with_segment`, as a working table."""
    both, spelling = rows.query.subquery().columns
    at = template(f"POSITION('{_BETWEEN}' IN {{}})", both)
    id_ = sa.func.substr(both, at + integer(1))
    project: Expression = sa.func.nullif(id_, sa.literal_column("''"), type_=engine.text_type)
    segment = sa.func.substr(both, integer(1), at - integer(1), type_=engine.text_type)
    query = sa.select(
        (sa.cast(project, sa.BigInteger) if has_integer_ids else project).label("project"),
        engine.clip(sa.type_coerce(spelling, engine.text_type)).label("spelling"),
        engine.clip(segment).label("segment"),
    )
    table = engine.keep("segmented", query, hint=Hint.USERS_SQL if rows.is_live else Hint.NONE)
    return replace(rows, query=sa.select(table), is_live=False)


def with_untagged(engine: Engine, tagged: Query, cells: sa.TableClause) -> Query:
    """A project of a matrix counts in its segments even if it has no tag."""
    mark = sa.literal(_NO_TAG, engine.text_type).label("spelling")
    project, _, _, *others = cells.columns
    projects = sa.select(project, mark, *others).distinct()
    tables = engine.keep("tagged", tagged), engine.keep("untagged", projects)
    return sa.select(sa.union_all(*map(sa.select, tables)).subquery())


def whole_of(rows: SourceRows) -> SourceRows:
    """The rows as they would be without --by."""
    project, spelling, _ = rows.query.subquery().columns
    query = sa.select(project, spelling)
    if rows.num_projects is not None:
        query = query.where(spelling.is_(None) | (spelling != _NO_TAG))
    return replace(rows, query=query)


@dataclass(frozen=True)
class Segmented:
    names: list[str | None]  # in order. A segment's number is its place here
    rows: sa.Subquery  # (project, spelling, segment), with the segment's number
    has_untagged: bool  # whether a project counts without a tag


def find_segments(engine: Engine, rows: SourceRows, options: SourceSpec) -> Segmented:
    project, spelling, stored = rows.query.subquery().columns
    cell: Expression = stored
    if options.period:
        cell = sa.func.substr(cell, integer(1), integer(DATE_LENGTH), type_=engine.text_type)
    value = engine.as_text(cell)
    distinct = sa.select(value.label("value")).where(project.is_not(None)).distinct()
    distinct = sa.select(
        distinct.limit(_MOST_VALUES + 1).subquery(), engine.number_rows().label("n")
    )
    table = engine.keep("values", distinct)
    values: dict[int, str] = dict(engine.fetch(sa.select(table.c.n, table.c.value)))

    if options.period:
        names, order = periods_of(values.values(), options.period, str(options.by))
    else:
        names = _build_segment_names(values.values(), str(options.by))
        order = sorted(set(names.values()) - {""}, key=_numbers_first)
    order += [""] * ("" in names.values())
    if len(values) > _MOST_VALUES or len(order) > MOST_SEGMENTS:
        fix = "a longer --period" if options.period else "--period if it holds dates"
        raise LimitError(
            f"--by {options.by} makes over {MOST_SEGMENTS:,} segments, which is the limit. Give "
            f"{fix}, choose another column, or keep fewer values with --where."
        )

    # By number, since a value that was cut short could not be sent back.
    places = {name: place for place, name in enumerate(order)}
    pairs = ((n, places[names[each]]) for n, each in values.items())
    given = engine.upload("numbers", {"n": sa.BigInteger(), "segment": sa.Integer()}, pairs, ["n"])
    known = sa.select(table.c.value, given.c.segment).join_from(
        table, given, table.c.n == given.c.n
    )
    numbers = engine.keep("segments", known, ["value", "segment"])
    query = sa.select(project, engine.as_text(spelling).label("spelling"), numbers.c.segment)
    query = query.join_from(project.table, numbers, numbers.c.value == value)
    numbered = query.where(project.is_not(None)).subquery()
    return Segmented([name or None for name in order], numbered, rows.num_projects is not None)


def _build_segment_names(values: Iterable[str], column: str) -> dict[str, str]:
    """Map each value to its segment's name. Raise LimitError if truncation could merge two."""
    names = {}
    values_by_name: dict[str, str] = {}
    for value in values:
        stripped = value.strip(PADDING)
        name = stripped[:MAX_TAG_LENGTH].rstrip(PADDING)
        is_collision = values_by_name.setdefault(name, stripped) != stripped
        if is_collision or len(stripped.encode()) >= _MAX_VALUE_BYTES:
            raise LimitError(
                f"A segment is named by its first {MAX_TAG_LENGTH} characters, which may not "
                f"identify the value of {column} that starts {name[:40]!r}. Choose another --by, "
                "or select a shorter key, such as its MD5, in --query."
            )
        names[value] = name
    return names


def _numbers_first(name: str) -> tuple[float, object]:
    return float(name) if re.fullmatch(NUMBER, name) else float("inf"), alphabetical(name)
