"""Stand-ins for a register of numbers, and for an address.

A `Vector` has the operators and the methods of a tensor, so one formula serves both.
"""

import math
import struct
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partialmethod
from typing import Any

import numpy as np
import torch

from regexp.networks.kernels.code import TYPES, Code, Index, Whole

# A tensor, or a vector.
Values = Any
# From here on, tanh rounds to 1 in float32.
TANH_END = 8.5


class Vector:
    """Arithmetic acts on each lane. A comparison gives a condition, for `where` and `if_true`."""

    def __init__(self, code: Code, register: str) -> None:
        self.code, self.register = code, register

    def __str__(self) -> str:
        return f"{self.code.vector} {self.register}"

    def _like(self, other: Vector | float) -> Vector:
        return other if isinstance(other, Vector) else constant(self.code, other)

    def _new(self, instruction: str) -> Vector:
        return Vector(self.code, self.code.pure(instruction))

    def _apply(self, operation: str, other: Vector | float) -> Vector:
        return self._new(f"{operation} {self}, {self._like(other).register}")

    def _reflect(self, operation: str, other: float) -> Vector:
        return self._like(other)._apply(operation, self)

    def _call(self, intrinsic: str) -> Vector:
        kind = f"v{self.code.lanes}f{8 * self.code.dtype.itemsize}"
        return self._new(f"call {self.code.vector} @llvm.{intrinsic}.{kind}({self})")

    # `contract` lets a product and a sum become one instruction.
    __add__ = __radd__ = partialmethod(_apply, "fadd contract")
    __mul__ = __rmul__ = partialmethod(_apply, "fmul contract")
    __sub__ = partialmethod(_apply, "fsub contract")
    __rsub__ = partialmethod(_reflect, "fsub contract")
    __truediv__ = partialmethod(_apply, "fdiv")
    __rtruediv__ = partialmethod(_reflect, "fdiv")
    __lt__ = partialmethod(_apply, "fcmp olt")
    __le__ = partialmethod(_apply, "fcmp ole")
    __gt__ = partialmethod(_apply, "fcmp ogt")
    __ge__ = partialmethod(_apply, "fcmp oge")
    sqrt = partialmethod(_call, "sqrt")
    abs = partialmethod(_call, "fabs")

    def __neg__(self) -> Vector:
        return self._new(f"fneg {self}")

    def _combine(self, operation: str, other: Vector | str) -> Vector:
        operand = other.register if isinstance(other, Vector) else other
        return self._new(f"{operation} <{self.code.lanes} x i1> {self.register}, {operand}")

    __and__ = partialmethod(_combine, "and")
    __or__ = partialmethod(_combine, "or")
    __invert__ = partialmethod(_combine, "xor", "splat (i1 true)")

    def if_true(self) -> Iterator[Whole]:
        """A loop that runs once if this condition holds in the first lane, and else not at all."""
        holds = self.code.pure(f"extractelement <{self.code.lanes} x i1> {self.register}, i32 0")
        return self.code.loop(Index(self.code, self.code.pure(f"zext i1 {holds} to i64")))

    def __bool__(self) -> bool:
        raise TypeError("a vector has no value until its kernel runs")

    def where(self, condition: Vector, other: Vector | float) -> Vector:
        test = f"<{self.code.lanes} x i1> {condition.register}"
        return self._new(f"select {test}, {self}, {self._like(other)}")

    def clamp(self, min: Vector | float | None = None, max: Values = None) -> Vector:
        """NaN stays NaN."""
        value = self if min is None else self._like(min).where(self < min, self)
        return value if max is None else self._like(max).where(value > max, value)

    def sign(self) -> Vector:
        return self._like(1).where(self > 0, self._like(-1).where(self < 0, 0))

    def shuffle(self, other: Vector, lanes: Iterable[int]) -> Vector:
        """The named lanes of the two vectors, laid end to end."""
        return self._new(f"shufflevector {self}, {other}, {_lanes(lanes)}")

    def _on_bits(self, operation: str, operand: int) -> Vector:
        word = f"i{8 * self.code.dtype.itemsize}"
        words = f"<{self.code.lanes} x {word}>"
        bits = self.code.pure(f"bitcast {self} to {words}")
        bits = self.code.pure(f"{operation} {words} {bits}, splat ({word} {operand})")
        return self._new(f"bitcast {words} {bits} to {self.code.vector}")

    @property
    def _format(self) -> np.finfo:
        return np.finfo(np.float32 if self.code.dtype == torch.float32 else np.float64)

    def _exp_as_ratio(self) -> tuple[Vector, Vector]:
        """eˣ = 2ⁿ·eʳ with |r| ≤ ½ ln 2, and eʳ = (even + odd)/(even − odd), Padé's approximant."""
        digits, bias = self._format.nmant, self._format.maxexp - 1
        x = self.clamp(-0.68 * bias, 0.68 * bias)
        # Adding this leaves no digits after the point, and the exponent of 2ⁿ in the last bits.
        rounder = 1.5 * 2**digits + bias
        rounded = x * math.log2(math.e) + rounder
        r = x - (rounded - rounder) * math.log(2)
        order = 3 if self.code.dtype == torch.float32 else 6
        terms = [math.comb(order, k) / math.perm(2 * order, k) for k in range(order + 1)]
        even, odd = _polynomial(r * r, terms[::2]), r * _polynomial(r * r, terms[1::2])
        return rounded._on_bits("shl", digits) * (even + odd), even - odd

    def exp(self) -> Vector:
        above, below = self._exp_as_ratio()
        return above / below

    def sigmoid(self) -> Vector:
        above, below = self._exp_as_ratio()
        return above / (above + below)

    def tanh(self) -> Vector:
        if self.code.dtype == torch.float32:
            x, (odd, even) = self.clamp(-TANH_END, TANH_END), _tanh_terms()
            return x * _polynomial(x * x, odd) / _polynomial(x * x, even)
        above, below = (self + self)._exp_as_ratio()
        return (above - below) / (above + below)

    def log(self) -> Vector:
        """For x ≥ 1: x = 2ⁿ·m with m from 1 to 2, and ln(m/√2) = 2 artanh s, by its series."""
        digits, bias = self._format.nmant, self._format.maxexp - 1
        exponent = self._on_bits("lshr", digits)._on_bits("or", (bias + digits) << digits)
        m = self._on_bits("and", 2**digits - 1)._on_bits("or", bias << digits)
        s = (m - math.sqrt(2)) / (m + math.sqrt(2))
        series = _polynomial(s * s, [2 / (2 * k + 1) for k in range(digits // 5 + 1)])
        return (exponent - (2**digits + bias) + 0.5) * math.log(2) + s * series

    def erf(self) -> Vector:
        x = self.abs().clamp(max=6)
        terms = _erfc_terms(8 if self.code.dtype == torch.float32 else 20)
        size = 1 - (-x * x).exp() * _polynomial(9 / (x + 3) - 2, terms)
        return (-size).where(self < 0, size)


@cache
def _tanh_terms() -> tuple[list[float], list[float]]:
    """tanh x ≈ x·P(x²)/Q(x²), of degree 4, through nine points placed so that it errs by 5e-8."""
    x = TANH_END * np.sin(np.pi / 2 * np.linspace(0.02, 0.9, 9) ** 1.4)
    powers, ratios = np.vander(x * x, 5, increasing=True), np.tanh(x) / x
    terms = np.linalg.solve(np.hstack([powers, -ratios[:, None] * powers[:, 1:]]), ratios).tolist()
    return terms[:5], [1, *terms[5:]]


@cache
def _erfc_terms(degree: int) -> list[float]:
    """exp(x²)·erfc(x) as a polynomial in t = 9/(x + 3) − 2, within ±1 for x from 0 to 6."""
    scaled: Callable[..., Any] = np.vectorize(lambda x: math.exp(x * x) * math.erfc(x))
    chebyshev = np.polynomial.chebyshev
    fitted = chebyshev.chebinterpolate(lambda t: scaled(9 / (t + 2) - 3), degree)
    return chebyshev.cheb2poly(fitted).tolist()


def _polynomial(x: Vector, terms: list[float]) -> Vector:
    total = constant(x.code, terms[-1])
    for term in reversed(terms[:-1]):
        total = total * x + term
    return total


def _lanes(lanes: Iterable[int]) -> str:
    listed = [f"i32 {lane}" for lane in lanes]
    return f"<{len(listed)} x i32> <{', '.join(listed)}>"


def constant(code: Code, value: float) -> Vector:
    rounded = float(np.float32(value)) if code.dtype == torch.float32 else value
    return Vector(code, f"splat ({code.scalar} 0x{struct.pack('>d', rounded).hex()})")


def _spread(code: Code, scalar: str, register: str) -> str:
    vector = f"<{code.lanes} x {scalar}>"
    one = code.pure(f"insertelement {vector} poison, {scalar} {register}, i32 0")
    everywhere = f"<{code.lanes} x i32> zeroinitializer"
    return code.pure(f"shufflevector {vector} {one}, {vector} poison, {everywhere}")


def first_lanes(code: Code, count: Whole) -> Vector:
    """A condition that holds in the first `count` lanes."""
    limit = _spread(code, "i32", code.pure(f"trunc i64 {count} to i32"))
    return Vector(code, code.pure(f"icmp slt {_lanes(range(code.lanes))}, {limit}"))


class Pointer:
    """An address among numbers of `dtype`, by default the kernel's own. Nothing checks bounds."""

    def __init__(self, code: Code, register: str, dtype: torch.dtype | None = None) -> None:
        self.code, self.register, self.dtype = code, register, dtype or code.dtype

    def __add__(self, offset: Whole) -> Pointer:
        parts = [offset] if isinstance(offset, int) else [offset.register, offset.constant]
        address = self.register
        for part in filter(None, parts):
            address = self.code.pure(
                f"getelementptr {TYPES[self.dtype]}, ptr {address}, i64 {part}"
            )
        return Pointer(self.code, address, self.dtype)

    def _load(self, kind: str, fixed: bool = False) -> str:
        """What is `fixed` is never changed by the kernel, and so is read once."""
        load = f"load {kind}, ptr {self.register}, align {self.dtype.itemsize}"
        return self.code.pure(f"{load}, !invariant.load !{{}}") if fixed else self.code.emit(load)

    def whole(self, fixed: bool = False) -> Index:
        return Index(self.code, self._load("i64", fixed))

    def spread(self, fixed: bool = False) -> Vector:
        """This one number in every lane."""
        register = self._load(self.code.scalar, fixed)
        return Vector(self.code, _spread(self.code, self.code.scalar, register))

    def load(self, count: int = 0) -> Vector:
        """A whole vector, or `count` numbers and then zeros."""
        code = self.code
        if count in (0, code.lanes):
            return Vector(code, self._load(code.vector))
        short = f"<{count} x {code.scalar}>"
        lanes = _lanes(min(lane, count) for lane in range(code.lanes))
        widen = f"shufflevector {short} {self._load(short)}, {short} zeroinitializer, {lanes}"
        return Vector(code, code.pure(widen))

    def store_(self, value: Vector, count: int = 0) -> None:
        stored = str(value)
        if count not in (0, self.code.lanes):
            stored = f"<{count} x {self.code.scalar}> {value.shuffle(value, range(count)).register}"
        self.code.lines.append(f"store {stored}, ptr {self.register}, align {self.dtype.itemsize}")

    def add_(self, value: Vector) -> None:
        self.store_(self.load() + value)

    def clear_(self) -> None:
        self.code.lines.append(f"store {TYPES[self.dtype]} zeroinitializer, ptr {self.register}")

    def add_total_(self, value: Vector) -> None:
        """Add the sum of the lanes to the float64 here."""
        code, doubles = self.code, f"<{self.code.lanes} x double>"
        wide = value.register
        if code.dtype == torch.float32:
            wide = code.pure(f"fpext {value} to {doubles}")
        reduce = f"@llvm.vector.reduce.fadd.v{code.lanes}f64"
        operands = f"double {self._load('double')}, {doubles} {wide}"
        total = code.emit(f"call reassoc double {reduce}({operands})")
        code.lines.append(f"store double {total}, ptr {self.register}")


def tensor(code: Code, name: str, dtype: torch.dtype | None = None) -> Pointer:
    """The start of the tensor that is given to the kernel as `name`."""
    return Pointer(code, code.argument(name, dtype or code.dtype), dtype)


class Variable(Pointer):
    """A vector that changes as a loop runs."""

    def __init__(self, start: Vector) -> None:
        super().__init__(start.code, start.code.variable(start.code.vector))
        self.store_(start)
