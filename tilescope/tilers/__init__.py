"""The two tilers that CANN's Ascend 950 operators share: elementwise and broadcast."""

from dataclasses import dataclass

WORKSPACE_BYTES = 16 * 2**20  # reserved by most of these operators, and never touched


@dataclass(frozen=True)
class Graph:
    """All that a tiler needs to know of an operator's arithmetic, for one dtype."""

    buffers: int  # ping and pong of each input and of the output, plus the temporaries
    narrowest: int  # element sizes in bytes, over all the steps
    widest: int
