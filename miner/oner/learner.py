"""OneR: each value predicts its commonest class, and the feature with the fewest errors wins."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from miner.backends.values import in_sort_order, number_text
from miner.errors import InputError
from miner.model.tags import identity
from miner.oner import intervals
from miner.oner.columns import Feature, Reader, choose_columns
from miner.oner.counts import Classes, Pool, Tally
from miner.oner.examples import Examples, reason_to_leave_out, settle
from miner.oner.model import Branch, Kind, Model, Score
from miner.oner.settings import MAX_LENGTH, MAX_POOLS, Binning, Choice, Split
from miner.oner.split import hold_out

type Candidate = tuple[Kind, list[Branch]]


def learn(reader: Reader, choice: Choice, binning: Binning, split: Split | None = None) -> Model:
    examples = settle(reader, *choose_columns(reader, choice))
    _need_two_classes(examples, "")
    left_out = {each: reason_to_leave_out(each, examples) for each in examples.features}
    test = None
    if split:
        examples, test = hold_out(examples, split)
        _need_two_classes(examples, " among the training rows")

    learner = _Learner(examples, binning)
    num_rows, scores = examples.classes.total(), []
    winner: tuple[Feature, Candidate] | None = None
    most_correct = 0
    for feature, reason in left_out.items():
        if reason is None:
            candidate = learner.candidate(feature)
            reason = _flaw(candidate)
        if reason:
            scores.append(Score(feature.name, left_out=reason))
            continue
        num_correct = sum(branch.num_correct for branch in candidate[1])
        scores.append(Score(feature.name, num_correct, num_correct / num_rows))
        if num_correct > most_correct:
            winner, most_correct = (feature, candidate), num_correct
    if winner is None:
        raise _no_usable_feature(examples, scores)

    feature, (kind, branches) = winner
    majority = learner.best(examples.classes)
    model = Model(
        target=examples.target,
        feature=feature.name,
        kind=kind,
        bins=binning.format_description(examples.classes.values()),
        branches=tuple(branches),
        majority=majority,
        num_majority=examples.classes[majority],
        scores=tuple(scores),
        source=examples.source,
        notes=(
            *examples.notes,
            *_look_alikes(examples.target, examples.classes),
            *_look_alikes(feature.name, (branch.value or "" for branch in branches)),
        ),
    )
    return tested(model, test, feature) if test else model


def tested(model: Model, rows: Tally, feature: Feature, decimal_comma: bool = False) -> Model:
    """The model with its confusion matrix on these rows."""
    groups: Iterable[tuple[str, Classes]]
    if model.kind == "number":
        groups = (
            (model.if_missing if at is None else model.branches[at].prediction, classes)
            for at, classes in rows.by_interval(feature, model.cuts).items()
        )
    elif model.boolean_predictions and not feature.is_number:
        groups = (
            (model.predict_cell(str(value or ""), decimal_comma=decimal_comma), classes)
            for value, classes in rows.by_value(feature).items()
        )
    else:
        groups = ((model.predict_value(v), each) for v, each in rows.by_value(feature).items())
    confusion: Counter[tuple[str, str]] = Counter()
    for prediction, classes in groups:
        confusion.update({(actual, prediction): count for actual, count in classes.items()})
    return replace(model, confusion=dict(confusion))


class _Learner:
    """Makes the branches of each feature."""

    def __init__(self, examples: Examples, binning: Binning) -> None:
        self.examples, self.counts, self.binning = examples, examples.counts, binning
        self.places = {label: n for n, label in enumerate(in_sort_order(examples.classes))}
        varied = {f: each for f, each in examples.summaries.items() if each.lowest != each.highest}
        # Features with a single cut are all counted in one pass.
        if binning.bins == "mean":
            self.cuts = {feature: intervals.mean_of(each) for feature, each in varied.items()}
        else:
            self.cuts = {flag: varied[flag].lowest for flag in self.counts.two_valued(varied)}
        self.sides = self.counts.by_side(self.cuts)

    def best(self, classes: Classes) -> str:
        return min(classes, key=lambda label: (-classes[label], self.places[label]))

    def candidate(self, feature: Feature) -> Candidate:
        if not feature.is_number:
            return "text", self._by_value(self.counts.by_value(feature))
        summary = self.examples.summaries[feature]
        if summary.lowest == summary.highest:
            return "flag", self._by_value(self.counts.by_value(feature))
        if feature not in self.cuts:
            pools = self._pools(feature, summary.num_filled)
            cuts = intervals.cuts_between(pools)
            return "number", self._by_interval([pool.classes for pool in pools], cuts)
        low, high = self.sides[feature]
        if self.binning.bins == "mean":
            return "number", self._by_interval([low, high], [self.cuts[feature]])
        return "flag", self._by_value({summary.lowest: low, summary.highest: high})

    def _pools(self, feature: Feature, num_filled: int) -> list[Pool]:
        if isinstance(self.binning.bins, int):
            return self.counts.by_quantile(feature, self.binning.bins, num_filled)
        # The first rows spare most measurements a count of all their values.
        limits = (4 * MAX_POOLS, None) if num_filled > MAX_POOLS else ()
        if any(self.counts.variety(feature, limit)[1] > MAX_POOLS for limit in limits):
            pools = self.counts.by_quantile(feature, MAX_POOLS, num_filled)
        else:
            groups = self.counts.by_value(feature)
            numbers = sorted(float(value) for value in groups if value is not None)
            pools = [Pool(number, number, groups[number]) for number in numbers]
        class_sizes = self.examples.classes.items()
        min_buckets = {label: self.binning.get_min_bucket(size) for label, size in class_sizes}
        return intervals.holte(pools, min_buckets, self.best)

    def _by_value(self, groups: Mapping[Any, Classes]) -> list[Branch]:
        filled = {
            value if isinstance(value, str) else number_text(value): classes
            for value, classes in groups.items()
            if value is not None
        }
        branches = [self._branch(filled[value], value=value) for value in in_sort_order(filled)]
        return branches + self._missing(filled.values())

    def _by_interval(self, groups: Sequence[Classes], cuts: Sequence[float]) -> list[Branch]:
        ends = zip(groups, [None, *cuts], [*cuts, None], strict=True)
        branches = [self._branch(each, above=above, up_to=up_to) for each, above, up_to in ends]
        return branches + self._missing(groups)

    def _missing(self, filled: Iterable[Classes]) -> list[Branch]:
        missing = self.examples.classes.copy()
        for classes in filled:
            missing.subtract(classes)
        return [self._branch(missing, is_missing=True)] if missing.total() else []

    def _branch(self, classes: Classes, **condition: Any) -> Branch:
        label = self.best(classes)
        return Branch(label, classes.total(), classes[label], **condition)


def _flaw(candidate: Candidate) -> str | None:
    kind, branches = candidate
    if kind != "number" and len(branches) == 1:
        return "empty" if branches[0].is_missing else "the same value in every row"
    if any(len(branch.value or "") > MAX_LENGTH for branch in branches):
        return f"a value is longer than {MAX_LENGTH} characters"
    return None


def _look_alikes(column: str, values: Iterable[str]) -> list[str]:
    """A note on the first two values that mining would take for one tag."""
    seen: dict[str, str] = {}
    for value in sorted(values):
        if (first := seen.setdefault(identity(value, case_sensitive=False), value)) != value:
            return [f"{column} has both {first!r} and {value!r}, which count as different values."]
    return []


def _need_two_classes(examples: Examples, among: str) -> None:
    if not examples.classes:
        raise InputError(
            f"{examples.source} has no row with a value for {examples.target}."
            " Check --target and any --where."
        )
    if len(examples.classes) == 1:
        raise InputError(
            f"{examples.target} has only one class{among}, {next(iter(examples.classes))!r}, so"
            " there is nothing to predict. Check --target, or give rows of another class."
        )


def _no_usable_feature(examples: Examples, scores: Sequence[Score]) -> InputError:
    reasons = "; ".join(f"{score.feature} ({score.left_out})" for score in scores[:5])
    return InputError(
        f"{examples.source} has no usable feature: {reasons}{'; …' * (len(scores) > 5)}."
        " Add a column that groups the rows, or name one that is no id with --numeric or"
        " --categorical."
    )
