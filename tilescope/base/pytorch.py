"""Takes PyTorch's tensors where NumPy's arrays are wanted, without importing PyTorch."""

import sys
from typing import Any

from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import BadInput


def unwrapped(name: str, value: Any, field: str | None = None) -> Any:
    """An array over a tensor's own memory. Anything else is returned as it is."""
    if not ((torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor)):
        return value
    if value.device.type != "cpu":
        raise BadInput(f"{name} is on {value.device}. Give a tensor on the CPU.", field)
    tensor = value.detach()
    try:
        if tensor.dtype == torch.bfloat16:  # which NumPy takes only as its bits
            return tensor.view(torch.int16).numpy().view(numpy_dtype("bfloat16"))
        return tensor.numpy()
    except (TypeError, RuntimeError) as error:
        raise BadInput(f"{name} is no plain tensor of numbers: {str(error).rstrip('.')}.", field) from None
