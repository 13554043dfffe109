//! The members of a JSON object one by one, for a reader that may know a long value already.

use serde::Deserialize;

/// Each method fails with the column of the fault, and quotes nothing of the text.
pub struct Members<'a> {
    text: &'a str,
    at: usize,
    is_first: bool,
}

impl<'a> Members<'a> {
    pub fn of(text: &'a str) -> Result<Self, usize> {
        let mut members = Self { text, at: 0, is_first: true };
        members.expect('{').map(|()| members)
    }

    /// None after the last. The caller takes or passes over each key's value.
    pub fn next_key(&mut self) -> Result<Option<String>, usize> {
        if self.expect('}').is_ok() {
            return if self.rest().is_empty() { Ok(None) } else { Err(self.at + 1) };
        }
        if !std::mem::take(&mut self.is_first) {
            self.expect(',')?;
        }
        let (key, _) = self.value()?;
        self.expect(':').map(|()| Some(key))
    }

    /// With its text.
    pub fn value<T: Deserialize<'a>>(&mut self) -> Result<(T, &'a str), usize> {
        let rest = self.rest();
        let mut values = serde_json::Deserializer::from_str(rest).into_iter();
        let value = values.next().ok_or(self.at)?.map_err(|error| self.at + error.column())?;
        self.at += values.byte_offset();
        Ok((value, &rest[..values.byte_offset()]))
    }

    /// Passes over the value if it is `known`, which must be empty or valid JSON. Comparing is far quicker than parsing.
    pub fn passes(&mut self, known: &str) -> bool {
        let after = self.rest().strip_prefix(known).filter(|_| !known.is_empty());
        let is_known = after.is_some_and(|after| after.starts_with([',', '}']));
        self.at += if is_known { known.len() } else { 0 };
        is_known
    }

    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start_matches([' ', '\t', '\r', '\n']);
        self.at = self.text.len() - rest.len();
        rest
    }

    fn expect(&mut self, sign: char) -> Result<(), usize> {
        self.rest().strip_prefix(sign).ok_or(self.at + 1)?;
        self.at += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;

    use super::*;

    fn keys(text: &str, known: &str) -> Result<Vec<String>, usize> {
        let (mut members, mut keys) = (Members::of(text)?, Vec::new());
        while let Some(key) = members.next_key()? {
            if !members.passes(known) {
                members.value::<IgnoredAny>()?;
            }
            keys.push(key);
        }
        Ok(keys)
    }

    #[test]
    fn it_takes_what_serde_takes_whatever_is_known_and_whatever_is_cut_out() {
        let whole = r#" {"a":12,"b" : [1,"é}"] ,"c":{"d":null},"e":1} "#;
        assert_eq!(keys(whole, "1").unwrap(), ["a", "b", "c", "e"]);
        let places: Vec<_> = whole.char_indices().map(|(at, _)| at).collect();
        for (from, to) in places.iter().flat_map(|from| places.iter().map(move |to| (*from, *to))) {
            let text = [&whole[..from], &whole[to..]].concat();
            let is_object = serde_json::from_str::<serde_json::Map<_, _>>(&text).is_ok();
            for known in ["", "1", r#"{"d":null}"#] {
                assert_eq!(keys(&text, known).is_ok(), is_object, "{text}");
            }
        }
    }
}
