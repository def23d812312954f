"""Results depend neither on neighbouring files nor on the characters in a path."""

import gzip
import os
import tempfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import miner

STORE = "sqlite:///miner.db"
BASKETS = "a,b\na,b,c\nb\n"
SPECIAL_NAMES = ["tag=v", "a[1]", "a*?", 'it\'s "x" %s :y {z}', "a\\b[1]", os.fsdecode(b"caf\xe9")]


def count_projects(source):
    return miner.mine(source, layout="baskets").summary.num_projects


def get_counts(result):
    return {itemset.tags: itemset.num_projs for itemset in result.itemsets()}


@pytest.fixture
def baskets_path():
    path = Path("sales/a.csv")
    path.parent.mkdir()
    path.write_text(BASKETS)
    return path


@pytest.mark.parametrize("create_link", [os.symlink, os.link])
def test_linked_file_is_read_once(baskets_path, create_link):
    create_link(baskets_path.absolute(), "sales/latest.csv")
    for source in ("sales", "sales/*.csv", [Path("sales"), baskets_path.absolute()]):
        assert count_projects(source) == 3


def test_equal_files_are_both_read(baskets_path):
    Path("sales/b.csv").write_text(BASKETS)
    assert count_projects("sales") == 6


@pytest.mark.parametrize("archive_name", ["a.csv.gz", "a.csv.zip", "a.zip"])
def test_file_with_compressed_copy_is_refused(baskets_path, archive_name):
    archive_path = Path("sales", archive_name)
    if archive_path.suffix == ".gz":
        archive_path.write_bytes(gzip.compress(BASKETS.encode()))
    else:
        with zipfile.ZipFile(archive_path, "w") as archive:
            archive.writestr("a.csv", BASKETS)
    for source in ("sales", "sales/*"):
        with pytest.raises(miner.InputError, match="compressed copy"):
            count_projects(source)
    baskets_path.unlink()
    assert count_projects("sales") == 3


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "xlsx", "html"])
def test_export_among_inputs_is_skipped(cli, baskets_path, suffix):
    expected = get_counts(miner.mine("sales", db=STORE, layout="baskets"))
    export_path = Path(f"sales/2024/rules.{suffix}")
    export_path.parent.mkdir()
    assert cli("report" if suffix == "html" else "rules", "-o", export_path).code == 0
    for source in ("sales", "sales/**/*", [baskets_path, export_path]):
        assert get_counts(miner.mine(source, layout="baskets")) == expected
    assert f"Skipping {export_path}" in cli("mine", "sales", "--layout", "baskets").err


def test_export_alone_is_read_only_by_name(cli, baskets_path):
    miner.mine("sales", db=STORE, layout="baskets")
    Path("exports").mkdir()
    cli("rules", "-o", "exports/rules.csv")
    options = {"project_column": "antecedent", "tag_column": "consequent"}
    with pytest.raises(miner.InputError, match="only files that miner exported"):
        miner.mine("exports", **options)
    assert miner.mine("exports/rules.csv", **options).summary.num_projects == 2


@pytest.mark.parametrize("name", SPECIAL_NAMES, ids=ascii)
def test_special_characters_in_tmpdir_change_nothing(cli, monkeypatch, name):
    Path("tags.csv.gz").write_bytes(gzip.compress(b"project,tag\n1,a\n1,b\n2,a\n2,b\n3,c\n"))
    Path(name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path(name).absolute()))
    expected = {("a",): 2, ("b",): 2, ("a", "b"): 2}
    assert get_counts(miner.mine([["a", "b"]] * 2)) == expected
    assert get_counts(miner.mine("tags.csv.gz", db=STORE, where="tag <> 'c'")) == expected
    assert cli("rules", "-o", Path(name, "rules.parquet")).code == 0
    with Path(name, "rules.parquet").open("rb") as stream:
        table = pq.read_table(stream)
    assert table.column_names == list(miner.read_rules(STORE)[0].as_dict())
    assert table.num_rows == 2


@pytest.mark.parametrize("name", SPECIAL_NAMES, ids=ascii)
def test_only_components_below_input_directory_are_partitions(name):
    for partition in ("tag=a", "tag=b%2Fc", "tag=__HIVE_DEFAULT_PARTITION__"):
        path = Path(name, "sales", partition, "part.parquet")
        path.parent.mkdir(parents=True)
        with path.open("wb") as stream:
            pq.write_table(pa.table({"project": [1, 2]}), stream)
    expected = {("a",): 2, ("b/c",): 2, ("a", "b/c"): 2}
    assert get_counts(miner.mine(Path(name, "sales"))) == expected


def test_pattern_below_directory_with_glob_characters_is_expanded(monkeypatch):
    for directory, content in (("a[1]", BASKETS), ("a1", "wrong\n")):
        Path(directory).mkdir()
        Path(directory, "sales.csv").write_text(content)
    assert count_projects("a[1]/*.csv") == 3
    monkeypatch.chdir("a[1]")
    assert count_projects("*.csv") == 3


def test_parent_directory_does_not_override_parquet_column():
    path = Path("tag=wrong/sales/day=1/part.parquet")
    path.parent.mkdir(parents=True)
    pq.write_table(pa.table({"project": [1, 2], "tag": ["a", "a"]}), path)
    assert get_counts(miner.mine("tag=wrong/sales")) == {("a",): 2}


def test_file_linked_into_two_partitions_is_read_for_each():
    pq.write_table(pa.table({"project": [1, 2]}), "part.parquet")
    for partition in ("sales/tag=a", "sales/tag=b"):
        Path(partition).mkdir(parents=True)
        os.link("part.parquet", Path(partition, "part.parquet"))
    assert get_counts(miner.mine("sales"))["a", "b"] == 2
