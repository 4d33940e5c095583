"""Train a low-rank difference from the public checkpoint (LoRA), which is what a bundle stores."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

from laya_core.markers import Tokeniser
from laya_core.model.batch import Floats
from laya_core.model.bundle import Tensors
from laya_core.model.config import ModelConfig
from laya_core.model.inputs import RESERVED, ROW
from laya_core.model.network import RoutedBert

_OUTSIDE_LOGIT = 5.0
_ENCODER = ("embeddings.", "trunk.", "upper.")


class LowRankLinear(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen.weight.requires_grad_(False)
        self.bias = frozen.bias
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) * frozen.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    @property
    def weight(self) -> Tensor:
        return torch.addmm(self.frozen, self.up, self.down)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        outputs = functional.linear(rows, self.frozen, self.bias)
        outputs.addmm_(rows @ self.down.T, self.up.T.to(outputs.dtype))  # autocast leaves in-place operations alone
        return outputs.unflatten(0, inputs.shape[:-1])


class ReservedRows(nn.Module):
    """Frozen embeddings, but for the rows of markers and literals."""

    def __init__(self, frozen: nn.Embedding, tokeniser: Tokeniser) -> None:
        super().__init__()
        self.frozen = frozen.weight.requires_grad_(False)
        seeds = [
            self.frozen[[tokeniser.ids[token] for token in tokens.split()]].mean(0) for tokens in RESERVED.values()
        ]
        self.reserved = nn.Parameter(torch.stack([self.frozen[0], *seeds]))

    def forward(self, ids: Tensor) -> Tensor:
        last = max(ROW.values())
        return torch.where(
            (ids <= last)[..., None], functional.embedding(ids.clamp(max=last), self.reserved), self.frozen[ids]
        )


def adaptable_model(
    config: ModelConfig, checkpoint: dict[str, Floats], tokeniser: Tokeniser, rank: int, fixed: int = 0
) -> RoutedBert:
    """The lowest `fixed` layers stay as they are, so training need not reach back through them."""
    model = RoutedBert(config)
    model.load_state_dict({name: torch.from_numpy(tensor) for name, tensor in checkpoint.items()}, strict=False)
    model.embeddings.positions.requires_grad_(False)
    model.embeddings.add_module("pieces", ReservedRows(model.embeddings.pieces, tokeniser))
    for module in (model.embeddings, model.trunk[:fixed]) if fixed else ():
        module.requires_grad_(False)
    for layer in (*model.trunk[fixed:], *model.upper):
        for name, part in list(layer.named_children()):
            if isinstance(part, nn.Linear):
                layer.add_module(name, LowRankLinear(part, rank))
    for head in (model.router.guess, model.type_heads, model.role_heads, model.tag_head):
        for parameter in head.parameters():
            nn.init.zeros_(parameter)
    # Most tokens are in no field. Left to learn that, the trunk makes all tokens alike.
    nn.init.constant_(model.tag_head.bias[:1], _OUTSIDE_LOGIT)
    return model


def fixed_layers(config: ModelConfig, start: Tensors) -> int:
    """With no roles to learn, the lowest third; but none if the model to `start` from has changed them."""
    is_changed = any(name.startswith("trunk.0.") for name in start)
    return config.n_trunk_layers // 3 if config.n_roles == 1 and not is_changed else 0


def start_from(model: RoutedBert, tensors: Tensors, with_heads: bool) -> None:
    """Load another bundle's difference: all of it, or the encoder's part alone."""
    wanted = (name for name in tensors if with_heads or (name.startswith(_ENCODER) and not name.endswith("neurons")))
    model.load_state_dict({name: torch.from_numpy(tensors[name]) for name in wanted}, strict=False)


@torch.no_grad()
def choose_slices(model: RoutedBert, batches_by_path: Iterable[list[Tensor]]) -> None:
    """Give each path the upper neurons that its clauses move most in the pretrained model."""
    activity: dict[nn.Module, Tensor] = {}

    def record(module: nn.Module, _: object, output: Tensor) -> None:
        activity[module] = functional.gelu(output).square().mean(0).sqrt()

    layers = [
        (layer.get_submodule("expand"), layer.get_parameter("contract.frozen"), layer.get_buffer("neurons"))
        for layer in model.upper
    ]
    hooks = [expand.register_forward_hook(record) for expand, _, _ in layers]
    chosen = []
    for layer, (_, contract, _) in zip(model.upper, layers, strict=True):
        every = torch.arange(contract.shape[1], device=contract.device)
        layer.register_buffer("neurons", every.repeat(model.router.n_paths, 1))
    for batch in batches_by_path:
        model(*batch)
        chosen.append(
            [
                (activity[expand] * contract.norm(dim=0)).topk(neurons.shape[1]).indices
                for expand, contract, neurons in layers
            ]
        )
    for layer, hook, slices in zip(model.upper, hooks, zip(*chosen, strict=True), strict=True):
        layer.register_buffer("neurons", torch.stack(slices).sort().values)
        hook.remove()


def difference(model: RoutedBert) -> dict[str, Tensor]:
    """Everything that training sets."""
    frozen = {name for name, parameter in model.named_parameters() if not parameter.requires_grad}
    frozen -= {"embeddings.pieces.reserved"}  # the checkpoint lacks these rows, trained or not
    return {name: tensor for name, tensor in model.state_dict().items() if name not in frozen}
