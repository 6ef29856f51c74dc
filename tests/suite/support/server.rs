//! A web server on the loopback address: a package index over a folder, or whatever a test answers.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub(crate) struct Server {
    /// Such as `http://127.0.0.1:41234`.
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

pub(crate) fn header(stream: &mut TcpStream, status: u32, length: u64) -> io::Result<()> {
    write!(
        stream,
        "HTTP/1.1 {status} X\r\nContent-Length: {length}\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n"
    )
}

pub(crate) fn send(stream: &mut TcpStream, file: &Path) -> io::Result<()> {
    let Ok(mut file) = fs::File::open(file) else {
        return header(stream, 404, 0);
    };
    header(stream, 200, file.metadata()?.len())?;
    io::copy(&mut file, stream).map(drop)
}

impl Server {
    /// `answer` gets the path of each request.
    pub(crate) fn new(
        answer: impl Fn(&str, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let shared = Arc::new((answer, server.requests.clone()));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || {
                    let lines = Vec::from_iter(
                        BufReader::new(&stream)
                            .lines()
                            .map_while(Result::ok)
                            .take_while(|line| !line.is_empty()),
                    );
                    let path = lines.first()?.split(' ').nth(1)?;
                    shared.1.lock().unwrap().push(path.to_owned());
                    shared.0(path, &mut stream).ok()
                });
            }
        });
        server
    }

    /// Serves the files of `dir`, and below `/simple` an index of its wheels.
    pub(crate) fn of(dir: impl Into<PathBuf>) -> Server {
        let dir = dir.into();
        Server::new(move |path, stream| {
            let Some(package) = path.strip_prefix("/simple/") else {
                return send(stream, &dir.join(&path[1..]));
            };
            let start = format!("{}-", package.trim_end_matches('/').replace('-', "_"));
            let names =
                fs::read_dir(&dir)?.map(|entry| entry.unwrap().file_name().into_string().unwrap());
            let page = String::from_iter(
                names
                    .filter(|name| name.starts_with(&start))
                    .map(|name| format!("<a href='/{name}'>{name}</a>")),
            );
            header(stream, 200, page.len() as u64)?;
            stream.write_all(page.as_bytes())
        })
    }

    /// The paths that have been asked for since the last call.
    pub(crate) fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}
