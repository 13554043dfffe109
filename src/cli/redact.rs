//! `redact`

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::input::{Dumps, Shared};
use super::{Failure, Outcome, output};
use crate::query::redact::{self, Original};
use crate::query::terms::text::count;

/// Copy a dump with its secrets replaced, in release records too
///
/// Equal secrets get equal stand-ins, so the copy analyses as the original does. It is one YAML file, and holds the
/// whole dump whatever releases are selected.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  helm-forensics redact dump.yaml --out redacted.yaml")]
pub struct Args {
    #[command(flatten)]
    dumps: Dumps,
    /// The file to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub fn run(Args { dumps, out }: Args, shared: &Shared) -> Outcome {
    let is_stdout = out.as_os_str() == "-";
    let request = shared.request(&dumps.paths);
    if !is_stdout {
        request.refuse_as_output(&out)?;
    }
    let dump = request.original()?;
    let written =
        if is_stdout { write(&dump, io::stdout()) } else { File::create(&out).and_then(|file| write(&dump, file)) };
    let secrets = match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(ExitCode::SUCCESS),
        Err(error) => {
            return Err(Failure::Usage(format!("cannot write {}: {error}; choose another --out", out.display())));
        }
        Ok(secrets) => secrets,
    };
    let (secrets, objects) = (count(secrets, "secret value"), count(dump.objects(), "object"));
    let limit = "A secret under an innocent name may remain, so read the copy before sending it";
    output::tell("note", &format!("found {secrets} in {objects}. {limit}"));
    Ok(ExitCode::SUCCESS)
}

fn write(dump: &Original, out: impl Write) -> io::Result<usize> {
    let mut out = BufWriter::new(out);
    let secrets = redact::write(dump, &mut out)?;
    out.flush().map(|()| secrets)
}
