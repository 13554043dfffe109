//! Every kind of remedy. `proven` means that the live suite runs it against a real API server and real Helm.

#[derive(Debug, PartialEq)]
pub struct RemedyKind {
    pub id: &'static str,
    pub proven: bool,
}

const fn proven(id: &'static str) -> RemedyKind {
    RemedyKind { id, proven: true }
}

const fn unproven(id: &'static str) -> RemedyKind {
    RemedyKind { id, proven: false }
}

pub const UNLOCK: RemedyKind = proven("unlock");
pub const KEEP_RELEASE: RemedyKind = proven("keep-release");
pub const FINISH_UNINSTALL: RemedyKind = proven("finish-uninstall");
pub const LABEL_DEPLOYED: RemedyKind = unproven("label-deployed");
pub const MEND_LABELS: RemedyKind = proven("mend-labels");
pub const SUPERSEDE: RemedyKind = proven("supersede");
pub const SET_ASIDE: RemedyKind = proven("set-aside");
pub const REWRITE_API: RemedyKind = proven("rewrite-api");
pub const DELETE_TILLER_RECORDS: RemedyKind = unproven("delete-tiller-records");
pub const ROLLBACK: RemedyKind = proven("rollback");
pub const RESTORE_FIELDS: RemedyKind = proven("restore-fields");
pub const RECREATE: RemedyKind = proven("recreate");
pub const ADOPT: RemedyKind = proven("adopt");
pub const HAND_BACK: RemedyKind = proven("hand-back");
pub const RELEASE_FIELD: RemedyKind = proven("release-field");
pub const CLEAR_HOOK: RemedyKind = proven("clear-hook");
pub const DELETE_KEEPING_PODS: RemedyKind = proven("delete-keeping-pods");
pub const DELETE_FOR_RECREATION: RemedyKind = proven("delete-for-recreation");
pub const BYPASS_WEBHOOK: RemedyKind = proven("bypass-webhook");
pub const REMOVE_FINALIZER: RemedyKind = proven("remove-finalizer");
pub const CLEAR_OBSTACLE: RemedyKind = proven("clear-obstacle");
pub const DELETE_DEAD_API: RemedyKind = proven("delete-dead-api");
pub const REPLACE_POD: RemedyKind = proven("replace-pod");
pub const STOP_OLD_PODS: RemedyKind = proven("stop-old-pods");
pub const GROW_CLAIM: RemedyKind = proven("grow-claim");
pub const RETAIN_VOLUME: RemedyKind = proven("retain-volume");
pub const EXTEND_CRD: RemedyKind = proven("extend-crd");
pub const FLUX_RESET: RemedyKind = unproven("flux-reset");
pub const FLUX_SUSPEND: RemedyKind = unproven("flux-suspend");
pub const FLUX_RESUME: RemedyKind = unproven("flux-resume");
pub const END_PAUSE: RemedyKind = unproven("end-pause");
pub const DELETE_FOR_REDEPLOY: RemedyKind = unproven("delete-for-redeploy");
pub const ARGO_SYNC: RemedyKind = proven("argo-sync");
pub const ARGO_PAUSE: RemedyKind = proven("argo-pause");
pub const ARGO_RESUME: RemedyKind = proven("argo-resume");
