"""Requests for load tests, each with what a right answer must hold.

Every clause has random words in it. Changing only the numbers would not do: the model never sees them, so its
cache would answer.
"""

import json
import random
from dataclasses import dataclass
from typing import Any

PROFILES = {
    "short": {"short": 1},
    "512": {"512": 1},
    "contract": {"contract": 1},
    "mix": {"short": 80, "512": 8, "contract": 2, "bad": 10},
}

_SYLLABLES = "安博昌德东丰冠海恒华嘉建金锦景凯康坤蓝联隆茂明诺鹏启清荣瑞润盛泰天通万伟新信星雅耀益永宇远云泽正中卓"
_CITIES = ("北京", "上海", "深圳", "杭州", "成都", "武汉", "西安", "青岛", "厦门", "长沙")
_GOODS = ("数控机床", "冷藏设备", "办公家具", "光伏组件", "检测仪器", "包装材料", "服务器", "电动叉车")
_CLAUSES = (
    ("价款", "甲方应在收到{name}牌{goods}的发票后{days}日内，以银行转账方式向乙方支付货款人民币{sum}元。"),
    ("交付", "乙方应于{date}前将{name}牌{goods}运至{city}市{other}路{days}号，卸货后由双方当场清点验收。"),
    ("质量保证", "乙方保证{name}牌{goods}为全新正品并符合国家标准，保修期内出现故障的，由乙方免费维修或者更换。"),
    ("违约责任", "乙方逾期交付{name}牌{goods}的，每逾期一日向甲方支付违约金{sum}元，并赔偿甲方因此遭受的损失。"),
    ("保密", "双方对在{name}项目中知悉的{goods}技术资料和客户名单负有保密义务，未经书面同意不得向第三方披露。"),
    ("不可抗力", "因地震、洪水等不可抗力致使{name}牌{goods}不能按期交付的，受影响的一方应及时通知对方并可免除责任。"),
    ("合同解除", "{name}项目被主管部门撤销的，任何一方均可提前{days}日书面通知对方解除合同，已交付的{goods}据实结算。"),
    ("争议解决", "因{name}牌{goods}的买卖发生的争议，双方应先行协商；协商不成的，提交{city}仲裁委员会仲裁。"),
)
_BAD = (
    (b'{"text": "broken', "invalid_json"),
    (b"{}", "text_missing"),
    (b'{"text": "  "}', "text_empty"),
    (b'{"text": 5}', "text_not_string"),
    ('{"text": "合同"}'.encode("gbk"), "not_utf8"),
)


@dataclass(frozen=True)
class Sample:
    kind: str
    body: bytes
    text: str = ""
    sums: tuple[str, ...] = ()  # values that the answer must hold
    error: str | None = None  # the code that must refuse it

    def fault(self, status: int, body: bytes) -> str | None:
        """What is wrong with a response, in words that quote no text."""
        if (status == 200) == bool(self.error) or not 200 <= status < 500:
            return f"status {status}"
        try:
            answer: dict[str, Any] = json.loads(body)
            if self.error:
                return None if answer["error"]["code"] == self.error else f"refused as {answer['error']['code']}"
            if any(self.text[field["start"] : field["end"]] != field["text"] for field in answer["fields"]):
                return "a field's offsets miss its text"
            if answer["clauses"][-1]["end"] != len(self.text):
                return "the clauses stop short of the text's end"
            if not set(self.sums) <= {field["value"] for field in answer["fields"]}:
                return "a sum is missing"
        except (ValueError, LookupError, TypeError):
            return "not the full wire format"
        return None


def _name(rng: random.Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=3))


def _clause(rng: random.Random, sums: list[str]) -> tuple[str, str]:
    heading, template = rng.choice(_CLAUSES)
    amount = rng.randrange(100, 900_000)
    if "{sum}" in template:
        sums.append(f"{amount}.00")
    return heading, template.format(
        name=_name(rng),
        other=_name(rng)[:2],
        goods=rng.choice(_GOODS),
        city=rng.choice(_CITIES),
        days=rng.randrange(3, 90),
        date=f"2026年{rng.randrange(1, 13)}月{rng.randrange(1, 29)}日",
        sum=f"{amount:,}",
    )


def _sample(kind: str, text: str, sums: list[str]) -> Sample:
    return Sample(kind, json.dumps({"text": text, "format": "full"}, ensure_ascii=False).encode(), text, tuple(sums))


def contract(rng: random.Random, characters: int = 3000) -> Sample:
    sums: list[str] = []
    parties = [f"{side}：{rng.choice(_CITIES)}{_name(rng)}贸易有限公司" for side in ("甲方", "乙方")]
    lines, size = [f"{rng.choice(_GOODS)}采购合同", *parties], 0
    while size < characters:
        lines.append("第{}条 {}\n{}".format(len(lines) - 2, *_clause(rng, sums)))
        size += len(lines[-1]) + 1
    return _sample("contract", "\n".join([*lines, *parties, "签订日期：2026年1月5日"]), sums)


def sample(profile: str, rng: random.Random) -> Sample:
    (kind,) = rng.choices(list(PROFILES[profile]), list(PROFILES[profile].values()))
    if kind == "bad":
        body, code = rng.choice(_BAD)
        return Sample(kind, body, error=code)
    if kind == "contract":
        return contract(rng)
    sums: list[str] = []
    text = _clause(rng, sums)[1]
    while kind == "512" and len(text) < 512:
        room = 512 - len(text)
        text += "\n" + _clause(rng, sums if room > 70 else [])[1][: room - 1] if room > 1 else "。"
    return _sample(kind, text, sums)
