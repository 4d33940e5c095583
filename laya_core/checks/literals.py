"""Values that cannot be true as written."""

from collections.abc import Iterator, Sequence

from laya_core.checks.finding import Finding
from laya_core.mentions import Mention
from laya_core.schema import Schema

_KINDS = {
    "id_card": ("id_card_invalid", "身份证号码", "GB 11643"),
    "credit_code": ("credit_code_invalid", "统一社会信用代码", "GB 32100"),
    "date": ("date_invalid", "日期", None),
}
_FAULTS = {
    "length": "不是 18 位",
    "alphabet": "含有不允许的字符",
    "birth_date": "中的出生日期不存在",
    "checksum": "的校验位不正确",
    "calendar": "在日历上不存在",
    "validator": "未通过校验",
}


def faulty_literals(text: str, found: Sequence[Mention], schema: Schema) -> Iterator[Finding]:
    own = {kind: (f"{kind}_invalid", spec.noun or kind, None) for kind, spec in schema.markers.items()}
    for mention in found:
        if fault := mention.literal.fault:
            code, noun, basis = own.get(mention.literal.kind) or _KINDS[mention.literal.kind]
            written = mention.literal.value or "".join(text[slice(*mention.span)].split())
            yield Finding(code, f"{noun} {written} {_FAULTS[fault]}", (mention.span,), basis)


def amount_mismatches(found: Sequence[Mention], twins: Sequence[tuple[int, int]]) -> Iterator[Finding]:
    for first, second in twins:
        figures, words = (
            mention.literal.value for mention in sorted((found[first], found[second]), key=lambda m: m.in_words)
        )
        if figures != words:
            message = (
                f"大写金额 {words} 与小写金额 {figures} 不一致"
                if words
                else f"大写金额无法读成一个数，与小写金额 {figures} 不一致"
            )
            yield Finding("amount_mismatch", message, (found[first].span, found[second].span))
