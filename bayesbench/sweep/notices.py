"""A classifier's warnings as notices: each once, with the user's column names."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from bayesbench.errors import log
from bayesbench.runner.job import Job

_MOST = 5


class Notices:
    def __init__(self, job: Job, quiet: bool = False) -> None:
        self.job, self.most = job, 0 if quiet else _MOST
        self.seen: set[str] = set()

    def add(self, warning: object) -> None:
        text = self.job.with_names(str(warning).strip().partition("\n")[0])
        if text not in self.seen and len(self.seen) < self.most:
            self.seen.add(text)
            log.warning(f"{self.job.classifier.name}: {text}")

    @contextmanager
    def catching(self) -> Iterator[None]:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_, **__: self.add(message)
            yield
