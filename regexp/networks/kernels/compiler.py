"""From LLVM's assembly to a function that Python can call."""

import ctypes
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any, NamedTuple

import torch
from llvmlite import binding as llvm
from torch import Tensor

_compiling = threading.Lock()


class Processor(NamedTuple):
    """The size of a vector register, and how many there are."""

    vector_bytes: int
    n_registers: int


@cache
def processor() -> Processor:
    features = _features()
    if features.get("avx512f"):
        return Processor(64, 32)
    if features.get("avx"):
        return Processor(32, 16)
    return Processor(16, 16 if features.get("sse2") else 32)


def _features() -> Any:
    try:
        return llvm.get_host_cpu_features()
    except RuntimeError:  # LLVM cannot ask every system. It then goes by the processor's name.
        return llvm.FeatureMap()


@lru_cache(maxsize=256)
def machine_code(assembly: str) -> Callable[[Any], None]:
    """The function called `kernel`. Python's other threads run while it does."""
    with _compiling:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
            llvm.get_host_cpu_name(), _features().flatten(), opt=2, jit=True
        )
        module = llvm.parse_assembly(assembly)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        # The code is already in vectors and tiles, and needs only its variables put in registers.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.PipelineTuningOptions()))
        engine = llvm.create_mcjit_compiler(module, machine)
        engine.finalize_object()
        address = engine.get_function_address("kernel")
    function: Any = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(address)
    function.engine = engine  # It owns the memory that the code lies in.
    return function


class Argument(NamedTuple):
    """Where an argument goes in a call, and its tensor's type, or None for a whole number."""

    place: int
    dtype: torch.dtype | None


class Kernel(NamedTuple):
    function: Any
    arguments: Mapping[str, Argument]
    scratch_bytes: int


class Call:
    """A kernel with scratch memory of its own. An argument stays until it is given again."""

    def __init__(self, kernel: Kernel, **arguments: Tensor | int) -> None:
        self.function, self.arguments = kernel.function, kernel.arguments
        self.words = (ctypes.c_int64 * len(kernel.arguments))()
        self.given: dict[str, Tensor | int] = {}
        self.give_(scratch=torch.zeros(kernel.scratch_bytes, dtype=torch.uint8), **arguments)

    def give_(self, **arguments: Any) -> None:
        for name, value in arguments.items():
            if value is self.given.get(name):
                continue
            place, dtype = self.arguments[name]
            if dtype and not (value.dtype is dtype and value.is_contiguous()):
                raise TypeError(f"{name} must be a contiguous tensor of {dtype}")
            self.given[name] = value
            self.words[place] = value.data_ptr() if dtype else value

    def addresses(self) -> tuple[int | None, int]:
        """Of the function and of its arguments, for another kernel to call it."""
        return ctypes.cast(self.function, ctypes.c_void_p).value, ctypes.addressof(self.words)

    def __call__(self, **arguments: Tensor | int) -> None:
        if arguments:
            self.give_(**arguments)
        if (calls := _recording.get()) is not None:
            calls.append(self)
        self.function(self.words)


_recording: ContextVar[list[Call] | None] = ContextVar("recording", default=None)


@contextmanager
def recorded(calls: list[Call]) -> Iterator[None]:
    """Add to `calls` those that this thread makes."""
    token = _recording.set(calls)
    try:
        yield
    finally:
        _recording.reset(token)
