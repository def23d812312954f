"""miner and a peer in alternation, on the same job, with their answers compared."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import oner_data
from inputs import DATA, SEGMENTS, sql
from link_tables import LINK_TABLE_OPTIONS, format_flags
from timing import MINER, SPARK, header, median, peer, row, run_once, shown


@dataclass(frozen=True)
class Race:
    ours: list
    theirs: list
    answers: Callable  # from the two outputs to the two answers


def rules(db, table):
    columns = "antecedent, consequent, num_projs, support, confidence, added_value"
    return {
        (frozenset(left.split(", ")), right, n, *(round(value + 1e-11, 6) for value in measures))
        for left, right, n, *measures in sql(db, f"SELECT {columns} FROM {table}")
    }


def itemsets(db, table):
    rows = sql(db, f"SELECT tags, num_projs FROM {table}")
    return {(frozenset(json.loads(tags)), n) for tags, n in rows}


def in_mysql(inputs, table, support, script, *options):
    db = inputs.normalised() if table == NORMALISED else inputs.with_book()
    return on_server(db, table, support, script, *options)


def race_forum(inputs, server_name, size, min_count, script, *options):
    db = inputs.load_forum(server_name, size)
    return on_server(db, NORMALISED, str(min_count), script, *options)


def on_server(db, table, support, script, *options):
    """Both read a table, and store their rules in the same database."""
    threshold = "--min-count" if support.isdecimal() else "--min-support"
    source = format_flags(LINK_TABLE_OPTIONS) if table == NORMALISED else ["--table", table]
    ours = [*MINER, "mine", "--db", db, *source, threshold, support, *options]
    return Race(
        [*ours, "--replace", "--quiet"],
        peer(script, db, table, support),
        lambda *_: (rules(db, "tag_rules"), rules(db, "peer_rules")),
    )


def from_csv(inputs, script):
    """Both store their rules in a new SQLite file."""
    ours, theirs, file = inputs.new_sqlite("ours"), inputs.new_sqlite("theirs"), inputs.tenfold()
    return Race(
        [*MINER, "mine", file, "--db", ours, "--min-support", "0.01", "--quiet"],
        peer(script, theirs, file, "0.01"),
        lambda *_: (rules(ours, "tag_rules"), rules(theirs, "peer_rules")),
    )


def in_segments(inputs):
    ours, theirs, file = (
        inputs.new_sqlite("ours"),
        inputs.new_sqlite("theirs"),
        inputs.in_segments(),
    )
    names = [f"s{n}" for n in range(SEGMENTS)]

    def answers(*_):
        own = (f"tag_segment_rules WHERE is_rule AND segment = '{name}'" for name in names)
        return (
            [rules(ours, table) for table in ("tag_rules", *own)],
            [rules(theirs, "peer_rules" + end) for end in ("", *(f"_{name}" for name in names))],
        )

    command = [*MINER, "mine", file, "--by", "segment", "--db", ours, "--min-support", "0.01"]
    return Race([*command, "--quiet"], peer("pyfim_segments.py", theirs, file, "0.01"), answers)


def any_size(inputs, file, support, on_spark=False):
    """Both store their itemsets in a new SQLite file."""
    ours, theirs = inputs.new_sqlite("ours"), inputs.new_sqlite("theirs")
    out = theirs.removeprefix("sqlite:///")
    command = [*MINER, "mine", file, "--db", ours, "--min-support", support, "--max-size", "all"]
    command += ["--no-rules", "--quiet"]
    rival = peer("pyfim_itemsets.py", file, support, out)
    if on_spark:
        command += ["--engine", "spark", "--spark-master", SPARK]
        rival = peer("spark_fpgrowth.py", file, support, SPARK, out)

    def answers(*_):
        # pyfim leaves out an itemset that every basket has.
        ((n,),) = sql(ours, "SELECT num_projects FROM miner_current")
        found = {each for each in itemsets(ours, "tag_itemsets") if on_spark or each[1] < n}
        return found, itemsets(theirs, "itemsets")

    return Race(command, rival, answers)


def oner(inputs):
    file, target = inputs.features(1_000_000), oner_data.TARGET
    command = [*MINER, "oner", "fit", file, "--target", target, "--bins", "mean"]

    def answers(ours, theirs):
        (model,) = json.loads(ours)
        feature, accuracy = theirs.split()
        return (model["feature"], round(model["accuracy"], 6)), (feature, round(float(accuracy), 6))

    command += ["--db", inputs.new_sqlite("ours"), "--format", "json"]
    return Race(command, peer("oner_mlxtend.py", file, target), answers)


BOOK, TENFOLD, NORMALISED = "fc_project_tags", "project_tags", "post_tags"
OUTSIDE = ("--engine", "duckdb")
# (job, peer): a function and its arguments, which set up one run of each.
RACES = {
    **{
        (f"inside {server}, forum {size}, count {min_count}", "plain SQL"): (
            *(race_forum, server_name, size, min_count, "plain_sql.py"),
        )
        for server, server_name, size, min_count in (
            ("MySQL", "mysql", "300k", 10),
            ("MySQL", "mysql", "3m", 20),
            ("MariaDB", "mariadb", "3m", 20),
            ("PostgreSQL", "postgres", "3m", 20),
        )
    },
    **{
        (f"MySQL to DuckDB, forum {size}, count {min_count}", "pyfim, tuned"): (
            *(race_forum, "mysql", size, min_count, "pyfim_concat.py", *OUTSIDE),
        )
        for size, min_count in (("300k", 10), ("3m", 20), ("30m", 200))
    },
    ("MySQL to DuckDB, normalised tenfold 1%", "pyfim, tuned"): (
        *(in_mysql, NORMALISED, "0.01", "pyfim_concat.py", *OUTSIDE),
    ),
    ("inside MySQL, normalised tenfold 1%", "pyfim, tuned"): (
        *(in_mysql, NORMALISED, "0.01", "pyfim_concat.py"),
    ),
    ("inside MySQL, Freecode 5%", "a query per candidate"): (in_mysql, BOOK, "0.05", "book.py"),
    ("inside MySQL, Freecode 1%", "mlxtend"): (in_mysql, BOOK, "0.01", "mlxtend_table.py"),
    ("inside MySQL, tenfold 1%", "pyfim, plain SELECT"): (
        *(in_mysql, TENFOLD, "0.01", "pyfim_select.py"),
    ),
    ("MySQL to DuckDB, tenfold 1%", "pyfim, tuned"): (
        *(in_mysql, TENFOLD, "0.01", "pyfim_concat.py", *OUTSIDE),
    ),
    ("MySQL to DuckDB, tenfold 0.1%", "pyfim, tuned"): (
        *(in_mysql, TENFOLD, "0.001", "pyfim_concat.py", *OUTSIDE),
    ),
    ("PostgreSQL to DuckDB, tenfold 1%", "pyfim, tuned"): (
        lambda inputs: on_server(
            inputs.database("postgres"), TENFOLD, "0.01", "pyfim_concat.py", *OUTSIDE
        ),
    ),
    ("tenfold CSV, 1%", "rusket"): (from_csv, "rusket_csv.py"),
    ("tenfold CSV, 1%", "pyfim"): (from_csv, "pyfim_csv.py"),
    ("tenfold CSV in 20 segments, 1%", "pyfim, a loop"): (in_segments,),
    ("retail 0.01%, any size", "pyfim"): (any_size, DATA / "retail.dat", "0.0001"),
    ("mushroom 10%, any size", "pyfim"): (any_size, DATA / "mushroom.dat", "0.1"),
    ("OneR, a million rows", "pandas and mlxtend"): (oner,),
    **{
        (f"Spark, tenfold {share:.1%}, any size", "MLlib FPGrowth"): (
            lambda inputs, share=share: any_size(inputs, inputs.tenfold(), share, on_spark=True),
        )
        for share in (0.01, 0.001)
    },
}


def run(inputs, wanted, repeat):
    header("job", "peer", "miner, s", "peer, s", "speed-up", "miner, MiB", "peer, MiB")
    for (job, rival), (set_up, *arguments) in RACES.items():
        if not wanted(f"{job} {rival}"):
            continue
        laps = []
        for _ in range(repeat):
            race = set_up(inputs, *arguments)
            laps.append((run_once(race.ours), run_once(race.theirs)))
        ours, theirs = map(median, zip(*laps, strict=True))
        found, expected = race.answers(ours.output, theirs.output)
        if not found or found != expected:
            raise SystemExit(f"{job}: {len(found)} results differ from {rival}'s {len(expected)}")
        times = shown(ours.seconds), shown(theirs.seconds), f"{theirs.seconds / ours.seconds:.1f}×"
        row(job, rival, *times, round(ours.mebibytes), round(theirs.mebibytes))
