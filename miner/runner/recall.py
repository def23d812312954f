"""The published run's source, to be read again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from miner.backends import Target, url_of
from miner.backends.urls import shown, with_options
from miner.errors import InputError
from miner.model.record import Record
from miner.model.secrets import is_masked
from miner.model.source_spec import DEFAULT_TIME_ZONE, SourceSpec
from miner.model.spec import EngineSpec, Spec
from miner.sources.base import Source
from miner.sources.choose import source_for
from miner.sources.table import TableSource


def live_spec(keywords: Mapping[str, Any]) -> Spec:
    """The options of a question that may need the source."""
    return Spec.of(keywords, SourceSpec, EngineSpec)


def source_of(
    run: Record | None, db: Target, given: object, spec: Spec, *, in_segments: bool = False
) -> Source:
    """`given`, or else what the run read; with the run's options under those of `spec`."""
    source = _as_read(run, db, given, spec)
    options = source.options
    # --period stays, because it skips the rows with an invalid date.
    if options.by and not (in_segments or options.period):
        source.options = replace(options, by=None, ignore=(*options.ignore, options.by))
    return source


def _as_read(run: Record | None, db: Target, given: object, spec: Spec) -> Source:
    if run is None or (origin := run.origin) is None:
        return source_for(given, None, db, spec)
    if given is None:
        if origin.kind == "data":
            raise InputError(
                f"This needs the source, and the last run read {origin.location}. "
                "Give it again with --source."
            )
        # Only the store's own URL comes with a password.
        given = db if origin.location == shown(url_of(db)) else origin.location
    source = source_for(given, None, db, spec)
    is_same = source.location == origin.location
    if is_same and isinstance(source, TableSource) and origin.connection is not None:
        given = with_options(source.target, origin.connection, alone=given is db)
    is_alike = is_same or (
        source.kind == origin.kind == "database"
        or (origin.kind == "data" and source.kind != "database")
    )
    options = spec.given(SourceSpec)
    if is_alike and not (spec.table or spec.query):
        # The run's period was that of its own column.
        recorded = (
            replace(run.spec, period=None, time_zone=DEFAULT_TIME_ZONE) if spec.by else run.spec
        )
        options = _unmasked(recorded, options, run.digests) | options
    return source_for(given, None, db, SourceSpec(**options))


def _unmasked(
    recorded: Spec, stated: Mapping[str, Any], digests: Mapping[str, str]
) -> dict[str, Any]:
    options = recorded.given(SourceSpec)
    for each in SourceSpec.options():
        is_needed = each.name in options and each.name not in stated
        if (
            is_needed
            and each.value_type.is_sensitive
            and (each.key in digests or is_masked(options[each.name]))
        ):
            raise InputError(
                f"The last run's {each.flag} held a secret, which was not stored. Give "
                f"{each.flag} again."
            )
    return options
