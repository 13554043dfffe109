use super::*;

fn restore(text: &str) -> (String, bool) {
    let (altered, mut restored) = (Cell::new(false), String::new());
    Restored::new(text.as_bytes(), &altered).read_to_string(&mut restored).unwrap();
    (restored, altered.get())
}

#[test]
fn what_a_value_holds_by_right_is_left_alone() {
    let value = [
        "> quoted",
        "run ```x```",
        "```yaml",
        "```",
        "\u{a0}\u{a0}x\u{a0}:",
        "10:00:00 apiVersion: v1",
        "end  ",
        "{code}",
    ];
    let yaml = format!("apiVersion: v1\ndata:\n  a: |\n    {}\n", value.join("\n    "));
    let json = "{\"apiVersion\":\"v1\",\"a\":\"x\u{a0}y ```{\"}\n";
    let log = "==== START logs for container a of pod b/c ====\n\u{1b}[31m> red\n10:00:00 {\n==== END logs\n";
    let long = format!("a: {}`\nb: 1", "é".repeat(LONGEST_PART as usize));
    for text in [&yaml, json, log, &long, "> helm history shop\n", ""] {
        assert!(restore(text) == (text.into(), false), "{text:.200}");
    }
    assert_eq!(restore(&format!("```\n{yaml}```\n")).0, format!("\n{yaml}\n"));
}

#[test]
fn a_log_keeps_its_times_until_a_dump_begins() {
    let text = "10:00:00  starting\n10:00:01  apiVersion: v1\n10:00:01    a: b\n10:00:02\n";
    assert_eq!(restore(text).0, "10:00:00  starting\napiVersion: v1\n  a: b\n\n");
}

#[test]
fn damage_is_found_at_any_offset() {
    for length in (0..300).chain(BUFFER_BYTES - 9..BUFFER_BYTES + 3) {
        let clean = format!("a: {}\n", "x".repeat(length));
        assert!(restore(&format!("{clean}> b: 1\nc: \u{1b}[1m2")) == (format!("{clean}b: 1\nc: 2"), true), "{length}");
    }
}

#[test]
fn a_no_break_space_of_the_value_outlives_those_of_the_margin() {
    assert_eq!(restore("\u{a0} \u{a0} a: 5\u{a0}€ or\u{a0} so\n").0, "    a: 5\u{a0}€ or  so\n");
}

#[test]
fn a_plain_line_has_no_colour_quote_or_time() {
    for line in ["2026-01-01T00:00:00.1Z \u{1b}[31mError: x", "> > [10:00:00] Error: x", "a\tb c\t10:00:00 Error: x"] {
        assert_eq!(plain(line), "Error: x");
    }
}
