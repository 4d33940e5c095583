"""Why each clause got its answer: what the model read, the path it took, the runners-up and the markers' attention."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from laya_core.context import clause_logits, log_softmax, settle_types
from laya_core.engines.cuda import TorchEngine
from laya_core.errors import InputError
from laya_core.markers import Window
from laya_core.model.batch import Floats, Reading, collate
from laya_core.model.inputs import ModelInput
from laya_core.model.network import RoutedBert
from laya_core.parser import Job, Parser
from laya_core.prepare import MarkedClause

_TOP_TYPES, _TOP_TOKENS = 3, 5
_ANCHOR, _BOUNDARY, _EXIT = "🡺", "🡼", "🡽"


@torch.inference_mode()
def attention(model: RoutedBert, item: ModelInput) -> Floats:
    """(markers, tokens) for the anchor, then `item.queries`, as a mean over heads.

    The anchor's is from the trunk's last layer, where the router reads it. The others' is a mean over the
    marker-only layers, if there are any.
    """
    last = model.trunk[-1]
    seen: list[torch.Tensor] = []
    watched = [last.get_submodule("query"), last.get_submodule("key")]
    watched += [layer.get_submodule("attention") for layer in model.upper]
    hooks = [module.register_forward_hook(lambda _, __, output: seen.append(output)) for module in watched]
    model(*map(torch.from_numpy, collate([item])))
    for hook in hooks:
        hook.remove()
    query, key = (part[0].unflatten(-1, (last.n_heads, -1)).transpose(0, 1) for part in seen[:2])
    weights = (query[:, [0, *item.queries]] @ key.mT * key.shape[-1] ** -0.5).softmax(-1).mean(0)
    if upper := seen[2:]:
        weights[1:] = torch.stack(upper).mean((0, 2))
    return weights.numpy()


def _marked_text(item: MarkedClause, window: Window) -> str:
    body, (position, _), parts = item.clause.body.text, window.spans[0], []
    for literal in window.literals:
        parts += [body[position : literal.start], f"{_BOUNDARY}<{literal.kind}>{_BOUNDARY}"]
        position = literal.end
    prefix = f"[{item.clause.prefix}]" if item.clause.prefix else ""
    return f"{_ANCHOR}{prefix}{''.join(parts)}{body[position : window.spans[-1][1]]}{_EXIT}"


def _markers(text: str, item: MarkedClause, window: Window, weights: Floats) -> Iterator[dict[str, Any]]:
    def quoted(start: int, end: int) -> dict[str, Any]:
        start, end = item.clause.body.span(start, end)
        return {"start": start, "end": end, "text": text[start:end]}

    first = window.input.text_start
    names = [{"marker": "anchor"}, {"marker": "exit"}]
    names += [{"marker": "boundary", "kind": one.kind, **quoted(one.start, one.end)} for one in window.literals]
    for name, row in zip(names, weights.tolist(), strict=True):
        by_span: dict[tuple[int, int], float] = {}  # a literal is three tokens
        for span, weight in zip(window.spans, row[first:-1], strict=True):
            by_span[span] = by_span.get(span, 0) + weight
        top = sorted(by_span, key=by_span.__getitem__, reverse=True)[:_TOP_TOKENS]
        yield name | {
            "attended": [quoted(*span) | {"weight": round(by_span[span], 4)} for span in top],
            "on_prefix": round(sum(row[1:first]), 4),
            "on_markers": round(row[0] + row[-1], 4),
        }


def _ranked(chances: Floats, names: Sequence[str]) -> list[dict[str, Any]]:
    return [{"type": names[at], "confidence": round(float(chances[at]), 4)} for at in np.argsort(-chances)[:_TOP_TYPES]]


def explain(parser: Parser, text: str) -> dict[str, Any]:
    """`parser`'s answer, with an `explanation` in each clause. Raises `InputError` as `Parser.parse` does."""
    (outcome,) = parser.run([Job(text)])
    if isinstance(outcome, InputError):
        raise outcome
    grounds, schema = outcome.grounds, parser.bundle.schema
    model = TorchEngine.load(parser.bundle, "cpu").model
    own = np.stack([clause_logits(readings) for readings in grounds.readings])
    chances = settle_types([item.clause for item in grounds.marked], own, grounds.second, grounds.tier.calibration)

    def window_part(item: MarkedClause, window: Window, reading: Reading) -> Mapping[str, Any]:
        is_read = reading.path is not None
        return {
            "marked": _marked_text(item, window),
            "path": None if reading.path is None else list(schema.paths)[reading.path],
            "markers": list(_markers(text, item, window, attention(model, window.input))) if is_read else [],
        }

    clauses = []
    for at, (clause, item, readings) in enumerate(
        zip(outcome.answer["clauses"], grounds.marked, grounds.readings, strict=True)
    ):
        is_read = any(reading.path is not None for reading in readings)
        explanation = {
            "types": _ranked(chances[at], schema.types),
            "network": _ranked(np.exp(log_softmax(own[at])), schema.types) if is_read else None,
            "ngrams": _ranked(np.exp(log_softmax(grounds.second[at])), schema.types),
            "windows": [window_part(item, *pair) for pair in zip(item.windows, readings, strict=True)],
        }
        clauses.append(clause | {"explanation": explanation})
    return {**outcome.answer, "clauses": clauses}
