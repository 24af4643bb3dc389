"""Fills a page's template, with everything escaped."""

from pathlib import Path
from typing import Any

import jinja2

from bayesbench import __version__
from bayesbench.text.tables import show_cell


def write_page(template: str, path: Path, **values: Any) -> Path:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bayesbench.report"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["cell"] = show_cell
    path.write_text(environment.get_template(template).render(version=__version__, **values), encoding="utf-8")
    return path
