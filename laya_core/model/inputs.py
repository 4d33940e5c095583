"""What the model reads: token ids, with markers on reserved rows of the vocabulary."""

from dataclasses import dataclass

# Rows 1 to 99 of the vocabulary are unused. Each reserved row starts training as the mean of the tokens beside it.
# Rows are numbered in this order and bundles depend on it, so only append.
RESERVED = {
    "anchor": "[CLS]",
    "boundary": "|",
    "exit": "[SEP]",
    "blank": "_",
    "space": "/",
    "money": "元 钱",
    "date": "年 月 日",
    "period": "天 期",
    "rate": "%",
    "id_card": "证 号",
    "credit_code": "码 号",
    "phone": "话 号",
    "email": "@",
    "account": "账 号",
    "plate": "车 牌",
    "number": "500 万",
}
ROW = {name: row for row, name in enumerate(RESERVED, start=1)}


@dataclass(frozen=True, slots=True)
class ModelInput:
    """All that the model sees of one window, so equal inputs have equal readings."""

    ids: tuple[int, ...]  # the anchor is first and the exit last
    text_start: int  # position of the first token after the anchor and prefix

    @property
    def text_ids(self) -> tuple[int, ...]:
        """The tokens between the prefix and the exit."""
        return self.ids[self.text_start : -1]

    @property
    def queries(self) -> list[int]:
        """Positions that go through the upper layers: the exit, then each literal's opening boundary."""
        return [len(self.ids) - 1, *[at for at, token in enumerate(self.ids) if token == ROW["boundary"]][::2]]
