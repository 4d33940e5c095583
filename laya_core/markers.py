"""Turn a clause into the model's input: tokens, with markers put in as ids.

    🡺 heading: text 🡼 <money> 🡼 text 🡽

Markers never pass through the tokeniser, so no text can pose as one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat
from pathlib import Path

from tokenizers.models import WordPiece

from laya_core.model.inputs import ROW, ModelInput
from laya_core.text.normalise import letter_spaced
from laya_core.values import FINDERS, Literal

WINDOW = 160  # text tokens in one pass; a longer clause is read in several windows

_PIECE = re.compile(
    r"[\u4e00-\u9fff,。、:;()]+|(?P<word>[A-Za-z]{1,24}|[0-9]{1,12})"
    r"|(?P<blank>\s*_[_\s]*|[─━—…┄┈.·×*-]{3,}|[│┃┌┐└┘├┤┬┴┼─━][\s─-╋]*)|(?P<space>\s+)|.",
    re.DOTALL,
)

Token = tuple[int, tuple[int, int]]  # its id, and its span in the clause's body


@dataclass(frozen=True, slots=True)
class Window:
    input: ModelInput
    spans: Sequence[tuple[int, int]]  # in the clause's body, for each token between the prefix and the exit
    literals: Sequence[Literal]


class Tokeniser:
    def __init__(self, vocabulary: Path) -> None:
        self.ids = {token: row for row, token in enumerate(vocabulary.read_text("utf-8").split("\n")[:-1])}
        self._words = WordPiece(self.ids, unk_token="[UNK]")
        self._unknown = self.ids["[UNK]"]
        self._breaks = [{self.ids[mark] for mark in marks} for marks in ("。;!?", ",、:")]

    def _tokens(self, text: str, start: int, end: int, letter_spacing: set[int]) -> list[Token]:
        tokens: list[Token] = []
        for piece in _PIECE.finditer(text, start, end):
            at, kind = piece.start(), piece.lastgroup
            if kind is None:  # a token for each character
                ids = map(self.ids.get, piece[0], repeat(self._unknown))
                tokens += zip(ids, pairwise(range(at, piece.end() + 1)), strict=True)
            elif kind == "word":
                parts = self._words.tokenize(piece[0].lower())
                tokens += [(part.id, (at + part.offsets[0], at + part.offsets[1])) for part in parts]
            elif at not in letter_spacing:
                tokens.append((ROW[kind], piece.span()))
        return tokens

    def _window_end(self, tokens: list[Token], start: int) -> int:
        limit = start + WINDOW
        if limit >= len(tokens):
            return len(tokens)
        for marks in self._breaks:
            for end in range(limit, start + WINDOW // 3, -1):
                if tokens[end - 1][0] in marks:
                    return end
        while tokens[limit][1][0] == tokens[limit - 1][1][0]:  # inside a literal
            limit -= 1
        return limit

    def windows(self, body: str, literals: Sequence[Literal], prefix: str = "") -> list[Window]:
        """Cover all of `body`, cutting at the ends of sentences where there are any."""
        letter_spacing = {at for run in letter_spaced(body) for at in range(*run.span())}
        tokens: list[Token] = []
        position = 0
        for literal in literals:
            tokens += self._tokens(body, position, literal.start, letter_spacing)
            row = ROW[literal.kind if literal.kind in FINDERS else "account"]  # a schema's own kinds are identifiers
            tokens += [(token, (literal.start, literal.end)) for token in (ROW["boundary"], row, ROW["boundary"])]
            position = literal.end
        tokens += self._tokens(body, position, len(body), letter_spacing)

        head = [ROW["anchor"], *(token[0] for token in self._tokens(prefix, 0, len(prefix), set()))]
        windows, start, first = [], 0, 0
        while start < len(tokens):
            end = self._window_end(tokens, start)
            ids, spans = zip(*tokens[start:end], strict=True)
            last = first + ids.count(ROW["boundary"]) // 2
            windows.append(Window(ModelInput((*head, *ids, ROW["exit"]), len(head)), spans, literals[first:last]))
            start, first = end, last
        return windows
