"""Tags for a project, projects for a tag, and a test of both."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from statistics import fmean
from typing import Any

from miner.api.records import Records
from miner.backends import Target
from miner.backends.sql import Row
from miner.errors import InputError
from miner.log import logger
from miner.model.quantities import Share, check_count, parse_limit, parse_share
from miner.model.source_spec import SourceSpec
from miner.model.spec import DEFAULT_STORE, ConfidenceSpec, CountSpec, EngineSpec, Spec
from miner.model.tags import Tags, Vocabulary, alphabetical, as_tags
from miner.model.value_types import parse_text
from miner.runner.recall import live_spec, source_of
from miner.runner.session import open_session
from miner.sources.choose import source_for
from miner.store.current import Current, open_results, tag_counts
from miner.store.job import Store
from miner.store.suggestions import (
    has_weights,
    own_tags,
    pair_counts,
    select_suggestions,
    weights_for,
    weights_from,
)
from miner.suggestions.suggestion import (
    SUGGESTION_COLUMNS,
    StoredSuggestion,
    Suggestion,
    Weight,
    for_draft,
)

MAX_SPLITS = 20


@dataclass(frozen=True)
class Accuracy:
    """Shares of the tested projects, as means over the splits."""

    ranking: str
    hit_rate_at_1: float
    hit_rate_at_5: float
    mrr: float  # the mean of 1 / the hidden tag's position, with 0 where it is not suggested
    coverage: float  # projects that got any suggestion

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Evaluation:
    source: str
    num_projects: int
    seeds: tuple[int, ...]
    num_tested: tuple[int, ...]  # projects with a hidden tag, for each seed
    rankings: Records[Accuracy]  # miner's, three baselines, and the fit on stored counts

    def _repr_html_(self) -> str:
        return self.rankings._repr_html_()


def suggest(
    tags: Tags = (),
    db: Target = DEFAULT_STORE,
    *,
    project: str | int | None = None,
    top: int | None = 5,
    job: str | None = None,
    source: object = None,
    **options: Any,
) -> Records[Suggestion]:
    """The tags to add to `tags`, best first; all of them if `top` is None.

    With `project`, its tags are read from `source`, by default the last run's.
    """
    words, spec = as_tags(tags), live_spec(options)
    top = None if top is None else parse_limit(top, "--top")
    if bool(words) == (project is not None):
        raise InputError("Give tags or --project, and not both.")
    if words and (source is not None or spec != Spec()):
        raise InputError("Options for reading a source apply to --project and --projects only.")
    project_id = None if project is None else str(project)
    if project_id is not None:
        words = _tags_of(project_id, db, job, source, spec)
    with open_results(db, job) as (store, current):
        known = Vocabulary(own_tags(store), current.case_sensitive)
        own = {tag for word in words if (tag := known.get(word))}
        if project_id is None:
            if not own:
                known.require(words, "the frequent tags")
            for word in (word for word in words if not known.get(word)):
                logger.warning(
                    "Ignored %r, which is not a frequent tag.%s", word, known.offer(word)
                )
        weights = _weights(store, current, lambda: weights_from(store, own), spec.memory_limit)
    found = (
        Suggestion(project_id, position, score, reason.rule(current.num_projects))
        for position, (score, reason) in enumerate(for_draft(weights, own)[:top], 1)
    )
    return Records(found, SUGGESTION_COLUMNS)


def suggest_projects(
    tag: str,
    db: Target = DEFAULT_STORE,
    *,
    top: int | None = 20,
    job: str | None = None,
    source: object = None,
    **options: Any,
) -> Records[Suggestion]:
    """The projects of `source`, by default the last run's, that lack `tag` and best deserve it."""
    from miner.repositories.census import take_census
    from miner.suggestions.memory import estimate_ranking_bytes, reserve_project_memory
    from miner.suggestions.projects import fetch_projects, match_stored_tags
    from miner.suggestions.scorer import best_projects

    spec = live_spec(options)
    top = None if top is None else parse_limit(top, "--top")
    with open_results(db, job) as (store, current):
        (name,) = Vocabulary(own_tags(store), current.case_sensitive).require(
            [parse_text(tag, "--projects")], "the frequent tags"
        )
        weights = _weights(store, current, lambda: weights_for(store, name), spec.memory_limit)
    weights = [each for each in weights if each.tag == name]
    names = {name}.union(*(each.antecedent for each in weights))
    with open_session(source_of(current.record, db, source, spec), spec) as session:
        census = take_census(
            session.source,
            session.engine,
            current.case_sensitive,
            keep_ids=True,
            memory_budget=session.memory_budget,
        )
        tags = match_stored_tags(census, names, current.case_sensitive)
        project_count = census.singletons.num_projects
        analysis_bytes = estimate_ranking_bytes(len(weights), project_count, top)
        reserve_project_memory(
            session.memory_budget, census.snapshot, tags, project_count, analysis_bytes
        )
        projects = fetch_projects(census.snapshot, tags, project_count)
        found = best_projects(weights, projects, top, current.num_projects)
    return Records(found, SUGGESTION_COLUMNS)


def read_suggestions(
    db: Target = DEFAULT_STORE, *, job: str | None = None, run_id: int | None = None
) -> Records[StoredSuggestion]:
    """What `mine(suggest=N)` stored, by project and position."""
    with open_results(db, job, run_id) as (store, _):
        columns = (field.name for field in fields(StoredSuggestion))
        return Records((StoredSuggestion(*row) for row in select_suggestions(store)), columns)


def evaluate(
    data: object = None,
    *,
    source: Target | None = None,
    holdout: Share = "20%",
    seed: int = 0,
    splits: int = 1,
    **options: Any,
) -> Evaluation:
    """Hide one tag in a share `holdout` of the projects, mine the rest, and try to find it.

    The splits take the seeds from `seed` up. The other arguments are those of `mine`.
    """
    from miner.repositories.census import take_census
    from miner.suggestions.memory import estimate_model_bytes, reserve_project_memory
    from miner.suggestions.projects import fetch_projects
    from miner.suggestions.trial import run_trial

    splits = check_count(splits, "--splits", maximum=MAX_SPLITS)
    seeds = tuple(range(check_count(seed, "--seed", least=0, maximum=None), seed + splits))
    spec = Spec.of(options, SourceSpec, CountSpec, ConfidenceSpec, EngineSpec)
    given, share = source_for(data, source, None, spec), parse_share(holdout, "--holdout")
    with open_session(given, spec) as session:
        census = take_census(
            given,
            session.engine,
            spec.case_sensitive,
            keep_ids=True,
            memory_budget=session.memory_budget,
        )
        tags = census.singletons.frequent(1, spec.exclude, spec.case_sensitive)
        tags.sort(key=lambda tag: alphabetical(tag.name))
        project_count = census.singletons.num_projects
        # A split's threshold is lower than that of the whole, and admits tags by chance.
        min_count = spec.threshold(int(project_count * (1 - share)))
        candidate_count = sum(tag.num_projs >= min_count for tag in tags)
        analysis_bytes = estimate_model_bytes(candidate_count, project_count, top=5)
        reserve_project_memory(
            session.memory_budget, census.snapshot, tags, project_count, analysis_bytes
        )
        projects = fetch_projects(census.snapshot, tags, project_count)
        outcomes = []
        for each in seeds:
            logger.info("Testing with seed %d", each)
            outcomes.append(run_trial(projects, spec, share, each))
    num_tested, figures = zip(*outcomes, strict=True)
    rankings = (
        Accuracy(name, *map(fmean, zip(*(split[name] for split in figures), strict=True)))
        for name in figures[0]
    )
    return Evaluation(
        given.name,
        census.singletons.num_projects,
        seeds,
        num_tested,
        Records(rankings, (field.name for field in fields(Accuracy))),
    )


def _weights(
    store: Store, current: Current, select: Callable[[], list[Row]], memory_limit: str | None
) -> list[Weight]:
    """The selected ones of those stored. If none is stored, all that the stored counts give."""
    if not (spec := current.record.spec).rules:
        raise InputError("The last run stored no rules. Run `miner mine` without --no-rules.")
    if has_weights(store):
        return list(map(Weight._make, select()))
    from miner.suggestions.weights import fit_counts

    pairs = pair_counts(store)
    if memory_limit:
        from miner.suggestions.memory import check_count_model_memory

        check_count_model_memory(memory_limit, len({tag for pair in pairs for tag in pair[:2]}))
    return fit_counts(tag_counts(store), pairs, current.num_projects, current.min_count, spec)


def _tags_of(
    project: str, db: Target, job: str | None, given: object, spec: Spec
) -> tuple[str, ...]:
    from miner.suggestions.lookup import tags_of

    with open_results(db, job) as (_, current):
        source = source_of(current.record, db, given, spec)
    with open_session(source, spec) as session:
        engine = None if session.database else session.engine
        tags = tags_of(project, source, engine, current.case_sensitive)
    if not tags:
        raise InputError(f"No project {project!r} has a tag in {source.name}. Check the id.")
    return tuple(tags)
