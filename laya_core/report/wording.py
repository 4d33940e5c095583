"""The Chinese for an answer's names and values. A name that is not here is shown as it is."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from laya_core.checks.finding import percent


def _names(pairs: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in pairs.split())


TYPES = _names(
    "party=当事人 subject=标的 payment=价款 guarantee=担保 term=期限 delivery=交付验收 warranty=质量保证 "
    "confidentiality=保密 ip=知识产权 breach=违约责任 liability=风险责任 termination=变更解除 force_majeure=不可抗力 "
    "dispute=争议解决 obligation=权利义务 general=一般条款 accident=事故经过 other=其他"
)
FIELDS = _names(
    "title=合同名称 contract_no=合同编号 party=当事人 party_a=甲方 party_b=乙方 representative=代表人 address=地址 "
    "id_card=身份证号 credit_code=信用代码 phone=电话 email=邮箱 bank_name=开户行 bank_account=账号 plate=车牌号 "
    "total_amount=总金额 deposit=定金押金 penalty=违约金 amount=金额 interest_rate=利率 sign_date=签订日期 "
    "start_date=开始日期 end_date=结束日期 duration=期限 deadline=时限 forum=争议解决 accident_time=事故时间 "
    "accident_place=事故地点 responsible_party=责任方 liability_share=责任比例"
)
KINDS = _names(
    "labour=劳动 lease=租赁 finance_lease=融资租赁 loan=借款 guarantee=担保 insurance=保险 equity=股权投资 "
    "partnership=合伙联营 fund=基金信托 technology=技术与知识产权 construction=建设工程 processing=承揽 "
    "transport=运输仓储 sale=买卖 contracting=承包经营 confidentiality=保密 service=服务委托 other=其他"
)
SEVERITIES = {"error": "错误", "warning": "提示"}
MARKERS = {"anchor": "▶ 起点关注", "boundary": "┃ 数值关注", "exit": "◀ 终点关注"}
_UNITS = _names("P= T= Y=年 M=个月 W=周 D=日 H=小时")


def money(amount: str, currency: str | None) -> str:
    return f"{Decimal(amount):,} {'元' if currency in (None, 'CNY') else currency}"


def total_currency(answer: Mapping[str, Any]) -> str | None:
    total = answer["summary"].get("total_amount")
    stated = (field for field in answer["fields"] if field["name"] == "total_amount" and field["value"] == total)
    return next((field.get("currency") for field in stated if total), None)


def summary_rows(answer: Mapping[str, Any]) -> list[tuple[str, str]]:
    stated = {key: value for key, value in answer["summary"].items() if value}
    if re.fullmatch(r"-?\d+\.\d+", stated.get("total_amount", "")):
        stated["total_amount"] = money(stated["total_amount"], total_currency(answer))
    return [(FIELDS.get(key, key), value) for key, value in stated.items()]


def payment(step: Mapping[str, Any]) -> str:
    """预付款 30% 9,000.00 元，10日内"""
    share = step["share"] and "累计至 " * step["cumulative"] + percent(Decimal(step["share"]))
    words = " ".join(filter(None, (step["name"], share, step["amount"] and money(step["amount"], step["currency"]))))
    due = step["due"] or ""
    if due.startswith("P") and not re.fullmatch(r"PT.*M", due):
        due = "".join(_UNITS.get(char, char) for char in due) + "内"
    return "，".join(filter(None, (words or "余款", due if due[:1] not in "-P" else "")))
