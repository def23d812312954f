"""Oversized projects make no rule productive on their own, and --max-project-size excludes them."""

import random
from itertools import combinations

import pytest
import sqlalchemy as sa
from scipy.stats import hypergeom
from servers.base import connect
from sites import result_tables, rows_of

import miner
from miner.repositories import oversized
from miner.rules.significance import LEVEL, count_hypotheses

_rng = random.Random(1)
_NOISE = [f"n{index}" for index in range(12)]
_RARE = [f"r{index}" for index in range(300)]
# a and b always occur together. c and d do weakly, and x and y not at all.
_SIGNALS = {"ab": 50, "cd": 70, "c": 130, "d": 20, "x": 10, "y": 10, "": 400}
ORDINARY = [
    [*tags, *_rng.sample(_NOISE, 2)] for tags, count in _SIGNALS.items() for _ in range(count)
]
_rng.shuffle(ORDINARY)
# Each has both c and d, and half of them have both x and y.
LARGE = [[*("cd" if index % 2 else "cdxy"), *_rng.sample(_RARE, 20)] for index in range(100)]
BASKETS = ORDINARY + LARGE
OPTIONS = {"min_count": 25}


def get_productive(rules):
    return {(rule.antecedent, rule.consequent) for rule in rules if rule.is_productive}


def evaluate_rule(baskets, antecedent, consequent, level):
    """Return whether a rule is productive, and its improvement, by brute force."""

    def count_projects(*tags):
        return sum(set(tags) <= set(basket) for basket in baskets)

    def compute_confidence(tags):
        return count_projects(*tags, *consequent) / count_projects(*tags)

    joint_count = count_projects(*antecedent, *consequent)
    if not joint_count:
        return False, 0
    p_values = [
        hypergeom.sf(
            joint_count - 1,
            count_projects(*others),
            count_projects(*others, *consequent),
            count_projects(*antecedent),
        )
        for others in combinations(antecedent, len(antecedent) - 1)
    ]
    subsets = (tags for size in range(len(antecedent)) for tags in combinations(antecedent, size))
    improvement = compute_confidence(antecedent) - max(map(compute_confidence, subsets))
    return max(p_values) <= level, improvement


def compute_expected_productive(result):
    level = LEVEL / count_hypotheses(result.summary.itemsets_by_size, 1)
    expected = set()
    for rule in miner.read_rules(result.db):
        sides = (rule.antecedent, rule.consequent)
        passes, improvement = evaluate_rule(BASKETS, *sides, level)
        if passes:
            passes_without, improvement_without = evaluate_rule(ORDINARY, *sides, level)
            if passes_without and improvement_without >= improvement / 2:
                expected.add(sides)
    return expected


@pytest.mark.parametrize("id_step", [17, 10**6], ids=["bitmaps", "rows"])
def test_productive_rule_also_holds_without_oversized_projects(site, id_step):
    rows = [(project * id_step, tag) for project, tag in rows_of(BASKETS)]
    result = site.mine_rows(rows, **OPTIONS)
    productive = get_productive(miner.read_rules(site.db))
    assert productive == compute_expected_productive(result)
    assert (("a",), ("b",)) in productive
    assert (("x",), ("y",)) not in productive
    assert not {"x", "y"} & {tag for rule in result.summary.highlights for tag in rule.consequent}
    (note,) = [note for note in result.summary.notes if "oversized" in note]
    assert "from 100 oversized projects, with over 10 tags" in note
    assert "--max-project-size 10 " in note


def test_significant_rule_that_loses_over_half_its_improvement_is_not_productive():
    ordinary = [["c", "d"]] * 60 + [["c"]] * 240 + [["d"]] * 20 + [["e"]] * 3000
    large = [["c", "d", *_RARE[index % 30 :: 30]] for index in range(300)]
    assert (("c",), ("d",)) in get_productive(miner.mine(ordinary, min_count=25).rules())
    productive = get_productive(miner.mine(ordinary + large, min_count=25).rules())
    assert (("c",), ("d",)) not in productive
    assert (("d",), ("c",)) in productive


def test_repeated_rows_do_not_hide_oversized_projects(site):
    rows = rows_of([basket * 8 for basket in ORDINARY] + LARGE)
    site.mine_rows([(project * 10**6, tag) for project, tag in rows], **OPTIONS)
    assert (("x",), ("y",)) not in get_productive(miner.read_rules(site.db))


def test_oversized_projects_with_under_half_of_the_pairs_change_nothing():
    large = [["x", "y", *_RARE[index::38]] for index in range(25)]
    result = miner.mine(ORDINARY + large, **OPTIONS)
    assert (("x",), ("y",)) in get_productive(result.rules())
    assert not any("oversized" in note for note in result.summary.notes)


def test_data_without_oversized_projects_is_not_measured_exactly(site, monkeypatch):
    monkeypatch.setattr(oversized, "measure_projects", lambda *_: pytest.fail("measured"))
    rows = [(project * 17, tag) for project, tag in rows_of(ORDINARY)]
    assert site.mine_rows(rows, **OPTIONS).summary.highlights


@pytest.mark.parametrize("format_id", [int, "p{}".format], ids=["integers", "text"])
def test_max_project_size_gives_the_results_of_the_smaller_projects(site, format_id):
    # The first has four distinct tags, in six rows and five spellings.
    kept = [["a", "A", "a", "b", "c", "d"], *ORDINARY[:150]]
    options = {"min_count": 5, "suggest": 1}

    def mine_baskets(baskets, **extra_options):
        rows = [(format_id(project), tag) for project, tag in rows_of(baskets)]
        summary = site.mine_rows(rows, **options, **extra_options).summary
        tables = result_tables(site.db)
        tables["tag_suggestions"] = sorted(site.sql("SELECT * FROM tag_suggestions"))
        return summary, tables

    _, expected = mine_baskets(kept)
    summary, tables = mine_baskets([*kept, list("abcdx"), list("abcdz")], max_project_size=4)
    assert tables == expected
    assert summary.num_projects == len(kept)
    assert summary.skipped == {
        "in 2 projects over --max-project-size 4": 10,
        "repeated in a project": 2,
    }


def test_live_questions_apply_the_recorded_max_project_size(site):
    site.mine(["ab"] * 9 + ["ac", "cd", "acde", "acdf"], min_count=2, max_project_size=3)
    explanation = miner.explain("a", "c", site.db)
    assert explanation.is_live
    assert (explanation.forward.num_projs, explanation.forward.num_projects) == (1, 11)
    suggested = {row.project_id for row in miner.suggest_projects("b", site.db)}
    assert "10" in suggested
    assert suggested.isdisjoint({"12", "13"})


def test_server_store_refuses_another_max_project_size(mysql_db):
    miner.migrate(mysql_db)
    miner.mine([["a", "b"]] * 2, db=mysql_db, max_project_size=5)
    with pytest.raises(miner.InputError, match="--max-project-size was 5, and is now not given"):
        miner.mine([["a", "b"]] * 2, db=mysql_db)


def test_max_project_size_below_every_project_is_refused():
    with pytest.raises(miner.InputError, match="the smallest project has 2"):
        miner.mine([["a", "b"], ["a", "b", "c"]], max_project_size=1)


def test_max_project_size_keeps_untagged_rows_of_a_matrix_and_ignores_ancestors(tmp_path):
    (tmp_path / "matrix.csv").write_text("a,b,c\n1,1,0\n1,1,0\n0,0,0\n1,1,1\n")
    (tmp_path / "parents.csv").write_text("tag,parent\na,p\nc,p\n")
    options = {"layout": "matrix", "tag_parents": "parents.csv", "max_project_size": 2}
    result = miner.mine("matrix.csv", min_count=1, **options)
    assert result.summary.num_projects == 3
    assert {itemset.num_projs for itemset in result.itemsets()} == {2}


def test_load_refuses_max_project_size():
    with pytest.raises(miner.InputError, match="--max-project-size does not apply to a load"):
        miner.load([["a"]], max_project_size=1)


def mine_segments(site, baskets_by_segment, **options):
    rows = [
        (f"{segment}{project}", tag, segment)
        for segment, baskets in baskets_by_segment.items()
        for project, tag in rows_of(baskets)
    ]
    url = site.db if site.on_server else f"sqlite:///{site.folder}/source.db"
    names = ("project_id", "tag_name", "region")
    table = sa.Table("sales", sa.MetaData(), *(sa.Column(name, sa.String(20)) for name in names))
    with connect(url) as connection:
        table.create(connection)
        connection.execute(table.insert(), [dict(zip(names, row, strict=True)) for row in rows])
    return miner.mine(db=site.db, source=url, table="sales", by="region", **options)


def test_each_segment_has_the_productive_rules_of_a_run_on_its_rows(site):
    # No project is an outlier among the wholesale ones.
    baskets_by_segment = {"mixed": BASKETS, "retail": ORDINARY, "wholesale": LARGE}
    summary = mine_segments(site, baskets_by_segment, **OPTIONS).summary
    for segment, baskets in baskets_by_segment.items():
        productive = get_productive(miner.read_rules(site.db, segment=segment))
        assert productive == get_productive(miner.mine(baskets, **OPTIONS).rules())
        assert ((("x",), ("y",)) in productive) == (segment == "wholesale")
    assert any("in the segment 'mixed'." in note for note in summary.notes)


def test_segments_apply_max_project_size(site):
    baskets_by_segment = {"east": ["ab", "ab", "abc"], "north": ["abc"], "west": ["ab", "abcd"]}
    result = mine_segments(site, baskets_by_segment, min_count=1, max_project_size=2)
    sizes = {segment.name: segment.num_projects for segment in result.summary.segments}
    assert sizes == {"east": 2, "west": 1}
    explanation = miner.explain("a", "b", site.db, segments=True, max_project_size=2)
    assert [rule.num_projs for rule in explanation.segments] == [2, 1]


@pytest.mark.slow
def test_online_retail_has_no_highlight_that_ends_in_postage(data):
    result = miner.mine(
        data / "online_retail.csv.gz",
        project_column="InvoiceNo",
        tag_column="StockCode",
        where="Quantity > 0 AND UnitPrice > 0",
        min_support="1%",
    )
    (rule,) = result.rules(if_tags="85131D", then_tags="DOT", size=2)  # BEADED CRYSTAL HEART
    assert (rule.num_projs, rule.is_productive) == (201, False)
    assert all(rule.consequent != ("DOT",) for rule in result.summary.highlights)
    expected_note = "76% of all pairs come from 641 oversized projects, with over 98 tags."
    assert any(expected_note in note for note in result.summary.notes)
