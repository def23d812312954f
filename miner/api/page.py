"""Write the report."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from miner.backends import Target
from miner.model.quantities import Share, check_count, parse_limit
from miner.model.spec import DEFAULT_STORE
from miner.model.value_types import check_flag, parse_text
from miner.reports.content import page_content
from miner.reports.destination import check_destination, save
from miner.reports.options import MARGIN, MIN_CHANGE, PAGE_CHANGES, PAGE_RULES, change_filter
from miner.reports.page import chart_library, render
from miner.store.current import open_results


@dataclass(frozen=True)
class Report:
    path: Path
    run_id: int
    num_rules: int  # in the run
    num_shown: int  # in the page


def report(
    output: str | PathLike[str] = "report.html",
    *,
    db: Target = DEFAULT_STORE,
    job: str | None = None,
    title: str | None = None,
    top: int = PAGE_RULES,
    since: int | None = None,
    min_change: Share = MIN_CHANGE,
    margin: Share = MARGIN,
    force: bool = False,
) -> Report:
    """Write the stored results as one page that works offline.

    It holds up to `top` rules, and the changes since the run `since`, by default the one
    before. `min_change` and `margin` are those of `diff`. An existing `output` that is not a
    report is replaced only with `force`.
    """
    path = Path(output)
    check_destination(path, db, force=check_flag(force, "--force"))
    page, content = _page(db, job, None, title, top, since, min_change, margin)
    save(path, page.encode())
    run = content["run"]
    return Report(path, run["id"], run["numRules"], len(content["rules"]["both"]))


def report_html(
    db: Target = DEFAULT_STORE,
    *,
    job: str | None = None,
    run_id: int | None = None,
    title: str | None = None,
    top: int = PAGE_RULES,
    since: int | None = None,
    min_change: Share = MIN_CHANGE,
    margin: Share = MARGIN,
) -> str:
    """The page that `report` writes. With `run_id`, it fails if a later run has replaced that."""
    return _page(db, job, run_id, title, top, since, min_change, margin)[0]


def _page(
    db: Target,
    job: str | None,
    run_id: int | None,
    title: str | None,
    top: int,
    since: int | None,
    min_change: Share,
    margin: Share,
) -> tuple[str, dict[str, Any]]:
    top = parse_limit(top, "--top")
    title = parse_text(title, "--title") if title else None
    since = None if since is None else check_count(since, "--since", least=0)
    wanted = change_filter(min_change, margin, top=max(top, PAGE_CHANGES))
    library = chart_library()
    with open_results(db, job, run_id) as (store, current):
        content = page_content(store, current, title, top, since, wanted)
    return render(content, library), content
