//! Reads one repository through the distribution API of OCI.

use std::sync::Arc;
use std::time::Duration;

use hyper::body::{Bytes, Incoming};
use hyper::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderValue, LINK, LOCATION, RETRY_AFTER};
use hyper::{Method, Request, Response, StatusCode, Uri};
use sigstore_verify::crypto::sha256;
use tokio::time::{Instant, sleep, sleep_until};

use super::addresses::{Reach, is_origin_of, reach_of};
use super::auth::Access;
use super::client::{Client, lock};
use super::failure::Failure;
use super::manifest::{Descriptor, Manifest};
use super::options::Endpoint;
use super::transport::body_of;
use crate::model::signing::{Reference, is_digest};

const LONGEST_MANIFEST: usize = 4 << 20;
const LONGEST_BLOB: usize = 16 << 20;
const MOST_REDIRECTS: usize = 3;
const MOST_PAGES: usize = 8;
const MOST_AUTHORIZATIONS: usize = 500;
const BEFORE_RETRY: Duration = Duration::from_millis(200);
/// The wait after status 429, if the registry states none in seconds.
const USUAL_PAUSE: Duration = Duration::from_secs(5);
/// The pause denies new images in every namespace, so Plimsoll then asks again in any case.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A fetch fails at once if a registry has asked for a longer wait.
const LONGEST_PAUSE_TO_AWAIT: Duration = Duration::from_secs(10);
/// What container runtimes accept, so that a tag gives the digest that they would pull.
const MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json";

/// One repository, at its registry or at the mirror of that.
pub struct Repository<'a> {
    pub client: &'a Arc<Client>,
    registry: &'a str,
    endpoint: Endpoint,
    /// The repository's name at the endpoint.
    name: String,
}

impl<'a> Repository<'a> {
    /// The repository of an image.
    pub fn of(image: &'a Reference, client: &'a Arc<Client>) -> Self {
        let endpoint = client.options.endpoint_of(&image.registry);
        Self {
            client,
            registry: &image.registry,
            name: format!("{}{}", endpoint.prefix, image.repository),
            endpoint,
        }
    }

    /// The digest that a tag stands for. `None` if there is no such tag.
    pub async fn resolve(&self, tag: &str) -> Result<Option<String>, Failure> {
        // Docker Hub does not count a HEAD as a pull.
        let url = self.url("manifests", tag)?;
        let Some(head) = self.found(self.ask(Method::HEAD, &url).await?).await? else {
            return Ok(None);
        };
        if let Some(digest) =
            text_of(head.headers(), "docker-content-digest").filter(|it| is_digest(it))
        {
            return Ok(Some(digest.to_owned()));
        }
        let Some(response) = self.found(self.ask(Method::GET, &url).await?).await? else {
            return Ok(None);
        };
        Ok(Some(digest_of(&manifest_in(response).await?)))
    }

    /// The manifest or the index with a tag or a digest. `None` if there is none.
    pub async fn manifest(&self, version: &str) -> Result<Option<Manifest>, Failure> {
        let response = self
            .ask(Method::GET, &self.url("manifests", version)?)
            .await?;
        let Some(response) = self.found(response).await? else {
            return Ok(None);
        };
        let body = manifest_in(response).await?;
        if is_digest(version) {
            require_digest(&body, version)?;
        }
        Manifest::parse(&body).map(Some)
    }

    /// The manifests that have a digest as their subject. Empty if the registry lacks that API.
    pub async fn referrers(&self, digest: &str) -> Result<Manifest, Failure> {
        let (mut url, mut all) = (self.url("referrers", digest)?, Manifest::default());
        let mut bytes = 0;
        for _ in 0..MOST_PAGES {
            let response = self.ask(Method::GET, &url).await?;
            if [400, 405, 406].contains(&response.status().as_u16()) {
                return Ok(all);
            }
            let Some(response) = self.found(response).await? else {
                return Ok(all);
            };
            let next = text_of(response.headers(), LINK.as_str()).and_then(next_page);
            let next = next.and_then(|it| joined(&url, it));
            let page = manifest_in(response).await?;
            bytes += page.len();
            if bytes > LONGEST_MANIFEST {
                break;
            }
            all.manifests.extend(Manifest::parse(&page)?.manifests);
            match next.filter(|it| is_origin_of(it, &self.endpoint)) {
                Some(next) => url = next,
                None => return Ok(all),
            }
        }
        all.is_cut = true;
        Ok(all)
    }

    /// A blob. The URLs that its descriptor may list are never used.
    pub async fn blob(&self, blob: &Descriptor) -> Result<Option<Bytes>, Failure> {
        if blob.size > LONGEST_BLOB {
            let limit = LONGEST_BLOB >> 20;
            return Err(Failure::Unusable(format!(
                "{} is longer than {limit} MiB",
                blob.digest
            )));
        }
        let response = self
            .ask(Method::GET, &self.url("blobs", &blob.digest)?)
            .await?;
        let Some(response) = self.found(response).await? else {
            return Ok(None);
        };
        let body = body_of(response, blob.size, &blob.digest).await?;
        require_digest(&body, &blob.digest).map(|()| Some(body))
    }

    fn url(&self, collection: &str, item: &str) -> Result<Uri, Failure> {
        let Endpoint { scheme, host, .. } = &self.endpoint;
        let url = format!("{scheme}://{host}/v2/{}/{collection}/{item}", self.name);
        url.parse()
            .map_err(|_| Failure::Unusable(format!("{url} is not a URL")))
    }

    fn access(&self) -> Access<'_> {
        Access {
            client: self.client,
            endpoint: &self.endpoint,
            repository: &self.name,
        }
    }

    /// The response if it is a success, and `None` for status 404.
    async fn found(
        &self,
        response: Response<Incoming>,
    ) -> Result<Option<Response<Incoming>>, Failure> {
        match response.status() {
            StatusCode::OK => Ok(Some(response)),
            StatusCode::NOT_FOUND => {
                discard(response).await;
                Ok(None)
            }
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                Err(self.access().refusal(status).await)
            }
            status => Err(Failure::Unusable(format!("it answers {status}"))),
        }
    }

    /// Sends a request, and once more after a failure that may pass.
    async fn ask(&self, method: Method, url: &Uri) -> Result<Response<Incoming>, Failure> {
        match self.ask_once(&method, url).await {
            Err(Failure::Unavailable(_) | Failure::RateLimited) => sleep(BEFORE_RETRY).await,
            answer => return answer,
        }
        self.ask_once(&method, url).await
    }

    async fn ask_once(&self, method: &Method, url: &Uri) -> Result<Response<Incoming>, Failure> {
        match self.client.pause_of(self.registry) {
            Some(end) if end > Instant::now() + LONGEST_PAUSE_TO_AWAIT => {
                return Err(Failure::RateLimited);
            }
            Some(end) => sleep_until(end).await,
            None => {}
        }
        let seconds = match self.ask_with_access(method, url).await {
            Ok(response) if response.status() == StatusCode::TOO_MANY_REQUESTS => {
                text_of(response.headers(), RETRY_AFTER.as_str()).and_then(|it| it.parse().ok())
            }
            Err(Failure::RateLimited) => None,
            Ok(response) if response.status().is_server_error() => {
                return Err(Failure::Unavailable(format!(
                    "it answers {}",
                    response.status()
                )));
            }
            answer => return answer,
        };
        let pause = seconds
            .map_or(USUAL_PAUSE, Duration::from_secs)
            .min(LONGEST_PAUSE);
        lock(&self.client.pauses).insert(self.registry.to_owned(), Instant::now() + pause);
        Err(Failure::RateLimited)
    }

    async fn ask_with_access(
        &self,
        method: &Method,
        url: &Uri,
    ) -> Result<Response<Incoming>, Failure> {
        let key = (self.registry.to_owned(), self.name.clone());
        let known = lock(&self.client.authorizations).get(&key).cloned();
        let (response, is_own) = self.follow(method, url, known.as_ref()).await?;
        // ECR answers an expired password with 403, and names no scheme then.
        let has_expired = known.is_some() && response.status() == StatusCode::FORBIDDEN;
        if !is_own || response.status() != StatusCode::UNAUTHORIZED && !has_expired {
            return Ok(response);
        }
        lock(&self.client.authorizations).pop(&key);
        if has_expired {
            return Box::pin(self.ask_with_access(method, url)).await;
        }
        let headers = response.headers().clone();
        discard(response).await;
        let authorization = self.access().answer(&headers).await?;
        let (response, _) = self.follow(method, url, Some(&authorization)).await?;
        if ![StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&response.status()) {
            let mut known = lock(&self.client.authorizations);
            known.put(key, authorization);
            if known.len() > MOST_AUTHORIZATIONS {
                known.pop_lru();
            }
        }
        Ok(response)
    }

    /// Follows redirects. Returns the last response, and whether the registry itself gave it. The
    /// authorization is sent only until a redirect leaves the registry.
    async fn follow(
        &self,
        method: &Method,
        url: &Uri,
        authorization: Option<&HeaderValue>,
    ) -> Result<(Response<Incoming>, bool), Failure> {
        let (mut url, mut reach, mut is_own) = (url.clone(), Reach::Any, true);
        for _ in 0..=MOST_REDIRECTS {
            let mut request = Request::new(Default::default());
            (*request.method_mut(), *request.uri_mut()) = (method.clone(), url.clone());
            let headers = request.headers_mut();
            headers.insert(ACCEPT, HeaderValue::from_static(MANIFEST_TYPES));
            headers.extend(
                authorization
                    .filter(|_| is_own)
                    .map(|it| (AUTHORIZATION, it.clone())),
            );
            let response = self.client.transport.send(request, reach).await?;
            if !response.status().is_redirection() {
                return Ok((response, is_own));
            }
            let location =
                text_of(response.headers(), LOCATION.as_str()).and_then(|it| joined(&url, it));
            url = location
                .ok_or_else(|| Failure::Unusable("it redirects to no usable URL".to_owned()))?;
            discard(response).await;
            reach =
                reach_of(&url, &self.endpoint, &self.client.options).map_err(Failure::Unusable)?;
            is_own &= is_origin_of(&url, &self.endpoint);
        }
        Err(Failure::Unusable(format!(
            "it redirects more than {MOST_REDIRECTS} times"
        )))
    }
}

async fn manifest_in(response: Response<Incoming>) -> Result<Bytes, Failure> {
    body_of(response, LONGEST_MANIFEST, "a manifest").await
}

/// Reads a short body to its end, so that its connection can be used again.
async fn discard(response: Response<Incoming>) {
    let _ = body_of(response, 4 << 10, "").await;
}

fn text_of<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

/// The target of a `Link` header such as `</v2/a?last=b>; rel="next"`.
fn next_page(link: &str) -> Option<&str> {
    let (target, parameters) = link.strip_prefix('<')?.split_once('>')?;
    parameters.contains("next").then_some(target)
}

/// The URL that a header refers to, in full or by an absolute path.
fn joined(base: &Uri, target: &str) -> Option<Uri> {
    let (scheme, host) = (base.scheme_str()?, base.authority()?);
    let whole = match target {
        _ if target.starts_with("//") => format!("{scheme}:{target}"),
        _ if target.starts_with('/') => format!("{scheme}://{host}{target}"),
        _ => target.to_owned(),
    };
    whole.parse().ok()
}

fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256(bytes).to_hex())
}

fn require_digest(bytes: &[u8], digest: &str) -> Result<(), Failure> {
    match digest_of(bytes) == digest {
        true => Ok(()),
        false => Err(Failure::Unusable(format!(
            "what it gives for {digest} has another digest"
        ))),
    }
}
