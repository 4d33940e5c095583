import random
from itertools import pairwise

import numpy as np

from laya_core.lexicon import fit_lexicon, known_spans

LEXICON = fit_lexicon([((5, 7, 8, 9), (0, 1, 2, 0))] * 3, {})


def test_a_known_phrase_mends_an_edge_but_overrules_no_sure_tagger():
    short = np.array([[6, 0, 0], [0, 6, 0], [1, -3, 0], [6, 0, 0]], np.float32)
    assert [span[:3] for span in known_spans(short, (4, 7, 8, 4), LEXICON)] == [(0, 1, 2)]
    assert [span[:3] for span in known_spans(short, (4, 7, 6, 4), LEXICON)] == [(0, 1, 1)]
    assert not list(known_spans(np.array([[6, 0, 0]] * 2, np.float32), (7, 8), LEXICON))


def test_going_on_keeps_earlier_phrases():
    assert len(fit_lexicon([((3,), (1,))], LEXICON)["lexicon_keys"]) == 2
    assert fit_lexicon([((3,), (0,))], {}) == {}


def test_spans_never_overlap():
    rng, numbers, count = random.Random(0), np.random.default_rng(0), 0
    for length in rng.choices(range(1, 30), k=200):
        logits = numbers.normal(0, 3, (length, 5)).astype(np.float32)
        spans = sorted(span[1:3] for span in known_spans(logits, rng.choices((7, 8), k=length), LEXICON))
        assert all(last < first for (_, last), (first, _) in pairwise([(0, -1), *spans, (length, 0)]))
        count += len(spans)
    assert count > 200
