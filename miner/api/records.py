"""A list of results that converts to a frame and shows as a table in a notebook."""

import html
from collections.abc import Iterable
from importlib import import_module
from typing import Any, Protocol, Self, SupportsIndex, TypeVar, overload

from miner.errors import InputError
from miner.model.number_format import format_measure
from miner.rules.rule import FrequentItemset, Rule

_SHOWN = 50
# mlxtend's columns, and our measure for each.
_MLXTEND = {
    **{name: name for name in ("support", "confidence", "lift")},
    "representativity": None,
    **{name: name for name in ("leverage", "conviction")},
    "zhangs_metric": "zhang",
    "jaccard": "jaccard",
    "certainty": "certainty_factor",
    "kulczynski": "kulczynski",
}
_MLXTEND_SIDES = ("antecedents", "consequents", "antecedent support", "consequent support")


class Record(Protocol):
    def as_dict(self) -> dict[str, Any]: ...


R = TypeVar("R", bound=Record)


class Records(list[R]):
    def __init__(self, records: Iterable[R] = (), columns: Iterable[str] = (), **shown: Any):
        """`columns` are for a frame with no rows. `shown` goes to each record's `as_dict`."""
        super().__init__(records)
        self._columns, self._shown = list(columns), shown

    @overload
    def __getitem__(self, place: SupportsIndex) -> R: ...
    @overload
    def __getitem__(self, place: slice) -> Self: ...
    def __getitem__(self, place: SupportsIndex | slice) -> R | Self:
        if isinstance(place, slice):
            return type(self)(super().__getitem__(place), self._columns, **self._shown)
        return super().__getitem__(place)

    def to_pandas(self, **options: Any) -> Any:
        """A DataFrame with a row for each result. Rules take `measures`: names, or "all"."""
        rows = self._rows(**options)
        return _library("pandas").DataFrame(rows, columns=None if rows else self._columns)

    def to_polars(self, **options: Any) -> Any:
        """As `to_pandas`, for Polars. The tags of a side become a list."""
        polars, rows = _library("polars"), self._rows(**options)
        names = rows[0] if rows else self._columns
        return polars.DataFrame({name: [_listed(row[name]) for row in rows] for name in names})

    def to_mlxtend(self) -> Any:
        """Rules as mlxtend's `association_rules` gives them, and itemsets as its `apriori` does."""
        if "is_closed" in self._columns:
            columns = ["support", "itemsets"]
        elif "is_redundant" in self._columns:
            columns = [*_MLXTEND_SIDES, *_MLXTEND]
        else:
            raise InputError("mlxtend has a form for rules and itemsets only. Use to_pandas().")
        return _library("pandas").DataFrame(map(_as_in_mlxtend, self), columns=columns)

    def _rows(self, **options: Any) -> list[dict[str, Any]]:
        return [record.as_dict(**self._shown | options) for record in self]

    def _repr_html_(self) -> str:
        rows = self[:_SHOWN]._rows()
        names = [name for name in (rows[0] if rows else self._columns) if "_tags" not in name]
        lines = [_row("th", names), *(_row("td", (row[name] for name in names)) for row in rows)]
        caption = f"{len(rows):,} of {len(self):,} rows"
        # The classes keep a notebook from reading $ in a tag as mathematics.
        table = '<table class="tex2jax_ignore mathjax_ignore">'
        return f"{table}<caption>{caption}</caption>{''.join(lines)}</table>"


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f"This frame needs {name}. Install it: pip install {name}") from None


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _as_in_mlxtend(found: object) -> tuple[Any, ...]:
    if isinstance(found, FrequentItemset):
        return found.support, frozenset(found.tags)
    assert isinstance(found, Rule)
    _, x, y, n = found.counts
    # Its representativity is the share of rows with no missing value.
    measures = (found.measure(ours) if ours else 1.0 for ours in _MLXTEND.values())
    return frozenset(found.antecedent), frozenset(found.consequent), x / n, y / n, *measures


def _row(element: str, values: Iterable[Any]) -> str:
    return f"<tr>{''.join(f'<{element}>{html.escape(_text(v))}</{element}>' for v in values)}</tr>"


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(value)
    if isinstance(value, float):
        return format_measure(value)
    return "" if value is None else str(value)
