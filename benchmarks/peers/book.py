"""Apriori with one count query for each candidate, as the book does it."""

import sys
from itertools import combinations

from common import connect, least_count, rules_from_counts, store_rules

url, table, support = sys.argv[1:]
connection = connect(url)
cursor = connection.cursor()
cursor.execute(f"SELECT COUNT(DISTINCT project_id) FROM {table}")
(n,) = cursor.fetchone()
least = least_count(support, n)
cursor.execute(f"SELECT tag_name, COUNT(*) FROM {table} GROUP BY 1 HAVING COUNT(*) >= {least}")
counts = {frozenset([tag]): count for tag, count in cursor}
tags = sorted(tag for (tag,) in counts)

for size in (2, 3):
    joins = " ".join(f"JOIN {table} t{k} USING (project_id)" for k in range(1, size))
    matches = " AND ".join(f"t{k}.tag_name = %s" for k in range(size))
    for candidate in combinations(tags, size):
        if all(frozenset(subset) in counts for subset in combinations(candidate, size - 1)):
            cursor.execute(f"SELECT COUNT(*) FROM {table} t0 {joins} WHERE {matches}", candidate)
            (count,) = cursor.fetchone()
            if count >= least:
                counts[frozenset(candidate)] = count
store_rules(connection, rules_from_counts(counts), n)
