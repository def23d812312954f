"""Posting lists and baskets as strings, since MySQL has no arrays."""

import sqlalchemy as sa
from sqlalchemy.dialects.mysql import LONGBLOB

from miner.backends.baskets import BasketCodec
from miner.backends.sql import Expression, Query, Template, integer, template

_MAX_ID_BYTES = 21  # a negative 64-bit integer in decimal, and a comma
# JSON_TABLE holds a parsed list in memory, at about this many bytes an element.
_PARSED_ID_BYTES = 64
_MAX_VARBINARY_BYTES = 60_000


class _ListElements(Template):
    name = "elements"
    inherit_cache = True
    text = (
        "JSON_TABLE(CONCAT('[', CONVERT({} USING ascii), ']'), "
        "'$[*]' COLUMNS (project BIGINT PATH '$' ERROR ON ERROR))"
    )


class DecimalPostingLists:
    """A list is its IDs in decimal, between commas, which JSON_TABLE can expand."""

    def __init__(self, max_packet_bytes: int, max_memory_bytes: int) -> None:
        max_length = min(
            max_packet_bytes // 2 // _MAX_ID_BYTES, max_memory_bytes // _PARSED_ID_BYTES
        )
        self._block_shift = max_length.bit_length() - 1

    def get_block(self, project: Expression) -> Expression:
        return project.op(">>", return_type=sa.BigInteger)(integer(self._block_shift))

    def aggregate_projects(self, project: Expression) -> Expression:
        # Adding 0 drops the leading zeros of ZEROFILL, which JSON does not allow.
        return sa.type_coerce(template("GROUP_CONCAT(DISTINCT {} + 0)", project), LONGBLOB)

    def count_projects(self, projects: Expression) -> Expression:
        return template("LENGTH({0}) - LENGTH(REPLACE({0}, ',', '')) + 1", projects)

    def expand_projects(self, rows: Query, projects: Expression) -> Query:
        project = sa.column("project", sa.BigInteger)
        elements = _ListElements(projects).table_valued(project, joins_implicitly=True)
        (source,) = rows.get_final_froms()
        return rows.add_columns(elements.c.project).select_from(source.join(elements, sa.true()))


class BinaryBaskets(BasketCodec):
    """A basket is a binary string of fixed-width, big-endian tag IDs."""

    def __init__(self, tag_count: int, max_basket_size: int) -> None:
        self._width = max(1, ((tag_count - 1).bit_length() + 7) // 8)
        self._shifts = [8 * index for index in reversed(range(self._width))]
        self._max_bytes = max(1, max_basket_size) * self._width
        self.basket_type = sa.VARBINARY(self._max_bytes)
        if self._max_bytes > _MAX_VARBINARY_BYTES:
            self.basket_type = LONGBLOB()

    def aggregate_tags(self, tag: Expression, may_repeat: bool) -> Expression:
        # CHAR drops the leading zero bytes of an argument, so each byte is an argument of its own.
        code = f"CHAR({', '.join(f'{{0}} >> {shift} & 255' for shift in self._shifts)})"
        distinct = "DISTINCT " if may_repeat else ""
        basket = template(f"GROUP_CONCAT({distinct}{code} ORDER BY {{0}} SEPARATOR '')", tag)
        # GROUP_CONCAT gives a BLOB, which is slow to group by.
        return sa.func.left(basket, integer(self._max_bytes), type_=self.basket_type)

    def count_tags(self, basket: Expression) -> Expression:
        return sa.func.length(basket).op("DIV")(integer(self._width))

    def get_tag(self, basket: Expression, position: Expression) -> Expression:
        last_byte = f"({{1}}) * {self._width}"
        terms = [
            f"ASCII(SUBSTR({{0}}, {last_byte} - {shift // 8})) * {2**shift}"
            for shift in self._shifts
        ]
        return sa.type_coerce(template(f"({' + '.join(terms)})", basket, position), sa.Integer)
