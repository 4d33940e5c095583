"""The accuracy and speed that each part brings: `python -m benchmarks.ablation TYPES.jsonl FIELDS.jsonl`.

The first file has labelled clauses, and gives the speed; the second has labelled fields.
`--unpruned DIR` adds the bundle that the shipped one was pruned from, and `--variants DIR` the models that
`benchmarks.variants` trained.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.figures import print_table, timed
from benchmarks.variants import VARIANTS
from laya_core import Answer, Parser
from laya_core.context import clause_logits
from laya_core.engines.cuda import TorchEngine
from laya_core.gate import ACCURATE, Gate
from laya_core.parser import Job, Outcome
from laya_core.quality.scores import score
from laya_core.training.records import Document, labelled_records


def _alone(outcome: Outcome, types: Sequence[str]) -> Answer:
    """The answer, with each clause's type as its own reading has it."""
    clauses = zip(outcome.answer["clauses"], outcome.grounds.readings, strict=True)
    own = [clause | {"type": types[int(clause_logits(readings).argmax())]} for clause, readings in clauses]
    return {**outcome.answer, "clauses": own}


def _row(
    name: str, parser: Parser, typed: Sequence[Document], filled: Sequence[Document], fall_back: bool = False
) -> list[str]:
    def outcomes(documents: Sequence[Document]) -> list[Outcome]:
        results = parser.run(Job(document.text, fall_back=fall_back) for document in documents)
        return [result for result in results if isinstance(result, Outcome)]

    seconds, found = timed(lambda: outcomes(typed))
    rate = sum(len(document.text) for document in typed) / seconds
    alone = score(typed, [_alone(outcome, parser.bundle.schema.types) for outcome in found])["accuracy"]
    accuracy = score(typed, [outcome.answer for outcome in found])["accuracy"]
    fields = score(filled, [outcome.answer for outcome in outcomes(filled)])["field_overlap_f1"]
    return [name, *(f"{figure:.3f}" for figure in (alone, accuracy, fields)), f"{rate:,.0f}"]


def _shipped(unpruned: Path | None) -> Iterator[tuple[str, Parser, bool]]:
    if unpruned:
        yield "Before pruning, in int8", Parser.load(unpruned, device="cpu", cache_mb=0, mode=ACCURATE), False
    parser = Parser.load(device="cpu", cache_mb=0, mode=ACCURATE)
    yield "float32", Parser(parser.bundle, TorchEngine.load(parser.bundle, "cpu"), 0, ACCURATE), False
    yield "int8: `accurate`", parser, False
    for name, gate in (
        ("And the gate, on clauses without literals", Gate(sure_of_role=1)),
        ("And on those whose roles are sure: `fast`", Gate()),
        ("A gate with twice the doubt allowed", replace(Gate(), doubt_per_token=2 * Gate().doubt_per_token)),
    ):
        parser.gate = gate
        yield name, parser, False
    yield "No network: the fallback", parser, True


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("sets", type=Path, nargs=2)
    cli.add_argument("--unpruned", type=Path)
    cli.add_argument("--variants", type=Path)
    args = cli.parse_args()
    typed, filled = (labelled_records([path]) for path in args.sets)
    heading = ["Clause alone", "In its document", "Field F1", "Characters a second"]
    print_table(
        ["Shipped model", *heading],
        [_row(name, parser, typed, filled, late) for name, parser, late in _shipped(args.unpruned)],
    )
    if args.variants:
        parsers = (
            (title, Parser.load(args.variants / name, device="cpu", cache_mb=0, mode=ACCURATE))
            for name, title in VARIANTS.items()
        )
        print_table(["Variant", *heading], [_row(title, parser, typed, filled) for title, parser in parsers])


if __name__ == "__main__":
    main()
