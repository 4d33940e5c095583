"""The how-to in docs/schemas.md."""

import json

import pytest

from benchmarks import rig
from laya_core import Parser, SetupError
from laya_core.model.bundle import Bundle
from laya_core.schema import DEFAULT_SCHEMA
from tests.test_cli import run

SCHEMA, HOOKS = (rig.ROOT / "examples/extend" / name for name in ("vehicle.yaml", "hooks.py"))
GOOD, BAD = "LSVAB4181E2104001", "LSVAB4180E2104001"
TEXT = f"乙方购买轿车一辆，车架号：{BAD}，应于签约时支付定金60000元。"


@pytest.fixture(scope="module")
def extended(parser):
    return Parser(Bundle.open(extension=SCHEMA, hooks=HOOKS), parser.engine)


def codes(answer):
    return [finding["code"] for finding in answer["findings"]]


def test_the_how_to_shows_these_files_and_this_text():
    page = (rig.ROOT / "docs/schemas.md").read_text("utf-8")
    assert SCHEMA.read_text("utf-8") in page
    assert TEXT in page


def test_a_marker_fills_its_slot_and_is_validated(extended, parser):
    good = extended.parse(f"车架号：{GOOD}")
    assert (good["summary"]["vin"], good["valid"], [field["name"] for field in good["fields"]]) == (GOOD, True, ["vin"])
    bad = extended.parse(TEXT)
    assert (codes(bad), bad["summary"]["vin"], bad["valid"]) == (["vin_invalid", "deposit_needs_approval"], None, False)
    assert extended.parse(f"订单号：{GOOD}")["summary"]["vin"] is None
    assert codes(extended.parse(f"车架号：{GOOD}\n交付车辆的车架号为{BAD}")) == ["vin_mismatch", "vin_invalid"]
    assert extended.bundle.name != parser.bundle.name


def test_a_document_keeps_its_other_answers(extended, parser, lease):
    ours, plain = (one.parse(f"{lease}\n车架号：{GOOD}") for one in (extended, parser))
    assert ours["summary"] == plain["summary"] | {"vin": GOOD}


def test_the_extension_travels_in_the_archive(extended, tmp_path):
    options = "--schema", SCHEMA, "--hooks", HOOKS
    assert json.loads(run("parse", *options, "--text", TEXT).stdout) == json.loads(json.dumps(extended.parse(TEXT)))
    assert run("archive", *options, "--model-store", tmp_path).returncode == 0
    with rig.server(tmp_path / "contract_parser.mar", tmp_path, "--device", "cpu") as server:
        assert rig.ask(server.port, TEXT).json() == extended.parse(TEXT)


def test_built_in_validators_and_a_required_field(parser, lease, tmp_path):
    (path := tmp_path / "a.yaml").write_text(
        "markers: {imei: {pattern: '\\d{15}', label: IMEI, validator: luhn}}\n"
        "checks: {no_imei: {field: imei, required: true, message: 缺少IMEI}}",
        "utf-8",
    )
    own = Parser(Bundle.open(extension=path), parser.engine)
    assert [codes(own.parse(f"IMEI：49015420323751{digit}")) for digit in "87"] == [[], ["imei_invalid"]]
    assert "no_imei" in codes(own.parse(lease))
    assert codes(own.parse("争议提交仲裁。")) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("markers: {a: {patern: x}}", "markers.a has the unknown key patern"),
        ("markers: {a: {label: x}}", "markers.a lacks pattern"),
        ("markers: {a: {pattern: '('}}", "pattern of markers.a is not a regular expression"),
        ("markers: {a: {pattern: x, validator: os.system}}", "neither built in nor in --hooks"),
        ("summary: {a: {field: b}}", "unknown field b"),
        ("tables: {a: [{type: poem, value: b}]}", "row 1 of tables.a names the unknown type poem"),
        ("fields: {colour: {tagged: true}}", "need training"),
        ("marker: {}", "unknown key marker"),
    ],
)
def test_a_fault_in_a_schema_is_named(tmp_path, content, cause):
    (tmp_path / "a.yaml").write_text(content)
    with pytest.raises(SetupError, match=cause):
        Bundle.open(extension=tmp_path / "a.yaml")


def test_a_whole_schema_extends_itself(bundle):
    assert Bundle.open(extension=DEFAULT_SCHEMA).schema == bundle.schema
