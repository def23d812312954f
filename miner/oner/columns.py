"""Which columns are read, and whether as numbers or as text."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from miner.backends import Engine
from miner.errors import InputError
from miner.model.tags import as_tags
from miner.oner.settings import Choice, Columns
from miner.sources.roles.columns import find_column, find_columns

SAMPLE_ROWS = 1_000
LABEL = "class_label"  # the target's column in a working table


@dataclass(frozen=True)
class Feature:
    name: str
    position: int  # among the source's columns
    is_number: bool
    is_stated: bool = False  # the user gave its kind, which also says that it is no id
    is_mixed: bool = False  # text, though nearly all of it is numbers

    @property
    def key(self) -> str:
        """Its column in a working table."""
        return f"f{self.position}"


@dataclass(frozen=True)
class Sample:
    """What the first rows of a column hold."""

    num_numbers: int
    num_strays: int


class Reader(ABC):
    name: str
    names: Sequence[str]
    notes: list[str]
    engine: Engine

    def find(self, wanted: str, option: str) -> int:
        return find_column(wanted, self.names, option, self.name)

    @abstractmethod
    def sample(self, positions: Sequence[int]) -> Mapping[int, Sample]:
        """Leaves out a column that can be no feature."""

    @abstractmethod
    def keep(self, target: int, features: Sequence[Feature]) -> sa.TableClause:
        """Read the source, in one statement, into a working table of LABEL and each key."""


def choose_columns(reader: Reader, choice: Choice) -> tuple[int, list[Feature]]:
    target = reader.find(choice.target, "--target")
    wanted = _positions(reader, choice.features, "--features")
    categorical = _positions(reader, choice.categorical, "--categorical")
    numeric = _positions(reader, choice.numeric, "--numeric")
    if target in wanted:
        raise InputError(f"{reader.names[target]} is the target. Take it out of --features.")
    if both := categorical & numeric:
        raise InputError(f"{reader.names[min(both)]} is both --categorical and --numeric.")
    ignored = _positions(reader, choice.ignore, "--ignore") | {target}
    chosen = sorted((wanted or set(range(len(reader.names)))) - ignored)
    for at in chosen:
        if reader.names.count(reader.names[at]) > 1:
            raise InputError(
                f"{reader.name} has several columns called {reader.names[at]!r}, which a model"
                " could not tell apart. Rename them, or --ignore them by position."
            )

    stated = categorical | numeric
    features = [
        Feature(reader.names[at], at, at in numeric, is_stated=True)
        for at in chosen
        if at in stated
    ]
    for at, sample in reader.sample([at for at in chosen if at not in stated]).items():
        is_mixed = 0 < sample.num_strays * 9 <= sample.num_numbers
        features.append(Feature(reader.names[at], at, not sample.num_strays, is_mixed=is_mixed))
    if not features:
        raise InputError(
            f"{reader.name} has no usable feature: no column is left beside the target."
            " Check --features and --ignore."
        )
    return target, sorted(features, key=lambda feature: feature.position)


def _positions(reader: Reader, columns: Columns, option: str) -> set[int]:
    given = as_tags(columns, option)
    return set(find_columns(given, reader.names, option, reader.name))
