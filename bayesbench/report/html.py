"""Fills a page's template, with everything escaped and plotly.js inlined."""

from importlib.resources import files
from pathlib import Path

import jinja2
import msgspec
import numpy as np

from bayesbench import __version__


def _as_plain(value: np.ndarray | np.generic) -> object:
    return value.tolist()


def write_page(template: str, path: Path, title: str, content: msgspec.Struct) -> Path:
    """The page's script finds `content` as JSON, in which NaN is null."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bayesbench.report"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    # Without a <, no label can end the script element that holds it.
    as_json = msgspec.json.encode(content, enc_hook=_as_plain).replace(b"<", b"\\u003c").decode()
    plotly = files("plotly").joinpath("package_data", "plotly.min.js").read_text(encoding="utf-8")
    pieces = environment.get_template(template).generate(
        version=__version__, title=title, content=content, as_json=as_json, plotly=plotly
    )
    with path.open("w", encoding="utf-8") as out:
        out.writelines(pieces)
    return path
