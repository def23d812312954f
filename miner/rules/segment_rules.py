"""The rules of each segment, each of them with its counts in all the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from miner.errors import LimitError
from miner.model.itemsets import Integers
from miner.model.segment_counts import SegmentCounts, find_unions, part_of, tag_rows
from miner.model.spec import Spec
from miner.rules.generator import Rules, generate_rules
from miner.rules.segment import Segment


@dataclass(frozen=True)
class SegmentRules:
    """Whatever is a rule in the whole or in a segment, by consequent and then antecedent."""

    counts: SegmentCounts
    antecedents: Integers  # places in its lattice
    consequents: Integers
    itemsets: Integers
    own: Sequence[tuple[Integers, Rules]]  # each segment's rules, and where they are among these

    def sides(self) -> tuple[Integers, Integers]:
        """As `Rules.sides`."""
        lattice, places = self.counts.lattice, np.union1d(self.antecedents, self.consequents)
        rows = tag_rows(lattice)[places]
        return rows[rows < len(lattice.tags)], places.repeat(lattice.sizes[places])

    def segments(self) -> Iterator[Segment]:
        counts = self.counts
        facts = counts.names, counts.sizes.tolist(), counts.least.tolist(), self.own
        for number, (name, size, least, (_, rules)) in enumerate(zip(*facts, strict=True), 1):
            yield Segment(number, name, size, least, len(rules))


def generate_segment_rules(counts: SegmentCounts, spec: Spec) -> SegmentRules:
    lattice, found = counts.lattice, []
    everywhere: Integers = np.empty(0, int)
    whole = lattice.num_projs, counts.min_count, lattice.num_projects
    for row, least, size in (whole, *zip(counts.counts, counts.least, counts.sizes, strict=True)):
        part = part_of(lattice, row >= least, row, int(size))
        rules, places = (
            generate_rules(part, spec, spec.case_sensitive),
            np.flatnonzero(row >= least),
        )
        keys = places[rules.consequents] * lattice.size + places[rules.antecedents]
        found.append((keys, rules))
        everywhere = np.union1d(everywhere, keys)
        if len(everywhere) * len(counts.names) > spec.max_rules:
            raise LimitError(
                f"{len(everywhere):,} rules or more, in each of {len(counts.names):,} segments, "
                f"are more than --max-rules {spec.max_rules:,} allows. Raise --min-support or "
                "--min-confidence."
            )

    consequents, antecedents = np.divmod(everywhere, max(1, lattice.size))
    itemsets = find_unions(lattice, antecedents, consequents)
    own = [(everywhere.searchsorted(keys), rules) for keys, rules in found[1:]]
    return SegmentRules(counts, antecedents, consequents, itemsets, own)
