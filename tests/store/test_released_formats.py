"""Stores of released versions stay readable. Each `format_N/` is a release's own output."""

import json
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
import sqlalchemy as sa
from backends.test_sqlite import read_only
from servers.base import connect, sql

import miner
from store.released_store import ReleasedFormat

FORMAT_1 = ReleasedFormat("format_1", "0002", ("",), frozenset({"is_borderline"}))
FORMAT_2 = ReleasedFormat("format_2", "0003", ("", "monthly"))

# The command with which version 0.2.0 ran the unnamed job of FORMAT_2.
FORMAT_2_MINE_COMMAND = (
    "mine --table sales --project-column order_id --tag-column product_id --by country "
    "--tag-names 'SELECT product_id, name FROM products' --where 'order_id > 0' "
    "--min-count 4 --min-confidence 60% --suggest 1 --related 1"
)


def parametrize_formats(*formats):
    return pytest.mark.parametrize("released_format", formats, ids=lambda item: item.name)


@pytest.fixture
def released_schema(request, released_format, empty_db):
    """The URL of a database with the empty tables of `released_format`."""
    backend_name = request.node.callspec.params["empty_db"]
    released_format.execute_script(f"{backend_name}.sql", empty_db)
    return empty_db


@pytest.fixture
def released_store(released_format, released_schema):
    """The URL of a database with the tables and rows of `released_format`."""
    released_format.insert_rows(released_schema)
    return released_schema


def get_table_definitions(db):
    """Return the database's own description of each table."""
    with connect(db) as connection:
        if connection.dialect.name == "sqlite":
            rows = sql(db, "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
            return {name: "".join(text.split()) for name, text in rows}
        inspector = sa.inspect(connection)
        table_names = inspector.get_table_names()
        if connection.dialect.name == "mysql":
            return {
                name: connection.exec_driver_sql(f"SHOW CREATE TABLE {name}").one()[1]
                for name in table_names
            }
        getters = (
            inspector.get_columns,
            inspector.get_pk_constraint,
            inspector.get_indexes,
            inspector.get_table_comment,
        )
        return {name: repr([getter(name) for getter in getters]) for name in table_names}


def assert_answers_match(cli, db, answers, ignored_keys):
    """Compare each command's JSON output with `answers`. Later versions may add keys."""
    for command, answer in answers.items():
        outcome = cli(*shlex.split(command), "--db", db, "--format", "json")
        assert outcome.code == 0, outcome.err
        keys = [key for key in answer[0] if key not in ignored_keys]
        actual = [{key: row[key] for key in keys} for row in json.loads(outcome.out)]
        expected = [{key: row[key] for key in keys} for row in answer]
        if command.startswith("diff") and "is_borderline" in ignored_keys:
            # The order of the changes depends on is_borderline.
            actual.sort(key=repr)
            expected.sort(key=repr)
        assert actual == expected, command


@parametrize_formats(FORMAT_1, FORMAT_2)
def test_migrate_to_released_revision_creates_released_schema(released_format, released_schema):
    expected = get_table_definitions(released_schema)
    with connect(released_schema) as connection:
        table_names = sa.inspect(connection).get_table_names()
    sql(released_schema, *(f"DROP TABLE {name}" for name in table_names))
    for job in released_format.jobs:
        miner.migrate(released_schema, to=released_format.revision, job=job)
    assert get_table_definitions(released_schema) == expected


@parametrize_formats(FORMAT_1, FORMAT_2)
def test_migrate_preserves_every_row(released_format, released_store):
    expected = released_format.select_rows(released_store)
    dumps = released_format.read_json("rows.json", released_store)
    for table_name, dump in dumps.items():
        assert len(expected[table_name]) == len(dump["rows"])
    assert miner.migrate(released_store)
    assert released_format.select_rows(released_store) == expected


@parametrize_formats(FORMAT_1, FORMAT_2)
def test_reading_commands_return_released_answers(released_format, released_store, cli):
    if not released_store.startswith("sqlite"):  # SQLite is migrated when it is opened.
        assert "Run `miner migrate`" in cli("rules", "--db", released_store).err
        miner.migrate(released_store)
    for input_file in released_format.directory.glob("*.csv"):
        shutil.copy(input_file, Path.cwd())
    answers = released_format.read_json("answers.json", released_store)
    assert_answers_match(cli, released_store, answers, released_format.ignored_keys)

    dumps = released_format.read_json("rows.json", released_store)
    for job in released_format.jobs:
        table_name = f"{job}_tag_suggestions" if job else "tag_suggestions"
        suggestions = miner.read_suggestions(released_store, job=job)
        rows = [list(suggestion.as_dict().values()) for suggestion in suggestions]
        assert sorted(rows) == sorted(dumps[table_name]["rows"])


@parametrize_formats(FORMAT_1)
def test_format_1_next_run_needs_no_replace(released_store):
    miner.migrate(released_store)
    assert miner.suggest("http", released_store)[0].tag in ("web", "café")
    options = {"where": "project_id > 0", "exclude": "db", "min_count": 3, "max_size": "all"}
    summary = miner.mine(db=released_store, suggest=1, **options).summary
    assert (summary.run_id, summary.num_rules) == (5, 28)
    assert list(miner.diff(db=released_store).changes) == []
    assert miner.diff(2, db=released_store).earlier.num_rules == 9


@parametrize_formats(FORMAT_2)
def test_format_2_next_runs_need_no_replace(released_format, released_store, cli):
    jobs = (released_format.directory / "jobs.toml").read_text("utf-8")
    Path("miner.toml").write_text(f"db = {json.dumps(released_store)}\n{jobs}", "utf-8")
    assert cli("migrate").code == 0
    # Version 0.2.0 wrote next_run_answers.json after the same deletion and the same commands.
    sql(released_store, "DELETE FROM sales WHERE order_id IN (3, 17, 18)")
    outcomes = [
        cli(*shlex.split(FORMAT_2_MINE_COMMAND), "--db", released_store),
        cli("run", "monthly"),
    ]
    for outcome in outcomes:
        assert outcome.code == 0, outcome.err
        # A SQLite store accepts changed settings, and reports them in this note.
        assert "Unlike in the run before" not in outcome.out + outcome.err

    answers = released_format.read_json("next_run_answers.json", released_store)
    assert_answers_match(cli, released_store, answers, released_format.ignored_keys)
    for job, expected_run_ids in {"": (4, 5), "monthly": (3, 4)}.items():
        diff = miner.diff(db=released_store, job=job)
        assert (diff.earlier.run_id, diff.later.run_id) == expected_run_ids
        assert not diff.notes


@parametrize_formats(FORMAT_1, FORMAT_2)
@pytest.mark.parametrize("empty_db", ["sqlite"], indirect=True)
def test_read_only_file_is_readable_and_unmodified(released_format, released_store, cli):
    commands = [("rules", "--job", job) if job else ("rules",) for job in released_format.jobs]
    commands += [("jobs",), ("status",)]
    # Unlike tmp_path, this directory is accessible to the account that read_only switches to.
    with tempfile.TemporaryDirectory() as directory:
        file = Path(shutil.copy(sa.make_url(released_store).database, directory))
        # Running on the original also imports the modules that this account cannot read.
        expected = [cli(*command, "--db", released_store).out for command in commands]
        with read_only(file):
            outcomes = [cli(*command, "--db", file) for command in commands]
        assert [(outcome.code, outcome.err) for outcome in outcomes] == [(0, "")] * len(commands)
        assert [outcome.out for outcome in outcomes[:-2]] == expected[:-2]
        assert str(file) in outcomes[-1].out
        revisions = sql(f"sqlite:///{file}", "SELECT * FROM miner_version")
        assert revisions == [(released_format.revision,)]
