"""A database table gives what the same rows give as a file, on its server and in DuckDB."""

import csv
import json

import oracle
import pytest
import sqlalchemy as sa
from servers.base import connect

import miner
from miner.backends.duckdb.engine import open_duckdb
from miner.model.source_spec import SourceSpec
from miner.model.spec import EngineSpec
from miner.sources.table import TableSource
from sources.test_tables import engines_of, found

COLUMNS = {
    "id": sa.Integer,
    "guest": sa.String(9),
    "day": sa.Integer,
    "tag 1": sa.String(9),
    "tag 2": sa.String(9),
    "age": sa.Double,
    "tea": sa.Integer,
    "jam": sa.Numeric(4, 1),
    "oui": sa.String(9),
}
ROWS = [
    (
        n,
        ['a"\\', "é\t", "é", None][n % 4],
        n % 3,
        ["x", "y|z", "?", None, "é"][n % 5],
        [None, "x", ""][n % 3],
        None if n == 7 else n * 1.5,
        [0, 2, None][n % 3],
        [0, 0.5, -1, 1][n % 4],
        ["Oui ", "non"][n % 2],
    )
    for n in range(1, 25)
]


@pytest.fixture
def db(empty_db):
    table = sa.Table("visits", sa.MetaData(), *(sa.Column(*each) for each in COLUMNS.items()))
    with connect(empty_db) as connection:
        table.create(connection)
        connection.execute(table.insert(), [dict(zip(COLUMNS, row, strict=True)) for row in ROWS])
        connection.commit()
    with open("visits.csv", "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        csv.writer(file).writerows([COLUMNS, *ROWS])
    return empty_db


def test_every_role_gives_the_result_of_a_file(db):
    for options, num_projects, tags, count in [
        ({"project_column": ["guest", "day"], "tag_column": "tag 1"}, 6, ["x", "é"], 1),
        ({"project_column": "guest", "tag_column": "tag *", "tag_separator": "|"}, 2, "yz", 2),
        ({"tag_column": "tag *"}, 20, "x", 11),
        ({"layout": "matrix", "tag_column": "tea,jam"}, 24, ["tea", "jam"], 4),
        ({"layout": "matrix", "tag_column": "oui,tea", "present": "oui"}, 24, ["oui"], 12),
        ({"layout": "table", "ignore": "jam,guest"}, 24, ["age=1.5..9", "oui=Oui"], 3),
        (
            {"layout": "table", "tag_column": "age", "bins": 2, "where": "day > 0"},
            16,
            ["age=1.5..19.5"],
            8,
        ),
    ]:
        from_file = miner.mine("visits.csv", min_count=1, **options)
        assert from_file.summary.num_projects == num_projects, options
        assert oracle.itemsets_of(from_file)[frozenset(tags)] == count, options
        for engine in engines_of(db):
            result = miner.mine(source=db, table="visits", engine=engine, min_count=1, **options)
            assert oracle.itemsets_of(result) == oracle.itemsets_of(from_file), (engine, options)
            assert result.summary.num_projects == num_projects
            assert result.summary.notes == from_file.summary.notes


def test_a_key_is_a_json_array(db):
    source = TableSource(
        db, SourceSpec(table="visits", project_column=["guest", "day"], tag_column="oui")
    )
    with source.open(), open_duckdb(EngineSpec()) as duck:
        ids = {project for project, _ in duck.fetch(source.rows(duck).query)}
    keys = ([guest, day] for guest in ('a"\\', "é") for day in "012")
    assert ids == {None, *(json.dumps(key, ensure_ascii=False) for key in keys)}


def test_a_matrix_names_a_cell_that_it_cannot_read(db):
    with pytest.raises(miner.InputError, match="'Oui' in column 'oui'"):
        found(db, table="visits", layout="matrix", tag_column="tea,oui")
