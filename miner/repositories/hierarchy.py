"""A project has its tags' ancestors too."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from miner.model.tags import identity
from miner.repositories.layouts.snapshot import Snapshot
from miner.sources.dictionary import Tag
from miner.sources.parents import Hierarchy


def with_ancestors(
    snapshot: Snapshot, tags: Sequence[Tag], hierarchy: Hierarchy, case_sensitive: bool
) -> list[Tag]:
    """An ancestor is a tag that has the spellings of all the tags below it."""
    own = {identity(tag.name, case_sensitive): tag for tag in tags}
    names = {**hierarchy.names, **{key: tag.name for key, tag in own.items()}}
    parts: dict[str, list[Tag]] = defaultdict(list)
    for key, tag in own.items():
        for each in (key, *hierarchy.ancestors.get(key, ())):
            parts[each].append(tag)
    found = [
        Tag(
            names[key],
            tuple(sorted({spelling for tag in below for spelling in tag.spellings})),
            below[0].num_projs,
            sum(tag.num_rows for tag in below),
            frozenset(names[each] for each in hierarchy.ancestors.get(key, ())),
        )
        for key, below in parts.items()
    ]
    merged = {n: found[n] for n, below in enumerate(parts.values()) if len(below) > 1}
    for n, num_projs in snapshot.count_merged(merged).items():
        found[n] = replace(found[n], num_projs=num_projs)
    return found
