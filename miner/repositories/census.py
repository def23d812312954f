"""Read a source into an engine and identify its tags."""

from dataclasses import dataclass, replace

from miner.backends import Engine
from miner.errors import InputError, LimitError, MinerError
from miner.log import logger
from miner.model.memory import MemoryBudget
from miner.model.tags import MAX_TAG_LENGTH
from miner.repositories.hierarchy import with_ancestors
from miner.repositories.layouts.read import take_snapshot
from miner.repositories.layouts.snapshot import Snapshot
from miner.repositories.project_sizes import (
    exclude_from_segments,
    exclude_from_snapshot,
    measure_projects,
    measure_segmented_projects,
)
from miner.repositories.singletons import SingletonRepository, Singletons
from miner.sources.base import Source, SourceRows
from miner.sources.dates import normalize_dates
from miner.sources.dictionary import ODD, TOO_LONG, UNNAMED, exceeds_invalid_row_tolerance
from miner.sources.names import build_dictionary
from miner.sources.parents import Hierarchy, build_hierarchy
from miner.sources.segments import Segmented, find_segments, whole_of
from miner.sources.source_lookups import SourceLookups, load_lookups

_SPLIT = "Check --tag-column, or split the cell with --tag-separator."
_PICK = "Check --tag-column, or pick the tags out as text with --query."


@dataclass(frozen=True)
class Census:
    rows: SourceRows
    snapshot: Snapshot
    singletons: Singletons
    notes: tuple[str, ...]  # the source's own, and where its odd rows are
    mined: Singletons  # the source's tags, and any ancestors of those
    segmented: Segmented | None

    @property
    def skipped(self) -> dict[str, int]:
        """The rows that count for nothing, by reason."""
        reasons = dict(self.rows.skipped)
        for reason, spellings in sorted(self.singletons.skipped.items()):
            reasons[reason] = reasons.get(reason, 0) + sum(each.num_rows for each in spellings)
        repeats = sum(tag.num_rows - tag.num_projs for tag in self.singletons.tags)
        reasons["repeated in a project"] = repeats
        return {reason: count for reason, count in reasons.items() if count}


def read_ahead(source: Source) -> SourceLookups:
    """Start a server's scan before DuckDB is opened. Pass the result to `take_census`."""
    lookups = load_lookups(source)
    source.read_ahead()
    return lookups


def take_census(
    source: Source,
    engine: Engine,
    case_sensitive: bool,
    *,
    keep_ids: bool = False,
    allow_empty: bool = False,
    lookups: SourceLookups | None = None,
    memory_budget: MemoryBudget | None = None,
) -> Census:
    logger.info("Reading %s", source.name)
    if lookups is None:
        lookups = load_lookups(source)
    rows, segmented = source.rows(engine), None
    rows = replace(rows, description=rows.description + lookups.describe_files())
    if source.options.period:
        rows = normalize_dates(engine, rows, source.options)
    if source.options.by:
        rows, segmented = whole_of(rows), find_segments(engine, rows, source.options)
    snapshot = take_snapshot(engine, rows, keep_ids=keep_ids)
    repository = SingletonRepository(snapshot)
    if memory_budget is not None:
        repository.reserve_memory(memory_budget)
    tag_ids = [spelling.text for spelling in repository.spellings]
    singletons = repository.count(build_dictionary(lookups.names, tag_ids, case_sensitive))
    if rows.num_projects is not None:
        singletons = replace(singletons, num_projects=rows.num_projects)
    # A table may be right again tomorrow; a file will not.
    is_table = source.kind == "database"
    if not is_table and (long := singletons.skipped.get(TOO_LONG)):
        raise LimitError(
            f"The tag that starts {long[0].text[:40]!r} is longer than {MAX_TAG_LENGTH} "
            f"characters. {_SPLIT}"
        )
    notes = (*rows.notes, *_odd_rows(source, snapshot, singletons))
    if unnamed := singletons.skipped.get(UNNAMED):
        commonest = min(unnamed, key=lambda each: (-each.num_rows, each.text)).text
        notes += (f"Tag ids that --tag-names lacks: {len(unnamed):,}, such as {commonest!r}.",)
    if not singletons.tags and not allow_empty:
        failure = MinerError if is_table else InputError
        if unnamed:
            raise failure(f"{notes[-1]} Check that it lists the ids first, and then the names.")
        raise failure(f"{source.name} has no tags. Check the source, its columns and any --where.")
    census = Census(rows, snapshot, singletons, notes, singletons, segmented)
    if source.options.max_project_size and singletons.tags:
        census = _exclude_large_projects(census, source.options.max_project_size)
    if lookups.parents is not None:
        hierarchy = build_hierarchy(lookups.parents, census.singletons.tags, case_sensitive)
        census = _add_ancestors(census, hierarchy, case_sensitive)
    return census


def _exclude_large_projects(census: Census, max_size: int) -> Census:
    """Return the census of the projects with up to `max_size` distinct tags."""
    engine = census.snapshot.engine
    singletons = census.singletons
    sizes = measure_projects(census.snapshot, singletons.tags)
    histogram = sizes.count_by_size()
    excluded_count = sum(count for size, count in histogram.items() if size > max_size)
    if not excluded_count:
        return census
    if min(histogram) > max_size:
        raise InputError(
            f"--max-project-size {max_size} leaves no tags: the smallest project has "
            f"{min(histogram):,}. Raise it, or leave it out."
        )

    snapshot = exclude_from_snapshot(census.snapshot, sizes.find_larger(max_size))
    snapshot.count_projects([each.text for group in singletons.skipped.values() for each in group])
    tags = []
    for tag_id, count in sorted(snapshot.count_merged(dict(enumerate(singletons.tags))).items()):
        tag = singletons.tags[tag_id]
        # Only some forms of snapshot know which project a repeated row is in.
        repeat_count = tag.num_rows - tag.num_projs
        tags.append(replace(tag, num_projs=count, num_rows=count + repeat_count))
    remaining = replace(
        singletons, tags=tags, num_projects=singletons.num_projects - excluded_count
    )

    segmented = census.segmented
    if segmented:
        # Its projects are the source's own IDs, which the snapshot may have replaced.
        sizes = measure_segmented_projects(engine, segmented, singletons.tags, by_segment=False)
        segmented = exclude_from_segments(engine, segmented, sizes.find_larger(max_size))

    row_count = sum(tag.num_rows for tag in singletons.tags) - sum(tag.num_rows for tag in tags)
    subject = "project" if excluded_count == 1 else "projects"
    reason = f"in {excluded_count:,} {subject} over --max-project-size {max_size}"
    rows = replace(census.rows, skipped={**census.rows.skipped, reason: row_count})
    return Census(rows, snapshot, remaining, census.notes, remaining, segmented)


def _add_ancestors(census: Census, hierarchy: Hierarchy, case_sensitive: bool) -> Census:
    singletons = census.singletons
    notes = census.notes + hierarchy.notes
    tags = with_ancestors(census.snapshot, singletons.tags, hierarchy, case_sensitive)
    if tags and not any(tag.ancestors for tag in tags):
        notes += ("No tag has a parent. --tag-parents lists a tag's name, then its parent's.",)
    added = f"; ancestors added by --tag-parents: {len(tags) - len(singletons.tags):,}"
    rows = replace(
        census.rows,
        skipped={**census.rows.skipped, **hierarchy.skipped},
        description=census.rows.description + added,
    )
    return replace(census, rows=rows, notes=notes, mined=replace(singletons, tags=tags))


def _odd_rows(source: Source, snapshot: Snapshot, singletons: Singletons) -> list[str]:
    """A sentence on each kind of odd row. Too many of them mean a wrong column."""
    notes, num_odd = [], 0
    for reason in ODD:
        if spellings := singletons.skipped.get(reason):
            num_odd += (count := sum(each.num_rows for each in spellings))
            projects = snapshot.find_example_ids([each.text for each in spellings])
            named = ", ".join(repr(project[:40]) for project in projects)
            where = f", as in project{'s' * (len(projects) > 1)} {named}" if projects else ""
            notes.append(f"{count:,} {'row has' if count == 1 else 'rows have'} {reason}{where}.")
    is_many = exceeds_invalid_row_tolerance(num_odd, singletons.num_rows)
    if is_many or (num_odd and not singletons.tags):
        fix = _SPLIT if TOO_LONG in singletons.skipped else _PICK
        raise LimitError(
            f"Too many rows of {source.name} cannot be counted. {' '.join(notes)} {fix} "
            "Or leave those rows out with --where."
        )
    return notes
