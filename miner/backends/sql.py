"""Short names for the SQLAlchemy types that every layer passes around, and small pieces of SQL."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

if TYPE_CHECKING:
    from numpy.typing import NDArray

type Query = sa.Select[*tuple[Any, ...]]
type Expression = sa.ColumnElement[Any]
type Row = tuple[Any, ...]
type Numbers = NDArray[Any]  # one column of booleans, signed integers or finite floats


def integer(value: int) -> Expression:
    """A constant written into the SQL, so that GROUP BY sees the same text as SELECT."""
    return sa.literal_column(str(int(value)), sa.BigInteger)


def holds_integers(column: Expression) -> bool:
    """Ids that are integers stay so for as long as they can. All others are text."""
    return isinstance(column.type, sa.Integer)


def double(value: float) -> Expression:
    """Without an exponent the constant would be a decimal, and could compare differently."""
    text = repr(float(value))
    return sa.literal_column(text if "e" in text else f"{text}e0", sa.Double)


def total(values: Expression) -> Expression:
    """SUM as an integer: servers answer with a decimal, or NULL for no rows."""
    return sa.cast(sa.func.coalesce(sa.func.sum(values), integer(0)), sa.BigInteger)


def union_tables(tables: Sequence[sa.TableClause]) -> sa.FromClause:
    """Return the rows of `tables`, which have the same columns, as one relation."""
    if len(tables) == 1:
        return tables[0]
    return sa.union_all(*map(sa.select, tables)).subquery()


class Template(FunctionElement[Any]):
    """SQL that has keywords among its arguments. Subclasses give the text."""

    text: str
    inherit_cache = True


class _Filled(Template):
    inherit_cache = False  # each has a text of its own


def template(text: str, *parts: Expression) -> Expression:
    """miner's own SQL, with an expression at each {}."""
    element = _Filled(*parts)
    element.text = text
    return element


@compiles(Template)
def _fill(element: Template, compiler: SQLCompiler, **options: Any) -> str:
    return element.text.format(*(compiler.process(part, **options) for part in element.clauses))
