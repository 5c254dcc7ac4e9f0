"""The two tilers that CANN's Ascend 950 operators share: elementwise and broadcast."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Graph:
    """All that a tiler needs to know of an operator's arithmetic, for one dtype."""

    buffers: int  # ping and pong of each input and of the output, plus the temporaries
    narrowest: int  # element sizes in bytes, over all the steps
    widest: int
