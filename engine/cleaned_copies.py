"""Cleaned bodies in the cache, for the next pupil. Only someone who has the original can decrypt one."""

import base64
import hashlib

import msgspec
from cryptography.fernet import Fernet, InvalidToken

from poesia.cache.opening import Cache
from poesia.engine.protocol import Cleaned

LARGEST = 4 * 2**20
KEPT_SECONDS = 3600


def find_copy(cache: Cache, key: str, original: bytes) -> Cleaned | None:
    if not isinstance(token := cache.get(key), str):
        return None
    try:
        return msgspec.msgpack.decode(_cipher(key, original).decrypt(token), type=Cleaned)
    except (InvalidToken, ValueError):
        return None


def keep_copy(cache: Cache, key: str, original: bytes, cleaned: Cleaned) -> None:
    if len(original) <= LARGEST:
        cache.set(key, _cipher(key, original).encrypt(msgspec.msgpack.encode(cleaned)).decode(), KEPT_SECONDS)


def _cipher(key: str, original: bytes) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(key.encode() + original).digest()))
