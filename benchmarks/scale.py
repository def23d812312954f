"""How time and memory grow with the rows, and with the stored rules."""

from inputs import DATA, sql
from link_tables import LINK_TABLE_OPTIONS, format_flags
from timing import MINER, SPARK, header, row, run_often, run_once, shown

import miner

_WAYS = {
    "CSV in DuckDB": (None,),
    "CSV in DuckDB, --memory-limit 1GB": (None, "--memory-limit", "1GB"),
    "CSV in DuckDB, --threads 1": (None, "--threads", "1"),
    "CSV in Spark": (None, "--engine", "spark", "--spark-master", SPARK),
    "inside MySQL": ("mysql",),
    "MySQL to DuckDB": ("mysql", "--engine", "duckdb"),
    "inside MariaDB": ("mariadb",),
    "inside PostgreSQL": ("postgres",),
    "PostgreSQL to DuckDB": ("postgres", "--engine", "duckdb"),
}


def run(inputs, wanted, repeat):
    header("at 1%, up to triples", "3.5 M rows, s", "35 M rows, s", "growth", "MiB", "MiB at 35 M")
    for name, (server, *options) in _WAYS.items():
        if not wanted(name):
            continue
        sources = [[inputs.tenfold()], [inputs.hundredfold()]]
        if server:
            url = inputs.with_hundredfold(server)
            sources = [["--source", url, "--table", t] for t in ("project_tags", "hundredfold")]
        timings, answers = [], []
        for source in sources:
            db = inputs.new_sqlite("scale")
            command = [*MINER, "mine", *source, "--db", db, "--min-support", "1%", "--quiet"]
            timings.append(run_often([*command, *options], repeat))
            answers.append([(str(rule), rule.support) for rule in miner.read_rules(db)])
        if answers[0] != answers[1]:
            raise SystemExit(f"{name}: ten copies of the data gave other rules")
        print_growth(name, *timings)


def run_forum(inputs, is_selected, repeat):
    """The larger forum has the same support as a share, and about as many rules."""
    header("forum, up to triples", "3 M rows, s", "30 M rows, s", "growth", "MiB", "MiB at 30 M")
    for name, (server_name, *options) in _WAYS.items():
        if server_name is None or not is_selected(name):
            continue
        timings = []
        for size, min_count in (("3m", 20), ("30m", 200)):
            url = inputs.load_forum(server_name, size)
            command = [*MINER, "mine", "--db", url, *format_flags(LINK_TABLE_OPTIONS), *options]
            command += ["--min-count", min_count, "--replace", "--quiet"]
            timings.append(run_often(command, repeat))
        print_growth(name, *timings)


def print_growth(name, small, large):
    times = shown(small.seconds), shown(large.seconds), f"{large.seconds / small.seconds:.1f}×"
    row(name, *times, round(small.mebibytes), round(large.mebibytes))


_READINGS = (
    "rules --top 20",
    "rules --top 20 --sort confidence",
    "rules --top 20 --sort phi",
    "rules --top 20 --sort p_value --ascending",
    "rules --top 20 --if 34 --non-redundant",
    "rules --top 20 --then 34",
    "rules --top 20 --tag 34 --sort phi",
    "rules --top 20 --highlights",
    "itemsets --top 20",
    "suggest 34",
    "suggest 34 86 90 36",
    "explain 34 86",
)


def run_reading(inputs, wanted, repeat):
    """Mushroom at 11%, any size, makes over a million rules."""
    stores = [name for name in ("sqlite", "mysql", "mariadb", "postgres") if wanted(name)]
    columns = []
    for name in stores:
        db = inputs.new_sqlite("million") if name == "sqlite" else inputs.database(name)
        command = [*MINER, "mine", DATA / "mushroom.dat", "--db", db, "--min-support", "11%"]
        storing = run_once([*command, "--max-size", "all", "--replace", "--keep-runs", "0"])
        ((num_rules,),) = sql(db, "SELECT COUNT(*) FROM tag_rules")
        timings = (run_often([*MINER, *each.split(), "--db", db], repeat) for each in _READINGS)
        columns.append([storing, *timings])
        miner.mine([["a"]], db=db, replace=True, keep_runs=0)  # or the next run pays to delete them
    header(f"seconds, with {num_rules:,} rules", *stores)
    for command, *timings in zip(("mine", *_READINGS), *columns, strict=True):
        row(f"`{command}`", *(shown(timing.seconds) for timing in timings))
    print(f"\n`miner --help`: {shown(run_often([*MINER, '--help'], 3 * repeat).seconds)} s")
