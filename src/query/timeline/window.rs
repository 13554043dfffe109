//! `--since` and `--until`.

use std::str::FromStr;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, SpanRelativeTo};

use super::{Entry, Precision, Topic};
use crate::value::time::{self, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    At(Timestamp),
    Day(Date),
    /// Back from the dump's clock.
    Ago(SignedDuration),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("expected a date (2026-01-02), a time (2026-01-02T03:04:05Z) or a duration (90m, 2h, 3d)")]
    Unreadable,
    #[error("the dump holds no time to count back from. Give a date, or pass --captured-at")]
    NoClock,
    #[error("--since is later than --until. A duration counts back, so --since takes the longer one")]
    Reversed,
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let day = || text.parse().ok().filter(|_| !text.contains([':', 'T', ' '])).map(Self::Day);
        let without_zone = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok().map(Self::At);
        let ago = || text.parse::<Span>().ok()?.abs().to_duration(SpanRelativeTo::days_are_24_hours()).ok();
        let dated = time::parse(text).map(Self::At).or_else(day).or_else(without_zone);
        dated.or_else(|| ago().map(Self::Ago)).ok_or(Error::Unreadable)
    }
}

impl Window {
    /// A day counts whole at either end.
    pub fn new(since: Option<Moment>, until: Option<Moment>, clock: Option<Timestamp>) -> Result<Self, Error> {
        let resolve = |moment, time_of_day| match moment {
            Moment::At(time) => Ok(time),
            Moment::Day(day) => Offset::UTC.to_timestamp(day.to_datetime(time_of_day)).map_err(|_| Error::Unreadable),
            Moment::Ago(span) => Ok(clock.ok_or(Error::NoClock)?.checked_sub(span).unwrap_or(Timestamp::UNIX_EPOCH)),
        };
        let since = since.map(|moment| resolve(moment, Time::MIN)).transpose()?;
        let until = until.map(|moment| resolve(moment, Time::MAX)).transpose()?;
        if until.is_some() && since > until { Err(Error::Reversed) } else { Ok(Self { since, until }) }
    }

    /// Whether the entry may have happened within it. A bound is open on one side.
    pub(super) fn admits(self, entry: &Entry) -> bool {
        let precedes =
            |a: Option<Timestamp>, b: Option<Timestamp>| a.zip(b).is_some_and(|(a, b)| a.as_second() < b.as_second());
        let (too_early, too_late) = (precedes(entry.end(), self.since), precedes(self.until, entry.time));
        // Only an edit's bound is far from the truth; any other lies next to the revision that it belongs to.
        let is_loose = entry.precision == Precision::NoLaterThan && entry.topic == Topic::Edit;
        !too_early && (!too_late || is_loose)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(since: &str, until: &str) -> Result<[String; 2], Error> {
        let window = Window::new(Some(since.parse()?), Some(until.parse()?), time::parse("2026-01-10T12:00:00Z"))?;
        Ok([window.since, window.until].map(|end| time::format(end.unwrap())))
    }

    #[test]
    fn days_count_whole_and_durations_count_back_from_the_dump() {
        assert_eq!(window("2026-01-02", "2026-01-02").unwrap(), ["2026-01-02T00:00:00Z", "2026-01-02T23:59:59Z"]);
        assert_eq!(window("2d", "1h30m").unwrap(), ["2026-01-08T12:00:00Z", "2026-01-10T10:30:00Z"]);
        let zoned = window("2026-01-02 03:04", "2026-01-02T08:00:00+02:00");
        assert_eq!(zoned.unwrap(), ["2026-01-02T03:04:00Z", "2026-01-02T06:00:00Z"]);
        assert!(matches!(window("1h", "2h"), Err(Error::Reversed)));
        assert!(matches!(window("yesterday", "2h"), Err(Error::Unreadable)));
    }
}
