"""--where and --query on a file, which they see as the table `data`, typed where that is safe."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import duckdb

from miner.errors import InputError
from miner.sources.files.cells import literal, literals, trimmed
from miner.sources.files.frames import text_of

if TYPE_CHECKING:
    from miner.sources.files.grid import Grid

# Others read files or change settings.
_TABLE_FUNCTIONS = ("unnest", "range", "generate_series", "json_each", "json_tree")
_ISO_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?"
_OTHER_DATE = r"\d\d?[-/.]\d\d?[-/.](\d\d){1,2}\b"
# What --where takes for each type. A cast alone would round 1.5, and take 01-03-20 for the year 1.
_SPELLINGS = {
    "BIGINT": r"[-+]?\d+",
    "HUGEINT": r"[-+]?\d+",
    "DOUBLE": r"[-+]?[\d.]+([eE][-+]?\d+)?",
    "DATE": _ISO_DATE,
    "TIMESTAMP": _ISO_DATE + ".*",
    "BOOLEAN": "(?i)true|false",
}


class Selection:
    """The user's SQL, checked to be one SELECT that calls nothing with an effect."""

    def __init__(self, flag: str, text: str, grid: Grid) -> None:
        self._flag, self._grid = flag, grid
        text = text.strip().rstrip(";") + "\n"  # the line break ends a closing comment
        self._is_query = flag == "--query"
        self._sql = text if self._is_query else f'SELECT unnest("miner row") FROM data WHERE {text}'
        tree = json.loads(grid.fetch(f"SELECT json_serialize_sql({literal(self._sql)})")[0][0])
        if tree["error"] or len(tree["statements"]) != 1:
            cause = f": {tree['error_message']}" if tree.get("error_type") == "parser" else ""
            what = "SELECT" if self._is_query else "condition"
            raise InputError(f"{flag} takes one {what}{cause}.")
        self._nodes = list(_nodes(tree))
        for node in self._nodes:
            called = node["function"]["function_name"] if node["type"] == "TABLE_FUNCTION" else ""
            if called and called.lower() not in _TABLE_FUNCTIONS:
                raise InputError(f"{flag} can read only the table data, and may not call {called}.")
        used = set(filter(None, map(_column_name, self._nodes)))
        names = enumerate(map(str.casefold, grid.names))
        self._cells = [self._typed(at) if name in used else f"source.c{at}" for at, name in names]
        grid.execute(f"SELECT count(c0) FROM {grid.view}")  # a fault of the file is not the SQL's

    def keep(self, select: str) -> str:
        """Run it on these rows, and give a SELECT of the result."""
        grid, kept = self._grid, f"{self._grid.view}_{self._flag[2:]}"
        quoted = ('"' + name.replace('"', '""') + '"' for name in grid.names)
        cells = [f"{cell} AS {name}" for cell, name in zip(self._cells, quoted, strict=True)]
        cells += ['source AS "miner row"'] * (not self._is_query)
        data = f"SELECT {', '.join(cells)} FROM ({select}) source WHERE concat(*COLUMNS('^c')) > ''"
        try:
            answer = f"WITH data AS ({data}) FROM ({self._sql})"
            grid.duck.execute(f"CREATE OR REPLACE TEMP TABLE {kept} AS {answer}")
        except (duckdb.ProgrammingError, duckdb.DataError, duckdb.PermissionException) as error:
            cause = str(error).splitlines()[0].rstrip(".")
            raise InputError(
                f"{self._flag} failed on {grid.name}: {cause}. It can read only the table data, of"
                f" {', '.join(grid.names[:100])}. Text is a number after try_cast(x AS DOUBLE)."
            ) from None
        return f"FROM {kept}"

    def _typed(self, at: int) -> str:
        """The column in the first type that all its cells fit."""
        grid, cell = self._grid, f"source.c{at}"
        head, bare = grid.head(at), trimmed(cell)
        has_dates = bool(head) and all(re.match(_OTHER_DATE, each) for each in head)
        fits = {}
        if self._is_query:
            for kind in (*_SPELLINGS, "DECIMAL(18, 1)", "DECIMAL(18, 2)"):
                value = f"try_cast({cell} AS {kind})"
                fits[value] = f"({text_of(value, duckdb.sqltype(kind))}) = {cell}"
        elif has_dates:  # day first or month first, if the cells rule the other out
            for order in ("%d/%m", "%m/%d") * ("strptime" not in self._sql.lower()):
                forms = literals(f"{order}/%Y{time}" for time in ("", " %H:%M", " %H:%M:%S"))
                value = f"try_strptime(translate({bare}, '-.', '//'), [{forms}])"
                fits[value] = f"year({value}) > 999"
        else:
            for kind, spelling in _SPELLINGS.items():
                fits[f"try_cast({bare} AS {kind})"] = f"regexp_full_match({bare}, '{spelling}')"
        tests = (f"bool_and(({cast} NOTNULL AND {fit}) IS true)" for cast, fit in fits.items())
        rows = f"{grid.view} AS source WHERE {bare} IS NOT NULL"
        [(found, _)] = grid.execute(f"SELECT [{', '.join(tests)}], count(*) FROM {rows}")
        fitting = [value for value, is_fit in zip(fits, found, strict=True) if is_fit]
        if has_dates and len(fitting) != 1:
            self._refuse_as_date(grid.names[at], head[0])
            return cell
        return [*fitting, cell][0]

    def _refuse_as_date(self, name: str, example: str) -> None:
        """Compared as text, such dates would select the wrong rows without a word."""
        for node in self._nodes:
            operands = [*node.values(), *node.get("children", ())]
            has_date = node["type"].startswith("COMPARE") and re.search(_ISO_DATE, json.dumps(node))
            orders = re.match("COMPARE_(LESS|GREATER|BETWEEN)|OPERATOR_CAST", node["type"])
            if (has_date or orders) and name.casefold() in map(_column_name, operands):
                year = "%Y" if re.search(r"\d{4}", example) else "%y"
                form = re.sub(r"\d+", "{}", example, count=6)
                call = f"strptime(\"{name}\", '{form.format('{}', '{}', year, '%H', '%M', '%S')}')"
                raise InputError(
                    f"{self._flag}: say how to read {example!r}. Write {call.format('%d', '%m')} if"
                    f" the day is first, or {call.format('%m', '%d')} if the month is."
                )


def _column_name(node: object) -> str | None:
    names = node.get("column_names") if isinstance(node, dict) else None
    return names[-1].casefold() if names else None


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict) and isinstance(tree.get("type"), str):
        yield tree
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(branch)
