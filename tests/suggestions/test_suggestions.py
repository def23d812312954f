"""Suggesting tags and projects, by every entrance."""

import json
import random

import pytest
from sites import Site, rows_of
from suggestion_oracle import Ranking, count, fitted_on_counts, stored_weights

import miner
from miner.api.suggestions import read_suggestions
from miner.suggestions import model, projects, scorer

TAGS = ["a", "B", "c d", "é", "e", "Z", "😀", "x,y", 'q"t', "100%", "1.10", "o'k"]
DB = "sqlite:///miner.db"
# a → c and b → c.
REPEATED = list(map(list, ["ac", "ac", "bc", "bc", "ab", "d", "d", "d", "d", "d", "d"]))


def themed_baskets(seed, projects=150, tags=TAGS):
    """Each takes most of a theme and a few other tags, so that rules of every size matter."""
    rng = random.Random(seed)
    themes = [rng.sample(tags, rng.randint(3, 6)) for _ in range(len(tags) // 3)]
    baskets = []
    for _ in range(projects):
        theme = rng.choice(themes)
        basket = [tag for tag in tags if rng.random() < (0.75 if tag in theme else 0.08)]
        baskets.append(basket or theme[:1])
    return baskets


def brief(suggestions):
    return [(each.tag, each.score, each.because) for each in suggestions]


def stored_rows(site):
    return sorted(site.sql("SELECT project_id, position, tag, score, because FROM tag_suggestions"))


def expected_rows(ranking, baskets, top):
    return sorted(
        (str(project), position, *suggestion)
        for project, basket in baskets.items()
        for position, suggestion in enumerate(ranking.suggest(basket)[:top], 1)
    )


@pytest.mark.parametrize(
    ("seed", "make_id", "options"),
    [
        (0, int, {"max_size": 3}),
        (1, lambda n: ["p", "P", "é ", "0'"][n % 4] + str(n // 4), {"max_size": None}),
        (2, lambda n: (n - 70) * 10**16, {"max_size": 4, "min_confidence": 0.5}),
    ],
    ids=["dense ids", "text ids and any size", "sparse ids and a least confidence"],
)
def test_every_entrance_gives_the_oracles_ranking(site, seed, make_id, options):
    baskets = {make_id(n): basket for n, basket in enumerate(themed_baskets(seed), 1)}
    rows = [(project, tag) for project, basket in baskets.items() for tag in basket]
    result = site.mine_rows(rows, min_count=4, max_consequent=2, suggest=3, **options)
    weights = stored_weights(site.db)
    ranking = Ranking(list(baskets.values()), weights, options.get("min_confidence", 0))

    expected = expected_rows(ranking, baskets, 3)
    assert len(expected) > 150
    assert stored_rows(site) == expected
    assert result.summary.num_suggestions == len(expected)

    for project, basket in list(baskets.items())[:6]:
        assert brief(miner.suggest(basket, site.db, top=None)) == ranking.suggest(basket)
        assert brief(miner.suggest(db=site.db, project=project)) == ranking.suggest(basket)[:5]

    everything = expected_rows(ranking, baskets, None)
    for tag in TAGS[:2]:
        found = miner.suggest_projects(tag, site.db, top=None)
        assert sorted((s.project_id, s.score, s.because) for s in found) == [
            (project, score, because) for project, _, t, score, because in everything if t == tag
        ]
        assert found == sorted(found, key=lambda s: -s.score)
    assert miner.suggest_projects(tag, site.db, top=7) == found[:7]


def test_every_engine_fits_the_same_model(site, tmp_path):
    rows = [(f"é{n}", tag) for n, basket in enumerate(themed_baskets(7)) for tag in basket]
    site.mine_rows(rows, min_count=4, suggest=1, related=3)
    file = Site("file", "sqlite:///other.db", tmp_path, on_server=False)
    file.mine_rows(rows[::-1], min_count=4, suggest=1, related=3)
    for table in ("tag_weights", "tag_suggestions", "tag_related"):
        query = f"SELECT * FROM {table}"
        assert sorted(site.sql(query)) == sorted(file.sql(query)) != []


def test_the_counts_of_a_reason_are_exact_though_projects_are_sampled(monkeypatch):
    monkeypatch.setattr(model, "MOST_SAMPLED", 60)
    baskets = [*themed_baskets(1), ["rare"]]
    db = miner.mine(baskets, min_count=4, suggest=1).db
    rules = [each.rule for basket in baskets[:9] for each in miner.suggest(basket, db, top=None)]
    assert {len(rule.antecedent) for rule in rules} == {1, 2}
    for rule in rules:
        sides = rule.antecedent + rule.consequent, rule.antecedent, rule.consequent, ()
        assert rule.counts == tuple(count(baskets, side) for side in sides)


@pytest.mark.parametrize("top", [2, 40])
def test_blocks_change_nothing(monkeypatch, top):
    baskets = themed_baskets(3, tags=[f"t{n:02}" for n in range(70)], projects=60)
    whole = stored_weights(miner.mine(baskets, db=DB, min_count=7, suggest=1).db)
    for module in (model, projects, scorer):
        monkeypatch.setattr(
            module, "blocks", lambda n, *_: (slice(k, k + 7) for k in range(0, n, 7))
        )
    db = miner.mine(baskets, db=DB, min_count=7, suggest=top).db
    assert stored_weights(db) == pytest.approx(whole, abs=1e-5)
    found = [(s.project_id, s.position, s.tag, s.score, s.because) for s in read_suggestions(db)]
    assert found == expected_rows(
        Ranking(baskets, stored_weights(db)), dict(enumerate(baskets, 1)), top
    )


@pytest.mark.parametrize("stored", [0, 9], ids=["from counts", "from weights"])
@pytest.mark.parametrize(
    ("options", "passes"),
    [
        ({"if_tags": "b"}, lambda rule: "B" in rule.antecedent),
        ({"if_tags": "1*"}, lambda rule: {"100%", "1.10"} & set(rule.antecedent)),
        ({"then_tags": "z"}, lambda rule: rule.consequent == ("Z",)),
        ({"min_confidence": 0.6}, lambda rule: rule.confidence >= 0.6),
        ({"max_size": 2}, lambda rule: len(rule.antecedent) == 1),
    ],
)
def test_a_reason_passes_the_filters(options, passes, stored):
    baskets = themed_baskets(2)
    db = miner.mine(baskets, min_count=4, suggest=stored, **options).db
    rules = [each.rule for basket in baskets[:25] for each in miner.suggest(basket, db, top=None)]
    assert rules
    assert all(passes(rule) and rule.added_value > 0 for rule in rules)


@pytest.mark.parametrize("stored", [0, 9], ids=["from counts", "from weights"])
def test_no_rule_fits_in_one_tag(stored):
    assert miner.suggest("a", miner.mine(REPEATED, max_size=1, suggest=stored).db) == []


def test_a_named_job_answers_from_its_own_tables():
    db = miner.mine(REPEATED, min_count=2, suggest=1, related=1).db
    baskets = 9 * [["a", "x"]] + 9 * [["y"]]
    miner.mine(baskets, db=db, job="posts", suggest=1, related=1)
    assert [each.tag for each in miner.suggest("c", db)] == ["a", "b"]
    assert [each.tag for each in miner.suggest("a", db, job="posts")] == ["x"]
    assert miner.related("a", db, job="posts")[0].other == "x"


def test_tag_ids_are_named(site, tmp_path):
    (tmp_path / "names.csv").write_text("id,name\n1,a\n2,b\n3,c\n4,d\n")
    rows = [(project, str("abcd".index(tag) + 1)) for project, tag in rows_of(5 * REPEATED)]
    source = site.put(rows) | {"tag_names": str(tmp_path / "names.csv")}
    miner.mine(db=site.db, min_count=2, suggest=1, **source)
    assert [each.tag for each in miner.suggest(db=site.db, project=5)] == ["c"]
    assert miner.suggest_projects("c", site.db, top=1)[0].project_id == "16"
    assert miner.related("a", site.db)[0].other == "c"
    source |= {"source": site.db} if site.on_server else {}
    assert miner.evaluate(**source).rankings == miner.evaluate(5 * REPEATED).rankings


def test_a_repeated_suggestion_is_made_once(site):
    site.mine(REPEATED, min_count=2, suggest=5)
    assert [(s.tag, s.because) for s in miner.suggest(["a", "b"], site.db)] == [("c", "a")]
    assert [row[:3] for row in stored_rows(site) if row[0] == "5"] == [("5", 1, "c")]


def test_a_tag_that_repels_or_says_nothing_is_never_suggested():
    # a → b has C = 0.6 where b's share is 0.8, and every project has c.
    baskets = [list(tags) for tags in 3 * ["abc"] + 2 * ["ac"] + 5 * ["bc"]]
    result = miner.mine(baskets, min_count=1, suggest=5)
    assert "a -> b" in map(str, result.rules())
    assert miner.suggest("a", result.db) == read_suggestions(result.db) == []


def test_a_tag_that_needs_a_missing_one_falls():
    # Shell goes with Linux more than with Docs, but Linux never comes without POSIX.
    baskets = 30 * [["Shell", "Linux", "POSIX"]] + 20 * [["Shell", "Docs"]] + 20 * [["Docs"]]
    db = miner.mine([*baskets, *100 * [["Other"]]], min_count=5, suggest=1).db
    assert miner.suggest("Shell", db)[0].tag == "Docs"
    assert miner.suggest(["Shell", "POSIX"], db)[0].tag == "Linux"


def test_suggest_0_empties_the_tables(site):
    site.mine(REPEATED, min_count=2, suggest=5)
    assert stored_rows(site)
    site.mine(REPEATED, min_count=2, suggest=0)
    assert stored_rows(site) == site.sql("SELECT * FROM tag_weights") == []


def test_nothing_frequent_suggests_nothing(site):
    assert site.mine(["a", "b", "c"], min_count=2, suggest=5).summary.num_suggestions == 0
    site.mine(["a", "a", "b"], min_count=2)
    assert miner.suggest("a", site.db) == miner.suggest_projects("a", site.db) == []
    assert miner.suggest(db=site.db, project=3) == []


def test_a_project_with_hundreds_of_tags(site):
    tags = [f"t{n:03}" for n in range(400)]
    pairs = [tags[n : n + 2] for n in range(0, 400, 2)]
    site.mine([tags[1:], *pairs, *pairs], min_count=2, max_size=None, suggest=5)
    assert [(row[2], row[4]) for row in stored_rows(site) if row[0] == "1"] == [("t000", "t001")]
    assert [s.tag for s in miner.suggest(db=site.db, project=1)] == ["t000"]


def test_projects_are_read_as_the_source_has_them_now(site):
    site.mine(REPEATED, min_count=2)
    today = site.put([(7, "A |x"), (8, "a|C"), (9, "d"), (10, " ")])
    source = {"source": today.pop("data", None), "tag_separator": "|", **today}
    (found,) = miner.suggest_projects("c", site.db, **source)
    assert (found.project_id, found.because) == ("7", "a")
    assert brief(miner.suggest(db=site.db, project=7, **source)) == brief([found])
    for missing in (10, "07", "7 OR 1=1", 2**70):
        with pytest.raises(miner.InputError, match="No project"):
            miner.suggest(db=site.db, project=missing, **source)


def test_an_id_too_long_to_store_is_refused(tmp_path):
    rows = "".join(f"{'p' * 300}{n},{tag}\n" for n, tag in rows_of(REPEATED))
    (tmp_path / "tags.csv").write_text(f"project_id,tag_name\n{rows}")
    with pytest.raises(miner.InputError, match="ids of up to 255 characters"):
        miner.mine(tmp_path / "tags.csv", min_count=2, suggest=1)


def test_results_convert_to_frames():
    db = miner.mine(REPEATED, min_count=2, suggest=1).db
    frame = miner.suggest_projects("c", db, source=REPEATED).to_pandas()
    assert frame[["project_id", "tag", "because"]].to_numpy().tolist() == [["5", "c", "a"]]
    rows = read_suggestions(db).to_pandas()
    assert rows[rows.project_id == "5"].score.tolist() == frame.score.tolist()
    assert list(miner.suggest("d", db).to_pandas()) == list(frame)


@pytest.fixture
def mined(cli, tmp_path):
    rows = "".join(f"{project},{tag}\n" for project, tag in rows_of(REPEATED))
    (tmp_path / "tags.csv").write_text(f"project_id,tag_name\n{rows}")
    assert cli("mine", "tags.csv", "--min-count", 2).code == 0


def test_the_command(cli, mined, monkeypatch):
    header, row = cli("suggest", "A", "b").out.splitlines()
    assert header.split() == ["tag", "score", "C", "AV", "because"]
    weights = fitted_on_counts(REPEATED, 2)
    score = sum(weights[frozenset(side), "c"] for side in ("", "a", "b"))
    assert row.split() == ["c", f"{score:.4f}", "0.6667", "0.3030", "a", "->", "c"]
    assert cli("suggest", "--project", 5).out.splitlines() == [header, row]
    assert cli("suggest", "--projects", "c").out.splitlines()[1].split() == ["5", *row.split()[1:]]
    assert cli("suggest", "d").out.startswith("Nothing to suggest")
    assert cli("suggest", "d", "--format", "json").out == "[]\n"
    assert cli("suggest", "a", "--format", "csv").out.splitlines()[1].startswith(",c,1,")

    monkeypatch.setenv("MINER_SOURCE", "elsewhere.csv")
    outcome = cli("suggest", "c", "rare", "--top", 1, "--format", "json")
    assert [each["tag"] for each in json.loads(outcome.out)] == ["a"]
    assert "Ignored 'rare'" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give tags, or --project ID"),
        (["a", "--project", 1], "Give tags, or --project ID"),
        (["aa"], "Nearest: 'a'"),
        (["--projects", "cc"], "Nearest: 'c'"),
        (["--project", 99], "No project '99'"),
        (["--project", "\udcff"], "No project"),
        (["--project", 1, "--source", ""], "empty"),
        (["a", "--top", 0], "--top takes"),
        (["a", "--table", "t"], "apply to --project and --projects only"),
        (["a", "--timeout", "1m"], "apply to --project and --projects only"),
        (["a", "--db", "sqlite:///none.db"], "miner mine"),
    ],
)
def test_bad_usage(cli, mined, arguments, message):
    outcome = cli("suggest", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_run_without_rules_is_named(cli, mined):
    cli("mine", "tags.csv", "--no-rules")
    assert "without --no-rules" in cli("suggest", "a").err


def test_suggest_for_malformed_id_does_not_match_negative_project(site):
    site.mine_rows([(-1, "a"), (1, "a"), (1, "b"), (2, "a"), (2, "b"), (3, "c")], min_count=1)
    for project in ("x", "-01", "-1.0", str(-(2**63) - 1)):
        with pytest.raises(miner.InputError, match="No project"):
            miner.suggest(db=site.db, project=project)
    assert [suggestion.tag for suggestion in miner.suggest(db=site.db, project=-1)] == ["b"]
