"""OneR gives one answer, wherever the rows are."""

import logging
import random
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import groupby

import pandas as pd
import pytest
import sqlalchemy as sa
from oner_sites import SIX_COLUMNS, SIX_ROWS, Place, correct, create_table, place, rules
from runner.dialects import DIALECTS
from runner.harness import wait_for
from servers.base import connect, sql

from miner import CancelledError, InputError, LimitError, oner
from miner.backends import Database

__all__ = ["place"]

COLUMNS = ("word", "whole", "fraction", "flag", "class")


def random_rows(seed, size):
    draw = random.Random(seed)

    def row():
        label = draw.randrange(3)
        cells = (
            draw.choice(["a", "A", "á", "b", "😀", "😁", "NA"][label : label + 5]),
            draw.randrange(12) + 2 * label,
            round(draw.gauss(label, 1), 2),
            int(draw.random() < 0.2 + label / 4),
        )
        return (*(None if draw.random() < 0.1 else cell for cell in cells), "xyz"[label])

    return [row() for _ in range(size)]


def commonest(labels):
    return min(set(labels), key=lambda label: (-labels.count(label), label))


def holte_groups(pairs, class_sizes):
    buckets = [[]]
    for _, same in groupby(sorted(pairs), key=lambda pair: pair[0]):
        labels = [label for _, label in same]
        if buckets[-1]:
            best = commonest(buckets[-1])
            continues = labels.count(best) == labels.count(commonest(labels))
            if buckets[-1].count(best) >= max(6, class_sizes[best] // 15) and not continues:
                buckets.append([])
        buckets[-1] += labels
    return buckets


def brute_force(rows, at, bins):
    """The rows that one feature predicts, by the definition."""
    pairs = [(row[at], row[-1]) for row in rows if row[at] is not None]
    values = [value for value, _ in pairs]
    groups = defaultdict(list, {None: [row[-1] for row in rows if row[at] is None]})
    if isinstance(values[0], str) or len(set(values)) <= 2:
        keys = values
    elif bins == "mean":
        exact = [Fraction(str(value)) for value in values]
        keys = [value * len(exact) > sum(exact) for value in exact]
    elif bins == "holte":
        groups.update(enumerate(holte_groups(pairs, Counter(row[-1] for row in rows))))
        pairs = keys = []
    else:
        keys = pd.qcut(values, bins, labels=False, duplicates="drop")
    for key, (_, label) in zip(keys, pairs, strict=True):
        groups[key].append(label)
    return sum(max(Counter(labels).values(), default=0) for labels in groups.values())


def test_six_rows(place):
    model = place.fit(SIX_COLUMNS, SIX_ROWS)
    assert correct(model) == {"height": 5, "eyes": 4, "skin": 4}
    assert rules(model) == [("x = 0", "F"), ("x = 1", "M")]
    assert (model.feature, model.accuracy, model.baseline) == ("height", 5 / 6, 0.5)


def test_counts_match_brute_force(place):
    for seed, size in enumerate([60, 300]):
        rows = random_rows(seed, size)
        source = place.put(COLUMNS, rows)
        for bins in ("holte", "mean", 4):
            model = oner.fit(**source, target="class", bins=bins)
            expected = {name: brute_force(rows, at, bins) for at, name in enumerate(COLUMNS[:-1])}
            assert correct(model) == expected
            assert model.feature == max(expected, key=expected.get)
            at = COLUMNS.index(model.feature)
            hits = sum(model.predict_value(row[at]) == row[-1] for row in rows)
            assert (hits, model.num_rows) == (model.num_correct, size)


def test_a_seed_gives_one_split_in_any_order_and_engine(place):
    rows = random_rows(7, 201)
    expected = Place().fit(COLUMNS, rows, test_size=0.25, seed=3)
    source = place.put(COLUMNS, rows[::-1])
    model = oner.fit(**source, target="class", test_size=0.25, seed=3)
    assert (model.num_rows, model.num_test_rows) == (150, 51)
    assert (model.branches, model.scores) == (expected.branches, expected.scores)
    assert model.confusion == expected.confusion
    assert oner.fit(**source, target="class", test_size=0.25, seed=4).scores != model.scores


def test_missing_values_in_text(place):
    cells = [None, "", "  ", "a", " a ", "a", "NA", "NA", "A", "A"]
    model = place.fit(("x", "y"), [*zip(cells, "mmmaaannAA", strict=True), ("a", None), ("a", "")])
    assert rules(model) == [("x = A", "A"), ("x = NA", "n"), ("x = a", "a"), ("x is missing", "m")]
    assert model.notes == (
        "Rows skipped because they have no y: 2.",
        "y has both 'A' and 'a', which count as different values.",
        "x has both 'A' and 'a', which count as different values.",
    )


def test_numbers_kept_as_text(place):
    cells = ["1", " 2.0 ", "-1e0", "9", "10", "+1.1E1", "NA", "?", "", None, "nan", "inf"]
    model = place.fit(("x", "y"), list(zip(cells, "aaabbbmmmmmm", strict=True)), min_bucket=2)
    assert rules(model) == [("x <= 5.5", "a"), ("x > 5.5", "b"), ("x is missing", "m")]
    assert model.accuracy == 1


def test_a_word_below_many_numbers(place):
    rows = [(str(n % 4), "ab"[n % 4 // 2]) for n in range(1200)] + [("many", "c")]
    source = place.put(("x", "y"), rows)
    model = oner.fit(**source, target="y")
    assert (model.kind, rules(model)[-1]) == ("text", ("x = many", "c"))
    assert "--numeric x" in model.notes[0]
    model = oner.fit(**source, target="y", numeric="x")
    assert rules(model) == [("x <= 1.5", "a"), ("x > 1.5", "b"), ("x is missing", "c")]


def test_ids_do_not_win(place):
    rows = [
        (n, f"u{n}", f"pair{n // 2}", n * 997, "k", "pq"[n % 3 > 0], n // 30) for n in range(60)
    ]
    model = place.fit(("n", "user", "pair", "orderId", "same", "x", "y"), rows)
    assert model.feature == "x"
    reasons = [score.left_out and score.left_out[:7] for score in model.scores]
    assert reasons == [*["id-like"] * 4, "the sam", None]


def test_many_different_numbers_are_pooled(place):
    values = random.Random(1).sample(range(10**9), 3000)
    middle = sorted(values)[1499]
    model = place.fit(("x", "y"), [(value / 7, "ab"[value > middle]) for value in values])
    assert [(b.prediction, b.num_correct) for b in model.branches] == [("a", 1500), ("b", 1500)]


def test_where_and_a_pattern_of_features(place):
    rows = [(*row, "x") for row in SIX_ROWS]
    source = place.put((*SIX_COLUMNS, "other"), [*rows, (9, "odd", "odd", "?", "out")])
    model = oner.fit(**source, target="sex", features="*e*t,e*", where="other = 'x'")
    assert (correct(model), model.num_rows) == ({"height": 5, "eyes": 4}, 6)


def test_where_and_awkward_names(empty_db):
    columns = ('a`b"c', "per cent %s :x", "select")
    rows = [("k", "5%", "a"), ("k", "6%", "b")] * 2 + [("out", "5%", "b")] * 3
    create_table(empty_db, "my rows", columns, rows)
    with connect(empty_db) as connection:
        name = connection.dialect.identifier_preparer.quote(columns[0])
    model = oner.fit(source=empty_db, table="my rows", target="SELECT", where=f"{name} LIKE 'k%'")
    assert (model.feature, rules(model)) == (columns[1], [("x = 5%", "a"), ("x = 6%", "b")])


def test_typed_columns(empty_db):
    columns = ("token", "price", "ratio", "paid", "y")
    rows = [(bytes([255, n]), n + 0.25, n / 10, n > 3, "ab"[n > 3]) for n in range(8)]
    types = {"token": sa.LargeBinary, "price": sa.Numeric(6, 2), "ratio": sa.Float(24)}
    create_table(empty_db, "t", columns, rows, types | {"paid": sa.Boolean})
    model = oner.fit(source=empty_db, table="t", target="y", min_bucket=2)
    assert {"token": None} | correct(model) == {"token": None, "price": 8, "ratio": 8, "paid": 8}
    assert model.cuts == [3.75]
    assert oner.fit(source=empty_db, table="t", target="y", features="ratio", bins=2).cuts == [0.35]


def test_rows_stay_on_the_server(server_db, monkeypatch):
    create_table(server_db, "t", COLUMNS, random_rows(1, 2000))
    fetched, execute = [], Database.execute

    def counting(self, statement, **options):
        result = execute(self, statement, **options)
        fetched.append(result.rowcount if result.returns_rows else 0)
        return result

    monkeypatch.setattr(Database, "execute", counting)
    model = oner.fit(source=server_db, table="t", target="class", bins="mean", test_size=0.5)
    assert model.num_rows == 1000
    assert 20 < sum(fetched) < 150


def test_a_writer_is_not_waited_for_and_later_rows_do_not_count(server_db, caplog):
    create_table(server_db, "t", SIX_COLUMNS, SIX_ROWS)
    caplog.set_level(logging.DEBUG, "miner")
    with connect(server_db) as writer:
        writer.exec_driver_sql("BEGIN")
        writer.exec_driver_sql("UPDATE t SET eyes = sex")

        def commit_after_the_read(record):
            if "INSERT INTO" in record.getMessage() and "examples" in record.getMessage():
                writer.exec_driver_sql("COMMIT")
            return True

        caplog.handler.addFilter(commit_after_the_read)
        try:
            model = oner.fit(source=server_db, table="t", target="sex")
        finally:
            caplog.handler.removeFilter(commit_after_the_read)
    assert correct(model) == {"height": 5, "eyes": 4, "skin": 4}
    assert sql(server_db, "SELECT COUNT(*) FROM t WHERE eyes = sex") == [(6,)]


def test_the_widest_table_that_mysql_counts(mysql_db):
    columns = (*(f"x{n}" for n in range(61)), "y")
    create_table(mysql_db, "t", columns, [(label,) * 62 for label in "ab" * 4])
    source = {"source": mysql_db, "table": "t", "target": "y", "test_size": 0.25}
    assert len(oner.fit(**source, ignore="x0").scores) == 60
    with pytest.raises(LimitError, match="--engine duckdb"):
        oner.fit(**source)
    assert len(oner.fit(**source, engine="duckdb").scores) == 61


def test_bad_tables(empty_db):
    create_table(empty_db, "t", SIX_COLUMNS, SIX_ROWS)
    for options, message in [
        ({"table": "absent"}, "absent"),
        ({"target": "age"}, "no column 'age' for --target"),
        ({"where": "height > 5"}, "no row"),
        ({"where": "sex = 'M'"}, "only one class"),
    ]:
        with pytest.raises(InputError, match=message):
            oner.fit(**{"source": empty_db, "table": "t", "target": "sex", **options})


def slow_fit(server, url):
    """The options of a fit that takes minutes, and a function that lists its running statements."""
    create_table(url, "t", ("project_id", "y"), [(n % 7, "ab"[n % 2]) for n in range(2000)])
    dialect = DIALECTS[server.name]
    options = {"source": url, "table": "t", "target": "y", "where": dialect.slow_rows}
    return options, lambda: [
        text for _, text in sql(url, dialect.sessions) if "0.1" in text and "LIMIT 0" not in text
    ]


@pytest.mark.parametrize("engine", ["database", "duckdb"])
def test_a_timeout_cancels_the_statement(server, server_db, engine):
    options, running = slow_fit(server, server_db)
    with pytest.raises(CancelledError, match="--timeout"):
        oner.fit(**options, engine=engine, timeout="1s")
    wait_for(lambda: not running(), 5)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
@pytest.mark.parametrize("server", ["mysql"], indirect=True)
def test_a_signal_cancels_the_statement(server, server_db, number):
    options, running = slow_fit(server, server_db)
    command = [sys.executable, "-m", "miner", "oner", "fit", "--no-publish", "--timeout=1m"]
    command += [f"--{key}={value}" for key, value in options.items()]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # nohup ignores it
    ) as fit:
        wait_for(running)
        fit.send_signal(number)
        _, said = fit.communicate()
    assert fit.returncode == 1
    assert said.startswith("Error: Stopped")
    wait_for(lambda: not running(), 5)
