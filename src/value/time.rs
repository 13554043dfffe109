//! The time formats of Kubernetes, Helm and Go.

pub use jiff::Timestamp;

use super::Value;

/// Reads RFC 3339, or Go's default `2025-10-23 12:14:42.36 +0200 CEST`. Go's zero time is no time.
pub fn parse(text: &str) -> Option<Timestamp> {
    let go_default = || {
        let mut words = text.split_whitespace();
        format!("{}T{}{}", words.next()?, words.next()?, words.next()?).parse().ok()
    };
    text.parse().ok().or_else(go_default).filter(|time: &Timestamp| time.as_second() > 0)
}

pub fn format(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// Such as `3d 4h`, `12m` or `5s`.
pub fn between(start: Timestamp, end: Timestamp) -> String {
    match (end.as_second() - start.as_second()).max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
        seconds => format!("{}d {}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}

impl Value {
    pub fn time(&self) -> Option<Timestamp> {
        parse(self.filled()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_times_are_read_into_utc() {
        let time = parse("2025-10-23 12:14:42.364878254 +0200 CEST m=+0.071789065").unwrap();
        assert_eq!(format(time), "2025-10-23T10:14:42Z");
        assert_eq!(parse("0001-01-01T00:00:00Z"), None);
    }
}
