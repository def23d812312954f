"""Plain SQL on post_tags: a GROUP BY, a two-way and a three-way self-join, with no pruning."""

import sys

from common import connect, least_count, rules_from_counts, store_rules


def count_projects(cursor, table):
    cursor.execute(f"SELECT COUNT(DISTINCT post_id) FROM {table}")
    return cursor.fetchone()[0]


def count_itemsets(cursor, table, min_count):
    """Return {frozenset of tag names: count} for the frequent itemsets of up to three tags."""
    cursor.execute("SELECT id, name FROM tags")
    names = dict(cursor.fetchall())
    counts = {}
    joins = f"{table} t1"
    for size in (1, 2, 3):
        if size > 1:
            joins += (
                f" JOIN {table} t{size} ON t{size}.post_id = t1.post_id"
                f" AND t{size}.tag_id > t{size - 1}.tag_id"
            )
        tags = ", ".join(f"t{n}.tag_id" for n in range(1, size + 1))
        cursor.execute(
            f"SELECT {tags}, COUNT(*) FROM {joins} GROUP BY {tags} HAVING COUNT(*) >= {min_count}"
        )
        for *tag_ids, count in cursor.fetchall():
            counts[frozenset(names[tag_id] for tag_id in tag_ids)] = count
    return counts


def main(url, table, support):
    connection = connect(url)
    cursor = connection.cursor()
    project_count = count_projects(cursor, table)
    counts = count_itemsets(cursor, table, least_count(support, project_count))
    store_rules(connection, rules_from_counts(counts), project_count)


if __name__ == "__main__":
    main(*sys.argv[1:])
