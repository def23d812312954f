"""All the frequent itemsets in arrays, in alphabetical order: their one form outside SQL."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from miner.model.tags import as_json

type Integers = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]
type Texts = NDArray[np.object_]


@dataclass(frozen=True)
class Layer:
    """The itemsets of one size, alphabetically."""

    tags: Integers  # a row of ascending places in `Lattice.tags` for each
    num_projs: Integers
    places: Integers  # among the itemsets of every size
    prefixes: Integers  # the row, in the layer below, of each without its last tag


class Lattice:
    def __init__(self, num_projects: int, tags: list[str], found: Sequence[Integers]) -> None:
        """`tags` are alphabetical. `found` has (tag1, …, num_projs) for each size, in any order."""
        self.num_projects, self.tags = num_projects, tags
        self.size = sum(map(len, found))
        # Zeros fill the short rows, so one sort puts an itemset before those that start with it.
        padded = np.zeros((self.size, len(found)), np.min_scalar_type(len(tags)))
        starts = np.cumsum([0, *map(len, found)])
        for size, rows in enumerate(found, 1):
            padded[starts[size - 1] : starts[size], :size] = np.sort(rows[:, :-1]) + 1
        order = np.lexsort(padded.T[::-1]) if found else starts[:0]

        self.layers: list[Layer] = []
        below = np.array([-1])
        for size, (start, end) in enumerate(pairwise(starts), 1):
            places = np.flatnonzero((start <= order) & (order < end))
            chosen = order[places]
            num_projs = found[size - 1][chosen - start, -1].astype(int)
            prefixes = np.searchsorted(below, places) - 1
            self.layers.append(Layer(padded[chosen, :size] - 1, num_projs, places, prefixes))
            below = places

    def column(self, by_layer: Sequence[Any], kind: type) -> NDArray[Any]:
        """Values for each layer, as one array in the order of all the itemsets."""
        merged: NDArray[Any] = np.empty(self.size, kind)
        for layer, values in zip(self.layers, by_layer, strict=True):
            merged[layer.places] = values
        return merged

    @cached_property
    def sizes(self) -> Integers:
        return self.column(range(1, len(self.layers) + 1), int)

    @cached_property
    def num_projs(self) -> Integers:
        return self.column([layer.num_projs for layer in self.layers], int)

    def names(self, place: int) -> tuple[str, ...]:
        """The tags of one itemset."""
        layer = self.layers[self.sizes[place] - 1]
        return tuple(
            self.tags[tag] for tag in layer.tags[layer.places.searchsorted(place)].tolist()
        )

    def readable(self) -> Texts:
        tags = np.array(self.tags, object)
        return self._built(tags, ", " + tags)

    @cached_property
    def json(self) -> Texts:
        quoted = np.array([as_json((tag,))[1:-1] for tag in self.tags], object)
        texts: Texts = self._built("[" + quoted, ", " + quoted) + "]"
        return texts

    def _built(self, first: Texts, later: Texts) -> Texts:
        """For each itemset, its prefix's value with that of one more tag added."""
        values = [first[layer.tags[:, 0]] for layer in self.layers[:1]]
        for layer in self.layers[1:]:
            values.append(values[-1][layer.prefixes] + later[layer.tags[:, -1]])
        return self.column(values, object)

    def extended(self, size: int, rows: Integers, tags: Integers) -> Integers:
        """Where these itemsets of one size, each with a later tag added, are in the next layer."""
        layer, width = self.layers[size], len(self.tags)
        keys = layer.prefixes * width + layer.tags[:, -1]
        found: Integers = np.searchsorted(keys, rows.astype(int) * width + tags)
        return found

    @cached_property
    def subsets(self) -> list[Integers]:
        """By layer: row n has where each itemset is, one layer down, without its nth tag."""
        found = [layer.prefixes[None] for layer in self.layers[:1]]
        for size, layer in enumerate(self.layers[1:]):
            shorter = (each[layer.prefixes] for each in found[-1])
            rows = [self.extended(size, each, layer.tags[:, -1]) for each in shorter]
            found.append(np.array([*rows, layer.prefixes], np.int32))
        return found

    def closed_and_maximal(self) -> tuple[list[Flags], list[Flags]]:
        """For each layer: whether no superset has the count, and whether none is here at all."""
        closed = [np.ones(len(layer.tags), bool) for layer in self.layers]
        maximal = [flags.copy() for flags in closed]
        for n, (below, layer) in enumerate(pairwise(self.layers)):
            for each in self.subsets[n + 1]:
                maximal[n][each] = False
                closed[n][each[below.num_projs[each] == layer.num_projs]] = False
        return closed, maximal
