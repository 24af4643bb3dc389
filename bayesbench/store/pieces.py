"""The finished rows of leave-one-out trials that are not yet whole."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple
from sqlalchemy import Row, delete, select

from bayesbench.metrics.predictions import Classes, Predictions, TestedRows
from bayesbench.store.connection import Store, among, id_list
from bayesbench.store.packing import FLOAT, label_bytes
from bayesbench.store.schema import piece
from bayesbench.text.values import Config

_OF_CONFIGS = piece.c.config_id.in_(among("configs"))


class Piece(NamedTuple):
    """Some configs that share their fits, on a few rows."""

    first_row: int
    predictions: Predictions
    chosen: list[Config]
    fit_seconds: float
    predict_seconds: float


def _by_class(predictions: Predictions) -> tuple[str, np.ndarray | None]:
    """Where the posteriors were dropped, their two summaries take their place."""
    if predictions.posteriors is not None:
        return "posteriors", predictions.posteriors
    if predictions.decisions is not None:
        return "decisions", predictions.decisions
    if predictions.truth is not None and predictions.squares is not None:
        return "dropped", np.stack([predictions.truth, predictions.squares], axis=2)
    return "none", None


def add_piece(store: Store, config_ids: Sequence[int], new: Piece) -> None:
    kind, by_class = _by_class(new.predictions)
    rest = json.dumps(new.chosen), new.fit_seconds, new.predict_seconds
    rows = []
    for at, config_id in enumerate(config_ids):
        blobs = (
            None if each is None else each[at].astype(FLOAT).tobytes() for each in (by_class, new.predictions.logp)
        )
        rows.append((config_id, new.first_row, *astuple(label_bytes(new.predictions, at)), kind, *blobs, *rest))
    store.add_many(piece, rows, "REPLACE")


def read_pieces(
    store: Store, config_ids: Sequence[int], classes: Classes, rows_from: Callable[[int, int], TestedRows]
) -> Iterator[Piece]:
    """The pieces that all these configs have. `rows_from(first, count)` gives a piece's rows."""
    by_first_row: dict[int, dict[int, Row]] = {}
    with store.reading():
        for row in store.execute(select(piece).where(_OF_CONFIGS), {"configs": id_list(config_ids)}):
            by_first_row.setdefault(row.first_row, {})[row.config_id] = row
    for first_row, by_config in sorted(by_first_row.items()):
        if len(by_config) == len(config_ids) and len({(r.evidence, r.logp is None) for r in by_config.values()}) == 1:
            found = [by_config[config_id] for config_id in config_ids]
            predictions = _unpack(found, classes, rows_from(first_row, len(found[0].confidence)))
            yield Piece(first_row, predictions, found[0].chosen, found[0].fit_seconds, found[0].predict_seconds)


def _unpack(found: Sequence[Row], classes: Classes, rows: TestedRows) -> Predictions:
    def array(column: str, kind: np.dtype, *more: int) -> np.ndarray:
        return np.frombuffer(b"".join(getattr(row, column) for row in found), kind).reshape(
            len(found), len(rows), *more
        )

    predictions, kind = Predictions(classes, rows, array("predicted", classes.code_type)), found[0].evidence
    if kind in ("posteriors", "decisions"):
        setattr(predictions, kind, array("by_class", FLOAT, len(classes)))
    if kind == "dropped":
        predictions.truth, predictions.squares = np.moveaxis(array("by_class", FLOAT, 2), 2, 0)
    if kind in ("posteriors", "dropped"):
        predictions.confidence = array("confidence", np.dtype("u1"))
    if found[0].logp is not None:
        predictions.logp = array("logp", FLOAT)
    return predictions


def drop_pieces(store: Store, config_ids: Sequence[int]) -> None:
    store.execute(delete(piece).where(_OF_CONFIGS), {"configs": id_list(config_ids)})
