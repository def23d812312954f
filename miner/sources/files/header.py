"""Find the table in the head of an input: the titles above it, its header and its width."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from miner.backends.values import MISSING_MARKS
from miner.errors import InputError
from miner.model.source_spec import SourceSpec
from miner.sources.files.cells import has_digit, is_flag, is_number, mostly, packing, repeats
from miner.sources.files.rows import Row, Rows
from miner.sources.roles.columns import matching, names_projects, names_tags, numbered

MAX_TITLE_ROWS = 20


@dataclass(frozen=True)
class Table:
    rows: Rows
    names: tuple[str, ...]  # blank for a column that has none
    header: Row | None
    body: list[Row]  # as far as the head goes
    num_titles: int = 0

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(name or f"column{at}" for at, name in enumerate(self.names, 1))

    @cached_property
    def columns(self) -> list[list[str]]:
        return _columns(self.body, len(self.names))

    @property
    def is_named(self) -> bool:
        return any(self.names) and not _is_counting([name for name in self.names if name])

    @property
    def is_regular(self) -> bool:
        lengths = Counter(len(row.cells) for row in self.body).values()
        return bool(self.rows.names) or max(lengths, default=0) >= 0.8 * len(self.body)


def find_table(rows: Rows, options: SourceSpec, expect_header: bool) -> Table:
    """With `expect_header`, the first row is the header unless it is plainly data."""
    head, names, given = rows.head, rows.names, options.names
    start, has_header = 0, False
    if not (names or rows.are_baskets):
        start, has_header = _find_start(head, options, expect_header and not given)
    header, body = head[start] if has_header else None, head[start + has_header :]
    if not names:
        # A row longer than the header is a fault to report, not a reason to widen the table.
        length = len(header.cells) if header else _commonest([len(row.cells) for row in body])
        width = max(row.extent for row in head[start:] if len(row.cells) <= length)
        if header is None and width < len(given) <= length:
            width = len(given)
        names = tuple(header.cell(at) if header else "" for at in range(width))
    # The tags of a matrix may be named without its id column.
    if len(given) == len(names) - 1 > 0 and not any(names):
        ids, *flags = _columns(body, len(names))
        given = ("",) * (mostly(is_flag, flags[-1]) and not mostly(is_flag, ids)) + given
    if given and len(given) != len(names):
        raise InputError(f"--names has {len(given)} names, and {rows.name} {len(names)} columns.")
    table = Table(rows, given or names, header, body, start)
    if header and not given and _has_subheader(table):
        return _join_subheader(table)
    if options.layout == "table" and header and _has_second_header(table):
        raise InputError(
            f"{rows.name}: line {body[0].line} looks like units or a second header. Remove it, or "
            "join it to the line above."
        )
    return table


def _has_subheader(table: Table) -> bool:
    """Return whether the first row has no ID and names the columns that the header leaves blank."""
    unnamed = [index for index, name in enumerate(table.names) if not name]
    has_id = [bool(row.cell(0)) for row in table.body]
    if not (unnamed and table.names[0] and len(has_id) > 2):
        return False
    return not has_id[0] and all(has_id[1:]) and all(map(table.body[0].cell, unnamed))


def _join_subheader(table: Table) -> Table:
    """Name each column of a question that spans several columns "question: choice"."""
    subheader, *body = table.body
    names = []
    question = ""
    for index, name in enumerate(table.names):
        question = name or question
        is_spanned = "" in table.names[index : index + 2]
        names.append(f"{question}: {subheader.cell(index)}" if is_spanned else name)
    title_count = table.num_titles + 1
    return replace(table, names=tuple(names), header=subheader, body=body, num_titles=title_count)


def _has_second_header(table: Table) -> bool:
    """Any row of a table would pass for a project, even one that is like no other."""
    if len(table.body) < 4 or (first := table.body[0]).filled == list(filter(None, table.names)):
        return False
    below = zip(first.cells, _columns(table.body[1:], len(table.names)), strict=False)
    cells = [(cell, column) for cell, column in below if cell and column]
    words = (
        column
        for cell, column in cells
        if cell.lower() not in MISSING_MARKS and not has_digit(cell)
    )
    is_over_numbers = any(all(map(is_number, column)) for column in words)
    names_the_rest = not all(table.names[1:]) and len(cells) == len(table.names)
    return (is_over_numbers or names_the_rest) and not any(cell in col for cell, col in cells)


def _find_start(head: list[Row], options: SourceSpec, expected: bool) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    # A title is no number, and does not start another row.
    firsts = Counter(cells[0] for cells in {tuple(row.cells) for row in head} if cells[0])
    top = head[:MAX_TITLE_ROWS]
    are_data = (is_number(row.cells[0]) or firsts[row.cells[0]] > 1 for row in top)
    last = next((at for at, is_data in enumerate(are_data) if is_data), len(top) - 1)
    lower = head[len(head) // 2 :]
    extent = _commonest([row.extent for row in lower])
    length = _commonest([len(row.cells) for row in lower])
    are_narrow = (
        (len(row.filled) == 1 and row.extent < extent) or len(row.cells) < min(extent, length)
        for row in top
    )
    start = next((at for at, is_narrow in enumerate(are_narrow) if not is_narrow), last)
    start = min(start, last, (len(head) - 1) // 2)

    given = options.names or (*options.project_columns, *options.tag_columns, *options.ignore)
    words = [word for name in given for word in name.split(",") if word.strip("*? 0123456789")]
    for at in (start, *range(len(top))):
        if words and all(matching(word, top[at].cells) for word in words):
            return at, True
    # Export details may be as wide as the table. Usual names or a blank row then mark its start.
    for at, row in enumerate(top[: last + 1]):
        is_usual = any(map(names_projects, row.cells)) and any(map(names_tags, row.cells))
        is_set_off = at > start and row.line > top[at - 1].last_line + 1 and row is not head[-1]
        if (is_usual or is_set_off) and _is_header(head[at:], False):
            return at, True
        starts_ids = at > 1 and has_digit(row.cells[0]) and not has_digit(top[at - 1].cells[0])
        if is_set_off and starts_ids:
            return at, False
    return start, _is_header(head[start:], expected)


def _is_header(rows: list[Row], expected: bool) -> bool:
    """A header is unlike the cells below it: usual names, or words above numbers or lists."""
    first = rows[0]
    body = [row for row in rows if row.cells != first.cells]
    if len(first.filled) == 1 and any(row.extent > first.extent for row in body):
        return False
    pairs = [pair for pair in zip(first.cells, _columns(body, first.extent)) if all(pair)]  # noqa: B905
    new = [(cell, column) for cell, column in pairs if cell not in column]
    for cell, column in new:
        # A number above 0 and 1 alone may be the third of three ids.
        is_name = not is_flag(cell) and (repeats(column) or not is_number(cell))
        if is_name and mostly(is_flag, column):
            return True
        is_word = not has_digit(cell) and (len(new) == len(pairs) or names_projects(cell))
        if (packing(column) and not packing([cell])) or (is_word and mostly(has_digit, column)):
            return True
    if all(map(is_number, first.filled)):
        below = [cell for _, column in pairs for cell in column]
        return _is_counting(first.filled) and mostly(lambda cell: not is_number(cell), below)
    usual = {cell for cell in first.filled if names_projects(cell) or names_tags(cell)}
    is_usual = usual and not any(map(has_digit, first.cells))
    if is_usual or any(map(names_tags, numbered(first.cells))):
        expected = expected or all(usual.isdisjoint(row.cells) for row in body)
    return expected and len(new) >= 0.75 * len(pairs)


def _columns(body: list[Row], width: int) -> list[list[str]]:
    """The filled cells of each."""
    return [[cell for row in body if (cell := row.cell(at))] for at in range(width)]


def _commonest(numbers: list[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number))


def _is_counting(names: list[str]) -> bool:
    """0, 1, 2…, as pandas calls columns that have no names."""
    return len(names) > 1 and names == list(map(str, range(len(names))))
