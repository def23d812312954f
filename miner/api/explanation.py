"""How two sets of tags go together, frequent or not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from miner.backends import Target, url_of
from miner.backends.urls import is_missing_file
from miner.errors import InputError
from miner.model.default_source import is_explicit_source
from miner.model.source_spec import SourceSpec
from miner.model.spec import DEFAULT_STORE, Spec
from miner.model.tags import Tags, Vocabulary, as_tags
from miner.model.value_types import check_flag
from miner.rules.rule import Rule
from miner.rules.segment import SegmentRule
from miner.runner.recall import live_spec, source_of
from miner.runner.session import open_session
from miner.store.access import NoResultsError
from miner.store.current import Current, frequent_tags, open_results
from miner.store.itemsets import read_count
from miner.store.job import Store
from miner.store.segments import in_each_segment


@dataclass(frozen=True)
class Explanation:
    forward: Rule  # X → Y
    backward: Rule  # Y → X
    is_live: bool  # counted in the source just now, not taken from the stored run
    source: str
    segments: tuple[SegmentRule, ...] = ()  # X → Y in each, if they were asked for


def explain(
    x: Tags,
    y: Tags,
    db: Target = DEFAULT_STORE,
    *,
    job: str | None = None,
    source: object = None,
    segments: bool = False,
    **options: Any,
) -> Explanation:
    """Support, and confidence and added value both ways.

    A side is a list of tags, or text: one tag, or several joined with commas. The tags are
    counted in `source` if it is given, and else in the last run's source if their counts are not
    stored, with the options for reading and counting that `mine` takes. With `segments`, X → Y is
    also given for each segment.
    """
    segments = check_flag(segments, "--segments")
    spec, current = live_spec(options), None
    if source is None or not is_missing_file(url_of(db)):
        try:
            with open_results(db, job) as (store, current):
                # A source, or an option for reading, asks about other rows than the stored run's.
                is_live = is_explicit_source(source) or spec.given(SourceSpec)
                if not is_live and (stored := _stored(x, y, store, current)):
                    rule = stored.forward
                    each = segments and in_each_segment(store, rule.antecedent, rule.consequent)
                    if each or not segments:
                        return replace(stored, segments=tuple(each or ()))
        except NoResultsError:
            if source is None:
                raise
    return _live(x, y, current, db, source, spec, segments)


def _stored(x: Tags, y: Tags, store: Store, current: Current) -> Explanation | None:
    known = frequent_tags(store, current)
    if not all(known.get(word) for side in (x, y) for word in _words(side, known)):
        return None
    left, right = _sides(x, y, known)
    counts = [read_count(store, tags) for tags in (left + right, left, right)]
    found = [count for count in counts if count is not None]
    if len(found) < len(counts):
        return None
    return _explained(left, right, [*found, current.num_projects], False, current.source)


def _live(
    x: Tags,
    y: Tags,
    current: Current | None,
    db: Target,
    given: object,
    spec: Spec,
    in_segments: bool,
) -> Explanation:
    # Imported here: most questions are answered from the store.
    from miner.repositories.census import take_census
    from miner.repositories.named import count_itemsets
    from miner.runner.segments import count_rule

    source = source_of(
        current.record if current else None, db, given, spec, in_segments=in_segments
    )
    if in_segments and not source.options.by:
        raise InputError("The last run has no segments. Name their column with --by.")
    case_sensitive = bool(current and current.case_sensitive)
    with open_session(source, spec) as session:
        read = take_census(
            source, session.engine, case_sensitive, memory_budget=session.memory_budget
        )
        tags = {tag.name: tag for tag in read.mined.tags}
        left, right = _sides(x, y, Vocabulary(tags, case_sensitive))
        sides = [[tags[name] for name in names] for names in (left + right, left, right)]
        counts = count_itemsets(read.snapshot, read.singletons.num_projects, sides)
        found = _explained(left, right, [*counts, read.singletons.num_projects], True, source.name)
        return replace(found, segments=count_rule(read, *sides[1:])) if in_segments else found


def _words(side: Tags, known: Vocabulary) -> Sequence[str]:
    """Commas separate tags, unless the whole text is one."""
    return side.split(",") if isinstance(side, str) and not known.get(side) else as_tags(side)


def _sides(x: Tags, y: Tags, known: Vocabulary) -> tuple[tuple[str, ...], tuple[str, ...]]:
    left, right = (known.require(_words(side, known), "the source's tags") for side in (x, y))
    if not left or not right or set(left) & set(right):
        raise InputError("Give at least one tag for each side, and no tag for both.")
    return left, right


def _explained(
    left: tuple[str, ...], right: tuple[str, ...], counts: list[int], is_live: bool, source: str
) -> Explanation:
    xy, x, y, n = counts
    for tags, count in ((left, x), (right, y)):
        if not count:
            raise InputError(f"No project has all of {', '.join(tags)}. Give fewer tags a side.")
    return Explanation(
        Rule(left, right, xy, x, y, n), Rule(right, left, xy, y, x, n), is_live, source
    )
