"""The two worked schemas, from the command line to a server. A tiny BERT stands in for the real one."""

import json
import time
from dataclasses import replace

import openpyxl
import psutil
import pytest

from benchmarks import rig
from laya_core import Parser
from laya_core.schema import Schema
from tests.test_cli import run

MESSAGES, RECORDS = rig.ROOT / "examples/hotline/messages.jsonl", rig.ROOT / "examples/medical/records.jsonl"
HOTLINE, MEDICAL = (rig.ROOT / f"laya_core/schemas/{name}.yaml" for name in ("hotline", "medical"))
WAGES = "公司拖欠工资三个月了，也不给员工交社保，劳动合同都没签。"


@pytest.fixture(scope="module")
def hotline(tmp_path_factory, tiny_bert):
    out = tmp_path_factory.mktemp("models") / "hotline"
    done = run("train", MESSAGES, "--schema", HOTLINE, "--checkpoint", tiny_bert, "--out", out)
    assert done.returncode == 0, done.stderr
    assert "accuracy" in done.stdout
    assert list(out.parent.iterdir()) == [out]
    return out


def test_the_hotline_gives_each_step_with_its_evidence(hotline):
    answer = Parser.load(hotline, device="cpu").parse(text := f"你好：\n{WAGES}")
    topic, department, deadline = answer["decisions"]
    assert (topic["value"], len(answer["clauses"])) == ("劳动和社会保障", 1)
    assert topic["evidence"]
    assert all(text[part["start"] : part["end"]] == part["text"] for part in topic["evidence"])
    assert (department["row"], department["given"]) == (11, {"type": "劳动和社会保障"})
    assert [part["text"] for part in deadline["evidence"]] == ["拖欠工资"]
    assert answer["summary"] == {"department": "人力资源和社会保障局", "deadline": "3个工作日"}


def test_a_table_is_edited_without_training(hotline, tmp_path):
    (edited := tmp_path / "city.yaml").write_text("tables: {department: [{words: 路灯, value: 路灯所}]}", "utf-8")
    parser = Parser.load(hotline, device="cpu", schema=edited)
    assert parser.parse("路灯坏了")["summary"] == {"department": "路灯所", "deadline": "5个工作日"}
    assert (answer := parser.parse(WAGES))["summary"]["department"] is None
    assert answer["needs_review"]


def test_a_model_of_whole_texts_can_be_told_to_read_paragraphs(hotline, tmp_path):
    (tmp_path / "a.yaml").write_text("split: true")
    answer = Parser.load(hotline, schema=tmp_path / "a.yaml").parse(
        f"{WAGES}\n" * 9 + "公交车司机不按线路行驶，甩站不停。"
    )
    assert [clause["type"] for clause in answer["clauses"][-2:]] == ["劳动和社会保障", "交通运输"]


def test_the_register_follows_the_schema(hotline, tmp_path):
    assert run("parse", "--model", hotline, "--text", WAGES, "--out", tmp_path / "a.xlsx").returncode == 0
    row = dict(zip(*openpyxl.load_workbook(tmp_path / "a.xlsx").worksheets[0].values, strict=True))
    assert (row["类型"], row["deadline"]) == ("劳动和社会保障", "3个工作日")


def test_fields_alone(tmp_path, tiny_bert):
    out = tmp_path / "medical"
    assert run("train", RECORDS, "--checkpoint", tiny_bert, "--epochs", 150, "--out", out).returncode == 0
    done = run("evaluate", RECORDS, "--model", out, "--json", "--need", "field_f1=0.1")
    assert done.returncode == 0, done.stderr
    assert "accuracy" not in json.loads(done.stdout)
    inferred = Schema.read(out / "schema.yaml")
    assert replace(inferred, review_below=0.8) == Schema.read(MEDICAL)


def test_a_label_that_the_schema_lacks_is_named_by_its_line(tmp_path):
    (data := tmp_path / "a.csv").write_text("text,type\n路灯坏了,城乡建设\n公交太少,交通\n", "utf-8")
    done = run("train", data, "--schema", HOTLINE, "--out", tmp_path / "never")
    assert (done.returncode, done.stderr) == (1, f"error: {data}:3: the schema has no 交通\n")
    assert list(tmp_path.iterdir()) == [data]


def test_two_models_are_served_side_by_side(hotline, archive, tmp_path):
    assert run("archive", "--model", hotline, "--model-store", tmp_path).returncode == 0
    with rig.server(archive, tmp_path, "--archive", str(tmp_path / "hotline.mar"), "--device", "cpu") as server:
        body = json.dumps({"text": WAGES}).encode()
        assert rig.send(server.port, body, path="/predictions/hotline").json() == Parser.load(hotline).parse(WAGES)
        assert rig.ask(server.port, "争议提交北京仲裁委员会仲裁。").json()["type"] == "dispute"
        assert rig.send(server.port, None, path="/ready").status == 200
        assert b'model_requests_total{model="hotline"} 1' in rig.send(server.port + 2, None, path="/metrics").body

        # One model's answers say nothing of the other's readiness.
        (model,) = rig.send(server.port + 1, None, path="/models/hotline").json()
        workers = [psutil.Process(worker["pid"]) for worker in model["workers"]]
        for worker in workers:
            worker.suspend()
        try:
            time.sleep(1)
            assert rig.ask(server.port, WAGES).status == 200
            assert rig.send(server.port, None, path="/ready").status == 503
        finally:
            for worker in workers:
                worker.resume()


def test_tune_writes_settings_that_serve_reads(hotline, tmp_path):
    done = run("tune", "--model", hotline, "--seconds", 1, "--connections", 2, "--out", tmp_path / "tuned.env")
    assert done.returncode == 0, done.stderr
    names = [line.partition("=")[0] for line in (tmp_path / "tuned.env").read_text().splitlines()]
    assert names == ["CONTRACT_PARSER_WORKERS", "CONTRACT_PARSER_THREADS", "CONTRACT_PARSER_BATCH_SIZE"]

    (tmp_path / "tuned.env").write_text("CONTRACT_PARSER_WORKERS=2\nCONTRACT_PARSER_BATCH_SIZE=3\n")
    run("archive", "--model", hotline, "--model-store", tmp_path)
    with rig.server(tmp_path / "hotline.mar", tmp_path, "--settings", str(tmp_path / "tuned.env")) as server:
        (model,) = rig.send(server.port + 1, None, path="/models/hotline").json()
        assert (model["batchSize"], model["minWorkers"]) == (3, 2)
        assert rig.ask(server.port, WAGES).json()["type"] == "劳动和社会保障"
