"""The tags of one project."""

import re

import sqlalchemy as sa

from miner.backends import Engine
from miner.backends.sql import Query, holds_integers
from miner.sources.base import Source
from miner.sources.lookup import open_lookup
from miner.sources.names import TAG_NAMES, build_dictionary
from miner.sources.table import TableSource


def tags_of(project: str, source: Source, engine: Engine | None, case_sensitive: bool) -> list[str]:
    """One project's tags as the open source has them now. A database is asked for these alone."""
    if project.encode(errors="replace").decode() != project:
        return []  # bytes that are not text can be no id, and no driver would send them
    names_lookup = open_lookup(TAG_NAMES, source)
    if names_lookup is not None:
        names_lookup.load()
    if engine:
        rows = source.rows(engine)
        cells = engine.fetch(_select_spellings(project, rows.query))
    else:
        assert isinstance(source, TableSource) and source.database
        plan = source.plan(source.database)
        with source.database.reading():
            cells = source.database.fetch(_select_spellings(project, plan.query))
    separator = source.options.tag_separator if source.kind == "database" else None
    pieces = (cell.split(separator) if separator else [cell] for (cell,) in cells if cell)
    spellings = [spelling for cell in pieces for spelling in cell]
    dictionary = build_dictionary(names_lookup, spellings, case_sensitive)
    return [name for spelling in spellings for name in dictionary.names_of(spelling)]


def _select_spellings(project_id: str, rows: Query) -> Query:
    """Return a query of the spellings of the project whose ID is spelled `project_id`."""
    project, spelling = rows.subquery().columns
    if not holds_integers(project):
        return sa.select(spelling).where(project == project_id)
    is_canonical = re.fullmatch(r"0|-?[1-9][0-9]{0,18}", project_id)
    if is_canonical and -(2**63) <= int(project_id) < 2**63:
        return sa.select(spelling).where(project == int(project_id))
    return sa.select(spelling).where(sa.false())
