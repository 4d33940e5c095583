"""The figures of one Locust run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

TOTAL = "all"


@dataclass(frozen=True)
class Row:
    load: str
    texts: str
    requests: int
    failures: int
    fallbacks: int
    qps: float  # right answers from the model, a second
    p50_ms: float
    p95_ms: float
    p99_ms: float
    cost_per_1000: float | None


def _percentile(times: Counter[float], share: float) -> float:
    below, needed = 0, share * times.total()
    for milliseconds in sorted(times):
        below += times[milliseconds]
        if below >= needed:
            return milliseconds
    return 0.0


def _row(load: str, name: str, entries: Mapping[str, Any], seconds: float, hourly_price: float | None) -> Row:
    # Refusals are quick, and would flatter the total's latency and rate.
    timed = {kind: entry for kind, entry in entries.items() if kind != "bad" or name == "bad"}
    times: Counter[float] = Counter()
    for entry in timed.values():
        times.update({float(milliseconds): count for milliseconds, count in entry["times"].items()})
    fallbacks = entries.get("fallback", {}).get("requests", 0)
    qps = (sum(entry["requests"] - entry["failures"] for entry in timed.values()) - fallbacks) / seconds
    return Row(
        load=load,
        texts=name,
        requests=sum(entry["requests"] for entry in entries.values()),
        failures=sum(entry["failures"] for entry in entries.values()),
        fallbacks=fallbacks,
        qps=round(qps, 2),
        p50_ms=_percentile(times, 0.5),
        p95_ms=_percentile(times, 0.95),
        p99_ms=_percentile(times, 0.99),
        cost_per_1000=float(f"{hourly_price / (3.6 * qps):.3g}") if hourly_price and qps and name == TOTAL else None,
    )


def rows(load: str, results: Mapping[str, Any], seconds: float, hourly_price: float | None) -> list[Row]:
    """The total, then a row for each kind of text."""
    entries, seconds = results["entries"], max(seconds, results["seconds"])
    groups = {TOTAL: entries} | {name: {name: entries[name]} for name in sorted(entries)}
    return [_row(load, name, group, seconds, hourly_price) for name, group in groups.items()]


@dataclass(frozen=True)
class Targets:
    max_p99_ms: float | None = None
    min_qps: float | None = None
    max_fallback_share: float = 0.0

    def misses(self, total: Row) -> list[str]:
        checks = (
            (not total.requests, "no request was answered"),
            (total.failures, f"{total.failures} of {total.requests} requests failed"),
            (
                total.fallbacks > self.max_fallback_share * total.requests,
                f"{total.fallbacks} answers came from the fallback",
            ),
            (
                self.max_p99_ms is not None and total.p99_ms > self.max_p99_ms,
                f"P99 {total.p99_ms:g} ms is above {self.max_p99_ms} ms",
            ),
            (self.min_qps is not None and total.qps < self.min_qps, f"{total.qps:g} QPS is below {self.min_qps}"),
        )
        return [message for missed, message in checks if missed]


def compare(total: Row, saved: Sequence[Mapping[str, str]], tolerance: float) -> tuple[list[str], list[str]]:
    """The changes from a saved run's first row, and those among them that are worse than `tolerance`."""
    changes, regressions = [], []
    for name, worse in (("qps", -1), ("p50_ms", 1), ("p95_ms", 1), ("p99_ms", 1)):
        before, now = float(saved[0][name]), getattr(total, name)
        change = now / before - 1 if before else 0.0
        changes.append(f"{name} {before:g} -> {now:g} ({change:+.0%})")
        if worse * change > tolerance and name in ("qps", "p99_ms"):
            regressions.append(f"worse than the baseline: {changes[-1]}")
    return changes, regressions
