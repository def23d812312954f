"""A place to mine: a store, and an engine with the kind of source that it counts."""

import csv
from itertools import count

import sqlalchemy as sa
from servers.base import connect, sql

import miner

RESULT_TABLES = (
    "tag_singletons",
    "tag_pairs",
    "tag_triples",
    "tag_itemsets",
    "tag_rules",
    "tag_rule_sides",
    "tag_spellings",
)


def rows_of(baskets):
    """(project, tag) rows. A basket may be a string of one-letter tags."""
    return [(project, tag) for project, basket in enumerate(baskets, 1) for tag in basket]


def result_tables(url):
    return {table: sorted(sql(url, f"SELECT * FROM {table}"), key=repr) for table in RESULT_TABLES}


def create_table(url, name, rows, project_type=sa.BigInteger, indexed=True):
    table = sa.Table(
        name,
        sa.MetaData(),
        sa.Column("project_id", project_type, index=indexed),
        sa.Column("tag_name", sa.String(400)),
        mysql_charset="utf8mb4",
    )
    with connect(url) as connection:
        table.create(connection)
        if rows:
            connection.execute(
                table.insert(), [{"project_id": p, "tag_name": tag} for p, tag in rows]
            )


class Site:
    """With `on_server`, tags go into a table beside the store; else into a file."""

    def __init__(self, name, db, folder, on_server, **engine):
        self.name, self.db, self.folder, self.on_server = name, db, folder, on_server
        self.engine = engine
        self._numbers = count(1)

    def put(self, rows):
        """Keep rows as a new source, and return the arguments of `miner.mine` that read it."""
        name = f"tags_{next(self._numbers)}"
        if self.on_server:
            is_text = any(isinstance(project, str) for project, _ in rows)
            create_table(self.db, name, rows, sa.String(100) if is_text else sa.BigInteger)
            return {"table": name, **self.engine}
        path = self.folder / f"{name}.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("project_id", "tag_name"), *rows])
        return {"data": path, **self.engine}

    def mine_rows(self, rows, **options):
        # Each call has a source of its own, which a store would otherwise refuse.
        options = {"replace": True, "allow_shrink": True, **options}
        return miner.mine(db=self.db, **self.put(rows), **options)

    def mine(self, baskets, **options):
        return self.mine_rows(rows_of(baskets), **options)

    def sql(self, *statements):
        return sql(self.db, *statements)
