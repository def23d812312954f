"""The read of a database's rows into DuckDB: any spread of IDs, any value length, any failure."""

import csv
import io
import logging
import random
from collections import Counter
from contextlib import closing

import pytest
import sqlalchemy as sa
from servers import mariadb, mysql
from servers.base import sql

import miner
from miner.backends import connect, open_engine
from miner.backends.mysql.row_packets import decode_packets
from miner.backends.sql import holds_integers
from miner.model.source_spec import SourceSpec
from miner.model.spec import EngineSpec
from miner.sources.table import TableSource

MYSQL_SERVERS = pytest.mark.parametrize("empty_db", ["mysql", "mariadb"], indirect=True)
ID_SPREADS = {
    "dense": list(range(1, 301)),
    "gapped": list(range(1, 300_000, 1000)),
    "outlier": [*range(1, 300), 999_999],
    "negative": list(range(-150, 150)),
    "int32_overflow": list(range(2**31 - 250, 2**31 + 50)),
    "int64_limits": [*range(298), -(2**63), 2**63 - 1],
    "null": [*range(299), None, 2**40],
}


def insert_rows(url, rows, table="t"):
    with connect(url) as database:
        database.insert(sa.table(table, sa.column("project_id"), sa.column("tag_name")), rows)


def read_rows(url, **options):
    """Return the rows that DuckDB receives, and whether each column holds integers."""
    source = TableSource(url, SourceSpec(**(options or {"table": "t"})))
    with source.open(), open_engine(EngineSpec(engine="duckdb"), source.database) as engine:
        query = source.rows(engine).query
        return Counter(engine.fetch(query)), list(map(holds_integers, query.selected_columns))


@pytest.mark.parametrize("tag_type", ["BIGINT", "VARCHAR(9)"])
def test_any_spread_of_ids_arrives_as_integers(empty_db, monkeypatch, tag_type):
    monkeypatch.setattr("miner.backends.mysql.export._BUFFER_BYTES", 1000)
    monkeypatch.setattr("miner.backends.duckdb.ingest._CHUNK_BYTES", 1)
    tags = [7, -(2**40)] if tag_type == "BIGINT" else ["a", '"b",\n']
    for name, project_ids in ID_SPREADS.items():
        table = f"t_{name}"
        rows = [(project_id, tag) for project_id in project_ids for tag in tags]
        sql(empty_db, f"CREATE TABLE {table} (project_id BIGINT, tag_name {tag_type})")
        insert_rows(empty_db, rows, table)
        expected = (Counter(rows), [True, tag_type == "BIGINT"])
        assert read_rows(empty_db, table=table) == expected, name


@pytest.mark.parametrize("other_id", ["007", "1.0", "1e3", "+1", "-0", str(2**63)])
def test_text_ids_stay_text_unless_all_are_canonical_integers(tmp_path, other_id):
    url = f"sqlite:///{tmp_path}/source.db"
    sql(url, "CREATE TABLE t (project_id, tag_name)")
    insert_rows(url, [(1, 7), (other_id, other_id)])
    assert read_rows(url) == (Counter([("1", "7"), (other_id, other_id)]), [False, False])


def encode_packets(payload):
    """Return `payload` with the packet headers of MySQL's protocol."""
    fragments = [
        payload[start : start + 2**24 - 1] for start in range(0, len(payload) + 1, 2**24 - 1)
    ]
    return b"".join(len(part).to_bytes(3, "little") + b"\0" + part for part in fragments)


def encode_value(value):
    if value is None:
        return b"\xfb"
    if len(value) < 251:
        return bytes([len(value)]) + value
    return b"\xfc" + len(value).to_bytes(2, "little") + value


def test_decode_packets_matches_the_rows_at_any_buffer_boundary():
    rng = random.Random(1)
    # These values imitate packet headers, or straddle the limit of a short row.
    values = [None, b"", b"a", b'"', b"\0\0\0", b"\2\0\0\1\0\0", b"\1\0\0\0" * 9, "é\n".encode()]
    values += [b"x" * length for length in (124, 125, 248, 249, 250, 251, 252, 256, 512)]
    rows = [(rng.choice(values), rng.choice(values)) for _ in range(2000)]
    stream = b"".join(encode_packets(b"".join(map(encode_value, row))) for row in rows)
    remaining = io.BytesIO(stream + encode_packets(b"\xfe\0\0\2\0"))
    buffer = bytearray()
    lines = b""
    final_packet = None
    while final_packet is None:
        buffer += remaining.read(rng.choice([1, 3, 50, 5000]))
        decoded = decode_packets(buffer, 2, True)
        del buffer[: decoded.byte_count]
        lines += decoded.csv
        final_packet = decoded.final_packet
    expected = Counter(tuple((value or b"").decode() for value in row) for row in rows)
    assert Counter(map(tuple, csv.reader(io.StringIO(lines.decode())))) == expected
    assert (final_packet.is_eof_packet(), buffer) == (True, b"")


@pytest.mark.parametrize("empty_db", ["mysql"], indirect=True)
@pytest.mark.parametrize("length", [2**24 - 7, 2**24 + 5])
def test_row_that_spans_packets_arrives_whole(empty_db, length):
    query = sa.select(sa.literal_column("'a'"), sa.func.repeat("x", length))
    with connect(empty_db) as database, closing(database.stream_batches(query)) as batches:
        assert b"".join(batches) == b'"a","%b"\n' % (b"x" * length)


@pytest.mark.parametrize("empty_db", ["mysql", "mariadb", "postgres"], indirect=True)
def test_error_after_the_first_rows_fails_the_read(empty_db):
    sql(empty_db, "CREATE TABLE t (project_id BIGINT PRIMARY KEY, tag_name INT)")
    insert_rows(empty_db, [(project_id, 1) for project_id in [*range(5000), 2**62]])
    query = sa.select(sa.literal_column("project_id * 4", sa.BigInteger)).select_from(sa.table("t"))
    with connect(empty_db) as database:
        with pytest.raises(miner.MinerError, match="out of range"):
            list(database.stream_batches(query))
        assert database.scalar("SELECT 1") == 1


@pytest.mark.parametrize("empty_db", ["mysql", "mariadb", "postgres"], indirect=True)
def test_lost_connection_fails_the_read(empty_db):
    sql(empty_db, "CREATE TABLE t (project_id INT, tag_name INT)")
    insert_rows(empty_db, [(project_id, 1) for project_id in range(1000)])
    query = sa.select(sa.literal_column("a.project_id")).select_from(sa.text("t a, t b, t c"))
    with connect(empty_db) as database, closing(database.stream_batches(query)) as batches:
        next(batches)
        next(batches)
        database.sever()
        with pytest.raises(miner.MinerError, match=r"(?i)run it again"):
            sum(map(len, batches))


@pytest.mark.slow
@pytest.mark.parametrize("server_type", [mysql, mariadb], ids=["mysql", "mariadb"])
def test_read_succeeds_with_a_small_packet_and_an_outlier_id(server_type):
    rows = [
        (project_id, f"tag{index}") for project_id in [*range(100), 3999] for index in range(40)
    ]
    rows.append((1, "x" * 1000))
    with server_type.private() as server, server.database() as url:
        sql(url, "CREATE TABLE t (project_id INT, tag_name TEXT, KEY (project_id)) ENGINE=MyISAM")
        insert_rows(url, rows)
        sql(url, "CREATE TABLE cells AS SELECT 1 AS project_id, REPEAT('y,', 5000) AS tag_name")
        sql(url, "SET GLOBAL max_allowed_packet = 2048")
        assert read_rows(url)[0] == Counter(rows)
        # With a separator, a cell is not truncated, so its row exceeds max_allowed_packet.
        assert read_rows(url, table="cells", tag_separator=",")[0][1, "y"] == 5000


@MYSQL_SERVERS
def test_key_range_ignores_an_index_that_the_optimiser_cannot_use(empty_db):
    with connect(empty_db) as database:
        hidden = "IGNORED" if database.is_mariadb else "INVISIBLE"
        definitions = {
            "usable": "KEY (id))",
            "hidden": f"KEY (id) {hidden})",
            "hashed": "KEY (id) USING HASH) ENGINE=MEMORY",
            "disabled": "KEY (id)) ENGINE=MyISAM",
        }
        for name, definition in definitions.items():
            database.execute(f"CREATE TABLE {name} (id INT, {definition}")
            database.execute(f"INSERT INTO {name} VALUES (1), (5)")
        database.execute("ALTER TABLE disabled DISABLE KEYS")
        indexed = [name for name in definitions if database.key_range(database.table(name), "id")]
    assert indexed == ["usable"]


@pytest.mark.parametrize("empty_db", ["postgres"], indirect=True)
def test_postgres_reads_only_a_whole_plain_table_by_page_ranges(empty_db, monkeypatch, caplog):
    monkeypatch.setattr("miner.backends.postgres.export._PAGES_PER_BATCH", 2)
    rows = [(project_id, f'"{project_id % 7},\n') for project_id in range(20_000)]
    rows += [(None, "a"), (1, None)]
    sql(
        empty_db,
        "CREATE TABLE t (project_id INT, tag_name TEXT)",
        "CREATE VIEW v AS SELECT * FROM t",
        "CREATE TABLE parent (LIKE t)",
        "CREATE TABLE child () INHERITS (parent)",
    )
    insert_rows(empty_db, rows)
    insert_rows(empty_db, rows[:10], "parent")
    insert_rows(empty_db, rows[10:], "child")
    caplog.set_level(logging.DEBUG, "miner")
    for options, uses_page_ranges in [
        ({"table": "t"}, True),
        ({"table": "t", "where": "true"}, False),
        ({"table": "v"}, False),
        ({"table": "parent"}, False),
    ]:
        caplog.clear()
        assert read_rows(empty_db, **options)[0] == Counter(rows), options
        (statement,) = (message for message in caplog.messages if "TO STDOUT" in message)
        assert ("ctid" in statement) == uses_page_ranges, options
