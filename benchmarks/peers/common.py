"""What the peers' scripts share. Each takes a store's URL, a source and a support."""

import gc
import math
import sqlite3
from fractions import Fraction
from urllib.parse import unquote, urlsplit

# The collector would walk the baskets again and again while they are built.
gc.disable()


def connect(url):
    if url.startswith("sqlite"):
        return sqlite3.connect(url.removeprefix("sqlite:///"))
    if url.startswith("postgresql"):
        import psycopg

        return psycopg.connect(url)
    import pymysql

    parts = urlsplit(url)
    return pymysql.connect(
        host=parts.hostname,
        port=parts.port or 3306,
        user=parts.username,
        password=unquote(parts.password or ""),
        database=parts.path[1:],
    )


def least_count(support, n):
    """A whole number is a count of projects, and anything else a fraction of them."""
    if support.isdecimal():
        return int(support)
    return math.ceil(Fraction(support) * n)


def rules_from_counts(counts):
    """(antecedent, consequent, both, left, right) from {frozenset: count}."""
    for itemset, both in counts.items():
        if len(itemset) > 1:
            for tag in itemset:
                left = itemset - {tag}
                yield left, tag, both, counts[left], counts[frozenset([tag])]


def store_rules(connection, rules, n):
    cursor = connection.cursor()
    cursor.execute(
        "CREATE TABLE IF NOT EXISTS peer_rules (antecedent TEXT, consequent TEXT, "
        "num_projs INTEGER, support FLOAT8, confidence FLOAT8, added_value FLOAT8)"
    )
    cursor.execute("DELETE FROM peer_rules")
    marks = ", ".join(["?" if isinstance(connection, sqlite3.Connection) else "%s"] * 6)
    cursor.executemany(
        f"INSERT INTO peer_rules VALUES ({marks})",
        [
            (", ".join(sorted(tags)), tag, both, both / n, both / left, both / left - right / n)
            for tags, tag, both, left, right in rules
        ],
    )
    connection.commit()


def mine_with_pyfim(connection, baskets, support, names=None):
    """With `names`, the baskets hold ids."""
    import fim

    least = least_count(support, len(baskets))
    found = fim.fpgrowth(baskets, "r", supp=-least, conf=0, zmin=2, zmax=3, report="abh", mode="o")
    if names:
        found = [(names[tag], map(names.get, tags), *counts) for tag, tags, *counts in found]
    store_rules(connection, ((tags, tag, *counts) for tag, tags, *counts in found), len(baskets))


def baskets_of(rows):
    from collections import defaultdict

    baskets = defaultdict(list)
    for project, tag in rows:
        baskets[project].append(tag)
    return list(baskets.values())
