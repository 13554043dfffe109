//! The hand edits that the next upgrade takes back, which the user must hear of before being told to run it.

use super::case::Case;
use crate::dump::Lookup;
use crate::mask::{MASK, Root, Shown};
use crate::release::drift::{Cause, Change, Drift};
use crate::release::predict::{Fate, Method, update};
use crate::value::Value;
use crate::value::prose::{Prose, ToProse, joined, ours, prose};

/// Begins the sentence, by which a report that lists the edits in its own way knows it.
pub const UNDONE_EDITS: &str = "The next upgrade will undo these hand edits, unless they are put into its values first";

const MOST_LISTED: usize = 20;

impl Case<'_> {
    pub(super) fn list_undone_edits(&self) -> Option<Prose> {
        let mut edits: Vec<_> = self.drift_by_object().filter_map(|entries| self.undone_in(entries)).collect();
        if edits.len() > MOST_LISTED {
            let more = edits.split_off(MOST_LISTED).len();
            edits.push(prose!("and those in {} more objects", more));
        }
        (!edits.is_empty()).then(|| prose!("{}: {}.", ours(UNDONE_EDITS), joined(edits, "; ")))
    }

    fn undone_in(&self, entries: &[Drift]) -> Option<Prose> {
        let is_edit = |entry: &Drift| entry.cause == Cause::Edit && !entry.is_whole_object();
        let (view, id) = (self.view, &entries.iter().find(|entry| is_edit(entry))?.object);
        let manifest = view.manifest(view.base()?).ok()?;
        let (document, Lookup::Found(live)) = (manifest.get(id)?, view.live(id)) else { return None };
        let next = update(view, Method::of(view, self.release.newest_visible()), &document.body, &document.body, &live);
        // This goes into scripts too.
        let masker = view.masker().for_scripts();
        let [stated, actual] = [&document.body, &live.body].map(|object| masker.tree(object, Root::Object));
        let told = |edit: &Drift| {
            let value = match edit.difference.change {
                Change::Removed => ours("removed"),
                _ => {
                    let old = stated.at(&edit.difference.stated_path).text();
                    let new = actual.at(&edit.difference.live_path).text();
                    let value = Shown::derive([&old, &new], new_lines);
                    // A stand-in would mean nothing to whoever runs the script.
                    if Value::from(value.as_str()).has_stand_in() { ours(MASK) } else { value.brief(80).to_prose() }
                }
            };
            prose!("{} (now {})", edit.path(), value)
        };
        let is_undone =
            |(entry, fate): &(&Drift, _)| is_edit(entry) && matches!(fate, Some(Fate::Reverted | Fate::Conflict));
        let fates = entries.iter().zip(next.fates(entries, &live.body));
        let undone: Vec<_> = fates.filter(is_undone).map(|(edit, _)| edit).collect();
        let more = undone.len().checked_sub(MOST_LISTED).filter(|more| *more > 0).map(|more| prose!("{} more", more));
        let told: Vec<_> = undone.into_iter().take(MOST_LISTED).map(told).chain(more).collect();
        (!told.is_empty()).then(|| prose!("{} {}", id, joined(told, ", ")))
    }
}

/// Of a text of several lines, those that the edit brought.
fn new_lines([old, new]: [&str; 2]) -> String {
    if !new.trim_end().contains('\n') {
        return new.into();
    }
    let stated: std::collections::HashSet<_> = old.lines().collect();
    let brought: Vec<_> = new.lines().filter(|line| !stated.contains(line)).map(str::trim).collect();
    if brought.is_empty() { "with fewer lines".into() } else { format!("with \"{}\"", brought.join(" ")) }
}
