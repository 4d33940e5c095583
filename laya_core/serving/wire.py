"""Request bodies in, response bodies out."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from laya_core.errors import InputError
from laya_core.files import MAX_FILE_BYTES, is_file, plain_text
from laya_core.parser import Job, Outcome
from laya_core.serving.headers import ARRIVAL, arrival
from laya_core.serving.settings import FORMATS, Settings
from laya_core.serving.worker import allowed_wait

JSON = "application/json; charset=utf-8"
FORM = "application/x-www-form-urlencoded"
MAX_BYTES = MAX_FILE_BYTES + 4096  # with the framing of a multipart body
_BODY_PARTS = ("body", "data", "text", "file")


@dataclass(frozen=True, slots=True)
class Request:
    job: Job | InputError
    format: str
    waited: float  # seconds since it arrived, if it says when
    may_queue: bool = False
    rejected: bool = False  # by a person, who asks that it be queued


def read_json(body: str) -> object:
    try:
        return json.loads(body.removeprefix("\ufeff"), strict=False)  # people paste line breaks into strings
    except json.JSONDecodeError as error:
        raise InputError("invalid_json", f"this is not valid JSON: {error}") from None
    except (ValueError, RecursionError):
        raise InputError("invalid_json", "the JSON is nested too deeply, or holds too long a number") from None


def json_job(payload: object) -> tuple[Job, Mapping[str, Any]]:
    """With its options."""
    if not isinstance(payload, dict) or "text" not in payload:
        raise InputError("text_missing", 'the JSON must be an object with a "text" key')
    if not isinstance(payload["text"], str):
        raise InputError("text_not_string", '"text" must be a string')
    return Job(payload["text"]), payload


def _job(parts: Mapping[str, Any], content_type: str) -> tuple[Job, Mapping[str, Any]]:
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == FORM:
        raise InputError(
            "body_lost",
            "the body was sent as a form, as bare `curl -d` does, and form decoding loses or alters text. "
            "Add -H 'Content-Type: application/json', or text/plain for bare text.",
            415,
        )
    payloads = [parts[name] for name in _BODY_PARTS if name in parts] or [
        part for name, part in parts.items() if name != "format"
    ]
    if len(payloads) > 1:
        raise InputError("invalid_form", "the form has several parts; send one document, in a part named `file`")
    if not payloads or payloads[0] in (None, b""):
        raise InputError("text_missing", 'the request has no body. Send {"text": "..."} as application/json.')
    (body,) = payloads
    if isinstance(body, (bytes, bytearray)):
        if is_file(body := bytes(body)):
            return Job.from_bytes(body), {}
        body = plain_text(body)
    if not isinstance(body, str):  # a TorchServe set to decode requests has parsed it
        return json_job(body)
    is_json = media_type.endswith("json") or "".join(body[:64].split()).lstrip("\ufeff").startswith('{"')
    return json_job(read_json(body)) if is_json else (Job(body), {})


def decode_request(parts: Mapping[str, Any], properties: Mapping[str, Any], settings: Settings, now: float) -> Request:
    """`parts` is the body under the name `body`, or a form's fields. `properties` has the headers, among others."""
    headers = {name.lower(): value for name, value in properties.items() if isinstance(value, str)}
    waited = max(0.0, now - (arrival(headers.get(ARRIVAL.lower())) or now))
    try:
        job, options = _job(parts, headers.get("content-type", ""))
        chosen_format, rejected = options.get("format"), options.get("rejected") is True
        if rejected and not settings.queue:
            raise InputError("queue_off", "this server keeps no review queue; start it with --queue", 409)
        if isinstance(in_form := parts.get("format"), (bytes, bytearray)):
            chosen_format = plain_text(bytes(in_form))
        if chosen_format not in (None, *FORMATS):
            raise InputError("invalid_format", '"format" must be "full" or "legacy"')
    except InputError as error:
        return Request(error, settings.format, waited)
    directives = headers.get("cache-control", "").lower()
    use_cache = "no-cache" not in directives and "no-store" not in directives
    late = waited > allowed_wait(settings.deadline, len(job.text))
    job = replace(job, use_cache=use_cache, fall_back=late)
    return Request(job, chosen_format or settings.format, waited, rejected or "no-store" not in directives, rejected)


def encode(value: object, indent: int | None = None) -> bytes:
    # A lone surrogate has no UTF-8 form; backslashreplace writes it as its JSON escape.
    return json.dumps(value, ensure_ascii=False, indent=indent).encode("utf-8", "backslashreplace")


def shape(result: Outcome | InputError, chosen_format: str = "full") -> Mapping[str, Any]:
    if isinstance(result, InputError):
        return {"error": {"code": result.code, "message": str(result)}}
    return {"result": result.answer["result"]} if chosen_format == "legacy" else result.answer
