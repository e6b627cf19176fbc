"""Rows to log, and a stand-in for torch."""

import numpy as np

_rng = np.random.default_rng(7)
Y = _rng.integers(2, size=80)
P = 1 / (1 + np.exp(-(2 * Y - 1 + _rng.normal(size=80))))
Q = 1 / (1 + np.exp(-(3 * Y - 1.5 + _rng.normal(size=80))))
REGION = np.repeat(["north", "south"], 40)
X = _rng.normal(size=(80, 3))
TREES = np.array(["yew", "oak", "pine"])[(X + _rng.normal(size=(80, 3))).argmax(axis=1)]


def value(results, run, metric="roc_auc"):
    return results.run(run).metrics[metric].value


class Tensor:
    """Refuses to become an array wherever a torch tensor does."""

    def __init__(self, values, requires_grad=True, device="cuda", size=2):
        self._values, self._needs_grad, self._device, self._size = values, requires_grad, device, size

    def __len__(self):
        return len(self._values)

    def detach(self):
        return Tensor(self._values, False, self._device, self._size)

    def cpu(self):
        return Tensor(self._values, self._needs_grad, "cpu", self._size)

    def float(self):
        return Tensor(self._values, self._needs_grad, self._device, 4)

    def is_floating_point(self):
        return True

    def element_size(self):
        return self._size

    def numpy(self):
        if self._needs_grad or self._device != "cpu" or self._size == 2:
            raise TypeError("not a detached tensor on the CPU, of a type that NumPy has")
        return np.asarray(self._values)

    def __array__(self, *_, **__):
        return self.numpy()
