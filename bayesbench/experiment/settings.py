"""What the user asked for, as small frozen records. `data.reading.Reading` is one more of them."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from bayesbench.data.reading import Reading

Cv = Literal["stratified", "kfold", "group", "loo"]
CostMatrix = tuple[tuple[float, ...], ...]


class Source(Struct, frozen=True):
    """One data set, and how to read it."""

    given: object
    reading: Reading


class Methods(Struct, frozen=True):
    """What to sweep."""

    plugin: tuple[object, ...] = ()
    params: dict[str, object] = {}
    preprocess: tuple[object, ...] = ()


class Splitting(Struct, frozen=True):
    cv: Cv | None = None
    splitter: object = None
    """What Python gave as `cv`, if that was no name: a scikit-learn splitter, or pairs of (train, test)."""
    folds: Annotated[int, Meta(ge=2, le=10**6, description="a whole number from 2 to 1,000,000")] | None = None
    repeats: Annotated[int, Meta(ge=1, le=10**4, description="a whole number from 1 to 10,000")] = 1
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1, description="a whole number from 0 to 4,294,967,295")] = 17
    train_size: tuple[int | float, ...] = ()
    nested: bool = False


class Scoring(Struct, frozen=True):
    metric: tuple[object, ...] = ()
    """The first picks the winner. Without any, that is `cost` where there is a cost matrix, and else `accuracy`."""
    posteriors: bool = False
    positive: str | None = None
    cost: Annotated[CostMatrix, Meta(description="a matrix with a row per true class, as in [[0,1],[5,0]]")] | None = (
        None
    )
    permutations: Annotated[int, Meta(ge=0, le=10**5, description="a whole number up to 100,000")] = 0


class Execution(Struct, frozen=True):
    """Where and how to run. None of it changes a result."""

    jobs: Annotated[int, Meta(ge=1, le=4096, description="a whole number from 1 to 4,096")] | None = None
    timeout: Annotated[float, Meta(ge=0.001, le=10**7, description="from 0.001 to 10,000,000 seconds")] | None = None
    scheduler: str | None = None
    force: bool = False


class Study(Struct, frozen=True):
    """Every method on every source."""

    sources: tuple[Source, ...]
    methods: Methods
    splitting: Splitting
    scoring: Scoring
    execution: Execution
    db: Path | None = None
