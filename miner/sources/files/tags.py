"""An input's tags, as the table `file_rows(project, spelling)` in DuckDB."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import sqlalchemy as sa

from miner.backends.duckdb.engine import DuckDB
from miner.backends.registry import text_for
from miner.errors import InputError, LimitError
from miner.model.secrets import redact_sql
from miner.model.source_spec import SourceSpec
from miner.model.tags import MAX_TAG_LENGTH
from miner.sources.base import SourceRows
from miner.sources.files import cells
from miner.sources.files.advice import infer_roles
from miner.sources.files.blank_columns import check_blank_columns
from miner.sources.files.cells import any_filled, literal, trimmed
from miner.sources.files.grid import open_grid
from miner.sources.files.layout import basket_header
from miner.sources.files.rows import Record, spool
from miner.sources.roles.layouts import CellError, project_key, tags_of_cells

_MAX_DIRECT_WIDTH = 300
_TEXT = text_for("duckdb")
_CREATE = "CREATE OR REPLACE TABLE file_rows AS"
# The length in bytes costs nothing to test, and is never the smaller.
_IS_TOO_LONG = (
    f"CASE WHEN strlen(spelling) > {MAX_TAG_LENGTH}"
    f" THEN length(nfc_normalize({trimmed('spelling')})) > {MAX_TAG_LENGTH} END"
)


class FileTags:
    """Spellings are as written. A blank tag or project is kept, for the caller to report."""

    def __init__(self, engine: DuckDB, data: object, options: SourceSpec) -> None:
        self._engine, self._options, is_wide = engine, options, options.has_columns_as_tags
        self.grid = grid = open_grid(engine.connection, data, options, engine.scratch, is_wide)
        self.roles = infer_roles(grid, data, options, engine.scratch)
        if options.fill_down:
            if not self.roles.projects:
                raise InputError(
                    "--fill-down needs a column of IDs. Name it with --project-column."
                )
            grid.fill_down(self.roles.projects, self.roles.tags or self.roles.free)
        if options.where:
            grid.select(options.where)

    def read(self) -> SourceRows:
        rows = self.write(lines=False)
        check_blank_columns(self.grid, self.roles, self._options)
        if self.grid.fetch(f"SELECT 1 FROM file_rows WHERE {_IS_TOO_LONG} LIMIT 1"):
            place, _, spelling = self.first(_IS_TOO_LONG)
            raise LimitError(
                f"{place}: the tag that starts {spelling[:30]!r} is longer than the limit of"
                f" {MAX_TAG_LENGTH} characters. Pass --tag-separator if it is several tags."
            )
        return rows

    def first(self, condition: str) -> tuple[str, str, str]:
        """The place, project and spelling of the first such row. It reads again, with lines."""
        self.write(lines=True)
        rows = f"SELECT line, project, spelling FROM file_rows WHERE {condition} ORDER BY ALL"
        for line, project, spelling in self.grid.fetch(f"{rows} LIMIT 1"):
            return self.grid.place(line), project, spelling
        raise InputError(f"{self.grid.name} changed while it was read. Try again.")

    def write(self, lines: bool) -> SourceRows:
        """With `lines`, which are several times as slow, the table has a column `line` too."""
        grid, roles, where, line = self.grid, self.roles, self._options.where, ", line" * lines
        if not (roles.tags or where or self._options.fill_down):
            return self._baskets(line)
        rows = (self._wide if roles.layout in ("matrix", "table") else self._long)(line)
        description = rows.description
        if self._options.fill_down:
            description += ", blank IDs filled down"
        if where:
            description += f", where {redact_sql(where)}"
        return replace(rows, description=description, skipped=grid.skipped)

    def _filled(self, line: str) -> str:
        self.grid.open(lines=bool(line))
        return f"{self.grid.view} WHERE {any_filled(*self.grid.columns)}"

    def _rows(self, form: str, details: str = "", is_integer: bool = False) -> SourceRows:
        key = self.roles.called(self.roles.projects)
        project = sa.column("project", sa.Text if key and not is_integer else sa.BigInteger)
        texts = ["spelling", *["segment"] * bool(self._options.by)]
        table = sa.table("file_rows", project, *(sa.column(name, sa.Text) for name in texts))
        details += self.roles.segmented_by(self._options.period)
        description = f"{form}; {f'projects in {key}' if key else 'a project a row'}{details}"
        return SourceRows(sa.select(table), description)

    def _project(self, cell: str = "c{}") -> str:
        """`cell` is the SQL for a column, with {} for its place."""
        ids = [sa.literal_column(trimmed(cell.format(at)), sa.Text) for at in self.roles.projects]
        key = self._engine.render(project_key(ids, _TEXT)) if ids else "row_number() OVER ()"
        return f"{key} AS project"

    def _segment(self, cell: str = "c{}") -> str:
        """A few distinct values are trimmed later, far sooner than all the rows would be."""
        cell = trimmed(cell) if self._options.period else cell
        return "".join(f", {cell.replace('{}', str(at))} AS segment" for at in self.roles.segments)

    def _long(self, line: str) -> SourceRows:
        grid, ids, tags = self.grid, self.roles.projects, self.roles.tags or self.roles.free
        for part, places in zip(grid.parts, grid.places, strict=True):
            for at in {*ids, tags[0], *self.roles.segments}.difference(places):
                raise InputError(
                    f"{part.rows.name} has no column {grid.names[at]!r}, as another file has."
                    " Rename its column, or leave the file out."
                )
        lists, hows = zip(*map(self._split, tags), strict=True)
        pieces = lists[0]
        if len(tags) > 1:
            joined = ", ".join(each or f"[c{at}]" for each, at in zip(lists, tags, strict=True))
            pieces = f"list_filter(flatten([{joined}]), lambda tag: {any_filled('tag')})"
        # A row with no tags stays, to be counted as skipped.
        spelling = f"unnest(coalesce(nullif({pieces}, []), [NULL]))" if pieces else f"c{tags[0]}"
        # Ids that are integers stay so, which saves numbering them. One such as 007 is text.
        project, head = self._project(), grid.head(ids[0]) if len(ids) == 1 and not line else ["-"]
        if is_integer := all(cell.isdecimal() and (cell == "0" or cell[0] != "0") for cell in head):
            number = f"try_cast(c{ids[0]} AS UINTEGER)"
            project = (
                f"CASE WHEN {number}::TEXT = c{ids[0]} THEN {number}::BIGINT END AS number,"
                f" CASE WHEN number IS NULL THEN {trimmed(f'c{ids[0]}')} END AS project"
            )
        rows = self._filled(line)
        more = line + self._segment()
        grid.execute(f"{_CREATE} SELECT {project}, {spelling} AS spelling{more} FROM {rows}")
        if is_integer:
            [(is_integer,)] = grid.fetch("SELECT count(project) = 0 FROM file_rows")
            texts = "ALTER project TYPE TEXT USING coalesce(project, number::TEXT)", "DROP number"
            for change in ("DROP project", "RENAME number TO project") if is_integer else texts:
                grid.fetch(f"ALTER TABLE file_rows {change}")
        form = "long layout" if self.roles.layout == "long" else "baskets"
        details = f", tags in {self.roles.called(tags)}{''.join(dict.fromkeys(hows))}"
        return self._rows(f"{form}, {grid.description}", details, is_integer)

    def _split(self, at: int) -> tuple[str | None, str]:
        """The SQL for the list of tags in a column's cell, if any, and the words for it."""
        grid, column, separator = self.grid, self.grid.head(at), self._options.tag_separator
        if separator == "|" and cells.packing(column) == cells.PIPES:
            return f"string_split(trim({trimmed(f'c{at}')}, '|'), '|')", ", split at '|'"
        if separator and cells.packing(column) != cells.LIST:
            return f"string_split(c{at}, {literal(separator)})", f", split at {separator!r}"
        # One odd cell keeps all whole, which the summary had better say.
        if not (packing := cells.packing(column[:1]) or cells.packing(column[-1:])):
            return None, ""
        (fits, pieces), cell = cells.PACKINGS[packing], f"({trimmed(f'c{at}')})"
        [(misfit, nested)] = grid.execute(
            f"SELECT min(cell) FILTER (NOT {fits}), min(cell) FILTER ({cells.IS_NESTED})"
            f" FROM (SELECT {cell} AS cell FROM {grid.view}) WHERE cell IS NOT NULL"
        )
        if nested and misfit in (None, nested):
            raise InputError(
                f"{grid.name}: column {grid.names[at]!r} holds {nested!r:.60}, which is not a flat"
                " list of tags. Choose another with --tag-column, or take it apart with --query."
            )
        if misfit:
            return None, f", not split because {misfit!r:.40} is not {packing}"
        return pieces.replace("cell", cell), f", each cell {packing}"

    def _baskets(self, line: str) -> SourceRows:
        """Rows of any length, in which every cell that has no other role is a tag."""
        grid, roles, separator = self.grid, self.roles, self._options.tag_separator
        headers = [basket_header(part, roles) for part in grid.parts]
        others = [*roles.projects, *roles.ignored]
        if len({(p.rows.separator == " ", p.labels * bool(others)) for p in grid.parts}) > 1:
            raise InputError(
                f"The files of {grid.name} differ in their separator or their columns. Make them"
                " alike, or pass --layout baskets with --tag-separator or --tag-column."
            )
        parts = (grid.listed(n, each.line + 1 if each else 1) for n, each in enumerate(headers))
        rows, details = grid.table.rows, ""
        tags = f"list_filter(cells, lambda cell, n: n - 1 NOT IN {others})" if others else "cells"
        # Where each line is quoted whole, the quotes do not mark a tag.
        if separator and (separator != rows.separator or {row.extent for row in rows.head} == {1}):
            split = f"list_transform({tags}, lambda cell: string_split(cell, {literal(separator)}))"
            tags, details = f"flatten({split})", f", split at {separator!r}"
        grid.fetch(
            f"""{_CREATE} FROM (
                SELECT {self._project("cells[{} + 1]")}, unnest({tags}) AS spelling{line}
                {self._segment("cells[{} + 1]")}
                FROM ({" UNION ALL ".join(parts)})
                WHERE {any_filled("cells[1]", "array_to_string(cells, '')")}
            ) WHERE {any_filled("spelling")}"""
        )
        header = f", header on {rows.unit} {headers[0].line}" if headers[0] else ""
        titles = rows.head.index(headers[0]) if headers[0] else 0
        read = self._rows(f"baskets, {grid.form}{header}", details)
        return replace(read, skipped={"above the table": titles} if titles else {})

    def _wide(self, line: str) -> SourceRows:
        """A matrix or a table, whose columns name the tags."""
        grid, roles, engine, options = self.grid, self.roles, self._engine, self._options
        is_matrix, is_named = roles.layout == "matrix", any(grid.table.names)
        # Each row's first cell stays even when it says nothing, to count the rows by.
        mute = {"", *["0", "0.0", "false", "False"] * (is_matrix and not options.present)}
        more = line + ", segment" * bool(options.by)
        if not options.by and (sparse := self._sparse(mute)):
            run, n = grid.fetch, len(roles.projects)
            listed = f"""SELECT {self._project(f"cells[list_position({[*roles.projects]}, {{}})]")},
                unnest(cells[{n + 1}:-1:2])::INT AS place, unnest(cells[{n + 2}:-1:2]) AS cell
                {line} FROM ({sparse})"""
        else:
            run = grid.execute
            listed = f"""SELECT *, unnest(cells) AS cell, generate_subscripts(cells, 1) - 1 AS place
                FROM (SELECT {self._project()}, [{", ".join(f"c{at}" for at in roles.tags)}] cells
                {line}{self._segment()} FROM {self._filled(line)})"""
        run(
            f"CREATE OR REPLACE TABLE file_cells AS SELECT project, place, {trimmed('cell')} cell"
            f"{more} FROM ({listed}) WHERE place = 0 OR cell NOT IN ({cells.literals(mute)})"
        )
        # A footer, or a row that was cut off, must not count as a project.
        for n in range(len(grid.parts) * grid.has_lines * is_matrix):
            grid.check_widths(n, exactly=True)
        total = "regexp_matches(concat(project, '|', cell), '(?i)(^|[|])(grand )?total:?($|[|])')"
        is_last = f"sum({total}::INT) = 1 AND arg_max({total}, rowid)"
        if grid.fetch(f"SELECT {is_last} FROM file_cells WHERE place = 0") == [(True,)]:
            raise InputError(f"{grid.name} ends in a row of totals. Remove it, or use --where.")

        columns = ["project", "place", "cell", *more.split(", ")[1:]]
        table = sa.table("file_cells", *map(sa.column, columns))
        kind = f"matrix of {len(roles.tags):,} tags" if is_matrix else "table of column=value tags"
        plain = self._rows(
            f"{kind}, {grid.description}", "; --names would name the tags" * (not is_named)
        )
        # Under a header, a column with no name gives blank tags, which are reported as skipped.
        named = replace(roles, names=grid.table.names) if is_matrix and is_named else roles
        try:
            tagged = tags_of_cells(engine, _TEXT, table, plain, named, options, grid.name)
        except CellError as error:
            if not line:
                return self._wide(", line")
            is_odd = f"cell = {literal(error.cell)} AND place = {roles.tags.index(error.column)}"
            [(first,)] = grid.fetch(f"SELECT min(line) FROM file_cells WHERE {is_odd}")
            raise CellError(grid.place(first), error.cell, error.column, roles) from None
        engine.execute(f"{_CREATE} {engine.render(tagged.query)}; DROP TABLE file_cells")
        return replace(tagged, query=plain.query)

    def _sparse(self, mute: set[str]) -> str | None:
        """Rows of ids, then places and cells in turn, for a regular file that is very wide.

        DuckDB would hold some thousands of rows of each of its columns at once.
        """
        grid, table = self.grid, self.grid.table
        places = {at: str(n) for n, at in enumerate(self.roles.tags)}
        is_plain = len(grid.parts) == 1 and table.body and not self._options.where
        is_plain = is_plain and not self._options.fill_down
        if len(places) <= _MAX_DIRECT_WIDTH or not (is_plain and table.rows.records):
            return None
        width, first, rows = len(table.names), self.roles.tags[0], table.rows.records()
        header = table.header and table.header.cells

        def records() -> Iterator[Record]:
            for line, row in rows:
                if line >= table.body[0].line and "".join(row).strip() and row != header:
                    if len(row) < width or "".join(row[width:]).strip():
                        raise grid.misfit(line, len(row), width)
                    kept = [at for at, cell in enumerate(row) if cell not in mute and at != first]
                    pairs = ((places[at], row[at]) for at in (first, *kept) if at in places)
                    yield line, [*(row[at] for at in self.roles.projects), *chain(*pairs)]

        return spool(records(), self._engine.scratch)
