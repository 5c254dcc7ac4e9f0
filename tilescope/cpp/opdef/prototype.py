"""What an OpDef declared, and the tensors, attributes and dtype combinations that Tilescope makes of it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from tilescope.base import limits, words
from tilescope.base.chips import find_chip
from tilescope.base.errors import Lacking, OperatorError
from tilescope.base.families import CHIP_OF_SOC
from tilescope.base.lazy import lazy
from tilescope.cpp.opdef.codes import DTYPES

COMPUTED_SHAPES = "computed_shapes"  # an output that Tilescope adds: see Prototype.computed_shapes
_PLAIN_FORMATS = ("ND", "NCHW", "NHWC", "NCDHW", "NDHWC", "NCL", "HWCN")


@dataclass(frozen=True)
class Parameter:
    """An input or an output, as driver/op_def.cpp describes it."""

    name: str
    comment: str
    optional: bool
    is_list: bool
    types: list[str]
    formats: list[str]
    any_type: bool
    any_format: bool
    values_read: bool
    scalar: bool
    shape_computed: bool  # the output is only as long as the kernel says
    type_of: str
    format_of: str
    shape_of: str
    first_values: list[float]

    @property
    def members(self) -> list[str]:
        """The names of its tensors: a list x has x0, x1 and so on."""
        joint = "_" if self.name[-1].isdigit() else ""
        return [f"{self.name}{joint}{n}" for n in range(limits.LIST_TENSORS)] if self.is_list else [self.name]


class Attribute(NamedTuple):
    name: str
    comment: str
    kind: str  # the OpDef's word, such as ListInt
    required: bool
    default: Any


class Column(NamedTuple):
    """One legal combination, by the names of parameters."""

    dtypes: dict[str, str]
    formats: dict[str, str]


class Prototype:
    def __init__(self, described: Mapping[str, Any], tested_formats: Collection[str] = ()) -> None:
        """`tested_formats` are those that the host's code tells apart."""
        self._tested_formats = tested_formats
        self.op_type: str = described["name"]
        self._configs = described["configs"]
        first: Mapping[str, Any] = next(iter(self._configs), {})  # some declare their tensors only for a chip
        inputs, outputs = (described[side] or first.get(side, []) for side in ("inputs", "outputs"))
        self.inputs = [
            Parameter(**item | {"values_read": item["values_read"] or index in described["value_inputs"]})
            for index, item in enumerate(inputs)
        ]
        self.outputs = [Parameter(**item) for item in outputs]
        self.updates_inputs = not self.outputs  # they then stand as its outputs, which the kernel is not passed
        if self.updates_inputs:
            self.outputs = [
                replace(item, shape_of=item.name) for item in self.inputs if not (item.optional or item.values_read)
            ]
        if not self.outputs:
            raise OperatorError(f"The OpDef of {self.op_type} declares no output, and no input to update.")
        self.attrs = [Attribute(**item) for item in described["attrs"]]

    @property
    def parameters(self) -> list[Parameter]:
        return [*self.inputs, *self.outputs]

    @property
    def computed_shapes(self) -> int:
        """For these outputs the kernel has one more argument, to which it writes a rank and 8 sizes each."""
        return sum(item.shape_computed for item in self.outputs)

    @property
    def chips(self) -> list[str]:
        """A preset for each AddConfig that names a chip which Tilescope knows."""
        return [chip for config in self._configs if (chip := CHIP_OF_SOC.get(config["soc"].lower()))]

    @lazy
    def columns(self) -> list[Column]:
        """Those of each chip in turn, but for the ones with a dtype that Tilescope lacks."""
        every = [column for config in self._configs or [{}] for column in _columns(self._parameters_on(config))]
        usable = {
            repr(column): Column({name: DTYPES[dtype].name for name, dtype in column.dtypes.items()}, column.formats)
            for column in every
            if all(dtype in DTYPES for dtype in column.dtypes.values())
        }
        if not usable:
            lacked = sorted({dtype for column in every for dtype in column.dtypes.values() if dtype not in DTYPES})
            raise Lacking(f"{words.listed(lacked)}, and each combination in the OpDef has one of them")
        return list(usable.values())

    def columns_on(self, family: str) -> list[Column]:
        """All of them, on a chip that the OpDef does not name."""
        configs = [
            one
            for one in self._configs
            if (chip := CHIP_OF_SOC.get(one["soc"].lower())) and find_chip(chip).family == family
        ]
        own = [column for config in configs for column in _columns(self._parameters_on(config))]
        dtypes = [{name: DTYPES[dtype].name for name, dtype in one.dtypes.items() if dtype in DTYPES} for one in own]
        return [column for column in self.columns if column.dtypes in dtypes] or self.columns

    def _parameters_on(self, config: Mapping[str, Any]) -> list[Parameter]:
        anew = {item["name"]: Parameter(**item) for side in ("inputs", "outputs") for item in config.get(side, ())}
        return [own if (own := anew.get(item.name)) and own.types else item for item in self.parameters]

    @lazy
    def formats(self) -> list[str]:
        """Those of the first tensor that a case can choose from, ND first. Declaring only ND admits any plain one."""
        declared = {column.formats[self.parameters[0].name] for column in self.columns}
        declared |= set(self._tested_formats if declared == {"ND"} else ())
        return [name for name in _PLAIN_FORMATS if name in declared]

    def column_for(self, dtypes: Mapping[str, str], wanted_format: str | None, alike: Collection[str] = ()) -> Column:
        """A format that is not declared goes to the first tensor, and to those in `alike` that are ND too."""
        first, wanted_format = self.parameters[0].name, wanted_format or next(iter(self.formats), "ND")
        fitting = [column for column in self.columns if dtypes.items() <= column.dtypes.items()]
        column = min(fitting, key=lambda column: column.formats[first] != wanted_format)
        if any(other.formats[first] != "ND" for other in self.columns):
            return column
        given = {name: wanted_format for name in (first, *alike) if column.formats[name] == "ND"}
        return Column(column.dtypes, column.formats | given)


def _columns(parameters: Sequence[Parameter]) -> Iterator[Column]:
    """Position i of every DataType and Format list is one column, and a DataTypeList goes with all of them."""
    lists = [item.types for item in parameters if not item.any_type]
    lists += [item.formats for item in parameters if not item.any_format]
    free = {item.name: item.types for item in parameters if item.any_type and item.types}
    for position in range(max([1, *map(len, lists)])):
        for chosen in product(*free.values()):
            dtypes, formats = dict(zip(free, chosen, strict=True)), dict[str, str]()
            for item in parameters:
                dtypes.setdefault(item.name, dtypes.get(item.type_of) or _at(item.types, position, "DT_FLOAT"))
                own = _at(item.formats, 0 if item.any_format else position, "ND")
                formats.setdefault(item.name, formats.get(item.format_of, own))
            yield Column(dtypes, formats)


def _at(items: Sequence[str], position: int, otherwise: str) -> str:
    return items[min(position, len(items) - 1)] if items else otherwise
