//! What a merge does to an object that its chart does not ask for.

use crate::kube::{ObjectId, Shape, bookkeeping};
use crate::release::Document;
use crate::release::drift::{Change, compare_objects};
use crate::value::prose::{Prose, ToProse, ours, prose};
use crate::value::{Path, Value, diff};

#[derive(Clone, Debug)]
pub struct Loss {
    pub object: ObjectId,
    pub path: Path,
    pub how: How,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum How {
    /// The chart no longer states the count, so the server's default replaces it.
    FallsToDefault,
    /// The chart still states it, and the patch deletes it with its twin.
    DroppedWithTwin,
    /// The chart lists its key twice, and the patch does not leave the later item in force.
    OverruledByTwin,
    /// The chart's placeholder overwrites what was injected.
    Blanked,
}

impl ToProse for Loss {
    fn to_prose(&self) -> Prose {
        let how = match self.how {
            How::FallsToDefault => {
                "falls to the server's default, because the chart no longer states it. Scale it up again at once, or let the autoscaler do so"
            }
            How::DroppedWithTwin => {
                "is deleted although the chart states it, because it was listed twice and a patch removes both. A second upgrade puts it back"
            }
            How::OverruledByTwin => {
                "does not get the chart's last value, because the chart lists it twice and a patch merges both into one. List it once"
            }
            How::Blanked => "was injected, and the chart's empty value overwrites it. Take it out of the chart",
        };
        prose!("{} of {} {}.", self.path, self.object, ours(how))
    }
}

pub fn of(shape: Shape, stated: &Document, before: &Value, after: &Value) -> Vec<Loss> {
    let mut losses = Vec::new();
    let mut add = |path: Path, how| losses.push(Loss { object: stated.id.clone(), path, how });
    let replicas = |object: &Value| object.dig("spec.replicas").int();
    if stated.body.dig("spec.replicas").is_null() && replicas(after).is_some() && replicas(after) < replicas(before) {
        add(Path::dotted("spec.replicas"), How::FallsToDefault);
    }
    for difference in compare_objects(&stated.id.kind, shape, &stated.body, after).differences {
        if difference.change == Change::Removed && difference.stated_path.find(before).is_some() {
            add(difference.stated_path, How::DroppedWithTwin);
        } else if difference.change == Change::Changed && has_twin(&difference.stated_path, &stated.body) {
            add(difference.stated_path, How::OverruledByTwin);
        }
    }
    for (path, _) in diff::between(before, after, &diff::by_name).changes {
        let is_blank = |object: &Value| {
            path.find(object).is_none_or(|value| {
                value.text().len() <= "Cg==".len() && value.text() != path.find(before).unwrap_or(&Value::Null).text()
            })
        };
        if bookkeeping::is_injected_authority(&path)
            && path.find(before).is_some_and(|old| !old.is_zero())
            && is_blank(after)
        {
            add(path, How::Blanked);
        }
    }
    losses
}

/// Whether a path leads through a list item whose key an earlier item has too.
fn has_twin(path: &Path, object: &Value) -> bool {
    let mut parent = object;
    for step in &path.0 {
        if step.positions(parent).nth(1).is_some() {
            return true;
        }
        parent = step.follow(parent).unwrap_or(&Value::Null);
    }
    false
}
