//! Answers a registry's demand for authentication.

use std::sync::Arc;

use http_auth::{ChallengeParser, ChallengeRef};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, WWW_AUTHENTICATE};
use hyper::{Request, StatusCode, Uri};
use serde::Deserialize;

use super::addresses::reach_of;
use super::client::Client;
use super::credentials::Credential;
use super::failure::Failure;
use super::options::Endpoint;
use super::transport::body_of;

const LONGEST_TOKEN_RESPONSE: usize = 32 << 10;

/// The way into one repository.
pub struct Access<'a> {
    pub client: &'a Arc<Client>,
    pub endpoint: &'a Endpoint,
    /// The repository's name at the endpoint.
    pub repository: &'a str,
}

#[derive(Deserialize)]
struct Tokens {
    token: Option<String>,
    access_token: Option<String>,
}

impl Access<'_> {
    /// The `Authorization` that answers the headers of a response with status 401.
    pub async fn answer(&self, headers: &HeaderMap) -> Result<HeaderValue, Failure> {
        let texts = headers.get_all(WWW_AUTHENTICATE).iter();
        let challenges = texts
            .filter_map(|it| it.to_str().ok())
            .flat_map(ChallengeParser::new);
        let bearer = challenges
            .flatten()
            .find(|it| it.scheme.eq_ignore_ascii_case("bearer"));
        match (self.credential().await, bearer) {
            (Ok(Some(Credential::Token(token))), _) => header("Bearer", &token),
            // A public image needs no credential, so a fault in finding one shows only in a
            // refusal.
            (credential, Some(challenge)) => {
                self.token(&challenge, credential.ok().flatten()).await
            }
            (Ok(Some(Credential::Basic(encoded))), None) => header("Basic", &encoded),
            _ => Err(self.refusal(StatusCode::UNAUTHORIZED).await),
        }
    }

    /// Says that the registry refuses access, and whether Plimsoll has a credential for it.
    pub async fn refusal(&self, status: StatusCode) -> Failure {
        let host = &self.endpoint.host;
        let detail = match self.credential().await {
            Ok(Some(_)) => format!(
                "the credential for {host} has expired or may not pull the repository, or that \
                 does not exist"
            ),
            Ok(None) => format!(
                "the Docker configuration has no credential for {host}, or the repository does \
                 not exist"
            ),
            Err(cause) => cause,
        };
        Failure::Unauthorized(format!("it answers {status}; {detail}"))
    }

    async fn credential(&self) -> Result<Option<Credential>, String> {
        let (client, host) = (self.client.clone(), self.endpoint.host.clone());
        let repository = self.repository.to_owned();
        let finding =
            tokio::task::spawn_blocking(move || client.credentials.find(&host, &repository));
        finding.await.map_err(|error| error.to_string())?
    }

    /// Asks the realm for a token. Plimsoll chooses the scope, and follows no redirect from here.
    async fn token(
        &self,
        challenge: &ChallengeRef<'_>,
        credential: Option<Credential>,
    ) -> Result<HeaderValue, Failure> {
        let parameter = |name: &str| {
            let found = challenge
                .params
                .iter()
                .find(|(own, _)| own.eq_ignore_ascii_case(name));
            found.map(|(_, value)| value.to_unescaped())
        };
        let unusable = || Failure::Unusable("it names no usable token realm".to_owned());
        let realm = parameter("realm")
            .and_then(|it| it.parse::<Uri>().ok())
            .ok_or_else(unusable)?;
        let reach =
            reach_of(&realm, self.endpoint, &self.client.options).map_err(Failure::Unusable)?;
        let mut fields = vec![("scope", format!("repository:{}:pull", self.repository))];
        fields.extend(parameter("service").map(|it| ("service", it)));
        let encoded = |fields: &[_]| {
            form_urlencoded::Serializer::new(String::new())
                .extend_pairs(fields)
                .finish()
        };

        let request = if let Some(Credential::RefreshToken(token)) = credential {
            fields.push(("grant_type", "refresh_token".to_owned()));
            fields.extend([
                ("client_id", "plimsoll".to_owned()),
                ("refresh_token", token),
            ]);
            let request =
                Request::post(&realm).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
            request.body(encoded(&fields).into())
        } else {
            let separator = if realm.query().is_some() { '&' } else { '?' };
            let mut request = Request::get(format!("{realm}{separator}{}", encoded(&fields)));
            if let Some(Credential::Basic(encoded)) = credential {
                request = request.header(AUTHORIZATION, header("Basic", &encoded)?);
            }
            request.body(Default::default())
        };
        let response = self
            .client
            .transport
            .send(request.map_err(|_| unusable())?, reach)
            .await?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::TOO_MANY_REQUESTS => return Err(Failure::RateLimited),
            status if status.is_client_error() => return Err(self.refusal(status).await),
            status => {
                return Err(Failure::Unavailable(format!(
                    "its token realm answers {status}"
                )));
            }
        }
        let body = body_of(response, LONGEST_TOKEN_RESPONSE, "its token").await?;
        let tokens = serde_json::from_slice::<Tokens>(&body).ok();
        let token = tokens.and_then(|it| {
            [it.token, it.access_token]
                .into_iter()
                .flatten()
                .find(|it| !it.is_empty())
        });
        let missing = || Failure::Unusable("its token realm gives no token".to_owned());
        header("Bearer", &token.ok_or_else(missing)?)
    }
}

fn header(scheme: &str, secret: &str) -> Result<HeaderValue, Failure> {
    let mut value = HeaderValue::try_from(format!("{scheme} {secret}")).map_err(|_| {
        Failure::Unauthorized("the credential has a character that HTTP cannot carry".to_owned())
    })?;
    value.set_sensitive(true);
    Ok(value)
}
