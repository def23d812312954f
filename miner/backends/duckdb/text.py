"""DuckDB's values as text and as numbers."""

import sqlalchemy as sa

from miner.backends.sql import Expression, template
from miner.backends.text import Text
from miner.backends.values import NUMBER


class DuckDBText(Text):
    def cell(self, value: Expression) -> Expression:
        return template("TRIM(CAST({} AS VARCHAR) COLLATE \"binary\", ' ')", value)

    def is_number(self, value: Expression) -> Expression:
        return sa.func.regexp_full_match(self.cell(value), self.constant(NUMBER))
