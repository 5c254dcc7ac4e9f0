"""From a user's file to its text."""

import os
from typing import BinaryIO

from tilescope.base import limits, words
from tilescope.base.errors import BadInput

# Left to choose among all encodings, the library takes GBK for Korean.
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def check_size(n_bytes: int) -> None:
    if n_bytes > limits.UPLOAD_BYTES:
        raise BadInput(f"The file is larger than the limit of {words.size(limits.UPLOAD_BYTES)}. Split it.")


def content_of(file: str | os.PathLike[str] | BinaryIO) -> bytes:
    """A file is refused by its size before it is read, and a stream as soon as it passes the limit."""
    if isinstance(file, str | os.PathLike):
        check_size(os.stat(file).st_size)
        with open(file, "rb") as stream:
            return content_of(stream)
    content = file.read(limits.UPLOAD_BYTES + 1)
    check_size(len(content))
    return content


def text_of(content: bytes) -> str:
    """With every line ended by \\n."""
    from charset_normalizer import from_bytes  # most commands read no file

    # Tables of numbers and brackets look like noise to the library, so nothing is ruled out for that alone.
    # Nor is a language guessed: a few ids are too little to go by.
    matches = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=100, language_threshold=2, preemptive_behaviour=False
    )
    # They come best first, but other text is almost never valid UTF-8 by chance.
    if (best := min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)) is None:
        raise BadInput("The file is not text in UTF-8, UTF-16, GBK or Windows-1252. Save it as UTF-8.")
    return str(best).replace("\r\n", "\n").replace("\r", "\n")
