"""Keeps glibc from holding on to memory that the process has freed. Elsewhere it does nothing."""

import ctypes
import platform
import sys

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call before starting threads. Each would get a heap of its own, and keep it at its peak."""
    if libc := _glibc():
        libc.mallopt(_M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    if libc := _glibc():
        libc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    return (
        ctypes.CDLL(None) if sys.platform == "linux" and platform.libc_ver()[0] == "glibc" else None
    )
