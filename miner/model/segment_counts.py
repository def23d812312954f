"""Every itemset that is frequent anywhere, with its count in each segment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from miner.model.itemsets import Flags, Integers, Lattice


@dataclass(frozen=True)
class SegmentCounts:
    """Arrays have a row for each segment. Their columns are the places of `lattice`."""

    names: Sequence[str | None]
    sizes: Integers  # projects
    least: Integers
    lattice: Lattice  # with the counts of the whole
    min_count: int  # of the whole
    counts: Integers
    others: Integers  # among the projects with no row in the segment
    num_shared: int  # projects that are in several segments


def part_of(lattice: Lattice, chosen: Flags, counts: Integers, num_projects: int) -> Lattice:
    """The chosen itemsets, in the same order, with other counts."""
    layers = (np.column_stack([each.tags, counts[each.places]]) for each in lattice.layers)
    found = [rows[chosen[each.places]] for rows, each in zip(layers, lattice.layers, strict=True)]
    return Lattice(num_projects, lattice.tags, list(filter(len, found)))


def places_of(lattice: Lattice, itemsets: Integers) -> Integers:
    """Where itemsets of one size are, given as rows of ascending tags."""
    rows = np.zeros(len(itemsets), int)
    for size, tags in enumerate(itemsets.T):
        rows = lattice.extended(size, rows, tags)
    places: Integers = lattice.layers[itemsets.shape[1] - 1].places[rows]
    return places


def find_unions(lattice: Lattice, antecedents: Integers, consequents: Integers) -> Integers:
    """Return the index of each rule's itemset, given the indexes of its two sides."""
    tags = tag_rows(lattice)
    unions = np.empty(len(antecedents), int)
    sizes = lattice.sizes[antecedents] + lattice.sizes[consequents]
    for size in np.unique(sizes).tolist():
        both = np.hstack([tags[side[sizes == size]] for side in (antecedents, consequents)])
        unions[sizes == size] = places_of(lattice, np.sort(both)[:, :size])
    return unions


def tag_rows(lattice: Lattice) -> Integers:
    """A row of tags for each place, filled up with a number that is higher than any."""
    rows = np.full((lattice.size, len(lattice.layers)), len(lattice.tags))
    for size, layer in enumerate(lattice.layers, 1):
        rows[layer.places, :size] = layer.tags
    return rows
