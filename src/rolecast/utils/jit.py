"""JIT compilation of inner loops with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compile_kernel(function: Function) -> Function:
    """Return ``function`` as a kernel that is compiled on first use, is cached on disk and releases the GIL.

    A kernel cannot allocate arrays: Numba's runtime is disabled, because its reference counting would take much of
    the kernel's time.
    """
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "forceinline": True}
    return cast(Function, njit(cache=True, nogil=True, **options)(function))
