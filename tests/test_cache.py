import numpy as np
import pytest

from laya_core import Parser, SetupError
from laya_core.cache import ClauseCache
from laya_core.model.batch import Reading
from laya_core.model.inputs import ModelInput
from laya_core.parser import Job

READING = Reading(0, np.zeros(18, np.float32), np.zeros((0, 20), np.float32), np.zeros((30, 17), np.float16))


@pytest.fixture
def caching(parser):
    return Parser(parser.bundle, parser.engine, cache_mb=4)


def run(parser, text, **options):
    return next(parser.run([Job(text, **options)]))


def test_a_hit_takes_its_values_and_checks_from_its_own_text(caching, parser):
    assert run(caching, "总价壹万元（10000元）").cache_misses == 1
    outcome = run(caching, "总价贰万元（30000元）")
    assert (outcome.cache_hits, outcome.answer["valid"]) == (1, False)
    assert outcome.answer == parser.parse("总价贰万元（30000元）")


def test_a_negation_is_a_miss(caching):
    run(caching, "乙方应当赔偿。")
    assert run(caching, "乙方不应当赔偿。").cache_hits == 0


@pytest.mark.parametrize("option", [{"use_cache": False}, {"fall_back": True}])
def test_what_bypasses_the_cache_leaves_nothing_in_it(caching, option):
    run(caching, "乙方应当赔偿。", **option)
    assert caching.cache.size == 0


def test_a_flood_of_new_clauses_spares_one_seen_twice():
    cache = ClauseCache("model", 0.25)
    frequent, once = ModelInput((1, 2), 1), ModelInput((1, 3), 1)
    cache.put(frequent, READING)
    cache.get(frequent)
    cache.put(once, READING)
    for token in range(4, 2000):
        cache.put(ModelInput((1, token), 1), READING)
        if token % 100 == 0:
            cache.get(ModelInput((1, token), 1))
        assert cache.size <= 2**18
    assert cache.get(frequent)
    assert not cache.get(once)


def test_a_warm_up_file_serves_its_own_model_only(caching, parser, lease, tmp_path):
    expected = caching.parse(lease)
    caching.cache.save(tmp_path / "warm")
    warmed = Parser(parser.bundle, parser.engine)
    warmed.cache.load(tmp_path / "warm")
    outcome = run(warmed, lease)
    assert (outcome.cache_misses, outcome.answer) == (0, expected)
    with pytest.raises(SetupError, match="is for model"):
        ClauseCache("another", 1).load(tmp_path / "warm")
