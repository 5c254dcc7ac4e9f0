"""A case while it is being typed: a link's parameters, which may not yet make sense."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tilescope.base import parse
from tilescope.base.chips import Chip, chip_with, find_chip
from tilescope.base.dtypes import dtype_name
from tilescope.base.errors import Rejected
from tilescope.formats import links
from tilescope.model.case import default_dtype, examples
from tilescope.model.declaration import Operator
from tilescope.model.registry import find_operator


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
        return cls.of(links.to_params(next(iter(examples(operator).values()))))

    @property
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
        shown = {"dtype": default_dtype(self.operator)} | {attr.name: parse.as_text(attr.default) for attr in attrs}
        if chip := self.chip:
            shown |= {"cores": str(chip.cores), "ub_bytes": str(chip.ub_bytes)}
        shown |= self.values | ({"soc": chip.name} if chip else {})
        with suppress(Rejected):
            shown["dtype"] = dtype_name(shown["dtype"])
        return shown

    def with_values(self, changes: Mapping[str, str]) -> Draft:
        """A value that followed from the shapes, such as a weight for each channel, goes on following them."""
        changed = replace(self, values=self.values | self._platform_after(changes) | dict(changes), linked=())
        if self.operator and any(item.name in changes for item in self.operator.inputs):
            followers = [item.name for item in self.operator.inputs if item.follows]
            followers += [attr.name for attr in self.operator.attrs if callable(attr.default)]
            for name in followers:
                if name not in changes and self.values.get(name, "") in ("", self._default_of(name)):
                    changed.values[name] = changed._default_of(name) or ""
        return changed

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
            return dict(links.to_params(case))[name]
        return None


def split_items(text: str) -> list[str]:
    """The name=value items in one line of text. A comma may also be part of a value."""
    items = re.split(r"[;；]|[,，\s](?=\s*[A-Za-z_]\w*\s*[=:])", text)
    return [clean for item in items if (clean := item.strip(" ,，"))]
