"""The rows to learn from: what each column holds, and which must not win."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from miner.backends.sql import Expression, double
from miner.backends.values import STRAY
from miner.errors import LimitError
from miner.oner.columns import Feature, Reader
from miner.oner.counts import Classes, Spread, Tally
from miner.oner.settings import MAX_CLASSES, MAX_LENGTH, MAX_VALUES

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|key|no|nr)|index|row|unnamed: 0)|.*[a-z](Id|ID)")
_FEWEST_NUMBERED = 5  # fewer whole numbers are often consecutive by chance


@dataclass(frozen=True)
class Examples:
    """The rows that have a class."""

    source: str
    target: str
    counts: Tally
    features: Sequence[Feature]
    classes: Classes
    summaries: dict[Feature, Spread]  # of the numeric features
    notes: tuple[str, ...]

    def where(self, counts: Tally) -> Examples:
        """The same columns, for some of the rows."""
        classes = _named(counts.by_class(MAX_CLASSES))
        summaries = counts.summaries(list(self.summaries))
        return replace(self, counts=counts, classes=classes, summaries=summaries)


def settle(reader: Reader, target: int, features: Sequence[Feature]) -> Examples:
    engine, table = reader.engine, reader.keep(target, features)
    name, notes = reader.names[target], list(reader.notes)
    counts = Tally(engine, table)
    by_class = counts.by_class(MAX_CLASSES + 2)
    classes = _named(by_class)
    _check_classes(classes, name)
    if by_class[None]:
        notes.append(f"Rows skipped because they have no {name}: {by_class[None]:,}.")
        counts = counts.where(counts.label.is_not(None))

    numeric = [feature for feature in features if feature.is_number]
    summaries = counts.summaries(numeric)
    if odd := [feature for feature in numeric if not _is_finite(summaries[feature])]:
        strays = {feature: counts.count_equal(feature, STRAY) for feature in odd}
        # The first rows were all numbers, and later ones are not.
        if mixed := [feature for feature in odd if strays[feature] and not feature.is_stated]:
            engine.drop(table)
            features = [
                replace(each, is_number=False, is_mixed=True) if each in mixed else each
                for each in features
            ]
            return settle(reader, target, features)
        notes += [
            f"Cells of {feature.name} in {reader.name} that are not numbers, and count as"
            f" missing: {strays[feature]:,}."
            for feature in odd
            if strays[feature]
        ]
        counts = _finite(counts, odd)
        summaries |= counts.summaries(odd)
    notes += [
        f"{feature.name} is read as text, because a few of its cells are not numbers."
        f" To take those as missing, pass --numeric {feature.name}."
        for feature in features
        if feature.is_mixed
    ]
    return Examples(reader.name, name, counts, features, classes, summaries, tuple(notes))


def _named(by_class: Counter[str | None]) -> Classes:
    return Counter({label: count for label, count in by_class.items() if label is not None})


def _check_classes(classes: Classes, target: str) -> None:
    if len(classes) > MAX_CLASSES:
        raise LimitError(
            f"{target} has more than {MAX_CLASSES:,} classes. OneR predicts a class, not an id or"
            " a measurement: check --target."
        )
    if long := next((label for label in classes if len(label) > MAX_LENGTH), None):
        raise LimitError(
            f"The class that starts {long[:30]!r} is longer than the limit of {MAX_LENGTH}"
            " characters. Check --target."
        )


def _is_finite(summary: Spread) -> bool:
    return not summary.num_filled or (
        summary.lowest > -STRAY and summary.highest < STRAY and math.isfinite(summary.total)
    )


def _finite(counts: Tally, features: Sequence[Feature]) -> Tally:
    """With NULL for a stray, an infinity or NaN."""
    keys = {feature.key for feature in features}

    def cleaned(cell: Expression) -> Expression:
        return sa.case((sa.func.abs(cell) < double(STRAY), cell))

    columns = (cleaned(c).label(key) if key in keys else c for key, c in counts.rows.c.items())
    return Tally(counts.engine, sa.select(*columns).subquery())


def reason_to_leave_out(feature: Feature, examples: Examples) -> str | None:
    """An id fits the training rows perfectly, and predicts nothing."""
    if feature.is_number:
        if not feature.is_stated and _is_row_number(feature, examples):
            return "id-like: whole numbers that number the rows"
        return None
    num_filled, num_values = examples.counts.variety(feature)
    # In a handful of rows, two for each value is the most that can be asked.
    rows_per_value = 3 if num_values >= 20 else 2
    if not feature.is_stated and num_values > max(2, num_filled / rows_per_value):
        return f"id-like: {num_values:,} different values in {num_filled:,} rows"
    if num_values > MAX_VALUES:
        return f"more than {MAX_VALUES:,} different values"
    return None


def _is_row_number(feature: Feature, examples: Examples) -> bool:
    """Whole numbers that are called an id, or lie too close to have all differed by chance."""
    num_filled, lowest, highest, total = examples.summaries[feature]
    if num_filled < 3 or not all(number.is_integer() for number in (lowest, highest, total)):
        return False
    span = highest - lowest + 1
    is_named = _ID_NAME.fullmatch(feature.name) is not None
    # Random numbers from such a span all differ less than once in 20,000 times.
    is_dense = num_filled >= _FEWEST_NUMBERED and num_filled <= span <= max(
        num_filled, num_filled**2 / 20
    )
    if not (is_named or is_dense) or not examples.counts.is_whole(feature):
        return False
    _, num_values = examples.counts.variety(feature)
    return num_values > max(2, num_filled / 2) if is_named else num_values == num_filled
