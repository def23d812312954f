"""A fitted model. It holds counts, and derives its accuracies."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal

from miner.backends.registry import text_for
from miner.backends.sql import double
from miner.backends.values import as_number, as_text, in_sort_order, number_text
from miner.oner.settings import DEFAULT_NAME

# A flag is a column of at most two numbers. Like text, it has a branch for each value.
type Kind = Literal["text", "number", "flag"]

# How databases, files and frames write a boolean.
_TRUE_SPELLINGS = ("1", "true", "True", "TRUE")
_FALSE_SPELLINGS = ("0", "false", "False", "FALSE")


@dataclass(frozen=True)
class Branch:
    """What one value, one interval or the missing value predicts."""

    prediction: str
    num_rows: int
    num_correct: int
    is_missing: bool = False
    value: str | None = None
    above: float | None = None
    up_to: float | None = None

    def condition(self, feature: str) -> str:
        if self.is_missing:
            return f"{feature} is missing"
        if self.value is not None:
            return f"{feature} = {self.value}"
        if self.up_to is None:
            return feature + (
                " is a number" if self.above is None else f" > {number_text(self.above)}"
            )
        start = "" if self.above is None else f"{number_text(self.above)} < "
        return f"{start}{feature} <= {number_text(self.up_to)}"


@dataclass(frozen=True)
class Score:
    """How a feature did on the training rows, or why it was left out."""

    feature: str
    num_correct: int | None = None
    accuracy: float | None = None
    left_out: str | None = None


@dataclass(frozen=True)
class Model:
    target: str
    feature: str
    kind: Kind
    bins: str
    branches: tuple[Branch, ...]  # in the order of their values, the missing one last
    majority: str
    num_majority: int
    scores: tuple[Score, ...]  # in the order of the columns
    source: str
    name: str = DEFAULT_NAME
    # Test rows by (class, prediction). Empty without a test.
    confusion: Mapping[tuple[str, str], int] = field(default_factory=dict)
    fitted_at: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    notes: tuple[str, ...] = field(default=(), compare=False)  # on the reading; not stored

    @property
    def num_rows(self) -> int:
        return sum(branch.num_rows for branch in self.branches)

    @property
    def num_correct(self) -> int:
        return sum(branch.num_correct for branch in self.branches)

    @property
    def accuracy(self) -> float:
        return self.num_correct / self.num_rows

    @property
    def baseline(self) -> float:
        """The accuracy of always predicting the majority."""
        return self.num_majority / self.num_rows

    @property
    def num_test_rows(self) -> int:
        return sum(self.confusion.values())

    @property
    def num_test_correct(self) -> int:
        return sum(rows for (actual, guess), rows in self.confusion.items() if actual == guess)

    @property
    def test_accuracy(self) -> float | None:
        return self.num_test_correct / self.num_test_rows if self.confusion else None

    @property
    def tested_classes(self) -> list[str]:
        return in_sort_order({label for pair in self.confusion for label in pair})

    @cached_property
    def cuts(self) -> list[float]:
        return [branch.up_to for branch in self.branches if branch.up_to is not None]

    @cached_property
    def if_missing(self) -> str:
        last = self.branches[-1]
        return last.prediction if last.is_missing else self.majority

    @cached_property
    def _by_value(self) -> dict[str | None, str]:
        return {branch.value: branch.prediction for branch in self.branches}

    @cached_property
    def boolean_predictions(self) -> dict[str, str]:
        """The class for each spelling of true and false. Empty unless the feature is a boolean."""
        values = self._by_value.keys() - {None}
        for true_value, false_value in zip(_TRUE_SPELLINGS, _FALSE_SPELLINGS, strict=True):
            if values == {true_value, false_value}:
                predictions = dict.fromkeys(_TRUE_SPELLINGS, self._by_value[true_value])
                return predictions | dict.fromkeys(_FALSE_SPELLINGS, self._by_value[false_value])
        return {}

    def predict_cell(self, cell: str | None, *, decimal_comma: bool = False) -> str:
        """The class for one value of the feature, written as in a file."""
        if (text := as_text(cell)) in self.boolean_predictions:
            return self.boolean_predictions[text]
        value = as_text(cell) if self.kind == "text" else as_number(cell, decimal_comma)
        return self.predict_value(value)

    def predict_value(self, value: str | float | None) -> str:
        """The class for a trimmed text, a number, or None for the missing value."""
        if value is None:
            return self.if_missing
        if self.kind == "number":
            return self.branches[bisect_left(self.cuts, float(value))].prediction
        text = value if isinstance(value, str) else number_text(value)
        return self._by_value.get(text, self.majority)

    def to_sql(self, dialect: str) -> str:
        """A CASE expression for mysql, mariadb, postgresql, sqlite or duckdb."""
        sql = text_for(dialect)
        column = sql.name(self.feature)
        classes = sorted({self.majority, *(branch.prediction for branch in self.branches)})
        literal = dict(zip(classes, sql.literals(classes), strict=True))
        branches = [branch for branch in self.branches if not branch.is_missing]
        values = [branch.value for branch in branches if branch.value is not None]
        otherwise = self.majority

        if self.kind == "text":
            head = f"CASE COALESCE({sql.category(column)}, '')"
            missing, tests = "''", sql.literals(values)
        else:
            head = "CASE"
            missing, number = f"({sql.is_number(column)}) IS NOT TRUE", str(sql.number(column))
            if self.kind == "flag":
                tests = [f"{number} = {double(float(value))}" for value in values]
            else:
                tests = [f"{number} <= {double(cut)}" for cut in self.cuts]
                otherwise = branches.pop().prediction

        outcomes = [self.if_missing, *(branch.prediction for branch in branches)]
        cases = list(zip([missing, *tests], outcomes, strict=True))
        for spelling, prediction in self.boolean_predictions.items():
            if spelling not in values:
                (test,) = sql.literals([spelling])
                if self.kind == "text":
                    cases.append((test, prediction))
                else:  # before the test for a missing number, which would match
                    cases.insert(0, (f"{sql.category(column)} = {test}", prediction))
        lines = [f"  WHEN {test} THEN {literal[outcome]}" for test, outcome in cases]
        return "\n".join([head, *lines, f"  ELSE {literal[otherwise]}", "END"])

    def as_dict(self) -> dict[str, Any]:
        plain = ("name", "target", "feature", "kind", "bins", "accuracy", "num_correct", "num_rows")
        more = ("majority", "baseline", "test_accuracy", "source", "fitted_at", "notes")
        return {
            **{name: getattr(self, name) for name in (*plain, *more)},
            "rules": list(map(asdict, self.branches)),
            "features": list(map(asdict, self.scores)),
            "confusion": [
                {"actual": actual, "predicted": predicted, "num_rows": num_rows}
                for (actual, predicted), num_rows in sorted(self.confusion.items())
            ],
        }
