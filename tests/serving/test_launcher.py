import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from benchmarks import rig
from laya_core import SetupError
from laya_core.serving import wire
from laya_core.serving.access import Access
from laya_core.serving.java import find_java
from tests.serving.test_failures import in_flight


def refusal(archive, *options, **env):
    command = [rig.COMMAND, "serve", "--archive", archive, "--port", str(rig.free_port()), *options]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | env, timeout=200)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def survivors(processes):
    return [process for process in psutil.wait_procs(processes, 15)[1] if process.status() != psutil.STATUS_ZOMBIE]


def test_a_taken_port(archive):
    with socket.create_server(("127.0.0.1", rig.free_port())) as taken:
        port = str(taken.getsockname()[1])
        assert f"port {port}: address already in use" in refusal(archive, "--port", port)


def test_cuda_where_there_is_none(archive):
    assert "no such CUDA device" in refusal(archive, "--device", "cuda", CUDA_VISIBLE_DEVICES="")


def test_a_damaged_archive(tmp_path):
    (tmp_path / "cut.mar").write_bytes(b"PK")
    assert "cannot unpack" in refusal(tmp_path / "cut.mar")


def test_beyond_loopback_needs_a_key(archive):
    assert "needs an API key" in refusal(archive, "--host", "0.0.0.0")
    assert Access.read("0.0.0.0", told_open=True).allows("")


def test_without_java_the_command_to_install_it_is_given(monkeypatch, tmp_path):
    (tmp_path / "apt-get").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(SetupError, match="apt-get install"):
        find_java()


def test_ctrl_c_finishes_open_requests_and_leaves_nothing(archive, tmp_path):
    with rig.server(archive, tmp_path) as server, ThreadPoolExecutor() as pool:
        family, workers = server.family(), server.workers()
        for worker in workers:
            worker.suspend()
        pending = pool.submit(rig.ask, server.port, "双方应当保密。")
        rig.wait_until(lambda: in_flight(server) == 1)
        server.process.send_signal(signal.SIGINT)
        rig.wait_until(lambda: not rig.is_listening(server.port))
        for worker in workers:
            worker.resume()
        assert (pending.result().status, server.process.wait(60), survivors(family)) == (200, 0, [])


def test_keys_settings_and_the_death_of_the_jvm(archive, tmp_path):
    (tmp_path / "keys").write_bytes(b"\xef\xbb\xbfold\r\nnew\r\n")
    (tmp_path / "clause.txt").write_text("双方应当保守商业秘密。", "utf-8")
    subprocess.run([rig.COMMAND, "warm", tmp_path / "clause.txt", "--out", tmp_path / "warm"], check=True)
    env = {"CONTRACT_PARSER_API_KEY_FILE": str(tmp_path / "keys"), "CONTRACT_PARSER_WARM_FILE": str(tmp_path / "warm")}
    with rig.server(archive, tmp_path, "--format", "legacy", env=env) as server:
        tried = ["", "Bearer", "Bearer ol", "Basic old", "Bearer old", "bearer new"]
        responses = [rig.ask(server.port, "双方应当保守商业秘密。", {"Authorization": value}) for value in tried]
        assert [response.status for response in responses] == [401, 401, 401, 401, 200, 200]
        assert responses[4].json() == {"result": "confidentiality"}
        assert "model;dur=0.00" in responses[4].headers["Server-Timing"]
        assert rig.send(server.port + 2, None, path="/metrics").status == 401
        assert rig.send(server.port, None, path="/ready").status == 200

        family = server.family()
        server.family("ModelServer")[0].kill()
        assert (server.process.wait(60), survivors(family)) == (1, [])


def test_stock_torchserve_loads_the_archive_with_no_network_or_cache(archive, tmp_path, parser):
    port, other = rig.free_port(), rig.free_port()
    config = (rig.ROOT / "config.properties").read_text().replace("laya_core/", f"{rig.ROOT}/laya_core/")
    for offset in range(3):
        config = config.replace(f":{8080 + offset}", f":{port + offset}")
    (tmp_path / "config").write_text(f"{config}grpc_inference_port={other}\ngrpc_management_port={other + 1}\n")
    env = dict.fromkeys(("TMPDIR", "TEMP", "HF_HOME", "CONTRACT_PARSER_CACHE"), str(tmp_path))
    env |= {"HF_HUB_OFFLINE": "1", "CONTRACT_PARSER_DEVICE": "cpu"}
    torchserve = Path(sys.executable).with_name("torchserve")
    command = [
        torchserve,
        "--start",
        "--foreground",
        "--ncs",
        "--ts-config",
        tmp_path / "config",
        "--model-store",
        archive.parent,
    ]
    with rig.running(command, port, tmp_path / "log", env) as launcher:
        (jvm,) = psutil.Process(launcher.pid).children()
        try:
            assert rig.ask(port, "押金2000元。").json() == parser.parse("押金2000元。")
            assert rig.send(port, b'{"text": "a"}', {"Content-Type": wire.FORM}).json()["error"]["code"] == "body_lost"
        finally:
            jvm.terminate()
