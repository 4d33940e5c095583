import numpy as np

from laya_core.tagging import tagged_spans


def spans(*rows):
    return [span[:3] for span in tagged_spans(np.log(np.array(rows, np.float32)))]


def test_adjacent_spans_of_one_field_stay_apart():
    outside, begin, inside = np.eye(3) + 0.01
    assert spans(outside, begin, inside, begin, outside) == [(0, 1, 2), (0, 3, 3)]


def test_a_span_is_mended_to_one_field():
    assert spans([0.1, 0.8, 0.01, 0.08, 0.01], [0.1, 0.01, 0.4, 0.01, 0.48], [0.1, 0.01, 0.87, 0.01, 0.01]) == [
        (0, 0, 2)
    ]
