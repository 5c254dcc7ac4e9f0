"""The values of the simple C++ expressions that tests and examples are written in. Nothing is run."""

import math
import re
from typing import Any

from tilescope.base.brackets import enclosed, split_arguments

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)[ulf]*", re.IGNORECASE)
_CODE = re.compile(r"(?:\w+::)*((?:DT|ACL|FORMAT)_\w+)")
_CALL = re.compile(r"[\w:]*\s*(?:<[^(){}]*>)?\s*(?=[({])")
_VARIABLE = re.compile(r"[&*]?\s*(\w+)(?:\.data\(\)|\.get\(\)|\.c_str\(\))?")
_MOST_STEPS = 12


class Literals:
    """Braces and a constructor's arguments become lists, and DT_FLOAT its name. What is not understood is None."""

    def __init__(self, code: str) -> None:
        self._code = code

    def value(self, expression: str, position: int, steps: int = _MOST_STEPS) -> Any:
        """A variable has the value that it was last given before `position`."""
        expression = expression.strip()
        if not expression or not steps:
            return None
        if number := _NUMBER.fullmatch(expression):
            return int(number[1]) if number[1].lstrip("+-").isdigit() else float(number[1])
        if expression in ("true", "false"):
            return expression == "true"
        if constant := re.fullmatch(r'"([^"]*)"', expression) or _CODE.fullmatch(expression):
            return constant[1]
        if variable := _VARIABLE.fullmatch(expression):
            return self._variable(variable[1], position, steps - 1)
        if (call := _CALL.match(expression)) and expression[-1] in ")}":
            inside = enclosed(expression, call.end())
            if len(inside) + 2 == len(expression) - call.end():
                items = [self.value(part, position, steps - 1) for part in split_arguments(inside)]
                return items[0] if len(items) == 1 and expression[-1] == ")" else items
        if "*" in expression and not re.search(r"[(){}]", expression):
            factors = [self.value(part, position, steps - 1) for part in expression.split("*")]
            return math.prod(factors) if all(type(factor) is int for factor in factors) else None
        return None

    def _variable(self, name: str, position: int, steps: int) -> Any:
        given = list(
            re.finditer(rf"[\w>*&]\s+{name}\s*(?:\[\w*\]\s*)?(?:=\s*([^;]+)|(\{{[^;]*\}}));", self._code[:position])
        )
        return self.value(given[-1][1] or given[-1][2], given[-1].start(), steps) if given else None
