"""A store that is mined again and again, as by a nightly job."""

import miner


def mine_night(db, baskets, **options):
    """A basket may be a string of one-letter tags."""
    options = {"min_count": 1, "allow_shrink": True, "replace": True, **options}
    return miner.mine([list(basket) for basket in baskets], db=db, **options)


# From the first to the second, a and b part, c and d meet more often, g and h do less,
# and e and f arrive.
FIRST = ["ab"] * 20 + ["cd"] * 10 + ["c"] * 10 + ["gh"] * 20 + ["z"] * 40
SECOND = ["ef"] * 20 + ["cd"] * 20 + ["gh"] * 10 + ["g"] * 10 + ["z"] * 40
