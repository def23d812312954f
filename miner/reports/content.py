"""All that the page shows, as plain values for its scripts."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from miner.model.tags import Vocabulary, alphabetical
from miner.reports.causes import why_no_rules
from miner.reports.comparison import DECIDING, choose_runs, compare
from miner.reports.options import ChangeFilter
from miner.reports.rule_content import Places, chosen_rules, has_highlights, rule_columns
from miner.reports.segment_content import segment_content
from miner.rules.filters import RuleFilter
from miner.rules.rule import Rule
from miner.store.current import Current, tag_counts
from miner.store.history import kept_runs
from miner.store.itemsets import count_results
from miner.store.job import Store
from miner.store.related import select_related

_TIME = "%Y-%m-%d %H:%M UTC"
_RELATED = 8  # of each kind, for each tag


def page_content(
    store: Store,
    current: Current,
    title: str | None,
    top: int,
    since: int | None,
    wanted: ChangeFilter,
) -> dict[str, Any]:
    counts, places = tag_counts(store), Places()
    places.of(sorted(counts, key=alphabetical))
    rules = chosen_rules(store, current, RuleFilter(), top)
    return {
        "title": title or "Which tags go together",
        "run": _run(store, current, counts, rules),
        "changes": _changes(store, current, since, wanted, places),
        "rules": rule_columns(rules, places),
        "related": _related(store, places) if current.record.spec.related else None,
        "segments": segment_content(store, current, top, places),
        "tags": [(tag, counts.get(tag)) for tag in places],  # last, as the others add some
    }


def _run(
    store: Store, current: Current, counts: Mapping[str, int], rules: Sequence[Rule]
) -> dict[str, Any]:
    origin = current.record.origin
    num_itemsets, num_rules = count_results(store)
    return {
        "id": current.run_id,
        "finished": f"{current.finished_at:{_TIME}}",
        # The page is passed around, so it holds no host, account, folder or SQL.
        "source": origin.label if origin else "",
        "settings": current.record.stated(*DECIDING, with_sql=False),
        "noRules": None if rules else _no_rules(current, counts, num_itemsets),
        "hasHighlights": not rules or has_highlights(rules),
        "numProjects": current.num_projects,
        "minCount": current.min_count,
        "numItemsets": num_itemsets,
        "numRules": num_rules,
    }


def _no_rules(current: Current, counts: Mapping[str, int], num_itemsets: int) -> str:
    spec, has_pairs = current.record.spec, num_itemsets > len(counts)
    is_lone = not has_pairs and 0 < current.num_projects == current.num_rows
    causes = why_no_rules(
        spec, current.min_count, counts, counts, has_pairs=has_pairs, is_lone=is_lone
    )
    unasked = [] if spec.rules else ["Mine again without --no-rules."]
    return " ".join(["This run has no rules.", *unasked, *causes])


def _related(store: Store, places: Places) -> dict[str, dict[str, list[int]]]:
    """From a tag's place to the places of each kind, the best first."""
    related: dict[str, dict[str, list[int]]] = {}
    for tag, other, kind, *_ in select_related(store, None, _RELATED):
        related.setdefault(str(places[tag]), {}).setdefault(kind, []).append(places[other])
    return related


def _changes(
    store: Store, current: Current, since: int | None, wanted: ChangeFilter, places: Places
) -> dict[str, Any]:
    kept, spec = kept_runs(store), current.record.spec
    if not spec.rules:
        return {"missing": "This run stored no rules, so there is nothing to compare."}
    if since is None and spec.keep_runs == 0:
        return {"missing": "With --keep-runs 0, no run is kept to compare with."}
    if since is None and len(kept) < 2:
        return {"missing": "No earlier run’s rules are kept to compare with."}
    runs = choose_runs(kept, since, current.run_id)
    found = compare(store, current, *runs, wanted, with_sql=False)
    frequent = Vocabulary(places, current.case_sensitive)

    @cache
    def respelled(side: tuple[str, ...]) -> list[int]:
        """A vanished rule's tags in today's spelling, so that the filter finds them."""
        return places.of(frequent.get(tag) or tag for tag in side)

    return {
        "since": {
            "id": found.earlier.run_id,
            "finished": f"{found.earlier.finished_at:{_TIME}}",
            "numProjects": found.earlier.num_projects,
            "numRules": found.earlier.num_rules,
        },
        "counts": found.counts,
        "borderline": found.borderline,
        "minChange": found.min_change,
        "notes": found.notes,
        "rows": [
            (
                change.kind,
                respelled(change.rule.antecedent),
                respelled(change.rule.consequent),
                change.before and change.before.counts,
                change.after and change.after.counts,
                change.is_borderline,
                change.remark,
            )
            for change in found.changes
        ],
    }
