import pkgutil
import subprocess
import sys

import oracle
import pandas as pd
import polars as pl
import pytest

import miner
from miner.backends.duckdb.connection import connect_duckdb
from miner.model.spec import EngineSpec

BASKETS = [["a", "<b>"], ["a", "<b>"], ["a"]]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_a_frame_leaves_no_file_behind(make, tmp_path):
    frame = make({"id": [1, 1, 2, 2, 3], "tag": ["a", "<b>", "a", "<b>", "a"]})
    assert oracle.itemsets_of(miner.mine(frame)) == oracle.frequent(BASKETS, 1)
    assert not list(tmp_path.iterdir())


def test_results_convert_and_show():
    result = miner.mine(BASKETS)
    frame = result.rules().to_pandas(measures=["jaccard"])
    assert frame[["antecedent", "confidence", "jaccard"]].values.tolist() == [
        ["<b>", 1.0, 2 / 3],
        ["a", 2 / 3, 2 / 3],
    ]
    assert list(result.rules(size=3).to_pandas()) == [c for c in frame if c != "jaccard"]
    assert result.itemsets().to_pandas()["num_projs"].tolist() == [3, 2, 2]
    for shown in (result, result.rules(), result.itemsets()):
        assert "<td>&lt;b&gt;</td>" in shown._repr_html_()


def test_a_result_never_shows_a_later_runs_rules():
    first = miner.mine(BASKETS, db="sqlite:///s.db")
    miner.mine([["x", "y"]] * 3, db="sqlite:///s.db")
    with pytest.raises(miner.MinerError, match="replaced"):
        first.rules()


def test_mining_a_file_leaves_project_tags_alone():
    miner.load([["kept"]])
    miner.mine(BASKETS, db="sqlite:///miner.db")
    assert [each.tags for each in miner.mine(db="sqlite:///miner.db", min_count=1).itemsets()] == [
        ("kept",)
    ]


def test_a_misspelt_keyword_is_an_error():
    with pytest.raises(TypeError, match="min_suport"):
        miner.mine(BASKETS, min_suport=0.1)


def test_every_name_is_exported_and_none_hides_a_submodule():
    assert all(getattr(miner, name) for name in miner.__all__)
    assert {name for names in miner._EXPORTS.values() for name in names} < set(miner.__all__)
    assert not set(miner.__all__) & {each.name for each in pkgutil.iter_modules(miner.__path__)}


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from miner.cli import run; run(['--help'])", {"sqlalchemy", "duckdb", "rich"}),
        ("import miner; miner.mine([['a', 'b']])", {"pandas", "alembic", "pymysql"}),
        ("import miner; miner.read_rules, miner.explain, miner.suggest", {"numpy", "duckdb"}),
    ],
)
def test_heavy_libraries_are_imported_only_when_needed(code, unwanted):
    script = f"{code}; import sys; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )


def test_a_tag_may_be_given_as_a_number():
    result = miner.mine([[1, 2], [1, 2], [1]])
    assert [str(rule) for rule in result.rules(if_tags=1)] == ["1 -> 2"]


def test_unsplit_cells_get_a_hint():
    rows = [(1, "a\tb"), (2, "a\tb")]
    assert "--tag-separator" in miner.mine(rows, layout="long").summary.notes[0]
    assert miner.mine(rows, layout="long", tag_separator=r"\t").summary.num_rules == 2


@pytest.mark.parametrize(
    ("limit", "left"), [("1GB", "619.8 MiB"), ("600MB", "429.1 MiB"), ("100MiB", "100.0 MiB")]
)
def test_a_memory_limit_leaves_room_for_python(limit, left):
    with connect_duckdb(EngineSpec(threads=1, memory_limit=limit)) as (duck, _):
        settings = duck.execute(
            "SELECT current_setting('memory_limit'), current_setting('threads')"
        )
        assert settings.fetchall() == [(left, 1)]
