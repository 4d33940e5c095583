import json

from benchmarks import rig
from tests.test_cli import run

# A team that files restraints on competition under `ip` finds the shipped model wrong about this clause.
WRONG, RIGHT = "乙方离职后两年内不得自营或为他人经营同类业务。", "ip"
OTHERS = {"因本合同发生的争议，提交北京仲裁委员会仲裁。": "dispute", "货款应于验收合格后30日内付清。": "payment"}
INVALID = "乙方应支付货款人民币壹万元整（￥1,000.00）。"


def test_a_wrong_answer_is_queued_corrected_trained_on_and_shown_as_fixed(archive, tmp_path):
    queue, tasks, labelled, tuned = (tmp_path / name for name in ("queue", "tasks.json", "labelled.json", "tuned"))
    with rig.server(archive, tmp_path, "--device", "cpu", "--queue", str(queue)) as server:
        assert rig.send(server.port, json.dumps({"text": WRONG, "rejected": True}).encode()).json()["type"] != RIGHT
        for text in (*OTHERS, INVALID):
            rig.ask(server.port, text)
        rig.ask(server.port, f"{INVALID}请勿保存。", {"Cache-Control": "no-store"})
    assert "乙方" not in server.log.read_text()
    assert run("queue", "list", queue).stdout.split()[2::3] == ["invalid", "rejected"]

    # In Label Studio, a person copies the prediction and changes its type. The other task stays undone.
    assert run("queue", "export", queue, "--out", tasks).returncode == 0
    assert f'<Label value="{RIGHT}"' in tasks.with_suffix(".xml").read_text()
    exported = [task | {"annotations": []} for task in json.loads(tasks.read_bytes())]
    result = exported[0]["predictions"][0]["result"]
    result[0]["value"]["labels"] = [RIGHT]
    exported[0]["annotations"].append({"result": result})
    labelled.write_text(json.dumps(exported))

    done = run("train", labelled, "--start", "shipped", "--out", tuned)
    assert done.returncode == 0, done.stderr
    (others := tmp_path / "others.jsonl").write_text(
        "\n".join(json.dumps({"text": t, "type": n}) for t, n in OTHERS.items())
    )
    done = run("replay", labelled, others, "--new", tuned, "--json", "--need", "fixed=1", "--need", "broken=0")
    assert done.returncode == 0, done.stderr
    (change,) = json.loads(done.stdout)["changes"]
    assert (change["differences"][0]["what"], change["differences"][0]["new"]) == ("type", RIGHT)

    assert run("queue", "remove", queue, labelled).returncode == 0
    assert run("queue", "list", queue).stdout.split() == ["1", "contract_parser", "invalid"]
