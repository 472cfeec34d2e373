"""The compiled loops. `search.nearest`, `search.compare` and those of `fitting` are called from
Python, and the rest from them.

numba's cache watches only the file of the function that it holds. After changing one that is
called from another file, delete `__pycache__`.

No fast-math: a distance must be the same number on every processor, or ties would move.
"""

from typing import Any

from numba import njit

# These need no way in from Python, which would take as long to compile as they do.
_INTERNAL: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
kernel = njit(nogil=True, error_model="numpy", forceinline=True, **_INTERNAL)


def entry(function: Any) -> Any:
    """Cached, unless the account can write neither beside the source nor to its own folder."""
    try:
        return njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:
        return njit(function, nogil=True, error_model="numpy")
