"""Names for the array types used throughout."""

from typing import Any

from numpy.typing import NDArray

# NumPy and OpenCV promote dtypes freely, so these say what an array holds, not its exact dtype.
Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[Any]
Grey = NDArray[Any]  # (height, width) uint8, 0 = black
Colour = NDArray[Any]  # (height, width, 3) uint8, red first
