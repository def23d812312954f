"""Named jobs, and the file that keeps them."""

import json
import re
from pathlib import Path

import pytest
from conftest import ROOT
from servers.base import sql
from sites import create_table

import miner
import miner.oner
from miner.model.job_file import read_job_file
from runner.harness import rows_everywhere, tag_rows, write_csv

JOBS = """
min-support = "5%"

[jobs.posts]
table = "post_tags"

[jobs.pairs]
table = "post_tags"
min-count = 2
max-size = 2
exclude = "a"

[jobs.shop]
file = "shop.csv"
"""
OPTIONS = {
    "posts": {"table": "post_tags"},
    "pairs": {"table": "post_tags", "min_count": 2, "max_size": 2, "exclude": "a"},
    "shop": {},
}


def write_jobs(db, jobs=JOBS, folder="."):
    path = Path(folder, "miner.toml")
    path.write_text(f'db = "{db}"\n{jobs}')
    return path


@pytest.fixture
def db(empty_db, cli):
    """Three jobs with their tables, of which none has run."""
    create_table(empty_db, "post_tags", tag_rows())
    write_csv("shop.csv", tag_rows(range(40)))
    write_jobs(empty_db)
    assert cli("migrate").code == 0
    return empty_db


@pytest.fixture
def local():
    db = f"sqlite:///{Path('app.db').absolute()}"
    create_table(db, "post_tags", tag_rows())
    write_csv("shop.csv", tag_rows(range(40)))
    write_jobs(db)
    return db


def alone(db, job):
    given = {"data": "shop.csv"} if job == "shop" else {"source": db}
    return miner.mine(**given, **OPTIONS[job]).rules()


def test_three_jobs_run_at_once_with_exact_results(db, start):
    config = Path("miner.toml").absolute()
    runs = [
        start(job, "--config", config, command="run", pause_at="Counting pairs") for job in OPTIONS
    ]
    assert start("posts", "--config", config, command="run").wait() == 75
    for run in runs:
        run.resume()
    assert [run.wait() for run in runs] == [0, 0, 0]
    for job in OPTIONS:
        assert miner.read_rules(db, job=job) == alone(db, job) != []
        assert sql(db, f"SELECT COUNT(*) FROM {job}_tag_rules") == [(len(alone(db, job)),)]
    assert "tag_rules" not in rows_everywhere(db)


@pytest.mark.slow
def test_a_long_publication_in_a_file_fails_no_other_job(local, start, cli):
    cli("migrate")
    writer = start(
        "posts", "--config", Path("miner.toml").absolute(), command="run", pause_at="Generating"
    )
    waiting = start("shop", "--config", Path("miner.toml").absolute(), command="run")
    assert waiting.is_alive_after(11)  # longer than the wait for another program's lock
    writer.resume()
    assert (writer.wait(), waiting.wait()) == (0, 0)


def test_every_reading_command_takes_a_job(local, cli):
    assert cli("run", "--all", "--quiet") == cli("run", "--all", "--quiet")
    commands = [["rules"], ["itemsets"], ["explain", "b", "c"], ["suggest", "b"], ["diff"]]
    for command in (*commands, ["runs"], ["status"], ["report"]):
        assert cli(*command, "--job", "pairs").code == 0, command
        unnamed = cli(*command)
        assert (unnamed.code, "--job: pairs, posts, shop" in unnamed.err) == (2, True)
    assert len(json.loads(cli("rules", "--job", "pairs", "--format", "json").out)) == 30


def test_the_api_runs_a_job(local):
    assert miner.dry_run_job("pairs").replaces is None
    assert miner.run("pairs").rules() == alone(local, "pairs")
    with pytest.raises(TypeError, match="min_count"):
        miner.run("pairs", min_count=5)


def test_all_goes_on_after_a_failure(local, cli):
    sql(local, "DROP TABLE post_tags")
    outcome = cli("run", "--all", "--quiet")
    assert (outcome.code, outcome.out) == (2, "")
    assert re.findall(r"Error: Job (\w+)", outcome.err) == ["posts", "pairs"]
    assert miner.read_rules(local, job="shop")


def test_a_dry_run_writes_nothing(local, cli):
    before = rows_everywhere(local)
    assert cli("run", "--all", "--dry-run").out.count("every check passed") == 3
    assert rows_everywhere(local) == before


def test_jobs_and_status_cover_every_job(db, cli):
    cli("run", "shop")
    listed = json.loads(cli("jobs", "--format", "json").out)
    assert [(row["job"], row["last_status"]) for row in listed] == [
        *(("pairs", None), ("posts", None), ("shop", "succeeded"))
    ]
    assert re.search(r"shop +20\d\d-.* succeeded +\d+ .*shop.csv", cli("jobs").out)
    stale = cli("status", "--all", "--max-age", "1h")
    assert (stale.code, re.findall(r"No run of (\w+)", stale.err)) == (1, ["pairs", "posts"])
    gauges = cli("status", "--all", "--max-age", "1h", "--format", "prometheus")
    fresh = re.findall(r'miner_fresh\{.*job="(\w+)"\} (\d)', gauges.out)
    assert (gauges.code, fresh) == (0, [("pairs", "0"), ("posts", "0"), ("shop", "1")])
    assert gauges.out.count("# TYPE miner_fresh") == 1


def test_the_gauges_are_written_when_the_store_cannot_be_read(cli):
    outcome = cli(
        "status", "--db", "sqlite:///gone.db", "--max-age", "1h", "--format", "prometheus"
    )
    assert (outcome.code, "gone.db" in outcome.err) == (0, True)
    assert re.findall(r"miner_(up|fresh)\{.*\} (\d)", outcome.out) == [("up", "0"), ("fresh", "0")]


def test_migrate_upgrades_every_job_and_drops_only_one(db, cli):
    cli("run", "--all")
    assert cli("migrate", "--db", db).code == 0  # a typed store means the unnamed job
    miner.oner.fit(ROOT / "examples" / "churn.csv", target="churned", db=db)
    for job in ("posts", "shop"):
        assert cli("migrate", "--job", job, "--to", "0002", "--yes").code == 0
    assert cli("migrate", "--job", "pairs").out == "Migrated to head.\n"
    assert cli("migrate", "--sql").out == "-- Nothing to do.\n"

    for job in ((), ("--job", "pairs")):
        assert cli("migrate", "--to", "base", "--yes", *job).code == 0
    assert [name for name in rows_everywhere(db) if name.startswith(("tag_", "pairs_"))] == []
    assert miner.read_rules(db, job="posts") == alone(db, "posts")
    assert miner.oner.load_model(db).target == "churned"
    assert miner.load([["a"]], db).num_added == 1


def test_the_longest_name_fits_every_database(empty_db):
    jobs = ["a" * 29 + "b", "a" * 29 + "c", "ix", "tag"]
    miner.migrate(empty_db, job=["", *jobs])
    for job in jobs:
        assert miner.mine([["a", job]] * 2, db=empty_db, job=job).summary.num_rules == 2
    assert [each.job for each in miner.status_of_jobs(empty_db)] == jobs


@pytest.mark.parametrize("name", ["", "Posts", "my-job", "1st", "a" * 31, "sqlite", "pg_x", "a;b"])
def test_a_name_that_could_not_start_a_table_is_refused(cli, name):
    outcome = cli("migrate", "--job", name)
    assert (outcome.code, "small letters" in outcome.err, Path("miner.db").exists()) == (
        2,
        True,
        False,
    )


def test_the_file_owns_its_jobs(db, cli):
    cli("run", "posts")
    casual = ["mine", "--job", "posts", "--table", "post_tags"]
    assert "Use `miner run posts`" in cli(*casual).err
    write_jobs(db, JOBS.replace("[jobs.posts]", '[jobs.posts]\nwhere = "project_id > 5"'))
    refused = cli("run", "posts")
    assert (refused.code, "Add --replace once" in refused.err) == (2, True)
    assert [cli("run", "posts", *more).code for more in (["--replace"], [])] == [0, 0]
    assert cli(*casual, "--replace").code == 0


def test_the_refusal_of_another_source_offers_a_job_that_works(live, cli):
    other = ["mine", "--db", live.url, "--exclude", "a"]
    assert "--job NAME" in cli(*other).err
    assert "Run `miner migrate --job few`" in cli(*other, "--job", "few").err
    cli("migrate", "--db", live.url, "--job", "few")
    assert cli(*other, "--job", "few").code == 0
    assert live.results() == live.first


def test_trying_a_file_never_reaches_the_files_store(local, cli, monkeypatch):
    monkeypatch.setenv("MINER_CONFIG", "miner.toml")
    before = rows_everywhere(local)
    fit = ["oner", "fit", ROOT / "examples" / "churn.csv", "--target", "churned"]
    for command in (["mine", "shop.csv"], ["load", "shop.csv"], fit):
        assert cli(*command).code == 0
    assert rows_everywhere(local) == before
    cli("mine", "shop.csv", "--job", "trial")
    cli("load", "shop.csv", "--config", "miner.toml")
    cli(*fit, "--config", "miner.toml")
    after = rows_everywhere(local)
    assert all(after[table] for table in ("trial_tag_rules", "project_tags", "oner_models"))


@pytest.mark.parametrize("variable", ["MINER_DB", "MINER_SOURCE"])
def test_run_stops_if_the_environment_names_another_database(local, cli, monkeypatch, variable):
    monkeypatch.setenv(variable, "sqlite:///other.db")
    outcome = cli("run", "posts")
    assert (outcome.code, "name different databases" in outcome.err) == (2, True)
    monkeypatch.setenv(variable, "sqlite:///app.db")
    assert cli("run", "posts").code == 0


def test_paths_are_relative_to_the_file(cli):
    Path("a b").mkdir()
    write_csv("a b/shop.csv", tag_rows())
    path = write_jobs("sqlite:///results.db", folder="a b")
    assert cli("run", "shop", "--config", path).code == 0
    assert miner.read_rules("sqlite:///a b/results.db", job="shop")
    write_jobs("mysql://h/app?read_default_file=my.cnf&ssl_ca=/ca.pem", folder="a b")
    assert read_job_file(path).db.endswith("/a%20b/my.cnf&ssl_ca=/ca.pem")


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("min_support = 0.1", "no key 'min_support'. The nearest is 'min-support'"),
        ('suggest = "5"', "suggest takes a whole number"),
        ("suggest = true", "suggest takes a whole number"),
        ('case-sensitive = "no"', "case-sensitive takes true or false"),
        ('table = ["a", "b"]', "table takes text; got ['a', 'b']"),
        ("min-support = 5", "5% or 0.05"),
        ("replace = true", "miner run --replace"),
        ('db = "sqlite://"', "all jobs share one db"),
        ("table = post_tags", "line 18"),
        ("[job.other]", "The nearest is 'jobs'"),
        ("[jobs.Other]", "small letters"),
    ],
)
def test_a_mistake_in_any_job_stops_before_any_work(local, cli, lines, words):
    write_jobs(local, f"{JOBS}\n[jobs.last]\n{lines}\n")
    outcome = cli("run", "shop")
    assert (outcome.code, words in outcome.err) == (2, True), outcome.err
    assert list(rows_everywhere(local)) == ["post_tags"]
