"""A text file's bytes as text."""

import codecs
import gzip
import re
from collections.abc import Iterable, Iterator

import chardet

from glasswood.data.files.reading import Reading, option
from glasswood.errors import GlasswoodError

# A table has too little prose to tell code pages apart: with more to choose from, España comes out as Espańa.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
SEARCHED_CHARACTERS = 100_000
UTF32_BYTES = 4
SIGNATURE_LENGTH = 10
"""A zero byte this early shows UTF-16, UTF-32 or a file that is no text. A later one is a stray."""


def content_of(reading: Reading) -> bytes:
    content = reading.path.read_bytes()
    if reading.path.suffix.lower() == ".gz":
        with reading.parsing("a gzip file"):
            content = gzip.decompress(content)
    return content


def text_of(content: bytes, reading: Reading) -> str:
    return "".join(texts_of([content], reading))


def is_plain_ascii(content: bytes, reading: Reading) -> bool:
    """Which needs no decoding."""
    return not reading.encoding and b"\0" not in content[:SIGNATURE_LENGTH] and content.isascii()


def texts_of(blocks: Iterable[bytes], reading: Reading) -> Iterator[str]:
    """Blocks that end where lines do, as text. The first that is not plain ASCII shows the encoding."""
    encoding = reading.encoding
    decoder = None
    n_lines = 0
    for block in blocks:
        # Plain letters in UTF-16 are ASCII too, with a zero byte beside each.
        is_wide = not n_lines and b"\0" in block[:SIGNATURE_LENGTH]
        is_telling = not encoding and (is_wide or not block.isascii())
        if is_telling:
            encoding = _detected(block, reading)
        try:
            if encoding and not decoder:
                decoder = codecs.getincrementaldecoder(encoding)()
            text = decoder.decode(block, final=False) if decoder else block.decode("ascii")
        except UnicodeDecodeError as error:
            line = n_lines + error.object.count(b"\n", 0, error.start) + 1
            raise _unreadable(reading, encoding, f"{error.reason} on line {line:,}") from error
        except (LookupError, UnicodeError) as error:
            raise _unreadable(reading, encoding, error) from error
        if is_telling:
            _note_encoding(str(encoding), text, reading)
        yield text if n_lines else text.removeprefix("\ufeff")
        n_lines += block.count(b"\n")
    if decoder and decoder.getstate()[0]:
        raise _unreadable(reading, encoding, "it ends within a character")


def _unreadable(reading: Reading, encoding: str | None, cause: object) -> GlasswoodError:
    return GlasswoodError(
        f"{reading.path.name} cannot be read as {encoding} ({cause}). "
        f"Name another encoding, such as {option('encoding', 'cp1252')}."
    )


def _detected(content: bytes, reading: Reading) -> str:
    if b"\0" in content:  # A block ends at the byte 10, and in UTF-32 the rest of that character is in the next.
        content += bytes(-len(content) % UTF32_BYTES)
    encoding = chardet.detect(
        content, max_bytes=len(content), include_encodings=ENCODINGS, no_match_encoding=None, compat_names=False
    )["encoding"]
    if encoding is None:
        raise GlasswoodError(
            f"{reading.path.name} is not text in UTF-8, UTF-16 or Windows-1252. If it is a workbook, give it its "
            f"proper suffix; otherwise name its encoding, such as {option('encoding', 'shift_jis')}."
        )
    return encoding


def _note_encoding(encoding: str, text: str, reading: Reading) -> None:
    if encoding.startswith("utf-8"):
        return
    word = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text[:SEARCHED_CHARACTERS])
    example = f", giving {word[0]!r}" if word else ""
    reading.note(
        f"The text was read as {encoding}{example}; "
        f"if letters look wrong, name another encoding, such as {option('encoding', 'cp1250')}."
    )
