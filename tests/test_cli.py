import json
import os
import subprocess
import sys
import zipfile

from benchmarks import rig


def run(*arguments, **options):
    return subprocess.run([rig.COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def test_a_text(parser):
    result = run("parse", "--device", "cpu", "--text", "押金2000元。")
    assert json.loads(result.stdout) == parser.parse("押金2000元。")
    assert "on cpu" in result.stderr


def test_a_bad_file_is_named_and_stops_nothing(tmp_path, lease):
    (tmp_path / "gbk.txt").write_bytes(lease.encode("gbk"))
    (tmp_path / "notepad.txt").write_bytes(lease.replace("\n", "\r\n").encode("utf-8-sig"))
    result = run("parse", "--format", "legacy", "gbk.txt", "absent.txt", "notepad.txt", "-", cwd=tmp_path, input=lease)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line.get("result") or line["error"]["code"] for line in lines] == [
        "not_utf8",
        "unreadable",
        "contract",
        "contract",
    ]
    assert result.returncode == 1
    assert "gbk.txt" in result.stderr


def test_a_text_typed_in_another_encoding_is_refused():
    result = run("parse", "--text", os.fsdecode("押金2000元".encode("gbk")))
    assert (result.returncode, json.loads(result.stdout)["error"]["code"]) == (1, "not_utf8")


def test_cuda_where_there_is_none():
    result = run("parse", "--device", "cuda", "--text", "甲", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert (result.returncode, result.stdout) == (1, "")
    assert "no such CUDA device" in result.stderr


def test_the_wheel_serves_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=rig.ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    port, env = rig.free_port(), {"PYTHONPATH": str(tmp_path / "site")}
    where = [sys.executable, "-c", "import laya_core; print(laya_core.__file__)"]
    assert str(tmp_path) in subprocess.check_output(where, cwd=tmp_path, env=os.environ | env, text=True)
    with rig.running(
        [rig.COMMAND, "serve", "--port", port, "--model-store", tmp_path / "store"], port, tmp_path / "log", env
    ):
        assert rig.ask(port, "双方对商业秘密负有保密义务。").json()["type"] == "confidentiality"
