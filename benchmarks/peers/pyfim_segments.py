"""pyfim on a long CSV, read once: the whole, and then each segment in a loop.

It does less than miner, since it counts a rule only in the segments where that is frequent.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import fim
from common import connect, least_count, store_rules

url, file, support = sys.argv[1:]
whole, segments = defaultdict(list), defaultdict(lambda: defaultdict(list))
with Path(file).open(encoding="utf-8", newline="") as lines:
    next(lines)
    for project, tag, segment in csv.reader(lines):
        segments[segment][project].append(tag)
for projects in segments.values():
    for project, tags in projects.items():
        whole[project] += tags

connection = connect(url)
for name, projects in {**segments, "": whole}.items():
    least = max(10, least_count(support, len(projects)))
    baskets = list(projects.values())
    found = fim.fpgrowth(baskets, "r", supp=-least, conf=0, zmin=2, zmax=3, report="abh", mode="o")
    store_rules(connection, ((tags, tag, *counts) for tag, tags, *counts in found), len(baskets))
    if name:
        connection.execute(f"ALTER TABLE peer_rules RENAME TO peer_rules_{name}")
