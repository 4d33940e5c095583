import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks import rig

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def test_spans_follow_traceparent(archive, tmp_path):
    exports = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            exports.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}"}
        with rig.server(archive, tmp_path, env=env) as server:
            rig.ask(server.port, "双方应当保密。", {"traceparent": f"00-{TRACE}-{PARENT}-01"})
        collector.shutdown()

    (export,) = exports
    *stages, request = ExportTraceServiceRequest.FromString(export).resource_spans[0].scope_spans[0].spans
    assert (request.trace_id.hex(), request.parent_span_id.hex()) == (TRACE, PARENT)
    assert [(span.name, span.parent_span_id) for span in stages] == [
        (name, request.span_id) for name in ("queue", "text", "model", "answer")
    ]
    assert "保密".encode() not in export
