"""When people started and ended. A time that is ambiguous or impossible stays unknown."""

from datetime import UTC, datetime, timedelta, tzinfo

from experiments.spreadsheets import is_missing

# What spreadsheet programs turn ISO dates into.
DATES = ["%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y", "%d.%m.%y", "%Y/%m/%d", "%d-%m-%Y"]
FORMATS = [f"{day} {clock}" for day in DATES for clock in ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")]
EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # Programs write 1900 or 1970 for a time that they don't have.


def read_times(cells: set[str]) -> dict[str, datetime] | None:
    """None unless exactly one reading fits all the cells: 1/2/2024 alone could be in January or February."""
    texts = [cell for cell in cells if not is_missing(cell)]
    readings: list[dict[str, datetime]] = []
    # A date with no time of day would pass for midnight.
    for form in (None, *FORMATS) if all(":" in text for text in texts) else ():
        try:
            times = {text: datetime.strptime(text, form) if form else datetime.fromisoformat(text) for text in texts}
        except ValueError:
            continue
        if times not in readings:
            readings.append(times)
    return readings[0] if len(readings) == 1 else None


def in_utc(start: datetime | None, end: datetime | None, zone: tzinfo) -> tuple[datetime | None, datetime | None]:
    """Raises ValueError, with the words that go after "since"."""
    start, end = _in_utc(start, zone), _in_utc(end, zone)
    if start and end and end < start:
        raise ValueError("the end is before the start")
    return start, end


def _in_utc(time: datetime | None, zone: tzinfo) -> datetime | None:
    if time is None:
        return None
    time = time.replace(tzinfo=time.tzinfo or zone)
    # A file that doesn't name its zone can be up to a day ahead of UTC.
    if not EARLIEST < time < datetime.now(UTC) + timedelta(days=1):
        raise ValueError("they are in the future or impossibly long ago")
    if time.utcoffset() != time.replace(fold=1).utcoffset():
        raise ValueError("the clocks changed in that hour, so it came twice or never")
    return time.astimezone(UTC)
