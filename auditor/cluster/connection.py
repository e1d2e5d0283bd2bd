"""Reaching a cluster, and running work on it."""

import os
import pkgutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

from auditor.core.errors import AuditError, InputError
from auditor.version import VERSION

Item = TypeVar("Item")
Result = TypeVar("Result")

LOCAL = "local"
_MOST_LOCAL_THREADS = 4  # each holds a part in memory
_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Cluster:
    """Dask repeats any work whose worker dies."""

    dask: Any
    scheduler: object  # a client, or a pool of threads
    submit: Callable[[Callable[[], Any]], Future[Any]]
    threads: int

    def task(self, work: Callable[..., object], *inputs: object) -> Any:
        """Work to be done, on the results of other tasks or of lists of them."""
        return self.dask.delayed(work, pure=False)(*inputs)

    def results(self, tasks: Sequence[Any]) -> list[Any]:
        return list(self.dask.compute(*tasks, scheduler=self.scheduler))

    def in_order(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Each item's result, with few waiting at a time. The first item to fail raises."""
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(self.submit(partial(work, item)))
            if len(running) > 2 * self.threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def connected(address: str) -> AbstractContextManager[Cluster]:
    if address != LOCAL and not address.startswith(("tcp://", "tls://")):
        raise InputError(
            f"--dask takes 'local' or an address such as tcp://host:8786, not {address!r}."
        )
    return _local() if address == LOCAL else _remote(address)


def _imported(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise AuditError(
            '--dask needs Dask. In the auditor\'s source folder, run: pip install ".[dask]"'
        ) from None


@contextmanager
def _local() -> Iterator[Cluster]:
    """Threads suffice, as Arrow and NumPy release the lock.

    Unlike processes, they open no port, cannot be orphaned, and need no `__main__` guard.
    """
    dask, threads = _imported("dask"), min(os.cpu_count() or 1, _MOST_LOCAL_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        yield Cluster(dask, pool, pool.submit, threads)


@contextmanager
def _remote(address: str) -> Iterator[Cluster]:
    dask, distributed = _imported("dask"), _imported("distributed")
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise AuditError(f"No Dask scheduler answers at {address}.") from None
    with client:
        _check_workers(client, address)
        threads = max(sum(client.nthreads().values()), 1)
        try:
            yield Cluster(dask, client, partial(client.submit, pure=False), threads)
        except distributed.KilledWorker:
            raise AuditError(
                "Several Dask workers died on the same part of the input, most likely for memory. "
                "Give each about 1 GB a thread."
            ) from None
        except distributed.client.FutureCancelledError:
            raise AuditError(f"The connection to the Dask scheduler {address} was lost.") from None


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
    except TimeoutError:
        raise AuditError(f"The Dask scheduler at {address} has no workers.") from None
    # A function of the standard library, so that a worker without the auditor can be asked too.
    found = client.run(pkgutil.resolve_name, "auditor.version:VERSION", on_error="return")
    if any(version != VERSION for version in found.values()):
        raise AuditError(f"Every Dask worker needs version {VERSION} of the auditor installed.")
