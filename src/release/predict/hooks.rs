//! Which hooks run, and which are stopped by their own leftovers.

use super::operation::Run;
use super::update::update;
use super::{Blocker, Method};
use crate::dump::Absence;
use crate::kube::health;
use crate::release::Hook;
use crate::release::View;
use crate::value::{self, NULL, Select};

impl Run<'_> {
    pub(super) fn run_hooks(&mut self, hooks: &[Hook], event: &str) {
        let mut due: Vec<_> = hooks.iter().filter(|hook| hook.runs_at(event)).collect();
        due.sort_by_key(|hook| (hook.weight, &hook.name));
        for hook in due {
            let Some(id) = self.view.hook_object(hook) else { continue };
            let ran_before = self.prediction.hooks.iter().any(|(_, earlier)| *earlier == id);
            let stays = !hook.delete_policies.iter().any(|policy| policy == "hook-succeeded");
            if !hook.replaces_leftover(self.view.release.storage.format) {
                let method = self.prediction.method;
                let blocked = if ran_before {
                    stays && method != Method::ServerSide
                } else {
                    leftover_blocks(self.view, method, hook)
                };
                if blocked {
                    self.block(Blocker::HookLeftover(id.clone()));
                } else if self.view.dump.get(&id).is_none() && self.view.dump.absence(&id) == Absence::Unknown {
                    self.not_collected(&id);
                }
            }
            self.admit("CREATE", &id, &NULL);
            self.prediction.hooks.push((event.into(), id));
        }
    }
}

/// Whether an object left from an earlier run stops a hook. Server-side, the hook is applied over
/// it, which fails only where it cannot change or has failed.
pub fn leftover_blocks(view: &View, method: Method, hook: &Hook) -> bool {
    let leftover = (!hook.replaces_leftover(view.release.storage.format)).then(|| view.live(&view.hook_object(hook)?));
    leftover.flatten().is_some_and(|live| {
        let stated = value::parse(&hook.manifest, &Select::All, view.dump.limits.tree).unwrap_or_default();
        method != Method::ServerSide
            || health::condition_is(&live.body, "Failed", "True").is_some()
            || !update(view, method, &stated, &stated, &live).immutable.is_empty()
    })
}
