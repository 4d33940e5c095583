import json
import re
import shutil
from urllib.parse import urlencode

import pytest
import yaml

from benchmarks import rig

pytestmark = pytest.mark.skipif(not shutil.which("prometheus"), reason="needs prometheus")


def test_every_panel_has_data_and_every_alert_evaluates(server, tmp_path):
    config = yaml.safe_load((rig.ROOT / "docker/prometheus/prometheus.yml").read_bytes())
    (tmp_path / "key").write_text("unused")
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(rig.ROOT / "docker/prometheus/alerts.yml")]
    config["scrape_configs"][0] |= {
        "authorization": {"credentials_file": str(tmp_path / "key")},
        "static_configs": [{"targets": [f"127.0.0.1:{server.port + 2}"]}],
    }
    (tmp_path / "config.yml").write_text(yaml.safe_dump(config))
    panels = json.loads((rig.ROOT / "docker/grafana/dashboard.json").read_bytes())["panels"]
    queries = [target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel["targets"]]

    port = rig.free_port()
    options = [
        f"--config.file={tmp_path}/config.yml",
        f"--storage.tsdb.path={tmp_path}/data",
        f"--web.listen-address=127.0.0.1:{port}",
    ]

    def api(path):
        return rig.send(port, None, path=f"/api/v1/{path}").json()["data"]

    def has_data(query):
        return any(series["value"][1] != "NaN" for series in api(f"query?{urlencode({'query': query})}")["result"])

    def rules():
        return api("rules")["groups"][0]["rules"]

    def fall_back():
        server.fault_file.write_text("made to fail")
        rig.ask(server.port, "双方应当保密。", rig.NO_CACHE)
        server.fault_file.unlink()
        return any(rule["name"] == "ContractParserFallingBack" and rule["state"] == "pending" for rule in rules())

    with rig.running(["prometheus", *options], port, tmp_path / "log"):
        rig.wait_until(lambda: rig.send(port, None, path="/-/ready").status == 200)
        for query in queries:
            rig.wait_until(
                lambda q=query: all(rig.ask(server.port, "押金5元。", h) for h in ({}, rig.NO_CACHE)) and has_data(q),
                30,
            )
        rig.wait_until(fall_back, 30)
        assert {rule["health"] for rule in rules()} == {"ok"}
        used = {name for rule in rules() for name in re.findall(r"contract_parser_\w+", rule["query"])}
        assert used <= set(api("label/__name__/values"))
