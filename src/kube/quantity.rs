//! Resource quantities and Go durations, compared by exact value.

use jiff::SignedDuration;

/// The quantity in thousandths, rounded up as the server rounds resource lists.
pub fn millis(text: &str) -> Option<i128> {
    let text = text.trim();
    let (number, suffix) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let rank = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix).map(|at| at as i32);
    let (factor, exponent) = if let Some(rank) = rank(&["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        (1_i128 << (10 * rank), 0)
    } else if let Some(rank) = rank(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        (1, 3 * rank - 9)
    } else {
        (1, suffix.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?.into())
    };
    let scaled = digits.checked_mul(factor)?;
    let exponent = exponent + 3 - i32::try_from(fraction.len()).ok()?;
    let power = 10_i128.checked_pow(exponent.unsigned_abs())?;
    if exponent >= 0 { scaled.checked_mul(power) } else { Some(scaled.checked_add(power - 1)?.div_euclid(power)) }
}

pub fn same(a: &str, b: &str) -> bool {
    millis(a).is_some_and(|a| Some(a) == millis(b))
}

pub fn same_duration(a: &str, b: &str) -> bool {
    let read = |text: &str| text.parse::<SignedDuration>().ok();
    // Go always ends a duration in seconds or less.
    (a.ends_with('s') || b.ends_with('s')) && read(a).is_some_and(|a| Some(a) == read(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_quantity_are_equal() {
        let pairs = [("0.5", "500m"), ("1024Mi", "1Gi"), ("1e9", "1G"), ("0.1Gi", "107374182400m"), ("0.0001", "1m")];
        assert!(pairs.iter().all(|(a, b)| same(a, b)));
        assert!(!same("1024Mi", "1G") && !same("x", "x") && !same("1e9999", "1"));
        assert!(same_duration("1h", "1h0m0s") && !same_duration("5m", "5s"));
    }
}
