//! `audit`, before a stand-in API server whose continue tokens expire.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use k8s_openapi::apimachinery::pkg::version::Info;
use serde_json::{Value, json};

use crate::support::Folder;
use crate::support::objects::*;

/// Five pods on pages of two. The first list's third page has expired.
struct StandIn {
    offers_a_token: bool,
    has_expired: bool,
}

impl StandIn {
    fn answer(&mut self, target: &str) -> (u16, Value) {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let status = |code, metadata| {
            (
                code,
                json!({"kind": "Status", "status": "Failure", "code": code, "metadata": metadata}),
            )
        };
        if !path.ends_with("/pods") {
            return match path {
                "/version" => (200, json!(Info::default())),
                _ => (200, json!({"metadata": {}, "items": []})),
            };
        }
        let token = query.split('&').find_map(|it| it.strip_prefix("continue="));
        let first: usize = token.map_or(0, |it| it.parse().unwrap());
        if first == 4 && !std::mem::replace(&mut self.has_expired, true) {
            return status(410, json!({"continue": self.offers_a_token.then_some("4")}));
        }
        let one = |number| {
            let metadata = json!({"name": format!("p{number}"), "namespace": "shop"});
            merged(pod(privileged()), json!({"metadata": metadata}))
        };
        let items = Value::from_iter((first..5).take(2).map(one));
        let next = (first < 4).then(|| (first + 2).to_string());
        (200, json!({"metadata": {"continue": next}, "items": items}))
    }

    fn serve(&mut self, mut stream: TcpStream) {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let (code, body) = self.answer(head[0].split(' ').nth(1).unwrap());
        let _ = write!(
            stream,
            "HTTP/1.1 {code} A\r\nConnection: close\r\n\r\n{body}"
        );
    }
}

#[test]
fn a_scan_goes_on_past_an_expired_token_and_sees_each_object_once() {
    for offers_a_token in [true, false] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let mut stand_in = StandIn {
            offers_a_token,
            has_expired: false,
        };
        std::thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|it| stand_in.serve(it))
        });
        let kubeconfig = json!({
            "current-context": "a",
            "contexts": [{"name": "a", "context": {"cluster": "a"}}],
            "clusters": [{"name": "a", "cluster": {"server": address}}],
        });
        let folder = Folder::new();
        folder.write("kubeconfig", kubeconfig.to_string());
        let ran = folder.plimsoll("audit --kubeconfig kubeconfig --output json", "");
        assert_eq!(ran.status, 1, "{ran:?}");
        let report = ran.json();
        let names = report["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["name"]);
        assert_eq!(Vec::from_iter(names), ["p0", "p1", "p2", "p3", "p4"]);
    }
}
