"""A boolean feature predicts alike whether it is written as true and false or as 1 and 0."""

from pathlib import Path

import pytest
import sqlalchemy as sa
from servers.base import sql

from miner import oner


def fit_model(true_text, false_text):
    rows = [f"{true_text},yes"] * 3 + [f"{false_text},no"] * 3 + [",unknown"] * 4
    Path("training.csv").write_text("\n".join(["paid,label", *rows]))
    return oner.fit("training.csv", target="label")


@pytest.mark.parametrize("spellings", [("true", "false"), ("True", "False"), ("1", "0")])
def test_sql_predicts_from_a_boolean_column(empty_db, spellings):
    sql(empty_db, "CREATE TABLE t (id INT PRIMARY KEY, paid BOOLEAN)")
    sql(empty_db, "INSERT INTO t VALUES (1, TRUE), (2, FALSE), (3, NULL)")
    case = fit_model(*spellings).to_sql(sa.make_url(empty_db).get_backend_name())
    assert sql(empty_db, f"SELECT {case} FROM t ORDER BY id") == [("yes",), ("no",), ("unknown",)]


@pytest.mark.parametrize("spellings", [("true", "false"), ("1", "0")])
def test_predict_accepts_each_spelling(spellings):
    model = fit_model(*spellings)
    Path("new.csv").write_text("id,paid\n1,true\n2,0\n3,1\n4,false\n")
    assert oner.predict(model, "new.csv") == ["yes", "no", "yes", "no"]


@pytest.mark.parametrize("spellings", [("true", "false"), ("1", "0")])
def test_a_test_file_may_use_each_spelling(spellings):
    fit_model(*spellings)
    Path("test.csv").write_text("paid,label\ntrue,yes\n0,no\n1,yes\nfalse,no\n,unknown\n")
    assert oner.fit("training.csv", target="label", test="test.csv").test_accuracy == 1
