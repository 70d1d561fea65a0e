//! Turns an error into a message and an exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use crm_bounds::Error;
use crm_traits::ParameterError;

/// Flags that cannot work together, or that do not apply. The command exits with 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

/// What `--fail` asks for. The command exits with 3.
#[derive(Debug, thiserror::Error)]
#[error("found {}, and --fail is given", crate::output::counted(*.0, "change"))]
pub struct ChangesLeft(pub u64);

/// Prints `error` and picks the status: 0 for a closed pipe, 2 for a bad flag, 3 for `--fail`, and
/// 1 for the rest.
pub fn report(error: &anyhow::Error) -> ExitCode {
    if is_closed_pipe(error) {
        return ExitCode::SUCCESS;
    }
    let (message, status) = match error.chain().find_map(flag_fault) {
        Some(message) => (message, 2),
        None if error.chain().any(|cause| cause.is::<Usage>()) => (describe(error), 2),
        None if error.is::<ChangesLeft>() => (describe(error), 3),
        None if matches!(error.downcast_ref(), Some(Error::Numeric(_))) => {
            let advice = "choose another --rep, or a less extreme --mass, --rate, --concentration or --discount";
            (format!("{}; {advice}", describe(error)), 1)
        }
        None => (describe(error), 1),
    };
    // With standard error closed too, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "error: {message}");
    ExitCode::from(status)
}

/// The message for a library error that a flag is to blame for.
fn flag_fault(cause: &(dyn std::error::Error + 'static)) -> Option<String> {
    if let Some(ParameterError {
        name,
        value,
        allowed,
    }) = cause.downcast_ref()
    {
        return Some(format!(
            "--{} is {value:?}, but must be {allowed}",
            name.replace('_', "-")
        ));
    }
    match cause.downcast_ref()? {
        Error::Unavailable { .. } => Some(format!("--rep {cause}")),
        Error::NoBound(_) => Some(format!("{cause}; choose another --rep")),
        Error::OutsideSupport { .. } => Some(format!("{cause}; choose another --likelihood")),
        Error::TooManyAtoms { .. } => Some(format!(
            "{cause}; ask for a lower --level, fewer --observations or a wider --tolerance"
        )),
        _ => None,
    }
}

/// The chain of causes, without those that a wrapper has already quoted.
fn describe(error: &anyhow::Error) -> String {
    if let Some(error) = error.downcast_ref::<Box<crm_table::Error>>() {
        return crate::table::explain(error);
    }
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let kind = (cause.downcast_ref().map(io::Error::kind))
            .or_else(|| cause.downcast_ref::<serde_json::Error>()?.io_error_kind());
        kind == Some(io::ErrorKind::BrokenPipe)
    })
}
