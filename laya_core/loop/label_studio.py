"""Queue entries as Label Studio tasks, with the answers as predictions to correct."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.etree import ElementTree

from laya_core.loop.queue import Entry
from laya_core.training.records import CLAUSES, QUEUE_ID

Json = Mapping[str, Any]


def _results(entry: Entry, clauses: Sequence[Json], fields: Sequence[Json]) -> Iterator[Json]:
    def result(control: str, kind: str, value: Json) -> Json:
        return {"from_name": control, "to_name": "text", "type": kind, "value": value}

    def span(control: str, part: Json, label: str) -> Json:
        start, end = part["start"], part["end"]
        return result(control, "labels", {"start": start, "end": end, "text": entry.text[start:end], "labels": [label]})

    for clause in clauses if entry.labels["types"][1:] else ():
        if entry.labels["split"]:
            yield span(CLAUSES, clause, clause["type"])
        else:
            yield result("type", "choices", {"choices": [clause["type"]]})
    yield from (span("fields", field, field["name"]) for field in fields)


def _prediction(entry: Entry, model: str, clauses: Sequence[Json], fields: Sequence[Json]) -> dict[str, Any]:
    results = [{"id": f"r{at}", **result} for at, result in enumerate(_results(entry, clauses, fields))]
    return {"model_version": model, "result": results}


def task(entry: Entry) -> Json:
    """A second opinion is a second prediction: the answer, with the clauses it spoke of replaced."""
    answer = entry.answer
    predictions = [
        {**_prediction(entry, answer["model"], answer["clauses"], answer["fields"]), "score": answer["confidence"]}
    ]
    if advised := {at: opinion for at, opinion in entry.opinions.items() if "type" in opinion}:
        clauses = [clause | {"type": advised.get(at, clause)["type"]} for at, clause in enumerate(answer["clauses"])]
        fields = [field for field in answer["fields"] if field["clause"] not in advised]
        fields += [field for opinion in advised.values() for field in opinion["fields"]]
        predictions.append(_prediction(entry, next(iter(advised.values()))["by"], clauses, fields))
    return {"data": {"text": entry.text, QUEUE_ID: entry.id, "reason": entry.reason}, "predictions": predictions}


def interface(entries: Sequence[Entry]) -> bytes:
    """The project's labelling interface, with every label that any entry's schema had."""
    types, fields = (
        list(dict.fromkeys(name for one in entries for name in one.labels[key])) for key in ("types", "fields")
    )
    view = ElementTree.Element("View")
    for tag, control, names, wanted in (
        ("Label", CLAUSES, types, types[1:] and any(one.labels["split"] for one in entries)),
        ("Choice", "type", types, types[1:] and not all(one.labels["split"] for one in entries)),
        ("Label", "fields", fields, fields),
    ):
        if wanted:
            ElementTree.SubElement(view, "Header", value=control)
            group = ElementTree.SubElement(view, f"{tag}s", name=control, toName="text")
            group.extend([ElementTree.Element(tag, value=name) for name in names])
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    ElementTree.indent(view)
    return ElementTree.tostring(view, "utf-8") + b"\n"
