"""Find which tags go together, inside the database that holds them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from miner.errors import CancelledError, InputError, LimitError, LockedError, MinerError

if TYPE_CHECKING:
    from miner.api.changes import Diff, diff
    from miner.api.explanation import Explanation, explain
    from miner.api.health import Status, read_runs, status, status_of_jobs
    from miner.api.jobs import dry_run_job, grants, run
    from miner.api.loader import load
    from miner.api.migration import migrate, migration_sql
    from miner.api.page import Report, report
    from miner.api.records import Records
    from miner.api.related import RelatedTag, related
    from miner.api.results import iter_itemsets, iter_rules, read_current, read_itemsets, read_rules
    from miner.api.runs import Result, dry_run, mine
    from miner.api.segments import SegmentDiff, diff_segments, read_segments
    from miner.api.suggestions import (
        Evaluation,
        evaluate,
        read_suggestions,
        suggest,
        suggest_projects,
    )
    from miner.reports.change import Change
    from miner.rules.rule import FrequentItemset, Rule
    from miner.rules.segment import Segment, SegmentRule
    from miner.runner.summary import Summary
    from miner.suggestions.suggestion import Suggestion

# Imported on first use, so that `miner --help` does not wait for SQLAlchemy.
_EXPORTS = {
    "api.changes": ("Diff", "diff"),
    "api.explanation": ("Explanation", "explain"),
    "api.loader": ("load",),
    "api.migration": ("migrate", "migration_sql"),
    "api.runs": ("Result", "dry_run", "mine"),
    "api.health": ("Status", "read_runs", "status", "status_of_jobs"),
    "api.jobs": ("dry_run_job", "grants", "run"),
    "api.related": ("RelatedTag", "related"),
    "api.records": ("Records",),
    "api.page": ("Report", "report"),
    "api.results": ("iter_itemsets", "iter_rules", "read_current", "read_itemsets", "read_rules"),
    "api.segments": ("SegmentDiff", "diff_segments", "read_segments"),
    "api.suggestions": (
        "Evaluation",
        "evaluate",
        "read_suggestions",
        "suggest",
        "suggest_projects",
    ),
    "runner.summary": ("Summary",),
    "reports.change": ("Change",),
    "rules.rule": ("FrequentItemset", "Rule"),
    "rules.segment": ("Segment", "SegmentRule"),
    "suggestions.suggestion": ("Suggestion",),
}

__all__ = [
    "CancelledError",
    "Change",
    "Diff",
    "Evaluation",
    "Explanation",
    "FrequentItemset",
    "InputError",
    "LimitError",
    "LockedError",
    "MinerError",
    "Records",
    "RelatedTag",
    "Report",
    "Result",
    "Rule",
    "Segment",
    "SegmentDiff",
    "SegmentRule",
    "Status",
    "Suggestion",
    "Summary",
    "diff",
    "diff_segments",
    "dry_run",
    "dry_run_job",
    "evaluate",
    "explain",
    "grants",
    "iter_itemsets",
    "iter_rules",
    "load",
    "migrate",
    "migration_sql",
    "mine",
    "read_current",
    "read_itemsets",
    "read_rules",
    "read_runs",
    "read_segments",
    "read_suggestions",
    "related",
    "report",
    "run",
    "status",
    "status_of_jobs",
    "suggest",
    "suggest_projects",
]


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f"miner.{module}"), name)
    raise AttributeError(f"module 'miner' has no attribute {name!r}")
