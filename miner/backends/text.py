"""What a stored value means: as a tag, an id, a category or a number.

Each expression gives the same answer for a column of any collation, in any SQL mode.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar, Literal

import sqlalchemy as sa

from miner.backends.sql import Expression, Query, double, integer, template
from miner.backends.values import MISSING_MARKS, PADDING, STRAY

# What a column holds. A "plain" value, such as a date, has one spelling and no padding. Of an
# "unknown" one, miner cannot tell whether equal values are spelled alike.
type Kind = Literal[
    "integer", "decimal", "float", "bits", "instant", "plain", "text", "binary", "array", "unknown"
]


def quoted(text: str, mark: str = "'") -> str:
    return mark + text.replace(mark, mark * 2) + mark


class Text(ABC):
    name_mark: ClassVar[str] = '"'
    char_function: ClassVar[str] = "chr"
    # How many columns of text fit in a row of a working table, if that is limited.
    most_columns: ClassVar[int | None] = None
    padding = PADDING

    # Names and constants, for SQL that is printed

    def name(self, column: str) -> Expression:
        return sa.literal_column(quoted(column, self.name_mark))

    def literals(self, texts: Sequence[str]) -> list[str]:
        """Texts that may stand together in one CASE."""
        return [self.literal(text) for text in texts]

    def literal(self, text: str) -> str:
        if text.isprintable():
            return quoted(text)
        parts = (
            quoted(part)
            if part.isprintable()
            else " || ".join(f"{self.char_function}({ord(letter)})" for letter in part)
            for part in re.split(r"([^ -~]+)", text)
        )
        return f"({' || '.join(parts)})"

    def constant(self, text: str) -> Expression:
        return sa.literal_column(self.literal(text))

    def _repeated(self, text: str) -> Expression:
        """A `constant` of one character many times, such as NOT_UTF8 or NESTED."""
        return sa.func.repeat(self.constant(text[0]), integer(len(text)))

    def once(self, rows: Query, name: str) -> sa.CTE:
        """Rows that are worked out once, however often a statement looks at them."""
        return rows.cte(name, nesting=True)

    # Tags and projects

    def exact(self, value: Expression, kind: Kind) -> Expression:
        """Text that compares and groups exactly. Bytes that are no text become NOT_UTF8."""
        return sa.cast(value, sa.Text)

    def as_id(self, value: Expression, kind: Kind) -> Expression:
        """Exact text that is equal for equal values. Text loses its padding; bytes are in hex."""
        return sa.func.trim(self.exact(value, kind), self.constant(self.padding), type_=sa.Text)

    def format_instant(self, value: Expression, midnights: Collection[str] | None) -> Expression:
        """Return a value of kind "instant" as ISO text in UTC, whatever the session's zone.

        `midnights` lists the UTC times, as HH:MM, at which a period can start. The result may be
        inexact between two of them. With None it must be exact.
        """
        raise NotImplementedError(f"{type(self).__name__} has no instant type")

    def unnest(self, rows: sa.Subquery, type_name: str) -> Query:
        """(project, spelling) for each element of the array in `spelling`, or NESTED.

        An empty or NULL array leaves one row with no tag, which is reported as skipped.
        """
        raise NotImplementedError(f"{type(self).__name__} has no arrays")

    # Categories and measurements

    @abstractmethod
    def cell(self, value: Expression) -> Expression:
        """As text, without the spaces around it."""

    def copied(self, value: Expression, is_number: bool) -> Expression:
        """A cell as it is written to a copy of its table."""
        return self.cell(value)

    def category(self, value: Expression) -> Expression:
        """A cell that compares exactly, or NULL for a missing one."""
        return template("NULLIF({}, '')", self.cell(value))

    @abstractmethod
    def is_number(self, value: Expression) -> Expression: ...

    def number(self, value: Expression) -> Expression:
        """Only where `is_number`. Through text, a FLOAT column's 5.1 is the 5.1 of a file."""
        return template("CAST({} AS DOUBLE)", self.cell(value))

    def number_or_null(self, value: Expression) -> Expression:
        return sa.type_coerce(sa.case((self.is_number(value), self.number(value))), sa.Double)

    def stray(self, value: Expression) -> Expression:
        """For a cell that is no number: NULL if it is a missing one, and otherwise STRAY."""
        word = self.category(sa.func.lower(self.cell(value)))
        marks: list[Expression] = list(map(sa.literal_column, self.literals(MISSING_MARKS)))
        return sa.case((word.not_in(marks), double(STRAY)))
