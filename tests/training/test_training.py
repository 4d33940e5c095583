import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.rig import ROOT
from laya_core import Parser
from laya_core.context import correction, evidence
from laya_core.engines.ngrams import NgramEngine
from laya_core.errors import SetupError
from laya_core.model.bundle import DIFFERENCE
from laya_core.model.checkpoint import Checkpoint
from laya_core.model.config import ModelConfig
from laya_core.model.narrowing import narrowed, sized
from laya_core.model.network import RoutedBert
from laya_core.prepare import prepare
from laya_core.schema import Schema
from laya_core.training import document_pass, optimise
from laya_core.training.batches import example_pool
from laya_core.training.documents import from_markup, read_documents, unknown_labels
from laya_core.training.examples import examples
from laya_core.training.fallback import fit_fallback
from laya_core.training.recipe import Recipe
from laya_core.training.records import Document
from laya_core.training.templates import TemplateFiller
from laya_core.training.train import held_out_ids, train

SCHEMA = """
name: kitchen
paths: {food: [order], rest: [chat]}
off_topic: [chat]
fields: {dish: {tagged: true}, price: {kinds: [money]}, tip: {kinds: [money]}}
always_fields: [money]
document: {type: menu, marks: [order], min_types: 9, unlike: []}
summary: {dish: {field: dish, pick: first}}
review_below: 0.5
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_bert):
    """A schema and data that share nothing with contracts."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "schema.yaml").write_text(SCHEMA)
    rng, lines = random.Random(0), []
    for _ in range(400):
        noise = "".join(rng.choices("天地人山水风云", k=rng.randrange(1, 9)))
        lines += [f"order: {noise}来份{{dish|{rng.choice(['面条', '饺子'])}}}{{price|9元}}", f"chat: {noise}真好看"]
    (folder / "sentences").mkdir()
    (folder / "sentences/all.txt").write_text("\n".join(lines), "utf-8")
    (folder / "sentences/dev.jsonl").write_text("never opened")
    return read_documents([folder]), Recipe(
        folder / "schema.yaml", None, Checkpoint(str(tiny_bert), None), epochs=25, rank=8
    )


def assert_resumes(documents, recipe, folder):
    train(documents, folder / "whole", recipe, "cpu")
    save, saves = optimise._save, []

    def save_then_stop(*arguments):
        save(*arguments)
        saves.append(arguments[-1])
        if len(saves) == 5:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(optimise, "_SAVE_SECONDS", 0)
        patch.setattr(optimise, "_save", save_then_stop)
        with pytest.raises(KeyboardInterrupt):
            train(documents, folder / "resumed", recipe, "cpu")
    train(documents, folder / "resumed", recipe, "cpu")
    assert (folder / "resumed" / DIFFERENCE).read_bytes() == (folder / "whole" / DIFFERENCE).read_bytes()


@pytest.fixture(scope="module")
def trained(project, tmp_path_factory):
    assert_resumes(*project, folder := tmp_path_factory.mktemp("trained"))
    return folder / "resumed"


def test_a_pruned_model_is_smaller_answers_alike_and_trains_on(project, trained, tmp_path):
    documents, recipe = project
    assert_resumes(documents, replace(recipe, start=trained, prune=0.5, epochs=8), tmp_path)
    train(documents, tmp_path / "further", replace(recipe, start=tmp_path / "whole", epochs=0.1), "cpu")
    for name in ("whole", "further"):
        parser = Parser.load(tmp_path / name, device="cpu")
        assert parser.bundle.config.trunk_sizes == [[1, 48]]
        assert parser.parse("山水来份饺子25元")["summary"] == {"dish": "饺子"}

    with pytest.raises(SetupError, match="pruning needs a model to start from"):
        train(documents, tmp_path / "never", replace(recipe, prune=0.5), "cpu")


def test_narrowing_twice_equals_silencing_what_goes():
    config = ModelConfig(2, 1, 1, [0], width=12, n_heads=3, n_trunk_layers=1, n_upper_layers=0, feed_forward_width=8)
    torch.manual_seed(0)
    layer = (whole := RoutedBert(config)).trunk[0].requires_grad_(False)
    tensors = {name: tensor.numpy().copy() for name, tensor in whole.state_dict().items()}
    for attention, neurons in ((range(4, 12), [0, 2, 3, 7]), (range(4, 8), [1, 3])):
        kept = {"trunk.0.kept_attention": np.array(attention), "trunk.0.kept_feed_forward": np.array(neurons)}
        tensors = narrowed(tensors, kept)
    assert tensors["trunk.0.kept_feed_forward"].tolist() == [2, 7]

    small = RoutedBert(sized(config, tensors))
    small.load_state_dict({name: torch.from_numpy(tensor) for name, tensor in tensors.items()})
    layer.mix.weight[:, :8] = layer.contract.weight[:, [0, 1, 3, 4, 5, 6]] = 0
    states = torch.randn(2, 5, 12)
    torch.testing.assert_close(small.trunk[0](states, None), layer(states, None))


def test_an_interrupted_run_resumes_to_the_same_working_bundle(project, trained, tmp_path):
    documents, recipe = project
    parser = Parser.load(trained, device="cpu")
    order = parser.parse("山水来份饺子25元")
    assert (order["type"], order["summary"]) == ("order", {"dish": "饺子"})
    assert [(field["name"], field["value"]) for field in order["fields"]] == [("dish", "饺子"), ("price", "25.00")]
    assert parser.parse("风云真好看")["type"] == "chat"

    train(documents, tmp_path / "further", replace(recipe, start=trained, epochs=0.1), "cpu")
    assert Parser.load(tmp_path / "further", device="cpu").parse("山水来份饺子25元")["summary"] == {"dish": "饺子"}

    # Under other labels, the encoder carries over and the heads start afresh.
    retyped = [replace(one, types=[(0, len(one.text), one.text[-2:-1])], fields=[]) for one in documents]
    assert train(retyped, tmp_path / "other", Recipe(start=trained, epochs=1, rank=8), "cpu")["accuracy"] == 1
    assert sorted(Parser.load(tmp_path / "other").bundle.schema.types) == ["元", "看"]


def test_the_document_pass_learns_from_neighbours(tokeniser, monkeypatch):
    schema, rng = Schema.read(), random.Random(0)
    openings = {"payment": "货款按月结算。", "dispute": "争议提交仲裁。"}
    documents = [
        from_markup(str(number), [f"{name}: {line}" for line in [openings[name], "详见附表。"]])
        for number, name in enumerate(rng.choices(list(openings), k=1500))
    ]
    pool = example_pool(documents, tokeniser, schema, rng)
    ngrams = NgramEngine(fit_fallback(pool, schema))
    monkeypatch.setattr(document_pass, "cross_fitted", lambda *_, **__: lambda _: ngrams)
    weights = document_pass.fit_correction(documents, pool, tokeniser, schema)
    for name, opening in openings.items():
        marked = prepare(f"{opening}\n详见附表。", tokeniser, schema)
        logits = ngrams.type_logits([item.inputs for item in marked])
        corrected = logits + correction(*evidence([item.clause for item in marked], logits), weights)
        assert schema.types[corrected[1].argmax()] == name


def test_the_corpus_fits_the_schema():
    documents = read_documents([ROOT / "corpus"])
    assert len(documents) > 2000
    assert not list(unknown_labels(documents, Schema.read()))


def test_held_out_documents_stay_so_as_data_grows_and_hold_no_correction():
    documents = [
        Document(str(number), "甲", [], [], False, queue_id=None if number % 3 else "q") for number in range(900)
    ]
    assert held_out_ids(documents[:300]) < held_out_ids(documents)
    assert all(int(name) % 3 for name in held_out_ids(documents))


def test_labels_line_up_with_tokens(tokeniser):
    schema = Schema.read()
    document = from_markup("one", ["payment: 付{party|张三}押金{deposit|5元}，税率6%"])
    (example,) = examples(document, tokeniser, schema, random.Random(0))
    begin = 2 * schema.tagged.index("party") + 1
    assert example.tags[:4] == (0, begin, begin + 1, 0)
    assert [schema.roles[role] for role in example.roles] == ["deposit", None]


def test_filled_blanks_have_exact_spans():
    known = from_markup("known", ["party: {party|张三}{sign_date|2026年1月2日}"])
    text = "甲方：＿＿＿＿（盖章）\n签订日期：＿＿年＿＿月＿＿日"
    template = Document("blank", text, [(0, 11, "party"), (12, len(text), "party")], [], all_fields=False)
    filled = TemplateFiller([known], random.Random(0)).fill(template, share=1)
    assert [(filled.text[start:end], name) for start, end, name in filled.fields] == [
        ("张三", "party"),
        ("2026年1月2日", "sign_date"),
    ]
    assert [filled.text[start:end] for start, end, _ in filled.types] == filled.text.split("\n")
