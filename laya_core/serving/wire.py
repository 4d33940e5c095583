"""Request bodies in, response bodies out."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from laya_core.answer import Answer
from laya_core.errors import InputError
from laya_core.prepare import MAX_CHARACTERS

FORMATS = ("full", "legacy")
MAX_BYTES = 12 * MAX_CHARACTERS + 4096  # JSON may spend two \u escapes on a character
_BODY_PARTS = ("body", "data", "text", "file")
_FILE_SIGNATURES = (b"%PDF-", b"PK\3\4", b"\xd0\xcf\x11\xe0", b"{\\rtf")


@dataclass(frozen=True, slots=True)
class Request:
    text: str
    format: str


def decode_text(data: bytes | bytearray) -> str:
    if len(data) > MAX_BYTES:
        raise InputError(
            "text_too_long", f"the text is past the limit of {MAX_CHARACTERS:,} characters. Send it in parts.", 413
        )
    if data.startswith(_FILE_SIGNATURES):
        raise InputError("unsupported_file", "this is a Word, PDF or other packed file. Send its text, as UTF-8.", 415)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        raise InputError(
            "not_utf8", f"byte {error.start} is not UTF-8. Convert GBK or UTF-16 text to UTF-8 first."
        ) from None


def _from_json(body: str, default_format: str) -> Request:
    try:
        payload = json.loads(body.removeprefix("\ufeff"), strict=False)  # people paste line breaks into strings
    except json.JSONDecodeError as error:
        raise InputError("invalid_json", f"the body is not JSON: {error}") from None
    except (ValueError, RecursionError):
        raise InputError("invalid_json", "the JSON is nested too deeply, or holds too long a number") from None
    return _from_payload(payload, default_format)


def _from_payload(payload: object, default_format: str) -> Request:
    if not isinstance(payload, dict) or "text" not in payload:
        raise InputError("text_missing", 'the JSON must be an object with a "text" key')
    if (chosen := payload.get("format") or default_format) not in FORMATS:
        raise InputError("invalid_format", '"format" must be "full" or "legacy"')
    return Request(payload["text"], chosen)


def decode_request(parts: Mapping[str, Any], content_type: str, default_format: str) -> Request:
    """`parts` is the body under the name `body`, or a form's fields."""
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == "application/x-www-form-urlencoded":
        raise InputError(
            "body_lost",
            "the body was sent as a form, as bare `curl -d` does, and form decoding loses or alters text. "
            "Add -H 'Content-Type: application/json', or text/plain for bare text.",
            415,
        )
    data = next((parts[name] for name in _BODY_PARTS if name in parts), None)
    if data is None or data == b"":
        raise InputError("text_missing", 'the request has no body. Send {"text": "..."} as application/json.')
    if not isinstance(data, (bytes, bytearray, str)):  # a TorchServe set to decode requests has parsed it
        return _from_payload(data, default_format)
    body = data if isinstance(data, str) else decode_text(data)
    if media_type.endswith("json") or body.lstrip("\ufeff \t\r\n").startswith(('{"', '{ "', "{\n", "{\r")):
        return _from_json(body, default_format)
    return Request(body, default_format)


def encode(value: object, indent: int | None = None) -> bytes:
    # A lone surrogate has no UTF-8 form; backslashreplace writes it as its JSON escape.
    return json.dumps(value, ensure_ascii=False, indent=indent).encode("utf-8", "backslashreplace")


def shape(result: Answer | InputError, chosen_format: str) -> Mapping[str, Any]:
    if isinstance(result, InputError):
        return {"error": {"code": result.code, "message": str(result)}}
    return {"result": result["result"]} if chosen_format == "legacy" else result
