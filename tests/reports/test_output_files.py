"""Which files -o replaces, the types that it writes, and how it fails."""

import resource
import subprocess
import sys
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from nights import FIRST, SECOND, mine_night

import miner

STORE = "sqlite:///miner.db"
SALES = "project,tag\n1,a\n1,b\n2,a\n2,b\n"
SUFFIXES = ["csv", "json", "parquet", "xlsx"]
COMMANDS = [
    ["rules", "--measure", "all"],
    ["itemsets"],
    ["diff", "--min-change", "0"],
    ["suggest", "c"],
    ["related", "c"],
]


def write_user_file(path):
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        workbook.active.append(["project", "tag"])
        workbook.create_sheet("About")
        workbook.save(path)
    elif path.suffix == ".parquet":
        pq.write_table(pa.table({"project": [1], "num_projs": [2]}), path)
    elif path.suffix == ".json":
        path.write_text('[\n{"project":1,"tag":"a"}\n]\n')
    else:
        path.write_text(SALES)


@pytest.mark.parametrize("suffix", [*SUFFIXES, "html"])
def test_output_replaces_user_file_only_with_force(cli, suffix):
    mine_night(STORE, FIRST)
    path = Path(f"sales.{suffix}")
    write_user_file(path)
    original = path.read_bytes()
    command = "report" if suffix == "html" else "rules"
    refusal = cli(command, "-o", path)
    assert refusal.code == 2
    assert "--force" in refusal.err
    assert path.read_bytes() == original
    assert cli(command, "-o", path, "--force").code == 0
    assert path.read_bytes() != original
    assert cli(command, "-o", path).code == 0


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_output_replaces_empty_file_and_every_export(cli, suffix):
    mine_night(STORE, FIRST)
    mine_night(STORE, SECOND, related=5)
    path = Path(f"out.{suffix}")
    path.touch()
    for command in [*COMMANDS, ["rules", "--min-lift", "999"], ["rules"]]:
        assert cli(*command, "-o", path).code == 0, command


def test_output_keeps_export_with_added_column(cli):
    mine_night(STORE, FIRST)
    header, *rows = cli("rules", "--format", "csv").out.splitlines()
    Path("rules.csv").write_text(f"{header},comment\n{rows[0]},reviewed\n")
    assert cli("rules", "-o", "rules.csv").code == 2


def test_output_with_force_keeps_store(cli):
    mine_night("sqlite:///store.json", FIRST)
    assert cli("rules", "--db", "sqlite:///store.json", "-o", "store.json", "--force").code == 2
    assert miner.read_rules("sqlite:///store.json")


def test_output_name_matching_column_pattern_is_accepted(cli):
    Path("wide.csv").write_text("item1,item2\na,b\na,b\n")
    assert cli("mine", "wide.csv", "--tag-column", "item*").code == 0
    assert cli("itemsets", "-o", "itemsets.csv").code == 0


def test_parquet_schema_is_independent_of_rows(cli):
    baskets = [["a", "b"]] * 3 + [["c"]]
    miner.mine(baskets, db=STORE, max_size=2)
    cli("rules", "--measure", "all", "-o", "rules.parquet")
    cli("rules", "--measure", "all", "--min-lift", "999", "-o", "empty.parquet")
    assert pq.read_schema("empty.parquet") == pq.read_schema("rules.parquet")
    assert pq.read_schema("empty.parquet").field("conviction").type == pa.float64()
    miner.mine([["a", "b", "c"]] * 3, db=STORE, max_size=2)
    cli("itemsets", "--size", "2", "-o", "pairs.parquet")
    flags = pq.read_table("pairs.parquet")["is_closed"]
    assert flags.null_count == 3
    assert flags.type == pa.bool_()


def test_every_exported_column_has_declared_type():
    from miner.api.related import RELATED_COLUMNS
    from miner.reports.change import CHANGE_COLUMNS
    from miner.rules.rule import ITEMSET_COLUMNS
    from miner.rules.segment import segment_rule_columns
    from miner.store.export_schema import COLUMN_TYPES, has_export_signature
    from miner.suggestions.suggestion import SUGGESTION_COLUMNS

    rule_columns = segment_rule_columns("all")
    schemas = [rule_columns, ITEMSET_COLUMNS, CHANGE_COLUMNS, SUGGESTION_COLUMNS, RELATED_COLUMNS]
    for columns in schemas:
        assert set(columns) <= set(COLUMN_TYPES)
        assert has_export_signature(columns)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_output_write_error_names_cause_and_keeps_old_file(cli, suffix):
    """RLIMIT_FSIZE fails a write as a full disk does, with EFBIG in place of ENOSPC."""
    miner.mine([[f"tag {index}" for index in range(12)]], db=STORE, min_count=1)
    path = Path(f"rules.{suffix}")
    assert cli("rules", "--top", "1", "-o", path).code == 0
    original = path.read_bytes()
    # In a workbook, 660 rows are 220 kB of JSON and then 330 kB of XML.
    max_bytes = 260_000 if suffix == "xlsx" else 40_000
    process = subprocess.run(
        [sys.executable, "-m", "miner", "rules", "-o", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 1
    (message,) = process.stderr.splitlines()
    assert "File too large" in message
    assert ("TMPDIR" in message) == (suffix in ("parquet", "xlsx"))
    assert path.read_bytes() == original
    assert list(Path().glob(".miner*")) == []
