"""Profile the columns of a table's head, and rank the (project, tag) pairs by that profile."""

import math
import re
from dataclasses import dataclass
from itertools import groupby

from miner.model.source_spec import SourceSpec
from miner.sources.files.cells import has_digit, is_number, mostly, packing, repeats
from miner.sources.files.header import Table
from miner.sources.roles.columns import Roles, names_ids, suggests_tags

_MAX_PROJECT_CANDIDATES = 3
_MAX_MEAN_RUN_LENGTH = 100  # longer runs come from sorting by an attribute
_MIN_SAMPLE_ROWS = 10  # in fewer rows, tags need not repeat
_DATE_OR_DECIMAL = re.compile(r"[-+]?\d+[.,]\d*[1-9]0*|\d+[-/.:]\d+[-/.:].*")


@dataclass(frozen=True)
class ColumnProfile:
    index: int
    cells: list[str]  # one for each row, including blanks
    distinct_count: int
    filled_fraction: float
    has_id_name: bool
    has_tag_name: bool
    is_numeric: bool
    is_date_or_decimal: bool
    has_runs: bool  # its values repeat, in adjacent rows
    separator: str | None
    has_repeated_pieces: bool  # different cells share pieces when split at `separator`
    is_list: bool


@dataclass(frozen=True)
class Candidate:
    """A reading of two columns. If `project` is None, each cell of `tag` is a list of tags."""

    project: ColumnProfile | None
    tag: ColumnProfile
    is_supported: bool  # the data has the shape that this reading needs

    @property
    def has_usual_name(self) -> bool:
        return self.tag.has_tag_name or (self.project is not None and self.project.has_id_name)


def profile_column(table: Table, index: int, separator: str | None = None) -> ColumnProfile:
    """`separator` is the value of --tag-separator, which replaces the usual separators."""
    name = table.names[index]
    values = table.columns[index]
    distinct_values = set(values)
    repeat_count = len(values) - len(distinct_values)
    adjacent_repeat_count = len(values) - len(list(groupby(values)))
    is_packed = packing(values) is not None
    is_numeric = mostly(is_number, values)
    has_tag_name = suggests_tags(name)

    separators = [] if is_packed else [separator] if separator else ["|", ";", ","]
    counts = {text: sum(text in value for value in values) for text in separators}
    separator = next((text for text in separators if counts[text] > 0.2 * len(values)), None)
    pieces = [piece.strip() for value in distinct_values for piece in value.split(separator)]
    pieces = list(filter(None, pieces)) if separator else []
    # Commas need more evidence, because a few pieces of "surname, first name" repeat too.
    max_distinct_fraction = 0.8 if separator == "," and not has_tag_name else 1
    has_repeated_pieces = len(set(pieces)) < max_distinct_fraction * len(pieces)
    is_delimited = has_repeated_pieces or (has_tag_name and separator not in (None, ","))
    return ColumnProfile(
        index=index,
        cells=[row.cell(index) for row in table.body],
        distinct_count=len(distinct_values),
        filled_fraction=len(values) / max(len(table.body), 1),
        has_id_name=names_ids(name) and not (has_tag_name or separator),
        has_tag_name=has_tag_name,
        is_numeric=is_numeric,
        is_date_or_decimal=mostly(_DATE_OR_DECIMAL.fullmatch, values),
        has_runs=adjacent_repeat_count >= 0.9 * repeat_count > 0,
        separator=separator,
        has_repeated_pieces=has_repeated_pieces,
        is_list=is_packed or (is_delimited and (has_tag_name or not is_numeric)),
    )


def rank_candidates(table: Table, roles: Roles, options: SourceSpec) -> list[Candidate]:
    """Return the readings that agree with the stated `roles`, the most plausible first."""
    indexes = [index for index in roles.free if table.columns[index]]
    projects = [profile_column(table, index) for index in roles.projects[:1] or indexes]
    projects.sort(key=_get_project_rank, reverse=True)
    candidates = []
    for index in roles.tags[:1] or indexes:
        tag = profile_column(table, index, options.tag_separator)
        if tag.is_list or len(roles.tags) > 1 or (tag.separator and options.tag_separator):
            candidates.append(Candidate(None, tag, is_supported=True))
        for project in projects[:_MAX_PROJECT_CANDIDATES]:
            if project.index != index:
                candidates.append(Candidate(project, tag, _is_long_layout(project, tag)))
    # The sort is stable, so ties go to the leftmost tag column.
    return sorted(candidates, key=_get_candidate_rank, reverse=True)


def _is_long_layout(project: ColumnProfile, tag: ColumnProfile) -> bool:
    """Return whether the tag varies within projects and repeats across them."""
    rows = [row for row in zip(project.cells, tag.cells, strict=True) if all(row)]
    pairs = set(rows)
    # Two words, such as yes and no, form runs by chance.
    is_key = project.distinct_count > (1 if mostly(has_digit, project.cells) else 2)
    has_short_runs = project.has_runs and len(rows) <= _MAX_MEAN_RUN_LENGTH * project.distinct_count
    return (
        (project.has_id_name or (is_key and has_short_runs))
        and (tag.has_tag_name or tag.has_id_name or not tag.is_numeric)
        and len(pairs) >= 0.6 * len(rows)
        and repeats([project_id for project_id, _ in pairs])
        and (repeats([tag_name for _, tag_name in pairs]) or len(tag.cells) < _MIN_SAMPLE_ROWS)
    )


def _get_project_rank(project: ColumnProfile) -> tuple[int, ...]:
    return (
        project.filled_fraction >= 0.9 and project.distinct_count > 1,
        project.has_runs or (project.has_id_name and repeats(project.cells)),
        project.has_id_name,
        not (project.is_date_or_decimal or project.has_tag_name),
        project.has_runs,
        project.distinct_count,  # an order is finer than its customer or its day
    )


def _get_candidate_rank(candidate: Candidate) -> tuple[int, ...]:
    project = candidate.project
    tag = candidate.tag
    tag_rank = (candidate.is_supported, tag.has_tag_name, tag.filled_fraction >= 0.5)
    if project:
        # A product is finer than its category. Its code and its name tie, within a quarter.
        granularity = round(math.log(tag.distinct_count or 1, 1.25))
        project_rank = (2 * project.has_id_name, *_get_project_rank(project))
        return (*tag_rank, *project_rank, repeats(list(filter(None, tag.cells))), granularity)
    if tag.separator != "," or any(re.search(r",\S", cell) for cell in tag.cells):
        return (*tag_rank, 3)
    # A comma and a space may be punctuation, as in product names, above all in a minority of cells.
    return (*tag_rank, 2 * sum("," in cell for cell in tag.cells) >= len(tag.cells))
