import pytest

from laya_core import Parser, SetupError
from laya_core.parser import Job
from tests.test_contract import PURCHASE


def outcome(parser, text, mode):
    return next(Parser(parser.bundle, parser.engine, mode=mode).run([Job(text)]))


def test_the_gate_spares_the_network_and_loses_no_field(parser, lease):
    for text in (lease, PURCHASE):
        fast, accurate = outcome(parser, text, "fast"), outcome(parser, text, "accurate")
        assert fast.cache_misses < 0.8 * accurate.cache_misses
        for field in (*fast.answer["fields"], *accurate.answer["fields"]):
            del field["confidence"]  # the n-gram model's, where it settled the role
        assert all(fast.answer[key] == accurate.answer[key] for key in ("source", "fields", "summary", "findings"))
        assert [c["type"] for c in fast.answer["clauses"]] == [c["type"] for c in accurate.answer["clauses"]]


def test_a_short_text_is_always_read(parser):
    assert outcome(parser, "第五条 不可抗力\n因不可抗力不能履行的，互不承担责任。", "fast").cache_misses == 2


def test_a_cache_filled_in_the_other_mode_changes_nothing(parser, lease):
    fast, accurate = (Parser(parser.bundle, parser.engine, mode=mode) for mode in ("fast", "accurate"))
    accurate.parse(lease)
    fast.cache = accurate.cache
    assert fast.parse(lease) == parser.parse(lease)


def test_an_unknown_mode(parser):
    with pytest.raises(SetupError, match="fast or accurate"):
        Parser(parser.bundle, parser.engine, mode="quick")
