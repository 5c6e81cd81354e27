//! The real CoreDNS, and queries to it.

use std::fs::File;
use std::net::{Ipv4Addr, UdpSocket};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use super::{Folder, Process, command_with, eventually, run};

/// The one release that can be installed.
pub const RELEASE: &str = "1.8.4";

static COREDNS: LazyLock<String> = LazyLock::new(|| locate("coredns"));
static BUBBLEWRAP: LazyLock<String> = LazyLock::new(|| locate("bwrap"));

fn locate(program: &str) -> String {
    let mut shell = command_with("sh", &[program]);
    let path = run(shell.args(["-c", "command -v \"$0\"", program]), "").ok();
    path.trim().to_owned()
}

pub struct CoreDns {
    process: Process,
    folder: Folder,
}

impl CoreDns {
    /// Fails with its log if it refuses the file. Every block must bind to loopback.
    pub fn start(text: &str) -> Result<Self, String> {
        let folder = Folder::new();
        let mut command = Command::new(&*COREDNS);
        command.args(["-conf", &folder.write("Corefile", text)]);
        Self::launch(command, folder, &["CoreDNS-"])
    }

    /// Starts it as in a pod, with these files in `/etc/coredns`, on a network that has nothing but
    /// a loopback interface of its own. So any text is safe, and no port is ever taken.
    pub fn start_apart(files: &[(&str, &str)]) -> Result<Self, String> {
        let folder = Folder::new();
        for (path, text) in files {
            folder.write(&format!("etc/coredns/{path}"), text);
        }
        folder.write("etc/resolv.conf", "nameserver 127.0.0.9\n");
        folder.write("etc/hosts", "127.0.0.1 localhost\n");
        folder.write("account/token", "unused");

        let mut command = Command::new(&*BUBBLEWRAP);
        command.args(["--unshare-user", "--unshare-net", "--die-with-parent"]);
        command.args(["--cap-add", "CAP_NET_BIND_SERVICE", "--proc", "/proc"]);
        for libraries in ["/lib", "/lib64"] {
            command.args(["--ro-bind-try", libraries, libraries]);
        }
        let account = "/var/run/secrets/kubernetes.io/serviceaccount";
        command
            .args(["--ro-bind", &folder.path("etc"), "/etc"])
            .args(["--ro-bind", &folder.path("account"), account])
            .args(["--ro-bind", &COREDNS, "/coredns"])
            .args(["--setenv", "KUBERNETES_SERVICE_HOST", "127.0.0.1"])
            .args(["--setenv", "KUBERNETES_SERVICE_PORT", "9"])
            .args(["/coredns", "-conf", "/etc/coredns/Corefile"]);
        // Every check has passed by the time that it waits for an API server.
        Self::launch(command, folder, &["CoreDNS-", "waiting for Kubernetes API"])
    }

    fn launch(mut command: Command, folder: Folder, signs: &[&str]) -> Result<Self, String> {
        let log = File::create(folder.path("log")).unwrap();
        command.stdout(log.try_clone().unwrap()).stderr(log);
        let mut server = Self {
            process: Process(command.spawn().unwrap()),
            folder,
        };
        let has_started = |server: &Self| signs.iter().any(|sign| server.log().contains(sign));
        eventually("CoreDNS starts or exits", || {
            has_started(&server) || server.process.0.try_wait().unwrap().is_some()
        });
        assert!(!server.log().contains("bwrap:"), "{}", server.log());
        if has_started(&server) {
            return Ok(server);
        }
        Err(server.log())
    }

    fn log(&self) -> String {
        self.folder.read("log")
    }
}

/// The address in the last record of the answer, from the server at this port of loopback.
pub fn address_of(name: &str, port: u16) -> Option<Ipv4Addr> {
    const ONE_QUESTION: &[u8] = b"\0\x01\x01\0\0\x01\0\0\0\0\0\0";
    const TYPE_A_CLASS_IN: &[u8] = b"\0\x01\0\x01";
    let mut query = ONE_QUESTION.to_vec();
    for label in name.split('.').chain([""]) {
        query.push(label.len() as u8);
        query.extend(label.bytes());
    }
    query.extend(TYPE_A_CLASS_IN);

    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket
        .set_read_timeout(Some(Duration::from_secs(8)))
        .unwrap();
    socket.send_to(&query, ("127.0.0.1", port)).unwrap();
    let mut reply = [0; 512];
    // This release sends no reply at all for a name that a template fails.
    let length = socket.recv(&mut reply).ok()?;
    let has_answers = reply[6..8] != [0, 0];
    let last_four: [u8; 4] = reply[length - 4..length].try_into().unwrap();
    has_answers.then_some(last_four.into())
}
