import pytest

import tilescope
from tests.cpp_operators import case, load_probe

pytestmark = pytest.mark.cpp
KERNEL = """GET_TILING_DATA_WITH_STRUCT(Data, data, tiling);
TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 32); auto row = buffer.Get<float>();
GlobalTensor<float> in, out; in.SetGlobalBuffer((__gm__ float*)x); out.SetGlobalBuffer((__gm__ float*)y);
DataCopy(row, in, 8);
float most = -1e30F;
for (uint32_t i = 0; i < 8; ++i) { float value = row.GetValue(i); if (i < 5 && value > most) most = value; }
for (uint32_t i = 0; i < data.total; ++i) out.SetValue(i, most);"""


def test_a_scalar_read_of_padding_is_an_error_only_if_its_value_matters(tmp_path):
    load_probe(tmp_path, kernel=KERNEL)

    def severities(length):
        return [one.severity for one in tilescope.run(case([length])).findings if one.name == "uninitialised_read"]

    assert severities(8) == []
    assert severities(5) == ["warning"]
    assert severities(4) == ["error"]  # though NaN, the usual poison, loses every comparison
