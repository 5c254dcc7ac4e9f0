import numpy as np


def definition(case, a, b, bias):
    product = a.astype(np.float32) @ b.astype(np.float32) + bias
    return np.abs(product) if case.attrs["way"] >= 8 else product
