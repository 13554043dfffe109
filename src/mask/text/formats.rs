//! Credentials that are known by their own look.

use std::ops::Range;

use crate::mask::harmless;
use crate::mask::pattern::Pattern;

/// Keys, the tokens of well-known services, password hashes, and bytes as Go prints them.
static TOKEN: Pattern = Pattern::new(
    r"(?x)
      -----BEGIN\ [A-Z0-9\ ]*(?:PRIVATE\ KEY|Static\ key)[A-Z0-9\ ]*-----(?s:.)*?(?:-----END\ [A-Za-z0-9\ ]*-----|$)
    | PuTTY-User-Key-File-(?s:.)*
    | eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}(?:\.[A-Za-z0-9_-]*)*
    | (?-u:\b)(?:
        (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}
      | (?:gh[pousr]|github_pat|npm|hf|do[opr]_v1|dckr_pat|glsa|glc|shp(?:at|ca|pa|ss)|whsec|lin_api|sntry[su]|gsk|pul
          |[sr]k_(?:live|test))_[A-Za-z0-9]{8}[A-Za-z0-9_=+-]{8,}
      | (?:gl(?:pat|rt|dt|ptt|cbt|oas|agent)|xox[a-z]|xapp|GOCSPX|AGE-SECRET-KEY|tskey|NRAK|PMAK|pypi-AgE[A-Za-z0-9]+
          |sk-(?:ant|proj|svcacct|or))-[A-Za-z0-9_.-]{12,}
      | (?:sk|pul|key)-[A-Za-z0-9]{20,}[A-Za-z0-9_-]* | pypi-AgE[A-Za-z0-9_-]{16,} | dapi[0-9a-f]{32}
      | (?:AIza|ATATT|AKCp)[A-Za-z0-9_=-]{30,} | (?:ya29|hv[sbr]|dp\.(?:st|pt))\.[A-Za-z0-9_.-]{20,}
      | SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,} | [A-Za-z0-9]{14}\.atlasv1\.[A-Za-z0-9_=-]{20,}
      | sha256~[A-Za-z0-9_-]{40,} | K10[0-9a-f]{64}::[!-~]+ | (?:bot)?[0-9]{8,10}:AA[A-Za-z0-9_-]{30,}
      | [A-Za-z0-9_~.]{3}[0-9]Q~[A-Za-z0-9_~.-]{30,} )
    | (?:\$(?:2[abxy]?\$[0-9]{2}|apr1|[156y]|argon2(?:id|i|d)|scrypt|pbkdf2[a-z0-9-]*)\$|SCRAM-SHA-256\$|\{S?SHA[0-9]*\})
      [A-Za-z0-9./+$=,:_-]{8,}
    | \[\](?:uint8|byte)\{0x[0-9a-fx,\ ]+\}? | \[(?:(?:[3-9][0-9]|1[0-2][0-9])\ ){7,}[0-9]+\]",
);

/// Each marks the credential as its only group.
static AFTER_A_LEAD: [Pattern; 3] = [
    Pattern::new(
        r#"(?x)
          (?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks|\.office\.com/webhook[a-z0-9]*)/([A-Za-z0-9/@_-]+)
        | ://([A-Za-z0-9_-]{16,}|[A-Za-z0-9_-]*[A-Z][A-Za-z0-9_-]*[0-9][A-Za-z0-9_-]*):?@
        | (?i-u:[?&;](?:sig|signature|x-amz-signature|x-goog-signature|code)=)([A-Za-z0-9%+/=_-]{8,})
        | (?-u:\b)(?i-u:bearer|basic)\ +([A-Za-z][A-Za-z0-9._~+/-]*[0-9=][A-Za-z0-9._~+/=-]*|[A-Za-z0-9._~+/-]{20,})"#,
    ),
    // The connection strings of Go's MySQL driver and of Oracle, and a line of `.pgpass`.
    Pattern::new(
        r#"(?xm) [A-Za-z0-9_]:([^\s"':]+)@(?:tcp|unix)\( | (?:^|[\s="'])[a-z0-9_]+:([^\s:@/"']*[A-Z0-9][^\s:@/"']*)@[a-z][a-z0-9.-]*:[0-9]{2,5}(?-u:\b)
        | jdbc:oracle:[a-z]+:[A-Za-z0-9_]+/([^\s@]+)@
        | ^\ *[A-Za-z0-9.*_-]+:(?:[0-9]{4,5}|\*):[A-Za-z*][A-Za-z0-9_-]*:[A-Za-z*][A-Za-z0-9_-]*:([!-~]+)\r?$"#,
    ),
    // A rule of Redis' access list.
    Pattern::new(r"(?m)^ *(?:user|ACL SETUSER) [^\n>]* >([!-~]+)"),
];

/// People leave `@` and `/` unescaped in both parts, so the password runs to the last `@`.
static USER_INFO: Pattern = Pattern::new(
    r#"(?<scheme>[A-Za-z0-9+]*)(?::\\?/\\?/|%3A%2F%2F)(?<user>[^\s:/"']*?)(?::|%3A)(?<password>[^\s"]+)(?:@|%40)[A-Za-z0-9\[$({/]"#,
);
static PORT: Pattern = Pattern::new(r"^[0-9]{2,5}[/?,]");

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<_> = TOKEN.ranges(text).collect();
    if !text.contains([' ', ':', '/', '=', '%']) {
        return found;
    }
    for lead in AFTER_A_LEAD.iter().filter(|lead| lead.is_match(text)).flat_map(|lead| lead.captures(text)) {
        let credential = lead.iter().skip(1).flatten().next();
        found.extend(credential.filter(|it| it.len() > 3 && !harmless::is_reference(it.as_str())).map(|it| it.range()));
    }
    if !text.contains('@') && !text.contains("%40") {
        return found;
    }
    for url in USER_INFO.captures(text) {
        let Some(password) = url.name("password") else { continue };
        let is_host = url["user"].contains('.') || matches!(&url["scheme"], "http" | "https" | "oci" | "docker");
        let is_port = is_host && !url["user"].contains('@') && PORT.is_match(password.as_str());
        if !is_port && !harmless::is_reference(password.as_str()) {
            found.push(password.range());
        }
    }
    found
}
