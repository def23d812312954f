"""Stream the Posts.xml of a Stack Exchange data dump."""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from xml.parsers import expat

from miner.errors import InputError
from miner.sources.files.rows import Record, Rows, spool, take_head
from miner.sources.files.text import BLOCK, Text

# A file with a DOCTYPE does not match, so the parser never expands a declared entity.
POSTS_START = re.compile(r"(?s)\s*(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*<posts>")

# The attributes that become columns. Body is left out, since it is most of the file.
_COLUMNS = (
    "Id",
    "Tags",
    "PostTypeId",
    "CreationDate",
    "Score",
    "ViewCount",
    "AnswerCount",
    "CommentCount",
    "AcceptedAnswerId",
    "OwnerUserId",
    "ClosedDate",
    "Title",
)


def open_posts(text: Text, temp_directory: Path) -> Rows:
    """Return a row for each post that has tags. Answers have none."""
    return Rows(
        name=text.name,
        form="Stack Exchange posts",
        head=take_head(_parse_posts(text)),
        ragged=cache(lambda: spool(_parse_posts(text), temp_directory)),
        names=_COLUMNS,
    )


def _parse_posts(text: Text) -> Iterator[Record]:
    parser = expat.ParserCreate("utf-8")
    records: list[Record] = []

    def handle_element(name: str, attributes: dict[str, str]) -> None:
        tags = attributes.get("Tags")
        if name != "row" or not tags:
            return
        if tags.startswith("|"):  # dumps write either |a|b| or <a><b>
            attributes["Tags"] = "<" + tags.strip("|").replace("|", "><") + ">"
        cells = [attributes.get(column, "") for column in _COLUMNS]
        records.append((parser.CurrentLineNumber, cells))

    parser.StartElementHandler = handle_element
    try:
        with text.path.open("rb") as stream:
            for block in iter(partial(stream.read, BLOCK), b""):
                parser.Parse(block)
                yield from records
                records.clear()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise InputError(
            f"{text.name}, line {error.lineno}: not valid XML ({expat.ErrorString(error.code)})."
            " Extract the file from the dump again."
        ) from None
    yield from records
