"""A survey: its lines, and what can be said of them together."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from tilescope.base import words
from tilescope.base.translation import phrase
from tilescope.cost import duration
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.status import exit_status
from tilescope.search.survey.fitting import ChipFit
from tilescope.search.survey.rows import Row, Skipped, Status, Unreached

_TYPOS_NAMED, _COLUMNS_NAMED = 3, 8
_COUNTED = (
    phrase("{number:,} with errors"),
    phrase("{number:,} rejected"),
    phrase("{number:,} with warnings"),
    phrase("{number:,} not fully checked"),
    phrase("{number:,} ok"),
)


@dataclass(frozen=True)
class Survey:
    rows: list[Row]  # the worst first
    skipped: list[Skipped]
    unreached: list[Unreached]  # of the operators that the file has
    typos: dict[str, str] = field(default_factory=dict)  # skipped rows' operators, and what each may have meant
    fit: ChipFit | None = None  # for a profile
    hidden: Sequence[str] = ()  # worksheets, which were left out

    @property
    def failed(self) -> bool:
        return any(row.status in ("error", "rejected") for row in self.rows)

    @property
    def status(self) -> ExitStatus:
        return exit_status(row.exit_status for row in self.rows)

    @property
    def measured(self) -> bool:
        return any(entry.measured_blocks for row in self.rows for entry in row.entries)

    @property
    def summary(self) -> str:
        skipped = sum(len(group.ids) for group in self.skipped)
        total = skipped + sum(row.rows for row in self.rows)
        statuses = [row.status for row in self.rows]
        counts = zip(map(statuses.count, get_args(Status)), _COUNTED, strict=True)
        cases = words.count(len(self.rows), "distinct case")
        if detail := words.joined([phrase(what, number=count) for count, what in counts if count]):
            cases = phrase("{cases} ({detail})", cases=cases, detail=detail)
        typos = [
            phrase("{name} may be a typo for {meant}.", name=words.quoted(name), meant=meant)
            for name, meant in self.typos.items()
        ]
        head = phrase(
            "{rows}: {cases}, and {skipped:,} skipped.", rows=words.count(total, "row"), cases=cases, skipped=skipped
        )
        return words.sentences(head, *typos[:_TYPOS_NAMED], *self._reading_notes())

    def _reading_notes(self) -> Iterator[str]:
        """What the file says that was not used, and what it does not say that was assumed."""
        read = [(row.case, entry) for row in self.rows for entry in row.entries if row.case]
        if ignored := Counter(name for _, entry in read for name in entry.ignored):
            partly = {name: f" (in {words.count(n, 'row')})" for name, n in ignored.items() if n < len(read)}
            named = [words.quoted(name) + partly.get(name, "") for name in list(ignored)[:_COLUMNS_NAMED]]
            more = [f"{len(ignored) - len(named):,} more"] if len(ignored) > len(named) else []
            yield phrase("Ignored: {value}.", value=words.listed([*named, *more]))
        if assumed := [case.dtype for case, entry in read if entry.lacks_dtype and len(case.operator.dtypes) > 1]:
            dtypes = words.listed(dict.fromkeys(assumed), "or")
            yield phrase(
                "With no dtype given, {dtypes} was assumed in {rows}.",
                dtypes=dtypes,
                rows=words.count(len(assumed), "row"),
            )
        yield from (phrase("{name} is hidden, and was left out.", name=name) for name in self.hidden)

    @property
    def savings(self) -> str | None:
        """What the suggestions come to, if there was anything to time."""
        timed = [row for row in self.rows if row.lost_us is not None]
        whole = sum(row.over_all_launches(row.estimated_us or 0) for row in timed)
        if not whole:
            return None
        saved = [row.saved_us for row in timed if row.saved_us]
        left = sum(row.suggestions is None and row.has_room for row in timed)
        rest = (
            phrase(" Changes were not tried for {cases} that lose less.", cases=words.count(left, "case"))
            if left
            else ""
        )
        if not saved:
            return phrase("No change that was tried saves a tenth of a case's time.{rest}", rest=rest)
        moved = sum(row.saved_us or 0 for row in timed if row.suggestions and row.suggestions[0].moves_data)
        if moved:
            rest = phrase(
                " Of that, {moved} needs the neighbouring operators to keep another layout.{rest}",
                moved=duration(moved),
                rest=rest,
            )
        return phrase(
            "Suggestions for {cases} would save {saved} of an estimated {whole}.{rest}",
            cases=words.count(len(saved), "case"),
            saved=duration(sum(saved)),
            whole=duration(whole),
            rest=rest,
        )

    def only(
        self, statuses: Collection[str] = (), ops: Collection[str] = (), findings: Collection[str] = ()
    ) -> "Survey":
        """The rows that have one of these statuses, operators and findings. What is left empty lets all pass."""

        def passes(row: Row) -> bool:
            names = {found.name for found in row.findings}
            return (
                (not statuses or row.status in statuses)
                and (not ops or (row.case is not None and row.case.op in ops))
                and (not findings or not names.isdisjoint(findings))
            )

        unreached = [missing for missing in self.unreached if not ops or missing.case.op in ops]
        return replace(self, rows=[*filter(passes, self.rows)], unreached=unreached)

    def ordered(self, column: str, descending: bool = False) -> "Survey":
        """By a column of the table. Rows that leave it blank come last."""
        values = [row.to_dict()[column] for row in self.rows]
        values = [*map(get_args(Status).index, values)] if column == "status" else values
        filled = [place for place, value in enumerate(values) if value is not None]
        filled.sort(key=lambda place: _naturally(values[place]), reverse=descending)
        blank = [row for row, value in zip(self.rows, values, strict=True) if value is None]
        return replace(self, rows=[*(self.rows[place] for place in filled), *blank])

    def table(self) -> list[dict[str, Any]]:
        """A line for each distinct case, without the columns that none of them fills."""
        lines = [row.to_dict() for row in self.rows]
        filled = {name for line in lines for name, value in line.items() if value is not None}
        return [{name: value for name, value in line.items() if name in filled} for line in lines]

    def records(self) -> list[dict[str, Any]]:
        """The distinct cases, which load again as JSON Lines."""
        return [record for row in self.rows if row.case for record in row.records()]


def _naturally(value: Any) -> Any:
    """So that layer2 comes before layer10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), value.casefold()) if isinstance(value, str) else value
