//! Stands between kustomize and helm.
//!
//! kustomize passes a chart's name and release name to helm as they are written, so a kustomization
//! could give helm any flag, such as `--post-renderer=PROGRAM`. It may even come from a remote
//! base, which cannot be inspected beforehand. So kustomize is told to run this binary in place of
//! helm.

use std::env;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// The environment variable that makes this binary act as the guard.
const SWITCH: &str = "PLIMSOLL_HELM_GUARD";

/// The flags that kustomize itself passes to helm.
const FLAGS: [&str; 17] = [
    "--api-versions",
    "--debug",
    "--devel",
    "--generate-name",
    "--include-crds",
    "--kube-version",
    "--name-template",
    "--namespace",
    "--no-hooks",
    "--repo",
    "--short",
    "--skip-tests",
    "--untar",
    "--untardir",
    "--version",
    "-c",
    "-f",
];

/// Lets a kustomize command render charts, through the guard.
pub(super) fn enable_helm(kustomize: &mut Command) -> io::Result<()> {
    kustomize.args(["--enable-helm", "--helm-command"]);
    kustomize.arg(env::current_exe()?).env(SWITCH, "1");
    Ok(())
}

/// If kustomize started this process in place of helm, acts as helm. It returns only
/// otherwise, or with the reason why helm was not run.
pub fn run_as_helm_guard() -> Result<(), String> {
    if env::var_os(SWITCH).is_none() {
        return Ok(());
    }
    let mut arguments = Vec::from_iter(env::args_os().skip(1));
    let is_foreign = |argument: &&OsString| {
        argument.as_encoded_bytes().starts_with(b"-") && FLAGS.iter().all(|it| *argument != it)
    };
    if let Some(flag) = arguments.iter().find(is_foreign) {
        return Err(format!("a chart's settings may not pass {flag:?} to helm"));
    }
    match arguments.first().and_then(|it| it.to_str()) {
        // helm would fetch or read whatever a schema refers to.
        Some("template") => arguments.push("--skip-schema-validation".into()),
        // Before 5.8, kustomize refuses helm 4, although that has all the flags which it passes.
        Some("version") => {
            println!("v3.16.0");
            std::process::exit(0);
        }
        _ => {}
    }
    let error = Command::new("helm")
        .args(arguments)
        .env_remove(SWITCH)
        .exec();
    Err(format!("helm could not be run: {error}"))
}
