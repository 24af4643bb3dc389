"""Renders charts on several cores: in worker processes while the report is put together, and then here too."""

import gc
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import joblib
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

from bayesbench.report import drawing
from bayesbench.report.charts import Chart
from bayesbench.report.style import Rendered

_MOST_WORKERS = 3


def _warm_up() -> None:
    """A worker has imported matplotlib by now. Its objects stay, so the collector need not visit them again."""
    gc.freeze()
    threadpool_limits(1)


class Painters:
    def __init__(self, formats: Sequence[str]) -> None:
        self._formats = formats
        self._charts: dict[str, Chart] = {}
        self._futures: dict[str, Future[Rendered]] = {}
        self._workers = min(joblib.effective_n_jobs(-1) - 1, _MOST_WORKERS)
        # A thread hands its worker one chart at a time. So the others can be taken back, which loky's queue forbids.
        self._threads = ThreadPoolExecutor(max(self._workers, 1))
        self._blas_limit = threadpool_limits(1)  # Idle BLAS threads spin, on the cores that the workers need.
        if self._workers:
            self._processes = get_reusable_executor(self._workers, initializer=_warm_up)
            for _ in range(self._workers):  # They start while the first charts are computed, and take none until ready.
                self._threads.submit(lambda: self._processes.submit(os.getpid).result())

    def add(self, name: str, chart: Chart) -> None:
        self._charts[name] = chart
        if self._workers:
            self._futures[name] = self._threads.submit(self._in_worker, chart)

    def _in_worker(self, chart: Chart) -> Rendered:
        future: Future[Rendered] = self._processes.submit(drawing.render, chart, self._formats)
        return future.result()

    def finish(self) -> Iterator[tuple[str, Rendered]]:
        """This process works from the last chart backwards, until it meets the workers."""
        for name, chart in reversed(self._charts.items()):
            future = self._futures.pop(name, None)
            yield name, drawing.render(chart, self._formats) if future is None or future.cancel() else future.result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._blas_limit.restore_original_limits()
