"""Mine a source."""

# inspect.signature would otherwise evaluate the names that only a type checker imports.
from __future__ import annotations

from dataclasses import dataclass, field, replace
from html import escape
from typing import TYPE_CHECKING, Any

from miner.api.records import Records
from miner.backends import Target
from miner.model.record import Record
from miner.model.spec import Spec
from miner.rules.rule import RULE_COLUMNS, FrequentItemset, Rule
from miner.runner.pipeline import run
from miner.runner.preview import Preview, preview
from miner.sources.choose import source_for

if TYPE_CHECKING:
    from miner.runner.summary import Summary
    from miner.suggestions.suggestion import StoredSuggestion


@dataclass(frozen=True)
class Page:
    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        allowed = 'sandbox="allow-scripts allow-downloads" style="width:100%;height:900px;border:0"'
        return f'<iframe title="Report" {allowed} srcdoc="{escape(self.html)}"></iframe>'


@dataclass(frozen=True)
class Result:
    """A finished run. Pass `db` and `job` to any function that reads results."""

    summary: Summary
    db: Target = field(repr=False)  # a URL may hold a password
    job: str | None = None

    def rules(self, **filters: Any) -> Records[Rule]:
        from miner.api.results import read_rules

        return read_rules(self.db, job=self.job, run_id=self.summary.run_id, **filters)

    def itemsets(self, **filters: Any) -> Records[FrequentItemset]:
        from miner.api.results import read_itemsets

        return read_itemsets(self.db, job=self.job, run_id=self.summary.run_id, **filters)

    def suggestions(self) -> Records[StoredSuggestion]:
        """What `suggest=N` stored."""
        from miner.api.suggestions import read_suggestions

        return read_suggestions(self.db, job=self.job, run_id=self.summary.run_id)

    def report(self, **options: Any) -> Page:
        """The report, which a notebook shows inline. It takes the options of `miner.report`."""
        from miner.api.page import report_html

        return Page(report_html(self.db, job=self.job, run_id=self.summary.run_id, **options))

    def _repr_html_(self) -> str:
        found = self.summary
        best = Records(found.highlights or found.best_rules, RULE_COLUMNS)._repr_html_()
        title = "Highlights" if found.highlights else "No highlights. The best by added value"
        return (
            f"<p>{found.num_projects:,} projects, {sum(found.itemsets_by_size):,} itemsets, "
            f"{found.num_rules:,} rules. {title}:</p>{best}"
        )


def mine(
    data: object = None,
    *,
    db: Target | None = None,
    source: Target | None = None,
    job: str | None = None,
    **options: Any,
) -> Result:
    """Count frequent itemsets, generate rules, and publish both to `db`.

    `data` is a path, a frame, a list of baskets, or a SQLAlchemy engine. Without it the tags
    are read from the database `source`, or else from `db`. Without `db` the results stay in
    memory. A named `job` has tables of its own. The other keywords are the options of `miner mine`.
    """
    spec = Spec.of(options)
    given = source_for(data, source, db, spec)
    if db is None:  # there will be no later run to compare with
        from miner.backends.sqlite.connection import memory_store

        spec, db = replace(spec, keep_runs=0), memory_store()
    return Result(run(given, db, job, Record(given.origin, spec)), db, job)


def dry_run(
    data: object = None,
    *,
    db: Target | None = None,
    source: Target | None = None,
    job: str | None = None,
    **options: Any,
) -> Preview:
    """Check what `mine` would need, and tell what it would read and replace. Nothing is written.

    It takes the arguments of `mine`, and raises what `mine` would.
    """
    spec = Spec.of(options)
    given = source_for(data, source, db, spec)
    return preview(given, db, job, Record(given.origin, spec))
