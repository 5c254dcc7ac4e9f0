"""Names that copies of the built-in operators of version 1.0 import from here."""

from tilescope.base.dtypes import ITEMSIZE, dtype_name, is_float, numpy_dtype

__all__ = ["ITEMSIZE", "dtype_name", "is_float", "numpy_dtype"]
