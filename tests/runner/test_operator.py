"""Logs, `runs`, `status` and --dry-run."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import pytest

import miner
from miner.api.health import status
from miner.api.runs import dry_run
from miner.model.quantities import duration_text, parse_duration
from runner.harness import PHASES, at, tag_rows, write_csv


@pytest.fixture
def file():
    return write_csv("[red]tags.csv", tag_rows())


def test_quiet_prints_only_failures(live, cli):
    done = cli("mine", "--db", live.url, "--quiet")
    assert (done.code, done.out, done.err) == (0, "", "")
    live.sql("DELETE FROM project_tags")
    failed = cli("mine", "--db", live.url, "--quiet")
    assert (failed.code, failed.out, failed.err[:7]) == (1, "", "Error: ")


def test_a_pipe_gets_a_timestamped_line_for_each_phase(cli, file):
    lines = cli("mine", file).err.splitlines()
    for line, phase in zip(lines, PHASES, strict=True):
        assert re.match(rf"\d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z {phase}", line)


@pytest.mark.slow
def test_a_terminal_shows_progress_by_phase(file):
    screen, terminal = pty.openpty()
    environment = {"TERM": "xterm", "COLUMNS": "200", "LANG": "C.UTF-8"}
    command = [sys.executable, "-m", "miner", "mine", file]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment) as run:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how a terminal ends on Linux
            while chunk := os.read(screen, 2**16):
                shown += chunk
    os.close(screen)
    text = shown.decode()
    assert run.returncode == 0
    assert all(words in text for words in (*PHASES, "✓", f"Reading {file}", "stored as run 1"))
    assert not re.search(r"\dZ ", text)


def test_json_logs_are_one_object_a_line_to_the_end(cli, file):
    def events(*arguments):
        return [json.loads(line) for line in cli("mine", *arguments).err.splitlines()]

    *phases, last = events(file, "--log-format", "json", "--format", "csv")
    assert [set(each) for each in phases] == [{"time", "level", "message"}] * len(PHASES)
    assert (last["message"], last["run_id"], last["num_projects"]) == ("Finished", 1, 300)
    for mistake in (["absent.csv"], [file, "--top", "x"]):
        last = events(*mistake, "--log-format", "json")[-1]
        assert (last["level"], last["exit_code"]) == ("error", 2)


def test_top_is_checked_before_any_work(cli, file):
    outcome = cli("mine", file, "--no-publish", "--top", "0")
    assert (outcome.code, "Reading" in outcome.err) == (2, False)


def test_runs_lists_status_duration_settings_and_counts(store, cli):
    cli("mine", "--db", store.url, "--min-count", "7", "--table", "absent", "--replace")
    _, failed, succeeded = cli("runs", "--db", store.url).out.splitlines()
    assert re.match(r" *2  failed .* \d+s .*--min-count 7 .*absent", failed)
    assert re.match(
        r" *1  succeeded .* \d+s +300 +7 +0  --min-support 0.2 +project_tags", succeeded
    )
    (record,) = json.loads(cli("runs", "--db", store.url, "--top", "1", "--format", "json").out)
    assert (record["run_id"], record["settings"]["min_count"]) == (2, 7)
    assert record["started_at"].endswith("+00:00")
    assert len(cli("runs", "--db", store.url, "--format", "csv").out.splitlines()) == 3


def test_status_fails_when_the_last_success_is_too_old(store, cli):
    def check(*options):
        return cli("status", "--db", store.url, *options)

    assert (check("--max-age", "26h", "--quiet").code, check("--max-age", "26h", "-q").out) == (
        0,
        "",
    )
    earlier = store.last_run().finished_at - timedelta(hours=27)
    store.sql(f"UPDATE miner_runs SET finished_at = '{earlier:%Y-%m-%d %H:%M:%S}'")
    cli("mine", "--db", store.url, "--table", "absent", "--replace")
    stale = check("--max-age", "26h")
    assert (stale.code, "was 1d3h ago" in stale.err, "failed: " in stale.out) == (1, True, True)
    assert (check().code, check("--max-age", "2d").code) == (0, 0)
    assert not status(store.url, max_age="26h").is_fresh
    assert json.loads(check("--format", "json").out)[0]["last_success"]["run_id"] == 1

    text = check("--max-age", "26h", "--format", "prometheus").out
    samples = re.findall(r'# TYPE (\w+) gauge\n\1\{store="[^"]+"\} (\S+)\n', text)
    assert 3 * len(samples) == len(text.splitlines())
    expected = {
        "miner_last_success_timestamp_seconds": earlier.timestamp(),
        "miner_last_run_failed": 1,
        "miner_fresh": 0,
        "miner_projects": 300,
    }
    assert expected.items() <= {name: float(value) for name, value in samples}.items()


def test_status_fails_before_the_first_success(cli):
    miner.migrate()
    outcome = cli("status", "--max-age", "1h", "--format", "prometheus")
    assert outcome.code == 0  # or the documented line would never put the gauges in place
    stale = cli("status", "--max-age", "1d")
    assert (stale.code, "No run has succeeded" in stale.err) == (1, True)
    assert re.search(r"timestamp_seconds\{.*\} 0\n", outcome.out)


def test_a_dry_run_tells_what_it_would_read_and_replace(store, cli):
    outcome = cli("mine", "--db", store.url, "--dry-run")
    assert outcome.code == 0
    assert "projects from project_id, tags from tag_name" in outcome.out
    assert re.search(r"Replaces  run 1 of .*: 300 projects, 7 itemsets", outcome.out)
    assert (store.results(), store.statuses()) == (store.first, ["succeeded"])


def test_a_dry_run_reads_no_row_and_takes_no_lock(live):
    with at("EXPLAIN", lambda: miner.mine(db=live.url)):
        plan = dry_run(db=live.url, where=live.dialect.slow_rows, replace=True)
    assert live.statuses() == ["succeeded", "succeeded"]
    assert plan.replaces.run_id == 2


def test_a_dry_run_fails_as_the_run_would(live, cli):
    mistakes = {
        ("--table", "absent", "--replace"): "Check --table",
        ("--where", "absent = 1", "--replace"): "Check the column names",
        ("--exclude", "a"): "another source or filter",
        ("--timeout", "soon"): "--timeout takes a time",
    }
    for options, words in mistakes.items():
        outcome = cli("mine", "--db", live.url, "--dry-run", *options)
        assert (outcome.code, words in outcome.err) == (2, True)
    assert live.statuses() == ["succeeded"]
    miner.migrate(live.url, to="base")
    assert "Run `miner migrate`" in cli("mine", "--db", live.url, "--dry-run").err


def test_a_dry_run_makes_no_file(cli, file):
    assert "The store would be created" in cli("mine", file, "--dry-run").out
    assert list(Path.cwd().iterdir()) == [file]
    assert cli("mine", file, "--dry-run", "--db", "sqlite:///absent/miner.db").code == 2


@pytest.mark.parametrize(
    ("text", "seconds"), [("26h", 93600), ("1h30m", 5400), ("0.5s", 0.5), ("2d", 172800), ("0s", 0)]
)
def test_durations(text, seconds):
    for value in (text, seconds, str(seconds), timedelta(seconds=seconds), duration_text(seconds)):
        assert parse_duration(value, "--timeout") == seconds


@pytest.mark.parametrize("text", ["", "h", "-1", "1h30", "nan", "inf", "5ms", "1w", "1 2"])
def test_senseless_durations(text):
    with pytest.raises(miner.InputError, match="--timeout takes a time"):
        parse_duration(text, "--timeout")
