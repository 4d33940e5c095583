import csv
import gzip
import io
import json
import random

import pytest

from laya_core import SetupError
from laya_core.training.records import labelled_records

TEXT = "😀张三在\r\n北京"
SPANS = [(1, 3, "人名"), (6, 8, "地名")]
VALUES = [{"start": start, "end": end, "text": TEXT[start:end], "labels": [name]} for start, end, name in SPANS]
RESULTS = [{"type": "labels", "from_name": "label", "value": value} for value in VALUES]
RESULTS += [{"type": "choices", "from_name": "topic", "value": {"choices": ["出行"]}}]


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return labelled_records([tmp_path / name], **options)


def table(*rows):
    csv.writer(out := io.StringIO()).writerows(rows)
    return out.getvalue()


OURS = {"text": TEXT, "type": "出行", "fields": [{"name": name, "start": a, "end": b} for a, b, name in SPANS]}
FORMS = {
    "ours.jsonl": json.dumps(OURS),
    "notepad.jsonl": f"\ufeff{json.dumps(OURS)}\r\n\r\n",
    "ours.jsonl.gz": gzip.compress(json.dumps(OURS).encode()),
    "lines.json": json.dumps(OURS),
    "doccano.jsonl": json.dumps({"id": 1, "text": TEXT, "cats": ["出行"], "entities": SPANS, "Comments": []}),
    "doccano-old.jsonl": json.dumps({"id": 1, "data": TEXT, "cats": ["出行"], "label": SPANS}),
    "doccano-relations.jsonl": json.dumps(
        {
            "text": TEXT,
            "label": ["出行"],
            "entities": [{"label": n, "start_offset": a, "end_offset": b} for a, b, n in SPANS],
        }
    ),
    "studio.json": json.dumps(
        [
            {"data": {"text": TEXT}, "annotations": [{"result": []}, {"result": RESULTS}, {"was_cancelled": True}]},
            {"data": {"text": "未标注"}, "annotations": [], "predictions": [{"result": RESULTS}]},
        ],
        indent=1,
    ),
    "studio-min.json": json.dumps([{"text": TEXT, "id": 3, "label": VALUES, "sentiment": "出行"}]),
    "studio.csv": table(("id", "label", "text", "choice"), (3, json.dumps(VALUES), TEXT, "出行")),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_format_gives_the_same_document(tmp_path, name):
    (document,) = read(tmp_path, name, FORMS[name])
    assert (document.text, document.whole_type, document.fields, document.all_fields) == (TEXT, "出行", SPANS, True)


def test_a_spreadsheet_as_excel_saves_it(tmp_path):
    content = "留言汇总\r\n" + table(
        ("序号", "留言内容", "类别"), (1, "路灯不亮，\n请修", " 城建 "), (2, "没标", ""), ("", "", "")
    )
    (document,) = read(tmp_path, "a.csv", content.encode("gbk"), encoding="gb18030")
    assert (document.text, document.whole_type, document.all_fields) == ("路灯不亮，\n请修", "城建", False)
    with pytest.raises(SetupError, match="not UTF-8"):
        read(tmp_path, "a.csv", content.encode("gbk"))


def test_an_empty_list_means_no_field_only_among_spans(tmp_path):
    empty = json.dumps({"text": "无", "label": []})
    assert len(read(tmp_path, "a.jsonl", json.dumps({"text": TEXT, "label": SPANS}) + "\n" + empty)) == 2
    assert len(read(tmp_path, "a.jsonl", json.dumps({"text": TEXT, "label": ["出行"]}) + "\n" + empty)) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "甲"', "not valid JSON"),
        ('{"type": "a"}', '"text" key'),
        ('{"text": " ", "type": "a"}', "empty"),
        ('{"text": "甲", "label": ["a", "b"]}', "several types"),
        ('{"text": "甲", "fields": [{"name": "a", "start": 0, "end": 2}]}', "does not lie in the text"),
        ('{"text": "甲乙", "fields": [{"name": "a", "start": 0, "end": 1, "text": "乙"}]}', "does not hold"),
        ('{"text": "甲", "fields": [{"start": 0, "end": 1}]}', "one name"),
        ('{"text": "甲", "fields": [3]}', "no known format"),
    ],
)
def test_a_bad_record_is_named_by_its_line(tmp_path, line, cause):
    with pytest.raises(SetupError, match=rf"a\.jsonl:3: .*{cause}"):
        read(tmp_path, "a.jsonl", f"{json.dumps(OURS)}\n\n{line}\n")


def test_any_shape_of_labels_is_read_or_refused(tmp_path):
    rng = random.Random(0)
    keys = ["type", "label", "fields", "clauses", "annotations", "result", "value", "start", "end", "name", "choices"]

    def value(depth):
        leaves = [0, 1, 2, -1, 1.5, None, True, "", "a", "[", "labels"]
        shape = rng.randrange(3) if depth else 0
        parts = [value(depth - 1) for _ in range(rng.randrange(4) * bool(shape))]
        return (rng.choice(leaves), parts, dict(zip(rng.sample(keys, 3), parts, strict=False)))[shape]

    refusals = []
    for _ in range(500):
        try:
            documents = read(tmp_path, "a.jsonl", json.dumps({"text": "甲乙", rng.choice(keys[:5]): value(3)}))
            assert all(0 <= a < b <= 2 and name for one in documents for a, b, name in one.types + one.fields)
        except SetupError as error:
            refusals.append(str(error))
    assert 50 < len(refusals) < 450
    assert all("a.jsonl:1: " in refusal for refusal in refusals)
