"""Finished stacks on disk, from which a stopped run resumes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from regexp.results import atomic


def to_bytes(arrays: Mapping[str, np.ndarray]) -> bytes:
    return save({name: np.asarray(array, order="C") for name, array in arrays.items()})


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def save(self, key: str, results: Sequence[Mapping[str, np.ndarray]]) -> None:
        arrays = {
            f"{at}/{name}": array
            for at, result in enumerate(results)
            for name, array in result.items()
        }
        atomic.write(self.folder / f"{key}.safetensors", to_bytes(arrays))

    def load(self, key: str) -> list[dict[str, np.ndarray]] | None:
        try:
            arrays = load_file(self.folder / f"{key}.safetensors")
        except FileNotFoundError, SafetensorError:  # A power cut may have left it short.
            return None
        results: dict[int, dict[str, np.ndarray]] = {}
        for place, array in arrays.items():
            at, _, name = place.partition("/")
            results.setdefault(int(at), {})[name] = array
        return [results[at] for at in sorted(results)]
