import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks import rig
from laya_core import Parser
from laya_core.parser import Job
from laya_core.serving import wire
from laya_core.serving.lanes import LANES
from laya_core.serving.settings import Settings
from laya_core.serving.worker import run_batch

CLAUSE = "乙方逾期付款的，应支付违约金壹万元（1000元）。"


@pytest.fixture
def paused(server):
    """The workers stand still until `paused()` is called."""
    workers = server.workers()
    for worker in workers:
        worker.suspend()

    def resume():
        for worker in filter(lambda worker: worker.is_running(), workers):
            worker.resume()

    yield resume
    resume()


def in_flight(server):
    lines = rig.send(server.port + 2, None, path="/metrics").body.decode().splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith("contract_parser_in_flight"))


def test_the_fallback_answers_for_a_failed_model_and_no_text_is_logged(server):
    server.fault_file.write_text("cannot read 逾期付款", "utf-8")
    try:
        response = rig.ask(server.port, CLAUSE, rig.NO_CACHE)
    finally:
        server.fault_file.unlink()
    answer = response.json()
    assert (response.headers["X-Source"], answer["source"], answer["needs_review"]) == ("fallback", "fallback", True)
    assert (answer["type"], answer["valid"], answer["fields"][0]["name"]) == ("breach", False, "penalty")
    rig.wait_until(lambda: "RuntimeError" in server.log.read_text(), 10)
    assert "逾期付款" not in server.log.read_text() + rig.send(server.port + 2, None, path="/metrics").body.decode()


def test_a_fatal_cuda_error_restarts_the_worker(server):
    before = set(server.workers())
    server.fault_file.write_text("CUDA error: an illegal memory access was encountered")
    assert rig.ask(server.port, CLAUSE, rig.NO_CACHE).status == 200
    assert len(set(server.workers()) - before) == 1
    assert rig.ask(server.port, CLAUSE, rig.NO_CACHE).json()["source"] == "model"


def test_a_request_outlives_its_worker(server, paused, lease):
    with ThreadPoolExecutor() as pool:
        pending = [pool.submit(rig.ask, server.port, text) for text in (CLAUSE, lease * 5)]
        rig.wait_until(lambda: in_flight(server) == 2)
        for worker in server.workers():
            worker.kill()
        assert [future.result().status for future in pending] == [200, 200]


def test_overload_is_refused_at_once_and_readiness_fails(server, paused, lease):
    capacity = LANES["long"][1]
    with ThreadPoolExecutor(capacity) as pool:
        try:
            pending = [pool.submit(rig.ask, server.port, lease * 5) for _ in range(capacity)]
            rig.wait_until(lambda: in_flight(server) == capacity)
            refused = rig.ask(server.port, lease * 5)
            rig.wait_until(lambda: rig.send(server.port, None, path="/ready").status == 503, 30)
        finally:
            paused()
        assert (refused.status, refused.json()["error"]["code"], refused.headers["Retry-After"]) == (
            503,
            "overloaded",
            "1",
        )
        assert {future.result().status for future in pending} == {200}
    assert rig.send(server.port, None, path="/ready").status == 200


def test_an_old_stamp_means_the_fallback_only_under_load(server, request):
    stamp = {"X-Request-Start": f"t={time.time() - 100:.3f}"}
    assert rig.ask(server.port, CLAUSE, stamp).json()["source"] == "model"
    resume = request.getfixturevalue("paused")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(rig.ask, server.port, CLAUSE)
        rig.wait_until(lambda: in_flight(server) == 1)
        late = pool.submit(rig.ask, server.port, CLAUSE, stamp)
        rig.wait_until(lambda: in_flight(server) == 2)
        resume()
        assert [future.result().json()["source"] for future in (first, late)] == ["model", "fallback"]


@pytest.mark.parametrize(("characters", "waited", "late"), [(50, 5, False), (50, 12, True), (100_000, 600, False)])
def test_a_longer_text_may_wait_longer(characters, waited, late):
    body = json.dumps({"text": "字" * characters}).encode()
    request = wire.decode_request({"body": body}, {"x-request-start": "t=1800000000.000"}, Settings(), 1.8e9 + waited)
    assert request.job.fall_back == late


def test_a_text_that_breaks_both_tiers_harms_no_other(parser):
    class Brittle(Parser):
        def _prepare(self, job):
            return super()._prepare(job) if job.text != "坏" else 1 / 0

    first, broken, last = run_batch(Brittle(parser.bundle, parser.engine), [Job(CLAUSE), Job("坏"), Job(CLAUSE)])
    assert first.answer == last.answer == parser.parse(CLAUSE)
    assert (broken.status, broken.code) == (500, "fallback_failed")
