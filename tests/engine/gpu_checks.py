"""Run by test_cuda.py in a process of its own, because Numba chooses the simulator when it is imported."""

import sys

import numpy as np
from reference import random_model

from pottsbench.core import Alignment, Tree
from pottsbench.core.statistics import all_pairs, pair_counts
from pottsbench.engine.cuda import launch
from pottsbench.infer import fit
from pottsbench.synth import binary_tree, evolve, sample


def same_as_the_cpu():
    launch.SMALL_BATCH, launch.free_bytes = 100, lambda: 600  # several batches
    launch.require_room = lambda *_: None
    for model in (random_model(4, 20, strength=0.2), random_model(6, 3, density=0.4), random_model(3, 2, density=0)):
        for make in (
            lambda device, model=model: sample(model, 19, sweeps=3, device=device, seed=1),
            lambda device, model=model: evolve(model, binary_tree(13), gamma=1, device=device, seed=1),
        ):
            cpu, gpu = make("cpu"), make("cuda")
            assert gpu.alignment.rows() == cpu.alignment.rows()
            assert gpu.record == cpu.record | {"device": "cuda"}
        rows = cpu.alignment
        assert np.allclose(model.energies(rows.codes, "cuda"), model.energies(rows.codes))
        gapped = Alignment(np.where(np.eye(*rows.codes.shape), rows.alphabet.gap, rows.codes), rows.alphabet)
        arguments = gapped, all_pairs(rows.length), np.linspace(0.1, 1, len(rows))
        assert np.allclose(pair_counts(*arguments, "cuda"), pair_counts(*arguments))

    model = random_model(4, 3, density=0.7)
    rows = sample(model, 200, seed=1).alignment
    for method, more in (("pcd", {"mask": model.coupled(), "persistent": False}), ("bm", {}), ("mi3", {"updates": 3})):
        cpu, gpu = (
            fit(rows, method, chains=12, max_steps=4, device=device, seed=1, **more).model for device in ("cpu", "cuda")
        )
        assert np.abs(cpu.couplings).max() > 0.01
        assert np.allclose(gpu.couplings, cpu.couplings, atol=1e-5)
        assert np.allclose(gpu.fields, cpu.fields, atol=1e-5)

    ladder = Tree.from_parents(np.r_[-1, np.arange(4000) // 2 * 2], np.full(4001, 0.1))
    launches, launch_kernel = [], sys.modules["pottsbench.engine.cuda.gibbs"].launch
    sys.modules["pottsbench.engine.cuda.gibbs"].launch = lambda *all: launches.append(launch_kernel(*all))
    assert (
        evolve(model, ladder, device="cuda", seed=1).alignment.rows() == evolve(model, ladder, seed=1).alignment.rows()
    )
    assert not launches


def every_kernel_compiles():
    """With the types that the host code really passes, which a stand-in for the card records."""
    import numba
    from numba import cuda

    class Array(np.ndarray):
        def copy_to_host(self):
            return np.asarray(self)

    cuda.to_device, cuda.device_array = lambda array: array.view(Array), lambda *how: np.zeros(*how).view(Array)
    calls = set()

    def record(kernel, _threads, *arguments):
        calls.add(
            (
                kernel.py_func,
                tuple(numba.typeof(np.asarray(each) if isinstance(each, Array) else each) for each in arguments),
            )
        )

    launch.launch, launch.free_bytes = record, lambda: 1e9
    sys.modules["pottsbench.engine.cuda"].require_card = lambda: None
    model = random_model(4, 20)
    rows = evolve(model, binary_tree(4), device="cuda", seed=1).alignment
    fit(rows, "mi3", chains=10, max_steps=1, device="cuda", seed=1)
    model.energies(rows.codes, "cuda"), pair_counts(rows, all_pairs(4), device="cuda")
    modules = [module for name, module in sys.modules.items() if name.startswith("pottsbench.engine.cuda.")]
    defined = {
        name for module in modules for name, each in vars(module).items() if hasattr(each, "py_func") and name[0] != "_"
    }
    assert {function.__name__ for function, _ in calls} == defined | {"update"}
    for function, signature in calls:
        for capability in ((8, 0), (9, 0)):
            code, _ = cuda.compile_ptx(function, signature, cc=capability, abi="numba")
            assert f".target sm_{capability[0]}0" in code
            assert ".entry" in code


globals()[sys.argv[1]]()
