"""Prints the coefficients and constants in framework/sdk/math and in the standard op Erfc.

It needs the package mpmath. Each polynomial minimises the largest relative error of the function
that it is a part of, by Remez's exchange algorithm on a dense grid.
"""

import itertools
from collections.abc import Callable
from typing import Any

import mpmath as mp

mp.mp.prec = 1400

Real = Any
Function = Callable[[Real], Real]
FLOAT, DOUBLE = 24, 53


def fit(
    target: Function, weight: Function, low: Real, high: Real, terms: int, below: int = 0
) -> list[Real]:
    """Returns the coefficients, from the constant up, that minimise weight * (poly - target).

    If `below` is not 0, the polynomial is divided by another of that degree, whose constant is 1
    and whose other coefficients end the list.
    """
    count = terms + below
    size = 60 * count
    xs = [low + (high - low) * (1 - mp.cospi(mp.mpf(i + 0.5) / size)) / 2 for i in range(size)]
    ys, ws, divisors = [target(x) for x in xs], [weight(x) for x in xs], [1] * size
    chosen = [(size - 1) * i // count for i in range(count + 1)]
    while True:
        rows = [
            [xs[i] ** k for k in range(terms)]
            + [-ys[i] * xs[i] ** (k + 1) for k in range(below)]
            + [(-1) ** n * divisors[i] / ws[i]]
            for n, i in enumerate(chosen)
        ]
        *coefficients, level = mp.lu_solve(rows, [ys[i] for i in chosen])
        upper, lower = coefficients[:terms][::-1], [*coefficients[terms:][::-1], 1]
        divisors = [mp.polyval(lower, x) for x in xs]
        errors = [ws[i] * (mp.polyval(upper, xs[i]) / divisors[i] - ys[i]) for i in range(size)]
        sizes = [abs(error) for error in errors]
        if max(sizes) < 1.001 * abs(level):
            print(f"  // The relative error is below 2^{float(mp.log(max(sizes), 2)):.1f}.")
            return list(coefficients)
        runs = itertools.groupby(range(size), [error > 0 for error in errors].__getitem__)
        chosen = [max(run, key=sizes.__getitem__) for _, run in runs]
        while len(chosen) > count + 1:
            chosen.pop(0 if sizes[chosen[0]] < sizes[chosen[-1]] else -1)


def literal(value: Real, bits: int) -> str:
    with mp.workprec(bits):
        digits, exponent = float(+value).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' if bits == FLOAT else ''}"


def show(name: str, bits: int, *problem: Any) -> None:
    print(f"{name}:")
    with mp.workprec(300):
        print(" ", ", ".join(literal(value, bits) for value in fit(*problem)))


def show_turns(bits: int, count: int) -> None:
    """Prints the digits of 1 / (2 pi) in the base 2^bits."""
    digits = (int(mp.ldexp(1 / (2 * mp.pi), bits * (i + 1))) % 2**bits for i in range(count))
    print(f"1 / (2 pi), {bits} bits at a time:\n ", ", ".join(f"{digit:#x}" for digit in digits))


def artanh_tail(z: Real, first: int) -> Real:
    """The series of 2 artanh(s) from the term in s^first on, over that power, where z = s^2."""
    return mp.fsum(2 * z**k / (first + 2 * k) for k in range(60))


def exp_tail(r: Real) -> Real:
    return (mp.expm1(r) - r) / r**2


def erf_over_x(z: Real) -> Real:
    return mp.erf(mp.sqrt(z)) / mp.sqrt(z)


def erfc_exponent(x: Real) -> Real:
    return mp.log(mp.erfc(x)) / x


def scaled_erfc(s: Real) -> Real:
    """(x + 2) e^(x^2) erfc x, where s = (x - 2) / (x + 2)."""
    x = 2 * (1 + s) / (1 - s)
    return (x + 2) * mp.exp(x * x) * mp.erfc(x)


def sin_tail(z: Real) -> Real:
    return (mp.sinc(mp.sqrt(z)) - 1) / z


def cos_tail(z: Real) -> Real:
    return (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2


def main() -> None:
    reach, z_reach = 1.001 * mp.ln2 / 2, 1.001 * (3 - 2 * mp.sqrt(2)) ** 2
    for bits, terms in (FLOAT, 5), (DOUBLE, 11):
        show("exp", bits, exp_tail, lambda r: abs(r * r / mp.expm1(r)), -reach, reach, terms)
    for bits, terms in (FLOAT, 3), (DOUBLE, 7):
        show("log", bits, lambda z: artanh_tail(z, 3), lambda z: z / 2, 0, z_reach, terms)
    show("pow", DOUBLE, lambda z: artanh_tail(z, 5), lambda z: z * z / 2, 0, z_reach, 8)
    show("erf", FLOAT, erf_over_x, lambda z: 1 / erf_over_x(z), 0, mp.mpf(3.93) ** 2, 6, 5)
    show("erf", DOUBLE, erfc_exponent, lambda x: x * mp.erfc(x) / mp.erf(x), 0, 6, 24)
    show("erfc", FLOAT, scaled_erfc, lambda s: 1 / scaled_erfc(s), -1, mp.mpf(0.7), 10)
    octant = 1.001 * (mp.pi / 4) ** 2
    for terms in 3, 6:  # Both types compute in double.
        show("sin", DOUBLE, sin_tail, lambda z: z, 0, octant, terms)
        show("cos", DOUBLE, cos_tail, lambda z: z * z, 0, octant, terms)
    show_turns(28, 7)
    show_turns(52, 23)


if __name__ == "__main__":
    main()
