"""Seeded texts made of the pieces that trouble parsers."""

import random

_PIECES = [
    *"甲乙方付款人民币元角分整年月日时点个半万亿仟佰拾零〇一二两十壹贰參叁萬臺乾至第条章%‰¥$.,，。；：、（）()【】[]_＿-/@|*×X0123456789０１５",
    *" \t\n\r\u3000\ufeff\u200b\0\ud800\ue001\ue002\ue003\ue100𠮷⺠㎡①²İßǆ",
    *[
        "\r\n",
        "第三条 ",
        "1.1",
        "（一）",
        "身份证号",
        "统一社会信用代码",
        "账号",
        "电话",
        "大写",
        "百分之",
        "民国",
        "每月",
        "京A",
    ],
    *["[SEP]", "2025", "110101199003072818", "单价（万元）\t金额\n", "月息", "USD", "a@b.cn", "工作日"],
]


def texts(count, longest=120, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choices(_PIECES, k=rng.randrange(1, longest))) for _ in range(count)]
