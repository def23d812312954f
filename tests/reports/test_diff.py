"""`miner diff`."""

import csv
import io
import json
import random
from collections import Counter
from fractions import Fraction

import oracle
import pytest
from nights import FIRST, SECOND, mine_night

import miner

DB = "sqlite:///miner.db"


def listed(found):
    return [(change.kind, str(change.rule)) for change in found.changes]


@pytest.fixture
def two_nights():
    mine_night(DB, FIRST)
    mine_night(DB, SECOND)


def test_the_four_kinds_on_every_store(empty_db):
    miner.migrate(empty_db)
    mine_night(empty_db, FIRST)
    mine_night(empty_db, SECOND)
    found = miner.diff(db=empty_db)
    assert listed(found) == [
        ("new", "e -> f"),
        ("new", "f -> e"),
        ("vanished", "a -> b"),
        ("vanished", "b -> a"),
        ("stronger", "c -> d"),
        ("weaker", "g -> h"),
    ]
    stronger = found.changes[4]
    assert (stronger.before.counts, stronger.after.counts) == ((10, 20, 10, 100), (20, 20, 20, 100))
    assert stronger.added_value_change == pytest.approx(0.4)
    assert found.counts == {"new": 2, "vanished": 2, "stronger": 1, "weaker": 1}
    assert (found.earlier.run_id, found.later.run_id, found.notes) == (1, 2, ())


def test_rules_match_by_identity_on_every_store(empty_db):
    miner.migrate(empty_db)
    mine_night(empty_db, [["Café", "WEB", "Straße"], ["WEB", "🐍"], ["résumé", "x"]])
    mine_night(empty_db, [["cafe\u0301", " web", "STRASSE"], ["web", "🐍"], ["resume", "x"]])
    assert sorted(listed(miner.diff(db=empty_db, min_change=0))) == [
        ("new", "resume -> x"),  # accents count
        ("new", "x -> resume"),
        ("vanished", "résumé -> x"),
        ("vanished", "x -> résumé"),
    ]


def test_a_comma_in_a_tag_does_not_make_it_two():
    mine_night(DB, [["a, b", "c"]])
    mine_night(DB, [["a", "b", "c"]])
    assert miner.diff().counts == {"new": 9, "vanished": 2, "stronger": 0, "weaker": 0}


@pytest.mark.parametrize("first_is_sensitive", [True, False])
def test_a_case_sensitive_run_keeps_cases_apart(first_is_sensitive):
    mine_night(DB, ["Wx", "Wx"], case_sensitive=first_is_sensitive)
    mine_night(DB, ["Wx", "wx"], case_sensitive=True)
    assert sorted(listed(miner.diff())) == [("new", "w -> x"), ("new", "x -> w")]


@pytest.mark.parametrize("seed", range(6))
def test_random_runs_agree_with_brute_force(seed):
    chance, states = random.Random(seed), []
    for _ in range(2):
        baskets = [chance.sample("abcdef", chance.randint(1, 4)) for _ in range(30 + seed)]
        mine_night(DB, baskets, min_count=3, max_size="all", max_consequent="all")
        rules = oracle.rules(oracle.frequent(baskets, 3), max_consequent=None)
        n = len(baskets)
        states.append({k: Fraction(xy, x) - Fraction(y, n) for k, (xy, x, y, _) in rules.items()})
    old, new = states
    expected = dict.fromkeys(new.keys() - old, "new") | dict.fromkeys(old.keys() - new, "vanished")
    for key in old.keys() & new:
        if abs(new[key] - old[key]) >= Fraction(1, 10):
            expected[key] = "stronger" if new[key] > old[key] else "weaker"
    found = miner.diff(min_change=0.1)
    assert len(set(expected.values())) == 4
    assert found.counts == Counter(expected.values())
    assert expected == {
        (frozenset(change.rule.antecedent), frozenset(change.rule.consequent)): change.kind
        for change in found.changes
    }


def test_the_least_change_is_inclusive_and_exact(two_nights):
    # d -> c stays at 0.8, and h -> g too; c -> d goes from 0.4 to 0.8.
    assert miner.diff(min_change=0).counts["stronger"] == 1
    assert miner.diff(min_change="40%").counts["stronger"] == 1
    assert miner.diff(min_change="0.4000000000000000001").counts["stronger"] == 0


def test_borderline_rules_are_counted_and_come_last():
    mine_night(DB, ["z"] * 1000, min_count=20)
    mine_night(DB, ["ab"] * 25 + ["cd"] * 60 + ["c"] * 915, min_count=20)
    found = miner.diff()
    assert [(str(each.rule), each.is_borderline, each.remark) for each in found.changes] == [
        ("d -> c", False, "under 20 projects"),
        ("c -> d", False, "under 20 projects"),
        ("a -> b", True, "under 20 projects"),  # 19 projects may have become 25 by chance
        ("b -> a", True, "under 20 projects"),
    ]
    assert (found.counts["new"], found.borderline["new"]) == (4, 2)
    assert len(miner.diff(borderline=False).changes) == 2
    assert miner.diff(2, 1).borderline["vanished"] == 2


def test_vanished_rules_are_counted(site):
    chance, nights = random.Random(4), []
    for tags in ("abcdefg", "ABCdef"):
        nights.append([chance.sample(tags, chance.randint(1, 5)) for _ in range(60)])
        options = {"max_size": 4, "max_consequent": 2, "min_confidence": 0.4}
        site.mine(nights[-1], min_count=3 * len(nights), **options)
    counts = Counter(oracle.frequent([map(str.lower, each) for each in nights[1]], 1))
    vanished = miner.diff(db=site.db, kinds="vanished").changes
    for change in vanished:
        left, right = frozenset(change.rule.antecedent), frozenset(change.rule.consequent)
        assert change.after.counts == (counts[left | right], counts[left], counts[right], 60)
        assert change.remark == ("no project with g" if "g" in left | right else None)
    found = {change.after.num_projs for change in vanished}
    assert {0, 5} < found and max(found) > 6  # a lost tag, too rare, and not confident
    assert len(site.sql("SELECT * FROM tag_vanished_rules")) == len(vanished)
    # Read backwards, they are new rules whose past is known.
    assert [c.before for c in miner.diff(2, 1, db=site.db, kinds="new").changes] == [
        change.after for change in vanished
    ]
    site.mine(nights[0], keep_runs=1)
    assert site.sql("SELECT * FROM tag_vanished_rules") == []


def test_past_a_limit_the_longest_vanished_rules_have_only_a_bound(monkeypatch):
    monkeypatch.setattr("miner.runner.vanished.MOST_RULES", 6)
    mine_night(DB, ["abc"] * 30)
    mine_night(DB, ["a", "b", "c"] * 10, min_count=2)
    assert {
        (len(c.rule.antecedent), c.after and c.after.num_projs, c.remark, c.is_borderline)
        for c in miner.diff().changes
    } == {(1, 0, None, False), (2, None, "under 2 projects", False)}


def test_the_rules_of_a_deleted_tag_are_all_notable():
    baskets = ["tab"] * 4 + ["tc"] * 40 + ["ab"] * 3 + ["z"] * 100
    mine_night(DB, baskets, min_count=3, min_confidence="95%")
    mine_night(DB, [each.strip("t") for each in baskets], min_count=3, min_confidence="95%")
    found = miner.diff()
    assert (found.counts["vanished"], found.borderline["vanished"]) == (3, 0)


def test_with_growing_data_a_rule_that_creeps_over_the_support_is_borderline():
    for times, more in ((1, 24), (2, 26)):
        baskets = (["ab"] * more + ["a", "b"] * 20 + ["z"] * (460 - more)) * times
        mine_night(DB, baskets, min_count=None, min_support="5%")
    assert [(c.is_borderline, c.remark) for c in miner.diff().changes] == [
        (True, "under 25 projects")
    ] * 2


def test_a_small_move_is_borderline_however_sure():
    mine_night(DB, ["ab"] * 10_800 + ["a", "b"] * 4600, min_count=10_500)
    mine_night(DB, ["ab"] * 10_400 + ["a", "b"] * 4800, min_count=10_500)
    assert miner.diff().borderline["vanished"] == 2
    assert miner.diff(margin="5%").borderline["vanished"] == 0


@pytest.mark.parametrize(
    "first",
    [{"max_size": 1}, {"exclude": "A"}, {"if_tags": "z"}, {"then_tags": "z*"}],
    ids=str,
)
def test_a_rule_that_was_not_looked_for_proves_no_move(first):
    mine_night(DB, ["ab"] * 50 + ["z"] * 50, **first)
    mine_night(DB, ["ab"] * 50 + ["z"] * 50)
    assert [(c.is_borderline, c.remark) for c in miner.diff().changes] == [
        (True, "ruled out by the settings")
    ] * 2


@pytest.mark.parametrize("seed", range(3))
def test_two_samples_differ_only_where_a_change_is_planted(seed):
    chance, tags = random.Random(seed), "abcdefghijklmnop"
    weights = [1 / n for n in range(2, 18)]
    one, other = (["".join(chance.choices(tags, weights, k=4)) for _ in range(2000)] for _ in "12")
    for baskets in (one, other):
        mine_night(DB, baskets, min_count=8)
    found = miner.diff()
    assert found.counts == found.borderline
    assert min(found.counts.values()) > 20
    planted = [each.replace("a", "") or "b" if "h" in each else each for each in other]
    planted = [
        new if chance.random() < 0.6 else old for old, new in zip(other, planted, strict=True)
    ]
    mine_night(DB, planted, min_count=8)
    first = miner.diff(1, 3).changes[0]
    assert (
        {"a", "h"} <= {*first.rule.antecedent, *first.rule.consequent},
        first.is_borderline,
    ) == (True, False)


def test_a_rule_near_the_least_confidence_is_borderline():
    mine_night(DB, ["ab"] * 49 + ["a"] * 51, min_confidence="50%")
    mine_night(DB, ["ab"] * 51 + ["a"] * 49, min_confidence="50%")
    (change,) = miner.diff().changes
    assert (change.kind, str(change.rule), change.is_borderline) == ("new", "a -> b", True)


def test_large_rules_come_first_and_top_limits_each_kind():
    mine_night(DB, ["xy"] * 100)
    mine_night(DB, ["ab"] * 2 + ["cd"] * 30 + ["z"] * 68)
    found = miner.diff(top=1)
    assert listed(found) == [("new", "c -> d"), ("vanished", "x -> y")]
    assert found.counts["new"] == 4


def test_top_is_the_start_of_a_long_list():
    chance = random.Random(1)
    mine_night(DB, ["z"])
    mine_night(DB, [map(str, chance.sample(range(40), 9)) for _ in range(120)])
    everything = listed(miner.diff())
    assert len(everything) > 15_000
    assert listed(miner.diff(top=5)) == everything[:5]


def test_choosing_runs(two_nights):
    mine_night(DB, ["z"])  # no rules, and kept all the same
    for runs, expected in {(): (2, 3), (1,): (1, 3), (2, 1): (2, 1), (None, 2): (1, 2)}.items():
        found = miner.diff(*runs)
        assert (found.earlier.run_id, found.later.run_id) == expected
    assert miner.diff().counts["vanished"] == 6
    mine_night(DB, ["z"], rules=False)
    assert miner.diff().notes == ("The latest run, 4, stored no rules.",)


def test_it_says_which_settings_differ(cli):
    mine_night(DB, FIRST, exclude=["Z", "q"])
    mine_night(DB, FIRST, exclude=["q", "z"], keep_runs=5)
    assert miner.diff().notes == ()
    mine_night(DB, FIRST, exclude=["q", "z"], min_count=None, min_support="7%", max_size=2)
    note = "--min-count was 1, now unset; --max-size was 3, now 2; --min-support was unset, now 7%"
    assert note in cli("diff").out
    as_json = cli("diff", "--format", "json")
    assert note in as_json.err
    assert json.loads(as_json.out) == []


def test_it_says_when_the_source_differs(site):
    site.mine(FIRST)
    site.mine(FIRST)
    (note,) = miner.diff(db=site.db).notes
    assert "tags_1" in note and "tags_2" in note


def test_the_table(two_nights, cli):
    lines = cli("diff", "--top", "1").out.splitlines()
    assert lines[0].startswith("From      run 1, ") and lines[0].endswith("100 projects, 6 rules")
    assert lines[2:14] == [
        "New       2",
        "Vanished  2",
        "Stronger  1 (AV rose by 0.05 or more)",
        "Weaker    1 (AV fell by 0.05 or more)",
        "",
        "New rules, 1 of 2:",
        "projects  was       C  was      AV  was  change  rule",
        "      20       1.0000       0.8000               e -> f  (before: no project)",
        "",
        "Vanished rules, 1 of 2:",
        "projects  was  C     was  AV     was  change  rule",
        "       0   20     1.0000      0.8000          a -> b  (now: no project with a)",
    ]
    assert lines[-2:] == [
        "projects  was       C     was      AV     was   change  rule",
        "      10   20  0.5000  1.0000  0.4000  0.8000  -0.4000  g -> h",
    ]


def test_csv_json_and_frames_hold_the_same_rows(two_nights, cli):
    records = json.loads(cli("diff", "--format", "json").out)
    rows = list(csv.DictReader(io.StringIO(cli("diff", "--format", "csv").out)))
    frame = miner.diff().changes.to_pandas()
    assert list(records[0]) == list(rows[0]) == list(frame.columns)
    assert len(records) == len(rows) == len(frame) == 6
    assert (records[0]["antecedent_tags"], records[0]["confidence_before"]) == (["e"], None)
    assert (rows[0]["confidence_before"], rows[0]["confidence_after"]) == ("", "1.0")


def test_only_a_kind_or_a_tag(two_nights, cli):
    assert listed(miner.diff(kinds="weaker")) == [("weaker", "g -> h")]
    found = json.loads(cli("diff", "--tag", "D", "--format", "json").out)
    assert [(row["change"], row["antecedent"]) for row in found] == [("stronger", "c")]


def test_tags_stay_text(cli):
    mine_night(DB, ["z"])
    mine_night(DB, [["=1+1", "red\x1b[31m"]])
    assert "red\\u001b[31m -> =1+1" in cli("diff").out
    assert "\nnew,'=1+1,red\\u001b[31m," in cli("diff", "--format", "csv").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("9", "no rules of run 9. Choose from runs 1, 2."),
        ("2", "run 2 with itself"),
        ("1 2 3", "at most two"),
        ("last", "not a valid integer"),
        ("--min-change 5", "Write 5% or 0.05"),
        ("--margin nan", "--margin takes a share"),
        ("--top 0", "--top takes a whole number"),
        ("--tag dd", "No tag 'dd' among the rules of these runs. Nearest: 'd'."),
    ],
)
def test_bad_input(two_nights, cli, arguments, message):
    outcome = cli("diff", *arguments.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_one_run_is_not_enough(cli):
    mine_night(DB, FIRST)
    outcome = cli("diff")
    assert outcome.code == 2
    assert "Only run 1 has its rules kept" in outcome.err
