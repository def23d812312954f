"""Give roles to the columns that the user left open, where only one reading is plausible."""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby

from miner.errors import InputError
from miner.model.source_spec import SourceSpec
from miner.sources.files.cells import has_digit, is_flag, is_number, mostly, packing, repeats
from miner.sources.files.header import Table
from miner.sources.files.profile import profile_column, rank_candidates
from miner.sources.files.rows import Row
from miner.sources.roles.columns import Roles, names_ids, names_projects, names_tags, numbered


class DoubtError(Exception):
    """What is unclear, for `advice` to ask."""


def find_roles(table: Table, options: SourceSpec, owner: str) -> Roles:
    roles = Roles.stated(table.labels, options, owner)
    unused = [at for at in roles.free if not (table.names[at] or table.columns[at])]
    roles = stated_roles = replace(roles, unused=unused)
    if (
        options.query
        and len(roles.free) == len(roles.names) - len(roles.ignored) == 2
        and not roles.layout
    ):
        return replace(
            roles, layout="long", projects=roles.free[:1], tags=roles.free[1:]
        )  # as in a database
    if not (roles.layout or roles.tags) and _is_matrix(table, roles):
        roles = replace(roles, layout="matrix")
    if roles.layout == "matrix" and not roles.projects:
        roles = replace(roles, projects=_matrix_ids(table, roles))
    if roles.layout in ("matrix", "table"):
        return roles.with_free_tags(owner)

    slots = [places for stem, places in numbered(table.names).items() if names_tags(stem)]
    if len(slots) == 1 and not roles.tags and roles.layout != "long":
        roles = replace(roles, layout="baskets", tags=[at for at in slots[0] if at in roles.free])
    elif not roles.tags and roles.layout != "baskets":
        roles = replace(roles, tags=_tag_column(table, roles))
    if roles.tags:
        projects = roles.projects or _project_column(table, roles, options)
        roles = replace(roles, layout=roles.layout or "long", projects=projects)
        if not (stated_roles.tags or options.tag_separator or options.layout):
            _validate_inferred_tags(table, roles, stated_roles, options)
        return roles
    if roles.layout != "baskets":
        if not table.body and names_ids(table.names[0]):
            raise InputError(f"{owner} is empty: it has a header but no rows.")
        if roles.layout or roles.projects or options.names or not looks_like_baskets(table):
            raise DoubtError("no column is named for tags, and the rows are not plainly baskets")
        _refuse_title(table)
    return replace(roles, layout="baskets")


def _validate_inferred_tags(
    table: Table, roles: Roles, stated_roles: Roles, options: SourceSpec
) -> None:
    """Refuse a usual name that gives each project one tag, if the data supports another reading."""
    [tag_index, *other_tags] = roles.tags
    if other_tags or packing(table.columns[tag_index]):
        return
    if all(repeats(table.columns[index]) for index in roles.projects):
        return
    for candidate in rank_candidates(table, stated_roles, options)[:1]:
        tag = candidate.tag
        is_other_column = tag.index != tag_index and tag.has_tag_name and candidate.is_supported
        if is_other_column or (tag.index == tag_index and tag.has_repeated_pieces):
            raise DoubtError(f"{table.labels[tag_index]!r} would give each project only one tag")


def id_columns(table: Table, among: list[int]) -> list[int]:
    return [at for at in among if names_ids(table.names[at]) and not names_tags(table.names[at])]


def find_row_ids(table: Table, indexes: list[int], separator: str | None) -> list[int]:
    """Return the ID columns, without lists ("Author(s) ID") or optional ones ("PubMed ID")."""
    ids = []
    for index in id_columns(table, indexes):
        profile = profile_column(table, index, separator)
        is_required = profile.filled_fraction > 0 and names_projects(table.names[index])
        if not profile.separator and (is_required or profile.filled_fraction == 1):
            ids.append(index)
    return ids


def _tag_column(table: Table, roles: Roles) -> list[int]:
    free = roles.free
    if table.rows.are_baskets and not (roles.layout or roles.projects or table.is_named):
        return []
    may_be_packed = table.is_named or len(free) < 3
    found = (
        [index for index in free if table.names[index].casefold() == "tag_name"]
        or [index for index in free if names_tags(table.names[index])]
        or [index for index in free if may_be_packed and packing(table.columns[index])]
    )
    if len(found) > 1:
        raise DoubtError(f"the tags may be {roles.called(found, ' or ')}")
    if found or len(free) + bool(roles.projects) > 2:
        return found
    # Of two columns, the second holds the tags if the first is plainly the project.
    others = [at for at in free if not names_projects(table.names[at])]
    is_said = roles.layout or roles.projects or (table.is_named and len(others) < 2)
    return (others or free)[-1:] if is_said or _are_pairs(table, free) else []


def _project_column(table: Table, roles: Roles, options: SourceSpec) -> list[int]:
    """A row with several tags needs none, and a number beside them may be a size or a weight."""
    free, [tag, *more] = roles.free, roles.tags
    is_split = more or options.tag_separator or packing(table.columns[tag])
    ids = id_columns(table, free)
    if is_split:
        # A column that counts a row's tag columns is a size, even if it is named like an ID.
        sizes = [str(sum(bool(row.cell(index)) for index in roles.tags)) for row in table.body]
        free = [i for i in free if table.columns[i] != sizes or (i in ids and not more)]
        ids = id_columns(table, free)
    if is_split and len(free) > 1:
        ids = find_row_ids(table, ids, options.tag_separator)
    for name in ["project_id", *["id"] * bool(is_split)]:
        ids = [at for at in ids if table.names[at].casefold() == name] or ids
    if len(ids) > 1:
        raise DoubtError(f"the project may be {roles.called(ids, ' or ')}")
    if not is_split:
        # An id that never repeats, beside other columns, is a join table's own key.
        if ids and (
            len(free) == 1
            or table.names[ids[0]].casefold() != "id"
            or repeats(table.columns[ids[0]])
        ):
            return ids
        if len(free) == 1 and (free[0] < tag or options.tag_column):
            return free
        raise DoubtError("no column plainly holds the project")
    if ids or len(free) != 1:
        return ids
    if free == [0] and not repeats(table.columns[0]):
        return free
    raise DoubtError(f"{roles.called(free)!r} is not plainly an id, and weights are not counted")


def _are_pairs(table: Table, free: list[int]) -> bool:
    """Is the first of two columns plainly the project, and not half of a pair of tags?"""
    if len(free) != 2 or not table.is_regular:
        return False
    ids, tags = (table.columns[at] for at in free)
    first, second = (mostly(is_number, each) + mostly(has_digit, each) for each in (ids, tags))
    if first > second or first == 0 < second:
        return first > second and (repeats(ids) or (first == 2 and repeats(tags)))
    if table.is_named:
        return repeats(ids) and (first > 0 or set(ids).isdisjoint(tags))
    # Both have digits, so their spelling or runs of one id must tell them apart.
    shapes, others = ({re.sub(r"\d+", "0", cell) for cell in each} for each in (ids, tags))
    is_grouped = 1 < len([*groupby(ids)]) == len(set(ids)) <= len(ids) / 2
    is_apart = shapes.isdisjoint(others) or (is_grouped and set(ids).isdisjoint(tags))
    return first > 0 and repeats(ids) and is_apart


def _is_matrix(table: Table, roles: Roles) -> bool:
    ids = roles.projects or _matrix_ids(table, roles)
    columns = [table.columns[at] for at in roles.free if at not in ids]
    is_long = any(
        names_tags(table.names[at])
        for at in (ids if len(roles.names) - len(roles.ignored) > 2 else roles.free)
    )
    # A few other values are faults in a matrix, to be named by their line.
    return (
        table.is_regular
        and not is_long
        and len(columns) > 1 + (table.rows.are_baskets and not table.is_named)
        and mostly(is_flag, [cell for column in columns for cell in column])
        and all(any(map(is_flag, column)) for column in columns if column)
    )


def _matrix_ids(table: Table, roles: Roles) -> list[int]:
    free = roles.free
    for at in free:
        name, column = table.names[at], table.columns[at]
        is_unique = len(set(column)) == len(table.body) > 1
        num_flags = sum(map(is_flag, column))
        is_odd = num_flags < len(column) if at == free[0] else not num_flags
        if names_ids(name) or (at == 0 and table.is_named and not name):
            if is_unique or is_odd:
                return [at]
        elif is_unique and is_odd and not roles.tags:
            if mostly(is_flag, [cell for n in free if n != at for cell in table.columns[n]]):
                return [at]
            if roles.layout and at == free[0] and len(column) > 4:
                raise DoubtError(f"{table.labels[at]!r} may hold ids or quantities")
    return []


def basket_header(table: Table, roles: Roles) -> Row | None:
    """Baskets have none, unless it names a role, counts its columns or names only the first."""
    first, *rest = table.rows.head
    if table.header and (roles.projects or roles.ignored or not table.is_named):
        return table.header
    [word, *more] = first.filled
    is_name = not more and (names_tags(word) or names_projects(word.rstrip("s")))
    is_text = not (table.rows.names or table.rows.are_baskets)
    return first if is_name and is_text and all(word not in row.cells for row in rest) else None


def starts_with_ids(body: list[Row]) -> bool:
    """Numbers or dates down the first column, and words after them."""
    rest = [cell for row in body for cell in row.cells[1:] if cell]
    is_numbered = len(body) > 1 and mostly(is_number, [row.cells[0] for row in body])
    return is_numbered and bool(rest) and not mostly(is_number, rest)


def looks_like_baskets(table: Table) -> bool:
    rows = table.rows
    head = rows.head if table.is_named or not table.header else table.body
    extents = {row.extent for row in head}
    if rows.are_baskets or (rows.names and table.is_named):
        return rows.are_baskets and not (extents == {2} and _are_pairs(table, [0, 1]))
    if extents == {2} or starts_with_ids(table.body):
        return False
    if extents == {1} or len(head) == 1 or not table.is_regular:
        return True
    # A rectangle. Its header, if it has one, is as wide as any row and unlike those below.
    first = (head[table.num_titles :] or head)[0]
    again = {cell for row in head if row is not first for cell in row.cells} & {*first.filled}
    if first.extent == max(extents) and 2 * len(again) < len(first.filled):
        return False
    if rows.separator == " " or len({len(row.cells) for row in head}) > 1 > table.num_titles:
        return True
    # In baskets a tag turns up in any position, once a row. In a table it keeps to its column.
    places = Counter(
        cell for cell, _ in {(c, at) for row in head for at, c in enumerate(row.cells)}
    )
    is_table = 4 * sum(repeats(row.filled) for row in head) > len(head) or (
        len(extents) == 1 and all(map(is_number, filter(None, places)))
    )
    return not is_table and any(places[row.cells[0]] > 1 for row in head if row.cells[0])


def _refuse_title(table: Table) -> None:
    """Baskets have no header to mark their start, so a title looks like one of them."""
    rows, others = table.rows, {cell for row in table.rows.head[1:] for cell in row.filled}
    if rows.names or rows.are_baskets or not others or basket_header(table, Roles(table.labels)):
        return
    first, *rest = rows.head
    gaps = [n for n, row in enumerate(rest) if row.line > rows.head[n].last_line + 1]
    is_padded = first.extent == 1 and len(first.cells) > 2 and table.is_regular
    is_title = (
        is_padded
        or (len(gaps) == 1 and gaps[0] < min(5, len(rest) - 1))
        or first.cells[0].startswith("# ")
    )
    is_word = all(map(is_number, others)) and not is_number(first.cells[0])
    if (is_title or is_word) and others.isdisjoint(first.cells):
        start = " ".join(first.filled)[:40]
        raise DoubtError(f"line {first.line}: {start!r} may be a title, to remove, or a basket")
