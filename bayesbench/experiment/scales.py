"""A notice for classifiers that depend on scale, where the columns differ greatly in it."""

from collections.abc import Sequence

import numpy as np

from bayesbench.data.table import Table
from bayesbench.errors import log
from bayesbench.experiment.method import Method

_UNEVEN = 100
_SAMPLED_ROWS = 2000


def notice_uneven_scales(dataset: str, table: Table, methods: Sequence[Method]) -> None:
    affected = [
        method.name
        for method in methods
        if method.classifier.spec.depends_on_scale and not any(step.plugin.spec.rescales for step in method.steps)
    ]
    if not affected:
        return
    sample = table.take(slice(None, None, max(1, len(table) // _SAMPLED_ROWS))).one_hot()
    shifted = sample - np.nan_to_num(sample[0])  # So that a constant column has no spread at all.
    spread = np.ma.masked_invalid(shifted).std(axis=0).filled(0.0) if table.has_gaps else shifted.std(axis=0)
    varying = np.flatnonzero(spread)
    if len(varying) < 2:
        return
    rising = varying[spread[varying].argsort()]
    # The lower quartile, since a few nearly constant columns (a picture's corners) do no harm.
    small, large = rising[len(rising) // 4], rising[-1]
    if spread[large] > _UNEVEN * spread[small]:
        names = table.feature_names
        log.warning(
            f"The columns of {dataset} differ greatly in scale: {names[large]} varies "
            f"{spread[large] / spread[small]:,.0f} times as much as {names[small]}. "
            f"That matters to {', '.join(affected)}; try --preprocess standardize."
        )
