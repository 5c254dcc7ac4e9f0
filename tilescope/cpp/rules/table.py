"""Reads rules.toml, and words a breach of a rule: what was seen, the rule, its reference page and the usual cure."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from tilescope.model.finding_kinds import Severity


@dataclass(frozen=True)
class Rule:
    finding: str
    rule: str
    severity: Severity | Literal["unchecked"] = "error"
    page: str = ""  # by default, that of the call which breaks it
    cure: str = ""
    except_on: Sequence[str] = ()
    warning_on: Sequence[str] = ()


RULES = {
    name: Rule(**fields)
    for name, fields in tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8")).items()
}


class Breach(NamedTuple):
    rule: str  # a key of RULES
    seen: str  # a whole sentence
    page: str = ""

    def severity(self, family: str) -> Severity | Literal["unchecked"] | None:
        """None where the rule does not hold."""
        rule = RULES[self.rule]
        return None if family in rule.except_on else "warning" if family in rule.warning_on else rule.severity

    @property
    def message(self) -> str:
        rule = RULES[self.rule]
        page = rule.page or self.page
        return " ".join(filter(None, [self.seen, rule.rule, page and f"Reference: {page}"]))
