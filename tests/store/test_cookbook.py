"""Each query of docs/cookbook.md, against answers worked out from the baskets."""

import csv
import json
import re
from fractions import Fraction

import oracle
import pytest
from conftest import ROOT
from servers.base import sql

import miner
from miner.store.schema import Tables

PAGE = (ROOT / "docs" / "cookbook.md").read_text(encoding="utf-8")
QUERIES = dict(re.findall(r"^## ([^\n]+)\n.*?```(?:my)?sql\n(.*?)```", PAGE, re.M | re.S))
JOINING_SUGGESTIONS = "Joining suggestions to an integer key"
JOINING_BACK = "Joining back to a source with another collation"


def written_for(db, job, title):
    query = QUERIES[title]
    if db.startswith(("mysql", "mariadb")):
        query = query.replace(*re.search(r"write `(CONCAT.*?)` for `(.*?)`", PAGE).group(2, 1))
    tables = "|".join(Tables().metadata.tables)
    return re.sub(rf"\b({tables})\b", rf"{job}_\1", query) if job else query


@pytest.mark.parametrize("job", [None, "posts"])
def test_the_queries(empty_db, job):
    miner.migrate(empty_db, job=job)
    miner.load(ROOT / "examples" / "tags.csv", empty_db)
    result = miner.mine(db=empty_db, job=job, min_count=4, suggest=5, related=5)
    baskets = {}
    with (ROOT / "examples" / "tags.csv").open() as file:
        for row in csv.DictReader(file):
            baskets.setdefault(int(row["project_id"]), set()).add(row["tag_name"])
    counts, rules, asked = oracle.frequent(baskets.values(), 4, 3), result.rules(), {JOINING_BACK}

    def ask(title):
        asked.add(title)
        rows = sql(empty_db, written_for(empty_db, job, title))
        assert rows, title
        return rows

    def named(rows):
        return [f"{left} -> {right}" for left, right, *_ in rows]

    def those(test):
        return sorted(str(rule) for rule in rules if test(rule))

    assert ask("How fresh the results are")[0][2:] == (300, 4)
    assert named(ask("The top rules")) == [str(r) for r in rules if not r.is_redundant][:20]
    about = those(lambda rule: "sql" in rule.antecedent + rule.consequent)
    assert sorted(named(ask("All rules about a tag"))) == about
    pairs = {min(k - {"python"}): n for k, n in counts.items() if len(k) == 2 and "python" in k}
    assert dict(ask("A tag's neighbours")) == pairs
    assert sorted(named(ask("Both directions of a pair"))) == ["http -> web", "web -> http"]
    assert sorted(named(ask("Tags that repel each other"))) == those(lambda r: r.lift < 1)
    assert sorted(named(ask("Rules that never fail"))) == those(lambda r: r.confidence == 1)
    for tags, _ in ask("The largest groups of tags"):
        assert not any(itemset > set(json.loads(tags)) for itemset in counts)
    for a, b, c, *figures in ask("S, C and AV from the triples"):
        n = counts[frozenset((a, b, c))]
        confidence = Fraction(n, counts[frozenset((a, b))])
        exact = n / 300, confidence, confidence - Fraction(counts[frozenset([c])], 300)
        assert list(map(float, figures)) == pytest.approx(list(map(float, exact)), abs=1e-12)
    breaking = {(p,) for p, tags in baskets.items() if "web" in tags and "http" not in tags}
    assert set(ask("The projects that break a rule")) == breaking
    drafted = miner.suggest(["python", "web"], empty_db, job=job)
    assert ask("Suggestions for a draft post") == [(each.tag, each.score) for each in drafted]
    first = [each for each in result.suggestions() if each.position == 1]
    assert set(ask(JOINING_SUGGESTIONS)) == {
        (int(each.project_id), each.tag, each.because)
        for each in first
        if "containers" in baskets[int(each.project_id)]
    }
    together = [
        each for each in miner.related("python", empty_db, job=job) if each.kind == "together"
    ]
    assert ask("Related tags for a sidebar") == [
        (each.other, pairs[each.other]) for each in together
    ]

    sales = [
        (project, tag, project % 7 + len(tag), f"2020-{project % 3 + 9:02}-28")
        for project, tags in baskets.items()
        for tag in tags
    ]
    refunds = [(project, tag, -5, "2020-09-28") for project in range(40) for tag in ("web", "http")]
    sql(
        empty_db,
        "CREATE TABLE sales (invoice INT, item VARCHAR(40), amount INT, sold_at DATE)",
        f"INSERT INTO sales VALUES {str(sales + refunds)[1:-1]}",
    )
    columns = {"project_column": "invoice", "tag_column": "item", "by": "sold_at"}
    columns["where"] = re.search(r'miner mine --table sales [^"]*--where "(.*?)"', PAGE)[1]
    miner.mine(db=empty_db, job=job, table="sales", period="month", replace=True, **columns)
    both = [project % 3 for project, tags in baskets.items() if tags >= {"web", "http"}]
    assert [row[:2] for row in ask("A rule's trend by month")] == [
        (f"2020-{n + 9:02}", both.count(n)) for n in range(3)
    ]
    revenues = ask("The revenue of each frequent pair and triple")
    assert {frozenset(filter(None, tags)): revenue for *tags, revenue, _, _ in revenues} == {
        itemset: sum(row[2] for row in sales if row[1] in itemset <= baskets[row[0]])
        for itemset in oracle.frequent(baskets.values(), 15, 3)
        if len(itemset) > 1
    }
    assert all(invoice_count == num_projs for *_, invoice_count, num_projs in revenues)
    assert asked == set(QUERIES)


def test_suggestions_are_joined_by_their_index(empty_db):
    rows = [(n, tag) for n in range(4000) for tag in ["ab", "a", "cd", "c"][n % 4]]
    miner.migrate(empty_db)
    miner.load([*rows, (1, "containers")], empty_db, layout="long")
    miner.mine(db=empty_db, suggest=5)
    query = written_for(empty_db, None, JOINING_SUGGESTIONS)
    if empty_db.startswith("sqlite"):
        plan, by_index = sql(empty_db, f"EXPLAIN QUERY PLAN {query}"), r"SEARCH s .*project_id=\?"
    else:
        analyse = "ANALYZE" if empty_db.startswith("postgres") else "ANALYZE TABLE"
        sql(empty_db, f"{analyse} project_tags", f"{analyse} tag_suggestions")
        plan = sql(empty_db, f"EXPLAIN {query}")
        by_index = r"'s', (None, )?'eq_ref'|Index Cond: \(+project_id\)::text ="
    assert re.search(by_index, str(plan)), plan


@pytest.mark.parametrize(
    "collation", ["latin1_swedish_ci", "utf8mb4_general_ci", "utf8mb4_bin", "utf8mb3_unicode_ci"]
)
@pytest.mark.parametrize("job", [None, "posts"])
def test_results_join_back_whatever_the_collation(mysql_db, collation, job):
    query = written_for(mysql_db, job, JOINING_BACK)
    sql(
        mysql_db,
        f"CREATE TABLE project_tags (project_id INT, tag_name VARCHAR(9) COLLATE {collation})",
        "INSERT INTO project_tags VALUES "
        "(1,'café'), (2,'CAFÉ '), (3,'cafe'), (4,'Cafe'), (5,'cafè')",
    )
    miner.migrate(mysql_db, job=job)
    miner.mine(db=mysql_db, job=job, min_count=2)
    assert sorted(sql(mysql_db, query)) == [("CAFÉ", 2), ("Cafe", 2)]
    if collation.endswith("_ci"):
        plain = re.sub(r"CAST\(.*BINARY\)", "t.tag_name", query)
        assert sorted(sql(mysql_db, plain)) == [("CAFÉ", 2), ("Cafe", 2)]
