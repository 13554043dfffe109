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

/// The parts of Go's reference time, each before those that it begins with, and what `strftime` calls them.
#[rustfmt::skip]
const GO_LAYOUT: &[(&str, &str)] = &[
    ("January", "%B"), ("Jan", "%b"), ("Monday", "%A"), ("Mon", "%a"), ("MST", "UTC"), ("PM", "%p"), ("pm", "%P"),
    ("Z07:00", "Z"), ("Z0700", "Z"), ("Z07", "Z"), ("-07:00", "+00:00"), ("-0700", "+0000"), ("-07", "+00"),
    (".000000000", "%.9f"), (".000000", "%.6f"), (".000", "%.3f"), (".999999999", "%.f"),
    ("2006", "%Y"), ("002", "%j"), ("01", "%m"), ("02", "%d"), ("_2", "%e"), ("03", "%I"), ("04", "%M"), ("05", "%S"),
    ("06", "%y"), ("15", "%H"), ("1", "%-m"), ("2", "%-d"), ("3", "%-I"), ("4", "%-M"), ("5", "%-S"),
];

/// In UTC, by a layout of Go's such as `2006-01-02 15:04`.
pub fn in_go_layout(time: Timestamp, mut layout: &str) -> String {
    let mut text = String::new();
    while let Some(next) = layout.chars().next() {
        let part = GO_LAYOUT.iter().find(|(go, _)| layout.starts_with(go));
        text += &part.map_or(next.into(), |(_, ours)| time.strftime(ours).to_string());
        layout = &layout[part.map_or(next.len_utf8(), |(go, _)| go.len())..];
    }
    text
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
        assert_eq!(in_go_layout(time, "2 Jan 2006 3:04:05.000PM Z0700 ü%"), "23 Oct 2025 10:14:42.364AM Z ü%");
    }
}
