"""OneR on files and frames, through the command and the API."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from conftest import ROOT
from oner_sites import SIX_COLUMNS, SIX_ROWS, Place, rules, write_csv
from sklearn.datasets import load_iris
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split

from miner import LimitError, oner


@pytest.fixture
def iris():
    found = load_iris(as_frame=True)
    return found.data.assign(species=found.target_names[found.target])


@pytest.fixture
def six():
    return write_csv("six.csv", SIX_COLUMNS, SIX_ROWS)


def fit(rows, **options):
    return Place().fit(("x", "y"), rows, **options)


def test_iris_at_the_mean(iris, cli):
    iris.to_csv("iris.csv", index_label="Id")
    out = cli("oner", "fit", "iris.csv", "--target", "species", "--bins", "mean").out
    assert out.splitlines()[:12] == [
        "petal length (cm) best predicts species (bins: mean):",
        "  if petal length (cm) <= 3.758 then setosa  (50 of 57)",
        "  if petal length (cm) > 3.758 then virginica  (50 of 93)",
        "  otherwise setosa",
        "",
        "Training accuracy 0.667 (100 of 150 rows)",
        "Majority baseline 0.333 (50 of 150 rows), always setosa",
        "",
        "accuracy  feature",
        "   0.667  petal length (cm)",
        "   0.667  petal width (cm)",
        "   0.627  sepal length (cm)",
    ]
    assert "Id (left out: id-like" in out
    assert out.startswith(cli("oner", "show").out)


def test_iris_on_the_books_split(iris, cli):
    train, test = train_test_split(iris, test_size=0.25, random_state=14)
    train.to_csv("train.csv", index=False)
    test.iloc[:, ::-1].to_csv("test.csv", index=False)
    command = "oner fit train.csv --target species --bins mean --test test.csv"
    out = cli(*command.split()).out
    assert "Training accuracy 0.670" in out
    assert "Test accuracy 0.658 (25 of 38 rows)" in out
    cut = train["petal length (cm)"].mean()
    assert oner.load_model().cuts == [pytest.approx(cut)]
    guesses = ["virginica" if length > cut else "setosa" for length in test["petal length (cm)"]]
    printed = [list(map(int, line.split()[1:])) for line in out.splitlines()[-5:-2]]
    assert printed == confusion_matrix(test["species"], guesses).tolist()


def test_cuts_come_from_the_training_rows():
    # The sum of the training rows says which they are.
    rows = [(2.0**n, "ab"[n % 2]) for n in range(12)]
    model = fit(rows, bins="mean", test_size=0.5)
    assert round(model.cuts[0] * 6).bit_count() == 6
    assert model.num_test_rows == 6


def test_equal_rows_fall_on_both_sides_of_a_split():
    model = fit([("p", "a"), ("q", "b")] * 500, test_size="30%")
    assert model.num_test_rows == 300
    assert 120 < model.confusion["a", "a"] < 180


def test_holtes_own_example():
    temperatures = [64, 65, 68, 69, 70, 71, 72, 72, 75, 75, 80, 81, 83, 85]
    model = fit(list(zip(temperatures, "ynyyynnyyynyyn", strict=True)), min_bucket=3)
    assert rules(model) == [("x <= 77.5", "y"), ("x > 77.5", "n")]


def test_a_value_at_the_mean_is_not_above_it():
    assert fit([(0.1, "a"), (0.4, "a"), (0.7, "b")] * 7, bins="mean").cuts == [0.4]


def test_ties_go_to_the_first_class():
    assert rules(fit([("p", "b"), ("p", "a"), ("q", "a"), ("q", "B")])) == [
        ("x = p", "a"),
        ("x = q", "B"),
    ]
    assert fit([("p", 10), ("q", 9)]).majority == "9"


def test_choosing_columns(six):
    def features(**options):
        return [score.feature for score in oner.fit(six, target="4", **options).scores]

    assert features(features="skin,eyes") == ["eyes", "skin"]
    assert features(ignore=["HEIGHT", "3"]) == ["eyes"]


def test_a_stated_kind_is_no_id():
    rows = [(n, "ab"[n >= 10]) for n in range(20)]
    assert fit(rows, numeric="x").cuts == [9.5]
    assert len(fit(rows, categorical="x").branches) == 20


def test_whole_measurements_are_no_ids():
    salaries = [31_200, 35_900, 40_100, 52_000, 61_500, 78_000]
    rows = list(zip(salaries, "aaabbb", strict=True))
    for name in ("salary", "paid", "price_index"):
        assert Place().fit((name, "y"), rows, min_bucket=2).accuracy == 1


def test_frames_keep_every_row(iris):
    model = oner.fit(iris, target="species")
    assert oner.fit(pl.from_pandas(iris), target="species").branches == model.branches
    new = pd.DataFrame({model.feature: [6.5, None, 0.1]}, index=[7, 3, 5])
    assert oner.predict(model, new) == ["virginica", "setosa", "setosa"]


def test_predict_keeps_rows_and_order(cli):
    fit(
        [("p", "a"), ("q", "-1"), ("q", "-1"), (None, "=m"), ("p", "a"), ("q", "-1")],
        db="sqlite:///miner.db",
    )
    notes = ["-5", "-1.5e3", "+2", "=1+1", "-1+1", " @x", "\t=1", 'a,"b"\nc', "007", "\x1b[2J"]
    safe = ["-5", "-1.5e3", "+2", "'=1+1", "'-1+1", "' @x", "'\t=1", notes[7], "007", "\\u001b[2J"]
    cells = ["p", "q", "", "new", " p"] * 2
    write_csv("new.csv", ("=note", "x"), zip(notes, cells, strict=True))
    found = list(csv.reader(io.StringIO(cli("oner", "predict", "new.csv").out)))
    labels = ["a", "-1", "'=m", "-1", "a"] * 2
    assert found == [
        ["'=note", "x", "predicted_y"],
        *map(list, zip(safe, cells, labels, strict=True)),
    ]
    records = json.loads(cli("oner", "predict", "new.csv", "--format", "json").out)
    assert [record["=note"] for record in records] == notes


@pytest.mark.parametrize("cell", ["=1", "-1-1", " +a", "@a", "-", "\r=1"])
def test_a_lone_formula_among_plain_rows(cell, six, cli):
    cli("oner", "fit", six, "--target", "sex")
    write_csv("new.csv", ("height", "note"), [(1, "-1")] * 250 + [(0, cell), (1, "x")])
    found = list(csv.reader(io.StringIO(cli("oner", "predict", "new.csv").out)))
    assert (len(found), found[-2][1][0], found[-3][1]) == (253, "'", "-1")


def test_predict_in_order_from_a_long_file(six):
    heights = [n * n // 7 % 2 for n in range(300_000)]
    write_csv("new.csv", ("height", "pad"), ((height, "x" * 30) for height in heights))
    found = oner.predict(oner.fit(six, target="sex"), "new.csv")
    assert found == ["FM"[height] for height in heights]


def test_predict_from_one_column():
    model = fit([("light blue", "a"), ("dark red", "b"), ("dark red", "b"), ("light blue", "a")])
    Path("new.csv").write_text('x\ndark red\n""\nlight blue\n')
    assert oner.predict(model, "new.csv") == ["b", "a", "a"]


@pytest.mark.parametrize("last", ["1,c", "1"])
def test_predict_keeps_a_row_of_missing_values(last, six):
    Path("new.csv").write_text(f"height,note\n,\n1,a\n\n,\n{last}\n")
    assert oner.predict(oner.fit(six, target="sex"), "new.csv") == ["F", "M", "F", "M"]


def test_a_fault_far_down_leaves_no_output(six, cli):
    cli("oner", "fit", six, "--target", "sex")
    write_csv("new.csv", ("height", "note"), [(1, "a")] * 30_000 + [(1, "a", "b")])
    outcome = cli("oner", "predict", "new.csv")
    assert (outcome.code, outcome.out) == (2, "")
    assert "line 30002" in outcome.err


def test_predict_warns_of_words_among_numbers(six, cli):
    cli("oner", "fit", six, "--target", "sex")
    outcome = cli("oner", "predict", write_csv("new.csv", ("n", "height"), [(1, 1.0), (2, "tall")]))
    assert outcome.out.splitlines()[1:] == ["1,1.0,M", "2,tall,F"]
    assert "not numbers" in outcome.err
    assert "'tall'" in outcome.err


def test_decimal_commas_are_never_guessed(cli):
    Path("de.csv").write_text("x;y\n1,5;a\n2;a\n7,25;b\n9,5;b\n")
    for command in ("fit de.csv --target y --bins 2", "predict de.csv"):
        assert "--decimal-comma" in cli("oner", *command.split()).err
        outcome = cli("oner", *command.split(), "--decimal-comma")
        assert outcome.code == 0
    assert oner.load_model().cuts == [4.625]
    assert outcome.out.splitlines()[3] == '"7,25",b,b'


def test_json_and_no_publish(six, cli):
    out = cli("oner", "fit", six, "--target", "sex", "--format", "json", "--no-publish").out
    (model,) = json.loads(out)
    assert (model["feature"], model["accuracy"], model["baseline"]) == ("height", 5 / 6, 0.5)
    assert not Path("miner.db").exists()
    assert "miner oner fit" in cli("oner", "show").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("six.csv --target age", "no column 'age' for --target"),
        ("six.csv --target sex --features age", "no column 'age' for --features"),
        ("six.csv --target sex --features sex", "sex is the target"),
        ("six.csv --target sex --ignore height,eyes,skin", "no usable feature"),
        ("ids.csv --target y", "no usable feature: name (id-like"),
        ("ids.csv --target same", "same has only one class, 'k'"),
        ("six.csv --target sex --test ids.csv", "ids.csv has no column 'height'"),
        ("six.csv --target sex --test heights.csv", "heights.csv has no column 'sex'"),
        ("six.csv --target sex --test six.csv --test-size 0.5", "not both"),
        ("six.csv --target sex --test-size 0.9", "too few"),
        ("six.csv --target sex --test-size 25", "25%"),
        ("six.csv --target sex --test-size 0", "--test-size"),
        ("six.csv --target sex --seed 1", "--test-size"),
        ("six.csv --target sex --bins 1", "--bins"),
        ("six.csv --target sex --min-bucket 0", "--min-bucket"),
        ("six.csv --target sex --bins mean --min-bucket 2", "does not apply"),
        ("six.csv --target sex --table t", "--table does not apply"),
        ("six.csv --target sex --name=", "--name"),
        ("absent.csv --target sex", "absent.csv"),
        ("--target sex", "nothing to read"),
        ("--target sex --table t --engine spark", "--engine"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(arguments, message, six, cli):
    write_csv("ids.csv", ("name", "same", "y"), [(f"n{n}", "k", "ab"[n % 2]) for n in range(6)])
    write_csv("heights.csv", ("height", "eyes"), [(1, "large")])
    outcome = cli("oner", "fit", *arguments.split())
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert not Path("miner.db").exists()


def test_limits():
    with pytest.raises(LimitError, match="more than 1,000 classes"):
        fit([("pq"[n % 2], n / 3) for n in range(1001)])
    with pytest.raises(LimitError, match="255"):
        fit([("p", "a"), ("q", "b" * 256)])
    rows = [("p" * 256, "p", "a"), ("q", "q", "b")] * 2
    assert Place().fit(("essay", "x", "y"), rows).feature == "x"


def test_the_example(cli):
    command = "--target churned --test-size 0.25 --seed 1"
    out = cli("oner", "fit", ROOT / "examples" / "churn.csv", *command.split()).out
    assert out in (ROOT / "docs" / "oner.md").read_text()


def test_a_fit_imports_no_optional_library():
    code = "import sys, miner.oner.api; print({'sklearn', 'pandas', 'psycopg'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


def test_the_python_in_the_manual(capsys):
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "oner.md").read_text(), re.S):
        exec(code, names)
    assert [row[-1] for row in names["rows"]] == names["classes"]
    assert capsys.readouterr().out.endswith("\nx2\n")
