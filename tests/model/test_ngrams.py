import random

from laya_core.engines.ngrams import hashed_grams, type_features
from laya_core.model.inputs import ModelInput


def test_windows_hashed_together_get_the_rows_of_their_own_grams():
    rng, n_rows = random.Random(0), 16381
    items = []
    for _ in range(600):
        ids = tuple(rng.randrange(1, 40) for _ in range(rng.choice((2, 3, 4, 9, 60))))
        items.append(ModelInput(ids, rng.randrange(1, min(len(ids), 12))))
    for item, rows in zip(items, type_features(items, n_rows), strict=True):
        grams = hashed_grams(item.ids[: item.text_start], 1, 2) + hashed_grams(item.ids[item.text_start :], 2, 3)
        assert rows.tolist() == sorted({int(gram) % n_rows for part in grams for gram in part})
