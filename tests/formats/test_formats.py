"""Files written by the first version of each format. Never rewrite them: add a folder for a new version."""

import shutil
from pathlib import Path

from laya_core import Parser
from laya_core.loop import label_studio
from laya_core.loop.queue import ReviewQueue

FIRST = Path(__file__).with_name("1")


def test_a_bundle_of_format_1(tiny_bert, monkeypatch):
    monkeypatch.chdir(tiny_bert.parent)  # its manifest names the checkpoint `bert`
    parser = Parser.load(FIRST / "bundle", device="cpu")
    answer = parser.parse("山水来份饺子25元\n风云真好看")
    assert [clause["type"] for clause in answer["clauses"]] == ["order", "chat"]
    assert [(field["name"], field["value"]) for field in answer["fields"]] == [("dish", "饺子"), ("price", "25.00")]
    assert answer["summary"] == {"dish": "饺子"}


def test_a_queue_of_format_1(parser, tmp_path):
    queue = ReviewQueue(Path(shutil.copy(FIRST / "queue.sqlite", tmp_path)))
    (entry,) = queue.entries()
    assert (entry.name, entry.reason, entry.text) == (
        "contract_parser",
        "invalid",
        "货款人民币壹万元整（￥1,000.00）。",
    )
    assert [prediction["result"][0]["value"]["labels"] for prediction in label_studio.task(entry)["predictions"]] == [
        ["payment"],
        ["breach"],
    ]
    assert queue.offer("甲方", parser.parse("甲方"), parser.bundle.schema, rejected=True)
    assert len(list(queue.entries())) == 2
