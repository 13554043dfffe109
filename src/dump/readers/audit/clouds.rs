//! Audit events as EKS, AKS and GKE export them, turned back into the API server's own form.

use crate::value::Value;

/// Where CloudWatch and Azure Monitor keep the line that the server wrote.
const LINE_FIELDS: [&str; 5] = ["message", "@message", "properties.log", "log", "log_s"];

/// The fields of an event, and the columns of Azure's `AKSAudit` tables that hold them.
const COLUMNS: [(&str, &str); 13] = [
    ("impersonatedUser", "ImpersonatedUser"),
    ("requestObject", "RequestObject"),
    ("responseObject", "ResponseObject"),
    ("auditID", "AuditId"),
    ("stage", "Stage"),
    ("verb", "Verb"),
    ("requestURI", "RequestUri"),
    ("user", "User"),
    ("userAgent", "UserAgent"),
    ("objectRef", "ObjectRef"),
    ("responseStatus", "ResponseStatus"),
    ("requestReceivedTimestamp", "RequestReceivedTime"),
    ("timestamp", "TimeGenerated"),
];

pub fn event_in(entry: &Value) -> Option<Value> {
    if entry.get("AuditId").is_some() {
        return Some(Value::map(COLUMNS.map(|(field, column)| (field, unquoted(&entry[column])))));
    }
    if entry.dig("protoPayload.serviceName").str() == "k8s.io" {
        return from_google(entry);
    }
    LINE_FIELDS.iter().map(|field| unquoted(entry.dig(field))).find(|event| event.get("auditID").is_some())
}

/// Exports differ in whether a nested document is a string.
fn unquoted(value: &Value) -> Value {
    Value::from_json(&value.text()).filter(Value::is_map).unwrap_or_else(|| value.clone())
}

/// Cloud Audit Logs name the object by its path, such as `apps/v1/namespaces/store/deployments/web/scale`.
fn from_google(entry: &Value) -> Option<Value> {
    let payload = &entry["protoPayload"];
    let path: Vec<_> = payload["resourceName"].str().split('/').collect();
    let (group, namespace, rest) = match path.as_slice() {
        [group, _, rest @ ..] if matches!(rest, ["namespaces", _] | ["namespaces", _, "status" | "finalize"]) => {
            (*group, "", rest)
        }
        [group, _, "namespaces", namespace, rest @ ..] => (*group, *namespace, rest),
        [group, _, rest @ ..] => (*group, "", rest),
        _ => return None,
    };
    let part = |at: usize| Value::from(rest.get(at).copied().unwrap_or_default());
    let reference = Value::map([
        ("apiGroup", if group == "core" { "" } else { group }.into()),
        ("namespace", namespace.into()),
        ("resource", part(0)),
        ("name", part(1)),
        ("subresource", part(2)),
    ]);
    // The status is gRPC's, in which zero, or none, is success.
    let took_effect = payload.dig("status.code").is_zero() && payload.dig("request.dryRun").is_zero();
    let verb = payload["methodName"].str().rsplit('.').next().filter(|_| took_effect).unwrap_or_default();
    let body = |field: &str| {
        let mut body = payload[field].clone();
        body.remove("@type");
        body
    };
    Some(Value::map([
        ("auditID", entry.dig("operation.id").filled().unwrap_or(entry["insertId"].str()).into()),
        ("verb", verb.into()),
        ("user", Value::map([("username", payload.dig("authenticationInfo.principalEmail").clone())])),
        ("userAgent", payload.dig("requestMetadata.callerSuppliedUserAgent").clone()),
        ("objectRef", reference),
        ("timestamp", entry["timestamp"].clone()),
        ("requestObject", body("request")),
        ("responseObject", body("response")),
    ]))
}
