"""A tiny random BERT, which trains in seconds. tests/formats depends on its exact weights."""

import shutil
import zlib

import numpy as np
import torch
import transformers

from laya_core.model.bundle import VOCABULARY


def save_tiny_bert(folder, bundle):
    sizes = transformers.BertConfig(
        vocab_size=21128, hidden_size=48, num_hidden_layers=2, num_attention_heads=2, intermediate_size=96
    )
    model = transformers.BertModel(sizes)
    for name, parameter in model.named_parameters():
        if parameter.dim() == 2:  # RandomState's numbers are the same in every version of NumPy
            numbers = np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.02, parameter.shape)
            parameter.data = torch.from_numpy(numbers).float()
    model.save_pretrained(folder)
    shutil.copyfile(bundle.folder / VOCABULARY, folder / VOCABULARY)
    return folder
