"""Programs and bare kernels as the registry holds them: built when they are loaded, and again after each save."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from tilescope.base import blame, words
from tilescope.base.errors import BadInput, OperatorError
from tilescope.cpp.build import text, toolchain
from tilescope.cpp.companion import Tests, read_companion
from tilescope.cpp.opdef.host_build import Options
from tilescope.cpp.programs import cmake
from tilescope.cpp.programs.companion import ProgramCompanion
from tilescope.cpp.programs.declaring import declare_kernel
from tilescope.cpp.programs.showing import ShownProgram
from tilescope.cpp.programs.sources import SUFFIXES, ProgramSource, Signature, has_main, kernels_in, sources_in
from tilescope.model import user_files
from tilescope.model.declaration import Operator
from tilescope.model.operator_files import FileOperator, OperatorFiles

_MOST_NAMED, _MOST_SEARCHED = 3, 5000


class _ProgramFiles(OperatorFiles):
    compiled = True

    def __init__(self, files: Sequence[Path], options: Options, tests: Tests) -> None:
        super().__init__(f"Compiling {files[0].name}")
        self._files, self._options, self._tests = files, options, tests

    def _prepare(self) -> None:
        toolchain.compiler()

    def _make(self) -> dict[str, Operator]:
        folder, beside = self._files[0].parent, _companion_of(self._files[0])
        self._watch(
            [*self._files, beside, folder / cmake.FILE_NAME, *folder.glob("input/*"), *folder.glob("build/input/*")]
        )
        try:
            companion = read_companion(beside, ProgramCompanion) if beside.is_file() else ProgramCompanion()
        finally:
            self._watch(user_files.imported_by(beside))
        try:
            program = ProgramSource.of(
                [*self._files, *(folder / name for name in companion.sources)],
                defines=(*self._options.defines, *companion.defines),
                include_folders=(
                    *self._options.include_folders,
                    *(folder / name for name in companion.include_folders),
                ),
            )
        except BadInput as error:
            raise OperatorError(str(error)) from None
        self._watch(program.includes.watched)
        return self._registered(self._operators(program, companion, beside))

    def _operators(self, program: ProgramSource, companion: ProgramCompanion, beside: Path) -> list[Operator]:
        if companion.launch:
            try:
                return [self._tests.applied(declare_kernel(program, companion, beside), self._watch)]
            except OperatorError:
                raise
            except blame.MISTAKES as error:
                raise OperatorError(f"{beside}: {error}") from error
        if not program.has_main:
            raise _nothing_launches(program)
        return ShownProgram(program, companion, self._tests, self._watch).operators()


def program_entries(path: Path, options: Options, tests: Tests) -> list[FileOperator]:
    """A folder is one program, or else holds kernels with companions. None, if there is no kernel right there."""
    files = sources_in(path) if path.is_dir() else [path]
    if path.is_dir() and not any(
        file.suffix == ".asc" or kernels_in(text.follow_includes([file], [])[0]) for file in files
    ):
        return []
    mains = [file.name for file in files if has_main(file)]
    if len(mains) > 1:
        raise OperatorError(f"{path} holds several programs: {words.listed(mains)}. Give --ops the file of one.")
    accompanied = [[file] for file in files if _companion_of(file).is_file()]
    opened = [_ProgramFiles(one, options, tests) for one in (accompanied if accompanied and not mains else [files])]
    for one in opened:
        one.open()
    return [entry for one in opened for entry in one.entries.values()]


def kernels_under(folder: Path) -> list[Path]:
    """The first few sources that have one."""
    walked = (Path(top, name) for top, _, names in os.walk(folder) for name in sorted(names))
    sources = (file for file in islice(walked, _MOST_SEARCHED) if file.suffix in SUFFIXES)
    return list(islice((file for file in sources if kernels_in([file])), _MOST_NAMED))


def _companion_of(file: Path) -> Path:
    return file.with_suffix(".tilescope.py")


def _nothing_launches(program: ProgramSource) -> OperatorError:
    file = program.files[0]
    if file.parent.name in ("op_kernel", "op_host") and (file.parents[1] / "op_host").is_dir():
        return OperatorError(f"{file} is part of an operator. Give --ops its folder, {file.parents[1]}.")
    if not program.kernels:
        return OperatorError(f"{file} has no main(), and no __global__ kernel. `tilescope new NAME --asc` writes both.")
    kernel = next(iter(program.kernels.values()))
    if any(map(has_main, sources_in(file.parent))):
        return OperatorError(f"{file} has no main(), but another file beside it has. Give --ops their folder.")
    source = kernel.file if kernel.file in program.files else file
    return OperatorError(
        f"{source} has the kernel {kernel}, but no main() to launch it. To open it, say how a case is launched in "
        f"{_companion_of(source)}, on these lines:\n\n{_outline(kernel)}\n\n"
        f'Or launch it from Python, with tilescope.kernel("{source.name}", "{kernel.name}").launch(...).',
        brief=f"{source.name} has a kernel, but no main() to launch it.",
    )


def _outline(kernel: Signature) -> str:
    """Of a companion. Its roles and dtypes are for the user to put right."""
    pairs = list(zip(kernel.parameters, kernel.names, strict=True))
    pointers = [name for written, name in pairs if "*" in written or "GM_ADDR" in written]
    *inputs, output = [name for name in pointers if name.lower() not in ("workspace", "tiling")] or ["y"]
    arguments = [f'"{name}"' if name in (*inputs, output) else f"<{name}>" for _, name in pairs]
    lines = [
        f'entry = {{"float32": "{kernel.name}{f"<{kernel.template}>" if kernel.template else ""}"}}',
        f"inputs, outputs = {inputs}, {[output]}".replace("'", '"'),
        f'examples = {{"Small": {{"inputs": {{"{next(iter(inputs), "x")}": [1000]}}}}}}',
        "def launch(case):",
        f"    return {', '.join(['<blocks>', *arguments])}",
    ]
    return "\n".join(f"    {line}" for line in lines)
