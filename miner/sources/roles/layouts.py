"""From cells to tags, in SQL that DuckDB and every server runs.

`cells` is a working table of (project, place, cell). A place is an index in the roles' `tags`, a
cell is trimmed or NULL, and every project has a row. Any further column is handed on.
"""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from miner.backends import Engine
from miner.backends.quantiles import quantile_pools
from miner.backends.sql import Expression, Row, integer
from miner.backends.text import Text
from miner.backends.values import MISSING_MARKS, number_text
from miner.errors import InputError
from miner.model.source_spec import DEFAULT_BINS, SourceSpec
from miner.sources.base import SourceRows
from miner.sources.roles.columns import Roles, is_present, names_ids
from miner.sources.segments import with_untagged

_FEWEST_IDS = 5  # fewer values often all differ by chance
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class CellError(InputError):
    """A matrix holds a cell that is neither present nor absent."""

    def __init__(self, where: str, cell: str, column: int, roles: Roles) -> None:
        self.cell, self.column = cell, column
        super().__init__(
            f"{where}: {cell[:40]!r} in column {roles.names[column]!r} is neither present nor"
            " absent. Correct it, or pass --layout matrix for quantities, --present WORD for"
            " another word for yes, --project-column for ids, or --ignore for any other column."
        )


def project_key(ids: Sequence[Expression], text: Text) -> Expression:
    """Several ids as a JSON array, written alike by every database. NULL if any is blank."""
    if len(ids) == 1:
        return ids[0]
    key = sa.type_coerce(text.constant('["'), sa.Text)
    for n, each in enumerate(ids, 1):
        each = sa.func.nullif(each, text.constant(""))
        for old, new in _ESCAPES.items():
            each = sa.func.replace(each, text.constant(old), text.constant(new), type_=sa.Text)
        key = sa.type_coerce(key + each + text.constant('", "' if n < len(ids) else '"]'), sa.Text)
    return key


def tags_of_cells(
    engine: Engine,
    text: Text,
    cells: sa.TableClause,
    rows: SourceRows,
    roles: Roles,
    options: SourceSpec,
    owner: str,
) -> SourceRows:
    """`rows` with the tags of a matrix or a table, and its projects: some may have no tag."""
    if roles.layout == "matrix":
        spelling, joined, notes = _matrix(engine, cells, roles, options, owner)
    else:
        spelling, joined, notes = _table(engine, text, cells, roles, options)
    project, _, _, *others = cells.columns
    query = engine.in_order(
        sa.select(project, spelling.label("spelling"), *others).select_from(joined)
    )
    query = with_untagged(engine, query, cells) if options.by else query
    count = engine.scalar(sa.select(sa.func.count(project.distinct())))
    return replace(rows, query=query, num_projects=count, notes=(*rows.notes, *notes))


def _matrix(
    engine: Engine, cells: sa.TableClause, roles: Roles, options: SourceSpec, owner: str
) -> tuple[Expression, sa.Join, list[str]]:
    cell = cells.c.cell
    distinct = sa.select(cell, sa.func.min(cells.c.place)).where(cell.is_not(None)).group_by(cell)
    present: list[str] = []
    absent: list[str] = []
    for mark, place in sorted(engine.fetch(distinct)):
        if (verdict := is_present(mark, options)) is None:
            raise CellError(owner, mark, roles.tags[place], roles)
        (present if verdict else absent).append(mark)
    marks = engine.upload("marks", {"cell": engine.text_type}, zip(present), ["cell"])
    columns = {"place": sa.Integer(), "name": engine.text_type}
    rows = enumerate(roles.names[at] for at in roles.tags)
    names = engine.upload("names", columns, rows, ["place"])
    joined = cells.join(marks, marks.c.cell == cell).join(names, names.c.place == cells.c.place)
    notes = [f"Read as absent: {absent!r:.200}."] if options.present and len(absent) > 1 else []
    return names.c.name, joined, notes


def _table(
    engine: Engine, text: Text, cells: sa.TableClause, roles: Roles, options: SourceSpec
) -> tuple[Expression, sa.Join, list[str]]:
    place, cell, count = cells.c.place, cells.c.cell, sa.func.count
    number, bins = text.number_or_null(cell), options.bins or DEFAULT_BINS
    is_word = number.is_(None) & sa.func.lower(text.cell(cell)).not_in(MISSING_MARKS)
    bare: Expression = cell
    for mark in ",. %$€":
        bare = sa.func.replace(bare, mark, "", type_=sa.Text)
    profile = sa.select(
        *(place, count(), count(cell.distinct()), count(number), count(text.number_or_null(bare))),
        *(sa.func.min(sa.case((is_word, cell))), sa.func.min(number), sa.func.max(number)),
    )
    # A column of words is one row, with the start of its tags. One of numbers is a row a bin.
    ranges: list[Row] = []
    notes = []
    for at, filled, values, numbers, like_numbers, word, low, high in sorted(
        engine.fetch(profile.where(cell != "?").group_by(place))
    ):
        name, is_many = roles.names[roles.tags[at]], values > 2 * bins
        is_measure = is_many and like_numbers >= 0.9 * filled
        if names_ids(name):
            is_id = is_many or values == filled
        else:
            is_counter = bool(numbers) and low % 1 == 0 and high - low == filled - 1
            are_apart = is_counter if word is None else not is_measure
            is_id = values >= max(_FEWEST_IDS, 0.9 * filled) and are_apart
        if is_id and not options.tag_column:
            notes.append(
                f"{name} is left out, as it is like an id: {values:,} different values in"
                f" {filled:,} rows. Choose the columns with --tag-column to keep it."
            )
        elif is_id or not is_measure:
            ranges.append((at, f"{name}=", None, None))
        elif word is not None:
            raise InputError(
                f"{name} holds numbers to cut into bins, and also {word[:40]!r}. Write them all"
                " like 1234.5, in the source or with --query, or drop the column with --ignore."
            )
        else:
            known = sa.select(number.label("number")).where(place == integer(at)).subquery()
            for _, low, high, _ in engine.fetch(quantile_pools(known.c.number, bins, numbers)):
                ends = "..".join(map(number_text, sorted({low, high})))
                ranges.append((at, f"{name}={ends}", low, high))

    columns = {"place": sa.Integer(), "name": engine.text_type}
    table = engine.upload("bins", columns | {"low": sa.Double(), "high": sa.Double()}, ranges)
    is_words = table.c.low.is_(None)
    fits = (is_words & (cell != "?")) | number.between(table.c.low, table.c.high)
    spelling = sa.case((is_words, table.c.name.concat(cell)), else_=table.c.name)
    return spelling, cells.join(table, (table.c.place == place) & fits), notes
