"""A model applied to the rows of a file or a frame."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from miner.backends.values import as_text, is_stray
from miner.errors import InputError
from miner.log import logger
from miner.oner.examples import settle
from miner.oner.files import Cells, FileReader
from miner.oner.learner import tested
from miner.oner.model import Model


def with_test(model: Model, reader: FileReader) -> Model:
    is_number = model.kind != "text" and not model.boolean_predictions
    feature = reader.feature_of_model(model.feature, is_number=is_number)
    rows = settle(reader, reader.find(model.target, "--target"), [feature])
    if not rows.classes:
        raise InputError(f"{reader.name} has no row with a value for {model.target} to test on.")
    notes = (*model.notes, *(f"In the test rows: {note}" for note in rows.notes))
    return replace(tested(model, rows.counts, feature, reader.decimal_comma), notes=notes)


def predicted_rows(model: Model, reader: FileReader, with_cells: bool) -> Iterator[Cells]:
    """The header, then each row in order, with the prediction last."""
    feature = reader.feature_of_model(model.feature, is_number=model.kind != "text")
    positions = range(len(reader.names)) if with_cells else [feature.position]
    at = positions.index(feature.position)
    rows = reader.every_row(positions)
    yield (*(reader.names[position] for position in positions), _heading(model, reader.names))

    @lru_cache(2**16)
    def judge(cell: str | None) -> tuple[str, bool]:
        is_odd = feature.is_number and is_stray(cell, reader.decimal_comma)
        is_odd = is_odd and as_text(cell) not in model.boolean_predictions
        return model.predict_cell(cell, decimal_comma=reader.decimal_comma), is_odd

    num_strays, example = 0, ""
    for row in rows:
        prediction, is_odd = judge(row[at])
        if is_odd:
            num_strays, example = num_strays + 1, example or str(row[at])[:40]
        yield (*row, prediction)
    if num_strays:
        logger.warning(
            f"Cells of {model.feature} that are not numbers, and count as missing:"
            f" {num_strays:,}, such as {example!r}."
        )


def _heading(model: Model, names: Sequence[str]) -> str:
    heading = f"predicted_{model.target}"
    while heading in names:
        heading += "_"
    return heading
