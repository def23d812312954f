"""Four ways in which tags are related, from the exact count of every pair."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from miner.backends.sql import Row
from miner.errors import LimitError
from miner.model.itemsets import Integers
from miner.model.tags import alphabetical
from miner.rules.significance import fisher_p
from miner.suggestions.projects import Projects, blocks
from miner.suggestions.regression import Matrix

MAX_TAGS = 20_000
MAX_CONTEXT_TAGS = 2_500
_ALPHA, _NEARLY = 0.05, 0.8


def check_size(num_tags: int) -> None:
    if num_tags > MAX_TAGS:
        raise LimitError(
            f"Tags are related among up to {MAX_TAGS:,} frequent ones, and there are "
            f"{num_tags:,}. Mine with a higher --min-support."
        )


def relate(projects: Projects, wanted: Sequence[str], top: int) -> Iterator[Row]:
    """The rows of `tag_related` for the wanted tags."""
    projects = projects.with_tags(sorted(projects.commonest(1).tags, key=alphabetical))
    names, sizes, n = projects.tags, projects.counts, projects.num_projects
    matrix = projects.matrix.astype(np.int32)
    by_tag = matrix.T.tocsr()
    company = np.argsort(-sizes, kind="stable")[:MAX_CONTEXT_TAGS]
    residuals, of_company = np.empty((len(names), len(company))), matrix[:, company]
    for block in blocks(*residuals.shape):
        expected = np.outer(sizes[block], sizes[company] / n)
        residuals[block] = ((by_tag[block] @ of_company).toarray() - expected) / np.sqrt(expected)
    residuals[company, np.arange(len(company))] = 0
    squares = np.einsum("ij,ij->i", residuals, residuals)

    chosen = np.flatnonzero(np.isin(np.array(names, object), wanted))
    for tags in (chosen[block] for block in blocks(len(chosen), len(names))):
        counts, products = (by_tag[tags] @ matrix).toarray(), residuals[tags] @ residuals.T
        for tag, both, product in zip(tags, counts, products, strict=True):
            # Two tags are compared without their own two columns.
            own, others = np.full(len(names), squares[tag]), squares.copy()
            own[company] -= residuals[tag] ** 2
            others -= (residuals[:, company == tag] ** 2).sum(axis=1)
            alike = product / np.sqrt(np.maximum(own, 1e-6) * np.maximum(others, 1e-6))
            for kind, scores in {**_associated(both, sizes[tag], sizes, n), "alike": alike}.items():
                scores = scores.round(6)
                scores[tag] = 0
                found = np.flatnonzero(scores > 0)
                best: Iterator[int] = iter(found[np.lexsort((-both[found], -scores[found]))])
                cells = ((k, (int(both[k]), int(sizes[tag]), int(sizes[k]))) for k in best)
                if kind != "alike":
                    cells = (c for c in cells if fisher_p(*c[1], n) * (len(names) - 1) <= _ALPHA)
                for position, (k, numbers) in enumerate(islice(cells, top), 1):
                    yield names[tag], names[k], kind, position, float(scores[k]), *numbers


def _associated(both: Integers, size: int, sizes: Integers, n: int) -> dict[str, Matrix]:
    spread = np.sqrt(float(size * (n - size)) * sizes * (n - sizes))
    to, back = both / size, both / sizes
    return {
        "together": (both * float(n) - size * sizes) / np.maximum(spread, 1),  # phi
        "broader": to * ((to >= _NEARLY) & (sizes > size)),
        "narrower": back * ((back >= _NEARLY) & (sizes < size)),
    }
