"""Find the string literals of SQL whose dialect is not known."""

import re

# Backslashes, double quotes, dollar quotes and comments differ between these two. SQLite and
# DuckDB quote as PostgreSQL does, and Spark as MySQL does.
_DIALECTS = ("mysql", "postgres")
_LITERAL_START = re.compile(r"""['"]|\$\w*\$|\b0x""")
_QUOTED_IN_COMMENT = re.compile(r"""(['"$]|\b0x)(.*['"$])?\w*""", re.DOTALL)


def find_literal_spans(sql: str) -> list[tuple[int, int]]:
    """Return the disjoint (start, end) offsets of all text that is a literal in any dialect."""
    if not _LITERAL_START.search(sql):
        return []
    spans = sorted(span for dialect in _DIALECTS for span in _find_dialect_spans(sql, dialect))
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _find_dialect_spans(sql: str, dialect: str) -> list[tuple[int, int]]:
    import sqlglot  # slow to import, and few runs need it

    try:
        tokens = sqlglot.tokenize(sql, dialect)
    except sqlglot.TokenError:
        # With an unterminated quote, any text after the first quote may be inside a literal.
        first_quote = _LITERAL_START.search(sql)
        return [(first_quote.start(), len(sql))] if first_quote else []
    spans = []
    gap_start = 0
    for token in tokens:
        spans += _find_comment_spans(sql, gap_start, token.start)
        gap_start = token.end + 1
        if token.token_type.name.endswith("STRING") or sql[token.start] == '"':
            spans.append((token.start, gap_start))
    return spans + _find_comment_spans(sql, gap_start, len(sql))


def _find_comment_spans(sql: str, start: int, end: int) -> list[tuple[int, int]]:
    """A comment may contain a previous key, and MySQL executes the text in /*! */."""
    return [match.span() for match in _QUOTED_IN_COMMENT.finditer(sql, start, end)]
