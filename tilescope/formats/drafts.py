"""A case while it is being typed: a link's parameters, which may not yet make sense."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tilescope.base import parse
from tilescope.base.errors import Rejected
from tilescope.formats import links
from tilescope.model.case import examples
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

    def with_values(self, changes: Mapping[str, str]) -> Draft:
        """A value that followed from the shapes, such as a weight for each channel, goes on following them."""
        changed = replace(self, values=self.values | dict(changes), linked=())
        if self.operator and any(item.name in changes for item in self.operator.inputs):
            followers = [item.name for item in self.operator.inputs if item.follows]
            followers += [attr.name for attr in self.operator.attrs if callable(attr.default)]
            for name in followers:
                if name not in changes and self.values.get(name, "") in ("", self._default_of(name)):
                    changed.values[name] = changed._default_of(name) or ""
        return changed

    def with_edit(self, edit: Mapping[str, Any]) -> Draft:
        return replace(self, edits=tuple(f"{name}:{parse.as_text(value)}" for name, value in edit.items()), linked=())

    def _default_of(self, name: str) -> str | None:
        with suppress(Rejected):
            case, _ = links.from_params(pair for pair in self.params if pair[0] not in (name, "edit"))
            return dict(links.to_params(case))[name]
        return None
