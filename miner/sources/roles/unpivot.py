"""A database's columns as one query of (project, spelling), which is read at one instant."""

from collections.abc import Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from miner.backends import Engine
from miner.backends.sql import Expression, integer
from miner.backends.text import Text
from miner.errors import InputError
from miner.model.source_spec import SourceSpec
from miner.sources.base import SourceRows
from miner.sources.dates import list_midnights
from miner.sources.plan import Plan, id_of, tag_id_of
from miner.sources.relation import Relation
from miner.sources.roles.columns import Roles
from miner.sources.roles.layouts import project_key, tags_of_cells
from miner.sources.segments import with_segment

_DIGITS = 4  # no database has 10,000 columns


def plan_cells(relation: Relation, roles: Roles, options: SourceSpec, description: str) -> Plan:
    """In a matrix or a table, a spelling is the place of a column and then its cell."""
    text, places = relation.database.text, [*roles.projects, *roles.tags, *roles.segments]
    columns = dict(zip(places, relation.select(places).columns, strict=True))
    if roles.projects:
        project = project_key([id_of(relation, at, columns[at]) for at in roles.projects], text)
    else:
        project = text.exact(sa.func.row_number().over(), "integer")
    for at in roles.segments:
        if relation.type_of(at).kind == "instant":
            midnights = list_midnights(ZoneInfo(options.time_zone)) if options.period else None
            segment = text.format_instant(columns[at], midnights)
        else:
            segment = id_of(relation, at, columns[at], "--by")
        project = with_segment(project, segment, text)
    selected = sa.select(project.label("project"), *(columns[at] for at in roles.tags))
    # Were it run again for each column, it might number the rows differently.
    rows = text.once(selected, "wide")
    project, *values = (selected.subquery() if roles.projects else rows).columns

    cells = []
    for n, (at, value) in enumerate(zip(roles.tags, values, strict=True)):
        kind, type_name = relation.type_of(at)
        if kind == "array" and (len(values) > 1 or options.has_columns_as_tags):
            raise InputError(f"{roles.names[at]} holds arrays. Read it alone, or --ignore it.")
        if options.tag_names and kind != "array" and not options.tag_separator:
            cells.append(tag_id_of(relation, at, value))
            continue
        if kind == "array":
            arrays = sa.select(project, value.label("spelling")).subquery()
            (project, value), kind = text.unnest(arrays, type_name).subquery().columns, "text"
        if not options.has_columns_as_tags:
            cells.append(text.exact(value, kind))
            continue
        cell = text.exact(value, kind) if kind in ("binary", "unknown") else text.as_id(value, kind)
        if roles.layout == "matrix" and not options.present:  # most cells need not be copied
            cell = sa.func.nullif(cell, text.constant("0"))
        place = sa.type_coerce(text.constant(f"{n:0{_DIGITS}}"), sa.Text)
        cells.append(place + sa.type_coerce(cell, sa.Text))
    query = sa.select(project, cells[0].label("spelling"))
    if len(cells) > 1 or options.has_columns_as_tags:
        numbers = sa.union_all(*(sa.select(integer(n).label("n")) for n in range(len(cells))))
        (number,) = numbers.subquery().columns
        cell = _chosen(number, cells, 0)
        # A row's first cell stays even when it is NULL, to count the rows by.
        is_kept = (number == integer(0)) | (cell != text.constant(""))
        joined = project.table.join(number.table, sa.true())
        query = sa.select(project, cell.label("spelling")).select_from(joined).where(is_kept)
        if options.has_columns_as_tags:
            whole = sa.func.coalesce(cell, text.constant("0" * _DIGITS), type_=sa.Text)
            query = query.with_only_columns(project, whole.label("spelling"))
    return Plan(query, query, description, project, None, tuple(relation.notes))


def _chosen(number: Expression, cells: Sequence[Expression], first: int) -> Expression:
    """The cell with that number, found by halving."""
    if (half := len(cells) // 2) == 0:
        return cells[0]
    low, high = _chosen(number, cells[:half], first), _chosen(number, cells[half:], first + half)
    return sa.case((number < integer(first + half), low), else_=high)


def with_column_tags(
    engine: Engine, text: Text, rows: SourceRows, roles: Roles, options: SourceSpec, owner: str
) -> SourceRows:
    """Read the rows of `plan_cells`, and make the tags of a matrix or a table from them."""
    project, spelling, *segment = rows.query.subquery().columns
    cell = sa.func.substr(spelling, integer(_DIGITS + 1), type_=engine.text_type)
    cells = sa.select(
        sa.func.nullif(project, text.constant(""), type_=engine.text_type).label("project"),
        sa.cast(sa.func.substr(spelling, integer(1), integer(_DIGITS)), sa.Integer).label("place"),
        sa.func.nullif(engine.clip(cell), text.constant(""), type_=engine.text_type).label("cell"),
        *segment,
    )
    kept = engine.keep("cells", cells)
    return tags_of_cells(engine, text, kept, replace(rows, is_live=False), roles, options, owner)
