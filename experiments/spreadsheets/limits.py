"""How large a table may be. Readers check this as they go, before they build anything."""

from dataclasses import dataclass

from experiments.errors import CredenceError

MAX_BYTES = 200_000_000
MAX_ROWS = 2_500_000
"""Empty ones included."""
MAX_COLUMNS = 20_000
MAX_ROW_LENGTH = 5_000_000


@dataclass(frozen=True)
class Limits:
    size: int = MAX_BYTES
    """In bytes, both zipped and unzipped."""
    rows: int = MAX_ROWS
    cells: int = 30_000_000

    def check(self, filename: str, rows: int, columns: int, cells: int) -> None:
        if rows > self.rows or columns > MAX_COLUMNS or cells > self.cells:
            raise self.exceeded(filename)

    def exceeded(self, filename: str) -> CredenceError:
        return CredenceError(
            f"{filename} is over the limit of {self.rows:,} rows, {MAX_COLUMNS:,} columns or {self.cells:,} cells."
        )


RESPONSES = Limits()
# These two are read while a page waits.
MATERIALS = Limits(size=20_000_000, rows=10_000, cells=500_000)
RECRUITER_EXPORT = Limits(size=30_000_000, rows=100_000, cells=3_000_000)
