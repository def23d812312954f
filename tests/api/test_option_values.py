"""Option values are validated alike from the command line, miner.toml and the API."""

import json
import random
from pathlib import Path

import click
import pytest

import miner
from miner.cli import options as cli_options
from miner.model.job_file import read_job_file
from miner.model.record import Record
from miner.model.spec import Spec
from miner.oner import fit

BASKETS = [["kite", "string", "None"]] * 4 + [["c*", "cat", "car"]] * 3 + [["kite", "cat"]] * 2
FILE_OPTIONS = [o for o in Spec.options() if o.name not in ("replace", "allow_shrink")]
TEXTS = [
    "",
    " ",
    "false",
    "all",
    "auto",
    "5%",
    "0.5",
    "2h",
    "a=b",
    "a,b",
    "day",
    "long",
    "SELECT 1",
]
SCALARS = [*TEXTS, True, False, -1, 0, 1, 3, 2**31, 10**20, 0.25, 1e30]


def parse_or_none(parse, *arguments):
    """Return None for a refusal. Any other exception fails the test."""
    try:
        return parse(*arguments)
    except miner.InputError, click.UsageError:
        return None


def parse_toml(option, value):
    Path("miner.toml").write_text(f"[jobs.a]\n{option.flag[2:]} = {json.dumps(value)}\n")
    return read_job_file("miner.toml").job("a").spec


def parse_arguments(option, value):
    command = click.command()(cli_options.of(Spec, only=[option.name])(lambda: None))
    return Spec.of(command.make_context("mine", [option.flag, str(value)]).params)


@pytest.mark.parametrize("option", FILE_OPTIONS, ids=lambda option: option.name)
def test_option_parses_alike_from_every_interface(option):
    rng = random.Random(option.name)
    value_type = option.value_type
    for value in SCALARS + [rng.sample(SCALARS, rng.randint(0, 2)) for _ in range(10)]:
        is_negated = option.default is True and isinstance(value, bool)
        expected = parse_or_none(Spec.of, {option.name: not value if is_negated else value})
        assert parse_or_none(parse_toml, option, value) == expected, value
        if expected:
            assert Spec(**vars(expected)) == expected, value
        if not value_type.is_flag and type(value) is (int if value_type.is_integer else str):
            assert parse_or_none(parse_arguments, option, value) == expected, value


def test_exclude_none_is_no_filter():
    assert miner.mine(BASKETS, exclude=None).itemsets(tags="None")


@pytest.mark.parametrize(
    "call",
    [
        lambda db: miner.mine(BASKETS, allow_shrink="false"),
        lambda db: miner.mine(BASKETS, exclude=["a", None]),
        lambda db: miner.load(BASKETS, db, truncate="false"),
        lambda db: miner.read_rules(db, highlights="false"),
        lambda db: miner.read_itemsets(db, closed="false"),
        lambda db: miner.explain("kite", "string", db, segments="false"),
        lambda db: miner.diff(db=db, borderline="false"),
        lambda db: miner.diff("1", db=db),
        lambda db: miner.related(None, db),
        lambda db: miner.grants("app", db, oner="false"),
        lambda db: fit("a.csv", target="a", decimal_comma="false"),
        lambda db: miner.read_rules(db, job=5),
    ],
)
def test_api_refuses_wrong_type(call):
    with pytest.raises(TypeError, match=" takes ") as raised:
        call("sqlite:///miner.db" if miner.mine(BASKETS, db="sqlite:///miner.db") else None)
    assert isinstance(raised.value, miner.InputError)


def test_stored_settings_of_lenient_version_still_load():
    spec = Record.from_json({"case_sensitive": 1, "min_count": 2**40, "keep_runs": 2**40}).spec
    assert spec.case_sensitive is True


def test_job_file_value_type_does_not_depend_on_nearby_files():
    directory = Path("jobs").absolute()
    directory.mkdir()
    (directory / "active").touch()
    (directory / "miner.toml").write_text('[jobs.a]\nwhere = "active"\ntag-names = "later.csv"')
    spec = read_job_file(directory / "miner.toml").job("a").spec
    assert spec.where == "active"
    assert spec.tag_names == str(directory / "later.csv")


def test_explicit_source_is_counted_even_for_stored_tags(cli, monkeypatch):
    miner.mine(BASKETS, db="sqlite:///miner.db", related=5)
    Path("other.csv").write_text("project_id,tag_name\n1,kite\n1,string\n2,kite\n")
    assert "Together in 1 of 2 " in cli("explain", "kite", "string", "--source", "other.csv").out
    for command in (("explain", "kite", "string"), ("related", "kite")):
        assert cli(*command, "--source", "missing.csv").code == 2
    monkeypatch.setenv("MINER_SOURCE", "other.csv")
    assert "Together in 4 of 9 " in cli("explain", "kite", "string").out


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("CA*", {"cat", "car"}), ("c*", {"c*"}), ("c**", {"c*", "cat", "car"}), (r"*\*", {"c*"})],
)
def test_asterisk_is_a_pattern_in_every_tag_filter(pattern, expected):
    all_tags = {tag for basket in BASKETS for tag in basket}
    db = "sqlite:///miner.db"
    remaining = miner.mine(BASKETS, db=db, exclude=pattern).itemsets(size=1)
    assert all_tags - {itemset.tags[0] for itemset in remaining} == expected
    result = miner.mine(BASKETS, db=db)
    assert {itemset.tags[0] for itemset in result.itemsets(size=1, tags=pattern)} == expected
    rules = {
        str(rule) for rule in result.rules() if expected & {*rule.antecedent, *rule.consequent}
    }
    assert set(map(str, result.rules(tags=pattern))) == rules
    changes = miner.diff(db=db, tags=pattern).changes
    assert {str(change.rule) for change in changes} == rules
    assert {change.remark for change in changes} == {"ruled out by the settings"}


def test_huge_limit_means_no_limit():
    db = "sqlite:///miner.db"
    huge = 10**20
    limits = ("max_size", "max_rules", "max_itemsets", "suggest", "related", "keep_runs")
    result = miner.mine(BASKETS, db=db, **dict.fromkeys(limits, huge))
    assert result.rules(top=huge) == result.rules()
    assert result.itemsets(top=huge) == result.itemsets()
    assert result.rules(size=huge) == []
    assert len(miner.read_runs(db, top=huge)) == 1


@pytest.mark.parametrize("flag", ["--min-count", "--threads", "--bins", "--timeout"])
def test_huge_count_is_refused_with_its_maximum(cli, flag):
    outcome = cli("mine", "tags.csv", flag, 10**20)
    assert outcome.code == 2
    assert f"{flag} is at most " in outcome.err
