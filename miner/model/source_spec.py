"""The part of a job's spec that says where the tags are, and how they are laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from miner.errors import InputError
from miner.model.options import Options, Role, option
from miner.model.time_zone import TimeZone
from miner.model.value_types import (
    Choice,
    ColumnList,
    ColumnName,
    Count,
    Flag,
    HeaderNames,
    Separator,
    Sql,
    SqlOrPath,
    Text,
    TextList,
    is_sql,
    parse_text_list,
)

DEFAULT_TABLE = "project_tags"
DEFAULT_TIME_ZONE = "UTC"
DEFAULT_BINS = 4
MAX_BINS = 10_000
LOOKUP_OPTIONS = ("tag_names", "tag_parents")


@dataclass(frozen=True)
class LookupFileSpec:
    """How to read the file of --tag-names or --tag-parents."""

    path: str
    columns: tuple[str, ...]  # the key and the value, or none
    sheet: str | None
    encoding: str | None


@dataclass(frozen=True, kw_only=True)
class GroupSpec(Options):
    """How tags are grouped under others, and rows into segments."""

    tag_parents: str | None = option(
        None,
        Role.ROWS,
        SqlOrPath(),
        "Give each project its tags' ancestors too, by this SELECT tag, parent, or by such a file.",
    )
    tag_parents_columns: tuple[str, ...] = option(
        (),
        Role.ROWS,
        HeaderNames(),
        "Take each tag and its parent from these two columns of the file of --tag-parents.",
    )
    tag_parents_sheet: str | None = option(
        None, Role.ROWS, Text("NAME"), "Read this sheet of the workbook of --tag-parents."
    )
    by: str | None = option(
        None,
        Role.ROWS,
        ColumnName(),
        "Also find the rules of each segment: the rows that have one value in this column.",
    )
    period: str | None = option(
        None,
        Role.ROWS,
        Choice("UNIT", ("day", "week", "month", "quarter", "year", "weekday")),
        "Group the dates of --by into each day, week, month, quarter, year or weekday.",
    )
    time_zone: str = option(
        DEFAULT_TIME_ZONE,
        Role.ROWS,
        TimeZone(),
        "Give UTC timestamps their --period in this time zone, such as Europe/Paris.",
    )

    def check(self) -> None:
        super().check()
        if self.period and not self.by:
            raise InputError("--period needs a column of dates. Name it with --by.")
        if self.time_zone != DEFAULT_TIME_ZONE and not self.period:
            raise InputError("--time-zone applies only to --period. Add that, or leave it out.")


@dataclass(frozen=True, kw_only=True)
class FileSpec(Options):
    """How a file becomes rows and columns."""

    names: tuple[str, ...] = option(
        (), Role.ROWS, HeaderNames(), "Name the columns of a file that has no header."
    )
    encoding: str | None = option(
        None, Role.THRESHOLD, Text("NAME"), "Read every file in this text encoding."
    )
    delimiter: str | None = option(
        None, Role.ROWS, Separator(), "Split each line of a text file into columns at this text."
    )
    sheet: str | None = option(None, Role.ROWS, Text("NAME"), "Read this sheet of a workbook.")
    fill_down: bool = option(
        False, Role.ROWS, Flag(), "Give a row with a blank project id the id above it."
    )


@dataclass(frozen=True, kw_only=True)
class SourceSpec(FileSpec, GroupSpec):
    table: str | None = option(
        None,
        Role.ROWS,
        Text("NAME"),
        f"Read this table or view. The default is {DEFAULT_TABLE}.",
    )
    where: str | None = option(
        None, Role.ROWS, Sql(), "Read only the rows that pass this condition."
    )
    query: str | None = option(
        None, Role.ROWS, Sql(), "Read the rows of this SELECT. A file is the table data."
    )
    max_project_size: int | None = option(
        None, Role.ROWS, Count(), "Leave projects with more than N tags out of the counts."
    )
    project_column: str | tuple[str, ...] | None = option(
        None,
        Role.ROWS,
        ColumnList("NAME"),
        "Take the projects from this column: a name, or a position from 1. Repeat it for a key.",
    )
    tag_column: str | tuple[str, ...] | None = option(
        None,
        Role.ROWS,
        ColumnList("NAME"),
        "Take the tags from this column, or from those that fit a pattern such as 'Tag *'."
        " It may be repeated.",
    )
    ignore: tuple[str, ...] = option((), Role.ROWS, TextList("A,B,…"), "Leave these columns out.")
    tag_separator: str | None = option(
        None, Role.ROWS, Separator(), "Split each cell of tags at this text."
    )
    tag_names: str | None = option(
        None,
        Role.ROWS,
        SqlOrPath(),
        "Take the tags for ids, and name them by this SELECT id, name, or by a file of those two.",
    )
    tag_names_columns: tuple[str, ...] = option(
        (),
        Role.ROWS,
        HeaderNames(),
        "Take each id and its name from these two columns of the file of --tag-names.",
    )
    tag_names_sheet: str | None = option(
        None, Role.ROWS, Text("NAME"), "Read this sheet of the workbook of --tag-names."
    )
    layout: str | None = option(
        None,
        Role.ROWS,
        Choice("SHAPE", ("long", "baskets", "matrix", "table")),
        "Read the rows as long (a project and a tag), baskets, matrix (a column for each tag) or"
        " table (each cell a tag column=value).",
    )
    bins: int | None = option(
        None,
        Role.ROWS,
        Count(minimum=2, maximum=MAX_BINS),
        f"With --layout table, cut numbers into N quantiles. The default is {DEFAULT_BINS}.",
    )
    present: tuple[str, ...] = option(
        (),
        Role.ROWS,
        TextList("WORD"),
        "With --layout matrix, only a cell with this word has the tag. It may be repeated.",
    )
    enable_row_security: bool = option(
        False,
        Role.THRESHOLD,
        Flag(),
        "Read only the rows that PostgreSQL's row-level security allows, instead of failing.",
    )

    @property
    def project_columns(self) -> tuple[str, ...]:
        return parse_text_list(self.project_column, "--project-column")

    @property
    def tag_columns(self) -> tuple[str, ...]:
        return parse_text_list(self.tag_column, "--tag-column")

    @property
    def has_columns_as_tags(self) -> bool:
        return self.layout in ("matrix", "table")

    def check(self) -> None:
        super().check()
        for name, layout in (("bins", "table"), ("present", "matrix")):
            if getattr(self, name) and self.layout != layout:
                raise InputError(f"--{name} needs --layout {layout}. Add that, or leave it out.")
        if self.delimiter and not set(self.delimiter).isdisjoint('"\r\n'):
            raise InputError(
                f"--delimiter cannot contain a quote or a line break; got {self.delimiter!r}."
            )
        if self.has_columns_as_tags:
            self.refuse(("tag_separator", "tag_names"), f"--layout {self.layout}")
        if self.query:
            self.refuse(("fill_down",), "--query, whose rows have no order")
        for option_name in LOOKUP_OPTIONS:
            self._check_lookup_options(option_name)

    def get_lookup_file(self, option_name: str) -> LookupFileSpec | None:
        """Return None unless the option, one of LOOKUP_OPTIONS, is set to a file."""
        path = getattr(self, option_name)
        if path is None or is_sql(path):
            return None
        return LookupFileSpec(
            path=path,
            columns=getattr(self, f"{option_name}_columns"),
            sheet=getattr(self, f"{option_name}_sheet"),
            encoding=self.encoding,
        )

    def _check_lookup_options(self, option_name: str) -> None:
        flag = "--" + option_name.replace("_", "-")
        for suffix in ("columns", "sheet"):
            if getattr(self, f"{option_name}_{suffix}") and not self.get_lookup_file(option_name):
                raise InputError(
                    f"{flag}-{suffix} needs a file in {flag}. Add one, or leave it out."
                )
        columns = getattr(self, f"{option_name}_columns")
        if columns and (len(columns) != 2 or not all(columns)):
            raise InputError(
                f"{flag}-columns takes two columns, such as 1,3; got {','.join(columns)!r}."
            )

    def refuse(self, names: Sequence[str], source: str) -> None:
        """An option that would be ignored is a mistake."""
        for each in self.options():
            if each.name in names and getattr(self, each.name):
                raise InputError(f"{each.flag} does not apply to {source}. Leave it out.")

    def in_database(self) -> Self:
        """With the table and the columns that a database is read by when none is named."""
        if self.query:
            return self
        if self.layout not in (None, "long"):
            return replace(self, table=self.table or DEFAULT_TABLE)
        return replace(
            self,
            table=self.table or DEFAULT_TABLE,
            project_column=self.project_column or "project_id",
            tag_column=self.tag_column or "tag_name",
        )
