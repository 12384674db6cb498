"""Run by adabmDCA's Python: prints its Gibbs updates per second on one of our models."""

import importlib
import sys
import time

import adabmDCA
import numpy as np
import torch

torch.set_num_threads(1)
device, count, sweeps = torch.device(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])
model = np.load(sys.argv[1])
(length, states), (first, second) = model["fields"].shape, model["pairs"].T
couplings = np.zeros((length, states, length, states), np.float32)
couplings[first, :, second], couplings[second, :, first] = model["couplings"], model["couplings"].transpose(0, 2, 1)
parameters = {
    "bias": torch.tensor(model["fields"], device=device),
    "coupling_matrix": torch.tensor(couplings, device=device),
}
chains = torch.nn.functional.one_hot(torch.randint(states, (count, length), device=device), states).float()
sampler = importlib.import_module(adabmDCA.get_sampler.__module__).prepare_sampler("gibbs", device)
times = []
for _ in range(3):
    start = time.perf_counter()
    chains = sampler(chains, parameters, sweeps, 1.0)
    chains.sum().item()  # waits for a GPU
    times.append(time.perf_counter() - start)
print("rate", count * length * sweeps / min(times))
