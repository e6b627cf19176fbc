"""D²: the share of a loss that a model saves over always stating each class's share of the rows."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr

from reportgen.metrics.metric import Family
from reportgen.metrics.quantity import Quantity


def entropy(shares: Quantity) -> Quantity:
    """−p ln p of each share. No row moves a share of 0."""
    present = np.where(shares.value > 0, shares.value, 1.0)
    return shares.chain(entr(shares.value), -np.log(present) - 1)


def declare_skill(family: Family, loss: str, name: str) -> Callable[..., object]:
    """For the formula of `d2_<loss>`, where `loss` is a key that the family has."""
    return family(
        f"d2_{loss}",
        f"D² of {name}",
        f"1 − {name} / that of always stating the class shares",
        "The share of the loss saved over knowing only how common each class is; 0 is no skill.",
        bounds=(None, 1.0),
        phrase=f"D² of {name}",
        tested_as=family.metric(loss),
        is_extra=True,
        sklearn=f"d2_{loss}_score",
    )
