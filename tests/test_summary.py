import re

import pytest

from laya_core.fields import Field
from laya_core.schema import Schema
from laya_core.summary import summarise


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ("甲方：AA\n乙方：BB", "AA BB"),
        ("乙方（卖方）：BB\n甲方（买方）：AA", "AA BB"),
        ("出租方（乙方）：BB　承租方（甲方）：AA", "AA BB"),
        ("BB（以下简称乙方）与AA（以下简称“甲方”）订立本合同", "AA BB"),
        ("抵押权人：BB，以下简称乙方。\n抵押人：AA，以下简称甲方。", "AA BB"),
        ("乙　方（劳动者）\n姓名：BB\n甲　方（单位）\n名称：AA", "AA BB"),
        ("卖方：AA\n买方：BB\n保证人：CC\n卖方：AA", "AA BB"),
        ("丙方：CC\n甲方：AA\n乙方：BB", "AA BB"),
        ("甲方：____\n乙方：BB", "None BB"),
    ],
)
def test_parties_take_their_sides(text, sides):
    fields = [Field("party", name.span(), 0, name[0], {}, 1.0) for name in re.finditer("[A-C]{2}", text)]
    summary = summarise(text, fields, ["party"], set(), Schema.read())
    assert f"{summary['party_a']} {summary['party_b']}" == sides
