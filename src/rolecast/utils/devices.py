"""Choosing between the CPU and a GPU for CTranslate2 models."""

import ctypes
import sys
from typing import Literal

from rolecast.errors import RolecastError, check_choice
from rolecast.model.options import Device

_CUBLAS_LIBRARY = "cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12"


def select_device(device: Device) -> Literal["cpu", "cuda"]:
    """Return the device that the option ``device`` means here. Raises ``RolecastError`` for ``cuda`` with no GPU."""
    check_choice("--device", device, Device)
    if device != "cpu" and _has_usable_gpu():
        return "cuda"
    if device == "cuda":
        raise RolecastError(f"--device is cuda, but there is no CUDA GPU or no {_CUBLAS_LIBRARY}. Pass --device cpu.")
    return "cpu"


def resolve_device(device: Device, scheduler: str | None) -> Device:
    """Return ``device`` without ``auto``, for cache keys. The workers of a ``scheduler`` use a GPU only on request."""
    check_choice("--device", device, Device)
    if scheduler:
        return "cuda" if device == "cuda" else "cpu"
    return select_device(device)


def _has_usable_gpu() -> bool:
    try:
        ctypes.CDLL(_CUBLAS_LIBRARY)  # CTranslate2 loads it only on first use, and fails then if it is missing.
    except OSError:
        return False
    import ctranslate2

    return bool(ctranslate2.get_cuda_device_count())
