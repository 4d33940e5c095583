"""OpenTelemetry spans: one for each request, under its `traceparent`, and one for each of its stages."""

import os
from collections.abc import Mapping

from laya_core.errors import SetupError
from laya_core.serving.settings import MODEL_NAME


def is_wanted() -> bool:
    return any(os.environ.get(f"OTEL_EXPORTER_OTLP_{part}ENDPOINT") for part in ("", "TRACES_"))


class Tracing:
    def __init__(self) -> None:
        try:
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
            from opentelemetry.sdk.resources import Resource
            from opentelemetry.sdk.trace import TracerProvider
            from opentelemetry.sdk.trace.export import BatchSpanProcessor
        except ImportError:
            raise SetupError("an OTLP endpoint is set, but the `otel` extra is not installed") from None
        service = os.environ.get("OTEL_SERVICE_NAME", MODEL_NAME)
        self._provider = TracerProvider(resource=Resource.create({"service.name": service}))
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer(__name__)

    def record(
        self, headers: Mapping[str, str], status: int, start: float, end: float, stages: Mapping[str, float]
    ) -> None:
        """Stages are drawn end to end. In a batch they interleave with those of other requests."""
        from opentelemetry import propagate, trace

        span = self._tracer.start_span(
            f"POST /predictions/{MODEL_NAME}",
            propagate.extract(headers),
            trace.SpanKind.SERVER,
            {"http.response.status_code": status},
            start_time=int(start * 1e9),
        )
        if status >= 500:
            span.set_status(trace.StatusCode.ERROR)
        for stage, seconds in stages.items():
            child = self._tracer.start_span(stage, trace.set_span_in_context(span), start_time=int(start * 1e9))
            start = min(end, start + seconds)
            child.end(int(start * 1e9))
        span.end(int(end * 1e9))

    def close(self) -> None:
        self._provider.shutdown()
