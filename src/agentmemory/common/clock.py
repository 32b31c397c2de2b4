"""The clock, and converting a time to and from ISO text and milliseconds."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_OFFSET = timedelta(0)
_MILLISECOND = timedelta(milliseconds=1)


def system_clock() -> datetime:
    return normalized(datetime.now(UTC))


def normalized(moment: datetime) -> datetime:
    """Return UTC at millisecond precision, as stored. A time with no zone is taken as UTC."""
    if moment.utcoffset() == _NO_OFFSET and not moment.microsecond % 1000:
        return moment  # Every time that is read back from the store.
    moment = moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


def to_iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat("T", "milliseconds")[:-6] + "Z"


def to_millis(moment: datetime) -> int:
    return (moment - EPOCH) // _MILLISECOND


def from_millis(millis: int) -> datetime:
    return EPOCH + millis * _MILLISECOND
