"""The real data sets, read without miner."""

import csv
import gzip
from collections import defaultdict

from servers.base import sql


def baskets_of(rows):
    baskets = defaultdict(set)
    for project, tag in rows:
        baskets[project].add(tag.strip())
    return list(baskets.values())


def freecode(data):
    with gzip.open(data / "freecode.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return baskets_of(list(csv.reader(file))[1:])


def load_dump(data, url):
    """The book's dump as it is, statement by statement."""
    dump = gzip.decompress((data / "fc_project_tags.sql.gz").read_bytes()).decode()
    sql(url, *(statement for statement in dump.split(";\n") if statement.strip()))
