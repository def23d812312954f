"""`miner report`: the file, and what is in it. test_report_browser.py drives the page."""

import errno
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa
from nights import FIRST, SECOND, mine_night
from sites import create_table, rows_of

import miner
from miner.reports import content

DB = "sqlite:///miner.db"


def content_of(path="report.html"):
    page = Path(path).read_text(encoding="utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def rules_in(page):
    rules = page["rules"]
    sides = [(tuple(page["tags"][n][0] for n in places), x) for places, x in rules["sides"]]
    return [
        (sides[left][0], sides[right][0], both, sides[left][1], sides[right][1])
        for left, right, both in zip(rules["left"], rules["right"], rules["both"], strict=True)
    ]


def test_it_holds_the_run_and_its_changes_on_every_store(empty_db, cli):
    miner.migrate(empty_db)
    mine_night(empty_db, FIRST)
    result = mine_night(empty_db, [*SECOND, ["🐍", "Ünï", "e"]])
    outcome = cli("report", "--db", empty_db, "-o", "out.html")
    assert (outcome.code, outcome.out) == (0, "Wrote out.html: run 2, 15 rules.\n")
    page = content_of("out.html")
    assert rules_in(page) == [(r.antecedent, r.consequent, *r.counts[:3]) for r in result.rules()]
    assert page["changes"]["counts"] == {"new": 11, "vanished": 2, "stronger": 1, "weaker": 1}
    assert (page["run"]["numProjects"], page["run"]["numRules"]) == (101, 15)


def test_a_run_that_publishes_meanwhile_is_not_mixed_in(server_db, monkeypatch):
    miner.migrate(server_db)
    mine_night(server_db, FIRST)
    miner.report("before.html", db=server_db)
    kept_runs = content.kept_runs

    def publish_first(store):
        mine_night(server_db, SECOND)
        return kept_runs(store)

    monkeypatch.setattr(content, "kept_runs", publish_first)
    miner.report(db=server_db)
    assert miner.read_current(server_db).run_id == 2
    assert content_of() == content_of("before.html")


def test_top_leaves_out_the_weakest_rule(cli):
    mine_night(DB, FIRST)
    assert "run 1, 5 of its 6 rules" in cli("report", "--top", 5).out
    assert (("c",), ("d",), 10, 20, 10) not in rules_in(content_of())


def test_changes_since_a_chosen_run(cli):
    for baskets in (FIRST, SECOND, SECOND):
        mine_night(DB, baskets)
    assert cli("report", "--quiet").out == ""
    assert content_of()["changes"]["rows"] == []
    cli("report", "--since", 1, "--min-change", "0.5")
    assert {kind for kind, *_ in content_of()["changes"]["rows"]} == {"new", "vanished"}
    assert cli("report", "--since", 7).code == 2


def test_a_vanished_rule_takes_todays_spelling():
    mine_night(DB, [["WEB", "old"]])
    mine_night(DB, [["web"]])
    miner.report()
    page = content_of()
    lefts = [page["tags"][left] for _, (left,), *_ in page["changes"]["rows"]]
    assert lefts == [["old", None], ["web", 1]]


def test_a_small_page_keeps_the_highlights_and_the_best_pairs():
    # The variations on abcd have a higher added value than any rule of x and y.
    result = mine_night(DB, ["abcd"] * 20 + ["xy"] * 40 + ["z"] * 40, max_size=4)
    miner.report(top=10)
    held = [rule[:2] for rule in rules_in(content_of())]
    sought = [*result.rules(highlights=True), *result.rules(size=2, top=5)]
    assert len(set(held)) == 10
    assert {(rule.antecedent, rule.consequent) for rule in sought} < set(held)
    assert (("x",), ("y",)) in held


@pytest.mark.parametrize(
    ("baskets", "options", "cause"),
    [
        (FIRST, {"max_size": 1}, "--max-size 1 counts single tags"),
        (FIRST, {"min_count": 21}, "No pair of tags is in 21 projects; the commonest tag is in 40"),
        (FIRST, {"min_count": 99}, "No tag is in 99 projects"),
        (["ab", "a", "b"], {"min_confidence": "90%"}, "no rule passes --min-confidence 90%"),
        (FIRST, {"if_tags": "a", "then_tags": "c"}, "no rule passes --if 'a' and --then 'c'"),
        (FIRST, {"min_count": 15, "then_tags": "d"}, "'d' is not frequent"),
        (["ab", "ac"], {"exclude": "a"}, "two tags that --exclude leaves"),
        (["a", "b", "a"], {}, "Every project has just one tag"),
    ],
)
def test_an_empty_page_gives_the_cause_that_mine_gives(baskets, options, cause):
    notes = " ".join(mine_night(DB, baskets, **options).summary.notes)
    miner.report()
    for said in (notes, content_of()["run"]["noRules"]):
        assert cause in said
        assert ("lower support" in said) == cause.startswith(("No pair", "No tag"))


def test_it_says_truly_why_there_are_no_changes():
    def missing(**options):
        mine_night(DB, FIRST, **options)
        miner.report()
        return content_of()["changes"].get("missing")

    assert missing() == "No earlier run’s rules are kept to compare with."
    assert missing(rules=False) == "This run stored no rules, so there is nothing to compare."
    assert "without --no-rules" in content_of()["run"]["noRules"]
    assert missing() is None
    assert missing(keep_runs=0) == "With --keep-runs 0, no run is kept to compare with."


def test_it_names_a_file_without_its_folder(tmp_path):
    Path("tags.csv").write_text("project_id,tag_name\n1,a\n1,b\n")
    miner.mine("tags.csv", db=DB)
    miner.report()
    assert content_of()["run"]["source"] == "tags.csv"
    assert str(tmp_path) not in Path("report.html").read_text(encoding="utf-8")


def test_a_failed_write_leaves_the_old_report(cli, monkeypatch):
    mine_night(DB, FIRST)
    assert cli("report", "--top", 1).code == 0
    previous_report = Path("report.html").read_bytes()
    files = set(Path().iterdir())

    def disk_full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", disk_full)
    outcome = cli("report")
    assert outcome.code == 1
    assert "Cannot write report.html: No space left" in outcome.err
    assert Path("report.html").read_bytes() == previous_report
    assert set(Path().iterdir()) == files


def test_permissions_and_links_are_those_of_an_ordinary_write():
    mine_night(DB, FIRST)
    Path("ordinary").touch()
    page = miner.report().path
    assert page.stat().st_mode == Path("ordinary").stat().st_mode
    page.chmod(0o640)
    Path("latest.html").symlink_to(page)
    miner.report("latest.html", title="Again")
    assert Path("latest.html").is_symlink()
    assert (content_of()["title"], page.stat().st_mode & 0o777) == ("Again", 0o640)


@pytest.mark.parametrize(
    ("output", "message"),
    [("miner.db", "must end in .html"), (".", "is not a file"), ("no/r.html", "no folder")],
)
def test_a_wrong_destination_is_refused(cli, output, message):
    mine_night(DB, FIRST)
    outcome = cli("report", "-o", output)
    assert outcome.code == 2
    assert message in outcome.err
    assert miner.read_current().run_id == 1


def test_without_plotly_it_names_the_extra(cli, monkeypatch):
    mine_night(DB, FIRST)
    monkeypatch.setitem(sys.modules, "plotly", None)
    outcome = cli("report")
    assert outcome.code == 2
    assert 'pip install ".[report]"' in outcome.err
    assert not Path("report.html").exists()


def test_plotly_is_not_imported():
    mine_night(DB, FIRST)
    program = "import sys, miner; miner.report(); sys.exit('plotly' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_it_holds_no_sql_host_or_account(server_db):
    miner.migrate(server_db)
    create_table(server_db, "tags", rows_of(FIRST))
    chosen = {"table": "tags", "where": "tag_name <> 'hush'"}
    queried = {"query": "SELECT project_id, tag_name FROM tags WHERE tag_name <> 'hush hush'"}
    Path("tags.csv").write_text("project_id,tag_name\n1,a\n1,b\n")
    miner.mine("tags.csv", db=server_db)
    url, notes = sa.make_url(server_db), []
    for source in (chosen, chosen | {"where": "tag_name <> 'hush!'"}, queried):
        miner.mine(db=server_db, replace=True, **source)
        miner.report(db=server_db)
        text = json.dumps(content_of())
        secrets = "hush", "SELECT", url.host, f"{url.username}@", str(Path.cwd())
        assert [each for each in secrets if each in text] == []
        assert url.database in content_of()["run"]["source"]
        notes += content_of()["changes"]["notes"]
    assert "the source was tags.csv, now the " in notes[0]
    assert "--where was given, now another" in notes[1]
    assert "hush hush" in miner.diff(db=server_db).notes[0]  # the operator's own terminal
