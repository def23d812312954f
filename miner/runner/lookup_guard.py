"""The shrink guard for lookup tables, whose loss leaves the source's own row count unchanged."""

from collections.abc import Mapping

from miner.errors import MinerError
from miner.model.spec import Spec
from miner.repositories.census import Census
from miner.store.job import Store
from miner.store.lookup_counts import read_lookup_counts, sum_singleton_counts

_DESCRIPTIONS = {
    "tag_names": "--tag-names names {:,} rows",
    "tag_parents": "--tag-parents gives the rows {:,} ancestors",
}


def count_lookup_rows(census: Census, spec: Spec) -> dict[str, int]:
    """Return the rows that each lookup of `spec` matched or added, by option name."""
    counts = {}
    if spec.tag_names:
        counts["tag_names"] = sum(tag.num_rows for tag in census.singletons.tags)
    if spec.tag_parents:
        ancestor_counts = {tag.name: len(tag.ancestors) for tag in census.mined.tags}
        counts["tag_parents"] = sum(
            tag.num_rows * ancestor_counts[tag.name] for tag in census.singletons.tags
        )
    return counts


def check_lookup_counts(store: Store, previous_run_id: int, counts: Mapping[str, int]) -> None:
    """Raise if any of `counts` is under half of that of the published run."""
    previous_counts = read_lookup_counts(store, previous_run_id)
    qualifier = ""
    if previous_counts is None:
        previous_counts = _estimate_previous_counts(store, counts)
        qualifier = " or more"
    for option_name, count in counts.items():
        previous_count = previous_counts.get(option_name, 0)
        if 2 * count < previous_count:
            raise MinerError(
                f"{_DESCRIPTIONS[option_name].format(count)}, under half of the "
                f"{previous_count:,}{qualifier} in the previous run. The previous results stay.\n"
                "Check the last import of that table or file, or add --allow-shrink."
            )


def _estimate_previous_counts(store: Store, counts: Mapping[str, int]) -> dict[str, int]:
    """Derive lower bounds from the published singletons, for a run that recorded no counts."""
    source_tag_count = sum_singleton_counts(store, has_spelling=True)
    return {
        # The count of a source tag that is also a parent includes its descendants' projects.
        "tag_names": source_tag_count - counts.get("tag_parents", 0),
        "tag_parents": sum_singleton_counts(store, has_spelling=False),
    }
