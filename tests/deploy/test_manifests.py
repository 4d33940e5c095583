import json
import re
import shutil
import subprocess

import pytest
import yaml

from benchmarks import rig

DOCKER = rig.ROOT / "docker"


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {', '.join(programs)}")


@needs("docker-compose")
def test_compose_has_one_replica_a_gpu_and_each_is_balanced_and_scraped():
    config = json.loads(
        subprocess.check_output(["docker-compose", "-f", DOCKER / "compose.yaml", "config", "--format", "json"])
    )
    gpus = {
        name: s["deploy"]["resources"]["reservations"]["devices"][0]["device_ids"]
        for name, s in config["services"].items()
        if "deploy" in s
    }
    assert gpus == {"gpu0": ["0"], "gpu1": ["1"]}
    assert re.findall(r"^server (\w+):8080", (DOCKER / "upstream.conf").read_text(), re.MULTILINE) == list(gpus)
    (job,) = yaml.safe_load((DOCKER / "prometheus/prometheus.yml").read_bytes())["scrape_configs"]
    assert job["static_configs"][0]["targets"] == [f"{name}:8082" for name in gpus]
    assert {port["host_ip"] for service in config["services"].values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }


@needs("etcd", "kube-apiserver", "kubectl", "openssl")
def test_a_real_api_server_takes_the_manifests_under_the_restricted_policy(tmp_path):
    etcd, api = rig.free_port(), rig.free_port()
    store, peer, key = f"http://127.0.0.1:{etcd}", f"http://127.0.0.1:{etcd + 1}", tmp_path / "key.pem"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True)
    (tmp_path / "tokens").write_text("secret,admin,1,system:masters\n")
    etcd_command = f"""etcd --data-dir={tmp_path}/etcd --listen-client-urls={store} --advertise-client-urls={store}
        --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"""
    api_command = f"""kube-apiserver --etcd-servers={store} --cert-dir={tmp_path} --secure-port={api}
        --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
        --token-auth-file={tmp_path}/tokens --service-cluster-ip-range=10.0.0.0/24 --service-account-issuer=test
        --service-account-key-file={key} --service-account-signing-key-file={key}"""

    def kubectl(arguments):
        access = f"--server=https://127.0.0.1:{api} --token=secret --insecure-skip-tls-verify"
        access += f" --cache-dir={tmp_path} --kubeconfig=/dev/null"
        return subprocess.run(
            ["kubectl", *access.split(), *arguments.split()], cwd=rig.ROOT, capture_output=True, text=True
        )

    with (
        rig.running(etcd_command.split(), etcd, tmp_path / "etcd.log"),
        rig.running(api_command.split(), api, tmp_path / "api.log") as server,
    ):
        rig.wait_until(lambda: kubectl("create namespace contract-parser").returncode == 0)
        kubectl("label namespace contract-parser pod-security.kubernetes.io/warn=restricted").check_returncode()
        rig.wait_until(lambda: kubectl("get servicecidr kubernetes").returncode == 0, 30)
        applied = kubectl("apply --validate=strict --warnings-as-errors -k docker/kubernetes")
        assert applied.returncode == 0, applied.stderr
        assert applied.stdout.count("created") == 5
        deployment = json.loads(kubectl("-n contract-parser get deployment contract-parser -o json").stdout)
        server.kill()
    assert deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "1"
