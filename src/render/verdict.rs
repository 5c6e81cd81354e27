//! Turns what kept something from being rendered into errors, warnings and reasons.

use super::options::Options;
use super::output::Obstacle;
use crate::manifest::{Caveats, InputError, Location, Unknown};
use crate::model::words::clip;

/// How the obstacles of one build are reported.
#[derive(Default)]
pub struct Verdict {
    pub errors: Vec<InputError>,
    /// Why parts are not checked, where that is no error, each with its place if it has one.
    pub gaps: Vec<(String, Option<Location>)>,
    pub missing: Vec<Unknown>,
}

impl Verdict {
    /// Sorts a build's obstacles, as the flags say.
    pub fn of(obstacles: Vec<Obstacle>, options: &Options) -> Self {
        let mut verdict = Self::default();
        for obstacle in obstacles {
            match obstacle {
                Obstacle::Error(error) => verdict.errors.push(error),
                Obstacle::Remote(error) | Obstacle::OutOfReach(error) if options.skip_remote => {
                    verdict.gaps.push((error.cause, error.location));
                }
                Obstacle::Remote(mut error) => {
                    error.cause += "; pass --allow-remote to fetch it, or --skip-remote";
                    verdict.errors.push(error);
                }
                Obstacle::OutOfReach(mut error) => {
                    error.cause += "; pass --skip-remote to go on without it";
                    verdict.errors.push(error);
                }
                Obstacle::Unknown(unknown) => {
                    verdict.gaps.push((unknown.cause.clone(), None));
                    let cause =
                        format!("what it deploys is not checked in full: {}", unknown.cause);
                    verdict.missing.push(Unknown { cause, ..unknown });
                }
                Obstacle::LeftOut(reason) => verdict.gaps.push((reason.to_owned(), None)),
                Obstacle::Waiting => {}
            }
        }
        verdict
    }

    /// Records the verdict on the deployer that it is about.
    pub fn apply(&self, caveats: &mut Caveats) {
        caveats.missing.clone_from(&self.missing);
        caveats.has_error = !self.errors.is_empty();
        let reasons = Vec::from_iter(self.gaps.iter().map(|(reason, _)| &**reason));
        caveats.unrendered = match caveats.has_error {
            true => Some("rendering failed, as the errors say".to_owned()),
            false => (!reasons.is_empty()).then(|| reasons.join("; ")),
        };
    }
}

/// An error of a deployer's build, which names the deployer. If the error has no place in the
/// user's own files, it is put at the deployer.
pub fn attribute(
    error: InputError,
    title: &str,
    deployer: &Location,
    is_editable: impl Fn(&Location) -> bool,
) -> InputError {
    if let Some(location) = error.location.clone().filter(is_editable) {
        return InputError::at(location, format!("{title}: {}", error.cause));
    }
    // The path of a fetched or unpacked file would mean nothing to the user.
    let file = match error.file.starts_with('/') {
        true => "",
        false => error.file.trim(),
    };
    let mut cause = match file {
        "" => format!("{title}: {}", error.cause),
        file => format!("{title}: {file}: {}", error.cause),
    };
    if let Some(Location { source, span }) = error.location.filter(|_| file.ends_with("(rendered)"))
    {
        let line = source.text[source.line_around(span.start)].trim();
        cause += &format!(", at {:?}", clip(line, 80));
    }
    InputError::at(deployer.clone(), cause)
}
