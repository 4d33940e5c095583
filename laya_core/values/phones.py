"""Mobile, landline and service numbers, as digits without the mainland's country code."""

import re
from collections.abc import Iterator

from laya_core.values.literal import Literal, label_before

_PHONE = re.compile(
    r"""(?<![0-9A-Za-z])(?:
      (?:\(?(?:\+|00)?86\)?[ -]?)?(?P<national>1[3-9][0-9](?:[ -]?[0-9*xX×]){8}
        |(?:\(0[1-9][0-9]{1,2}\)\ ?|0[1-9][0-9]{1,2}\ ?[-—]{0,2}\ ?)[0-9]{3,4}[ -]?[0-9]{4}
        |[48]00(?:[ -]?[0-9]){7})
      |\+[0-9]{1,3}(?:[ -]?[0-9]){7,11}
      |(?P<local>[0-9]{3,4}[ -]?[0-9]{4}|[0-9]{5,12}|86(?:[ -]?[0-9]){9,11})
    )(?![0-9A-Za-z])""",
    re.VERBOSE,
)
_HINT = re.compile("[0-9][ -]?[0-9]")
_LABEL = re.compile(r"(?:电话|手机|联系方式|热线|座机|[致宅]电|拨打|(?i:tel))[^\d]{0,5}$")
_ACCOUNT_LABEL = re.compile(r"(?:账号|账户|卡号)\W*$")


def find(text: str) -> Iterator[Literal]:
    for match in _PHONE.finditer(text) if _HINT.search(text) else ():
        label = label_before(text, match.start())
        if _LABEL.search(label) if match["local"] else not _ACCOUNT_LABEL.search(label):
            yield Literal("phone", *match.span(), re.sub(r"[ ()—-]", "", match["national"] or match[0]))
