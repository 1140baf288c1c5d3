"""Writing files so that a failure leaves the earlier version whole."""

import os
import secrets
from pathlib import Path

from glasswood.errors import GlasswoodError


def write_atomically(path: str | os.PathLike[str], content: bytes) -> Path:
    target = Path(path)
    draft = target.parent / f".glasswood-{secrets.token_hex(6)}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GlasswoodError(f"Cannot write {target}: {error.strerror}. Choose another place.") from error
    return target
