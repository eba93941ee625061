"""Reads text files as people save them."""

import codecs
import os
import stat
from pathlib import Path


class NotRegular(ValueError):
    pass


class TooLarge(ValueError):
    pass


class NotText(ValueError):
    pass


def read(path: Path, limit: int) -> str:
    """Raises OSError, or one of the errors above."""
    if not stat.S_ISREG(os.stat(path).st_mode):  # opening a FIFO would block
        raise NotRegular("it is not a regular file")
    with open(path, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise TooLarge(f"it is larger than {limit:,} bytes")
    return decode(data)


def decode(data: bytes) -> str:
    """Returns UTF-8 or UTF-16 as text with LF line ends and no byte order mark."""
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise NotText(f"it is not text ({error.reason}); save it as UTF-8") from None
    if "\0" in text:
        raise NotText("it is not text (it has a NUL byte); save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def cause(error: Exception) -> str:
    """Returns why reading failed, without the path."""
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
