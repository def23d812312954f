"""Why a run has no rules. `mine` and the report say it in the same words."""

from collections.abc import Collection, Iterator, Mapping

from miner.model.record import percent_text
from miner.model.spec import Spec
from miner.model.tags import Vocabulary


def why_no_rules(
    spec: Spec,
    min_count: int,
    counts: Mapping[str, int],
    frequent: Collection[str],
    *,
    has_pairs: bool,
    is_lone: bool,
) -> Iterator[str]:
    """`counts` has at least the frequent tags. With `is_lone`, each project has one tag."""
    if is_lone:
        yield (
            "Every project has just one tag, so there are no rules. Either each cell holds "
            "several tags, which --tag-separator splits, or the project column numbers the rows: "
            "name the one that groups them with --project-column."
        )
    elif spec.max_size == 1 and spec.rules:
        yield "--max-size 1 counts single tags, and a rule needs two. Mine with a larger size."
    # With one tag a project, a lower support can only bring back tags that a stated one lost.
    may_help = not is_lone or (not frequent and (spec.min_support or spec.min_count))
    if may_help and not has_pairs and spec.max_size != 1:
        if min_count > 1:
            yield _too_rare(spec, min_count, counts, frequent)
        elif spec.exclude and not is_lone:
            yield "No project has two tags that --exclude leaves."

    known = Vocabulary(counts, spec.case_sensitive)
    rare = [word for word in spec.wanted_tags if set(known.matching(word)).isdisjoint(frequent)]
    for word in rare:  # the run has checked that each exists
        yield f"{known.get(word) or word!r} is not frequent, so no rule has it."
    if has_pairs and spec.rules and not rare:
        limits = [
            *(f"--if {word!r}" for word in spec.if_tags),
            *(f"--then {word!r}" for word in spec.then_tags),
        ]
        if spec.min_confidence:
            limits.append(f"--min-confidence {percent_text(spec.min_confidence)}")
        yield f"Some pairs are frequent, but no rule passes {' and '.join(limits)}. Ask for less."


def _too_rare(
    spec: Spec, min_count: int, counts: Mapping[str, int], frequent: Collection[str]
) -> str:
    found = f"No {'pair of tags' if frequent else 'tag'} is in {min_count:,} projects"
    offer = ", or --min-support auto" if spec.min_support != "auto" and min_count > 2 else ""
    if not (commonest := sorted(counts.values(), reverse=True)[:10]):
        return f"{found}. Try a lower support{offer}."
    return (
        f"{found}; the commonest tag is in {commonest[0]:,}. "
        f"Try a lower support, such as --min-count {min(commonest[-1], min_count // 2)}{offer}."
    )
