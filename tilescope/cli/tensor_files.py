"""--data and --expect: tensors from .npy files, or from raw ones such as `tofile` writes."""

import argparse
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import ITEMSIZE, numpy_dtype
from tilescope.base.errors import BadInput
from tilescope.formats.records import Entry
from tilescope.formats.text import content_of
from tilescope.model.case import Case
from tilescope.model.tensors import Tensor
from tilescope.values.inputs import from_npy
from tilescope.values.uploads import Upload


def add_options(parser: argparse.ArgumentParser) -> None:
    for flag, about in (("--data", "an input's values"), ("--expect", "the right values of an output")):
        parser.add_argument(flag, action="append", default=[], metavar="NAME=FILE", help=f"{about}: .npy, or raw")


def are_named(args: argparse.Namespace) -> bool:
    return "data" in args and bool(args.data or args.expect)


def shaped_inputs(args: argparse.Namespace) -> dict[str, Array]:
    """Those in .npy files, which can give the case its shapes and dtypes. `with_files` tells what is wrong in one."""
    arrays: dict[str, Array] = {}
    for name, _, file in (item.partition("=") for item in (args.data if are_named(args) and not args.shapes else ())):
        with suppress(BadInput, OSError):
            arrays[name.strip()] = from_npy(content_of(Path(file).expanduser()))
    return arrays


def with_files(entry: Entry, args: argparse.Namespace) -> Entry:
    if not are_named(args):
        return entry
    case = Case.from_dict(entry.case or {})
    inputs = _arrays("--data", args.data, case, case.inputs)
    on_host = [item.name for item in case.operator.inputs if item.on_host or item.name in case.values]
    if stated := {name: inputs[name].reshape(-1).tolist() for name in on_host if name in inputs}:
        case = case.stating(values=stated)
    case = case.stating(inputs={name: case.inputs[name] for name in inputs})
    outputs = _arrays("--expect", args.expect, case, case.output_shapes) if args.expect else None
    return replace(entry, case=case, data=inputs, expect=outputs)


def _arrays(flag: str, items: Iterable[str], case: Case, names: Collection[str]) -> dict[str, Array]:
    declared = {name.lower(): name for name in names}
    arrays: dict[str, Array] = {}
    for item in items:
        given, equals, file = item.partition("=")
        if not equals or not file:
            example = f"{next(iter(names), 'x')}={item.rstrip('=') if not equals else 'FILE'}"
            raise BadInput(f"{flag} takes NAME=FILE, such as {example}.")
        if (name := declared.get(given.strip().lower())) is None:
            side = "inputs" if flag == "--data" else "outputs"
            raise BadInput(f"{flag} names {words.quoted(given)}, but this case's {side} are {words.listed(names)}.")
        if name in arrays:
            raise BadInput(f"{flag} gives {name} twice.")
        path = Path(file).expanduser()
        try:
            tensor = Tensor(name, "input", case.shape_of(name), case.dtype_of(name))
            arrays[name], notice = Upload(path.name, _array(content_of(path), path, tensor)).fitted(case, name)
        except BadInput as error:
            raise BadInput(f"{flag} {item}: {error}") from None
        if notice:
            print(f"{flag} {item}: {notice}", file=sys.stderr)
    return arrays


def _array(content: bytes, path: Path, tensor: Tensor) -> Array:
    if path.suffix.lower() == ".npy" or content.startswith(np.lib.format.MAGIC_PREFIX):
        return from_npy(content)
    if len(content) == tensor.n_bytes:
        return np.frombuffer(content, numpy_dtype(tensor.dtype)).reshape(tensor.shape).copy()
    width = len(content) / max(1, tensor.size)
    if width in ITEMSIZE.values():
        hint = f"That is {width:.0f} B for each element: was it written in another dtype?"
    else:
        hint = "A raw file holds the elements and nothing else, so check the shape and the dtype."
    raise BadInput(
        f"The file has {len(content):,} B, but {tensor.name} is {words.shape(tensor.shape)} in {tensor.dtype}, "
        f"which is {tensor.n_bytes:,} B. {hint}"
    )
