"""What a column or key that is no parameter may be: another name for one, a typo for one, or an aside."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from tilescope.base import words
from tilescope.formats import links
from tilescope.model.declaration import Operator
from tilescope.model.registry import is_built_in, python_operators

SHARED = ("op", "dtype", "inputs", "attrs", "cores", "ub_bytes", "soc")
CASE_KEYS = (*SHARED, "dtypes", "outputs", "values")
_OTHER_NAMES = {
    "id": "name case case_name testcase testcase_name layer layer_name 编号 序号 名称 用例 用例名 用例名称 层 层名",
    "op": "operator op_type op_name operator_name operator_type 算子 算子名 算子名称 算子类型",
    "dtype": "data_type datatype input_dtype 数据类型",
    "soc": "chip soc_version 芯片 芯片型号",
    "cores": "core_num core_count num_cores n_cores vector_cores 核数",
    "ub_bytes": "ub ub_size ub大小",
    "repeats": "count calls times launches 次数 调用次数",
    "format": "layout data_format input_format input_formats 格式 数据格式 排布",
    "output_shape": "output_shapes out_shape 输出形状 输出shape",
    # These stand for an operator's shapes in order, whatever it calls them.
    "shape_1": "shape shape1 input input1 input_1 input_shape x_shape x x1 形状 输入 输入形状 输入shape",
    "shape_2": "shape2 input2 input_2 other_shape x2 形状2 输入2",
}
_MEANINGS = {other: name for name, others in _OTHER_NAMES.items() for other in (name, *others.split())}
# These may mean something else, so they count only where no column has a surer name. They are spelled as by `_gist`.
_VAGUE_NAMES = {
    "id": "module modulename node nodename 层名称 网络层 模块 模块名 节点名",
    "op": "layertype type 层类型 类型",
    "dtype": "precision inputdatatype inputtype elementtype 精度 数据精度 输入类型 输入数据类型",
    "repeats": "repeat occurrence quantity qty numcall callcount 数量 个数 出现次数 重复次数 执行次数",
    "shape_1": "inputsize inputdim input1shape inputshape1 维度 尺寸 输入维度 输入尺寸 输入1 输入1shape 输入1形状",
    "output_shape": "output outputdim 输出 输出维度 输出尺寸",
    "shape_2": "input2shape inputshape2 输入2shape 输入2形状",
}
_OP_OR_DTYPE = ("type", "类型")  # the dtype, where another column names the operator
_DURATION = re.compile(
    r"(?:(?:avg|average|mean|measured|task|kernel|device)_|平均|实测)?(?:duration|time|latency|耗时|时间)_[uµμm]s"
    r"|measured_[uµμ]s"
)
SERIAL_NUMBERS = ("序号", "编号")  # ids for want of a name, which says more
_FILLERS = frozenset(["nchw", "nhwc", "ncl", "nlc", "bchw", "n", "b", "c", "h", "w", "tensor", "张量"])


def _gist(column: str) -> str:
    """`Input shapes (NCHW)` is `inputshape`."""
    return "".join(word.removesuffix("s") for word in column.split("_") if word not in _FILLERS)


# A column `time` is a duration, not the singular of `times`.
_GUESSES = {_gist(other): name for other, name in _MEANINGS.items() if other != "times"} | {
    other: name for name, others in _VAGUE_NAMES.items() for other in others.split()
}


def meaning(column: str) -> str:
    return "duration" if _DURATION.fullmatch(column) else _MEANINGS.get(column, column)


def microseconds_in(column: str) -> int:
    """The unit of a column of durations."""
    return 1000 if column.endswith("_ms") else 1


def is_other_name(column: str) -> bool:
    return column in _MEANINGS


def meanings(header: Iterable[str]) -> dict[str, str]:
    """Of each column. What no column is surely named for goes to the first that seems to mean it."""
    found = {column: meaning(column) for column in header}
    taken = {meant for column, meant in found.items() if column not in SERIAL_NUMBERS}
    for column in found:
        if not is_other_name(column) and (guess := _guess(column)) and guess not in taken:
            found[column] = guess
            taken.add(guess)
    if "dtype" not in taken and (spare := [one for one in found if _gist(one) in _OP_OR_DTYPE and found[one] == one]):
        found[spare[0]] = "dtype"
    return found


def _guess(column: str) -> str | None:
    first, _, rest = column.partition("_")
    if (said_twice := _GUESSES.get(_gist(first))) and said_twice == _GUESSES.get(_gist(rest)):  # 数据类型 (dtype)
        return said_twice
    guess = _GUESSES.get(_gist(column))
    return None if guess in links.PLATFORM else guess  # a `core` column need not be a budget


def own_parameters(operator: Operator) -> dict[str, str]:
    """By the column that each would have. A column y is an aside, unless the operator declares its outputs."""
    own = [name for name in links.parameter_names(operator) if name not in SHARED and (operator.outputs or name != "y")]
    return {column_name(name) if ":" in name else name.lower(): name.lower() for name in own}


@cache
def usual_parameters() -> frozenset[str]:
    """Those of every case and of the built-in operators. A row that fills one in vain has made a mistake."""
    built_in = filter(is_built_in, python_operators())
    return frozenset({*SHARED, "edit"}.union(*map(own_parameters, built_in)))


def column_name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.lower()))


def misspelling_of(name: str, wanted: Iterable[str]) -> str | None:
    """`dtpye` is a typo for `dtype`. `score` is none for `cores`: people seldom miss the first letter."""
    alike = [one for one in wanted if one[0] == name[:1]]
    return next(iter(difflib.get_close_matches(name[:60], alike, n=1, cutoff=0.79)), None)


def of_a_plain_sheet(header: Sequence[str], own: Collection[str]) -> dict[str, str]:
    """The columns beside a tool's `own` that would shape a case or count it in a plain sheet, with their meanings."""
    distinctive = {*usual_parameters(), "shape_1", "shape_2", "repeats"} - {"op", "attrs", "format"}
    return {name: meant for name, meant in meanings(header).items() if meant in distinctive and name not in own}


def ignoring(names: Sequence[str]) -> str | None:
    return f"Ignored: {words.listed(map(words.quoted, names))}." if names else None
