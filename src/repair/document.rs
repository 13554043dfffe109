//! One object of a stored manifest, made available to a script as `$dir/object.json`.

use super::helm;
use super::shell::quote;
use super::target::quote_json;
use crate::mask::Root;
use crate::release::View;
use crate::release::{Document, Revision};
use crate::value::Value;

/// A longer object is read from Helm rather than written into the script.
const EMBEDDED_BYTES: usize = 3000;

pub struct Fetch {
    pub guards: Vec<String>,
    pub commands: Vec<String>,
}

/// A copy with every secret masked, whatever `--show-secrets` says.
pub fn masked(view: &View, object: &Value) -> Value {
    Value::clone(&view.masker().for_scripts().tree(object, Root::Object))
}

/// Whether any part of a value may not appear in a command.
pub fn holds_private(value: &Value, masked: &Value) -> bool {
    value != masked || value.any(&|part| part.is_masked() || part.has_stand_in())
}

/// Cuts the document out of `helm get manifest` by its lines. None for an item of a List.
pub fn from_helm(view: &View, revision: &Revision, document: &Document) -> Option<Fetch> {
    document.within.is_root().then_some(())?;
    let get = helm::command(view, "get manifest", &format!("--revision {}", revision.number))?;
    let lines = format!("{},{}", document.lines.start(), document.lines.end());
    let commands = vec![
        format!("{get} >\"$dir/manifest.yaml\""),
        format!("cut_document {lines} {}", quote(&document.id.to_string())),
    ];
    Some(Fetch { guards: vec![helm::guard_reader(view)], commands })
}

/// The object with Helm's ownership marks.
pub fn with_marks(view: &View, revision: &Revision, document: &Document) -> Option<Fetch> {
    let marked = view.client.at_least(3, 2, 0);
    let is_public = !holds_private(&document.body, &masked(view, &document.body));
    let fetched =
        from_helm(view, revision, document).filter(|_| !is_public || document.body.to_json().len() > EMBEDDED_BYTES);
    if let Some(mut fetch) = fetched {
        let annotations =
            crate::release::ownership_marks(view.release).into_iter().filter(|(part, ..)| *part == "annotations");
        let pairs: Vec<_> = annotations.map(|(_, key, value)| quote(&format!("{key}={value}"))).collect();
        fetch.commands.extend(marked.then(|| {
            format!(
                "kubectl annotate --local --overwrite -f \"$dir/object.json\" -o json {} >\"$dir/marked.json\"",
                pairs.join(" ")
            )
        }));
        fetch.commands.extend(marked.then(|| r#"mv "$dir/marked.json" "$dir/object.json""#.to_string()));
        return Some(fetch);
    }
    let mut object = is_public.then(|| document.body.clone())?;
    if marked {
        crate::release::add_ownership_marks(&mut object, view.release);
    }
    Some(Fetch {
        guards: Vec::new(),
        commands: vec![format!("printf '%s\\n' {} >\"$dir/object.json\"", quote_json(&object))],
    })
}
