"""Projects are told apart as their database tells them apart, whatever the type of their ids."""

import math
import random
import struct
import uuid

import pytest
from servers import mariadb, mysql
from servers.base import sql, with_url

import miner


def whole(low, high):
    return lambda draw: draw.choice([low, high - 5, 0]) + draw.randrange(6)


def among(*values):
    return lambda draw: draw.choice(values)


def single(draw):
    """Neighbouring 32-bit floats, which six digits do not tell apart."""
    (bits,) = struct.unpack("i", struct.pack("f", draw.choice([1000001, 0.1, 2**24, -3e30])))
    (near,) = struct.unpack("f", struct.pack("i", bits + draw.randrange(20)))
    return draw.choice([f"{near:.17e}"] * 9 + ["0", "'-0e0'"])


def double(draw):
    number = draw.choice([1e15, 1.0, 0.3, 2.0**63, -1.2345678901234567e-100, -1.2345678901234e-5])
    for _ in range(draw.randrange(4)):
        number = math.nextafter(number, math.inf)
    return draw.choice([f"{number:.17e}"] * 9 + ["0", "-0e0", f"{10**15 + draw.randrange(4)}"])


def decimal(draw):
    return (
        f"{draw.choice([0, 1, 10, -1, 10**20, 10**20 + 1])}{draw.choice(['', '.0', '.00', '.5'])}"
    )


def moment(draw):
    return f"'2024-03-0{draw.randint(1, 2)} 10:00:0{draw.randrange(2)}.00000{draw.randrange(3)}'"


def bits(draw):
    return f"b'{draw.choice([0, 9, 32, 65, 97, 0x80, 0x81, 0xFF, 0x4120, 0xFFFE, 0xFFFF]):016b}'"


def unique(draw):
    return f"'{uuid.UUID(int=draw.randrange(9) << draw.choice([0, 40]))}'"


OCTETS = ["00", "0000", "20", "61", "41", "6120", "ff", "fe", "c328"]
blob = among(*(f"x'{each}'" for each in OCTETS))
word = among("'a'", "'A'", "'á'", "'1'", "'01'", "'1.0'", "'😀'", "'😁'", "'ss'", "'ß'", "'a b'")
date = among("'2024-01-01'", "'2024-01-02'", "'1999-12-31'")
time = among("'10:00:00'", "'10:00:00.000001'", "'10:00:00.0'", "'00:00:00'")

MYSQL = {
    "TINYINT": whole(-128, 127),
    "INT ZEROFILL": whole(0, 2**32 - 1),
    "BIGINT": whole(-(2**63), 2**63 - 1),
    "BIGINT UNSIGNED": whole(2**63, 2**64 - 1),
    "DECIMAL(30, 2)": decimal,
    "FLOAT": single,
    "FLOAT(12, 2)": among(1000001, 1000002, 0.1, 0.11),
    "DOUBLE": double,
    "BIT(16)": bits,
    "BIT(32)": whole(2**31, 2**32 - 1),  # of a wider one, MySQL's own count is not exact
    "YEAR": among(1999, 2000, 0),
    "DATE": date,
    "TIME(6)": time,
    "DATETIME(6)": moment,
    "TIMESTAMP(6) NULL": moment,
    "VARBINARY(9)": blob,
    "BINARY(3)": blob,
    "VARCHAR(9) COLLATE utf8mb4_bin": word,
    "TEXT COLLATE utf16_bin": word,
    "ENUM('a', 'A', '1') COLLATE utf8mb4_bin": among(1, 2, 3),
    "SET('a', 'b')": among(1, 2, 3),
}
TYPES = {
    "mysql": MYSQL,
    "mariadb": MYSQL | {"UUID": unique, "INET6": among("'::1'", "'0::1'", "'::2'")},
    "postgres": {
        "smallint": whole(-(2**15), 2**15 - 1),
        "bigint": whole(-(2**63), 2**63 - 1),
        "numeric": decimal,
        "real": single,
        "double precision": lambda draw: draw.choice([double(draw), "'NaN'", "'-0'"]),
        "money": among(1, 1.5, 1000, -1),
        "oid": whole(0, 2**31),
        "boolean": among("true", "false"),
        "bit(16)": bits,
        "varbit": among("b'1'", "b'01'", "b'10'"),
        "date": date,
        "time": time,
        "timestamp": moment,
        "timestamptz": moment,
        "uuid": unique,
        "inet": among("'10.0.0.1'", "'10.0.0.1/32'", "'10.0.0.1/8'", "'::1'"),
        "cidr": among("'10.0.0.0/8'", "'10/8'", "'10.0.0.0/16'"),
        "macaddr": among("'08:00:2b:01:02:03'", "'08002B010203'", "'08002b010204'"),
        "macaddr8": among("'08:00:2b:01:02:03'", "'08002B010203'", "'08002b010204'"),
        "bytea": among(*(f"'\\x{each}'" for each in OCTETS)),
        "text": word,
        "char(9)": word,
        '"char"': among("'a'", "'A'", "'1'"),
    },
    "sqlite": {
        "INTEGER": whole(-(2**63), 2**63 - 1),
        "REAL": double,
        "NUMERIC": decimal,
        "": lambda draw: draw.choice([double, whole(2**53, 2**63 - 1), among(1, "1.0")])(draw),
        "BLOB": blob,
        "TEXT": lambda draw: draw.choice(
            [word(draw), "CAST(x'ff' AS TEXT)", "CAST(x'fe' AS TEXT)"]
        ),
    },
}


def counts(url, table):
    """N, and the projects of each tag, from each engine."""
    for engine in ["duckdb"] if url.startswith("sqlite") else ["database", "duckdb"]:
        result = miner.mine(source=url, table=table, engine=engine, min_count=1, max_size=1)
        yield result.summary.num_projects, {s.tags[0]: s.num_projs for s in result.itemsets()}


def expected(url, table):
    [(total,)] = sql(url, f"SELECT COUNT(DISTINCT project_id) FROM {table}")
    by_tag = f"SELECT tag_name, COUNT(DISTINCT project_id) FROM {table} GROUP BY tag_name"
    return total, dict(sql(url, by_tag))


@pytest.mark.parametrize(
    ("empty_db", "kind", "value"),
    [
        pytest.param(name, kind, value, id=f"{name}-{kind}")
        for name, kinds in TYPES.items()
        for kind, value in kinds.items()
    ],
    indirect=["empty_db"],
)
def test_projects_are_counted_as_the_database_counts_them(empty_db, kind, value):
    draw = random.Random(kind)
    rows = ", ".join(f"({value(draw)}, '{draw.choice('abc')}')" for _ in range(80))
    sql(empty_db, f"CREATE TABLE t (project_id {kind}, tag_name VARCHAR(9))")
    sql(empty_db, f"INSERT INTO t VALUES {rows}")
    right = expected(empty_db, "t")
    assert right[0] > 1
    for found in counts(empty_db, "t"):
        assert found == right


@pytest.mark.parametrize(
    ("empty_db", "kind", "value", "named"),
    [
        ("mysql", "JSON", "'1.0'", "JSON"),
        ("mysql", "POINT", "POINT(1, 2)", "geometry"),
        ("mariadb", "JSON", "'1.0'", "JSON"),
        ("postgres", "interval", "'1 day'", "interval"),
        ("postgres", "jsonb", "'1.0'", "jsonb"),
        ("postgres", "numrange", "'[1.0, 2)'", "numrange"),
    ],
    indirect=["empty_db"],
)
def test_an_unknown_type_is_refused_with_advice_that_works(empty_db, kind, value, named):
    sql(empty_db, f"CREATE TABLE t (project_id {kind}, tag_name VARCHAR(9))")
    sql(empty_db, f"INSERT INTO t VALUES ({value}, 'a')")
    for attempt in (miner.mine, miner.dry_run):
        with pytest.raises(miner.InputError, match=f"project_id in t is of type {named}.*--query"):
            attempt(source=empty_db, table="t")
    text = "ST_AsText(project_id)" if kind == "POINT" else "CAST(project_id AS CHAR(20))"
    query = f"SELECT {text} AS p, tag_name FROM t"
    assert miner.mine(source=empty_db, query=query).summary.num_projects == 1


@pytest.mark.parametrize(
    ("empty_db", "kind", "values", "tags"),
    [
        *(
            (name, *case)
            for name in ("mysql", "mariadb")
            for case in (
                ("FLOAT", [1000001, 1000002, 5.1, 1e6], ["1000001", "1000002", "5.1", "1000000"]),
                ("BIT(64)", [200, 2**64 - 1, 2**64 - 2], ["200", f"{2**64 - 1}", f"{2**64 - 2}"]),
            )
        ),
        ("sqlite", "REAL", [4, 0.1], ["4.0", "0.1"]),
    ],
    indirect=["empty_db"],
)
def test_numbers_as_tags_keep_their_value(empty_db, kind, values, tags):
    sql(empty_db, f"CREATE TABLE t (project_id INT, tag_name {kind})")
    sql(empty_db, f"INSERT INTO t VALUES {', '.join(f'(1, {value})' for value in values)}")
    for found in counts(empty_db, "t"):
        assert found == (1, dict.fromkeys(tags, 1))


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_ids_are_trimmed_in_a_postgres_database_that_is_not_utf8(find_server, encoding):
    server, name = find_server("postgres"), f"miner_test_{uuid.uuid4().hex[:12]}"
    sql(
        server.url,
        f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' "
        "LOCALE_PROVIDER libc TEMPLATE template0",
    )
    try:
        url = with_url(server.url, database=name, query={"client_encoding": "utf8"})
        sql(url, "CREATE TABLE t (project_id text, tag_name text)")
        sql(url, "INSERT INTO t VALUES ('à', 'é'), (E'à\\t', 'b'), ('à\u00a0', 'b')")
        if encoding == "SQL_ASCII":  # which holds any bytes, and knows no letters
            sql(url, "INSERT INTO t VALUES ('à', convert_from('\\xff', 'SQL_ASCII'))")
        total = {"LATIN1": 1, "SQL_ASCII": 2}[encoding]
        assert list(counts(url, "t")) == [(total, {"é": 1, "b": total})] * 2
    finally:
        sql(server.url, server.drop_database.format(name))


@pytest.mark.slow
@pytest.mark.parametrize("kind", [mysql, mariadb], ids=["mysql", "mariadb"])
def test_timestamp_ids_in_the_repeated_hour_are_distinct_or_refused(kind, monkeypatch):
    monkeypatch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
    with kind.private() as server, server.database() as url:
        sql(url, "CREATE TABLE t (project_id TIMESTAMP NULL, tag_name CHAR(1))")
        # The last second before the repeated hour, the first after it, and the change in spring.
        times = ("11-03 04:59:59", "11-03 07:00:00", "03-10 06:59:59", "03-10 07:00:00")
        rows = ", ".join(f"('2024-{time}', 'a')" for time in times)
        sql(url, "SET time_zone = '+00:00'", f"INSERT INTO t VALUES {rows}")
        assert list(counts(url, "t")) == [(4, {"a": 4})] * 2

        rows = ", ".join(f"('2024-11-03 0{hour}:30', 'a')" for hour in (5, 6, 6))
        sql(url, "SET time_zone = '+00:00'", f"INSERT INTO t VALUES {rows}")
        assert sql(url, "SELECT COUNT(DISTINCT CONCAT(project_id)) FROM t") == [(5,)]
        for engine in ("database", "duckdb"):
            options = {"table": "t"}
            if kind is mysql:
                with pytest.raises(miner.InputError, match=r"UNIX_TIMESTAMP\(column\)"):
                    miner.mine(source=url, engine=engine, **options)
                options = {"query": "SELECT UNIX_TIMESTAMP(project_id) id, tag_name FROM t"}
            assert miner.mine(source=url, engine=engine, **options).summary.num_projects == 6
