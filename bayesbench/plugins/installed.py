"""The plugins that installed packages declare. Listing them imports none."""

from collections import defaultdict
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Literal, get_args

from bayesbench.errors import BayesbenchError, unknown

Kind = Literal["classifier", "preprocessor", "dataset", "metric"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@cache
def installed() -> dict[Kind, dict[str, list[EntryPoint]]]:
    """Entry points by kind and name."""
    found = entry_points()
    index: dict[Kind, dict[str, list[EntryPoint]]] = {kind: defaultdict(list) for kind in KINDS}
    for kind in KINDS:
        for point in found.select(group=f"bayesbench.{kind}s"):
            index[kind][point.name].append(point)
    return {kind: dict(sorted(points.items())) for kind, points in index.items()}


def packages_of(points: list[EntryPoint]) -> str:
    return " and ".join(sorted(point.dist.name if point.dist else point.module for point in points))


def entry_point(kind: Kind, name: str) -> EntryPoint:
    if name not in installed()[kind]:
        installed.cache_clear()  # It may have been installed since the first look.
    points = installed()[kind].get(name)
    if not points:
        raise unknown(kind, name, installed()[kind], "A file or module:Name works too.")
    if len(points) > 1:
        raise BayesbenchError(
            f"The packages {packages_of(points)} both provide the {kind} {name!r}. "
            f"Uninstall one, or give its full name, such as {points[0].value}."
        )
    return points[0]
