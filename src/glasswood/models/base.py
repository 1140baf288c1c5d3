"""What every frozen form offers."""

from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import force_setattr

from glasswood.data.schema import Schema
from glasswood.jit import plain

Link = Literal["identity", "logit", "softmax"]
LEVELS_PER_UNIT_OF_SIZE = 5


class Part(Struct, frozen=True, eq=False, dict=True, tag=True, forbid_unknown_fields=True):
    """A piece of a frozen model. Class and field names are the model file's format."""

    ARRAYS: ClassVar[dict[str, tuple[Any, int]]] = {}
    """The dtype and the number of dimensions of each array field."""

    def __post_init__(self) -> None:
        for name, (dtype, n_dimensions) in self.ARRAYS.items():
            array = plain(getattr(self, name), dtype)
            require(array.ndim == n_dimensions, f"{name} has the wrong shape")
            force_setattr(self, name, array)


class Form(Part, frozen=True, eq=False):
    readable: ClassVar[bool] = False

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        """For encoded rows (a matrix row for each column): a row of class probabilities, or of one number, each."""
        raise NotImplementedError

    def check(self, schema: Schema, n_outputs: int) -> None:
        """Raise ValueError unless every index and shape is sound. Kernels check no bounds."""
        raise NotImplementedError

    @cached_property
    def size(self) -> int:
        """What a reader must read; for a black box, its nodes or stored numbers."""
        raise NotImplementedError

    @cached_property
    def columns(self) -> frozenset[int]:
        """The schema's columns that the form reads."""
        raise NotImplementedError


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_finite(*arrays: np.ndarray) -> None:
    require(all(np.isfinite(array).all() for array in arrays), "a stored number is not finite")


def require_width(width: int, link: Link, n_outputs: int) -> None:
    require((2 if link == "logit" else width) == n_outputs and (link != "logit" or width == 1), "wrong output count")


def set_size(n_levels: Any) -> Any:
    return -(-n_levels // LEVELS_PER_UNIT_OF_SIZE)


def apply_link(scores: np.ndarray, link: Link) -> np.ndarray:
    """A logit score is the log-odds of the second of two classes."""
    if link == "identity":
        return scores
    if link == "logit":
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(np.concatenate([scores, -scores], axis=1)))
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
