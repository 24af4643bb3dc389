"""A sweep is a generator of stages. Each stage's tasks all finish before the generator goes on."""

from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple

from bayesbench.runner.job import Outcome, Task


class Stage(NamedTuple):
    tasks: Iterable[Task]
    collect: Callable[[Outcome], None]
    """Called with each outcome as it comes, in the parent's own thread."""


def outcome_of(task: Task) -> Generator[Stage, None, Outcome]:
    outcomes: list[Outcome] = []
    yield Stage([task], outcomes.append)
    return outcomes[0]
