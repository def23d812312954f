"""Least privileges, secrets, and users' text."""

from pathlib import Path

import pytest
import sqlalchemy as sa
from servers.base import with_url
from sites import create_table

import miner
from runner.harness import PASSWORD, tag_rows

CHANGES = ("INSERT", "UPDATE", "DELETE")
MYSQLS = pytest.mark.parametrize("server", ["mysql", "mariadb"], indirect=True)


def printed_grants(live, cli, *options):
    """What `miner grants` prints, for `Live.account`."""
    if live.server.name == "postgres":
        live.sql(f"REVOKE ALL ON DATABASE {sa.make_url(live.url).database} FROM PUBLIC")
        live.sql("REVOKE ALL ON SCHEMA public FROM PUBLIC")
    printed = cli("grants", "someone", *(options or ("--db", live.url))).out
    return printed.replace("someone", "{user}").replace(";", "").splitlines()


def test_the_printed_grants_are_enough(live, cli):
    with live.account(*printed_grants(live, cli)) as url:
        for command in (
            ["mine", "--dry-run"],
            ["mine", "--suggest", "2", "--keep-runs", "1", "--max-size", "all"],
            ["runs"],
            ["status", "--all"],
            ["jobs"],
            ["rules"],
        ):
            outcome = cli(*command, "--db", url)
            assert outcome.code == 0, outcome.err


def test_a_jobs_grants_serve_it_and_no_other(live, cli, monkeypatch):
    create_table(live.url, "post_tags", tag_rows())
    Path("miner.toml").write_text(f'db = "{live.url}"\n[jobs.posts]\ntable = "post_tags"\n')
    cli("migrate")
    with live.account(*printed_grants(live, cli, "--job", "posts")) as url:
        monkeypatch.setenv("MINER_DB", url)
        assert [cli("run", "posts", *more).code for more in (["--dry-run"], [], [])] == [0, 0, 0]
        assert cli("rules", "--job", "posts").code == 0
        assert cli("rules").code != 0
        assert cli("mine", "--no-publish").code != 0


@pytest.mark.slow
def test_the_dry_run_misses_no_printed_grant(live, cli):
    grants = printed_grants(live, cli)
    fewer = [[each for each in grants if each != grant] for grant in grants]
    fewer += [[each.replace(f", {verb}", "") for each in grants] for verb in CHANGES]
    for granted in fewer:
        with live.account(*granted) as url:
            assert cli("mine", "--dry-run", "--db", url).code != 0, set(grants) - set(granted)


@pytest.mark.slow
def test_the_printed_grants_are_enough_for_oner(live, cli):
    live.sql("CREATE TABLE weather (sky VARCHAR(9), play VARCHAR(9))")
    live.sql("INSERT INTO weather VALUES ('sun', 'yes'), ('rain', 'no')")
    grants = printed_grants(live, cli, "--db", live.url, "--oner")
    with live.account(*(each.replace("project_tags", "weather") for each in grants)) as url:
        outcome = cli("oner", "fit", "--table", "weather", "--target", "play", "--db", url)
    assert outcome.code == 0, outcome.err


ANALYSTS = (
    "CREATE TABLE notes AS SELECT tag FROM tag_singletons",
    "ALTER TABLE notes ADD CONSTRAINT noted FOREIGN KEY (tag) REFERENCES tag_singletons (tag) "
    "ON DELETE CASCADE",
)


def test_a_key_to_a_result_table_is_refused_before_any_delete(live, cli):
    live.sql(*ANALYSTS)
    for more in (["--dry-run"], []):
        outcome = cli("mine", "--db", live.url, *more)
        assert (outcome.code, "noted" in outcome.err, "Drop the key" in outcome.err) == (
            2,
            True,
            True,
        )
    assert live.results() == live.first
    assert live.sql("SELECT COUNT(*) FROM notes") == [(7,)]


def test_a_key_that_the_account_cannot_see_deletes_nothing(live, cli):
    live.sql(*ANALYSTS)
    with live.account(*printed_grants(live, cli)) as url:
        cli("mine", "--db", url)
    assert live.sql("SELECT COUNT(*) FROM notes") == [(7,)]


def test_a_select_only_account_is_offered_duckdb(live, cli):
    with live.account(*live.dialect.read_only_grants) as url:
        arguments = "mine", "--db", live.url, "--source", url, "--min-support", "20%"
        for extra in ([], ["--dry-run"]):
            refused = cli(*arguments, *extra)
            assert (refused.code, "--engine duckdb" in refused.err) == (1, True)
        assert cli(*arguments, "--engine", "duckdb").code == 0
    assert live.results()["tag_rules"] == live.first["tag_rules"]


def test_a_password_appears_nowhere(live, cli):
    with live.account(*printed_grants(live, cli)) as url:
        bare = with_url(url, password="x").replace(":x@", "@")
        in_query = f"{bare}?password={PASSWORD}"
        outcomes = [
            cli(*arguments)
            for arguments in (
                ["mine", "--db", url, "--verbose"],
                ["mine", "--db", in_query, "--source", in_query, "--log-format", "json"],
                ["mine", "--db", url, "--dry-run"],
                ["status", "--db", url, "--format", "prometheus"],
                ["runs", "--db", url, "--format", "json"],
                ["mine", "--db", url, "--table", "absent", "--replace"],
                ["mine", "--db", url, "--source", with_url(url, database="absent"), "--replace"],
                ["mine", "--db", url, "--source", f"{url}?nonsense=1"],
                ["mine", "--db", url, url, url],
                ["mine", "--db", url.replace("://", ":/")],
                ["mine", "--db", url.replace("s3cret", "x@s3cret?")],
                ["mine", "--db", url, "--engine", url],
            )
        ]
        result = miner.mine(db=url)
    assert [outcome.code == 0 for outcome in outcomes] == [True] * 5 + [False] * 7
    assert "s3cret" not in repr((outcomes, result, live.sql("SELECT * FROM miner_runs")))


@MYSQLS
@pytest.mark.slow
def test_an_option_file_holds_the_login(live, cli):
    with live.account("GRANT ALL ON {database}.* TO {user}") as text:
        url = sa.make_url(text)
        Path("my.cnf").write_text(
            f"[mysqld]\nport=1\n[client]\nhost = {url.host}\n"
            f"  port={url.port}\nuser=nobody\nno-beep\n"
            f'[miner]\nuser={url.username}\npassword="{PASSWORD}"\n'
        )
        db = f"mysql:///{url.database}?read_default_file=my.cnf&read_default_group=miner"
        assert cli("mine", "--db", db).code == 0

        Path("my.cnf").write_text(f"password={PASSWORD}\n")
        malformed = cli("mine", "--db", db)
        assert (malformed.code, "s3cret" in malformed.err) == (2, False)
        Path("my.cnf").unlink()
        assert "The option file my.cnf: No such file" in cli("mine", "--db", db).err


@pytest.mark.parametrize("engine", ["database", "duckdb"])
def test_odd_names_and_tags_stay_data(live, engine):
    table, project, tag = "t`a\"g's %s :x; --", "select", 'tag"` %(x)s'
    tags = ["100%", "%s", "it's", '"q"', "back\\", ":name", "'); DROP TABLE project_tags; --"]
    create_table(live.url, "plain", [(n, each) for n in (1, 2) for each in (*tags, "drop%:me")])
    quote = live.dialect.quote
    table_sql, project_sql, tag_sql = (
        f"{quote}{name.replace(quote, quote * 2)}{quote}" for name in (table, project, tag)
    )
    live.sql(
        f"CREATE TABLE {table_sql} AS "
        f"SELECT project_id AS {project_sql}, tag_name AS {tag_sql} FROM plain"
    )
    result = miner.mine(
        db=live.url,
        table=table,
        project_column=project,
        tag_column=tag,
        where=f"{tag_sql} NOT LIKE 'drop%:me' -- it's 100%",
        engine=engine,
        replace=True,
    )
    assert {each.tags[0]: each.num_projs for each in result.itemsets(size=1)} == dict.fromkeys(
        tags, 2
    )
    assert live.sql("SELECT COUNT(*) FROM project_tags") == [(len(tag_rows()),)]


@pytest.mark.parametrize("engine", ["database", "duckdb"])
def test_neither_where_nor_query_can_write(live, engine):
    live.sql("CREATE TABLE victim (n INT)", "INSERT INTO victim VALUES (1)")
    live.sql(live.dialect.writing_function)
    attempts = (
        {"where": "erase() = 1"},
        {"where": "1 = 1; DELETE FROM victim"},
        {"where": "1 = 1)) AS t; COMMIT; DELETE FROM victim; SELECT 1 FROM (SELECT (1"},
        {"query": "SELECT erase(), tag_name FROM project_tags"},
        {"query": "DELETE FROM victim"},
        {"query": "SELECT * FROM project_tags FOR UPDATE"},
    )
    for attempt in attempts:
        with pytest.raises(miner.InputError):
            miner.mine(source=live.url, engine=engine, **attempt)
        assert live.sql("SELECT n FROM victim") == [(1,)]
