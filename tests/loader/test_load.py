import io
from pathlib import Path

import oracle
import pytest
from servers.base import sql

import miner


@pytest.fixture
def db(empty_db):
    miner.migrate(empty_db)
    return empty_db


def stored(db):
    return sorted(sql(db, "SELECT project_id, tag_name FROM project_tags"))


def saved(text):
    Path("in.csv").write_text(text, encoding="utf-8")
    return "in.csv"


def test_rows_are_added_once_and_can_be_mined(db):
    first = miner.load(saved("id,tag\n1, a \n1,a\n1,b\n2,\n-3,50%\n"), db)
    assert first.skipped == {"no tag or no project": 1, "repeated, or already stored": 1}
    again = miner.load(saved("id,tag\n1,b\n1,B\n2,😀\n"), db)
    assert (first.num_added, again.num_added) == (3, 2)
    assert stored(db) == [(-3, "50%"), (1, "B"), (1, "a"), (1, "b"), (2, "😀")]
    assert oracle.itemsets_of(miner.mine(db=db, min_count=1))[frozenset("aB")] == 1


def test_many_projects_are_compared_with_those_stored(db):
    rows = [(project, "a") for project in range(6000)]
    miner.load(rows[::2], db, layout="long")
    assert miner.load(rows, db, layout="long").num_added == 3000
    assert stored(db) == rows


def test_baskets_are_numbered_after_the_highest_id(db):
    miner.load(saved("id,tag\n41,a\n"), db)
    assert miner.load([["b", "c"], ["d"]], db).first_id == 42
    assert stored(db) == [(41, "a"), (42, "b"), (42, "c"), (43, "d")]


@pytest.mark.parametrize("project", ["007", "A12", "1.5", "9223372036854775808"])
def test_an_id_that_does_not_fit_is_named_by_its_line(project):
    miner.load([["kept"]])
    with pytest.raises(miner.InputError, match=f"line 4: the id '{project}'"):
        miner.load(saved(f"id,tag\n1,a\n\n{project},b\n"), truncate=True)
    assert stored("sqlite:///miner.db") == [(1, "kept")]


def test_an_adopted_table_judges_what_fits(server_db):
    sql(server_db, "CREATE TABLE project_tags (project_id SMALLINT, tag_name VARCHAR(5))")
    miner.migrate(server_db)
    miner.load(saved("id,tag\n1,kept\n"), server_db)
    assert miner.load("in.csv", server_db).num_added == 0  # though the table has no key
    good = "".join(f"{n},a\n" for n in range(2, 50))
    for bad in ("20,toolong", "40000,a"):
        with pytest.raises(miner.InputError, match="line 50"):
            miner.load(saved(f"id,tag\n{good}{bad}\n"), server_db, truncate=True)
        assert stored(server_db) == [(1, "kept")]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a,b\n\nb,c,d\nd, it's too long\nc,a\n", 4),
        ("a,b, it's too long\n1,0,0\n0,0,0\n1,1,1\n", 4),
        ('id,tags\n5,"[""a""]"\n6,"[""b"", ""it\'s too long""]"\n', 3),
    ],
    ids=["baskets", "matrix", "lists"],
)
def test_a_refused_row_is_named_by_its_line_in_any_layout(text, line, monkeypatch):
    db = "sqlite:///miner.db"
    sql(
        db, "CREATE TABLE project_tags (project_id INT, tag_name TEXT CHECK (length(tag_name) < 5))"
    )
    miner.load(saved("id,tag\n70,kept\n"), db)
    with pytest.raises(miner.InputError, match=f"in.csv, line {line}: .*too long"):
        miner.load(saved(text), db)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    with pytest.raises(miner.InputError, match=f"standard input, line {line}: .*too long"):
        miner.load("-", db)
    assert stored(db) == [(70, "kept")]


def test_a_collation_loses_no_tag(mysql_db):
    sql(
        mysql_db,
        "CREATE TABLE project_tags (project_id INT, tag_name VARCHAR(50), "
        "PRIMARY KEY (project_id, tag_name)) COLLATE utf8mb4_0900_ai_ci",
    )
    miner.migrate(mysql_db)
    assert miner.load(saved("id,tag\n1,Web\n1,web\n1,cafe\n"), mysql_db).num_added == 2
    with pytest.raises(miner.InputError, match=r"line 3.*café"):
        miner.load(saved("id,tag\n2,x\n1,café\n"), mysql_db)
    assert stored(mysql_db) == [(1, "Web"), (1, "cafe")]


def test_text_ids_fit_a_text_column(empty_db):
    sql(empty_db, "CREATE TABLE project_tags (project_id VARCHAR(9), tag_name VARCHAR(9))")
    miner.migrate(empty_db)
    for _ in range(2):
        miner.load(saved("id,tag\n007,a\nA12,b\n"), empty_db)
    assert stored(empty_db) == [("007", "a"), ("A12", "b")]


def test_a_table_that_cannot_roll_back_is_refused(mysql_db):
    sql(mysql_db, "CREATE TABLE project_tags (project_id INT, tag_name CHAR(9)) ENGINE=MyISAM")
    miner.migrate(mysql_db)
    with pytest.raises(miner.InputError, match="ENGINE=InnoDB"):
        miner.load([["a"]], mysql_db)
    assert stored(mysql_db) == []


def test_truncate_needs_a_yes_and_a_file_with_rows(cli, monkeypatch):
    db = "sqlite:///miner.db"
    miner.load([["a", "b"]])
    for answer in ("", "n\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        refused = cli("load", saved("id,tag\n5,c\n"), "--truncate")
        assert (refused.code, "deletes 2 rows" in refused.err) == (2, True)
    for empty in ("", "id,tag\n", "id,tag\n1,\n"):
        assert cli("load", saved(empty), "--truncate", "--yes").code == 2
    assert stored(db) == [(1, "a"), (1, "b")]

    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert "Deleted   2 rows" in cli("load", saved("id,tag\n5,c\n"), "--truncate").out
    assert cli("load", saved("id,tag\n6,d\n"), "--truncate", "--yes").code == 0
    assert stored(db) == [(6, "d")]
