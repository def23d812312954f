"""Hold out test rows. The same rows and seed give the same split, in any order and engine."""

import math
import random

import sqlalchemy as sa

from miner.backends.sql import Expression, double, integer
from miner.backends.values import STRAY
from miner.errors import InputError
from miner.oner.columns import LABEL
from miner.oner.counts import Tally
from miner.oner.examples import Examples
from miner.oner.settings import Split

_PRIME = 2**31 - 1  # times a row's number, it fits in 64 bits


def hold_out(examples: Examples, split: Split) -> tuple[Examples, Tally]:
    """The training rows and the test rows."""
    num_rows = examples.classes.total()
    num_test = math.ceil(split.test_size * num_rows)
    if num_rows - num_test < 2:
        raise InputError(
            f"--test-size takes {num_test:,} of the {num_rows:,} rows, which leaves too few to"
            " train on. Lower it."
        )
    engine, rows = examples.counts.engine, examples.counts.rows
    columns = [rows.c[LABEL], *(rows.c[feature.key] for feature in examples.features)]
    # A table has no order, so rows are numbered by their content. Equal ones are interchangeable.
    order = [columns[0]] + [
        sa.func.coalesce(cell, double(STRAY) if feature.is_number else sa.literal_column("''"))
        for feature, cell in zip(examples.features, columns[1:], strict=True)
    ]
    number = sa.func.row_number(type_=sa.BigInteger).over(order_by=order)
    numbered = sa.select(*columns, number.label("n")).subquery()
    lottery = [_scrambled(numbered.c.n, split.seed), numbered.c.n]
    draw = sa.func.row_number(type_=sa.BigInteger).over(order_by=lottery)
    drawn = engine.keep("split", sa.select(numbered, draw.label("draw")))
    counts, is_test = Tally(engine, drawn), drawn.c.draw <= integer(num_test)
    return examples.where(counts.where(~is_test)), counts.where(is_test)


def _scrambled(number: Expression, seed: int) -> Expression:
    """A random polynomial: databases share integer arithmetic, but no hash function."""
    source = random.Random(seed)
    # Only random() is promised to give the same numbers in every version of Python.
    value, *others = (integer(int(source.random() * _PRIME)) for _ in range(6))
    for coefficient in others:
        value = (value * number + coefficient) % integer(_PRIME)
    return value
