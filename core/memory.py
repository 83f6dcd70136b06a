"""Returning freed memory to the system."""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # only glibc has it
M_MMAP_THRESHOLD = -3


def release_free_memory() -> None:
    """glibc would otherwise keep tens of megabytes in each process for good."""
    if _trim:
        _trim(0)


def map_large_blocks() -> None:
    """Each is then given back when freed. On glibc's heap, held bodies would take twice their size."""
    if _trim:
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 2**20)
