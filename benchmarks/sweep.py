"""Look for cliffs: seeded link tables of one size and many shapes, beside plain SQL.

Each cell is counted through the API and the command, inside each server and in DuckDB. The ratio
is the API's time, without rules, over that of plain SQL's three statements.
"""

import gc
import sys
import time
import uuid
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from link_tables import LINK_TABLE_OPTIONS, ensure_database, format_flags, load_link_table
from timing import MINER, header, median, row, run_once, shown

import miner

sys.path.insert(0, str(Path(__file__).parent / "peers"))
import common
import plain_sql

gc.enable()  # the peers turn it off, but miner is timed in this process too

ROW_COUNT = 150_000
# Plain SQL is stopped once it has taken this many times as long as miner.
MAX_PEER_RATIO = 2
SERVER_NAMES = ("mysql", "mariadb", "postgres")
# For each kind: its SQL type, and a function from a project's number to its ID.
ID_KINDS = {
    "dense": ("INT", lambda number: number + 1),
    "gapped": ("INT", lambda number: number * 37 + 1),
    "outlier": ("BIGINT", lambda number: number or 2**60),
    "text": ("VARCHAR(40)", lambda number: f"post-{number}"),
    "UUID": ("CHAR(36)", lambda number: str(uuid.uuid5(uuid.NAMESPACE_OID, str(number)))),
}


@dataclass(frozen=True)
class Cell:
    tag_count: int
    tags_per_project: int
    support: float
    id_kind: str = "dense"
    has_tag_index: bool = True

    @property
    def project_count(self):
        return ROW_COUNT // self.tags_per_project

    @property
    def min_count(self):
        return round(self.support * self.project_count)

    def describe_shape(self):
        index = "index" if self.has_tag_index else "no index"
        return (
            f"{self.tag_count} tags, {self.tags_per_project} a project, {self.support:.2%}, "
            f"{self.id_kind}, {index}"
        )


def list_cells():
    """Cross the shapes with each other, and the ID kinds and the index with two of the shapes."""
    supports = {2: (0.01, 0.0001), 8: (0.02, 0.001), 50: (0.3, 0.03)}
    cells = [
        Cell(tag_count, tags_per_project, support)
        for tag_count, tags_per_project in product((100, 3000, 100_000), supports)
        for support in supports[tags_per_project]
    ]
    for shape in (Cell(100, 8, 0.02), Cell(100_000, 2, 0.0001)):
        for id_kind, has_tag_index in product(ID_KINDS, (True, False)):
            cells.append(replace(shape, id_kind=id_kind, has_tag_index=has_tag_index))
    return list(dict.fromkeys(cells))


def generate_links(cell):
    """Return (post_id, tag_id) rows. Tags follow Zipf's law, and repeated draws are dropped."""
    rng = np.random.default_rng(cell.tag_count + cell.tags_per_project)
    weights = 1 / np.arange(1, cell.tag_count + 1)
    shape = cell.project_count, cell.tags_per_project
    draws = rng.choice(cell.tag_count, shape, p=weights / weights.sum())
    _, make_id = ID_KINDS[cell.id_kind]
    return [
        (make_id(number), tag) for number, tags in enumerate(draws.tolist()) for tag in set(tags)
    ]


def time_plain_sql(url, server_name, min_count, timeout):
    """Return the seconds and the number of itemsets, which is None after `timeout` seconds."""
    limits = {
        "mysql": f"SET max_execution_time = {int(timeout * 1000)}",
        "mariadb": f"SET max_statement_time = {timeout}",
        "postgres": f"SET statement_timeout = {int(timeout * 1000)}",
    }
    start = time.perf_counter()
    with common.connect(url) as connection:
        cursor = connection.cursor()
        cursor.execute(limits[server_name])
        try:
            plain_sql.count_projects(cursor, "post_tags")
            itemset_count = len(plain_sql.count_itemsets(cursor, "post_tags", min_count))
        except connection.OperationalError:
            if time.perf_counter() - start < timeout:
                raise
            itemset_count = None
    return time.perf_counter() - start, itemset_count


def time_api(url, options, repeat):
    """Return the median seconds and the number of itemsets."""
    durations = []
    for _ in range(repeat):
        start = time.perf_counter()
        summary = miner.mine(source=url, rules=False, **options).summary
        durations.append(time.perf_counter() - start)
    return float(np.median(durations)), sum(summary.itemsets_by_size)


def time_command(url, options, repeat):
    command = [*MINER, "mine", "--source", url, *format_flags(options)]
    command += ["--no-rules", "--no-publish", "--quiet"]
    return median([run_once(command) for _ in range(repeat)]).seconds


def measure_cell(url, server_name, cell, repeat):
    options = {**LINK_TABLE_OPTIONS, "min_count": cell.min_count}
    api_seconds, itemset_count = time_api(url, options, repeat)
    duckdb_seconds, duckdb_count = time_api(url, {**options, "engine": "duckdb"}, repeat)
    command_seconds = time_command(url, options, repeat)
    timeout = MAX_PEER_RATIO * api_seconds
    peer_seconds, peer_count = time_plain_sql(url, server_name, cell.min_count, timeout)
    if duckdb_count != itemset_count or peer_count not in (None, itemset_count):
        raise SystemExit(
            f"{cell}: {server_name} counted {itemset_count} itemsets, DuckDB {duckdb_count} and "
            f"plain SQL {peer_count}"
        )
    ratio = f"{api_seconds / peer_seconds:.2f}"
    if peer_count is None:
        ratio = f"under {ratio}"
    times = map(shown, (api_seconds, command_seconds, duckdb_seconds, peer_seconds))
    row(server_name, cell.describe_shape(), itemset_count, *times, ratio)


def run_sweep(inputs, is_selected, repeat):
    header("server", "cell", "itemsets", "API, s", "command, s", "DuckDB, s", "SQL, s", "ratio")
    miner.mine([["a", "b"]] * 2)  # so that no cell pays for the imports
    for server_name, cell in product(SERVER_NAMES, list_cells()):
        if not is_selected(f"{server_name} {cell.describe_shape()}"):
            continue
        url = ensure_database(inputs.server(server_name), "miner_sweep")
        links = generate_links(cell)
        names = [(tag_id, f"tag{tag_id}") for tag_id in sorted({tag_id for _, tag_id in links})]
        load_link_table(url, links, names, ID_KINDS[cell.id_kind][0], cell.has_tag_index)
        measure_cell(url, server_name, cell, repeat)
