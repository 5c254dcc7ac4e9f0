"""The interface between kernels and everything that reads them."""
