"""Text from the files that users hold. A file is known by its first bytes, never by its name."""

import os
import re

from laya_core.errors import InputError
from laya_core.files.refusals import MAX_FILE_BYTES, damaged, locked, scanned, too_many_bytes, unsupported
from laya_core.prepare import MAX_CHARACTERS

__all__ = ["MAX_FILE_BYTES", "PACKED", "file_text", "is_file", "plain_text", "read_bytes"]

PACKED = b"PK\3\4", b"%PDF-"  # how the files that we read begin
_SIGNATURE = re.compile(
    rb"""(?P<zip>%b)|(?P<compound>\xd0\xcf\x11\xe0)|(?P<picture>\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*|GIF8[79]a)
    |(?:\xef\xbb\xbf)?\s{0,64}(?:(?P<pdf>%b)|(?P<markup>\{\\rtf|(?i:<\?xml|<html|<!doctype\ html|mime-version:)))"""
    % PACKED,
    re.VERBOSE,
)
_MAX_TEXT_BYTES = 12 * MAX_CHARACTERS + 4096  # JSON may spend two \u escapes on a character
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")  # the stream that holds a .docx with a password


def read_bytes(path: str | os.PathLike[str] | int) -> bytes:
    """No more than it takes to refuse a file that is too large."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError("unreadable", error.strerror or "the file cannot be read") from None


def plain_text(data: bytes, encoding: str = "utf-8") -> str:
    if len(data) > _MAX_TEXT_BYTES:
        raise InputError(
            "text_too_long", f"the text is past the limit of {MAX_CHARACTERS:,} characters. Send it in parts.", 413
        )
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(
            "not_utf8", f"byte {error.start} is not {encoding.upper()}. Convert GBK or UTF-16 text to UTF-8 first."
        ) from None


def is_file(data: bytes) -> bool:
    """False for plain text."""
    return bool(_SIGNATURE.match(data))


def file_text(data: bytes) -> str:
    """The text of a .docx or PDF, a paragraph to a line, or an `InputError` that says what to do."""
    if len(data) > MAX_FILE_BYTES:
        raise too_many_bytes()
    try:
        return _read(data)
    except InputError:
        raise
    except Exception as error:  # a broken file fails in zip, XML and PDF readers in many ways, and must fail alone
        raise damaged() from error


def _read(data: bytes) -> str:
    signature = _SIGNATURE.match(data)
    match signature and signature.lastgroup:
        case "zip":
            from laya_core.files.word import word_text  # imported on first use: most workers see only text

            return word_text(data)
        case "pdf":
            from laya_core.files.pdf import pdf_text

            return pdf_text(data)
        case "picture":
            raise scanned("the file is a picture")
        case "compound" if _ENCRYPTED in data:
            raise locked()
        case "compound":
            raise InputError(
                "old_word_file",
                "this is an old .doc, .wps or other Office 97 file. Open it in Word or WPS and save it as .docx.",
                415,
            )
    raise unsupported("RTF, HTML or XML")
