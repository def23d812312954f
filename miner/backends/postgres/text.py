"""Any PostgreSQL value as text that compares by its bytes, and arrays as rows."""

from collections.abc import Collection

import sqlalchemy as sa

from miner.backends.engine import NESTED, NOT_UTF8
from miner.backends.sql import Expression, Query, template
from miner.backends.text import Kind, Text, quoted
from miner.backends.values import NUMBER, PADDING
from miner.errors import InputError

EXACT = sa.Text(collation="C")
CLIPPED_LENGTH = 1024  # enough to tell that a tag is too long

_JSON = ("json", "jsonb")
_KINDS: dict[Kind, tuple[str, ...]] = {
    "integer": ("int2", "int4", "int8"),
    "decimal": ("numeric",),
    "float": ("float4", "float8"),
    "instant": ("timestamptz",),
    "plain": (
        *("uuid", "bool", "date", "time", "timestamp", "bit", "varbit", "oid"),
        *("money", "inet", "cidr", "macaddr", "macaddr8"),
    ),
    "text": ("char",),
    "binary": ("bytea",),
    "array": _JSON,
}
_CATEGORIES: dict[str, Kind] = {"S": "text", "E": "text", "A": "array"}
# UTF-8 with no NUL, in hexadecimal. PostgreSQL has no conversion that does not raise.
_UTF8 = (
    "^(0[^0]|[1-7].|(c[^01]|d.)~|(e0[ab].|ed[89].|e[^0d]~)~|(f0[9ab].|f[1-3]~|f48.)~~)*$"
).replace("~", "[89ab].")


def kind_of(type_name: str, category: str) -> Kind:
    found = (kind for kind, names in _KINDS.items() if type_name in names)
    return next(found, _CATEGORIES.get(category, "unknown"))


class PostgresText(Text):
    def __init__(self, encoding: str = "UTF8", padding: str = PADDING) -> None:
        """`padding` is as much of it as the database's encoding can hold."""
        self._is_unchecked, self.padding = encoding == "SQL_ASCII", padding

    def literal(self, text: str) -> str:
        # What a backslash means in a plain literal depends on standard_conforming_strings.
        if text.isprintable() and "\\" not in text:
            return quoted(text)
        if "\0" in text:
            raise InputError(f"PostgreSQL cannot hold the value {text!r}, which has a NUL.")
        escaped = (
            letter if letter.isprintable() else f"\\U{ord(letter):08x}"
            for letter in text.replace("\\", "\\\\")
        )
        return "E" + quoted("".join(escaped))

    def once(self, rows: Query, name: str) -> sa.CTE:
        return super().once(rows, name).prefix_with("MATERIALIZED")

    def exact(self, value: Expression, kind: Kind) -> Expression:
        if kind == "text" and self._is_unchecked:
            value, kind = template("convert_to(CAST({} AS TEXT), 'SQL_ASCII')", value), "binary"
        if kind == "binary":
            value = template(
                "CASE WHEN encode({0}, 'hex') !~ {1} THEN {2} ELSE convert_from({0}, 'UTF8') END",
                *(value, self.constant(_UTF8), self._repeated(NOT_UTF8)),
            )
        return _by_bytes(value)

    def as_id(self, value: Expression, kind: Kind) -> Expression:
        if kind == "text":
            return sa.func.btrim(_by_bytes(value), self.constant(self.padding), type_=EXACT)
        spelled = {
            "binary": "upper(encode({0}, 'hex'))",
            "decimal": "trim_scale({0})",
            "float": "CASE WHEN {0} = 0 THEN 0 ELSE {0} END",  # not -0
        }
        return _by_bytes(template(spelled[kind], value) if kind in spelled else value)

    def format_instant(self, value: Expression, midnights: Collection[str] | None) -> Expression:
        utc_text = "CAST({0} AT TIME ZONE 'UTC' AS TEXT) || '+00'"
        sql = f"CASE WHEN isfinite({{0}}) THEN {utc_text} ELSE CAST({{0}} AS TEXT) END"
        return _by_bytes(template(sql, value))

    def unnest(self, rows: sa.Subquery, type_name: str) -> Query:
        cell = rows.c.spelling
        if type_name in _JSON:
            # The path takes a lone value for an array of one, so that it is not lost.
            listing = sa.func.jsonb_path_query(sa.func.to_jsonb(cell), self.constant("lax $[*]"))
        else:
            listing = sa.func.unnest(cell)
        elements = listing.table_valued("element").render_derived()
        element: Expression = elements.c.element
        if type_name in _JSON:
            element = template(
                "CASE WHEN jsonb_typeof({0}) IN ('object', 'array') THEN {1}"
                " ELSE {0} #>> '{{}}' END",
                *(element, self._repeated(NESTED)),
            )
        elif type_name == "_bytea":
            element = self.exact(element, "binary")
        return sa.select(rows.c.project, element.label("spelling")).select_from(
            rows.outerjoin(elements, sa.true())
        )

    def cell(self, value: Expression) -> Expression:
        return template('BTRIM(CAST({} AS TEXT) COLLATE "C")', value)

    def is_number(self, value: Expression) -> Expression:
        return template("{} ~ {}", self.cell(value), self.constant(f"^{NUMBER}$"))

    def number(self, value: Expression) -> Expression:
        return template("CAST({} AS DOUBLE PRECISION)", self.cell(value))


def _by_bytes(value: Expression) -> Expression:
    # The cast sheds citext's and an enum's own equality, and the collation any other's.
    return sa.type_coerce(sa.cast(value, sa.Text).collate("C"), EXACT)
