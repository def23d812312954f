"""A OneR model in words, and predictions as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

from miner.cli.output import print_lines, print_table, write_text
from miner.cli.streams import is_stdout_broken
from miner.cli.text import counted, escape_formula, visible

if TYPE_CHECKING:
    from miner.oner.model import Model

_WIDEST_MATRIX = 20
_SIGNED = r"[-+][0-9]*[.,]?[0-9]+\.?(?:[eE][-+]?[0-9]+)? *"
_SIGNED_NUMBER = re.compile(_SIGNED)
_LINE_BREAK = re.compile(r"(\r?\n|\t)")
# Many cells are searched at once, joined by a character that is unsafe in a cell.
_MARK = "\0"
_FORMULA = re.compile(rf'{_MARK}(?! *{_SIGNED}{_MARK})[ "]*[-+=@]|;[ "]*[-+=@]')


def print_model(model: Model, most_branches: int | None = None) -> None:
    print_lines([*model.notes, *[""] * bool(model.notes), *_rule(model, most_branches), ""])
    print_lines([_accuracy("Training accuracy", model.num_correct, model.num_rows)])
    baseline = _accuracy("Majority baseline", model.num_majority, model.num_rows)
    print_lines([f"{baseline}, always {model.majority}", ""])
    ranked = sorted(model.scores, key=lambda score: -(score.num_correct or 0))
    print_table(
        ["accuracy", "feature"],
        (
            ["", f"{each.feature} (left out: {each.left_out})"]
            if each.left_out
            else [f"{each.accuracy:8.3f}", each.feature]
            for each in ranked
        ),
    )
    if model.confusion:
        tested = _accuracy("Test accuracy", model.num_test_correct, model.num_test_rows)
        print_lines(["", tested, ""])
        _print_confusion(model)


def _rule(model: Model, most: int | None) -> Iterator[str]:
    how = f" (bins: {model.bins})" if model.kind == "number" else ""
    yield f"{model.feature} best predicts {model.target}{how}:"
    for branch in model.branches[:most]:
        yield (
            f"  if {branch.condition(model.feature)} then {branch.prediction}"
            f"  ({branch.num_correct:,} of {branch.num_rows:,})"
        )
    if most is not None and (hidden := len(model.branches[most:])):
        yield f"  … and {hidden:,} more, which `miner oner show` lists"
    if model.kind != "number" or not model.branches[-1].is_missing:
        yield f"  otherwise {model.majority}"


def _accuracy(title: str, num_correct: int, num_rows: int) -> str:
    return f"{title} {num_correct / num_rows:.3f} ({num_correct:,} of {counted(num_rows, 'row')})"


def _print_confusion(model: Model) -> None:
    classes = model.tested_classes
    if len(classes) > _WIDEST_MATRIX:
        cells = sorted(model.confusion.items())
        print_table(["rows", "actual", "predicted"], ([n, *pair] for pair, n in cells))
        return
    print_table(
        ["actual \\ predicted", *classes],
        ([row, *(model.confusion.get((row, column), 0) for column in classes)] for row in classes),
    )


def print_csv(rows: Iterable[Sequence[str | None]]) -> None:
    """Cells as they were read, but for those that a spreadsheet or a terminal would act on."""
    remaining = iter(rows)
    while not is_stdout_broken() and (batch := list(islice(remaining, 200))):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            batch if _is_harmless(batch) else (map(_safe, row) for row in batch)
        )
        write_text([text.getvalue()])


def _is_harmless(rows: Iterable[Sequence[str | None]]) -> bool:
    """Nearly every batch is, and one search of it is far quicker than one for each cell."""
    cells = list(filter(None, chain.from_iterable(rows)))
    return "".join(cells).isprintable() and not _FORMULA.search(_MARK.join(["", *cells, ""]))


def _safe(cell: str | None) -> str | None:
    if not cell or _SIGNED_NUMBER.fullmatch(cell.lstrip(" ")):
        return cell
    # Line breaks and tabs are data.
    parts = _LINE_BREAK.split(escape_formula(cell))
    parts[::2] = map(visible, parts[::2])
    return "".join(parts)
