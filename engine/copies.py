"""Text from a document in the cache, for the next pupil: its cleaned body, or the quotes that blocked it.

It is kept as its difference from the original, and only someone who has the original can decrypt it.
"""

import base64
import hashlib
import sys

import msgspec
from cryptography.fernet import Fernet, InvalidToken

from poesia.cache.opening import Cache

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LARGEST = 4 * 2**20
KEPT_SECONDS = 3600
SHORTEST_PREFIX = 8  # that zstd takes
PATCHING: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.window_log: (2 * LARGEST).bit_length(),
    zstd.CompressionParameter.enable_long_distance_matching: True,
}


def find_copy[T](cache: Cache, key: str, original: bytes, kind: type[T]) -> T | None:
    if not isinstance(token := cache.get(key), str):
        return None
    try:
        packed = zstd.decompress(_cipher(key, original).decrypt(token), _prefix(original))
        return msgspec.msgpack.decode(packed, type=kind)
    except (InvalidToken, ValueError, zstd.ZstdError):
        return None


def keep_copy(cache: Cache, key: str, original: bytes, copy: object) -> None:
    if len(original) <= LARGEST:
        packed = zstd.compress(msgspec.msgpack.encode(copy), options=PATCHING, zstd_dict=_prefix(original))
        cache.set(key, _cipher(key, original).encrypt(packed).decode(), KEPT_SECONDS)


def _prefix(original: bytes) -> tuple[zstd.ZstdDict, int]:
    return zstd.ZstdDict(original.rjust(SHORTEST_PREFIX), is_raw=True).as_prefix


def _cipher(key: str, original: bytes) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(key.encode() + original).digest()))
