"""A kernel as it is being written: its arguments, its loops and its whole numbers."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch

from regexp.networks.kernels import compiler
from regexp.networks.kernels.compiler import Argument, Kernel

TYPES = {torch.float32: "float", torch.float64: "double", torch.int64: "i64", torch.uint8: "i8"}
CACHE_LINE = 64


@dataclass(frozen=True)
class Index:
    """A whole number that is known only when the kernel runs: a register plus a constant."""

    code: Code
    register: str
    constant: int = 0

    def __str__(self) -> str:
        if not self.constant:
            return self.register
        return self.code.pure(f"add i64 {self.register}, {self.constant}")

    def __add__(self, other: Whole) -> Index:
        if isinstance(other, int):
            return Index(self.code, self.register, self.constant + other)
        total = self.code.pure(f"add i64 {self.register}, {other.register}")
        return Index(self.code, total, self.constant + other.constant)

    def __mul__(self, other: Whole) -> Index:
        if isinstance(other, Index):
            return Index(self.code, self.code.pure(f"mul i64 {self}, {other}"))
        product = self.code.pure(f"mul i64 {self.register}, {other}")
        return Index(self.code, product, self.constant * other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Whole) -> Index:
        return self + other * -1

    def at_most(self, limit: Whole) -> Index:
        return Index(self.code, self.code.pure(f"call i64 @llvm.smin.i64(i64 {self}, i64 {limit})"))

    def rounded_up(self, power_of_two: int) -> Index:
        rounded = self.code.pure(f"and i64 {self + (power_of_two - 1)}, {-power_of_two}")
        return Index(self.code, rounded)


Whole = Index | int


class Code:
    """The lines of one function, whose vectors hold `lanes` numbers of `dtype`."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype, self.scalar = dtype, TYPES[dtype]
        self.processor = compiler.processor()
        self.lanes = self.processor.vector_bytes // dtype.itemsize
        self.vector = f"<{self.lanes} x {self.scalar}>"
        self.arguments: dict[str, Argument] = {}
        self.opening: list[str] = []
        self.lines: list[str] = []
        # What has been computed so far, in each of the loops that are open.
        self.known: list[dict[str, str]] = [{}]
        self.n_names = self.scratch_bytes = 0
        self.argument("scratch", torch.uint8)

    def name(self) -> str:
        self.n_names += 1
        return f"v{self.n_names}"

    def emit(self, instruction: str) -> str:
        """Add an instruction, and return the register that holds its result."""
        register = f"%{self.name()}"
        self.lines.append(f"{register} = {instruction}")
        return register

    def pure(self, instruction: str) -> str:
        """`emit`, for a result that depends on the operands alone, and so is computed once."""
        for known in self.known:
            if instruction in known:
                return known[instruction]
        self.known[-1][instruction] = self.emit(instruction)
        return self.known[-1][instruction]

    def variable(self, kind: str) -> str:
        address = f"%{self.name()}"
        self.opening.append(f"{address} = alloca {kind}")
        return address

    def argument(self, name: str, dtype: torch.dtype | None) -> str:
        """The register with a tensor's address or, without a `dtype`, with a whole number."""
        if name not in self.arguments:
            self.arguments[name] = Argument(len(self.arguments), dtype)
            self.opening += [
                f"%{name}.word = getelementptr i64, ptr %words, i64 {self.arguments[name].place}",
                f"%{name} = load {'ptr' if dtype else 'i64'}, ptr %{name}.word",
            ]
        return f"%{name}"

    def whole(self, name: str) -> Index:
        return Index(self, self.argument(name, None))

    def reserve(self, n_bytes: int) -> str:
        """The address of some scratch memory, at the start of a cache line."""
        start = self.scratch_bytes
        self.scratch_bytes += n_bytes + -n_bytes % CACHE_LINE
        return self.pure(f"getelementptr i8, ptr %scratch, i64 {start}")

    def loop(self, end: Whole, step: int = 1) -> Iterator[Whole]:
        """`range(0, end, step)` in the kernel. The Python loop's body runs once, to write it."""
        if isinstance(end, int) and end <= step:
            yield from range(0, end, step)
            return
        counter, body, after = self.variable("i64"), self.name(), self.name()
        self.lines.append(f"store i64 0, ptr {counter}")
        self._branch(f"icmp slt i64 0, {end}", body, after, here=body)
        self.known.append({})
        at = Index(self, self.emit(f"load i64, ptr {counter}"))
        yield at
        self.lines.append(f"store i64 {at + step}, ptr {counter}")
        self._branch(f"icmp slt i64 {at + step}, {end}", body, after, here=after)
        self.known.pop()

    def pieces(self, total: Whole, size: int) -> Iterator[tuple[Whole, int]]:
        """Each piece's start and size. An `Index` must be a multiple of `size`."""
        rest = total % size if isinstance(total, int) else 0
        for start in self.loop(total - rest, size):
            yield start, size
        if rest:
            yield total - rest, rest

    def _branch(self, test: str, then: str, otherwise: str, here: str) -> None:
        self.lines += [f"br i1 {self.emit(test)}, label %{then}, label %{otherwise}", f"{here}:"]

    def compile(self) -> Kernel:
        body = "\n".join([*self.opening, *self.lines])
        assembly = f"define void @kernel(ptr %words) nounwind {{\n{body}\nret void\n}}"
        return Kernel(compiler.machine_code(assembly), self.arguments, self.scratch_bytes)
