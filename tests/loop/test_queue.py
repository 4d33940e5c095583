import json
import sqlite3
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from benchmarks import rig
from laya_core import SetupError
from laya_core.loop.queue import ReviewQueue
from laya_core.loop.second_opinion import KEY, checked
from tests.test_cli import run

INVALID = "乙方应支付货款人民币壹万元整（￥1,000.00）。"
WRITER = """
import sys, time
from pathlib import Path
from laya_core.loop.queue import ReviewQueue
from laya_core.schema import Schema
queue = ReviewQueue(Path(sys.argv[1]), create=True)
for number in range(5000):
    queue.offer(text := f"{sys.argv[2]}-{number}", {"source": "model", "valid": False}, Schema("any"))
    print(text, flush=True)
    time.sleep(0.01)
"""


def test_nothing_is_kept_by_default(server):
    response = rig.send(server.port, json.dumps({"text": INVALID, "rejected": True}).encode())
    assert (response.status, response.json()["error"]["code"]) == (409, "queue_off")


def test_writers_that_are_killed_lose_nothing_they_confirmed(tmp_path):
    command = [sys.executable, "-c", WRITER, str(tmp_path / "q")]
    writers = [subprocess.Popen([*command, name], stdout=subprocess.PIPE, text=True) for name in "abc"]
    try:
        confirmed = {writer.stdout.readline().strip() for writer in writers for _ in range(10)}
    finally:
        for writer in writers:
            writer.kill()
    confirmed |= {line for writer in writers for line in writer.communicate()[0].split()}
    assert confirmed <= {entry.text for entry in ReviewQueue(tmp_path / "q").entries()}
    assert (tmp_path / "q").stat().st_mode & 0o077 == 0


def test_a_text_is_kept_once_and_erased_when_removed(parser, tmp_path):
    queue, schema, text = ReviewQueue(tmp_path / "q", create=True), parser.bundle.schema, f"{INVALID}\ud800"
    sure = "争议提交北京仲裁委员会仲裁。"
    assert not queue.offer(sure, parser.parse(sure), schema)
    assert all(queue.offer(text, parser.parse(text), schema, rejected) for rejected in (False, True, False))
    (entry,) = queue.entries()
    assert (entry.text, entry.reason, entry.answer) == (text, "rejected", parser.parse(text))
    assert queue.remove([entry.id]) == 1
    assert "壹万元".encode() not in (tmp_path / "q").read_bytes()


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("not a database" * 20)
    sqlite3.connect(tmp_path / "other").execute("CREATE TABLE a (b)")
    for name, cause in (("text", "not a database"), ("other", "not a review queue"), ("absent", "cannot use")):
        with pytest.raises(SetupError, match=cause):
            ReviewQueue(tmp_path / name)
    assert not (tmp_path / "absent").exists()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('```json\n{"type": "a", "fields": [{"name": "x", "text": "甲"}, {"name": "x", "text": "甲"}]}\n```', [10, 12]),
        ('{"type": "poem"}', "type is not in the schema"),
        ('{"type": "a", "fields": [{"name": "y", "text": "甲"}]}', "field is not in the schema"),
        ('{"type": "a", "fields": [{"name": "x", "text": "丙"}]}', "not in the clause"),
        ('{"type": "a", "fields": [{"name": "x", "text": 3}]}', "not the JSON"),
        (None, "not the JSON"),
    ],
)
def test_an_opinion_is_checked_against_the_schema(content, expected):
    opinion = checked(content, "甲乙甲", 10, {"types": ["a"], "fields": ["x"]})
    if isinstance(expected, str):
        assert expected in opinion["discarded"]
    else:
        assert [field["start"] for field in opinion["fields"]] == expected


def test_a_second_opinion_reaches_the_export(tmp_path, monkeypatch):
    asked = []

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked.append((self.path, self.headers["Authorization"], body["model"], body["messages"][-1]["content"]))
            content = json.dumps({"type": "breach", "fields": [{"name": "penalty", "text": "人民币壹万元整"}]})
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

    monkeypatch.setenv(KEY, "secret")
    run("parse", "--text", INVALID, "--queue", queue := tmp_path / "q")
    with HTTPServer(("127.0.0.1", 0), Endpoint) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        for _ in range(2):
            done = run("queue", "ask", queue, "--endpoint", f"http://127.0.0.1:{mock.server_port}/v1", "--llm", "judge")
            assert done.returncode == 0, done.stderr
        mock.shutdown()
    assert asked == [("/v1/chat/completions", "Bearer secret", "judge", INVALID)]
    run("queue", "export", queue, "--out", tmp_path / "tasks.json")
    ours, theirs = json.loads((tmp_path / "tasks.json").read_bytes())[0]["predictions"]
    assert ours["result"][0]["value"]["labels"] == ["payment"]
    assert [(one["value"]["labels"], one["value"]["start"]) for one in theirs["result"]] == [
        (["breach"], 0),
        (["penalty"], 7),
    ]
