"""Core statements as Spark SQL, which is nearly the SQL that SQLAlchemy writes by default."""

import re
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.sql import compiler, operators

from miner.backends.sql import Expression


class _Statements(compiler.SQLCompiler):
    def render_literal_value(self, value: Any, type_: sa.types.TypeEngine[Any]) -> str:
        if isinstance(value, str):
            return text_literal(value)
        if isinstance(value, float):
            return f"{value!r}D"  # else it is a decimal
        return super().render_literal_value(value, type_)

    def visit_getitem_binary(self, binary: Any, operator: Any, **options: Any) -> str:
        return f"{self.process(binary.left, **options)}[{self.process(binary.right, **options)}]"

    def get_select_hint_text(self, byfroms: dict[sa.FromClause, str]) -> str:
        return f"/*+ {', '.join(byfroms.values())} */"


class _Types(compiler.GenericTypeCompiler):
    def visit_string(self, type_: Any, **options: Any) -> str:
        return "STRING"

    visit_text = visit_unicode = visit_unicode_text = visit_string

    def visit_float(self, type_: Any, **options: Any) -> str:
        return "DOUBLE"


class _Names(compiler.IdentifierPreparer):
    def __init__(self, dialect: sa.Dialect) -> None:
        super().__init__(dialect, initial_quote="`", escape_quote="`")


class _Dialect(DefaultDialect):
    name = "spark"
    statement_compiler = _Statements
    type_compiler_cls = _Types
    preparer = _Names  # type: ignore[assignment]
    supports_native_boolean = True
    supports_statement_cache = True


DIALECT = _Dialect()


def render(clause: sa.ClauseElement) -> str:
    return str(clause.compile(dialect=DIALECT, compile_kwargs={"literal_binds": True}))


def text_literal(text: str) -> str:
    """Between quotes Spark reads escapes and ${variables}, so all but plain text goes as bytes."""
    if re.fullmatch(r"[\w ,;|.-]*", text, re.ASCII):
        return f"'{text}'"
    return f"CAST(X'{text.encode().hex()}' AS STRING)"


def exactly(text: str) -> str:
    """A Java regular expression that matches this text and no other."""
    return "".join(f"\\x{{{ord(letter):x}}}" for letter in text)


def item(collection: Expression, key: Expression) -> Expression:
    """An array's or a map's `collection[key]`."""
    return sa.sql.elements.BinaryExpression(collection, key, operators.getitem, sa.BigInteger())


def function_of(parameters: str, body: Expression) -> Expression:
    """A lambda, as the functions over arrays take one."""
    return sa.literal_column(parameters).op("->", precedence=-100)(body)
