"""A stored model, and its CASE expression run in each database."""

import math
from dataclasses import replace

import duckdb
import pandas as pd
import pytest
import sqlalchemy as sa
from oner_sites import SIX_COLUMNS, SIX_ROWS, Place, create_table, write_csv
from servers.base import sql

import miner
from miner import oner
from miner.oner.storage import write_model

WORDS = [
    *("a", "A", "á", "a\u0301", "ß", "ss", "😀", "😁", "0", "0.0", "NULL", "a\t", "a\u00a0"),
    *("it's", 'say "x"', "back\\slash", "end\\", "\\'", "100%", ":x", "?", "two\nlines", "\x1b[1m"),
]
OTHER_CELLS = [None, "", "  ", " a ", "unseen", "00"]
NUMBER_CELLS = [
    *("0.1", " .3 ", "0.30000000000000004", "+3e-1", "-5", "7.", "1E2", "1e-200", "-0", "1.0"),
    *(None, "", "NA", "abc", "5x", "1,5", "1e", "e1", "1_0", "0x1", "5\n", "\t5", "--5", "."),
    *("NaN", "Infinity", "1e999", "٥"),
]


@pytest.fixture
def store(empty_db):
    miner.migrate(empty_db)
    return empty_db


def word_model(**options):
    # Each value has a class of its own, as awkward as itself.
    rows = [(word, f"<{word}>") for word in WORDS] * 3 + [(None, "none")] * 3 + [("m", "most")] * 4
    return Place().fit(('the `x"', "y"), rows, **options)


def number_models():
    steps = [0.1, 0.2, 0.4, 1 / 3, math.nextafter(1 / 3, 1), 1e-7, -2.5, 1e22, 3e22]
    rows = [(step, f"c{n}") for n, step in enumerate(steps)] + [(None, "none")] * 2
    yield Place().fit(("x", "y"), rows, min_bucket=1)
    yield Place().fit(("x", "y"), [(0.1, "a"), (0.2, "a"), (0.6, "b")], bins="mean")
    flags = [(0, "off"), (1, "on"), (None, "gap")] * 3 + [(0, "most"), (1, "most")] * 2
    yield Place().fit(("x", "y"), flags)


def near_cuts(model):
    ends = [*model.cuts, 0.0, 1.0]
    return [
        n
        for end in ends
        for n in (math.nextafter(end, -1e30), end, math.nextafter(end, 1e30))
        if n == 0 or abs(n) > 1e-200
    ]


def predicted(model, cells):
    rows = [(n, cell) for n, cell in enumerate(cells)]
    return oner.predict(model, write_csv("new.csv", ("n", model.feature), rows))


def in_database(url, model, cells, *setup, kind=None):
    sql(url, "DROP TABLE IF EXISTS new_rows")
    types = {model.feature: kind} if kind is not None else None
    create_table(url, "new_rows", ("n", model.feature), list(enumerate(cells)), types)
    case = model.to_sql(sa.make_url(url).get_backend_name())
    return [label for (label,) in sql(url, *setup, f"SELECT {case} FROM new_rows ORDER BY n")]


def test_a_model_comes_back_as_it_was(store):
    for model in (word_model(test_size=0.2), *number_models()):
        write_model(store, model)
        assert oner.load_model(store) == model


def test_an_analyst_can_read_it(store):
    Place().fit(SIX_COLUMNS, SIX_ROWS, db=store, name="people")
    assert sql(store, "SELECT name, target, feature, accuracy FROM oner_models") == [
        ("people", "sex", "height", 5 / 6)
    ]
    query = "SELECT value, prediction, num_correct, num_rows FROM oner_rules ORDER BY position"
    assert sql(store, query) == [("0", "F", 2, 2), ("1", "M", 3, 4)]
    query = "SELECT feature, num_correct FROM oner_features ORDER BY position"
    assert sql(store, query) == [("height", 5), ("eyes", 4), ("skin", 4)]


def test_a_fit_replaces_only_its_own_name(store):
    for name, ignore in (("m", ()), ("M", ()), ("m", "height")):
        Place().fit(SIX_COLUMNS, SIX_ROWS, db=store, name=name, ignore=ignore)
    assert [oner.load_model(store, name).feature for name in "mM"] == ["eyes", "height"]
    with pytest.raises(miner.InputError, match=r"no model 'other'.*M, m"):
        oner.load_model(store, "other")


def test_a_failed_write_keeps_the_old_model(store):
    old = Place().fit(SIX_COLUMNS, SIX_ROWS, db=store)
    with pytest.raises(miner.MinerError):
        write_model(store, replace(word_model(), confusion={("a", None): 1}))
    assert oner.load_model(store) == old


def test_sql_for_text(store, cli):
    model, cells = word_model(db=store), WORDS + OTHER_CELLS
    expected = [f"<{word}>" for word in WORDS] + ["none"] * 3 + ["<a>", "most", "most"]
    assert predicted(model, cells) == expected
    backend = sa.make_url(store).get_backend_name()
    assert cli("oner", "show", "--sql", "--db", store).out == model.to_sql(backend) + "\n"
    assert in_database(store, model, cells) == expected
    setting, kind = {
        "sqlite": ("SELECT 1", sa.String(50, collation="NOCASE")),
        "postgresql": ("SET standard_conforming_strings = off", sa.CHAR(50)),
        "mysql": (
            "SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES', collation_connection = utf8mb4_unicode_ci",
            sa.String(50, collation="utf16_general_ci"),
        ),
    }[backend]
    assert in_database(store, model, cells, setting, kind=kind) == expected


@pytest.mark.slow
def test_sql_for_numbers(empty_db):
    for model in number_models():
        for cells in (NUMBER_CELLS, [*near_cuts(model), None], [-3, 0, 1, 2, None]):
            assert in_database(empty_db, model, cells) == predicted(model, cells)
        cells = [0.1, 0.15, 0.3, 0.31]
        for kind in (sa.Numeric(8, 2), sa.Float(24)):
            assert in_database(empty_db, model, cells, kind=kind) == predicted(model, cells)


def test_sql_in_duckdb():
    cases = [(word_model(), WORDS + OTHER_CELLS)]
    cases += [(m, cells) for m in number_models() for cells in (NUMBER_CELLS, near_cuts(m))]
    with duckdb.connect(config={"default_collation": "nocase"}) as duck:
        for model, cells in cases:
            duck.register("new_rows", pd.DataFrame({model.feature: cells}))
            found = duck.execute(f"SELECT {model.to_sql('duckdb')} FROM new_rows").fetchall()
            assert [label for (label,) in found] == predicted(model, cells)


def test_a_cut_belongs_to_the_interval_below():
    model = next(number_models())
    cells = [1 / 3, math.nextafter(1 / 3, 1), 0.15, math.nextafter(0.15, 1), "abc"]
    assert predicted(model, cells) == ["c3", "c4", "c0", "c1", "none"]


def test_a_server_store_must_be_migrated(server_db):
    create_table(server_db, "t", SIX_COLUMNS, SIX_ROWS)
    with pytest.raises(miner.InputError, match="miner migrate"):
        oner.fit(db=server_db, table="t", target="sex")
