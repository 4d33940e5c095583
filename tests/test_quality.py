import json

import pytest

from laya_core.quality.explain import explain
from laya_core.quality.scores import score
from laya_core.training.records import Document
from tests.test_cli import run

CLAUSE = "乙方逾期付款的，应支付违约金5000元。"


def answer(name, confidence, *spans):
    fields = [dict(zip(("start", "end", "name"), span, strict=True)) for span in spans]
    return {"type": name, "confidence": confidence, "needs_review": confidence < 0.7, "fields": fields}


def test_scores_on_a_case_worked_out_by_hand():
    documents = [Document("", "一二三四", [(0, 4, name)], [(0, 2, "x")], True) for name in "aaab"]
    answers = [
        answer("a", 0.9, (0, 2, "x")),
        answer("a", 0.9, (0, 3, "x")),
        answer("b", 0.5, (0, 2, "y")),
        answer("b", 0.7),
    ]
    scores = score(documents, answers)
    expected = {
        "accuracy": 3 / 4,
        "macro_f1": (4 / 5 + 2 / 3) / 2,
        "ece": (0.2 + 0.5 + 0.3) / 4,
        "field_f1": 2 / 7,
        "field_overlap_f1": 4 / 7,
        "review_share": 1 / 4,
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    assert scores["confusions"] == [{"label": "a", "answer": "b", "count": 1}]
    assert {"share": 0.3, "below": 0.7, "accuracy": 1.0} in scores["review"]


def test_gates_set_the_exit_status(server, tmp_path):
    lines = [{"text": CLAUSE, "type": name} for name in ("breach", "ip")]
    (data := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    url = f"http://127.0.0.1:{server.port}"
    needs = {"accuracy=0.5": 0, "accuracy=0.6": 3, "ece=0.01": 3, "f1:ip=0.1": 3, "field_f1=0.5": 1}
    assert {need: run("evaluate", data, "--server", url, "--need", need).returncode for need in needs} == needs
    same = run("replay", data, "--new", url, "--json", "--need", "changed=0")
    assert (same.returncode, json.loads(same.stdout)["type_shift"]) == (0, 0)


def test_explain_shows_the_answer_that_was_given(parser, lease):
    explained = explain(parser, lease)
    reasons = [clause.pop("explanation") for clause in explained["clauses"]]
    assert explained == parser.parse(lease)
    assert [why["types"][0] for why in reasons] == [
        {key: c[key] for key in ("type", "confidence")} for c in explained["clauses"]
    ]
    assert {why["network"] is None for why in reasons} == {True, False}
    for why in reasons:
        for marker in (marker for window in why["windows"] for marker in window["markers"]):
            assert all(lease[part["start"] : part["end"]] == part["text"] for part in marker["attended"])
            assert (
                0
                < sum(part["weight"] for part in marker["attended"]) + marker["on_prefix"] + marker["on_markers"]
                < 1.001
            )


def test_explain_as_json_and_as_a_page(tmp_path):
    done = run("explain", "--text", f"<b>{CLAUSE}", "--out", tmp_path / "why.html")
    (window,) = json.loads(done.stdout)["clauses"][0]["explanation"]["windows"]
    assert (window["marked"], window["path"]) == ("🡺<b>乙方逾期付款的,应支付违约金🡼<money>🡼。🡽", "risk")
    assert [marker["marker"] for marker in window["markers"]] == ["anchor", "exit", "boundary"]
    page = (tmp_path / "why.html").read_text("utf-8")
    assert "<mark" in page
    assert "<b>" not in page
