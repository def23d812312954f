"""--tag-parents: the ancestors of each tag."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from miner.backends.engine import NOT_UTF8
from miner.errors import InputError, LimitError
from miner.model.tags import MAX_TAG_LENGTH, identity, tidy
from miner.sources.dictionary import Tag, exceeds_invalid_row_tolerance
from miner.sources.lookup import Lookup, LookupRows
from miner.sources.lookup_definition import LookupDefinition

TAG_PARENTS = LookupDefinition(
    "tag_parents",
    key_noun="tags",
    value_noun="parents",
    value_header="parent[ _]?(id|name|tag)?|category|group",
    reversed_header=r"parent\w*,(child|tag|name|item|product)\w*",
    bytes_per_row=4000,
)

# Summed over all tags. A chain of n tags has n² / 2 ancestors.
_MAX_ANCESTOR_COUNT = 5_000_000
# Of --memory-limit, for each (spelling, ancestor) pair, in Python and in the engine together.
_BYTES_PER_ANCESTOR = 1000

_SELF_PARENT = "a tag that is its own parent"
_LONG_PARENT = f"a parent over {MAX_TAG_LENGTH} characters"
_UNDECODABLE_PARENT = "a parent that is not UTF-8"


@dataclass(frozen=True)
class ParentGraph:
    """The valid rows of the lookup. Tags are keyed by identity."""

    parents: Mapping[str, set[str]]
    names: Mapping[str, str]  # of the parents, each in its first spelling by code point
    topological_order: Sequence[str]  # parents before their children
    skipped: Mapping[str, int]  # invalid rows, by reason
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Hierarchy:
    """The part of a ParentGraph that the source's tags reach."""

    ancestors: Mapping[str, frozenset[str]]
    names: Mapping[str, str]
    skipped: Mapping[str, int] = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)


def build_hierarchy(lookup: Lookup, tags: Sequence[Tag], case_sensitive: bool) -> Hierarchy:
    """Return the ancestors of `tags`, which were read since `lookup.load()`."""
    spelling_counts = {identity(tag.name, case_sensitive): len(tag.spellings) for tag in tags}

    def derive_hierarchy(rows: LookupRows) -> Hierarchy:
        graph = build_parent_graph(rows, case_sensitive)
        ancestors = _compute_ancestors(graph, spelling_counts, lookup.memory_limit)
        parent_keys = {parent for key in ancestors for parent in graph.parents[key]}
        names = {key: graph.names[key] for key in parent_keys}
        return Hierarchy(ancestors, names, graph.skipped, graph.notes)

    return lookup.resolve(derive_hierarchy)


def build_parent_graph(rows: LookupRows, case_sensitive: bool) -> ParentGraph:
    """Validate `rows`. Raise for a cycle, or for more invalid rows than the tolerance."""
    parents: dict[str, set[str]] = defaultdict(set)
    names: dict[str, str] = {}
    invalid_counts = Counter[str]()
    examples: dict[str, str] = {}
    for tag, parent, row_count in sorted(rows):
        tag_key = identity(tag, case_sensitive)
        parent_key = identity(parent, case_sensitive)
        if not (tag_key and parent_key):  # a root may be listed with no parent
            continue
        parent_name = tidy(parent)
        if reason := _find_invalid_reason(tag_key, parent_key, parent_name):
            invalid_counts[reason] += row_count
            examples.setdefault(reason, tidy(tag)[:40])
            continue
        parents[tag_key].add(parent_key)
        names[parent_key] = min(parent_name, names.get(parent_key, parent_name))

    notes = tuple(
        f"Rows of --tag-parents with {reason}: {row_count:,}, such as that of {examples[reason]!r}."
        for reason, row_count in invalid_counts.items()
    )
    is_excessive = exceeds_invalid_row_tolerance(invalid_counts.total(), sum(rows.row_counts))
    if is_excessive or (invalid_counts and not parents):
        raise LimitError(
            f"Too many rows of --tag-parents are invalid. {' '.join(notes)} Check that it lists "
            "a tag and then its parent, or leave those rows out."
        )
    skipped = {f"{reason}, in --tag-parents": count for reason, count in invalid_counts.items()}
    return ParentGraph(dict(parents), names, _sort_topologically(parents, names), skipped, notes)


def _find_invalid_reason(tag_key: str, parent_key: str, parent_name: str) -> str | None:
    if parent_name == NOT_UTF8:
        return _UNDECODABLE_PARENT
    if len(parent_name) > MAX_TAG_LENGTH:
        return _LONG_PARENT
    if tag_key == parent_key:
        return _SELF_PARENT
    return None


def _sort_topologically(parents: Mapping[str, set[str]], names: Mapping[str, str]) -> list[str]:
    sorter = TopologicalSorter({key: sorted(parent_keys) for key, parent_keys in parents.items()})
    try:
        return list(sorter.static_order())
    except CycleError as error:
        cycle = " -> ".join(repr(names[key]) for key in reversed(error.args[1]))
        raise InputError(f"--tag-parents has a cycle: {cycle}. Remove one of its rows.") from None


def _compute_ancestors(
    graph: ParentGraph, spelling_counts: Mapping[str, int], memory_limit: int | None
) -> dict[str, frozenset[str]]:
    """Return the transitive closure for the tags in `spelling_counts` and their ancestors."""
    reachable = _find_reachable_tags(graph, spelling_counts)
    ancestors: dict[str, frozenset[str]] = {}
    ancestor_count = 0
    pair_count = 0
    for key in graph.topological_order:
        if key not in reachable or key not in graph.parents:
            continue
        inherited = (ancestors.get(parent, ()) for parent in graph.parents[key])
        ancestors[key] = frozenset(graph.parents[key]).union(*inherited)
        ancestor_count += len(ancestors[key])
        pair_count += len(ancestors[key]) * spelling_counts.get(key, 1)
        if ancestor_count > _MAX_ANCESTOR_COUNT:
            raise LimitError(
                f"--tag-parents gives its tags over {_MAX_ANCESTOR_COUNT:,} ancestors in all, "
                "which is the limit. List fewer tags, or fewer levels."
            )
        if memory_limit is not None and pair_count * _BYTES_PER_ANCESTOR > memory_limit:
            raise LimitError(
                f"--tag-parents gives its tags over {memory_limit // _BYTES_PER_ANCESTOR:,} "
                "ancestors in all, which is the most that fit in --memory-limit. Raise "
                "--memory-limit to 1GB for each million, or list fewer tags or levels."
            )
    return ancestors


def _find_reachable_tags(graph: ParentGraph, keys: Iterable[str]) -> set[str]:
    reachable = set(keys)
    for key in reversed(graph.topological_order):
        if key in reachable:
            reachable.update(graph.parents.get(key, ()))
    return reachable
