"""Estimates of the memory that suggestions and related tags take, to keep within --memory-limit."""

import math
from collections.abc import Sequence

import sqlalchemy as sa

from miner.model.memory import MemoryBudget
from miner.repositories.layouts.snapshot import Snapshot
from miner.sources.dictionary import Tag
from miner.suggestions.model import MOST_PAIRS, MOST_TAGS
from miner.suggestions.related import MAX_CONTEXT_TAGS
from miner.suggestions.weights import MOST_ANTECEDENT_TAGS

# The peak while the matrix of projects is built, and what stays allocated afterwards.
_BYTES_PER_MEMBERSHIP = 50
_RETAINED_BYTES_PER_MEMBERSHIP = 25
_BYTES_PER_PROJECT = 150
_BYTES_PER_TEXT_ID = 200  # and its text
_BYTES_PER_TAG = 300
# Matrix products work on blocks of dense cells.
_MAX_BLOCK_CELLS = 2**23
_BYTES_PER_BLOCK_CELL = 16
_BYTES_PER_SUGGESTION = 32
_BYTES_PER_RESULT_ROW = 250
_RELATION_KINDS = 4
_ALTERNATIVE = "mine with a higher --min-support"


def reserve_project_memory(
    budget: MemoryBudget,
    snapshot: Snapshot,
    tags: Sequence[Tag],
    project_count: int,
    analysis_bytes: int,
) -> None:
    """Reserve memory for `fetch_projects`, and `analysis_bytes` for the work on its result."""
    engine = snapshot.engine
    if budget.limit_bytes is None:
        return
    membership_count = sum(tag.num_projs for tag in tags)
    byte_count = max(
        membership_count * _BYTES_PER_MEMBERSHIP,
        membership_count * _RETAINED_BYTES_PER_MEMBERSHIP + analysis_bytes,
    )
    byte_count += project_count * _BYTES_PER_PROJECT + len(tags) * _BYTES_PER_TAG
    if snapshot.ids is not None:
        total_bits = sa.func.sum(sa.func.bit_length(engine.as_text(snapshot.ids.c.id)))
        byte_count += int(engine.scalar(sa.select(total_bits)) or 0) // 8
        byte_count += project_count * _BYTES_PER_TEXT_ID
    subject = f"analysing {len(tags):,} tags of {project_count:,} projects"
    budget.reserve_bytes(byte_count, subject, f"{_ALTERNATIVE} or on fewer rows")


def check_count_model_memory(memory_limit: str | None, paired_tag_count: int) -> None:
    """Raise LimitError if `fit_counts` would exceed `memory_limit`."""
    tag_count = min(paired_tag_count, MOST_ANTECEDENT_TAGS)
    byte_count = 48 * tag_count**2  # six square matrices of 8-byte cells
    subject = f"a model of {tag_count:,} tags"
    MemoryBudget(memory_limit).reserve_bytes(byte_count, subject, _ALTERNATIVE)


def estimate_model_bytes(tag_count: int, project_count: int, top: int) -> int:
    """Return the peak of fitting the model and keeping `top` suggestions for each project."""
    tag_count = min(tag_count, MOST_TAGS)
    single_count = min(tag_count, MOST_ANTECEDENT_TAGS)
    antecedent_count = single_count + min(math.comb(single_count, 2), MOST_PAIRS) + 1
    # Two Gram matrices, a factorisation and an inverse; the other tags' counts; the weights.
    row_bytes = 32 * antecedent_count + 8 * (tag_count - single_count) + 4 * tag_count
    fit_bytes = antecedent_count * row_bytes
    block_bytes = _estimate_block_bytes(project_count, max(antecedent_count, tag_count))
    return fit_bytes + block_bytes + project_count * min(top, tag_count) * _BYTES_PER_SUGGESTION


def estimate_related_bytes(tag_count: int, subject_count: int, top: int) -> int:
    """Return the peak of relating `subject_count` of `tag_count` tags to `top` of each kind."""
    residual_bytes = 8 * tag_count * min(tag_count, MAX_CONTEXT_TAGS)
    row_count = subject_count * _RELATION_KINDS * min(top, tag_count)
    block_bytes = _estimate_block_bytes(tag_count, tag_count)
    return residual_bytes + block_bytes + row_count * _BYTES_PER_RESULT_ROW


def estimate_ranking_bytes(weight_count: int, project_count: int, top: int | None) -> int:
    """Return the peak of finding the `top` projects for a tag that has `weight_count` weights."""
    row_count = min(top or project_count, project_count)
    score_bytes = 2 * project_count * _BYTES_PER_SUGGESTION
    block_bytes = _estimate_block_bytes(project_count, weight_count)
    return score_bytes + block_bytes + row_count * _BYTES_PER_RESULT_ROW


def _estimate_block_bytes(row_count: int, column_count: int) -> int:
    return min(row_count * column_count, _MAX_BLOCK_CELLS) * _BYTES_PER_BLOCK_CELL
