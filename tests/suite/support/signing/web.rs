//! One port on loopback that speaks HTTP, HTTPS, and as a proxy stands in for every host.

use std::sync::{Arc, LazyLock};

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Request, Response};
use hyper_util::rt::TokioIo;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

/// The hosts for which the certificate is valid.
const HOSTS: [&str; 6] = [
    "*.example.com",
    "*.example.net",
    "*.docker.io",
    "ghcr.io",
    "localhost",
    "127.0.0.1",
];

/// The CA in PEM, and the TLS server whose certificate it has signed.
pub static TLS: LazyLock<(String, TlsAcceptor)> = LazyLock::new(|| {
    let mut of_ca = CertificateParams::default();
    of_ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    of_ca
        .distinguished_name
        .push(rcgen::DnType::CommonName, "test registries");
    let ca = CertifiedIssuer::self_signed(of_ca, KeyPair::generate().unwrap()).unwrap();
    let (key, own) = (
        KeyPair::generate().unwrap(),
        CertificateParams::new(HOSTS.map(String::from)),
    );
    let chain = vec![own.unwrap().signed_by(&key, &ca).unwrap().into()];
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config =
        rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, key.into());
    (ca.pem(), Arc::new(config.unwrap()).into())
});

#[derive(Clone, Debug)]
pub struct Asked {
    pub method: String,
    pub host: String,
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub struct Reply(pub Response<Bytes>);

type Handler = Arc<dyn Fn(Asked) -> Reply + Send + Sync>;

impl Asked {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |it| it.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self(
            Response::builder()
                .status(status)
                .body(Bytes::new())
                .unwrap(),
        )
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        (self.0.headers_mut()).insert(name, value.to_string().parse().unwrap());
        self
    }

    pub fn body(mut self, media_type: &str, body: impl Into<Bytes>) -> Self {
        *self.0.body_mut() = body.into();
        self.header("content-type", media_type)
    }

    pub fn json(self, body: &Value) -> Self {
        self.body("application/json", body.to_string())
    }
}

/// Serves until the tests end, and returns the port. The handler may block. It also sees each
/// `CONNECT`, but cannot refuse one.
pub fn serve(handler: impl Fn(Asked) -> Reply + Send + Sync + 'static) -> u16 {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let (port, handler) = (listener.local_addr().unwrap().port(), Arc::new(handler));
    RUNTIME.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(accept(stream, handler.clone()));
        }
    });
    port
}

async fn accept(mut stream: TcpStream, handler: Handler) -> std::io::Result<()> {
    const HANDSHAKE: u8 = 0x16;
    stream.set_nodelay(true)?;
    let mut first = [0];
    stream.peek(&mut first).await?;
    if first == *b"C" {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(stream.read_u8().await?.into());
        }
        handler(Asked {
            method: "CONNECT".to_owned(),
            host: head.split(' ').nth(1).unwrap().to_owned(),
            path: String::new(),
            query: String::new(),
            headers: HeaderMap::new(),
            body: head.into(),
        });
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    } else if first != [HANDSHAKE] {
        answer_all(stream, handler).await;
        return Ok(());
    }
    answer_all(TLS.1.accept(stream).await?, handler).await;
    Ok(())
}

async fn answer_all(stream: impl AsyncRead + AsyncWrite + Unpin, handler: Handler) {
    let answer = |request: Request<Incoming>| {
        let handler = handler.clone();
        async move {
            let (head, body) = request.into_parts();
            let asked = Asked {
                method: head.method.to_string(),
                host: head.headers["host"].to_str().unwrap().to_owned(),
                path: head.uri.path().to_owned(),
                query: head.uri.query().unwrap_or_default().to_owned(),
                headers: head.headers,
                body: body.collect().await?.to_bytes(),
            };
            let Reply(response) = tokio::task::spawn_blocking(move || handler(asked))
                .await
                .unwrap();
            Ok::<_, hyper::Error>(response.map(Full::new))
        }
    };
    let serving = http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(answer));
    let _ = serving.await;
}
