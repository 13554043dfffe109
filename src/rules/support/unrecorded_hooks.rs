//! Hooks that failed or still run, where no record lists them and only their Jobs tell.

use super::case::Case;
use super::finding::{Finding, Severity};
use super::why;
use crate::kube::health::condition_is;
use crate::release::{Live, Status};
use crate::value::Path;
use crate::value::prose::{called, prose};

/// `by_error` are the findings that rest on Helm's error. One that names no object gives way to the Jobs.
pub fn with_jobs(case: &Case, mut by_error: Vec<Finding>) -> Vec<Finding> {
    let is_over = |status| matches!(status, Status::Deployed | Status::Uninstalled);
    if case.release.newest_visible().is_some_and(|newest| is_over(newest.status)) {
        return by_error;
    }
    let jobs = case.view.hook_jobs();
    let untold = jobs.iter().filter(|(job, _)| by_error.iter().all(|finding| !finding.objects.contains(&job.id)));
    let seen: Vec<_> =
        untold.filter_map(|(job, inferred)| Some(of_job(case, &Live::new(job))?.inferred_if(*inferred))).collect();
    if seen.iter().any(|finding| finding.severity > Severity::Info) {
        by_error.retain(|finding| !finding.objects.is_empty());
    }
    by_error.extend(seen);
    by_error
}

fn of_job(case: &Case, job: &Live) -> Option<Finding> {
    let (id, events) = (&job.object.id, job.object.mark("helm.sh/hook"));
    if events.contains("test") || condition_is(&job.body, "Complete", "True").is_some() {
        return None;
    }
    let failure = condition_is(&job.body, "Failed", "True");
    let failed_at = failure.and_then(|failure| failure["lastTransitionTime"].time());
    let helm_wrote_since = || {
        let objects = case.view.cluster.claimed_by(case.release).iter().map(Live::new);
        let writes = |live: Live| {
            live.managed()
                .iter()
                .filter(|entry| entry.manager == case.view.policy.field_manager)
                .filter_map(|entry| entry.time)
                .max()
        };
        failed_at.is_some() && objects.filter_map(writes).max() > failed_at
    };
    let why = why::trace(case.dump, job);
    let finding = match failure {
        Some(_) if helm_wrote_since() => Finding::new(
            Severity::Info,
            prose!("The {} hook {} failed, and Helm has changed the release since", called(events), id),
        ),
        Some(_) => Finding::new(Severity::Warning, prose!("The {} hook {} failed", called(events), id)),
        None if why::pods_below(case.dump, &job.object).is_empty() => return None,
        None => Finding::new(Severity::Info, prose!("The {} hook {} has not finished", called(events), id)),
    };
    let mut finding =
        finding.about(id).since(failed_at).cite(job.place_of(&Path::dotted("status")), prose!("the status of {}", id));
    let policy = job.body.dig("metadata.annotations")["helm.sh/hook-delete-policy"].str();
    if failure.is_some() && events.contains("upgrade") && !policy.is_empty() && !policy.contains("before-hook-creation")
    {
        finding = finding.detail("Its delete policy lacks before-hook-creation, so the next upgrade will find it in the way unless the chart renames it.");
    }
    if !why.has_log() {
        finding = finding.ask(why::ask_for_log(id, "", false));
    }
    Some(why.add_to(finding))
}

#[cfg(test)]
mod tests {
    use crate::rules::hook_failed::ENTRY;
    use crate::rules::support::scene::{OWNED, SETTINGS, Scene};

    #[test]
    fn a_failed_hook_goes_to_the_release_that_its_label_or_its_namespace_shows() {
        let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}, \
                   status: {conditions: [{type: Failed, status: 'True'}]}}";
        let scene = Scene::default().object(SETTINGS).with("metadata", OWNED).object(job);
        assert!(scene.the_finding(&ENTRY).inferred);
        assert!(!scene.clone().with("metadata.labels", "{release: shop}").the_finding(&ENTRY).inferred);
        scene.with("metadata.labels", "{release: blog}").assert_silent(&ENTRY);
    }
}
