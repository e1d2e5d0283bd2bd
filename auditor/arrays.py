"""Short names for the array types in use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]
