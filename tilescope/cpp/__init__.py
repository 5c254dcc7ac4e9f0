"""Ascend C++ operators, compiled against stand-in headers and run on the CPU."""
