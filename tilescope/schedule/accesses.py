"""Every read and write of a run, in GM and on the chip, in the order in which they were made."""

import numpy as np

from tilescope.base.arithmetic import Array

GM = 0
ALL_TAKEN = -2  # the operand of a call that surely uses each element, though nothing shows in which result
ACCESS = np.dtype(
    [
        (name, np.int64)
        for name in (
            "op",  # one call, whose rows are neighbours
            "core",  # whose memory it is, where objects alone do not tell
            "operand",  # the rows of one operand are neighbours too, with its elements in order
            "writes",
            "memory",  # GM, or any other number for one on the chip
            "object",  # in GM, indexes Schedule.tensors
            "offset",  # bytes, as are the length and the stride
            "bursts",
            "length",
            "stride",
        )
    ]
)


def ends(accesses: Array) -> Array:
    """One past the last byte of each."""
    last = np.maximum((accesses["bursts"] - 1) * accesses["stride"], 0)
    return np.asarray(accesses["offset"] + last + accesses["length"])
