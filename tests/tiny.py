"""A tiny random BERT, which trains in seconds."""

import shutil

import torch
import transformers

from laya_core.model.bundle import VOCABULARY


def save_tiny_bert(folder, bundle):
    torch.manual_seed(0)
    sizes = transformers.BertConfig(
        vocab_size=21128, hidden_size=48, num_hidden_layers=2, num_attention_heads=2, intermediate_size=96
    )
    transformers.BertModel(sizes).save_pretrained(folder)
    shutil.copyfile(bundle.folder / VOCABULARY, folder / VOCABULARY)
    return folder
