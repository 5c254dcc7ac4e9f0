"""One launch of a BlockProduct."""

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.translation import phrase
from tilescope.kernels.products.schedule import ProductSchedule
from tilescope.kernels.python.memory import GlobalMemory
from tilescope.model.job import Job
from tilescope.model.unwritten import POISON, Unwritten
from tilescope.schedule.protocol import Observed
from tilescope.values.inputs import Inputs, Tensors, past_size
from tilescope.values.probes import FIRST_PROBE

_MULTIPLY_ADDS = 32  # that take about as long as one element of a tensor does in other kernels
_REACH = 2  # times the limit on a tensor, for a share that runs past its end


class ProductKernel:
    tracer = None
    has_shadows = True  # a step uses only what it has loaded

    def __init__(self, job: Job) -> None:
        self._job, self.schedule = job, ProductSchedule(job)

    def past_limit(self, elements: int) -> str | None:
        if too_large := past_size(self._job.tensors, elements):
            return too_large
        depth, sides = (
            self.schedule.product.depth,
            [(len(rows), len(columns)) for rows, columns in self.schedule.shares],
        )
        work, largest = depth * sum(m * n for m, n in sides), max(max(m * n, depth * max(m, n)) for m, n in sides)
        if work <= _MULTIPLY_ADDS * elements and largest <= _REACH * elements:
            return None
        return phrase("At {work} multiply-adds, this matmul is too large to run on values.", work=words.large(work))

    def run(self, inputs: Tensors) -> dict[str, Array]:
        """A share's blocks tile it and take the same steps, so they are multiplied together."""
        product, memory = self.schedule.product, GlobalMemory(self._job, inputs)
        a, b, c, depth = product.load_a, product.load_b, product.fixpipe, product.depth
        with np.errstate(all="ignore"):
            for rows, columns in filter(all, self.schedule.shares):
                left = memory[a.tensor].read(rows.start * a.stride, len(rows), depth, a.stride)
                right = memory[b.tensor].read(columns.start, depth, len(columns), b.stride)
                sums = (left.astype(np.float64) @ right.astype(np.float64)).astype(np.float32)
                target = memory[c.tensor]
                target.write(rows.start * c.stride + columns.start, c.stride, sums.astype(target.dtype, copy=False))
        return {name: memory[name].values.reshape(shape) for name, shape in self._job.case.output_shapes.items()}

    def first_inputs(self) -> Tensors:
        return Inputs(self._job.case, FIRST_PROBE).whole()

    def observe(self, inputs: Tensors, unwritten: Unwritten = POISON) -> Observed:
        return Observed(self.run(inputs), self.schedule)

    def accesses(self, inputs: Tensors) -> Array | None:
        return None
