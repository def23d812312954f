"""SQLite's values as text and as numbers. A type belongs to a value here, not to its column."""

import sqlalchemy as sa

from miner.backends.sql import Expression, double, template
from miner.backends.text import Kind, Text
from miner.backends.values import STRAY


class SQLiteText(Text):
    name_mark = "`"  # in double quotes, a missing column would be taken for a string
    char_function = "char"

    def exact(self, value: Expression, kind: Kind) -> Expression:
        # A cast keeps 15 digits of a float, and `quote` as many as tell it from any other.
        text = template("IIF(typeof({0}) = 'real', quote({0}), CAST({0} AS TEXT))", value)
        return sa.type_coerce(text, sa.Text)

    def as_id(self, value: Expression, kind: Kind) -> Expression:
        by_type = template(
            "CASE typeof({0}) WHEN 'integer' THEN {0} WHEN 'text' THEN trim({0}, {1})"
            " WHEN 'real' THEN IIF({0} = CAST({0} AS INTEGER), CAST({0} AS INTEGER), quote({0}))"
            " WHEN 'blob' THEN hex({0}) END",
            value,
            self.constant(self.padding if kind == "text" else ""),
        )
        return sa.cast(by_type, sa.Text)

    def cell(self, value: Expression) -> Expression:
        return template("TRIM({})", value)

    def category(self, value: Expression) -> Expression:
        return template("NULLIF(IIF(typeof({0}) = 'blob', HEX({0}), TRIM({0})), '')", value)

    def copied(self, value: Expression, is_number: bool) -> Expression:
        if not is_number:
            return self.category(value)
        is_float = "typeof({0}) = 'real' AND ABS({0}) < {1}"
        parts = value, double(STRAY), self.category(value)
        return template(f"IIF({is_float}, quote({{0}}), {{2}})", *parts)

    def is_number(self, value: Expression) -> Expression:
        # There are no regular expressions, but text equals its cast only if all of it is a number.
        return template(
            "CAST({0} AS NUMERIC) = {0} AND {0} NOT GLOB '*[^-+.0-9eE]*' AND ABS({1}) < {2}",
            *(self.cell(value), self.number(value), double(STRAY)),
        )

    def number(self, value: Expression) -> Expression:
        return template("CAST({} AS REAL)", value)
