"""How a database's rows are read: as a query there, or as a copy in DuckDB."""

from dataclasses import dataclass

import sqlalchemy as sa

from miner.backends.database import KeyRange
from miner.backends.engine import Columns
from miner.backends.sql import Expression, Query, holds_integers, integer
from miner.backends.values import PADDING
from miner.errors import InputError
from miner.model.source_spec import SourceSpec
from miner.sources.relation import Relation


@dataclass(frozen=True)
class Plan:
    """The source's rows as a query in its own database, made without reading one."""

    query: Query
    exported: Query  # the same, to be copied out. A tag id may be an integer here
    description: str
    key: Expression  # the project column as it is stored
    keys: KeyRange | None  # its range, when it is an indexed integer
    notes: tuple[str, ...]
    counted: Query | None = None  # the same, if its own server should count another form
    is_padded: bool = False  # the ids of `exported` still need trimming
    are_tags: bool = False  # each spelling is one tag, and no cell still to be taken apart
    has_integer_ids: bool = False  # once they are parted from their segments
    sample: Query | None = None  # see `SourceRows.sample`

    @property
    def columns(self) -> Columns:
        is_integer = holds_integers(self.query.selected_columns.project)
        return {"project": sa.BigInteger() if is_integer else sa.Text(), "spelling": sa.Text()}


def plan_rows(
    relation: Relation, project_at: int, tag_at: int, description: str, options: SourceSpec
) -> Plan:
    database, text = relation.database, relation.database.text
    keys = relation.key_range(project_at)
    tag_type = relation.type_of(tag_at)
    kind = tag_type.kind
    project, tag = relation.select([project_at, tag_at], keys).columns
    is_split = bool(options.tag_separator)
    is_id = options.tag_names is not None and not is_split and kind != "array"
    if kind == "array":
        cells = sa.select(project.label("project"), tag.label("spelling")).subquery()
        project, tag = text.unnest(cells, tag_type.name).subquery().columns
        kind = "text"
    id_: Expression
    if _fits_int64(relation, project_at):
        id_ = sa.type_coerce(project, sa.BigInteger)
    else:
        id_ = id_of(relation, project_at, project)
    spelling = tag_id_of(relation, tag_at, tag) if is_id else text.exact(tag, kind)
    # The leading zeros of ZEROFILL are part of a tag's name, but not of a tag ID.
    needs_text = is_split or (tag_type.is_zerofill and not is_id)
    counted = exported = spelling
    if not needs_text and _fits_int64(relation, tag_at):
        counted = exported = sa.type_coerce(tag, sa.BigInteger)
    elif not is_id:
        with database.reading():
            exported = database.as_exported(tag, kind, is_split)
    # DuckDB trims an id in a fraction of the time that a server takes. A database whose
    # encoding lacks some of the padding trims for itself, so that every engine agrees.
    is_padded = relation.type_of(project_at).kind == "text" and text.padding == PADDING
    raw_id = text.as_id(project, "plain") if is_padded else id_
    query, counted_rows, exported_rows = (
        sa.select(key.label("project"), each.label("spelling"))
        for key, each in ((id_, spelling), (id_, counted), (raw_id, exported))
    )
    sample = None
    if keys and keys.fits_word and not is_split and tag_type.kind in ("integer", "text"):
        sample = relation.select_unfiltered([project_at, tag_at])
    return Plan(
        query,
        exported_rows,
        description,
        project,
        keys,
        tuple(relation.notes),
        counted=counted_rows,
        is_padded=is_padded,
        are_tags=not is_split,
        sample=sample,
    )


def _fits_int64(relation: Relation, position: int) -> bool:
    """Return whether the column at `position` can be read as a signed 64-bit integer."""
    column_type = relation.type_of(position)
    if column_type.kind != "integer":
        return False
    if not column_type.is_uint64:
        return True
    key_range = relation.key_range(position)
    return key_range is not None and key_range.fits_word


def tag_id_of(relation: Relation, position: int, column: Expression) -> Expression:
    if relation.type_of(position).kind == "text":
        # Not trimmed: the column's collation decides whether padding is significant.
        return relation.database.text.as_id(column, "plain")
    if relation.type_of(position).kind == "integer":
        column = column + integer(0)  # without the zeros of ZEROFILL, as where it is no text
    return id_of(relation, position, column, "--tag-column")


def id_of(
    relation: Relation, position: int, column: Expression, flag: str = "--project-column"
) -> Expression:
    """`column`, which selects that position, as text that is equal for equal values."""
    kind, type_name = relation.type_of(position)
    if kind in ("array", "unknown"):
        raise InputError(
            f"{relation.names[position]} in {relation.name} is of type {type_name}, whose equal "
            f"values may be spelled differently. Choose another {flag}, or cast it to "
            "text or to an integer in --query."
        )
    return relation.database.text.as_id(column, kind)
