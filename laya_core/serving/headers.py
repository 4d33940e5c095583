"""The headers that pass between clients, the gateway and the handler."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from laya_core.errors import InputError
from laya_core.parser import Outcome

ARRIVAL = "X-Request-Start"  # t=<seconds since the epoch>, as nginx writes it
SOURCE = "X-Source"
TIMING = "Server-Timing"
REPORT = "X-Report"  # from the handler to the gateway's metrics; it holds labels and counts, never text

_ARRIVAL = re.compile(r"t=([0-9]{10}(?:\.[0-9]{1,9})?)")
_TIMING = re.compile(r"(\w+);dur=([0-9.]+)")


def arrival(header: str | None) -> float | None:
    match = _ARRIVAL.fullmatch(header or "")
    return float(match[1]) if match else None


def write_timing(seconds: Mapping[str, float]) -> str:
    return ", ".join(f"{stage};dur={1000 * duration:.2f}" for stage, duration in seconds.items())


def read_timing(header: str) -> dict[str, float]:
    return {stage: float(milliseconds) / 1000 for stage, milliseconds in _TIMING.findall(header)}


def describe(result: Outcome | InputError, waited: float) -> dict[str, str]:
    """The response headers for one result."""
    if isinstance(result, InputError):
        return {REPORT: json.dumps({"error": result.code})}
    answer = result.answer
    report: dict[str, Any] = {
        "type": answer["type"],
        "source": answer["source"],
        "confidence": answer["confidence"],
        "needs_review": answer["needs_review"],
        "hits": result.cache_hits,
        "misses": result.cache_misses,
        "clauses": Counter(clause["type"] for clause in answer["clauses"]),
    }
    timing = write_timing({"queue": waited, **result.seconds})
    return {SOURCE: answer["source"], TIMING: timing, REPORT: json.dumps(report)}
