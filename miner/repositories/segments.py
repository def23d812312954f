"""Count every segment at once, with the same levels as the whole.

A tag in each segment is taken for a tag of its own, and each segment numbers its projects from
one. So a candidate stays within its segment, and its bits are as short as that segment is.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import sqlalchemy as sa

from miner.backends.sql import Query, integer
from miner.errors import LimitError
from miner.model.itemsets import Integers
from miner.model.spec import CountSpec
from miner.repositories.layouts.limits import Limits
from miner.repositories.layouts.memberships import Memberships
from miner.repositories.layouts.planner import Planner
from miner.repositories.layouts.read import take_derived_snapshot
from miner.repositories.layouts.snapshot import Snapshot, upload_tags
from miner.repositories.layouts.tally import Tally
from miner.repositories.named import count_itemsets
from miner.repositories.pairs import PairRepository
from miner.repositories.singletons import SingletonRepository
from miner.repositories.triples import TripleRepository
from miner.sources.dictionary import Dictionary, Tag
from miner.sources.segments import Segmented

_MOST_PAIRS_EACH = 5  # candidates, for each itemset that may be stored
_MIN_DENSE_SIZE = 256  # projects in the mean segment


class Places:
    """(project, segment, place): the projects of each segment, numbered within it."""

    def __init__(self, whole: Snapshot, source: Segmented, untagged: Sequence[str]) -> None:
        self.engine, self.rows = engine, rows = whole.engine, source.rows
        members = sa.select(rows.c.project, rows.c.segment).distinct()
        if untagged and not source.has_untagged:
            members = members.where(~whole.is_among(rows, untagged))
        project, segment = engine.in_order(members).subquery().columns
        place = sa.func.row_number(type_=sa.BigInteger).over(partition_by=segment, order_by=project)
        query = sa.select(project, segment, place.label("place"))
        self.table = table = engine.keep("places", query, ["project", "segment"])
        sizes = engine.fetch(sa.select(table.c.segment, sa.func.count()).group_by(table.c.segment))
        self.sizes: Integers = np.zeros(len(source.names), int)
        for number, size in sizes:
            self.sizes[number] = size
        # A tag fills the bitmaps of a large segment as well as it does those of the whole.
        has_large_segments = int(self.sizes.sum()) >= _MIN_DENSE_SIZE * len(sizes)
        self.is_dense = whole.has_bitmaps and has_large_segments

    def count_shared(self) -> int:
        """The projects that are in several segments."""
        project = self.table.c.project
        shared = sa.select(project).group_by(project).having(sa.func.count() > 1).subquery()
        return int(self.engine.scalar(sa.select(sa.func.count()).select_from(shared)))


class SegmentRepository:
    """An itemset is a row of places in `tags`.

    With `all_rows`, a project brings its tags from every segment into each of its own.
    """

    def __init__(self, places: Places, tags: Sequence[Tag], *, all_rows: bool = False) -> None:
        self._engine, self._tags = engine, _ = places.engine, tags
        self._sizes = places.sizes
        rows, own = places.rows, places.table
        known = upload_tags(engine, rows.c.spelling, dict(enumerate(tags)))
        tagged = rows.join(known, known.c.spelling == rows.c.spelling)
        project, tag = rows.c.project, known.c.tag
        if all_rows:
            once = engine.in_order(sa.select(project, tag).select_from(tagged).distinct())
            table = engine.keep("tagged", once)
            joined = table.join(own, own.c.project == table.c.project)
            tag = table.c.tag
        else:
            joined = tagged.join(
                own, (own.c.project == project) & (own.c.segment == rows.c.segment)
            )
        number = sa.type_coerce(own.c.segment * integer(len(tags)) + tag, sa.BigInteger)
        query = sa.select(own.c.place.label("project"), number.label("spelling"))
        stacked = engine.in_order(query.select_from(joined))
        self._snapshot = take_derived_snapshot(engine, stacked, is_dense=places.is_dense)

    @cached_property
    def _stacked(self) -> dict[int, Tag]:
        """Each tag of each segment, by its number."""
        found = SingletonRepository(self._snapshot).count(Dictionary(case_sensitive=True)).tags
        places, width = {tag.name: n for n, tag in enumerate(self._tags)}, len(self._tags)
        stacked = {}
        for tag in found:
            n = int(tag.name) % width
            above = (places[name] for name in self._tags[n].ancestors if name in places)
            ancestors = frozenset(str(int(tag.name) - n + each) for each in above)
            stacked[int(tag.name)] = replace(
                tag, ancestors=ancestors, segment=int(tag.name) // width
            )
        return stacked

    def frequent(self, least: Integers, spec: CountSpec) -> Iterator[tuple[Integers, ...]]:
        """For each size: the segment, the tags and the count of whatever has its least count."""
        engine, width, lowest = self._engine, len(self._tags), int(least.min())
        keyed = ((n // width, tag) for n, tag in self._stacked.items())
        # Segments with one threshold stay together, and each has its rarest tags first.
        chosen = sorted(
            ((least[s], s, tag) for s, tag in keyed if tag.num_projs >= least[s]),
            key=lambda each: (*each[:2], each[2].num_projs, each[2].name),
        )
        tags = [tag for *_, tag in chosen]
        memberships = Memberships(self._snapshot, tags, int(self._sizes.sum()))
        tally = Tally(memberships, _Limits(spec, tags, int(least.max())), spec.max_size)
        planner, held = Planner(memberships, spec.max_size), self._held([n for n, *_ in chosen])
        pairs, triples = PairRepository(engine, lowest), TripleRepository(engine, lowest)

        partner_counts = _count_partners([segment for _, segment, _ in chosen], spec)
        if any(partner_counts) and tally.admits_pairs(planner.count_pair_occurrences):
            layout = planner.choose_for_pairs(partner_counts)
            level = tally.add(held(pairs.select_frequent(layout)))
            while tally.admits_more(level):
                layout = planner.choose_for_next(level)
                level = tally.add(held(triples.select_frequent(level, layout)))

        lattice = tally.lattice()
        numbers = np.array(list(map(int, lattice.tags)))
        for layer in lattice.layers:
            segments, itemsets = np.divmod(np.sort(numbers[layer.tags]), width)
            yield segments[:, 0], itemsets, layer.num_projs

    def _held(self, least: Sequence[int]) -> Callable[[Query], Query]:
        """Holds a level to the least count of its first tag, which rises from tag to tag."""
        ends = [*(n for n, (a, b) in enumerate(pairwise(least)) if a != b), len(least) - 1]

        def held(level: Query) -> Query:
            first, *_, num_projs, _ = level.selected_columns
            first = self._engine.selected(first) if isinstance(first, sa.Label) else first
            count = sa.case(*((first <= integer(n), integer(least[n])) for n in ends))
            assert isinstance(num_projs, sa.Label)
            return level.having(self._engine.selected(num_projs) >= count)

        return held

    def count(self, itemsets: Sequence[tuple[int, Sequence[int]]]) -> list[int]:
        """The projects of each (segment, itemset), frequent or not."""
        counts, width, asked = [0] * len(itemsets), len(self._tags), {}
        for place, (segment, itemset) in enumerate(itemsets):
            tags = [tag for n in itemset if (tag := self._stacked.get(segment * width + n))]
            if len(itemset) == len(tags) == 1:
                counts[place] = tags[0].num_projs
            elif len(itemset) == len(tags):
                asked[place] = tags
        found = count_itemsets(self._snapshot, int(self._sizes.sum()), list(asked.values()))
        for place, count in zip(asked, found, strict=True):
            counts[place] = count
        return counts


def _count_partners(segments: Sequence[int], spec: CountSpec) -> list[int]:
    """Given the segment of each tag, return how many later tags are in the same one."""
    last_tag_ids = {segment: tag_id for tag_id, segment in enumerate(segments)}
    counts = [last_tag_ids[segment] - tag_id for tag_id, segment in enumerate(segments)]
    if sum(counts) > _MOST_PAIRS_EACH * spec.max_itemsets:
        raise LimitError("The segments have too many candidate pairs.")
    return counts


class _Limits(Limits):
    def check_pairs(self, count_occurrences: Callable[[], int]) -> None:
        """`_count_partners` has checked the few that there are."""
