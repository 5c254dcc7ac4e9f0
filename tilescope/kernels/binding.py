"""Gives a job to the kind of kernel that its operator has."""

from dataclasses import replace

from tilescope.base import limits
from tilescope.base.errors import TooLarge
from tilescope.kernels.nests.kernel import NestKernel
from tilescope.kernels.products.kernel import ProductKernel
from tilescope.kernels.products.program import CountedMatmul
from tilescope.kernels.recorded.kernel import RecordedKernel, Unlaunched
from tilescope.model.job import Job
from tilescope.schedule.protocol import Kernel


def bind(job: Job) -> Kernel:
    if max(tensor.size for tensor in job.tensors.values()) > limits.SCHEDULED_ELEMENTS:
        raise TooLarge("A tensor has more than 2^56 elements, so there is a plan but no picture of its kernel.")
    if job.block_dim > limits.BLOCKS:
        return RecordedKernel(replace(job, block_dim=1), Unlaunched(job.block_dim))
    operator = job.case.operator
    if isinstance(operator.kernel, CountedMatmul):
        return ProductKernel(job)
    return RecordedKernel(job, operator.kernel) if operator.is_recorded else NestKernel(job)
