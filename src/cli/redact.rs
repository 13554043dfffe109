//! `redact`

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::input::{Dumps, Shared};
use super::{Failure, Outcome, output};
use crate::query::redact::{Original, Summary};

/// Copy a dump with its secrets replaced, in release records too
///
/// Equal secrets get equal stand-ins, so the copy analyses as the original does. It is one YAML file, and holds the
/// whole dump whatever releases are selected. With --strict, all text that is not known to be harmless is replaced.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics redact dump.yaml --out redacted.yaml\n  helm-forensics redact dump.yaml --strict --key redact.key --out redacted.yaml"
)]
pub struct Args {
    #[command(flatten)]
    dumps: Dumps,
    /// The file to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// A private key, made on first use, so that `compare` can compare the values of two copies. Never send it
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

pub fn run(Args { dumps, out, key }: Args, shared: &Shared) -> Outcome {
    let is_stdout = out.as_os_str() == "-";
    let request = shared.request(&dumps.paths);
    if !is_stdout {
        request.refuse_as_output(&out)?;
    }
    let original = request.original(key.as_deref())?;
    if key.is_some_and(|key| same_file::is_same_file(key, &out).unwrap_or(false)) {
        return Err(Failure::Usage("--out would overwrite the key; choose another file".into()));
    }
    let written = if is_stdout {
        write(original, io::stdout())
    } else {
        File::create(&out).and_then(|file| write(original, file))
    };
    let summary = match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(ExitCode::SUCCESS),
        Err(error) => {
            return Err(Failure::Usage(format!("cannot write {}: {error}; choose another --out", out.display())));
        }
        Ok(summary) => summary,
    };
    for thing in &summary.left_out {
        output::tell("warning", thing);
    }
    for note in &summary.notes {
        output::tell("note", note);
    }
    Ok(ExitCode::SUCCESS)
}

fn write(original: Original, out: impl Write) -> io::Result<Summary> {
    let mut out = BufWriter::new(out);
    let summary = original.write(&mut out)?;
    out.flush().map(|()| summary)
}
