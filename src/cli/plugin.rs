use std::path::PathBuf;
use std::{env, fs, io};

use super::output::print;
use super::{Failure, Outcome};
use crate::query::terms::quote;

/// Write this program as a plugin for Helm 3 and Helm 4 into a folder
///
/// Helm links to the folder, so keep it. Helm keeps -n for itself; use --in to select a namespace.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  helm-forensics plugin ~/.helm-forensics && helm plugin install ~/.helm-forensics")]
pub struct Args {
    /// Where to write it
    folder: PathBuf,
}

pub fn run(Args { folder }: Args) -> Outcome {
    let program = format!("helm-forensics{}", env::consts::EXE_SUFFIX);
    // Helm 4 still reads Helm 3's form of this file.
    let description = format!(
        "name: forensics\nversion: {}\nusage: diagnose releases from a cluster dump\ndescription: \"{}\"\n\
         platformCommand:\n  - command: \"$HELM_PLUGIN_DIR/{program}\"\n",
        env!("CARGO_PKG_VERSION"),
        env!("CARGO_PKG_DESCRIPTION"),
    );
    let write = || -> io::Result<()> {
        let (own, copy) = (env::current_exe()?.canonicalize()?, folder.join(&program));
        fs::create_dir_all(&folder)?;
        if copy.canonicalize().ok().as_ref() != Some(&own) {
            fs::copy(own, copy)?;
        }
        fs::write(folder.join("plugin.yaml"), description)
    };
    write().map_err(|error| {
        Failure::Usage(format!("cannot write {}: {error}; choose another folder", folder.display()))
    })?;
    print(&format!("Now run: helm plugin install {}\n", quote(&folder.to_string_lossy())))
}
