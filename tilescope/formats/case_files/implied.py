"""What a plain sheet says of a case indirectly: the layout that a heading names, and the shape of the output."""

import re
from collections.abc import Mapping
from contextlib import suppress

from tilescope.base import parse, words
from tilescope.base.arithmetic import Shape
from tilescope.base.errors import BadInput, Rejected
from tilescope.formats import links
from tilescope.model.case import Case
from tilescope.model.declaration import Operator
from tilescope.model.registry import is_built_in


def layout_in(heading: str) -> str:
    """NCHW for `input_shape_nchw` or `shape_n_c_h_w`, or nothing."""
    found = re.search(r"(?<![a-z])[nb]_?(c_?h_?w|h_?w_?c|c_?l|l_?c)(?![a-z])", heading)
    return f"N{found[1].replace('_', '').upper()}" if found else ""


def parameters(operator: Operator, given: Mapping[str, str], layout: str, output: str) -> dict[str, str]:
    """Those that follow from the layout and the output's shape, and that the row does not give itself."""
    implied = {attr.name.lower(): layout for attr in operator.attrs if layout and layout in (attr.choices or ())}
    if is_built_in(operator) and operator.name == "upsample_nearest":
        return _of_an_image(given, layout, output)
    stated = [links.parameter_of(item.name).lower() for item in operator.results[:1] if item.shape is None]
    if output:
        implied |= dict.fromkeys(["dims"] if is_built_in(operator) and operator.name == "fill" else stated, output)
    return {name: value for name, value in implied.items() if name not in given}


def _of_an_image(given: Mapping[str, str], layout: str, output: str) -> dict[str, str]:
    """The size may be written as the output's whole shape, whose unchanged axis then shows the layout too."""
    x, y = _shape(given.get("x", "")), _shape(given.get("output_size", output))
    layout = given.get("format", layout if len(layout) == len(x) else "").upper()
    if not layout and len(x) == len(y) == 4 and (x[1] == y[1]) != (x[3] == y[3]):
        layout = "NCHW" if x[1] == y[1] else "NHWC"
    size = y if len(y) != len(x) else y[2:] if layout.startswith("NC") else y[1:-1]
    implied = {"format": layout, "output_size": parse.as_text(size) if size else ""}
    return {name: value for name, value in implied.items() if value}


def notes(case: Case, given: Mapping[str, str], layout: str, output: str) -> list[str]:
    """Where the case may not be what the sheet meant."""
    said, label = [], case.operator.label
    if is_built_in(case.operator) and case.attrs.get("format") == "NHWC" and "format" not in given:
        said.append("x was taken to be NHWC; a column format, or a heading such as shape (NCHW), says otherwise.")
    if is_built_in(case.operator) and case.op == "prelu" and layout.endswith("C"):
        said.append(f"The heading says {layout}, but {label} takes axis 1 for the channels.")
    with suppress(Rejected):  # planning will say why
        own = case.output_shape
        if (stated := _shape(output)) and len(stated) >= len(own) and stated != own:
            said.append(f"The row's output is {words.shape(stated)}, but {label}'s would be {words.shape(own)}.")
    return said


def _shape(cell: str) -> Shape:
    try:
        return parse.shape(cell) if cell else ()
    except BadInput:
        return ()
