"""How this package's loops are compiled.

numba's cache watches only the file of the function that it holds. After changing one that is
called from another file, delete `__pycache__`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: Any) -> Function:
    """Releases the interpreter's lock. Cached beside the source or, where that is read-only, in the
    user's cache folder; numba refuses the cache to an account that can write to neither."""
    try:
        return cast(Function, njit(function, cache=True, nogil=True, **options))
    except RuntimeError:
        return cast(Function, njit(function, nogil=True, **options))


def inlined(function: Function) -> Function:
    return compiled(function, inline="always")


# numba's `int` leaves an unsigned number unsigned, and makes a float of its mix with a signed one.
signed = cast(Callable[[Any], int], np.int64)
