"""Level one: how many projects there are, and how many have each tag."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import sqlalchemy as sa

from miner.model.memory import MemoryBudget
from miner.model.tags import Vocabulary
from miner.repositories.layouts.snapshot import Snapshot
from miner.sources.dictionary import Dictionary, Spelling, Tag

# Python's peak for each distinct spelling, and for each byte of its text.
_BYTES_PER_SPELLING = 700
_BYTES_PER_TEXT_BYTE = 4


@dataclass(frozen=True)
class Singletons:
    tags: list[Tag]  # all of them, frequent or not
    num_projects: int
    num_rows: int
    skipped: Mapping[str, list[Spelling]]  # what has no tag, by reason

    def frequent(self, min_count: int, exclude: tuple[str, ...], case_sensitive: bool) -> list[Tag]:
        """Rare tags first: they head few candidates, and have few projects to look in."""
        excluded: set[str] = set()
        if exclude:
            vocabulary = Vocabulary((tag.name for tag in self.tags), case_sensitive)
            excluded = vocabulary.match_any(exclude)
        tags = (tag for tag in self.tags if tag.num_projs >= min_count)
        kept = (tag for tag in tags if tag.name not in excluded)
        return sorted(kept, key=lambda tag: (tag.num_projs, tag.name))


class SingletonRepository:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @cached_property
    def spellings(self) -> list[Spelling]:
        """The distinct values of the tag column, with their counts."""
        return self._snapshot.count_spellings()

    def count(self, dictionary: Dictionary) -> Singletons:
        spellings = self.spellings
        tags, skipped = dictionary.look_up(spellings)
        merged = {n: tag for n, tag in enumerate(tags) if len(tag.spellings) > 1}
        for n, num_projs in self._snapshot.count_merged(merged).items():
            tags[n] = replace(tags[n], num_projs=num_projs)
        untagged = [spelling.text for alike in skipped.values() for spelling in alike]
        num_rows = sum(spelling.num_rows for spelling in spellings)
        return Singletons(tags, self._snapshot.count_projects(untagged), num_rows, skipped)

    def reserve_memory(self, budget: MemoryBudget) -> None:
        """Raise LimitError if the distinct spellings would not fit in --memory-limit."""
        engine = self._snapshot.engine
        if budget.limit_bytes is None:
            return
        (spelling,) = sa.select(self._snapshot.table.c.spelling).distinct().subquery().columns
        total_bits = sa.func.sum(sa.func.bit_length(engine.as_text(spelling)))
        ((spelling_count, bit_count),) = engine.fetch(sa.select(sa.func.count(), total_bits))
        text_bytes = int(bit_count or 0) // 8
        budget.reserve_bytes(
            spelling_count * _BYTES_PER_SPELLING + text_bytes * _BYTES_PER_TEXT_BYTE,
            f"{spelling_count:,} distinct tags",
            "check --tag-column and select fewer rows with --where",
        )
