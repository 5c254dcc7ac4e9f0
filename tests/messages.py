"""Finds every message that needs a translation. `python tests/messages.py` brings the catalogues up to date."""

import ast
from collections.abc import Iterator
from pathlib import Path

import jinja2
from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

import tilescope
from tilescope.base import words
from tilescope.base.translation import CATALOGUES, Phrase
from tilescope.lessons import course
from tilescope.model.case import examples
from tilescope.model.declaration import Operator
from tilescope.model.finding_kinds import KINDS
from tilescope.model.registry import is_built_in, python_operators
from tilescope.values import inputs

ROOT = Path(__file__).parents[1]
HEADER = """# Tilescope in Chinese. The translation is model-written; its terms follow CANN's Ascend C guide.
# `python tests/messages.py` adds new messages and drops dead ones."""


def marked() -> Iterator[str]:
    files = [ROOT / "app.py", *(path for top in ("pages", "tilescope", "ops") for path in (ROOT / top).rglob("*.py"))]
    for path in files:
        if "starter" not in path.name:  # which becomes a user's own
            source = path.read_text("utf-8")
            yield from _messages_in(ast.parse(source), "tilescope.base.translation import" in source)
    template = jinja2.Environment().parse((ROOT / "tilescope/figures/report.html").read_text("utf-8"))
    for call in template.find_all(jinja2.nodes.Call):
        match call:
            case jinja2.nodes.Call(node=jinja2.nodes.Name(name="tr"), args=[jinja2.nodes.Const(value=message)]):
                yield message


def _messages_in(module: ast.Module, translates: bool) -> Iterator[str]:
    """What `tr` and `phrase` are given, what is counted beside them, decisions, tasks, and why a check was skipped."""
    for node in ast.walk(module):
        match node:
            case ast.Call(ast.Name("tr" | "phrase"), [message, *_]):
                yield from _texts(message)
            case ast.Call(ast.Attribute(ast.Name("words"), "count"), [_, noun]) if translates:
                yield from (f"{{number:,}} {text}s" for text in _texts(noun))
            case ast.Call(ast.Attribute(ast.Name("why"), "ask" | "note"), arguments):
                yield from (text for argument in arguments for text in _texts(argument))
            case ast.Call(ast.Attribute(ast.Name("progress"), "report" | "step"), [task, *_]):
                yield from _texts(task)
            case ast.Call(ast.Name("Reason"), [_, sentence]):
                yield from _texts(sentence)


def _texts(node: ast.expr) -> list[str]:
    if isinstance(node, ast.IfExp):
        return _texts(node.body) + _texts(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def declared() -> Iterator[str]:
    """What tables hold: of findings, of the built-in operators and of the course."""
    for kind in KINDS.values():
        yield from (words.spoken(kind.name), kind.title, kind.advice)
    for operator in filter(is_built_in, python_operators()):
        yield from (operator.summary, operator.group, *operator.examples)
        yield from (item.help for item in (*operator.inputs, *operator.results, *operator.attrs))
        for plan in map(tilescope.plan, examples(operator).values()):
            yield from (plan.mode, *(field.help for field in plan.fields))
            notes = operator.control_notes(plan.case) if operator.control_notes else {}
            yield from (getattr(note, "message", note) for note in notes.values())
            for decision in plan.decisions:
                yield from _messages_of(decision.numbers)
    yield from ("With a tail", "as the tiling sets it")  # of the starters
    yield from (Operator.group, *inputs.KINDS, *course().parts())


def _messages_of(text: object) -> Iterator[str]:
    if isinstance(text, Phrase) and text.values:
        yield text.message
        for value in text.values.values():
            yield from _messages_of(value)


def needed() -> set[str]:
    return {*marked(), *declared()} - {""}


def catalogue(path: Path) -> dict[str, str]:
    with open(path, "rb") as file:
        return {entry.id: entry.string for entry in read_po(file) if entry.id}


def write(path: Path, translations: dict[str, str]) -> None:
    """Sorted, and without line numbers, so that two people's changes merge."""
    entries = Catalog(fuzzy=False)
    for message, translation in translations.items():
        entries.add(message, translation).flags.clear()
    with open(path, "wb") as file:
        file.write(f'{HEADER}\nmsgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n'.encode())
        write_po(file, entries, width=0, omit_header=True, sort_output=True)


if __name__ == "__main__":
    for path in CATALOGUES.glob("*.po"):
        known = catalogue(path)
        write(path, updated := {message: known.get(message, "") for message in needed()})
        print(f"{path}: {sum(not text for text in updated.values())} of {len(updated)} messages lack a translation")
