"""Prometheus metrics. Every label comes from a fixed set, never from a request."""

from collections.abc import Iterable, Mapping
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics, generate_latest

from laya_core.serving.lanes import Lane

_SECONDS = (0.0005, 0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 5, 10, 30, 60, 300)
_CONFIDENCE = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1)


class Metrics:
    def __init__(self, lanes: Iterable[Lane]) -> None:
        disable_created_metrics()
        self._lanes = list(lanes)
        self._registry = CollectorRegistry()
        common: dict[str, Any] = {"namespace": "contract_parser", "registry": self._registry}
        self._requests = Counter("requests", "Requests, by HTTP status", ["status"], **common)
        self._models = Counter("model_requests", "Requests, by model", ["model"], **common)
        self._errors = Counter("errors", "Refusals and failures, by error code", ["code"], **common)
        self._latency = Histogram("request_seconds", "From arrival to answer", ["lane"], buckets=_SECONDS, **common)
        self._stages = Histogram("stage_seconds", "Time in each stage", ["stage"], buckets=_SECONDS, **common)
        self._device = Histogram("device_seconds", "Device time of a request that used it", buckets=_SECONDS, **common)
        self._answers = Counter("answers", "Answers, by who gave them", ["source"], **common)
        self._reviews = Counter("reviews", "Answers that need review", **common)
        self._cache = Counter("cache_lookups", "Clause cache look-ups", ["result"], **common)
        self._types = Counter("types", "Answers, by top-level type", ["type"], **common)
        self._clauses = Counter("clauses", "Clauses, by type", ["type"], **common)
        self._confidence = Histogram("confidence", "Confidence of answers", buckets=_CONFIDENCE, **common)
        self._in_flight = Gauge("in_flight", "Requests waiting or running", ["lane"], **common)
        self._retries = Counter("retries", "Requests sent again because a worker died", **common)
        # A rate needs a series to exist before its first event.
        for counter, labels in (
            (self._requests, ("200", "500", "503")),
            (self._errors, ("fallback_failed", "overloaded")),
            (self._answers, ("model", "fallback")),
            (self._cache, ("hit", "miss")),
        ):
            for label in labels:
                counter.labels(label)

    def record(
        self, model: str, lane: str, status: int, seconds: float, stages: Mapping[str, float], report: Mapping[str, Any]
    ) -> None:
        self._requests.labels(str(status)).inc()
        self._models.labels(model).inc()
        if "error" in report:
            self._errors.labels(report["error"]).inc()
            return
        self._latency.labels(lane).observe(seconds)
        for stage, duration in stages.items():
            self._stages.labels(stage).observe(duration)
        if stages["model"]:
            self._device.observe(stages["model"])
        self._answers.labels(report["source"]).inc()
        self._reviews.inc(report["needs_review"])
        self._cache.labels("hit").inc(report["hits"])
        self._cache.labels("miss").inc(report["misses"])
        self._types.labels(report["type"]).inc()
        self._confidence.observe(report["confidence"])
        for name, count in report["clauses"].items():
            self._clauses.labels(name).inc(count)

    def exposition(self) -> bytes:
        for lane in self._lanes:
            self._in_flight.labels(lane.name).set(sum(one.in_flight for one in self._lanes if one.name == lane.name))
            self._retries.inc(lane.retries)
            lane.retries = 0
        return generate_latest(self._registry)
