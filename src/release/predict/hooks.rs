//! Which hooks run, and which are stopped by their own leftovers.

use super::operation::Simulation;
use super::update::update;
use super::{Blocker, Method};
use crate::dump::Lookup;
use crate::kube::health;
use crate::release::Hook;
use crate::release::View;
use crate::value::NULL;

impl Simulation<'_> {
    pub(super) fn run_hooks(&mut self, hooks: &[Hook], event: &str) {
        let mut due: Vec<_> = hooks.iter().filter(|hook| hook.runs_at(event)).collect();
        due.sort_by_key(|hook| (hook.weight, &hook.name));
        for hook in due {
            let Ok((id, _)) = self.view.hook_object(hook) else { continue };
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
    if hook.replaces_leftover(view.release.storage.format) {
        return false;
    }
    let Ok((id, stated)) = view.hook_object(hook) else { return false };
    let Lookup::Found(live) = view.live(&id) else { return false };
    method != Method::ServerSide
        || health::condition_is(&live.body, "Failed", "True").is_some()
        || !update(view, method, &stated, &stated, &live).immutable.is_empty()
}
