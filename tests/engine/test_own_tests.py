"""A definition, a data script and a tolerance that the user already has."""

import json
import re
import shlex
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import tilescope
from tests.cpp_operators import change, probe, write
from tilescope.cli import main
from tilescope.engine.own_tests.named import NamedDefinition

FLOAT = ".ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT8}).Format({ge::FORMAT_ND, ge::FORMAT_ND});"
STUB = """static ge::graphStatus Infer(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0); return ge::GRAPH_SUCCESS; }"""
BODY = """*context->GetTilingData<Data>() = {(uint32_t)total,
    (uint32_t)context->GetInputShape(1)->GetStorageShape().GetShapeSize(),
    (uint32_t)*context->GetAttrs()->GetInt(0), *context->GetAttrs()->GetFloat(1)};
context->SetBlockDim(1);"""
KERNEL = """GET_TILING_DATA_WITH_STRUCT(Data, data, tiling); float sum = 0;
auto a = (__gm__ DTYPE_X*)x, b = (__gm__ DTYPE_X*)w, out = (__gm__ DTYPE_X*)y;
for (uint32_t i = 0; i < data.total; ++i) {
    DTYPE_X p = a[i], q = b[i % data.other];
    if (data.form == 0) out[i] = (p - q) * data.scale;
    if (data.form == 1) out[i] = p / q;
    if (data.form == 2) sum += p * q;
}
if (data.form == 2) out[0] = sum;"""
REFERENCE = """import numpy as np

def scaled(a, b, scale=1.0):
    return (a - b) * scale

def dot(a, b):
    return np.sum(a * b)

def rows_only(a, b):
    assert a.ndim == 3
    return a - b

def truncated(a, b):
    return np.trunc(a / b)

def floored(a, b):
    return np.sign(a) * np.sign(b) * (abs(a.astype(int)) // abs(b.astype(int)))

def off(a, b):
    y = a - b
    y.flat[0] += 1
    return y * 1.02

def calc_expect_func(x, w, y, scale):
    print(x)
    return [(x["value"] - w["value"]) * scale]

class Module:
    def __init__(self, scale):
        self.scale = scale

    def __call__(self, a, b):
        return (a - b) * self.scale
"""
SCRIPT = """import sys
import numpy as np

def make():
    scale = 3.0
    first = np.random.uniform(-4, 4, [7, 33]).astype(np.float32)
    second = np.random.uniform(2, 3, [33]).astype(np.float32)
    {writes}

if __name__ == "__main__":
    make()
"""
IN_ORDER = """first.tofile("./input/input_a.bin"); second.tofile("./input/input_x.bin")
    ((first - second) * scale).astype(np.float64).tofile("./output/golden.bin")"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"ref.py": REFERENCE, ".git": ""})
    return probe(
        tmp_path / "Probe",
        tiling="struct Data { uint32_t total, other, form; float scale; };",
        before=STUB,
        body=BODY,
        prototype=f"""Input("x"){FLOAT} Input("w"){FLOAT} Output("y"){FLOAT} SetInferShape(optiling::Infer);
            Attr("form").AttrType(OPTIONAL).Int(0); Attr("scale").AttrType(OPTIONAL).Float(1);""",
        parameters="GM_ADDR x, GM_ADDR w, GM_ADDR y",
        kernel=KERNEL,
    )


@pytest.fixture
def call(folder, capsys):
    def run(line, command="run"):
        status = main([command, "--ops", "Probe", *shlex.split(line)])
        return status, "".join(capsys.readouterr())

    return run


def script(writes, name="Case1/scripts/gen_data.py"):
    write(Path(), {name: SCRIPT.format(writes=writes)})
    return f"--data-script {name}"


@pytest.mark.cpp
class TestDefinition:
    @pytest.mark.parametrize("named", ["ref.py:scaled", "ref.py:Module", "ref.py:calc_expect_func"])
    def test_it_is_given_the_attributes_that_it_takes(self, call, named):
        status, said = call(f"probe 9,5 --attr scale=2.5 --definition {named}")
        assert status == 0 and "Verdict: no faults" in said

    def test_its_default_serves_for_a_required_attribute(self, folder, call):
        change(folder / "op_host/probe.cpp", "AttrType(OPTIONAL).Float(1)", "Float()")
        write(Path(), {"other.py": "def tripled(a, b, scale=3):\n    return (a - b) * scale"})
        assert call("9,5 --definition other.py:tripled")[0] == 0
        assert tilescope.plan("probe").tiling["scale"] == 3

    def test_the_one_operator_need_not_be_named_before_its_shapes(self, call):
        assert "x=[9,5] w=[1,5]" in call("9,5 [1,5]")[1]
        assert "1 case in 1 mode" in call("--shape x=9,5 --tries 1", "hunt")[1]

    def test_what_it_prints_stays_out_of_the_records(self, folder, capsys):
        assert main(["run", "--ops", "Probe", "--definition", "ref.py:calc_expect_func", "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["kernel"]["faults"] == []

    def test_a_library_s_function_judges_values(self, call):
        assert call("--definition numpy.subtract")[0] == 0
        status, said = call("--definition np.add")
        assert status == 1 and "error wrong_output" in said
        got, want, x, w = map(
            float, re.search(r"is (\S+), not (\S+)\. There x is (\S+) and w is (\S+)\.", said).groups()
        )
        assert (got, want) == pytest.approx((x - w, x + w), abs=1e-6)

    def test_it_gives_the_shapes_and_infer_shape_is_warned_of(self, call):
        status, said = call("probe 9,5 --attr form=2 --definition ref.py:dot")
        assert status == 0 and "warning wrong_inferred_shape: InferShape gives y the shape [9,5]" in said
        assert call("probe 9,5 --attr form=2 --shape y=4 --definition ref.py:dot")[0] == 2

    def test_it_says_which_cases_are_legal(self, call):
        status, said = call("probe 9,5 --definition ref.py:rows_only")
        assert status == 2 and "The definition refuses this case" in said and "ref.py, line 10" in said
        assert len(tilescope.plan("probe").case.inputs["x"]) == 3
        assert "error wrong_output" in call("probe 4,5 4,1 --definition numpy.subtract")[1]

    def test_a_huge_case_is_planned_without_running_it_on_that(self, folder):
        tilescope.load_operators(folder, definition=np.subtract)
        assert tilescope.plan({"op": "probe", "inputs": {"x": [2**20, 2**10]}}).case.output_shape == (2**20, 2**10)

    @pytest.mark.parametrize("named", ["ref.py:truncated", "ref.py:floored"])
    def test_made_up_divisors_are_not_zero(self, call, named):
        assert call(f"probe 1000 --dtype int8 --attr form=1 --definition {named}")[0] == 0
        run = tilescope.run({"op": "probe", "dtype": "int8", "inputs": {"x": [5000]}, "attrs": {"form": 1}})
        assert run.inputs["w"].all() and run.inputs["w"].min() < 0

    @pytest.mark.parametrize(
        "tolerance, status",
        [("", 1), ("--rtol 0.03", 1), ("--rtol 0.03 --bad-share 1%", 0), ("--rtol 0.015 --bad-share 1%", 1)],
    )
    def test_a_tolerance_is_as_contests_state_it(self, call, tolerance, status):
        assert call(f"probe 500 --definition ref.py:off {tolerance}")[0] == status

    @pytest.mark.parametrize(
        "flags, cause",
        [
            ("--definition numpy.nothing", "There is no definition"),
            ("--definition no_such_package.f", "cannot be imported"),
            ("--definition ref.py:gone", "It has scaled, dot"),
            ("--definition ref.py", "ref.py:golden. ref.py has scaled, dot"),
            ("--definition numpy.pi", "is no function"),
            ("--bad-share 2", "up to 1"),
            ("--data-script none.py", "There is no data script"),
        ],
    )
    def test_a_mistake_names_its_cause(self, call, flags, cause):
        status, said = call(flags)
        assert status == 2 and cause in said


@pytest.mark.cpp
class TestDataScript:
    def test_it_is_offered_and_run_only_when_named(self, call, tmp_path):
        script(f'open({str(tmp_path / "ran")!r}, "w"); {IN_ORDER}')
        status, said = call("")
        assert status == 0 and not (tmp_path / "ran").exists()
        offered = shlex.split(said.splitlines()[-1])
        assert offered[-2:] == ["--data-script", "Case1/scripts/gen_data.py"] and main(offered[1:]) == 0
        assert (tmp_path / "ran").exists() and not [*tmp_path.rglob("*.bin")]

    def test_another_operator_s_script_is_not_offered(self, call, tmp_path):
        (tmp_path / "Other/op_host").mkdir(parents=True)
        script("", "OtherCase1/scripts/gen_data.py"), script("", "ProbeCase2/scripts/gen_data.py")
        assert [line.split()[-1] for line in call("")[1].splitlines() if "--data-script" in line] == [
            "ProbeCase2/scripts/gen_data.py"
        ]

    @pytest.mark.parametrize(
        "writes",
        [
            IN_ORDER,
            'np.save("w", second); np.save("x", first); np.save("y", (first - second) * scale)',
            'open("../in_w.bin", "wb").write(second.tobytes()); first.tofile("in_x.bin"); print(1, file=open("m", "w"))'
            '; ((first - second) * scale).ravel().tofile("y_expect.bin")',
        ],
    )
    def test_it_gives_the_case_the_inputs_and_the_golden_values(self, call, writes):
        status, said = call(f"{script(writes)} --json")
        record = json.loads(said)
        assert record["case"]["inputs"] == {"x": [7, 33], "w": [33]} and record["case"]["attrs"]["scale"] == 3
        assert status == 0 and "unchecked" not in record["kernel"]

    def test_the_caller_beside_it_gives_the_order_and_the_attributes(self, call, tmp_path):
        caller = 'desc.form = 2; Read("../input/p.bin"); Read("../input/q.bin");'
        write(tmp_path, {"Case1/src/main.cpp": caller})
        writes = 'second.tofile("input/q.bin"); first.tofile("input/p.bin"); (first * second).sum().tofile("golden")'
        status, said = call(script(writes))
        assert status == 0 and "x=[7,33] w=[33] form=2 scale=3.0 y=[1]" in said

    def test_an_attribute_that_it_leaves_unsaid_is_asked_for(self, call):
        flag = script('first.tofile("x.bin"); second.tofile("w.bin"); (first / second).tofile("golden.bin")')
        status, said = call(flag)
        assert status == 3 and "--attr form=0" in said
        assert [call(f"{flag} --attr form={form}")[0] for form in (0, 1)] == [1, 0]
        assert call(f"{flag} --attr form=0 --tries 3", "hunt")[0] == 1

    @pytest.mark.parametrize(
        "writes, cause",
        [
            ("sys.argv[1]", "gen_data.py, line 8: the data script fails: IndexError"),
            ("pass", "writes no array"),
            ('first.tofile("x.bin")', "no values for the input w"),
            ('[first.tofile(f"{n}.bin") for n in "abc"]', "Name each file after its input"),
        ],
    )
    def test_a_script_that_does_not_serve_says_why(self, call, writes, cause):
        status, said = call(script(writes))
        assert status == 2 and cause in said


def test_the_options_need_one_operator_of_the_user_s(capsys):
    assert main(["run", "round", "8", "--definition", "numpy.rint"]) == 2
    assert "Add --ops" in capsys.readouterr().err


def test_an_operator_in_python_takes_a_definition_too(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["new", "mine"]) == 0 and main(["run", "--ops", "mine.py"]) == 0
    write(tmp_path, {"ref.py": "def zeros(x, *others):\n    return 0 * x\n"})
    assert main(["run", "--ops", "mine.py", "--definition", "ref.py:zeros"]) == 1


def test_a_function_that_wants_tensors_is_given_them(monkeypatch):
    class Tensor:
        def __init__(self, array):
            self.array, self.dtype = array, array.dtype

        detach = lambda self: self  # noqa: E731
        numpy = lambda self: self.array  # noqa: E731

    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(from_numpy=Tensor))
    case = tilescope.Case("round", inputs={"x": [2]}, attrs={"decimals": 1})
    named = NamedDefinition(lambda x, decimals: Tensor(x.array.round(decimals)), "f", case.operator)
    assert named(case, np.array([0.26, 1.0])).tolist() == [0.3, 1]


def test_data_may_be_tensors_of_pytorch():
    torch = pytest.importorskip("torch")
    x = torch.linspace(-9, 9, 35, dtype=torch.bfloat16, requires_grad=True).reshape(5, 7).T
    run = tilescope.run("round", {"x": x}, expect={"y": x.round()})
    assert (run.plan.case.dtype, run.plan.case.inputs["x"], run.faults) == ("bfloat16", (7, 5), [])
    with pytest.raises(tilescope.Rejected, match="no plain tensor"):
        tilescope.run("round", {"x": torch.ones(4).to_sparse()})


def test_with_no_shapes_it_is_the_first_case(capsys):
    first = next(iter(tilescope.operators()["prelu"].examples.values()))
    assert main(["plan", "prelu", "--dtype", "bf16", "--json"]) == 0
    case = json.loads(capsys.readouterr().out)["case"]
    assert (case["dtype"], case["inputs"]["x"]) == ("bfloat16", list(first["inputs"]["x"]))
    assert tilescope.run("round").faults == []


def test_arrays_give_shapes_and_dtypes(tmp_path, capsys):
    x = np.linspace(-3, 3, 12).reshape(3, 4)
    run = tilescope.run("minimum", {"x1": x.astype(np.float16), "x2": x[0].astype(np.float16)})
    assert (run.plan.case.dtype, run.plan.case.inputs) == ("float16", {"x1": (3, 4), "x2": (4,)})
    assert tilescope.run({"op": "round"}, {"x": x}).output.tolist() == x.round().tolist()  # float64 is converted
    np.save(tmp_path / "x.npy", x.astype(np.float16))
    assert main(["run", "round", "--data", f"x={tmp_path / 'x.npy'}"]) == 0
    assert "float16 x=[3,4]" in capsys.readouterr().out


@pytest.mark.cpp
def test_an_operator_with_no_output_is_judged_by_the_input_that_it_updates(tmp_path):
    kernel = "GET_TILING_DATA_WITH_STRUCT(Data, data, tiling);\n"
    kernel += "for (uint32_t i = 0; i < data.total; ++i) ((__gm__ float*)x)[i] += ((__gm__ float*)w)[i];"
    folder = probe(
        tmp_path, prototype=f'Input("x"){FLOAT} Input("w"){FLOAT}', parameters="GM_ADDR x, GM_ADDR w", kernel=kernel
    )
    data = {"x": np.float32([1, 2]), "w": np.float32([3, 4])}
    tilescope.load_operators(folder)
    assert tilescope.run("probe", data, expect={"x": [4, 6]}).report.verdict == "no faults"
    for definition, faults in ((np.add, []), (np.subtract, ["wrong_output"])):
        tilescope.load_operators(folder, definition=definition)
        assert tilescope.run("probe", data).faults == faults
