"""A text file's bytes as text."""

import codecs
import gzip
import re
from collections.abc import Iterable, Iterator

from charset_normalizer import CharsetMatch, from_bytes

from glasswood.data.files.reading import Reading, option
from glasswood.errors import GlasswoodError

# In order of preference. A table has too little prose to tell code pages apart (with more to choose from, España
# comes out as Espańa), or to be judged by how tidy it looks, hence a limit on mess that everything passes.
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
MESS_LIMIT = 100
SIGNATURE_LENGTH = 10
SEARCHED_CHARACTERS = 100_000


def text_of(reading: Reading) -> str:
    content = reading.path.read_bytes()
    if reading.path.suffix.lower() == ".gz":
        with reading.parsing("a gzip file"):
            content = gzip.decompress(content)
    if not reading.encoding:
        return str(_match(content, reading))
    try:
        return content.decode(reading.encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise _unreadable(reading, reading.encoding, error) from error


def texts_of(blocks: Iterable[bytes], reading: Reading) -> Iterator[str]:
    """Blocks that end where lines do, as text. The first that is not plain ASCII shows the encoding."""
    encoding, decoder, n_lines = reading.encoding, None, 0
    for block in blocks:
        if not encoding and (not block.isascii() or b"\0" in block[:SIGNATURE_LENGTH]):
            # In UTF-16 and UTF-32, the rest of the line's end is in the next block.
            encoding = _match(block + b"\0" * (-len(block) % 4 * (b"\0" in block)), reading).encoding
        try:
            if encoding and not decoder:
                decoder = codecs.getincrementaldecoder(encoding)()
            text = decoder.decode(block, final=False) if decoder else block.decode("ascii")
        except UnicodeDecodeError as error:
            line = n_lines + error.object.count(b"\n", 0, error.start) + 1
            raise _unreadable(reading, encoding, f"{error.reason} on line {line:,}") from error
        except (LookupError, UnicodeError) as error:
            raise _unreadable(reading, encoding, error) from error
        yield text if n_lines else text.removeprefix("\ufeff")
        n_lines += block.count(b"\n")
    if decoder and decoder.getstate()[0]:
        raise _unreadable(reading, encoding, "it ends within a character")


def _unreadable(reading: Reading, encoding: str | None, cause: object) -> GlasswoodError:
    return GlasswoodError(
        f"{reading.path.name} cannot be read as {encoding} ({cause}). "
        f"Name another encoding, such as {option('encoding', 'cp1252')}."
    )


def _match(content: bytes, reading: Reading) -> CharsetMatch:
    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=MESS_LIMIT, preemptive_behaviour=False)
    match = min(matches, key=lambda each: ENCODINGS.index(each.encoding), default=None)
    if match is None or "\0" in str(match)[:SIGNATURE_LENGTH]:
        raise GlasswoodError(
            f"{reading.path.name} is not text in UTF-8, UTF-16 or Windows-1252. If it is a workbook, give it its "
            f"proper suffix; otherwise name its encoding, such as {option('encoding', 'shift_jis')}."
        )
    text = str(match)
    if match.encoding != "utf_8":
        word = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text[:SEARCHED_CHARACTERS])
        example = f", giving {word[0]!r}" if word else ""
        reading.note(
            f"The text was read as {match.encoding}{example}; "
            f"if letters look wrong, name another encoding, such as {option('encoding', 'cp1250')}."
        )
    return match
