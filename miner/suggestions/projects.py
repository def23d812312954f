"""The projects as a sparse matrix, and the products that count on it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import sqlalchemy as sa
from scipy import sparse

from miner.model.itemsets import Integers, Texts
from miner.model.tags import Vocabulary
from miner.repositories.census import Census
from miner.repositories.layouts.snapshot import Snapshot
from miner.sources.dictionary import Tag
from miner.suggestions.regression import Matrix
from miner.suggestions.weights import commonest_first

type Sparse = Any  # a `csr_array`


@dataclass(frozen=True)
class Projects:
    """A row for each project with any of the tags, by id as text: an order that engines share."""

    ids: Texts
    tags: list[str]
    matrix: Sparse
    num_projects: int  # with those that have no row

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.matrix.indices, minlength=len(self.tags))

    def only(self, rows: Integers, num_projects: int) -> Self:
        return replace(
            self, ids=self.ids[rows], matrix=self.matrix[rows], num_projects=num_projects
        )

    def with_tags(self, tags: list[str]) -> Self:
        places = {tag: place for place, tag in enumerate(self.tags)}
        return replace(self, tags=tags, matrix=self.matrix[:, [places[tag] for tag in tags]])

    def commonest(self, min_count: int, most: int | None = None) -> Self:
        counts = zip(self.tags, self.counts.tolist(), strict=True)
        return self.with_tags(commonest_first({t: n for t, n in counts if n >= min_count})[:most])


def fetch_projects(snapshot: Snapshot, tags: Sequence[Tag], num_projects: int) -> Projects:
    pieces = [np.empty((0, 2), int), *snapshot.iter_memberships(tags)]
    # Asked for counts, NumPy sorts, which is ten times as fast as its hashing.
    numbers, _ = np.unique(np.concatenate([piece[:, 1] for piece in pieces]), return_counts=True)
    name: Any = str
    if (known := snapshot.ids) is not None:
        engine = snapshot.engine
        name = dict(engine.fetch(sa.select(known.c.project, engine.as_text(known.c.id)))).get
    ids = list(map(name, numbers.tolist()))
    order = np.array(sorted(range(len(ids)), key=ids.__getitem__), int)
    rows = np.concatenate([np.searchsorted(numbers, p[:, 1]) for p in pieces], dtype=np.int32)
    columns = np.concatenate([piece[:, 0] for piece in pieces], dtype=np.int32)
    matrix = sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (len(ids), len(tags)))
    names = [tag.name for tag in tags]
    return Projects(np.array(ids, object)[order], names, matrix[order], num_projects)


def match_stored_tags(census: Census, names: Collection[str], case_sensitive: bool) -> list[Tag]:
    """Return the source's tag for each of a run's `names`, which may be respelled or absent."""
    stored = Vocabulary(names, case_sensitive)
    now = {stored.get(tag.name): tag for tag in census.singletons.tags}
    return [replace(now.get(name, Tag("", (), 0)), name=name) for name in sorted(names)]


def blocks(num_rows: int, width: int, cells: int = 2**21) -> Iterator[slice]:
    """Rows, so few at a time that a dense matrix of this width stays small."""
    step = max(1, cells // max(1, width))
    return (slice(start, start + step) for start in range(0, num_rows, step))


def having(matrix: Sparse, antecedents: Integers) -> Sparse:
    """Which projects have both tags of each antecedent. Every project has the tag -1."""
    has = np.zeros((matrix.shape[1] + 1, size := matrix.shape[0]), bool)
    has[matrix.nonzero()[::-1]] = has[-1] = True
    cells = np.flatnonzero(has[antecedents[:, 0]] & has[antecedents[:, 1]]).astype(np.int32)
    starts = np.searchsorted(cells, np.arange(len(antecedents) + 1, dtype=np.int32) * size)
    parts = np.ones(len(cells), np.float32), cells % size, starts.astype(np.int32)
    return sparse.csc_array(parts, (size, len(antecedents))).tocsr()


def hide(matrix: Sparse, draws: Integers) -> tuple[Sparse, Integers]:
    """The projects without one tag each, which their draws choose, and those tags."""
    shown, cells = matrix.sorted_indices(), matrix.indptr[:-1] + draws % np.diff(matrix.indptr)
    shown.data[cells], hidden = False, shown.indices[cells]
    shown.eliminate_zeros()
    return shown, hidden


def add_product(total: Matrix, left: Sparse, right: Sparse) -> None:
    """Add leftᵀ · right, by whichever kind of product is faster."""
    steps = np.diff(left.indptr).astype(float) @ np.diff(right.indptr)
    if 100 * steps > left.shape[0] * total.size:
        product = left.astype(float).toarray().T @ right.astype(float).toarray()
        np.add(total, product, out=total, casting="unsafe")
    else:
        cells = (left.T.tocsr().astype(total.dtype) @ right.astype(total.dtype)).tocoo()
        np.add.at(total.reshape(-1), cells.row * total.shape[1] + cells.col, cells.data)


def count_with(projects: Projects, antecedents: Integers) -> tuple[Integers, Integers]:
    """The projects of each antecedent with each tag, and of each antecedent alone."""
    counts = np.zeros((len(antecedents), len(projects.tags)), np.int32)
    sizes = np.zeros(len(antecedents), int)
    for block in blocks(len(projects.ids), max(counts.shape), 2**23):
        has = having(tags := projects.matrix[block], antecedents)
        add_product(counts, has, tags)
        sizes += np.bincount(has.indices, minlength=len(sizes))
    sizes[antecedents[:, 0] < 0] = projects.num_projects
    return counts, sizes
