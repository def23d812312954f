import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT
from servers.base import free_port, with_url
from sites import result_tables

import miner

EXAMPLE = ROOT / "examples" / "tags.csv"
STORE = "sqlite:///miner.db"


def test_book_formats(cli):
    baskets = [["GPL", "Linux", "POSIX"]] * 3 + [["GPL", "Linux"], ["x"], ["y"], ["z"]]
    miner.mine(baskets, db=STORE, min_count=3)
    rules = cli("rules", "--format", "book").out.splitlines()
    assert len(rules) == 3 * 2 + 3
    assert "GPL , Linux -> POSIX [S = 0.43, C = 0.75, AV = 0.32]" in rules
    itemsets = cli("itemsets", "--format", "book").out.splitlines()
    assert itemsets[0] == "Minimum support count: 3"
    assert "GPL , Linux , POSIX [3]" in itemsets


def test_mine_prints_a_summary_and_the_highlights(cli):
    outcome = cli("mine", EXAMPLE)
    assert outcome.code == 0
    assert "300 projects" in outcome.out
    assert outcome.out.endswith(cli("rules", "--highlights", "--top", 10).out)
    assert cli("mine", EXAMPLE, "--top", 2).out.endswith(
        cli("rules", "--highlights", "--top", 2).out
    )
    for form in ("book", "csv", "json"):
        best = cli("rules", "--top", 10, "--format", form).out
        assert cli("mine", EXAMPLE, "--format", form).out == best


def test_without_highlights_mine_says_so(cli):
    Path("few.csv").write_text("project_id,tag_name\n1,a\n1,b\n2,a\n2,b\n3,c\n")
    assert cli("mine", "few.csv").out.endswith(
        f"there are no highlights. The best by added value:\n{cli('rules').out}"
    )


def test_new_columns_come_last_and_frames_have_them(cli):
    cli("mine", EXAMPLE)
    asked = "--sort", "phi", "--measure", "p-value", "--top", 1
    (row,) = json.loads(cli("rules", *asked, "--format", "json").out)
    assert list(row)[-5:] == ["is_redundant", "p_value", "phi", "improvement", "is_productive"]
    assert cli("rules", *asked, "--format", "csv").out.split("\n")[0] == ",".join(row)
    assert f" {row['p_value']:.1e} " in cli("rules", *asked).out
    rules = miner.read_rules(sort="phi", top=1)
    assert rules.to_pandas(measures=["p_value"]).p_value[0] == row["p_value"] == rules[0].p_value()


def test_no_publish_prints_everything_and_stores_nothing(cli, tmp_path):
    printed = json.loads(cli("mine", EXAMPLE, "--no-publish", "--format", "json").out)
    assert len(printed) == miner.mine(EXAMPLE).summary.num_rules
    assert not list(tmp_path.iterdir())


def test_verbose_logs_each_statement_with_its_time(cli):
    lines = cli("mine", EXAMPLE, "--verbose").err.splitlines()
    assert sum(" s  " in line and "HAVING" in line for line in lines) == 2


def test_tags_stay_text_in_every_format(cli):
    tags = ["=1+1", 'a,"b"', "\x1b[2J", "x\x9b\u202e", "line\nbreak", "[bold]"]
    miner.mine([tags], db=STORE, max_size=2, min_count=1)
    for command in ("rules", "itemsets"):
        for form in ("table", "book", "csv", "json"):
            assert cli(command, "--format", form).out.replace("\n", "").isprintable()
    records = json.loads(cli("rules", "--format", "json").out)
    assert {record["antecedent"] for record in records} == set(tags)
    rows = list(csv.DictReader(io.StringIO(cli("rules", "--format", "csv").out)))
    assert {json.loads(row["antecedent_tags"])[0] for row in rows} == set(tags)
    assert {"'=1+1", 'a,"b"'} < {row["antecedent"] for row in rows}
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_no_match_is_still_valid_output(cli):
    cli("mine", EXAMPLE)
    assert json.loads(cli("rules", "--min-lift", "999", "--format", "json").out) == []
    assert cli("rules", "--min-lift", "999", "--format", "csv").out.startswith("antecedent,")


def test_a_sort_or_a_filter_shows_its_measure(cli):
    cli("mine", EXAMPLE)
    header = cli("rules", "--sort", "phi", "--min-jaccard", "0.2", "--top", "1").out.split("\n")[0]
    assert header.split() == ["projects", "S", "C", "AV", "lift", "phi", "jaccard", "rule"]


def test_a_closed_pipe_ends_quietly():
    miner.mine([[f"tag {n}" for n in range(25)]], db=STORE, min_count=1)
    command = [sys.executable, "-m", "miner", "rules"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_standard_input():
    command = [sys.executable, "-m", "miner", "mine", "-", "--quiet"]
    subprocess.run(command, input=EXAMPLE.read_bytes(), check=True)
    assert miner.read_rules() == miner.mine(EXAMPLE).rules()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["mine", "absent.csv"], "absent.csv"),
        (["mine", "empty"], "no file in the folder"),
        (["mine", EXAMPLE, "--tag-column", "nope"], "nope"),
        (["mine", EXAMPLE, "--min-support", "5"], "5% or 0.05"),
        (["mine", EXAMPLE, "--min-support", "5%", "--min-count", "2"], "not both"),
        (["mine", EXAMPLE, "--min-confidence", "80"], "80% or 0.8"),
        (["mine", EXAMPLE, "--max-size", "0"], "--max-size"),
        (["mine", EXAMPLE, "--top", "0"], "--top"),
        (["mine", EXAMPLE, "--table", "x"], "--table"),
        (["mine", EXAMPLE, "--engine", "database"], "--engine"),
        (["mine", EXAMPLE, "--memory-limit", "lots"], "--memory-limit"),
        (["mine", "--source", "mysql://u:secret@127.0.0.1/d"], "MINER_DB"),
        (["mine", "--table", "nope"], "nope"),
        (["rules", "--sort", "nope"], "added_value"),
        (["rules", "--min-lift", "nan"], "--min-lift"),
        (["rules", "--db", "sqlite:///absent.db"], "absent.db"),
        (["rules", "--db", f"sqlite:///{EXAMPLE}"], "not a database"),
        (["rules", "--db", "mysql://u:secret@secret@127.0.0.1/d"], "%40"),
        (["rules", "mysql://u:secret@127.0.0.1/d"], "argument"),
        (["explain", "web"], "two sides"),
    ],
)
def test_bad_input_gets_a_short_answer_and_changes_nothing(cli, arguments, named):
    cli("mine", EXAMPLE)
    Path("empty").mkdir()
    before = result_tables(STORE)
    outcome = cli(*arguments)
    message = outcome.err[outcome.err.index("Error") :]
    assert (outcome.code, outcome.out) == (2, "")
    assert named in message
    assert len(message.splitlines()) <= 2
    assert "secret" not in outcome.err
    assert result_tables(STORE) == before
    assert not Path("absent.db").exists()


def test_a_server_that_refuses_is_explained(cli, server_db):
    for url, fix in (
        (with_url(server_db, host="127.0.0.1", port=free_port()), "port"),
        (with_url(server_db, username="nobody", password="secret"), "password"),
    ):
        outcome = cli("mine", "--db", url)
        assert (outcome.code, len(outcome.err.splitlines())) == (1, 1)
        assert fix in outcome.err
        assert "secret" not in outcome.err
