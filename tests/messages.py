"""Finds every message that needs a translation. `python tests/messages.py` brings the catalogues up to date."""

import ast
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from tilescope.base.translation import CATALOGUES

ROOT = Path(__file__).parents[1]
HEADER = """# Tilescope in Chinese. The translation is model-written; its terms follow CANN's Ascend C guide.
# `python tests/messages.py` adds new messages and drops dead ones."""


def marked() -> Iterator[str]:
    """The first argument of `tr` and `phrase`, and in the same files what `words.count` counts."""
    files = [ROOT / "app.py", *(path for top in ("pages", "tilescope", "ops") for path in (ROOT / top).rglob("*.py"))]
    for source in (path.read_text("utf-8") for path in files):
        if "tilescope.base.translation import" in source:
            yield from _messages_in(ast.parse(source))


def _messages_in(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        match node:
            case ast.Call(ast.Name("tr" | "phrase"), [ast.Constant(str(message)), *_]):
                yield message
            case ast.Call(ast.Attribute(ast.Name("words"), "count"), [_, ast.Constant(str(noun))]):
                yield f"{{number:,}} {noun}s"


def needed() -> set[str]:
    return set(marked())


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
