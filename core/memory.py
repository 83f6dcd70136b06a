"""Returning freed memory to the system."""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # only glibc has it
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def release_free_memory() -> None:
    """glibc would otherwise keep tens of megabytes in each process for good."""
    if _trim:
        _trim(0)


def map_large_blocks(size: int = 2**20) -> None:
    """Each is then given back when freed. On glibc's heap, held bodies would take twice their size."""
    if _trim:
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, size)
        # Left at its 128 KB, the heap would shrink and grow again for every page.
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 4 * size)
