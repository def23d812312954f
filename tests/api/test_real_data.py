"""Published answers on other people's data."""

import csv
import re

import oracle
import pytest
import real_data
from sites import result_tables

import miner


@pytest.fixture(scope="module")
def book(data, find_server):
    """A MySQL database with the book's table."""
    with find_server("mysql").database() as url:
        real_data.load_dump(data, url)
        miner.migrate(url)
        yield url


def test_the_books_run(book, data, cli):
    assert cli("mine", "--db", book, "--table", "fc_project_tags").code == 0
    tables = result_tables(book)
    names = "tag_singletons", "tag_pairs", "tag_triples", "tag_rules"
    assert [len(tables[name]) for name in names] == [29, 37, 9, 101]
    rules = cli("rules", "--db", book, "--format", "book").out
    assert "GPL , Linux -> POSIX [S = 0.16, C = 0.92, AV = 0.56]\n" in rules
    assert "GPL , Linux , POSIX [7384]\n" in cli("itemsets", "--db", book, "--format", "book").out
    explained = cli("explain", "Internet", "Web", "--db", book).out
    figures = re.findall(r"\b(?:S|C|AV) = (\S+)", explained)
    assert figures == ["0.1285", "0.7380", "0.6033", "0.9539", "0.7797"]

    assert cli("mine", data / "freecode.csv.gz").code == 0
    assert result_tables("sqlite:///miner.db") == tables


@pytest.mark.slow
def test_freecode_matches_the_oracle_at_low_support(book, data):
    counts = oracle.frequent_by_intersection(real_data.freecode(data), 47, 3)
    for source in (
        {"source": book, "table": "fc_project_tags"},
        {"data": data / "freecode.csv.gz"},
    ):
        result = miner.mine(**source, min_support="0.1%")
        assert oracle.itemsets_of(result) == counts
        assert oracle.rules_of(result) == oracle.rules(counts)


@pytest.fixture(params=["duckdb", "mysql"])
def mine(request, data):
    """Mine a file where it is, or after loading it into MySQL."""

    def loaded(name):
        if request.param == "duckdb":
            return lambda **options: miner.mine(data / name, **options)
        url = request.getfixturevalue("mysql_db")
        miner.migrate(url)
        miner.load(data / name, url)
        return lambda **options: miner.mine(source=url, **options)

    return loaded


@pytest.mark.slow
def test_freecode_at_any_size(mine):
    freecode = mine("freecode.csv.gz")

    def by_size(support):
        return freecode(min_support=support, max_size="all", rules=False).summary.itemsets_by_size

    assert by_size("5%") == (29, 37, 9, 1)
    assert by_size("1%") == (100, 398, 397, 162, 20)
    lowest = by_size("0.1%")
    assert (lowest[:3], sum(lowest), len(lowest)) == ((451, 4355, 13_318), 85_498, 12)


@pytest.mark.slow
def test_groceries(mine):
    groceries = mine("groceries.csv")
    result = groceries(min_support=0.001, min_confidence=0.5, max_size="all")
    assert result.summary.num_rules == 5668
    strong = groceries(min_support=0.001, min_confidence=0.8, max_size="all")
    assert (len(strong.rules()), len(strong.rules(non_redundant=True))) == (410, 392)
    assert len(strong.rules(maximum={"confidence": 0.8})) == 39
    assert groceries(min_support=0.005, min_confidence=0.5, max_size="all").summary.num_rules == 120


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("mushroom.dat", {"25%": 5545, "10%": 574_431}),
        ("retail.dat", {"0.1%": 7589, "0.01%": 240_852}),
    ],
    ids=["mushroom", "retail"],
)
def test_fimi_benchmarks(mine, name, answers):
    source = mine(name)
    for support, expected in answers.items():
        found = source(min_support=support, max_size="all", rules=False).summary
        assert sum(found.itemsets_by_size) == expected


@pytest.mark.parametrize(
    ("name", "support", "rules", "productive", "first"),
    [
        ("groceries.csv", "0.1%", 26_455, 731, "liquor, red/blush wine -> bottled beer"),
        ("freecode.csv.gz", "0.5%", 5570, 2335, "Post-Office -> Email"),
        ("datascience_se_questions.csv", "0.1%", 1878, 508, None),
    ],
)
def test_productive_rules(data, name, support, rules, productive, first):
    columns = {} if first else {"project_column": "id", "tag_column": "tags"}
    result = miner.mine(data / name, min_support=support, **columns)
    marks = [rule.is_productive for rule in result.rules()]
    assert (len(marks), sum(marks)) == (rules, productive)
    assert first in (None, str(result.summary.highlights[0]))


def test_a_till_export(data):
    with (data / "BreadBasket_DMS.csv").open(encoding="utf-8", newline="") as file:
        baskets = real_data.baskets_of(row[2:] for row in csv.reader(file))
    result = miner.mine(data / "BreadBasket_DMS.csv", project_column=3, tag_column=4, min_count=20)
    assert oracle.itemsets_of(result) == oracle.frequent(baskets, 20, 3)
    assert result.summary.skipped == {"repeated in a project": 1653}


def test_questions_with_tags_in_one_cell(data):
    path = data / "datascience_se_questions.csv"
    with path.open(encoding="utf-8", newline="") as file:
        baskets = [row["Tags"][1:-1].split("><") for row in csv.DictReader(file)]
    result = miner.mine(path, project_column="id", tag_column="tags", min_count=20)
    assert result.summary.num_projects == 25_785
    assert oracle.itemsets_of(result) == oracle.frequent(baskets, 20, 3)
