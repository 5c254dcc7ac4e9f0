"""A case while it is being typed: a link's parameters, which may not yet make sense."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tilescope.base import parse
from tilescope.base.chips import Chip, chip_with, find_chip
from tilescope.base.dtypes import dtype_name
from tilescope.base.errors import Rejected
from tilescope.base.lazy import lazy
from tilescope.formats import links
from tilescope.formats.links import parameter_of
from tilescope.model.case import Case, default_dtype, examples
from tilescope.model.case_parts import LEFT_OUT, numbers
from tilescope.model.declaration import Operator
from tilescope.model.premises import Answer
from tilescope.model.registry import find_operator
from tilescope.model.tensors import Input


@dataclass(frozen=True)
class Draft:
    values: dict[str, str]
    edits: tuple[str, ...] = ()
    linked: tuple[tuple[str, str], ...] = ()  # the link as it came, faults and all, until something is changed

    @classmethod
    def of(cls, params: Iterable[tuple[str, str]]) -> Draft:
        linked = tuple(params)
        named = [(links.usual_name(name), value) for name, value in linked]
        draft = cls({}, tuple(value for name, value in named if name == "edit"), linked)
        draft.values.update((name, value) for name, value in named if name != "edit")
        for name in draft._names:  # a user's operator may have capitals in its names
            if name.lower() in draft.values:
                draft.values[name] = draft.values.pop(name.lower())
        return draft

    @classmethod
    def first_example(cls, operator: Operator) -> Draft:
        first = next(iter(examples(operator).values()), None)
        return cls.of(links.to_params(first) if first else [("op", operator.name)])

    @lazy
    def operator(self) -> Operator | None:
        with suppress(Rejected):
            return find_operator(self.values.get("op"))
        return None

    @property
    def _names(self) -> list[str]:
        return links.parameter_names(self.operator) if self.operator else []

    @property
    def params(self) -> list[tuple[str, str]]:
        """A field that was emptied is left out, and so takes its default."""
        typed = [(name, value) for name, value in self.values.items() if value.strip() and name in self._names]
        return list(self.linked) or typed + [("edit", edit) for edit in self.edits]

    @property
    def tidied(self) -> list[tuple[str, str]]:
        """The parameters, in their usual form if they make a case."""
        with suppress(Rejected):
            return links.to_params(*links.from_params(self.params))
        return self.params

    @property
    def chip(self) -> Chip | None:
        """The chip that a case with this platform would have, whatever else is wrong."""
        with suppress(Rejected):
            if self.values.get("soc"):
                return find_chip(self.values["soc"])
            if self.operator:
                own = find_chip(self.operator.chip)
                with suppress(Rejected):
                    cores = parse.integer(self.values.get("cores") or own.cores)
                    return chip_with(cores, parse.byte_count(self.values.get("ub_bytes") or own.ub_bytes)) or own
                return own
        return None

    @property
    def shown(self) -> dict[str, str]:
        """What each field of a form shows. A mistake in one leaves the others their defaults."""
        if not self.operator:
            return {}
        attrs = [attr for attr in self.operator.attrs if attr.default is not None and not callable(attr.default)]
        shown = {"dtype": default_dtype(self.operator)} | {
            parameter_of(attr.name): parse.as_text(attr.default) for attr in attrs
        }
        if chip := self.chip:
            shown |= {"cores": str(chip.cores), "ub_bytes": str(chip.ub_bytes)}
        shown |= {parameter_of(name, "dtype"): choices[0] for name, choices in self.dtype_choices.items()}
        with suppress(Rejected):
            shown |= {parameter_of(name, "dtype"): dtype for name, dtype in self._case.own_dtypes.items()}
        shown |= self.values | ({"soc": chip.name} if chip else {})
        with suppress(Rejected):
            shown["dtype"] = dtype_name(shown["dtype"])
        return shown

    @property
    def dtype_choices(self) -> dict[str, tuple[str, ...]]:
        """For each tensor that has a choice: the dtypes that go with the case's own."""
        if not (operator := self.operator):
            return {}
        choices = operator.own_dtypes
        with suppress(Rejected):
            first, dtype = (operator.inputs or operator.results)[0].name, dtype_name(self.values.get("dtype"))
            if columns := [column for column in operator.dtype_columns if column[first] == dtype]:
                choices = {name: tuple(dict.fromkeys(column[name] for column in columns)) for name in choices}
        absent = [item.name for item in operator.inputs if self.leaves_out(item)]
        return {name: dtypes for name, dtypes in choices.items() if len(dtypes) > 1 and name not in absent}

    def leaves_out(self, item: Input) -> bool:
        typed = self.values.get(parameter_of(item.name), "").strip().lower()
        return item.optional and (typed == LEFT_OUT if typed else not item.follows)

    def without(self, item: Input) -> Draft:
        return self.with_values({parameter_of(item.name): LEFT_OUT})

    def including(self, item: Input) -> Draft:
        """An optional input follows the others if it can. Otherwise it starts as in an example, or as the first."""
        cases = examples(self.operator).values() if self.operator else []
        shapes = [parse.as_text(case.inputs[item.name]) for case in cases if item.name in case.inputs]
        shape = "" if item.follows else next(iter(shapes), next(iter(self._input_texts.values()), "") or "1")
        return self.with_values({parameter_of(item.name): shape})

    def with_values(self, changes: Mapping[str, str]) -> Draft:
        """A value that followed from the shapes, such as a weight for each channel, goes on following them."""
        changed = replace(self, values=self.values | self._platform_after(changes) | dict(changes), linked=())
        if not (operator := self.operator):
            return changed
        if any(name.startswith("dtype") for name in changes) and not changed._has_legal_dtypes:
            changed.values.update({name: "" for name in self.values.keys() - changes if name.startswith("dtype:")})
        for name in (name.removeprefix("assumed:") for name in self.values if name.startswith("assumed:")):
            if changes.keys() & {parameter_of(name), parameter_of(name, "values")}:
                changed.values[parameter_of(name, "assumed")] = ""
        # A stated output follows the first input that had its shape.
        moved = {old: changes.get(name, old) for name, old in reversed(self._input_texts.items())}
        for name in (parameter_of(item.name) for item in operator.results):
            if name not in changes and name not in self._input_texts and self.values.get(name) in moved:
                changed.values[name] = moved[self.values[name]]
        followers = [item.name for item in operator.inputs if item.follows]
        followers += [attr.name for attr in operator.attrs if callable(attr.default)]
        for name in map(parameter_of, followers if changes.keys() & self._input_texts else []):
            if name not in changes and self.values.get(name, "") in ("", self._default_of(name)):
                changed.values[name] = changed._default_of(name) or ""
        return changed

    def answering(self, answers: Sequence[Answer]) -> Draft:
        """An input that is given another number of values becomes a list of them."""
        changes = {links.parameter_in(answer.part, answer.name): answer.value for answer in answers}
        for answer in answers:
            with suppress(Rejected):
                if answer.part == "values" and (count := len(numbers(answer.value))) != self._case.sizes[answer.name]:
                    changes.setdefault(parameter_of(answer.name), str(count))
        return self.with_values(changes)

    @property
    def _case(self) -> Case:
        return links.from_params(self.params)[0]

    @property
    def _input_texts(self) -> dict[str, str]:
        names = [parameter_of(item.name) for item in self.operator.inputs] if self.operator else []
        return {name: self.values.get(name, "") for name in names}

    @property
    def _has_legal_dtypes(self) -> bool:
        try:
            _ = self._case.own_dtypes
        except Rejected as error:
            return error.field != "dtype"
        return True

    def _platform_after(self, changes: Mapping[str, str]) -> dict[str, str]:
        """A chip brings its budget. Another budget keeps the chip, where that is of another family than usual."""
        if "soc" in changes:
            chosen = find_chip(changes["soc"])
            return {"cores": str(chosen.cores), "ub_bytes": str(chosen.ub_bytes)}
        chip, own = self.chip, self.operator and find_chip(self.operator.chip)
        if chip and own and chip.family != own.family and ("cores" in changes or "ub_bytes" in changes):
            return {"soc": chip.name}
        return {}

    def with_edit(self, edit: Mapping[str, Any]) -> Draft:
        return replace(self, edits=tuple(f"{name}:{parse.as_text(value)}" for name, value in edit.items()), linked=())

    def with_field(self, field: str, value: str) -> Draft:
        """One field of the tiling data edited or, with no value, put back."""
        others = [edit for edit in self.edits if re.split("[:=]", edit)[0].strip().lower() != field.lower()]
        return replace(self, edits=(*others, f"{field}:{value}") if value else tuple(others), linked=())

    def _default_of(self, name: str) -> str | None:
        with suppress(Rejected):
            case, _ = links.from_params(pair for pair in self.params if pair[0] not in (name, "edit"))
            return dict(links.to_params(case)).get(name)
        return None


def split_items(text: str) -> list[str]:
    """The name=value items in one line of text. A comma may also be part of a value."""
    items = re.split(r"[;；]|[,，\s](?=\s*[A-Za-z_]\w*\s*[=:])", text)
    return [clean for item in items if (clean := item.strip(" ,，"))]
