"""pyfim, from a FIMI file to a SQLite table of itemsets of any size."""

import sqlite3
import sys
from pathlib import Path

import fim
import orjson
from common import least_count

file, support, out = sys.argv[1:]
baskets = [line.split() for line in Path(file).read_text().splitlines()]
found = fim.fpgrowth(baskets, supp=-least_count(support, len(baskets)))
with sqlite3.connect(out) as db:
    db.execute("CREATE TABLE itemsets (tags TEXT, num_projs INTEGER)")
    rows = ((orjson.dumps(sorted(tags)).decode(), n) for tags, n in found)
    db.executemany("INSERT INTO itemsets VALUES (?, ?)", rows)
