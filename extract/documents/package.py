"""The ZIP archive that holds an office file or an e-book, opened within limits."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator

from poesia.core.errors import TooLarge, Unreadable
from poesia.core.media import SNIFF_SIZE, is_binary, is_picture
from poesia.extract.documents.sampling import MOST_PICTURES

MOST_MEMBERS = 20_000
MOST_MARKUP, LARGEST_PICTURE = 48 * 2**20, 12 * 2**20
PICTURE_NAME = re.compile(
    r"(?!thumbnails/|docprops/).*\.(jpe?g|jfif|png|gif|webp|avif|bmp|tiff?)", re.IGNORECASE
)
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, NotImplementedError)


class Package:
    def __init__(self, file: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(file))
        except DAMAGE as error:
            raise Unreadable("it is a damaged document") from error
        self._members = self._archive.infolist()
        if len(self._members) > MOST_MEMBERS:
            raise TooLarge(f"it holds more than {MOST_MEMBERS:,} files")
        self.names = {member.filename.lower() for member in self._members}

    def parts(self, names: re.Pattern[str]) -> Iterator[bytes]:
        """The markup of those with these names, which are compared in lower case."""
        members = [member for member in self._members if names.fullmatch(member.filename.lower())]
        if sum(member.file_size for member in members) > MOST_MARKUP:
            raise TooLarge(f"its text unpacks to more than {MOST_MARKUP // 2**20} MB")
        for member in members:
            if is_binary((part := self._read(member))[:SNIFF_SIZE]):
                raise Unreadable("it is encrypted")
            yield part

    def pictures(self) -> list[bytes]:
        """The largest."""
        members = [
            member
            for member in self._members
            if PICTURE_NAME.fullmatch(member.filename) and member.file_size <= LARGEST_PICTURE
        ]
        members.sort(key=lambda member: -member.file_size)
        return list(filter(is_picture, map(self._read, members[:MOST_PICTURES])))

    def _read(self, member: zipfile.ZipInfo) -> bytes:
        """Never more than the size that the archive announces."""
        try:
            with self._archive.open(member) as opened:
                return opened.read(member.file_size)
        except DAMAGE as error:
            raise Unreadable("it is a damaged document") from error
        except RuntimeError as error:  # zipfile's request for a password
            raise Unreadable("it is encrypted") from error
