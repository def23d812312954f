"""Text as UTF-8 bytes, which MySQL compares exactly whatever the column's collation."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa
from pymysql.constants import FIELD_TYPE as TYPE

from miner.backends.engine import NESTED, NOT_UTF8
from miner.backends.mysql.errors import AMBIGUOUS_TIMESTAMP
from miner.backends.sql import Expression, Query, integer, template
from miner.backends.sql import Template as Template
from miner.backends.text import Kind, Text, quoted
from miner.backends.values import NUMBER
from miner.errors import InputError

LONG_TYPES = range(TYPE.TINY_BLOB, TYPE.BLOB + 1)
_KINDS: dict[Kind, tuple[int, ...]] = {
    "integer": (TYPE.TINY, TYPE.SHORT, TYPE.INT24, TYPE.LONG, TYPE.LONGLONG),
    "decimal": (TYPE.NEWDECIMAL,),
    "float": (TYPE.FLOAT, TYPE.DOUBLE),
    "bits": (TYPE.BIT,),
    "instant": (TYPE.TIMESTAMP,),
    "plain": (TYPE.YEAR, TYPE.DATE, TYPE.TIME, TYPE.DATETIME, TYPE.NULL),
    "text": (TYPE.STRING, TYPE.VAR_STRING, TYPE.VARCHAR, TYPE.ENUM, TYPE.SET, *LONG_TYPES),
    "array": (TYPE.JSON,),
}
# The usual text of a FLOAT has six digits, and that of a DOUBLE up to 22 characters. JSON has all.
_DIGITS = (
    "IF(CONCAT({0} + 0e0) + 0e0 = {0} + 0e0, CONCAT({0} + 0e0),"
    " JSON_UNQUOTE(JSON_EXTRACT(JSON_ARRAY({0} + 0e0), '$[0]')))"
)
# By value, where the usual text would lose some of it.
_SPELLED: dict[Kind, str] = {
    "bits": "CAST({0} AS UNSIGNED)",
    "float": f"IF(CAST(CONCAT({{0}}) AS FLOAT) = {{0}} + 0e0, CONCAT({{0}}), {_DIGITS})",
}
_SPELLED_IDS: dict[Kind, str] = _SPELLED | {
    "binary": "HEX({0})",
    "float": _DIGITS,  # adding 0 also turns -0 into 0
    # When the clocks go back, two instants have one local time. MariaDB tells them apart.
    "instant": "IF(UNIX_TIMESTAMP({0}) <> UNIX_TIMESTAMP(CONCAT({0})),"
    " CONCAT({0}, ' @', UNIX_TIMESTAMP({0})), CONCAT({0}))",
}
# MySQL converts a TIMESTAMP of a view or subquery to local time before any function sees it, so it
# cannot tell such instants apart. An overflow fails the read at the first, with no second scan.
_CLOCK_SETBACK = (
    "(172800 - TIMESTAMPDIFF(SECOND, FROM_UNIXTIME(UNIX_TIMESTAMP({0}) - 86400),"
    " FROM_UNIXTIME(UNIX_TIMESTAMP({0}) + 86400)))"
)
_AMBIGUITY_ERROR = f"CONCAT(EXP(LENGTH(CONCAT('{AMBIGUOUS_TIMESTAMP}', {{0}})) + 1000))"

# Room for the longest tag that miner takes, and for enough more to tell that one is too long.
TEXT_BYTES = 1024


class Utf8(sa.TypeDecorator[str]):
    """Bytes in the server, text in Python."""

    impl = sa.VARBINARY(TEXT_BYTES)
    cache_ok = True

    def bind_processor(self, dialect: sa.Dialect) -> None:
        return None  # the connection's charset makes the bytes

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> str | None:
        if value is None:
            return None
        try:
            # A value that fills the column may end in half a character.
            return value.decode(errors="replace" if len(value) == TEXT_BYTES else "strict")
        except UnicodeDecodeError:
            raise InputError(
                f"The value {value[:40]!r} is not UTF-8. Convert its column to text in --query."
            ) from None


class _Elements(Template):
    name, inherit_cache = "elements", True
    text = (
        "JSON_TABLE({}, '$[*]' COLUMNS"
        " (element LONGTEXT CHARSET utf8mb4 PATH '$', whole JSON PATH '$'))"
    )


def kind_of(type_code: int) -> Kind:
    return next((kind for kind, codes in _KINDS.items() if type_code in codes), "unknown")


class MySQLText(Text):
    name_mark = "`"
    most_columns = 61

    def __init__(self, is_mariadb: bool = False) -> None:
        self._is_mariadb = is_mariadb

    def literals(self, texts: Sequence[str]) -> list[str]:
        # All or none name their charset: a mixture would be a mix of collations.
        if all(text.isascii() and _is_plain(text) for text in texts):
            return [quoted(text) for text in texts]
        return super().literals(texts)

    def literal(self, text: str) -> str:
        return "_utf8mb4 " + (quoted(text) if _is_plain(text) else f"X'{text.encode().hex()}'")

    def exact(self, value: Expression, kind: Kind) -> Expression:
        is_bytes = kind in ("binary", "unknown")
        spelled = template(_SPELLED[kind], value) if kind in _SPELLED else value
        text = _bytes(spelled if is_bytes else _utf8(spelled))
        # What is not UTF-8 comes back from UTF-16 as NULL, or as question marks.
        again = _bytes(_utf8(template("CONVERT({} USING utf16)", _utf8(text))))
        checked = template(
            "IF({0} <=> {1}, {0}, {2})", text, again, _bytes(self._repeated(NOT_UTF8))
        )
        if is_bytes:
            return _bytes(checked)
        # MariaDB accepts UTF-16 surrogates as text. In UTF-8 they all start with the byte ED.
        if kind == "text" and self._is_mariadb:
            suspect = template("IF(INSTR({}, x'ED'), {}, {})", _bytes(value), checked, text)
            return sa.type_coerce(suspect, Utf8())
        return text

    def shortened(self, text: Expression) -> Expression:
        """Exact text, cut between two characters."""
        return _bytes(sa.func.left(_utf8(text), integer(TEXT_BYTES)))

    def as_id(self, value: Expression, kind: Kind) -> Expression:
        if kind == "instant" and not self._is_mariadb:
            return _bytes(_utf8(template(_reject_ambiguous("CONCAT({0})", None), value)))
        text = _utf8(template(_SPELLED_IDS[kind], value) if kind in _SPELLED_IDS else value)
        if kind != "text":
            return _bytes(text)
        # TRIM takes only spaces, so it measures a copy that has those for all padding.
        spaced = text
        for letter in self.padding.strip(" "):
            spaced = sa.func.replace(spaced, self.constant(letter), self.constant(" "))
        # Bytes rule most ids out at once, where finding a last character walks the text.
        first, last = (", ".join(str(each.encode()[at]) for each in self.padding) for at in (0, -1))
        trimmed = (
            f"IF(ASCII({{2}}) IN ({first}) OR ASCII(RIGHT({{2}}, 1)) IN ({last}), LEFT(RIGHT({{0}},"
            " CHAR_LENGTH(LTRIM({1}))), CHAR_LENGTH(TRIM({1}))), {0})"
        )
        return _bytes(template(trimmed, text, spaced, _bytes(text)))

    def format_instant(self, value: Expression, midnights: Collection[str] | None) -> Expression:
        # UNIX_TIMESTAMP returns the stored value of a TIMESTAMP, which is 0 for the zero date.
        microseconds = "NULLIF(UNIX_TIMESTAMP({0}), 0) * 1000000"
        utc_time = f"TIMESTAMPADD(MICROSECOND, {microseconds}, CAST('1970-01-01' AS DATETIME))"
        text = f"CONCAT(REPLACE({utc_time}, '.000000', ''), '+00')"
        if not self._is_mariadb:
            text = _reject_ambiguous(text, midnights)
        return _bytes(_utf8(template(text, value)))

    def unnest(self, rows: sa.Subquery, type_name: str) -> Query:
        # Merging with [] makes a lone value an array of one, so that it is not lost.
        array = sa.func.json_merge_preserve(sa.func.json_array(), rows.c.spelling)
        elements = _Elements(array).table_valued("element", "whole")
        spelling = template(
            "IF({0} IS NULL AND JSON_TYPE({1}) IN ('ARRAY', 'OBJECT'), {2}, {0})",
            *(elements.c.element, elements.c.whole, self._repeated(NESTED)),
        )
        return sa.select(rows.c.project, spelling.label("spelling")).select_from(
            rows.outerjoin(elements, sa.true())
        )

    def cell(self, value: Expression) -> Expression:
        return template("TRIM({})", _utf8(value))

    def category(self, value: Expression) -> Expression:
        return template("NULLIF({}, '')", _bytes(self.cell(value)))

    def is_number(self, value: Expression) -> Expression:
        # Here $ also matches before a last line break.
        pattern: Expression = sa.literal_column(f"'^{NUMBER}$(?![[:space:]])'")
        return template("{} REGEXP {}", self.cell(value), pattern)


def _reject_ambiguous(result: str, midnights: Collection[str] | None) -> str:
    """Return a template of `result` that fails if another instant has the local time of {0}.

    With `midnights`, it fails only if one of those UTC times lies between the two instants.
    """
    instant = "UNIX_TIMESTAMP({0})"
    conditions = []
    for sign in "-+":
        other = f"{instant} {sign} {_CLOCK_SETBACK}"
        condition = f"FROM_UNIXTIME({instant}) = FROM_UNIXTIME({other})"
        if midnights is not None:
            offsets = [f"TIME_TO_SEC('{midnight}:00')" for midnight in sorted(midnights)]
            crossings = " OR ".join(
                f"({instant} - {offset}) DIV 86400 <> ({other} - {offset}) DIV 86400"
                for offset in offsets
            )
            condition += f" AND ({crossings})"
        conditions.append(condition)
    return f"IF({_CLOCK_SETBACK} > 0 AND ({' OR '.join(conditions)}), {_AMBIGUITY_ERROR}, {result})"


def _is_plain(text: str) -> bool:
    return text.isprintable() and "\\" not in text  # what a backslash means depends on sql_mode


def _utf8(value: Expression) -> Expression:
    return template("CONVERT({} USING utf8mb4)", value)


def _bytes(value: Expression) -> Expression:
    return sa.type_coerce(template("CAST({} AS BINARY)", value), Utf8())
