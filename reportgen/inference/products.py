"""Sums of centred influence values that add across batches.

Each batch centres on its own mean, and adding moves both sides to their common mean, as Chan, Golub and
LeVeque do for a variance. Uncentred sums would lose a small variance in the rounding of a large mean.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, dot


@dataclass(frozen=True, eq=False)
class Centre:
    weight: float  # of the rows summed
    means: Floats  # each model's mean influence value over them

    def __add__(self, other: "Centre") -> "Centre":
        weight = self.weight + other.weight
        return Centre(weight, self.means + (other.means - self.means) * (other.weight / weight))


@dataclass(frozen=True, eq=False)
class Products:
    """Over units that each lie within one batch."""

    centre: Centre
    products: Floats  # Σ of one model's centred value times another's
    with_sizes: Floats  # Σ of a model's centred value times the unit's size
    size_squares: float

    @classmethod
    def of(
        cls,
        centre: Centre,
        values: Sequence[Floats],
        sizes: Floats | None,
        entries: Iterable[tuple[int, int]],
    ) -> "Products":
        """`values` has each model's value for each unit. With no `sizes`, every unit is a row of weight 1."""
        products = np.zeros((len(values), len(values)))
        for i, j in entries:
            products[i, j] = products[j, i] = dot(values[i], values[j])
        if sizes is None:
            return cls(centre, products, np.zeros(len(values)), centre.weight)
        return cls(centre, products, np.array([dot(own, sizes) for own in values]), dot(sizes, sizes))

    def __add__(self, other: "Products") -> "Products":
        centre = self.centre + other.centre
        first, second = self._centred_on(centre), other._centred_on(centre)
        return Products(
            centre,
            first.products + second.products,
            first.with_sizes + second.with_sizes,
            first.size_squares + second.size_squares,
        )

    def _centred_on(self, centre: Centre) -> "Products":
        shift = self.centre.means - centre.means  # each unit's value grows by this times the unit's size
        mixed = np.outer(shift, self.with_sizes)
        products = self.products + mixed + mixed.T + self.size_squares * np.outer(shift, shift)
        return Products(centre, products, self.with_sizes + self.size_squares * shift, self.size_squares)


@dataclass(frozen=True, eq=False)
class Projections:
    """On a timeline's cosines. Every batch adds to each, so their products are only taken at the end."""

    centre: Centre
    values: Floats  # by model and cosine
    sizes: Floats  # of the rows' weights, by cosine

    def __add__(self, other: "Projections") -> "Projections":
        centre = self.centre + other.centre
        return Projections(
            centre, self._centred_on(centre) + other._centred_on(centre), self.sizes + other.sizes
        )

    def _centred_on(self, centre: Centre) -> Floats:
        values: Floats = self.values + np.outer(self.centre.means - centre.means, self.sizes)
        return values

    @property
    def products(self) -> Floats:
        products: Floats = np.einsum("ic,jc->ij", self.values, self.values)
        return products
