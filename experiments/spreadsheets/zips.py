"""Opening a zip that someone sent, without trusting what it says of itself."""

import io
import zipfile
from typing import IO

from experiments.errors import CredenceError

ZIP = b"PK\3\4"
DIRECTORY_ENTRY = b"PK\1\2"
MAX_FILES = 5_000


def open_zip(file: IO[bytes], name: str) -> zipfile.ZipFile:
    # ZipFile builds its whole directory at once, so the entries are counted first.
    entries = 0
    file.seek(0)
    while chunk := file.read(2**20):
        if (entries := entries + chunk.count(DIRECTORY_ENTRY)) > MAX_FILES:
            raise CredenceError(f"{name} holds more files than the limit of {MAX_FILES:,}.")
    zipped = zipfile.ZipFile(file)
    if any(each.flag_bits & 1 for each in zipped.infolist()):
        raise CredenceError(f"{name} has a password. Zip it again without one.")
    # Python can bound what it unpacks only for these methods.
    if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in zipped.infolist()):
        raise CredenceError(f"{name} is packed by an unusual method. Zip it again with the usual one, deflate.")
    return zipped


def unzipped(data: bytes, filename: str, limit: int) -> IO[bytes]:
    """The one table in a zip, unpacked as it is read. Any other file, a workbook included, comes back as it is."""
    if not data.startswith(ZIP):
        return io.BytesIO(data)
    zipped = open_zip(io.BytesIO(data), filename)
    names = [name for name in zipped.namelist() if not name.startswith("__MACOSX/")]
    tables = [name for name in names if name.lower().endswith((".csv", ".tsv", ".txt", ".xlsx"))]
    if "[Content_Types].xml" in names or not tables:
        return io.BytesIO(data)
    if len(tables) > 1:
        raise CredenceError(f"{filename} holds {len(tables):,} tables. Unpack it, and use one at a time.")
    if zipped.getinfo(tables[0]).file_size > limit:  # ZipFile never gives more than this declared size.
        raise CredenceError(f"{filename} unpacks to over {limit // 10**6} MB.")
    return zipped.open(tables[0])
