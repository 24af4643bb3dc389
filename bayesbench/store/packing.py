"""Predictions as the BLOBs of a trial, and back. views.sql decodes the same BLOBs."""

import zlib
from typing import Literal

import numpy as np
from msgspec import Struct

from bayesbench.arrays import blocks
from bayesbench.metrics.predictions import NO_CONFIDENCE, Predictions
from bayesbench.store.schema import POSTERIORS_PER_CHUNK, ROWS_PER_CHUNK

EvidenceKind = Literal["dropped", "none", "posteriors", "decisions"]
FLOAT, NUMBER = np.dtype("<f8"), np.dtype("<u4")


class Chunk(Struct, frozen=True, gc=False):
    predicted: bytes
    confidence: bytes


class EvidenceChunk(Struct, frozen=True, gc=False):
    by_class: bytes
    logp: bytes | None


class Evidence(Struct, frozen=True, gc=False):
    """What a trial says about every class, beyond the one that it predicts."""

    kind: EvidenceKind = "dropped"
    chunks: tuple[EvidenceChunk, ...] = ()
    class_counts: bytes | None = None


def label_bytes(predictions: Predictions, config: int) -> Chunk:
    if predictions.confidence is None:
        return Chunk(predictions.predicted[config].tobytes(), bytes([NO_CONFIDENCE]) * len(predictions.rows))
    return Chunk(predictions.predicted[config].tobytes(), predictions.confidence[config].tobytes())


def digest(whole: Chunk) -> int:
    """Tells whether two computations of a trial predicted the same."""
    return zlib.crc32(whole.confidence, zlib.crc32(whole.predicted))


def cut(whole: Chunk) -> tuple[Chunk, ...]:
    rows = len(whole.confidence)
    if rows <= ROWS_PER_CHUNK:
        return (whole,)
    width, size = len(whole.predicted) // rows, ROWS_PER_CHUNK
    chunks = [
        Chunk(whole.predicted[start * width : (start + size) * width], whole.confidence[start : start + size])
        for start in range(0, rows, size)
    ]
    return tuple(chunks)


def evidence_of(predictions: Predictions, config: int) -> Evidence:
    """For predictions on one fold, made with everything that the classifier can give."""
    if predictions.decisions is not None:
        return Evidence("decisions", evidence_chunks(predictions.decisions[config], None))
    if predictions.posteriors is None:
        return Evidence("none")
    logp = None if predictions.logp is None else predictions.logp[config]
    counts = list(predictions.class_counts[config].values()) if predictions.class_counts else []
    packed_counts = counts[0].astype(NUMBER).tobytes() if counts else None
    return Evidence("posteriors", evidence_chunks(predictions.posteriors[config], logp), packed_counts)


def evidence_chunks(by_class: np.ndarray, logp: np.ndarray | None) -> tuple[EvidenceChunk, ...]:
    """`by_class` is (rows, classes). SQL can't decode NaN, so a `logp` with any is left out."""
    rows, classes = by_class.shape
    values = by_class.astype(FLOAT, copy=False).tobytes()
    densities = None if logp is None or np.isnan(logp).any() else logp.astype(FLOAT, copy=False).tobytes()
    width = FLOAT.itemsize
    return tuple(
        EvidenceChunk(
            values[part.start * classes * width : part.stop * classes * width],
            densities and densities[part.start * width : part.stop * width],
        )
        for part in blocks(rows, POSTERIORS_PER_CHUNK // classes)
    )
