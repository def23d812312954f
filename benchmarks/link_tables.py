"""Load post_tags(post_id, tag_id) and tags(id, name) into a database of their own."""

from itertools import batched

import sqlalchemy as sa
from servers.base import connect, sql, with_url

import miner
from miner.backends import connect as connect_database

LINK_TABLE_OPTIONS = {
    "table": "post_tags",
    "project_column": "post_id",
    "tag_column": "tag_id",
    "tag_names": "SELECT id, name FROM tags",
}
_ROWS_PER_TRANSACTION = 500_000


def ensure_database(server, name):
    """Return the URL of the migrated database `name`, which is created if it is missing."""
    url = with_url(server.url, database=name)
    try:
        sql(url, "SELECT 1")
    except sa.exc.OperationalError:
        sql(server.url, f"CREATE DATABASE {name}")
    miner.migrate(url)
    return url


def has_table(url, name):
    with connect(url) as connection:
        return sa.inspect(connection).has_table(name)


def analyze_table(url, table):
    sql(url, f"VACUUM ANALYZE {table}" if url.startswith("postgres") else f"ANALYZE TABLE {table}")


def load_link_table(url, links, names, id_type="INT", has_tag_index=True):
    """Replace the two tables. `post_tags` gets its name last, so a partial load is never used."""
    sql(
        url,
        "DROP TABLE IF EXISTS post_tags, tags, loading",
        "CREATE TABLE tags (id INT PRIMARY KEY, name VARCHAR(100))",
        f"CREATE TABLE loading (post_id {id_type}, tag_id INT, PRIMARY KEY (post_id, tag_id))",
    )
    with connect_database(url) as database:
        database.insert(sa.table("tags", sa.column("id"), sa.column("name")), names)
        table = sa.table("loading", sa.column("post_id"), sa.column("tag_id"))
        for batch in batched(links, _ROWS_PER_TRANSACTION, strict=False):
            with database.writing():
                database.insert(table, batch)
    if has_tag_index:
        sql(url, "CREATE INDEX by_tag ON loading (tag_id)")
    sql(url, "ALTER TABLE loading RENAME TO post_tags")
    analyze_table(url, "post_tags")


def format_flags(options):
    """Return API keywords as command-line arguments."""
    return [
        part for key, value in options.items() for part in (f"--{key.replace('_', '-')}", value)
    ]
