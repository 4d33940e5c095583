"""Request bodies in, response bodies out."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from laya_core.errors import InputError
from laya_core.parser import Job, Outcome
from laya_core.prepare import MAX_CHARACTERS
from laya_core.serving.headers import ARRIVAL, arrival
from laya_core.serving.settings import FORMATS, Settings
from laya_core.serving.worker import allowed_wait

JSON = "application/json; charset=utf-8"
FORM = "application/x-www-form-urlencoded"
MAX_BYTES = 12 * MAX_CHARACTERS + 4096  # JSON may spend two \u escapes on a character
_BODY_PARTS = ("body", "data", "text", "file")
_FILE_SIGNATURES = (b"%PDF-", b"PK\3\4", b"\xd0\xcf\x11\xe0", b"{\\rtf")


@dataclass(frozen=True, slots=True)
class Request:
    job: Job | InputError
    format: str
    waited: float  # seconds since it arrived, if it says when


def too_long() -> InputError:
    return InputError(
        "text_too_long", f"the text is past the limit of {MAX_CHARACTERS:,} characters. Send it in parts.", 413
    )


def decode_text(data: bytes | bytearray) -> str:
    if len(data) > MAX_BYTES:
        raise too_long()
    if data.startswith(_FILE_SIGNATURES):
        raise InputError("unsupported_file", "this is a Word, PDF or other packed file. Send its text, as UTF-8.", 415)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        raise InputError(
            "not_utf8", f"byte {error.start} is not UTF-8. Convert GBK or UTF-16 text to UTF-8 first."
        ) from None


def _json(body: str) -> object:
    try:
        return json.loads(body.removeprefix("\ufeff"), strict=False)  # people paste line breaks into strings
    except json.JSONDecodeError as error:
        raise InputError("invalid_json", f"the body is not JSON: {error}") from None
    except (ValueError, RecursionError):
        raise InputError("invalid_json", "the JSON is nested too deeply, or holds too long a number") from None


def _payload(parts: Mapping[str, Any], content_type: str) -> dict[str, Any]:
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == FORM:
        raise InputError(
            "body_lost",
            "the body was sent as a form, as bare `curl -d` does, and form decoding loses or alters text. "
            "Add -H 'Content-Type: application/json', or text/plain for bare text.",
            415,
        )
    payload = next((parts[name] for name in _BODY_PARTS if name in parts), None)
    if payload is None or payload == b"":
        raise InputError("text_missing", 'the request has no body. Send {"text": "..."} as application/json.')
    if isinstance(payload, (bytes, bytearray, str)):  # else a TorchServe set to decode requests has parsed it
        body = payload if isinstance(payload, str) else decode_text(payload)
        is_json = media_type.endswith("json") or "".join(body[:64].split()).lstrip("\ufeff").startswith('{"')
        payload = _json(body) if is_json else {"text": body}
    if not isinstance(payload, dict) or "text" not in payload:
        raise InputError("text_missing", 'the JSON must be an object with a "text" key')
    if not isinstance(payload["text"], str):
        raise InputError("text_not_string", '"text" must be a string')
    if payload.get("format") not in (None, *FORMATS):
        raise InputError("invalid_format", '"format" must be "full" or "legacy"')
    return payload


def decode_request(parts: Mapping[str, Any], properties: Mapping[str, Any], settings: Settings, now: float) -> Request:
    """`parts` is the body under the name `body`, or a form's fields. `properties` has the headers, among others."""
    headers = {name.lower(): value for name, value in properties.items() if isinstance(value, str)}
    waited = max(0.0, now - (arrival(headers.get(ARRIVAL.lower())) or now))
    try:
        payload = _payload(parts, headers.get("content-type", ""))
    except InputError as error:
        return Request(error, settings.format, waited)
    directives = headers.get("cache-control", "").lower()
    use_cache = "no-cache" not in directives and "no-store" not in directives
    late = waited > allowed_wait(settings.deadline, len(payload["text"]))
    return Request(Job(payload["text"], use_cache, late), payload.get("format") or settings.format, waited)


def encode(value: object, indent: int | None = None) -> bytes:
    # A lone surrogate has no UTF-8 form; backslashreplace writes it as its JSON escape.
    return json.dumps(value, ensure_ascii=False, indent=indent).encode("utf-8", "backslashreplace")


def shape(result: Outcome | InputError, chosen_format: str = "full") -> Mapping[str, Any]:
    if isinstance(result, InputError):
        return {"error": {"code": result.code, "message": str(result)}}
    return {"result": result.answer["result"]} if chosen_format == "legacy" else result.answer
