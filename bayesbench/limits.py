"""Sizes past which input is refused, before anything is allocated for it."""

from bayesbench.errors import BayesbenchError

LIMITS = {
    "configs": 250_000,
    "trials": 10_000_000,
    "rows": 50_000_000,
    "features": 1_000_000,
    "cells": 1_000_000_000,
    "classes": 20_000,
    "posteriors": 200_000_000,
    "categories": 1_000,
    "bytes": 4 * 2**30,
}


def enforce(what: str, size: float, subject: str, remedy: str) -> None:
    if size > LIMITS[what]:
        amount = f"{size:,.0f}" if size < 1e18 else "far too many"
        raise BayesbenchError(f"{subject} has {amount} {what}; the limit is {LIMITS[what]:,}. {remedy}")


def enforce_shape(rows: int, features: int, subject: str) -> None:
    enforce("rows", rows, subject, "Use a sample of the rows.")
    enforce("features", features, subject, "Select or reduce the features first.")
    enforce("cells", rows * features, subject, "Use fewer rows or features.")
