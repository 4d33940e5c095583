import pytest

from laya_core.checks import check_literals
from laya_core.mentions import mentions, twins
from laya_core.prepare import prepare


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("价款伍万元整（￥50,000.00）", []),
        ("价款伍万元整（￥5,000.00）", ["amount_mismatch"]),
        ("价款5.1万元，大写：伍万元整", ["amount_mismatch"]),
        ("大写：伍万元整\n小写：￥5000", ["amount_mismatch"]),
        ("价款壹仟壹仟元（￥1100）", ["amount_mismatch"]),
        ("价款￥5,100，人民币伍仟元整（大写）。", ["amount_mismatch"]),
        ("分别支付伍万元、3000元", []),
        ("首付伍万元，3000元于年底支付", []),
        ("单价100元（大写壹佰元），总价500元（大写伍佰元）", []),
        ("货架 4500元 9000元（玖仟元）", []),
        ("价款人民币柒万元（USD 10,000）", []),
        ("运费300元\n合计（大写）：伍仟元", []),
        ("运费300元\n合计人民币（大写）伍仟元整", []),
        ("身份证号11010119900307281X，于2026年2月30日签署", ["id_card_invalid", "date_invalid"]),
        ("统一社会信用代码：91110000MA00000241", ["credit_code_invalid"]),
    ],
)
def test_findings(tokeniser, schema, text, codes):
    found = mentions(prepare(text, tokeniser, schema))
    assert [finding.code for finding in check_literals(text, found, list(twins(text, found)), schema)] == codes
