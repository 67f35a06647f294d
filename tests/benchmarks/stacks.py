"""The engine against its peers: each in a process of its own, taking turns."""

import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from contenders import PEERS, engine, large_product_rate
from joblib.externals.loky import get_reusable_executor
from measuring import busy_core, peak_memory
from workloads import WORKLOADS

# Contenders start from different random weights, so their losses agree only this far.
LIKE_LOSS = 1.15
BESIDES_ALPHA = {"dropout": 0.1, "input_dropout": 0.1, "weight_noise": 0.02, "input_noise": 0.1}
_prepared = []


def _prepare(contender, work, device):
    _prepared.append(contender(work, device))


def _run():
    start = time.perf_counter()
    values = _prepared[0]()
    return (time.perf_counter() - start) / len(values), float(np.median(values))


def _finish():
    get_reusable_executor().shutdown(kill_workers=True)


def race(contenders, work, device, n_rounds):
    """Each contender's seconds for a network in every round, its median loss and its peak MB.

    A first round compiles, starts workers and measures memory, and is not timed.
    """
    spawn, pools, facts = multiprocessing.get_context("spawn"), {}, {}
    with ExitStack() as stack:
        for name, contender in contenders.items():
            pool = ProcessPoolExecutor(1, spawn, _prepare, (contender, work, device))
            pools[name] = stack.enter_context(pool)
            stack.callback(pool.submit, _finish)
            with peak_memory(pool.submit(os.getpid).result()) as peak:
                loss = pool.submit(_run).result()[1]
            facts[name] = {"loss": loss, "peak MB": round(peak[0])}
        rounds = [
            {name: pool.submit(_run).result()[0] for name, pool in pools.items()}
            for _ in range(n_rounds)
        ]
    return pd.DataFrame(rounds), pd.DataFrame(facts).T


def _table(times, facts, work):
    table = facts.assign(
        **{
            "µs a network's step": times.median() * 1e6 / work.steps,
            "time over regexp's": times.div(times["regexp"], axis=0).median(),
        }
    )
    return table.round(3).to_string()


def against_jax(flags):
    against_peers(flags, ["JAX, a stack a core"])


def against_peers(flags, names=PEERS):
    peers = {n: PEERS[n] for n in (names if flags.device == "cpu" else ("torch vmap", "JAX"))}
    rate = large_product_rate(flags.device)
    works = [work for work in WORKLOADS if work.name in flags.workloads]
    for work in works if flags.device == "cpu" else [replace(w, n_networks=1000) for w in works]:
        own = {"regexp": engine}
        if work.name == "wide" and flags.device != "cpu":
            own["regexp, bfloat16"] = partial(engine, dtype="bfloat16")
        times, facts = race(own | peers, work, flags.device, flags.rounds)
        share = work.flops * work.steps / times["regexp"].median() / rate
        print(f"\n{work.name}: {share:.0%} of the matrix-product rate, {rate / 1e9:.0f} GFLOP/s")
        print(_table(times, facts, work), flush=True)
        if not facts["loss"].max() < LIKE_LOSS * facts["loss"].min():
            sys.exit("The contenders did not reach a like loss.")


def with_noise(flags):
    noisy = {name: partial(engine, **{name: value}) for name, value in BESIDES_ALPHA.items()}
    for work in (work for work in WORKLOADS[:3] if work.name in flags.workloads):
        print(f"\n{work.name}, with each noise")
        print(_table(*race({"regexp": engine} | noisy, work, flags.device, flags.rounds), work))


def beside_a_busy_core(flags):
    print("\nTime with another process busy, over the time alone")
    for work in (work for work in WORKLOADS if work.name in flags.workloads):
        _prepared[:] = [engine(work, flags.device)]
        ratios = []
        for _ in range(flags.rounds):
            alone = _run()[0]
            with busy_core():
                ratios.append(_run()[0] / alone)
        print(f"{work.name:10} {np.median(ratios):.2f}", flush=True)
