"""One BLAS thread for fits made of many small matrices."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """NumPy and SciPy each bring a pool of threads. Code that alternates between them makes the pools fight."""
    with threadpool_limits(1):
        yield
