//! One file, from its server or a mirror, held to its size and hash. curl is the transport, so its proxies,
//! certificates and `.netrc` apply.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use sha2::{Digest, Sha256};

use super::{Fetcher, failed};
use crate::formats::project::lock::LockedFile;
use crate::spec::{Error, ErrorKind, one_line, show, without_credentials};
use crate::system::{Env, typed};

const MIRROR: &str = "MLFIND_MIRROR";
const ATTEMPTS: u32 = 3;
/// The most that is taken of a file whose size is not locked yet.
const MAX_SIZE: u64 = 16 << 30;

/// Where files come from in place of their servers.
pub(super) enum Mirror {
    /// It has each file by its name.
    Folder(PathBuf),
    /// It replaces the scheme and the host of each address.
    Server(String),
}

/// Why one attempt has failed.
enum Failure {
    /// Another attempt may do better.
    Passing(String),
    Lasting(String),
    /// This machine is at fault.
    Local(Error),
}

impl Mirror {
    pub(super) fn of(env: &Env) -> Result<Option<Mirror>, Error> {
        let Some(value) = env.peek(MIRROR) else {
            return Ok(None);
        };
        let text = value.to_string_lossy();
        let text = text.trim().trim_matches(['"', '\'']);
        if text.starts_with("http://") || text.starts_with("https://") {
            return Ok(Some(Mirror::Server(text.trim_end_matches('/').to_owned())));
        }
        match typed::one(
            text.strip_prefix("file://")
                .map_or(&value, |path| path.as_ref()),
            env,
        ) {
            Some(folder) if folder.path.is_dir() => Ok(Some(Mirror::Folder(folder.path))),
            _ => Err(Error::invalid(format!(
                "{MIRROR} is `{}`, which is neither a folder nor an HTTP or HTTPS address",
                one_line(&without_credentials(text))
            ))),
        }
    }
}

impl Fetcher<'_> {
    /// Writes `file` to `path`, and returns it with its size and hash.
    pub(super) fn download(&self, file: &LockedFile, path: &Path) -> Result<LockedFile, Error> {
        let url = match &self.mirror {
            Some(Mirror::Server(server)) => format!(
                "{server}/{}",
                file.url.splitn(4, '/').last().unwrap_or_default()
            ),
            _ => file.url.clone(),
        };
        let mut fixes = vec![format!(
            "put {} into a folder, and set {MIRROR} to that folder",
            file.name()
        )];
        let mut source = one_line(&without_credentials(&url));
        let mut result = Err(Failure::Lasting(String::new()));
        if let Some(Mirror::Folder(folder)) = &self.mirror {
            source = show(&folder.join(file.name()));
            fixes = vec![format!("download {} into {}", file.url, show(folder))];
            let opened = Some(folder.join(file.name()))
                .filter(|copy| copy.is_file())
                .and_then(|copy| File::open(copy).ok());
            result = opened
                .ok_or(Failure::Lasting(
                    "it is no file that can be read".to_owned(),
                ))
                .and_then(|mut copy| self.receive(file, &mut copy, path));
        } else if let Some(variable) = self.offline {
            fixes.insert(0, format!("run `mlfind fetch` first, without {variable}"));
            result = Err(Failure::Lasting(format!("{variable} forbids a download")));
        } else {
            fixes.insert(0, "try again; behind a proxy, set HTTPS_PROXY".to_owned());
            for attempt in 0..ATTEMPTS {
                std::thread::sleep(self.patience / 30 * attempt);
                result = self.curl(file, &url, path);
                if !matches!(result, Err(Failure::Passing(_))) {
                    break;
                }
            }
        }
        let why = match result {
            Ok(got) if file.size.is_some_and(|size| Some(size) != got.size) => format!(
                "it has {} bytes, and {} are locked",
                got.size.unwrap_or(0),
                file.size.unwrap_or(0)
            ),
            Ok(got) if file.sha256.is_some() && file.sha256 != got.sha256 => {
                "its SHA-256 is not the one that is locked, so it is another file".to_owned()
            }
            Ok(got) => return Ok(got),
            Err(Failure::Local(error)) => return Err(error),
            Err(Failure::Passing(why)) => format!("{why}, in {ATTEMPTS} attempts"),
            Err(Failure::Lasting(why)) => why,
        };
        Err(Error::new(ErrorKind::Io, format!("can't fetch {source}: {why}")).with_fixes(fixes))
    }

    fn curl(&self, file: &LockedFile, url: &str, path: &Path) -> Result<LockedFile, Failure> {
        let seconds = self.patience.as_secs().max(1).to_string();
        let mut command = Env::new(self.env.clone()).command("curl".as_ref());
        // Its own retries would repeat bytes in the stream. The address may hold a password, so it stays
        // off the command line.
        command.args("--config - --fail --location --silent --show-error --globoff --netrc-optional --retry 0".split(' '));
        command.args("--proto =http,https --proto-redir =http,https --speed-limit 1".split(' '));
        command.args(["--speed-time", &seconds, "--connect-timeout", &seconds]);
        let mut curl = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| {
                let fixes = vec![
                    "install curl".to_owned(),
                    format!(
                        "download {} into a folder, and set {MIRROR} to that folder",
                        file.url
                    ),
                ];
                Failure::Local(
                    Error::new(ErrorKind::Io, format!("curl can't be run: {error}"))
                        .with_fixes(fixes),
                )
            })?;
        let _ = curl
            .stdin
            .take()
            .map(|mut stdin| writeln!(stdin, "url = {url:?}"));
        let received = curl
            .stdout
            .take()
            .map(|mut body| self.receive(file, &mut body, path));
        if !matches!(received, Some(Ok(_))) {
            let _ = curl.kill();
        }
        let output = curl
            .wait_with_output()
            .map_err(|error| Failure::Lasting(error.to_string()))?;
        let got = received.unwrap_or(Err(Failure::Lasting("curl gave no output".to_owned())))?;
        let said = String::from_utf8_lossy(&output.stderr);
        let said = one_line(
            said.lines()
                .find(|line| line.starts_with("curl:"))
                .unwrap_or("curl has failed"),
        );
        match output.status.code() {
            Some(0) if file.size > got.size => {
                Err(Failure::Passing("the answer was cut short".to_owned()))
            }
            Some(0) => Ok(got),
            // 22 is for an HTTP error, and the others for a connection that has failed, stalled or been cut.
            Some(22)
                if ["error: 5", "error: 408", "error: 429"]
                    .iter()
                    .any(|status| said.contains(status)) =>
            {
                Err(Failure::Passing(said))
            }
            Some(6 | 7 | 16 | 18 | 28 | 35 | 52 | 55 | 56 | 92) => Err(Failure::Passing(said)),
            _ => Err(Failure::Lasting(said)),
        }
    }

    /// Copies `body` to `path`, but no more of it than `file` should have.
    fn receive(
        &self,
        file: &LockedFile,
        body: &mut dyn Read,
        path: &Path,
    ) -> Result<LockedFile, Failure> {
        let unwritable = |error| Failure::Local(failed(path)(error));
        let mut copy = File::create(path).map_err(unwritable)?;
        let (mut hash, mut size, limit) = (Sha256::new(), 0, file.size.unwrap_or(MAX_SIZE));
        let mut buffer = vec![0; 256 << 10];
        loop {
            let count = match body.read(&mut buffer) {
                Ok(0) => {
                    return Ok(LockedFile {
                        url: file.url.clone(),
                        sha256: Some(format!("{:x}", hash.finalize())),
                        size: Some(size),
                    });
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result.map_err(|error| Failure::Lasting(error.to_string()))?,
            };
            size += count as u64;
            if size > limit {
                return Err(Failure::Lasting(format!(
                    "it has more than {limit} bytes, the most that it may have"
                )));
            }
            hash.update(&buffer[..count]);
            copy.write_all(&buffer[..count]).map_err(unwritable)?;
            (self.progress)(count as u64);
        }
    }
}
