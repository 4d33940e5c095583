import random
from datetime import date, timedelta
from decimal import Decimal

import cn2an
import pytest

from laya_core.text.normalise import normalise
from laya_core.values import document_literals, find_literals
from tests import junk


def literals(text, *kinds):
    return [literal for literal in find_literals(normalise(text).text) if not kinds or literal.kind in kinds]


def values(text, *kinds):
    return [literal.value for literal in literals(text, *kinds)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("货款1,250.5元", ["1250.50"]),
        ("租金３，６００元／月", ["3600.00"]),
        ("价款72.4万元2.2分三期付", ["724000.00"]),
        ("投资1亿2000万元", ["120000000.00"]),
        ("借款3万5千元", ["35000.00"]),
        ("人民币肆仟零玖圆陆角贰分", ["4009.62"]),
        ("柒拾贰元零陆分", ["72.06"]),
        ("手续费12元3角4分", ["12.34"]),
        ("伍角捌分", ["0.58"]),
        ("零拾壹万零仟伍佰零拾零元整", ["10500.00"]),
        ("人民币 壹 万 贰 仟 元", ["12000.00"]),
        ("押金參仟元", ["3000.00"]),
        ("一点五万元", ["15000.00"]),
        ("服务费（万元）：4.25", ["42500.00"]),
        ("价款（含税，万元）：12", ["120000.00"]),
        ("单价0.007元", ["0.007"]),
        ("人民币【800】元，＿＿90＿＿元", ["800.00", "90.00"]),
        ("①300元②40元", ["300.00", "40.00"]),
        ("总价1 280元，另付12 000.00元", ["1280.00", "12000.00"]),
        ("价款1, 280, 000元或￥12,3456元", ["1280000.00", "123456.00"]),
        ("数量 5 100元", ["100.00"]),
        ("1.200,50欧元", ["1200.50"]),
        ("USD 2 million", ["2000000.00"]),
        ("赔了两万", ["20000.00"]),
        ("三四百元", [None]),
        ("共20万吨，3单元，50个人，五一元旦", []),
        ("租期：12个月", []),
    ],
)
def test_sums(text, expected):
    assert values(text, "money") == expected


@pytest.mark.parametrize(
    ("text", "currency"),
    [
        ("￥5", "CNY"),
        ("US$5", "USD"),
        ("5万美元", "USD"),
        ("港币$5", "HKD"),
        ("新臺幣5元", "TWD"),
        ("EUR 5", "EUR"),
        ("价款（美元）：50", "USD"),
    ],
)
def test_currencies(text, currency):
    assert [literal.details["currency"] for literal in literals(text)] == [currency]


def test_a_currency_named_for_an_earlier_sum_does_not_carry_over():
    assert [literal.details["currency"] for literal in literals("10美元即72元")] == ["USD", "CNY"]


def test_any_sum_reads_back_from_capitals_and_figures():
    rng = random.Random(0)
    for _ in range(1500):
        whole = int("".join(rng.choices("0001234567890", k=rng.randrange(1, 12)))) + 1
        amount = f"{whole}.{rng.choice([0, 0, 5, 50, 73]):02}"
        assert values(f"{cn2an.an2cn(amount, 'rmb')}（￥{Decimal(amount):,}）") == [amount, amount]


def test_table_prices_take_the_unit_of_their_header():
    rows = ["品名\t数量\t单价(元)\t金额(万元)", "货架\t10\t1,200\t1.2", "合计\t1.2", "其他", "托盘\t10\t7\t8"]
    assert [[literal.value for literal in row] for row in document_literals(rows)] == [
        [],
        ["1200.00", "12000.00"],
        ["12000.00"],
        [],
        [],
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("二○二三年十一月二十一日", ["2023-11-21"]),
        ("贰零贰伍年零贰月壹拾叁日", ["2025-02-13"]),
        ("2026.2.5、2026/02/06、2026-2-7", ["2026-02-05", "2026-02-06", "2026-02-07"]),
        ("【2026】年【1】月【9】日", ["2026-01-09"]),
        ("签署日期：20260109", ["2026-01-09"]),
        ("民國114年3月5日", ["2025-03-05"]),
        ("2025年12月20日至1月5日", ["2025-12-20", "2026-01-05"]),
        ("二〇二五年十月廿一日", ["2025-10-21"]),
        ("2025年5月1—3日", ["2025-05-01", "2025-05-03"]),
        ("2025年3月3日至7日", ["2025-03-03", "2025-03-07"]),
        ("2024年2月29日，2026年7月，6月30日，每月5日", ["2024-02-29", "2026-07", "--06-30", "---05"]),
        ("订单20260109，编号HT-2025-13-45，＿＿年＿＿月＿＿日", []),
    ],
)
def test_dates(text, expected):
    assert values(text, "date") == expected


@pytest.mark.parametrize("text", ["2025年2月29日", "2025年13月1日", "2025-04-31", "6月31日"])
def test_days_that_do_not_exist(text):
    assert [(literal.value, literal.fault) for literal in literals(text)] == [(None, "calendar")]


@pytest.mark.parametrize(
    ("text", "time"), [("下午3点半", "15:30"), ("14时05分许", "14:05"), (" 08:20", "08:20"), ("零时", "00:00")]
)
def test_time_of_day(text, time):
    assert [(literal.value, literal.details) for literal in literals(f"2025年1月2日{text}")] == [
        ("2025-01-02", {"time": time})
    ]


def test_any_date_reads_back():
    rng = random.Random(0)
    for _ in range(300):
        day = date(1980, 1, 1) + timedelta(rng.randrange(25000))
        words = f"{cn2an.an2cn(day.year, 'direct')}年{cn2an.an2cn(day.month)}月{cn2an.an2cn(day.day)}日"
        assert values(f"自{words}起，即{day.year}年{day.month}月{day.day}日或{day}") == [str(day)] * 3


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("十五日内", "P15D"),
        ("六十（60）天", "P60D"),
        ("10个工作日", "P10D"),
        ("两周", "P2W"),
        ("半年", "P6M"),
        ("一年半", "P1Y6M"),
        ("1年零3个月", "P1Y3M"),
        ("3个月零10天", "P3M10D"),
        ("1000天", "P1000D"),
        ("叁年", "P3Y"),
        ("48小时", "PT48H"),
        ("0.5%", "0.005"),
        ("万分之二点五", "0.00025"),
        ("百分之百", "1"),
        ("３‰", "0.003"),
        ("月息一分五", "0.015"),
        ("+86 139 0000 1234", "13900001234"),
        ("（0571）8000 2213", "057180002213"),
        ("电话：8378264", "8378264"),
        ("邮箱Li.Na@Example.COM。", "Li.Na@example.com"),
        ("账号：6222 0200 0000 1234 567", "6222020000001234567"),
        ("车牌浙b·12A45号", "浙B12A45"),
    ],
)
def test_other_kinds(text, value):
    assert values(text) == [value]


@pytest.mark.parametrize(
    ("text", "kind", "fault"),
    [
        ("身份证号110101199003072818", "id_card", None),
        ("身份证：110101 19900307 2818", "id_card", None),
        ("身份证号110101900307281", "id_card", None),
        ("身份证号110101********2818", "id_card", None),
        ("张某（11010119900307281x）", "id_card", "checksum"),
        ("身份证号11010119900230281X", "id_card", "birth_date"),
        ("身份证号1101011990030728", "id_card", "length"),
        ("账号110101199003072819", "account", None),
        ("身份证号/统一社会信用代码：91110000MA00000240", "credit_code", None),
        ("统一社会信用代码91110000MA00000241", "credit_code", "checksum"),
        ("统一社会信用代码91110000MAO0000240", "credit_code", "alphabet"),
        ("统一社会信用代码91110000MA0000024", "credit_code", "length"),
        ("统一社会信用代码：____ 账号：123456789012345678", "account", None),
        ("营业执照注册号330100000012345", "account", None),
    ],
)
def test_identifiers(text, kind, fault):
    assert [(literal.kind, literal.fault) for literal in literals(text)] == [(kind, fault)]


def test_junk_gives_ordered_literals_inside_the_text():
    for text in junk.texts(4000):
        edges = [edge for literal in literals(text) for edge in (literal.start, literal.end - 0.5)]
        assert [0, *edges, len(normalise(text).text)] == sorted([0, *edges, len(normalise(text).text)])
