"""Compare SQL with that of an earlier run, whose secrets were not stored."""

import hashlib
import re
from functools import lru_cache

from miner.model.secrets import redact_sql

# Quoted text, a comment up to the line break that ends it, a word, or any other character.
_SQL_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"[^"]*"|`[^`]*`|(\$\w*\$)(?s:.*?)\1|(?:--|\#).*|\w+|\S"""
)


def normalize_sql(sql: str) -> str:
    """Return text that is equal for two statements that differ only in spacing."""
    return "\n".join(match[0] for match in _SQL_TOKEN.finditer(sql.strip().rstrip(";")))


@lru_cache(maxsize=8)
def compute_sql_digest(sql: str) -> str:
    """Return a digest of the unmasked `sql`.

    scrypt makes each guess at a secret cost 16 MiB and about 0.1 s. The salt is the masked
    statement and not random, so that the digests of any two runs can be compared.
    """
    text = normalize_sql(sql).encode(errors="surrogatepass")
    salt = normalize_sql(redact_sql(sql)).encode(errors="surrogatepass")
    return hashlib.scrypt(text, salt=b"miner:" + salt, n=2**14, r=8, p=3, dklen=16).hex()
