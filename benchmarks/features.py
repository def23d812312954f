"""Every feature, through the command and through the API, on each engine and shape of input."""

import csv
from contextlib import nullcontext
from dataclasses import dataclass

import oner_data
import sqlalchemy as sa
from inputs import DATA, sql
from servers.base import connect
from timing import MINER, SPARK, header, row, run_once, seconds_of, shown

import miner
import miner.oner

ENGINES = ("duckdb", "mysql", "mariadb", "postgres", "spark")


@dataclass(frozen=True)
class Shape:
    file: object
    support: str
    tags: tuple  # two that are frequent together, and a rare one
    table: str = ""  # an application's own project_tags
    feature_rows: int = 0  # for OneR


def shapes(inputs):
    bare = "CREATE TABLE project_tags (project_id VARCHAR(36), tag_name VARCHAR(64))"
    return {
        "small": lambda: Shape(
            DATA / "groceries.csv", "0.1%", ("yogurt", "whole milk", "baby food"), feature_rows=1000
        ),
        "dense": lambda: Shape(DATA / "mushroom.dat", "10%", ("34", "86", "8")),
        "sparse": lambda: Shape(DATA / "retail.dat", "0.1%", ("39", "48", "3")),
        "text": lambda: Shape(inputs.with_text_ids(), "0.1%", ("python", "keras", "c"), bare),
        "Freecode": lambda: Shape(DATA / "freecode.csv.gz", "0.1%", ("Internet", "Web", "Prolog")),
        "large": lambda: Shape(
            inputs.tenfold(), "1%", ("Internet", "Web", "Prolog"), feature_rows=200_000
        ),
    }


def steps(inputs, shape, engine, db):
    """(feature, the command's arguments, the same through the API)."""
    x, y, rare = shape.tags
    on_server, page = engine not in ("duckdb", "spark"), inputs.folder / "report.html"
    data = None if on_server else shape.file
    spark = {"engine": "spark", "spark_master": SPARK} if engine == "spark" else {}
    counting = {"min_support": shape.support, **spark}
    options = [] if on_server else [data]
    for name, value in counting.items():
        options += [f"--{name.replace('_', '-')}", value]

    if not spark:
        yield "load", ["load", shape.file], lambda: miner.load(shape.file, db)
    yield "mine", ["mine", *options], lambda: miner.mine(data, db=db, **counting)
    suggesting = ["mine", *options, "--suggest", "5"]
    yield "mine --suggest 5", suggesting, lambda: miner.mine(data, db=db, suggest=5, **counting)
    source = db if on_server else None
    yield (
        "evaluate",
        ["evaluate", *options],
        lambda: miner.evaluate(data, source=source, **counting),
    )
    if spark:  # the rest does not count in Spark
        return
    yield "rules, all", ["rules", "--format", "csv"], lambda: miner.read_rules(db)
    yield "itemsets, all", ["itemsets", "--format", "csv"], lambda: miner.read_itemsets(db)
    yield "explain, stored", ["explain", x, y], lambda: miner.explain(x, y, db)
    yield "explain, live", ["explain", x, rare], lambda: miner.explain(x, rare, db)
    yield "suggest TAG", ["suggest", x], lambda: miner.suggest(x, db)
    yield "suggest --projects", ["suggest", "--projects", y], lambda: miner.suggest_projects(y, db)
    yield "diff", ["diff"], lambda: miner.diff(db=db)
    yield "report", ["report", "-o", page], lambda: miner.report(page, db=db)
    if shape.feature_rows:
        yield from oner_steps(inputs.features(shape.feature_rows), db, on_server)


def oner_steps(file, db, on_server):
    target, arguments, source = oner_data.TARGET, [file], {"data": file}
    if on_server:
        copy_to_table(file, db)
        arguments, source = ["--table", "features"], {"table": "features"}
    fitting = ["oner", "fit", *arguments, "--target", target]
    yield "oner fit", fitting, lambda: miner.oner.fit(**source, target=target, db=db)
    predicting = ["oner", "predict", file]
    yield "oner predict", predicting, lambda: miner.oner.predict(miner.oner.load_model(db), file)


def copy_to_table(file, db):
    with file.open(newline="") as lines, connect(db) as connection:
        rows = csv.DictReader(lines)
        types = dict.fromkeys(rows.fieldnames, sa.Double) | {oner_data.TARGET: sa.String(9)}
        table = sa.Table("features", sa.MetaData(), *(sa.Column(*pair) for pair in types.items()))
        table.create(connection)
        numbers = [name for name in rows.fieldnames if name != oner_data.TARGET]
        connection.execute(table.insert(), [r | {n: float(r[n]) for n in numbers} for r in rows])


def time_steps(inputs, shape, engine):
    if engine in ("duckdb", "spark"):
        place = nullcontext(inputs.new_sqlite("features"))
    else:
        place = inputs.server(engine).database()
    with place as db:
        if shape.table:
            sql(db, shape.table)
        miner.migrate(db)
        times = {}
        for name, command, call in steps(inputs, shape, engine, db):
            by_command = run_once([*MINER, *command, "--db", db]).seconds
            if name == "load":
                sql(db, f"{'DELETE FROM' if engine == 'duckdb' else 'TRUNCATE'} project_tags")
            times[name] = f"{shown(by_command)} / {shown(seconds_of(call))}"
        return times


def run(inputs, wanted, repeat):
    """One run of each: there are many, and only large differences matter."""
    for name, make in shapes(inputs).items():
        if engines := [engine for engine in ENGINES if wanted(f"{name} {engine}")]:
            columns = [time_steps(inputs, make(), engine) for engine in engines]
            header(f"{name}: command / API, s", *engines)
            for feature in max(columns, key=len):
                row(feature, *(column.get(feature, "") for column in columns))
            print()
