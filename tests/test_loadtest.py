import csv
import json
import random
import subprocess
import sys

import pytest

from benchmarks import rig
from laya_core.prepare import prepare
from loadtest.__main__ import search
from loadtest.results import Targets, compare, rows
from loadtest.texts import sample


def run(server, out, *options):
    command = [
        sys.executable,
        "-m",
        "loadtest",
        f"--url=http://127.0.0.1:{server.port}",
        "--duration=3s",
        f"--out={out}",
    ]
    result = subprocess.run([*command, *map(str, options)], cwd=rig.ROOT, capture_output=True, text=True, timeout=300)
    assert (out / "summary.csv").exists(), result.stderr
    return result, list(csv.DictReader((out / "summary.csv").read_text().splitlines()))


def test_a_closed_loop_run_reports_and_passes(server, tmp_path):
    result, (total, *_) = run(server, tmp_path, "--hourly-price=3.6")
    assert (result.returncode, total["failures"], total["fallbacks"]) == (0, "0", "0"), result.stdout
    assert float(total["cost_per_1000"]) == pytest.approx(1 / float(total["qps"]), rel=0.01)
    assert "<svg" in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "locust-1.html").exists()


def test_a_distributed_fixed_rate_run_fails_a_missed_target(server, tmp_path):
    options = (
        "--texts=short",
        "--rate=8",
        "--users=4",
        "--processes=2",
        f"--master-port={rig.free_port()}",
        "--max-p99-ms=0.1",
    )
    result, (total, *_) = run(server, tmp_path, *options)
    assert result.returncode == 1
    assert "MISSED: P99" in result.stdout
    assert 0 < int(total["requests"]) <= 8 * 5


def test_fallback_answers_are_counted_apart(server, tmp_path):
    server.fault_file.write_text("made to fail")
    try:
        result, (total, *_) = run(server, tmp_path, "--texts=512", "--users=1")
    finally:
        server.fault_file.unlink()
    assert (result.returncode, total["failures"]) == (1, "0")
    # A text that the cache and the gate settle between them never reaches the failing model.
    requests, fallbacks = int(total["requests"]), int(total["fallbacks"])
    assert fallbacks > requests / 2
    assert float(total["qps"]) <= requests - fallbacks


def test_texts_differ_for_the_model(tokeniser, schema):
    rng = random.Random(0)
    assert len({prepare(sample("short", rng).text, tokeniser, schema)[0].windows[0].input for _ in range(200)}) > 198
    assert {len(sample("512", rng).text) for _ in range(200)} == {512}


def test_a_wrong_answer_is_a_failure(parser):
    request = sample("512", random.Random(0))
    answer = parser.parse(request.text)
    assert request.fault(200, json.dumps(answer).encode()) is None
    assert request.fault(200, json.dumps(answer | {"fields": []}).encode()) == "a sum is missing"
    assert request.fault(503, b"") == "status 503"


@pytest.mark.parametrize("capacity", [1.5, 7, 45, 2400])
def test_the_search_closes_in_on_the_capacity(capacity):
    assert capacity / 1.1 <= search(lambda rate: rate <= capacity, 8) <= capacity


def test_figures_leave_refusals_out_and_compare_with_a_baseline():
    entries = {
        "short": {"requests": 100, "failures": 0, "times": {"20": 98, "300": 2}},
        "bad": {"requests": 900, "failures": 0, "times": {"1": 900}},
    }
    total, *_ = rows("4 users", {"entries": entries, "seconds": 10}, 10, None)
    assert (total.qps, total.p50_ms, total.p99_ms) == (10, 20, 300)
    assert Targets(max_p99_ms=300, min_qps=10).misses(total) == []
    _, regressions = compare(total, [{"qps": "11", "p50_ms": "5", "p95_ms": "20", "p99_ms": "100"}], 0.2)
    assert regressions == ["worse than the baseline: p99_ms 100 -> 300 (+200%)"]
