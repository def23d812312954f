"""The tags that are related to one."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from miner.api.records import Records
from miner.backends import Target
from miner.model.default_source import is_explicit_source
from miner.model.quantities import parse_limit
from miner.model.source_spec import SourceSpec
from miner.model.spec import DEFAULT_STORE
from miner.model.tags import Vocabulary
from miner.model.value_types import parse_text
from miner.runner.recall import live_spec, source_of
from miner.runner.session import open_session
from miner.store.current import open_results
from miner.store.related import select_related
from miner.store.suggestions import own_tags

KINDS = "together", "broader", "narrower", "alike"
DEFAULT_TOP = 5


@dataclass(frozen=True, slots=True)
class RelatedTag:
    """A row of `tag_related`."""

    tag: str
    other: str
    kind: str
    position: int
    score: float
    num_projs: int
    tag_projs: int
    other_projs: int

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


RELATED_COLUMNS = tuple(field.name for field in fields(RelatedTag))


def related(
    tag: str,
    db: Target = DEFAULT_STORE,
    *,
    top: int | None = None,
    job: str | None = None,
    source: object = None,
    **options: Any,
) -> Records[RelatedTag]:
    """Up to `top` tags of each kind: by default as many as the run stored, or else five.

    They are counted in `source` if it is given, and else in the run's own if it stored too few.
    """
    spec = live_spec(options)
    with open_results(db, job) as (store, current):
        num_stored = current.record.spec.related or 0
        top = num_stored or DEFAULT_TOP if top is None else parse_limit(top, "--top")
        names = own_tags(store)
        (name,) = Vocabulary(names, current.case_sensitive).require(
            [parse_text(tag, "TAG")], "the frequent tags"
        )
        is_stored = top <= num_stored and not (is_explicit_source(source) or spec.given(SourceSpec))
        rows = select_related(store, name, top) if is_stored else []
    if not is_stored:
        from miner.repositories.census import take_census
        from miner.suggestions.memory import estimate_related_bytes, reserve_project_memory
        from miner.suggestions.projects import fetch_projects, match_stored_tags
        from miner.suggestions.related import check_size, relate

        check_size(len(names))
        with open_session(source_of(current.record, db, source, spec), spec) as session:
            census = take_census(
                session.source,
                session.engine,
                current.case_sensitive,
                memory_budget=session.memory_budget,
            )
            tags = match_stored_tags(census, names, current.case_sensitive)
            project_count = census.singletons.num_projects
            analysis_bytes = estimate_related_bytes(len(tags), 1, top)
            reserve_project_memory(
                session.memory_budget, census.snapshot, tags, project_count, analysis_bytes
            )
            rows = list(relate(fetch_projects(census.snapshot, tags, project_count), [name], top))
    found = (RelatedTag(*row) for row in rows)
    return Records(sorted(found, key=lambda r: (KINDS.index(r.kind), r.position)), RELATED_COLUMNS)
