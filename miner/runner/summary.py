"""What a run read and found."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from miner.model.spec import Spec
from miner.model.tags import Vocabulary, alphabetical
from miner.reports.causes import why_no_rules
from miner.repositories.apriori import Frequent
from miner.repositories.census import Census
from miner.rules.rule import Rule
from miner.rules.segment import Segment
from miner.runner.publication import Published
from miner.runner.support import FITTING
from miner.sources.base import Source

_FEW_IF_STATED = 20  # rules: someone who states a support has seen what it gives


@dataclass(frozen=True)
class Summary:
    run_id: int
    source: str
    reading: str  # how the source was read
    engine: str
    num_rows: int
    num_projects: int
    num_tags: int
    skipped: Mapping[str, int]  # rows, by reason
    merged: Mapping[str, tuple[str, ...]]  # the spellings of each tag that has several
    chosen_support: float | None  # by --min-support auto
    min_count: int
    itemsets_by_size: tuple[int, ...]  # singletons, pairs, triples, …
    larger_may_exist: bool
    num_rules: int
    num_suggestions: int
    num_covered: int  # the tags that are in a rule
    best_rules: tuple[Rule, ...]  # ten, by added value
    highlights: tuple[Rule, ...]  # the first ten
    segments: tuple[Segment, ...]  # of --by, in order
    num_shared: int  # projects that are in several segments
    notes: tuple[str, ...]
    seconds: float


def summarise(
    source: Source,
    census: Census,
    frequent: Frequent,
    published: Published,
    spec: Spec,
    notes: Iterable[str],
    started: float,
) -> Summary:
    chosen = spec.chosen_support(census.singletons.num_projects, frequent.min_count)
    return Summary(
        **vars(published),
        source=source.name,
        reading=census.rows.description,
        engine=census.snapshot.engine.name,
        num_rows=census.singletons.num_rows,
        num_projects=census.singletons.num_projects,
        num_tags=len(census.singletons.tags),
        skipped=census.skipped,
        merged=_merged(census),
        chosen_support=None if chosen is None else float(chosen),
        min_count=frequent.min_count,
        itemsets_by_size=tuple(len(layer.tags) for layer in frequent.lattice.layers),
        larger_may_exist=not frequent.is_complete,
        notes=(*notes, *_notes(census, frequent, published, spec)),
        seconds=time.perf_counter() - started,
    )


def _merged(census: Census) -> dict[str, tuple[str, ...]]:
    merged = [tag for tag in census.singletons.tags if len(tag.spellings) > 1]
    merged.sort(key=lambda tag: (-tag.num_projs, alphabetical(tag.name)))
    return {tag.name: tag.spellings for tag in merged}


def _notes(census: Census, frequent: Frequent, published: Published, spec: Spec) -> Iterator[str]:
    yield from census.notes
    counts = {tag.name: tag.num_projs for tag in census.mined.tags}
    tags, min_count = frequent.lattice.tags, frequent.min_count
    if counts and not published.num_rules:
        has_pairs = len(frequent.lattice.layers) > 1
        is_lone = sum(counts.values()) == census.singletons.num_projects
        is_lone &= census.rows.num_projects is None
        yield from why_no_rules(spec, min_count, counts, tags, has_pairs=has_pairs, is_lone=is_lone)
    few = _FEW_IF_STATED if spec.min_support or spec.min_count else FITTING.start
    can_fall = spec.min_support != "auto" and min_count > 2
    excluded = (
        Vocabulary(counts, spec.case_sensitive).match_any(spec.exclude) if spec.exclude else ()
    )
    if can_fall and 0 < published.num_rules < few and len(tags) + len(excluded) < len(counts):
        yield (
            f"The rules cover {published.num_covered:,} of {len(counts):,} tags. "
            "--min-support auto chooses a support that gives more."
        )
    if spec.exclude:
        known = Vocabulary(counts, spec.case_sensitive)
        for word in spec.exclude:
            if not known.matching(word):
                yield f"The source has no tag {word!r}.{known.offer(word)}"
