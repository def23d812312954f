import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from servers.base import connect, sql

import miner
from miner.store.plan import scripts_folder
from miner.store.schema import HEAD, Tables, shared

metadata = sa.MetaData()
for _table in (*Tables().metadata.tables.values(), *shared.tables.values()):
    _table.to_metadata(metadata)


def tables(db):
    with connect(db) as connection:
        return set(sa.inspect(connection).get_table_names())


def differences(db):
    """From the declared schema: columns, types, indexes, comments and keys."""
    with connect(db) as connection:
        options = {"version_table": "miner_version", "compare_type": True}
        found = compare_metadata(MigrationContext.configure(connection, opts=options), metadata)
        for table in metadata.tables.values():
            key = sa.inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            if key != table.primary_key.columns.keys():
                found.append(("key", table.name, key))
    return found


def test_migrations_equal_the_declared_schema(empty_db):
    assert miner.migrate(empty_db)
    assert differences(empty_db) == []
    assert miner.migrate(empty_db) == []
    assert ScriptDirectory(str(scripts_folder())).get_current_head() == HEAD


def test_a_new_sqlite_store_is_what_the_migrations_make():
    miner.mine([["a"]], db="sqlite:///quick.db")
    miner.migrate("sqlite:///migrated.db")
    query = "SELECT name, replace(sql, char(10), '') FROM sqlite_master ORDER BY name"
    quick, migrated = (
        [(name, text and "".join(text.split())) for name, text in sql(f"sqlite:///{file}", query)]
        for file in ("quick.db", "migrated.db")
    )
    assert quick == migrated


def test_every_table_has_a_key_and_every_column_a_comment():
    for table in metadata.tables.values():
        assert table.primary_key.columns, table.name
        assert all(column.comment for column in table.columns), table.name


def test_printed_sql_changes_nothing_and_is_what_runs(empty_db, cli):
    printed = cli("migrate", "--db", empty_db, "--sql").out
    assert tables(empty_db) == set()
    statements = miner.migrate(empty_db)
    assert printed == "\n\n".join(f"{each};" for each in statements) + "\n"
    assert "Nothing to do" in cli("migrate", "--db", empty_db, "--sql").out


def test_a_dba_can_apply_the_printed_sql(empty_db):
    sql(empty_db, *miner.migration_sql(empty_db))
    assert differences(empty_db) == []
    assert miner.mine([["a", "b"]], db=empty_db, min_count=1).summary.num_rules == 2


def test_an_applications_tables_are_left_alone(empty_db):
    sql(
        empty_db,
        "CREATE TABLE project_tags (project_id INT, tag_name VARCHAR(9), added INT)",
        "INSERT INTO project_tags VALUES (1, 'a', 7)",
        "CREATE TABLE alembic_version (version_num VARCHAR(32))",
        "INSERT INTO alembic_version VALUES ('theirs')",
    )
    assert not any("project_tags" in statement for statement in miner.migrate(empty_db))
    miner.migrate(empty_db, to="base")
    assert tables(empty_db) - {"miner_version"} == {"project_tags", "alembic_version"}
    assert sql(empty_db, "SELECT * FROM project_tags") == [(1, "a", 7)]
    assert sql(empty_db, "SELECT * FROM alembic_version") == [("theirs",)]


def test_no_downgrade_drops_the_tags(empty_db):
    miner.migrate(empty_db)
    sql(empty_db, "INSERT INTO project_tags VALUES (1, 'a')")
    miner.migrate(empty_db, to="base")
    miner.migrate(empty_db)
    assert sql(empty_db, "SELECT * FROM project_tags") == [(1, "a")]


@pytest.mark.parametrize(
    "statement",
    [f"CREATE TABLE {list(metadata.tables)[-1]} (x INT)", "CREATE VIEW tag_rules AS SELECT 1 AS x"],
)
def test_a_foreign_table_stops_the_migration_before_any_change(empty_db, statement):
    sql(empty_db, statement)
    before = tables(empty_db)
    with pytest.raises(miner.InputError, match=statement.split()[2]):
        miner.migrate(empty_db)
    assert tables(empty_db) == before


@pytest.mark.parametrize("done", [1, 4, 5, 12, -1])
def test_an_interrupted_migration_goes_on(mysql_db, done):
    """MySQL commits each statement by itself."""
    statements = miner.migration_sql(mysql_db)
    sql(mysql_db, *statements[:done])
    assert miner.migrate(mysql_db) == statements[done:]
    assert differences(mysql_db) == []


def test_a_server_is_never_migrated_unasked(server_db, cli):
    for command in ("mine", "rules"):
        outcome = cli(command, "--db", server_db)
        assert (outcome.code, "miner migrate" in outcome.err) == (2, True)
    assert tables(server_db) == set()


def test_a_newer_store_is_left_alone(cli):
    miner.migrate()
    sql("sqlite:///miner.db", "UPDATE miner_version SET version_num = '9999'")
    for command in ("migrate", "mine", "rules"):
        outcome = cli(command)
        assert (outcome.code, "Upgrade miner" in outcome.err) == (1, True)
