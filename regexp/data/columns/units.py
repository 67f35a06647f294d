"""What stands beside a number: a unit, a currency sign, or a flag such as "estimated"."""

import re
from collections import Counter

CURRENCY = "[$€£¥₹]"
# A footnote's sign, or the letters with which statistical offices qualify a value.
FLAG = re.compile(
    rf"{CURRENCY}?(?: ?[*#†‡]+| ?[(\[][a-zA-Z]{{1,2}}[)\]]| [b-finprsuz]{{1,3}}| [A-FPR])"
)
PREFIXES = {
    "n": 1e-9,
    "μ": 1e-6,
    "u": 1e-6,
    "m": 1e-3,
    "c": 1e-2,
    "d": 0.1,
    "": 1,
    "h": 100,
    "k": 1e3,
}
MULTIPLES = PREFIXES | {"M": 1e6, "G": 1e9}
OTHERS: dict[str, dict[str, float]] = {
    "g": {"t": 1e6, "lb": 453.59237, "lbs": 453.59237, "oz": 28.349523125},
    "m": {"in": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344},
    "s": {"sec": 1, "min": 60, "h": 3600, "hr": 3600, "hours": 3600, "days": 86_400},
    "m2": {"m2": 1, "cm2": 1e-4, "ha": 1e4, "km2": 1e6, "ft2": 0.09290304, "sqft": 0.09290304},
    "m/s": {"m/s": 1, "km/h": 1 / 3.6, "mph": 0.44704},
}
# Each unit's base unit, and its size in that.
SIZES = (
    {prefix + base: (base, size) for base in "gmlsVAN" for prefix, size in PREFIXES.items()}
    | {
        p + base: (base, size)
        for base in ("W", "Wh", "Hz", "Pa", "J")
        for p, size in MULTIPLES.items()
    }
    | {unit: (base, size) for base, units in OTHERS.items() for unit, size in units.items()}
)


def _size(unit: str) -> tuple[str, float]:
    """A unit that is not known is its own base, in any case and number."""
    unit = unit.strip()
    return SIZES.get(unit) or SIZES.get(unit.lower()) or (f"{unit.lower().removesuffix('s')}?", 1)


def ratio(unit: str, into: str) -> float | None:
    """How many of `into` make one `unit`; None where that is not certain.

    >>> ratio("g", "KG"), ratio(" year", "years"), ratio("$", "€"), ratio("ms", "m")
    (0.001, 1.0, None, None)
    """
    (base, size), (other_base, other_size) = _size(unit), _size(into)
    return size / other_size if base == other_base else None


def is_known(unit: str) -> bool:
    return _size(unit)[0] in SIZES or bool(re.match(f"{CURRENCY}|%|°", unit.strip()))


def usual_unit(counts: Counter[str]) -> str:
    """The unit of a column whose numbers have these, if any: "1st" and "2nd" are no measures."""
    top = max((unit for unit in counts if unit), key=counts.__getitem__, default="")
    if FLAG.fullmatch(top) and not is_known(top) and counts[top] < counts.total():
        return ""
    n_alike = sum(n for unit, n in counts.items() if unit and ratio(unit, top))
    n_unlike = sum(
        n for unit, n in counts.items() if unit and not (ratio(unit, top) or is_known(unit))
    )
    is_usual = n_alike >= max(counts.total() / 2, 9 * n_unlike) or re.fullmatch(CURRENCY, top)
    return top.strip() if is_usual else ""
