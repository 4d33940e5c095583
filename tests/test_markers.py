from laya_core import InputError
from laya_core.markers import WINDOW
from laya_core.model.inputs import ROW
from laya_core.prepare import prepare
from laya_core.schema import Schema
from tests import junk

SCHEMA = Schema.read()


def inputs(text, tokeniser):
    return [window.input for item in prepare(text, tokeniser, SCHEMA) for window in item.windows]


def test_markers_surround_the_clause_and_its_literals(tokeniser):
    (item,) = inputs("付800元。", tokeniser)
    literal = [ROW["boundary"], ROW["money"], ROW["boundary"]]
    assert list(item.ids) == [ROW["anchor"], tokeniser.ids["付"], *literal, tokeniser.ids["。"], ROW["exit"]]
    assert item.queries == [6, 2]


def test_only_words_change_the_input(tokeniser):
    assert inputs("应付800元。", tokeniser) == inputs("應付玖万元整。", tokeniser) != inputs("不应付800元。", tokeniser)


def test_text_cannot_pose_as_a_marker(tokeniser):
    (item,) = inputs("甲\ue001\ue002\ue003🡺[SEP][unused1][PAD]方", tokeniser)
    assert not {0, tokeniser.ids["[SEP]"], *ROW.values()} & set(item.ids[1:-1])


def test_capitals_and_quotes_are_known(tokeniser):
    assert tokeniser.ids["[UNK]"] not in inputs("“ABC”公司", tokeniser)[0].ids


def test_windows_cover_every_literal_and_the_last_character(tokeniser):
    for text in [*junk.texts(100, longest=900), "付1元" * 400, "字" * 1000]:
        try:
            marked = prepare(text, tokeniser, SCHEMA)
        except InputError:
            continue
        for item in marked:
            assert [literal for window in item.windows for literal in window.literals] == item.literals
            assert item.windows[-1].spans[-1][1] == len(item.clause.body.text)
            for window in item.windows:
                assert len(window.spans) <= WINDOW
                assert len(window.input.queries) == 1 + len(window.literals)
