import pytest

from laya_core.text.normalise import normalise
from tests import junk


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("ＡＢｃ１２３，（）：", "ABc123,():"),
        ("執行法定程序的文件與核心", "执行法定程序的文件与核心"),
        ("甲⽅付⼈⺠币⼀万", "甲方付人民币一万"),
        ("二○二四", "二〇二四"),
        ("①5000元，80㎡，10m²3元", "①5000元,80㎡,10m²3元"),
        ("\ufeff甲\u200b方\ud800\ue001\0", "甲方"),
        ("甲\r\n乙\r丙\u2028丁\u3000戊\xa0己", "甲\n乙\n丙\n丁 戊 己"),
        ("𠮷祥\ue100", "𠮷祥\ue100"),
    ],
)
def test_folding(text, folded):
    assert normalise(text).text == folded


def test_each_character_leads_back_to_its_source():
    for text in junk.texts(500):
        view = normalise(text)
        assert list(view.offsets) == sorted(set(view.offsets))
        assert [normalise(text[at]).text for at in view.offsets] == list(view.text)
