"""Times the training step of a Transformer as PyTorch's own modules make it, on one device."""

import json
import sys
import time
from typing import Any

import torch


def time_training(job: dict[str, Any]) -> dict[str, Any]:
    shape, rows, length = job["shape"], job["rows"], job["length"]
    device, dtype = "cuda" if torch.cuda.is_available() else "cpu", getattr(torch, job["dtype"])
    sizes = (shape["width"], shape["heads"], shape["layers"], shape["layers"])
    body = torch.nn.Transformer(*sizes, shape["feed_forward"], batch_first=True).to(device)
    # Like ours, it drops only each sublayer's output.
    for name, module in body.named_modules():
        if isinstance(module, torch.nn.MultiheadAttention):
            module.dropout = 0.0
        elif name.endswith(".dropout"):
            module.p = 0.0
    embedding = torch.nn.Embedding(job["pieces"], shape["width"]).to(device)
    torch.nn.init.normal_(embedding.weight, std=shape["width"] ** -0.5)
    optimizer = torch.optim.Adam([*body.parameters(), embedding.weight], 1e-4, fused=True)
    source, inputs, target = torch.randint(job["pieces"], (3, rows, length), device=device)
    mask = body.generate_square_subsequent_mask(length, device)

    def steps(count: int) -> float:
        began = time.perf_counter()
        for _ in range(count):
            with torch.autocast(device, dtype, enabled=dtype != torch.float32):
                states = body(embedding(source), embedding(inputs), tgt_mask=mask)
                logits = (states @ embedding.weight.T).flatten(0, 1)
                loss = torch.nn.functional.cross_entropy(
                    logits, target.flatten(), label_smoothing=0.1
                )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        loss.item()
        return time.perf_counter() - began

    steps(2)
    rate = job["steps"] * rows * length / steps(job["steps"])
    return {"pieces_a_second_on_a_device": rate, "device": device}


if __name__ == "__main__":
    print(json.dumps(time_training(json.load(sys.stdin))))
