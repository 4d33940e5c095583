from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from laya_core.engines.cuda import TorchEngine
from laya_core.model.batch import collate
from laya_core.model.checkpoint import Checkpoint
from laya_core.model.network import RoutedBert
from laya_core.prepare import prepare

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module")
def inputs(lease, tokeniser, schema):
    return [window.input for item in prepare(lease + "付款100元，" * 50, tokeniser, schema) for window in item.windows]


@pytest.fixture(scope="module")
def plain(bundle, inputs):
    return TorchEngine.load(bundle, "cpu").read(inputs)


def assert_close(readings, plain, tolerance):
    for part in ("types", "roles", "tags"):
        ours, theirs = (
            np.vstack([getattr(reading, part) for reading in side]).astype(float) for side in (readings, plain)
        )
        assert np.abs(ours - theirs).mean() < tolerance * theirs.std()
        assert (ours.argmax(1) == theirs.argmax(1)).mean() > 0.95
    assert np.mean([a.path == b.path for a, b in zip(readings, plain, strict=True)]) > 0.95


def test_int8_matches_the_plain_model(parser, inputs, plain):
    assert_close(parser.engine.read(inputs), plain, 0.08)
    assert len({reading.path for reading in plain}) >= 5


def test_int8_is_exactly_the_same_alone_and_in_a_batch(parser, inputs):
    for item, together in zip(inputs, parser.engine.read(inputs), strict=True):
        (alone,) = parser.engine.read([item])
        assert all(np.array_equal(getattr(alone, part), getattr(together, part)) for part in ("types", "roles", "tags"))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda:0", marks=needs_gpu)])
def test_float16_matches_the_plain_model(bundle, inputs, plain, device):
    count = len(inputs) if device != "cpu" else 4  # float16 is slow on most processors
    assert_close(TorchEngine.load(bundle, device, torch.float16).read(inputs[:count]), plain[:count], 0.01)


def test_the_bfloat16_of_training_matches_the_plain_model(bundle, inputs, plain):
    with torch.autocast("cpu", torch.bfloat16):
        assert_close(TorchEngine.load(bundle, "cpu").read(inputs[:4]), plain[:4], 0.05)


def test_the_forward_pass_never_reads_a_value_on_the_host(bundle, inputs):
    # Meta tensors have no values, so anything that would wait for a GPU raises.
    with torch.device("meta"):
        model = RoutedBert(bundle.config).half()
    output = model(*(torch.from_numpy(array).to("meta") for array in collate(inputs)))
    assert output.types.shape == (len(inputs), bundle.config.n_types)


@needs_gpu
def test_launching_does_not_synchronise(bundle, inputs):
    engine = TorchEngine.load(bundle, "cuda:0")
    engine.read(inputs)
    torch.cuda.set_sync_debug_mode("error")
    try:
        with torch.inference_mode():
            assert len(engine._launch(inputs, 192)[1]) == 4
    finally:
        torch.cuda.set_sync_debug_mode("default")


@torch.inference_mode()
def test_the_layers_are_those_of_stock_bert(bundle, inputs):
    checkpoint, config = Checkpoint(), replace(bundle.config, pruned=None)
    stock = transformers.BertModel.from_pretrained(checkpoint.name, revision=checkpoint.revision).eval()
    model = RoutedBert(config)
    model.load_state_dict({name: torch.from_numpy(t) for name, t in checkpoint.tensors(config).items()}, strict=False)
    ids, segments, *_ = map(torch.from_numpy, collate(inputs[7:10]))
    real = ids != 0
    expected = stock(ids, real, segments, output_hidden_states=True).hidden_states

    states = model.embeddings(ids, segments)
    for layer in model.trunk:
        states = layer(states, real)
    torch.testing.assert_close(states[real], expected[6][real], atol=1e-3, rtol=0)

    # With every neuron in its slice, the first marker layer is BERT's seventh at that position.
    model.upper[0].neurons = torch.arange(config.feed_forward_width)[None]
    markers = model.upper[0](states[:, 2], torch.zeros(len(ids), dtype=torch.long), states, real)
    torch.testing.assert_close(markers, expected[7][:, 2], atol=1e-3, rtol=0)
