import numpy as np
import pytest

import tilescope
from tests.cpp_operators import case, load_probe

pytestmark = pytest.mark.cpp
ODD_LANES_FIRST = """TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 1024); auto row = buffer.Get<float>();
GlobalTensor<float> in, out; in.SetGlobalBuffer((__gm__ float*)x); out.SetGlobalBuffer((__gm__ float*)y);
DataCopy(row, in, 128); DataCopy(row[128], in, 128); PipeBarrier<PIPE_ALL>();
uint64_t kept = 0; GatherMask(row, row[128], uint8_t(2), true, 128, {1, 0, 8, 0}, kept); PipeBarrier<PIPE_ALL>();
DataCopy(out, row, 128);"""


def test_a_counted_gather_mask_ignores_its_repeats_on_the_310p(tmp_path):
    load_probe(tmp_path, kernel=ODD_LANES_FIRST, soc="ascend310p")
    x = np.arange(128, dtype=np.float32)
    assert tilescope.run(case([128]), {"x": x}).output.tolist() == [*x[1::2], *x[64:]]
