"""Join the content, the assets and the chart library into one page."""

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Any

import orjson

from miner.errors import InputError

# They share one scope, and each may use those before it.
_SCRIPTS = (
    "format",
    "rules",
    "view",
    "search",
    "filter",
    "elements",
    "paging",
    "download",
    "controls",
    "summary",
    "scatter",
    "graph",
    "layout",
    "labels",
    "network",
    "related",
    "segments",
    "trend",
    "details",
    "table",
    "changes",
    "main",
)


def chart_library() -> str:
    """plotly.js, from the plotly package, which is not imported."""
    package = find_spec("plotly")
    if package and package.origin:
        script = Path(package.origin).parent / "package_data" / "plotly.min.js"
        if script.is_file():
            return script.read_text(encoding="utf-8")
    raise InputError('The report needs plotly. In miner\'s folder, run: pip install ".[report]"')


def render(content: Mapping[str, Any], library: str) -> str:
    """Users' text enters only as JSON, and the scripts show it only as text."""
    script = "\n".join(['"use strict";{', *(_asset(f"{name}.js") for name in _SCRIPTS), "}"])
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        content=orjson.dumps(content).decode().replace("<", "\\u003c"),
        script=script,
        library=library,
        script_hashes=" ".join(map(_hash, (script, library))),
    )


def _asset(name: str) -> str:
    return files("miner.reports").joinpath("assets", name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """How the page's security policy names a script that may run."""
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
