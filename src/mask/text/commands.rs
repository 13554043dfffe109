//! Credentials that only a tool's own syntax marks: short flags, and arguments by position.

use super::Found;
use super::value::{line_end, on_line};
use crate::mask::keys::Credential;
use crate::mask::pattern::Pattern;

/// Each alternative ends where the credential begins. A command may go on over lines that end in a backslash.
static LEAD: Pattern = Pattern::new(
    r#"(?x)(?-u:\b)(?:
      (?:mysql[a-z]*|mariadb[a-z-]*|7z[a-z]?|rar|unrar)(?-u:\b)(?:[^\n|;&]|\\\r?\n)*?[\s"']-p[\ "',]*
    | (?:sshpass|mongo[a-z]*|cqlsh|cypher-shell|rabbitmqadmin|useradd|usermod|login|smbpasswd|influx)(?-u:\b)
        (?:[^\n|;&]|\\\r?\n)*?[\s"']-p[\ ="',]*
    | (?:redis|valkey|keydb)-(?:cli|benchmark)(?-u:\b)(?:[^\n|;&]|\\\r?\n)*?[\s"'](?:-a|(?i-u:auth))[\ "',]+
    | ssh-keygen\s(?:[^\n|;&]*?\s)??-[NP]\ + | net\ use\ [^\n]*?/user:[^\s]+\ +
    | (?:ldap[a-z]+)(?-u:\b)(?:[^\n|;&]|\\\r?\n)*?[\s"']-w[\ "',]*
    | (?:sqlcmd|bcp|isql|mosquitto_[ps]ub|zip|unzip|ipmitool)(?-u:\b)(?:[^\n|;&]|\\\r?\n)*?[\s"']-P[\ "',]*
    | (?:curl|etcdctl|http|https|smbclient|lftp|svn)\s(?:(?:[^\n|;&]|\\\r?\n)*?[\s"'])??
        (?:-[A-Za-z]*[uU]|-a|--user|--proxy-user)[\ ="',]*[^\s:%,"']*[:%,]
    | curl\s(?:(?:[^\n|;&]|\\\r?\n)*?\s)??-b\ +
    | snmp[a-z]+\s(?:(?:[^\n|;&]|\\\r?\n)*?\s)??-[cAX]\ +
    | openssl\s(?:[^\n|;&]|\\\r?\n)*?\s(?:-[kK]\ +|pass:)
    | htpasswd\ +(?:-[A-Za-z]+\ +)*?-[A-Za-z]*b[A-Za-z]*\ +[^\s]+\ +
    | mosquitto_passwd\ +-b\ +[^\s]+\ +[^\s]+\ +
    | rabbitmqctl\ +(?:add_user|change_password|authenticate_user)\ +[^\s]+\ +
    | mc\ +(?:alias\ +set|config\ +host\ +add|admin\ +user\ +add)\ +[^\s]+\ +[^\s]+\ +
    | (?:vault|bao)\ +(?:login|operator\ +unseal)\ +
    | basic_?auth\ +(?:/[^\s]*\ +)?\{\ *[^\s}]+\ + | basicauth\ +/[^\s]*\ +[^\s{]+\ +
    | sqlplus\ +(?:-[A-Za-z]+\ +)*[A-Za-z0-9_]+/
    | (?i-u:identified\ +(?:with\ +[a-z0-9_]+\ +)?(?:by|as)\ +)
    | (?:--from-literal|stats\ +auth)[\ =]["']?[A-Za-z0-9_.-]+[=:] )"#,
);

/// Whatever the tool, `-p` after a user is the password, unless it is a port or a path.
static AFTER_USER: Pattern = Pattern::new(r#"\s(?:-[uU] ?|--user(?:name)?[ =])[^\s]+ +-[pP] *(["']?[A-Za-z])"#);

/// Here the credential comes first.
static PIPED: Pattern = Pattern::new(
    r"(?:echo|printf) +(?:-[ne]+ +)?([^\n|]+?) *\| *(?:sudo +)?(?:chpasswd|passwd|kinit|sudo -S|[^\n|]*-(?:(?:password|token)-stdin|with-token))",
);

pub fn find(text: &str) -> Vec<Found> {
    let mut found: Vec<Found> = Vec::new();
    for lead in LEAD.ranges(text) {
        // An opening quote belongs to the value.
        let start = lead.end - usize::from(text[..lead.end].ends_with(['"', '\'']));
        let is_covered = found.last().is_some_and(|last| last.extent.end > start);
        if !is_covered && !text[start..].starts_with('-') {
            found.extend(on_line(text, start..line_end(text, start), Credential::Certain));
        }
    }
    if found.is_empty() && text.contains(" -") {
        let starts = AFTER_USER.captures(text).filter_map(|flags| Some(flags.get(1)?.start()));
        found.extend(starts.filter_map(|start| on_line(text, start..line_end(text, start), Credential::Certain)));
    }
    if text.contains('|') {
        let piped = PIPED.captures(text).filter_map(|command| command.get(1));
        found.extend(piped.filter_map(|echoed| on_line(text, echoed.range(), Credential::Certain)));
    }
    found
}
