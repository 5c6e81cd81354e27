//! Finds and reads a kubeconfig as kubectl does. kube's own loader refuses some files that kubectl
//! accepts, and falls back to a pod's own cluster on any error.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::Uri;
use hyper::header::HeaderValue;
use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecInteractiveMode, Kubeconfig};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use secrecy::ExposeSecret;

use crate::model::words::unknown;
use crate::proxy;

/// Reads the file of `--kubeconfig`, else the files of `$KUBECONFIG`, else `~/.kube/config`. `None`
/// if nothing names a file, and `~/.kube/config` does not exist.
pub(super) fn find(named: Option<&Path>) -> Result<Option<Kubeconfig>, String> {
    let listed = std::env::var_os("KUBECONFIG").filter(|it| !it.is_empty());
    let paths = match (named, listed) {
        (Some(path), _) => vec![path.to_owned()],
        (None, Some(listed)) => {
            let existing = Vec::from_iter(std::env::split_paths(&listed).filter(|it| it.exists()));
            if existing.is_empty() {
                return Err(format!(
                    "no file of $KUBECONFIG exists ({})",
                    listed.display()
                ));
            }
            existing
        }
        (None, None) => match usual_path().filter(|it| it.exists()) {
            Some(path) => vec![path],
            None => return Ok(None),
        },
    };
    let mut merged = Kubeconfig::default();
    for path in paths {
        let both = Kubeconfig::read_from(&path).and_then(|next| merged.merge(next));
        merged = both.map_err(|error| format!("{}: {}", path.display(), first_line(&error)))?;
    }
    Ok(Some(merged))
}

/// The first line of an error. The other lines of a YAML error quote the file, which may hold a
/// token.
pub(super) fn first_line(error: &impl std::fmt::Display) -> String {
    error
        .to_string()
        .lines()
        .next()
        .unwrap_or_default()
        .to_owned()
}

fn usual_path() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".kube/config"))
}

/// The client settings of the named context or, with `None`, of the current context.
pub(super) fn config_of(file: &Kubeconfig, context: Option<&str>) -> Result<Config, String> {
    let name = context.or(file.current_context.as_deref());
    let name = non_empty(name).ok_or("the kubeconfig has no current-context")?;
    let contexts = file.contexts.iter().map(|it| (&*it.name, &it.context));
    let context = entry("context", name, contexts)?;
    let clusters = file.clusters.iter().map(|it| (&*it.name, &it.cluster));
    let cluster = entry("cluster", &context.cluster, clusters)?;
    let users = file.auth_infos.iter().map(|it| (&*it.name, &it.auth_info));
    let user = match non_empty(context.user.as_deref()) {
        Some(name) => entry("user", name, users)?,
        None => AuthInfo::default(),
    };

    let mut config = Config::new(server_url(&cluster, &user)?);
    config.proxy_url = proxy::for_server(&config.cluster_url, cluster.proxy_url.as_deref())?;
    if let Some(namespace) = non_empty(context.namespace.as_deref()) {
        config.default_namespace = namespace.to_owned();
    }
    config.root_cert = authorities(&cluster)?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
    config.tls_server_name = non_empty(cluster.tls_server_name.as_deref()).map(str::to_owned);
    // Like kubectl, it sends no credentials in the clear.
    if config.cluster_url.scheme_str() == Some("https") {
        config.auth_info = credentials(user, &cluster)?;
    }
    Ok(config)
}

fn entry<'a, T: Clone + Default + 'a>(
    what: &str,
    name: &str,
    all: impl Iterator<Item = (&'a str, &'a Option<T>)> + Clone,
) -> Result<T, String> {
    match all.clone().find(|(own, _)| *own == name) {
        Some((_, entry)) => Ok(entry.clone().unwrap_or_default()),
        None => Err(unknown(what, name, all.map(|(own, _)| own))),
    }
}

/// The API server's URL. A `server` without a scheme uses HTTPS if there is any TLS setting.
fn server_url(cluster: &Cluster, user: &AuthInfo) -> Result<Uri, String> {
    let server = non_empty(cluster.server.as_deref()).ok_or("the cluster has no server")?;
    let for_tls = [
        &cluster.certificate_authority,
        &cluster.certificate_authority_data,
        &user.client_certificate,
        &user.client_certificate_data,
    ];
    let has_tls = for_tls.iter().any(|it| it.is_some());
    let scheme = match () {
        _ if server.contains("://") => "",
        _ if has_tls || cluster.insecure_skip_tls_verify == Some(true) => "https://",
        _ => "http://",
    };
    let url = format!("{scheme}{server}").parse();
    url.map_err(|error| format!("the cluster's server is not a URL: {error}"))
}

fn authorities(cluster: &Cluster) -> Result<Option<Vec<Vec<u8>>>, String> {
    let fault = |error: &dyn std::fmt::Display| {
        format!("the cluster's certificate authority cannot be read: {error}")
    };
    let data = non_empty(cluster.certificate_authority_data.as_deref());
    let pem = match (data, non_empty(cluster.certificate_authority.as_deref())) {
        (Some(data), _) => {
            let joined = String::from_iter(data.split_whitespace());
            BASE64_STANDARD.decode(joined).map_err(|it| fault(&it))?
        }
        (None, Some(path)) => std::fs::read(path).map_err(|it| fault(&format!("{path}: {it}")))?,
        (None, None) => return Ok(None),
    };
    let certificates = CertificateDer::pem_slice_iter(&pem).map(|it| it.map(|it| it.to_vec()));
    let certificates: Result<Vec<_>, _> = certificates.collect();
    match certificates.map_err(|it| fault(&it))? {
        none if none.is_empty() => Err(fault(&"it holds no certificate in PEM")),
        certificates => Ok(Some(certificates)),
    }
}

fn credentials(mut user: AuthInfo, cluster: &Cluster) -> Result<AuthInfo, String> {
    if let Some(path) = non_empty(user.token_file.as_deref()) {
        let token = std::fs::read_to_string(path);
        let token = token.map_err(|error| format!("the tokenFile {path}: {error}"))?;
        if token.trim().is_empty() {
            return Err(format!("the tokenFile {path} is empty"));
        }
        // `tokenFile` takes precedence over `token`. kube reloads the file, but does not trim it.
        user.token = (token.trim() != token).then(|| token.trim().into());
    }
    let token = user.token.as_ref().map(ExposeSecret::expose_secret);
    if token.is_some_and(|it| HeaderValue::from_str(it).is_err()) {
        return Err("the user's token holds a line break or another control character".to_owned());
    }
    if let Some(exec) = &mut user.exec {
        if !std::io::stdin().is_terminal() {
            exec.interactive_mode = Some(ExecInteractiveMode::Never);
        }
        if exec.provide_cluster_info {
            let described = cluster.try_into();
            exec.cluster = Some(described.map_err(|error| format!("the cluster: {error}"))?);
        }
    }
    Ok(user)
}

fn non_empty(text: Option<&str>) -> Option<&str> {
    text.filter(|it| !it.is_empty())
}
