"""Users' text stays text: in a terminal, in JSON and in a spreadsheet."""

import re

# Control characters, line separators, and the marks that reorder what follows them.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# A spreadsheet that splits lines at semicolons starts a cell after each, whatever the quotes.
# csvCell in reports/assets/download.js has the same patterns; the whitespace class is JavaScript's.
_FORMULA_START = re.compile(r"""(^|;)(?=(?:[^\S\x1c-\x1f\x85]|[\ufeff"])*+[=+\-@])""")
_JSON_FORMULA_START = re.compile(r";(?=\W*[=+\-@])", re.ASCII)


def visible(text: str) -> str:
    """With each active character as its JSON escape, which also keeps JSON valid."""
    if text.isprintable():
        return text
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def escape_formula(text: str) -> str:
    """Insert an apostrophe wherever a spreadsheet could start a cell and find a formula."""
    return _FORMULA_START.sub(r"\1'", text)


def escape_json_formula(json_text: str) -> str:
    """Write each semicolon before a formula as a JSON escape, which keeps the decoded value."""
    return _JSON_FORMULA_START.sub(r"\\u003b", json_text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
