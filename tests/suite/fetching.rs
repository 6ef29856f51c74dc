//! Downloads that go wrong, and archives that do. Each ends in the right files or one clear error.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::locks::{mlfind, pack, set};
use crate::support::server::{Server, header, send};
use crate::support::*;

const IMPATIENT: &str = "MLFIND_TOOL_TIMEOUT=0.2";

fn packed() -> Tree {
    let tree = Tree::new();
    pack(tree.onnxruntime("ort/lib", "1.22.0"), "ort");
    tree
}

fn lock(tree: &Tree, server: &str, name: &str) {
    tree.file(
        "app/mlfind.lock",
        format!(
            "version = 1\n{}",
            set(tree, "onnxruntime 1.22.0", server, name)
        ),
    );
}

fn in_store(tree: &Tree) -> usize {
    fs::read_dir(tree.at("data/mlfind/sdks")).map_or(0, Iterator::count)
}

#[test]
#[ignore = "needs curl"]
fn a_bad_answer_gets_its_cause_and_leaves_nothing() {
    let tree = packed();
    let good = fs::read(tree.at("files/ort.tar.gz")).unwrap();
    let server = Server::new(move |path, stream| {
        let size = good.len() as u64;
        match path.split('/').nth(1).unwrap() {
            "changed" => header(stream, 200, size)
                .and_then(|()| stream.write_all(&[&good[1..], b"x"].concat())),
            "cut" => header(stream, 200, size).and_then(|()| stream.write_all(&good[..9])),
            "stalled" => header(stream, 200, size)
                .map(|()| std::thread::sleep(std::time::Duration::from_secs(60))),
            "endless" => stream
                .write_all(b"HTTP/1.1 200 X\r\n\r\n")
                .and_then(|()| std::io::copy(&mut std::io::repeat(0), stream).map(drop)),
            "file" => stream.write_all(b"HTTP/1.1 302 X\r\nLocation: file:///dev/null\r\n\r\n"),
            status => header(stream, status.parse().unwrap(), 0),
        }
    });
    for (kind, why, attempts) in [
        ("changed", "SHA-256 is not the one that is locked", 1),
        ("cut", "(18)", 3),
        ("stalled", "(28)", 3),
        ("endless", "it has more than", 1),
        ("file", "rotocol", 1),
        ("404", "404", 1),
        ("503", "503, in 3 attempts", 3),
    ] {
        lock(&tree, &format!("{}/{kind}", server.url), "ort.tar.gz");
        let said = run(&mut mlfind(&tree, &["fetch"], &[IMPATIENT])).failed();
        says(
            said,
            &[
                &format!("can't fetch {}/{kind}/ort.tar.gz", server.url),
                why,
                "MLFIND_MIRROR",
            ],
        );
        assert_eq!(
            (server.requests().len(), in_store(&tree)),
            (attempts, 0),
            "{kind}"
        );
    }
}

#[test]
#[ignore = "needs curl"]
fn a_mirror_replaces_the_host_and_keeps_its_password_to_itself() {
    let tree = packed();
    let (file, count) = (tree.at("files/ort.tar.gz"), AtomicU32::new(0));
    let server =
        Server::new(
            move |path, stream| match (path, count.fetch_add(1, Ordering::SeqCst)) {
                ("/proxy/a/b/ort.tar.gz", 1) => header(stream, 503, 0),
                ("/proxy/a/b/ort.tar.gz", _) => send(stream, &file),
                _ => header(stream, 403, 0),
            },
        );
    lock(&tree, "https://files.invalid/a/b", "ort.tar.gz");
    let mirror = format!("MLFIND_MIRROR={}", server.url.replace("//", "//me:secret@"));
    let said = run(&mut mlfind(&tree, &["fetch"], &[&mirror])).failed();
    assert!(said.contains("403") && !said.contains("secret"), "{said}");
    let mirror = format!("{mirror}/proxy/");
    for offline in ["MLFIND_OFFLINE=1", "CARGO_NET_OFFLINE=true", "DOCS_RS=1"] {
        says(
            run(&mut mlfind(&tree, &["fetch"], &[&mirror, offline])).failed(),
            &["forbids a download"],
        );
    }
    run(&mut mlfind(&tree, &["fetch"], &[&mirror, IMPATIENT])).ok();
    assert_eq!(server.requests().len(), 3);
}

#[test]
#[ignore = "needs curl"]
fn after_a_kill_six_at_once_download_it_once() {
    let tree = packed();
    let (file, count) = (tree.at("files/ort.tar.gz"), AtomicU32::new(0));
    let server = Server::new(
        move |_, stream| match count.fetch_add(1, Ordering::SeqCst) {
            0 => header(stream, 200, 999)
                .map(|()| std::thread::sleep(std::time::Duration::from_secs(60))),
            _ => send(stream, &file),
        },
    );
    lock(&tree, &server.url, "ort.tar.gz");
    let mut killed = mlfind(&tree, &["fetch"], &[])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while server.requests().is_empty() {
        assert!(killed.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    killed.kill().and_then(|()| killed.wait()).unwrap();
    says(
        run(&mut mlfind(&tree, &["onnxruntime"], &[])).stdout,
        &["have not been fetched"],
    );
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                run(&mut mlfind(
                    &tree,
                    &["run", "onnxruntime", "--", "true"],
                    &["XDG_CACHE_HOME=@/cache"],
                ))
                .ok()
            });
        }
    });
    assert_eq!((server.requests().len(), in_store(&tree)), (1, 1));
}

#[test]
fn a_missing_tool_is_named() {
    let tree = packed();
    lock(&tree, "http://127.0.0.1:9", "ort.tar.gz");
    says(
        run(&mut mlfind(&tree, &["fetch"], &["PATH=@/none"])).failed(),
        &["curl can't be run", "fix: install curl"],
    );
    says(
        run(&mut mlfind(
            &tree,
            &["lock", "onnxruntime"],
            &["PATH=@/none"],
        ))
        .failed(),
        &["needs uv", "fix: "],
    );
    assert_eq!(in_store(&tree), 0);
}

#[test]
fn nothing_leaves_its_folder_or_passes_the_limit() {
    let tree = packed();
    tree.file("precious", "mine");
    for (script, why) in [
        (
            "tar -czPf $0 --transform 's,^ort,../../../../../../precious,' ort",
            "leaves its folder",
        ),
        ("tar -czPf $0 $PWD/ort", "leaves its folder"),
        ("ln -s $PWD/precious ort/link; tar -czf $0 ort", "link"),
        (
            "ln -s ../../.. ort/link; tar -czf $0 ort",
            "leaves its folder",
        ),
        (
            "ln -s $PWD ort/link; tar -czf $0 ort ort/link/precious",
            "link",
        ),
        (
            "mkdir -p ort/a/b; ln -s ../../.. ort/a/b/up; ln -s a/b/up/.. ort/link; tar -czf $0 ort",
            "leaves its folder",
        ),
        (
            "head -c 90000000 /dev/zero >ort/link; tar -czf $0 ort",
            "over the limit",
        ),
        ("echo no archive >$0", "can't unpack"),
    ] {
        run(command("sh")
            .args([
                "-c",
                &format!("{script}; rm -rf ort/link ort/a"),
                "files/bad.tgz",
            ])
            .current_dir(&tree.0))
        .ok();
        lock(&tree, "https://files.invalid", "bad.tgz");
        let ran = run(&mut mlfind(&tree, &["fetch"], &["MLFIND_MIRROR=@/files"]));
        assert_eq!((ran.code, in_store(&tree)), (Some(1), 0), "{script}");
        says(ran.stderr, &["can't unpack bad.tgz", why]);
        assert_eq!(fs::read(tree.at("precious")).unwrap(), b"mine");
    }
}

#[test]
fn a_full_disk_leaves_nothing() {
    let tree = packed();
    lock(&tree, "https://files.invalid", "ort.tar.gz");
    // Past this limit a write fails, as it does on a full disk.
    let mut shell = command("sh");
    shell
        .args(["-c", r#"trap '' XFSZ; ulimit -f 8; exec "$0" fetch"#])
        .arg(probe_path())
        .current_dir(tree.at("app"));
    says(
        run(shell.envs(tree.variables(&[crate::locks::STORE, "MLFIND_MIRROR=@/files"]))).failed(),
        &["can't write", "make room"],
    );
    assert_eq!(in_store(&tree), 0);
}

#[test]
#[ignore = "needs curl"]
fn an_archive_is_locked_only_if_it_passes_and_again_changes_nothing() {
    let tree = packed();
    let server = Server::of(tree.at("files"));
    let url = format!("{}/ort.tar.gz", server.url);
    let lock = |more: &[&str]| {
        run(&mut mlfind(
            &tree,
            &[&["lock", "--url", &url], more].concat(),
            &["ONNXRUNTIME_ROOT=@/nowhere"],
        ))
    };
    says(
        lock(&["onnxruntime>=1.23"]).failed(),
        &["1.22.0", "fetched: ort.tar.gz"],
    );
    says(
        lock(&["onnxruntime", "--target", "aarch64-apple-darwin"]).failed(),
        &["no onnxruntime fits aarch64-apple-darwin"],
    );
    assert!(!tree.at("app/mlfind.lock").exists() && in_store(&tree) == 0);
    says(lock(&["onnxruntime"]).ok(), &["locked onnxruntime 1.22.0"]);
    let text = fs::read_to_string(tree.at("app/mlfind.lock")).unwrap();
    assert!(
        text.starts_with("version = 1") && !text.contains(tree.0.to_str().unwrap()),
        "{text}"
    );

    pack(tree.file("ort/NOTICE", "new"), "ort");
    server.requests();
    says(lock(&["ONNXRuntime"]).ok(), &["nothing to change"]);
    assert!(server.requests().is_empty());
    run(&mut mlfind(&tree, &["lock", "--upgrade"], &[])).ok();
    assert_ne!(
        fs::read_to_string(tree.at("app/mlfind.lock")).unwrap(),
        text
    );
}
