"""A text file's bytes as text."""

import gzip
import re

from charset_normalizer import from_bytes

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
    if reading.encoding:
        try:
            return content.decode(reading.encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise GlasswoodError(
                f"{reading.path.name} cannot be read as {reading.encoding} ({error}). "
                f"Name another encoding, such as {option('encoding', 'cp1252')}."
            ) from error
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
    return text
