"""Every read and write of a run."""

import numpy as np

_COLUMNS = ("op", "core", "operand", "writes", "memory", "object", "offset", "bursts", "length", "stride")
ACCESS = np.dtype([(name, np.int64) for name in _COLUMNS])
