"""The sweep operator (Goodnight 1979), which moves one term into or out of a least-squares fit."""

import numpy as np

from glasswood.jit import step


@step
def sweep(matrix: np.ndarray, term: int, is_in: bool) -> None:
    """`matrix` holds the terms' products with each other, and in a last column with the response.

    That column comes to hold weights for the terms that are in, and residual products for the rest.
    """
    sign = -1.0 if is_in else 1.0
    own = matrix[term]
    inverse = 1 / matrix[term, term]
    for index in range(len(matrix)):
        if index != term:
            other = matrix[index]
            factor = matrix[index, term] * inverse
            for column in range(len(own)):
                other[column] -= factor * own[column]
            other[term] = sign * factor
    for column in range(len(own)):
        own[column] *= sign * inverse
    own[term] = -inverse
