"""Names that copies of the built-in operators of version 1.0 import from here."""

from tilescope.base import dtypes
from tilescope.base.dtypes import dtype_name, is_float, numpy_dtype

ITEMSIZE = {name: dtypes.ITEMSIZE[name] for name in dtypes.USUAL}

__all__ = ["ITEMSIZE", "dtype_name", "is_float", "numpy_dtype"]
