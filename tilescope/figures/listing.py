"""A file of source as HTML, with its remarks. Its style is in pages/static/page.css."""

from collections.abc import Iterator
from functools import lru_cache
from html import escape
from itertools import groupby

from pygments.lexers.c_cpp import CppLexer
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Literal, is_token_subtype

from tilescope.base import words
from tilescope.base.translation import tr
from tilescope.views import describe
from tilescope.views.source import Remarks, SourceFile

_CLASSES = {Comment: "comment", Literal.String.Doc: "comment", Keyword: "keyword", Literal: "literal"}
_SIGNS = {"error": "✖", "doubt": "?", "warning": "▲", "note": "●"}
_CONTEXT = 7  # lines that stay open on each side of one with remarks
_LEAST_FOLDED = 6


def listing(file: SourceFile, chosen: int | None = None) -> str:
    """All of the file, with what is far from any remark folded away. A line that does any work can be chosen."""
    lines = _highlighted(file.text, file.path.suffix)
    near = {line + step for line in file.lines for step in range(-_CONTEXT, _CONTEXT + 1)}

    def row(number: int) -> str:
        remarks = file.lines.get(number, Remarks())
        button = f' role="button" tabindex="0" data-line="{number}" aria-pressed="{str(number == chosen).lower()}"'
        return _row(number, lines[number - 1], remarks, button if remarks.sites else "")

    parts = []
    for is_near, group in groupby(range(1, len(lines) + 1), near.__contains__):
        numbers = list(group)
        rows, about = "".join(map(row, numbers)), tr("Lines {span}", span=words.span(numbers[0], numbers[-1] + 1))
        folded = f"<details><summary>{about}</summary>{rows}</details>"
        parts.append(rows if is_near or len(numbers) < _LEAST_FOLDED else folded)
    return f'<div class="tilescope-source remarked">{"".join(parts)}</div>'


def excerpt(file: SourceFile) -> str:
    """Only the lines around the first with remarks."""
    lines, centre = _highlighted(file.text, file.path.suffix), min(file.lines)
    numbers = range(max(1, centre - _CONTEXT), min(len(lines), centre + _CONTEXT) + 1)
    rows = "".join(_row(number, lines[number - 1], file.lines.get(number, Remarks())) for number in numbers)
    return f'<div class="tilescope-source">{rows}</div>'


@lru_cache(maxsize=8)
def _highlighted(source: str, suffix: str) -> list[str]:
    lexer = (PythonLexer if suffix == ".py" else CppLexer)(stripnl=False)
    lines = [""]
    for token, text in lexer.get_tokens(source):
        style = next((name for kind, name in _CLASSES.items() if is_token_subtype(token, kind)), None)
        first, *others = (
            f'<span class="{style}">{escape(part)}</span>' if style and part else escape(part)
            for part in text.split("\n")
        )
        lines[-1] += first
        lines += others
    return lines[:-1]


def _row(number: int, code: str, remarks: Remarks, attributes: str = "") -> str:
    severity = next((name for name in _SIGNS if any(one.severity == name for one in remarks.findings)), "")
    classes = " ".join(filter(None, ("line", "marked" if remarks.in_tile else "", severity)))
    told = "<br>".join(map(escape, remarks.told))
    cells = f'<span class="number">{number}</span><code>{code}</code><span class="told">{told}</span>'
    return f'<div class="{classes}"{attributes}>{cells}</div>{"".join(_findings(remarks))}'


def _findings(remarks: Remarks) -> Iterator[str]:
    for finding in remarks.findings:
        name = f"<b>{_SIGNS[finding.severity]} {escape(tr(words.spoken(finding.name)))}:</b>"
        told = words.sentences(finding.message, describe.called_from(finding))
        yield f'<p class="finding {finding.severity}">{name} {escape(tr(told))}</p>'
    for finding in remarks.leads_to:
        told = tr(
            "This call leads to {finding} at {source}.", finding=words.spoken(finding.name), source=finding.source
        )
        yield f'<p class="finding {finding.severity}">↳ {escape(told)}</p>'
