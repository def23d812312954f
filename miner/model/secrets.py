"""The one place that takes secrets out of text, before it is shown, logged or stored."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from miner.log import logger
from miner.model.sql_literals import find_literal_spans

_QUOTED = r"''.*?''|\\'.*?\\'|'(?:[^'\\]|\\.|'')*'|\"[^\"]*\"|\{[^}]*\}"
# In each, the first group stays and the rest of the match goes.
_SECRETS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        r"(:/+[^:/\s]*:|(?<![^\s/'\"])[\w.-]+:(?![/:]))\S+(?=@)",  # a URL, however mistyped
        # A connection string. A test of a flag, such as has_password = 1, is no secret.
        r"((?:password|passwd|pwd)\s*=\s*+)(?!\*\*\*|(?:[01]|true|false)(?![^\s)]))"
        rf"(?:(?:'\s*(?:\|\||,)\s*)?(?:{_QUOTED})|[^&\s]+)",
        rf"(crypt\w*\s*\((?:[^(),]|\([^()]*\))*,\s*(?:\w+\s*\(\s*)*)(?:{_QUOTED})",  # a key
    )
]
_MASK = "***"
# The name may be quoted, and a comment may precede the parenthesis.
_CALL = r"""["`]?\s*(?:\(|/\*|--|\#)"""
_SENSITIVE_CALL = re.compile(
    r"\b(?:\w*crypt\w*|pgp_\w+|hmac\w*|digest|kdf|md5\w*|sha\d*|(?:old_)?password"
    r"|dblink\w*|(?:postgres|mysql)_(?:scan|query|attach|execute)\w*|spider_\w*direct_sql"
    rf"|http(?:_\w+)?|openrowset|opendatasource){_CALL}",
    re.IGNORECASE,
)
# ENCODE and DECODE take a password in MariaDB, and the name of a format in PostgreSQL.
_ENCODING_CALL = re.compile(rf"\b(?:en|de)code{_CALL}", re.IGNORECASE)
_ENCODING_FORMAT = re.compile(r"'(?:hex|base64|escape)'\s*\)", re.IGNORECASE)


def without_secrets(text: str) -> str:
    """Mask the passwords in a message or a URL. SQL needs `redact_sql`."""
    for secret in _SECRETS:
        text = secret.sub(rf"\1{_MASK}", text)
    return text


def redact_sql(sql: str) -> str:
    """Mask passwords, and every literal if `sql` calls a cryptographic or remote function."""
    for start, end in reversed(_find_secret_spans(sql)):
        sql = sql[:start] + _MASK + sql[end:]
    return without_secrets(sql)


def is_masked(sql: str) -> bool:
    """Return whether `redact_sql` has taken something out of `sql`."""
    restored = sql.replace(_MASK, "'x'")
    return restored != sql and redact_sql(restored) != restored


@contextmanager
def redact_errors(statements: Iterable[str]) -> Iterator[None]:
    """Mask the secret literals of `statements` in an error that the block raises.

    A database quotes a part of the statement or a single value, without the function's name.
    """
    try:
        yield
    except Exception as error:
        literals = [sql[start:end] for sql in statements for start, end in _find_secret_spans(sql)]
        if literals:
            error.args = tuple(
                _mask_fragments(argument, literals) if isinstance(argument, str) else argument
                for argument in error.args
            )
            error.__cause__ = None  # a traceback would print the driver's message
            error.__suppress_context__ = True
        raise


def _find_secret_spans(sql: str) -> list[tuple[int, int]]:
    encodes_with_password = _ENCODING_CALL.search(sql) and not _ENCODING_FORMAT.search(sql)
    return find_literal_spans(sql) if encodes_with_password or _SENSITIVE_CALL.search(sql) else []


def _mask_fragments(message: str, literals: list[str]) -> str:
    """Mask each literal's text, and in the quoted part of `message` any fragment of one."""
    for literal in sorted(literals, key=len, reverse=True):
        content = re.sub(r"""^(?:\$\w*\$|\w?['"])|(?:\$\w*\$|['"])$""", "", literal)
        if re.search(r"\w", content):
            message = re.sub(rf"(?<!\w){re.escape(content)}(?!\w)", _MASK, message)
    secret_words = {word.casefold() for literal in literals for word in re.findall(r"\w+", literal)}

    def mask_chunk(chunk: re.Match[str]) -> str:
        words = re.findall(r"\w+", chunk[0].casefold())
        # MySQL truncates the quoted text, which can leave the start of a word.
        is_secret = any(secret.startswith(word) for word in words for secret in secret_words)
        return _MASK if is_secret else chunk[0]

    def mask_quoted(quoted: re.Match[str]) -> str:
        return re.sub(r"""[^\s'"]+""", mask_chunk, quoted[0])

    return re.sub(r"""(?s)['"].*['"]""", mask_quoted, without_secrets(message))


def _redact_log_record(record: logging.LogRecord) -> bool:
    """Statements are logged at DEBUG, and prose at the other levels."""
    redact = redact_sql if record.levelno <= logging.DEBUG else without_secrets
    record.msg = redact(record.getMessage())
    record.args = ()
    return True


# On the logger and not on a handler, so that it also covers the handlers of an API caller.
logger.addFilter(_redact_log_record)
