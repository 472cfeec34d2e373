"""An existing Dask cluster as an executor, for the same functions that run on one machine."""

import ipaddress
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from nlp.rules import digest_of_package
from warehouse.errors import InputError, OncochartError

PATIENCE_SECONDS = 10


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    """The cluster whose scheduler is at `address`. Unless all of it is on this machine, that must
    be tls://, with certificates named in Dask's own configuration."""
    address = address if "://" in address else f"tcp://{address}"
    _check_private([address])
    try:
        from distributed import Client, KilledWorker, Security
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'oncochart[dask]'") from None
    encrypted = address.startswith("tls://")
    try:
        security = Security(require_encryption=encrypted)
        client = Client(address, security=security, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        hint = " Is distributed.comm.tls set in Dask's configuration?" if encrypted else ""
        raise OncochartError(
            f"Cannot connect to the scheduler at {address}: {error}.{hint}"
        ) from None
    with client, warnings.catch_warnings():
        # Data that is scattered, as this advises, would be lost with the worker that held it.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, PATIENCE_SECONDS)
        except TimeoutError:
            raise OncochartError(f"The scheduler at {address} has no workers.") from None
        threads = client.nthreads()
        _check_private(threads)
        # Without TLS, a worker that joins later from another machine gets nothing.
        hosts = None if encrypted else sorted({str(urlsplit(one).hostname) for one in threads})
        try:
            yield _Cluster(client, hosts, sum(threads.values()))
        except KilledWorker:
            raise OncochartError("One task ended several workers. They may lack memory.") from None


def _check_private(addresses: Iterable[str]) -> None:
    for address in addresses:
        try:
            host = urlsplit(address).hostname or ""
            is_here = host == "localhost" or ipaddress.ip_address(host).is_loopback
        except ValueError:
            is_here = False
        if not (is_here or address.startswith("tls://")):
            raise InputError(
                f"{address} is not encrypted. Patients' data goes to a cluster only over tls://, "
                "or to 127.0.0.1."
            )


class _Parcel:
    """Dask neither looks into this, nor prints it in a log."""

    def __init__(self, content: Any) -> None:
        self.packed = pickle.dumps(content, 5)

    def __getstate__(self) -> dict[str, bytes]:
        return {"packed": self.packed}

    def __sizeof__(self) -> int:
        return len(self.packed)

    @cached_property
    def content(self) -> Any:
        return pickle.loads(self.packed)


class _Cluster(Executor):
    def __init__(self, client: Any, hosts: list[str] | None, width: int) -> None:
        self.width = width
        self._client, self._where = client, {"pure": False, "workers": hosts}
        self._executor = client.get_executor(**self._where)

    def submit(self, function: Callable[..., Any], /, *given: Any, **named: Any) -> Future[Any]:
        return self._start(_Parcel(function), given, named)

    def map(
        self,
        fn: Callable[..., Any],
        *lists: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
    ) -> Iterator[Any]:
        """The function, which holds what all tasks share, goes to each worker once."""
        shared = self._client.submit(_same, _Parcel(fn), **self._where)
        futures = [self._start(shared, given, {}) for given in zip(*lists, strict=False)]
        return (future.result(timeout) for future in futures)

    def _start(self, function: Any, given: tuple[Any, ...], named: dict[str, Any]) -> Future[Any]:
        future: Future[Any] = self._executor.submit(
            _call, _code(), function, _Parcel((given, named))
        )
        return future


def _same(parcel: _Parcel) -> _Parcel:
    return parcel


def _call(code: str, function: _Parcel, arguments: _Parcel) -> Any:
    if code != _code():
        raise OncochartError("A worker has another version of oncochart. Install the same on all.")
    given, named = arguments.content
    return function.content(*given, **named)


@cache
def _code() -> str:
    """A digest of the code and the rules that workers run."""
    packages = "nlp", "cbr", "analytics", "etl"
    return "".join(digest_of_package(Path(str(files(package)))) for package in packages)
