"""The temporary space and the binlog that a run costs a MySQL server. Linux only.

    python benchmarks/footprint.py FILE [SUPPORT …]

It starts a private server, and loads FILE into its `project_tags`.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import miner

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from servers import mysql
from servers.base import sql


def temporary_bytes(process):
    """Temporary tablespaces, and the sort files that the server has open but unnamed."""
    total = 0
    for link in Path(f"/proc/{process.running.pid}/fd").iterdir():
        with suppress(OSError):
            if str(link.readlink()).endswith((".ibt", "ibtmp1", "(deleted)")):
                total += link.stat().st_size
    return total


def binlog_bytes(url):
    return sum(size for _, size, *_ in sql(url, "SHOW BINARY LOGS"))


def measure(server, url, **options):
    server.process.running.terminate()  # a restart empties the temporary tablespaces
    server.process.running.wait()
    server.process.start()
    logged, idle, peak = binlog_bytes(url), temporary_bytes(server.process), 0
    with ThreadPoolExecutor() as pool:
        run = pool.submit(miner.mine, db=url, keep_runs=1, **options)
        while not run.done():
            peak = max(peak, temporary_bytes(server.process) - idle)
            time.sleep(0.02)
    return run.result().summary.num_rules, peak, binlog_bytes(url) - logged


def main(file, *supports):
    print("| support | engine | rules | temporary space | binlog |")
    with mysql.private() as server, server.database() as url:
        miner.migrate(url)
        miner.load(file, db=url)
        for support in supports or ["5%"]:
            # A nightly run also deletes a run's results, and a run's history.
            miner.mine(db=url, min_support=support, keep_runs=1, engine="duckdb")
            for engine in ("database", "duckdb"):
                rules, peak, logged = measure(server, url, min_support=support, engine=engine)
                sizes = f"{peak / 1e6:,.0f} MB | {logged / 1e6:,.2f} MB"
                print(f"| {support} | {engine} | {rules:,} | {sizes} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
