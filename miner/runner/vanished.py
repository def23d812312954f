"""Count the rules that a run has lost from the one before, so that a diff knows their fate."""

from collections.abc import Iterator
from functools import cache
from heapq import nsmallest
from itertools import islice

import numpy as np
import orjson

from miner.backends.database import BATCH_ROWS
from miner.backends.sql import Row
from miner.log import logger
from miner.model.tags import Vocabulary, alphabetical, as_json
from miner.repositories.census import Census
from miner.repositories.named import count_itemsets
from miner.rules.generator import Rules

# A much higher support loses millions. The shortest are counted, and a diff bounds the others.
MOST_RULES, _MOST_TAGS = 20_000, 12


def count_vanished(
    earlier: Iterator[Row], rules: Rules, census: Census, case_sensitive: bool
) -> list[Row]:
    """From the two sides of each earlier rule, as JSON, the rows of `tag_vanished_rules`."""
    lattice, tags = rules.lattice, {tag.name: tag for tag in census.mined.tags}
    spelled = cache(Vocabulary(tags, case_sensitive).get)
    places = {text: place for place, text in enumerate(lattice.json.tolist())}

    @cache
    def words(text: str) -> tuple[str, ...]:
        return tuple(orjson.loads(text))

    def names(itemset: tuple[str, ...]) -> list[str]:
        """In today's spelling, or none if a tag is gone."""
        found = [name for word in itemset if (name := spelled(word))]
        return sorted(found, key=alphabetical) if len(found) == len(itemset) else []

    @cache
    def place(text: str) -> int:
        return places[text] if text in places else places.get(as_json(names(words(text))), -1)

    def lacking() -> Iterator[Row]:
        while batch := list(islice(earlier, BATCH_ROWS)):
            sides = (np.array(list(map(place, each))) for each in zip(*batch, strict=True))
            yield from (batch[row] for row in np.flatnonzero(~rules.has(*sides)))

    sized = ((len(words(left)) + len(words(right)), left, right) for left, right in lacking())
    lost = [each[1:] for each in nsmallest(MOST_RULES, sized) if each[0] <= _MOST_TAGS]
    itemsets = [(words(left) + words(right), words(left), words(right)) for left, right in lost]

    counts, unknown = {}, {}
    for itemset in {each for three in itemsets for each in three}:
        if len(known := names(itemset)) < 2:
            counts[itemset] = tags[known[0]].num_projs if known else 0
        elif (text := as_json(known)) in places:
            counts[itemset] = int(lattice.num_projs[places[text]])
        else:
            unknown[itemset] = [tags[name] for name in known]
    if unknown:
        logger.info("Counting the vanished rules")
        found = count_itemsets(census.snapshot, lattice.num_projects, list(unknown.values()))
        counts |= zip(unknown, found, strict=True)
    return [
        (*sides, *map(counts.get, three), next((t for t in three[0] if not spelled(t)), None))
        for sides, three in zip(lost, itemsets, strict=True)
    ]
