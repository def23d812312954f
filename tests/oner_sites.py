"""Tables for OneR, as a file or in each kind of database."""

import csv
from itertools import count

import pytest
import sqlalchemy as sa
from servers import SERVERS
from servers.base import connect

from miner import oner

SIX_COLUMNS = ("height", "eyes", "skin", "sex")
SIX_ROWS = [
    (1, "normal", "light", "M"),
    (1, "large", "dark", "M"),
    (1, "normal", "dark", "M"),
    (1, "large", "dark", "F"),
    (0, "normal", "light", "F"),
    (0, "large", "light", "F"),
]


def write_csv(path, columns, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        csv.writer(file).writerows([columns, *rows])
    return str(path)


def create_table(url, name, columns, rows, types=None):
    """A column takes the type of its values, and text the database's default collation."""

    def kind(values):
        found = {type(value) for value in values if value is not None}
        return sa.BigInteger if found == {int} else sa.Double if found == {float} else sa.Text

    types = {c: kind(row[n] for row in rows) for n, c in enumerate(columns)} | (types or {})
    table = sa.Table(
        name,
        sa.MetaData(),
        *(sa.Column(c, types[c], key=f"c{n}") for n, c in enumerate(columns)),
        mysql_charset="utf8mb4",
    )
    with connect(url) as connection:
        table.create(connection)
        connection.exec_driver_sql("BEGIN")
        connection.execute(table.insert(), [{f"c{n}": v for n, v in enumerate(r)} for r in rows])
        connection.exec_driver_sql("COMMIT")


class Place:
    """Where rows are kept: in a file, or in a table of the database `url`."""

    def __init__(self, url=None, **options):
        self.url, self.options, self._numbers = url, options, count(1)

    def put(self, columns, rows):
        name = f"examples_{next(self._numbers)}"
        if self.url is None:
            return {"data": write_csv(f"{name}.csv", columns, rows)}
        create_table(self.url, name, columns, rows)
        return {"source": self.url, "table": name, **self.options}

    def fit(self, columns, rows, **options):
        """The last column is the class."""
        return oner.fit(**self.put(columns, rows), target=columns[-1], **options)


@pytest.fixture(params=["file", "sqlite", *SERVERS, *(f"{name}+duckdb" for name in SERVERS)])
def place(request, find_server, tmp_path):
    name, _, engine = request.param.partition("+")
    if name in SERVERS:
        with find_server(name).database() as url:
            yield Place(url, engine=engine or None)
    else:
        yield Place(f"sqlite:///{tmp_path}/source.db" if name == "sqlite" else None)


def rules(model):
    return [(branch.condition("x"), branch.prediction) for branch in model.branches]


def correct(model):
    return {score.feature: score.num_correct for score in model.scores}
