"""Matrix products in bfloat16, on hardware that has instructions for it."""

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    """Weights, norms and losses stay in float32. Emulated bfloat16 is slower than float32, so it is never used."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)
