//! Locks of real wheels and archives, from an index on the loopback address.

use std::fs;
use std::process::{Command, Stdio};

use super::tools::path_with_tools;
use super::{PRINT_ORT_VERSION, RELU, SQUARES, cross, example, model, sdk};
use crate::bundles::bundle;
use crate::locks::{STORE, fetching};
use crate::support::server::Server;
use crate::support::*;

/// Runs `mlfind lock` in the folder `dir`, as its author would: with uv, and with a store of their own.
fn lock(tree: &Tree, dir: &str, index: &str, arguments: &[&str]) -> Ran {
    let index = format!("UV_DEFAULT_INDEX={index}/simple");
    let settings = [
        &*path_with_tools(),
        &index,
        "UV_NO_CONFIG=1",
        "UV_CACHE_DIR=@/uv",
        "XDG_DATA_HOME=@/author",
        "no_proxy=*",
    ];
    let mut mlfind = command(probe_path());
    mlfind
        .env_remove("UV_INDEX_URL")
        .env_remove("UV_INDEX")
        .env_remove("UV_EXTRA_INDEX_URL");
    run(mlfind
        .arg("lock")
        .args(arguments)
        .envs(tree.variables(&settings))
        .current_dir(tree.at(dir)))
}

/// Makes `command` that of a builder who has Rust, a C toolchain and curl, and no Python or uv.
fn as_builder<'a>(tree: &Tree, command: &'a mut Command) -> &'a mut Command {
    let link = r#"mkdir -p bin; for tool in cc c++ gcc g++ as ar ld curl sh rm cargo rustc; do ln -sf "$(command -v $tool)" bin; done"#;
    run(crate::support::command("sh")
        .args(["-c", link])
        .current_dir(&tree.0))
    .ok();
    command
        .env_remove("CARGO_NET_OFFLINE")
        .envs(tree.variables(&[STORE, "PATH=@/bin", "no_proxy=*"]))
}

#[test]
#[ignore = "needs wheels tools curl"]
fn a_fresh_clone_builds_and_runs_a_model() {
    let tree = Tree::new();
    let server = Server::of(sdk("index"));
    let consumer = example(&tree, "onnxruntime", "ort_locked").edit(
        &format!("path = '{REPO}' }}"),
        &format!("path = '{REPO}', features = ['fetch'] }}"),
    );
    says(
        lock(&tree, "ort_locked", &server.url, &["onnxruntime>=1.20"]).ok(),
        &["locked onnxruntime 1.24.4"],
    );
    fs::remove_dir_all(tree.at("author")).unwrap();
    server.requests();
    for requests in [1, 0] {
        run(as_builder(
            &tree,
            &mut consumer.cargo(&["build", "--offline"]),
        ))
        .ok();
        says(
            run(Command::new(consumer.program()).arg(model()).env_clear()).ok(),
            &["1.24.4", SQUARES],
        );
        assert_eq!(server.requests().len(), requests);
        run(&mut consumer.cargo(&["clean", "-p", "ort_locked"])).ok();
    }
}

#[test]
#[ignore = "needs wheels tools curl"]
fn an_unmodified_crate_builds_its_kernel_from_the_lock_alone() {
    let tree = Tree::new();
    let server = Server::of(sdk("index"));
    tree.file("kernel.cu", super::views::KERNEL);
    let build = r#"cc::Build::new().cuda(true).file("@/kernel.cu").compile("kernel");"#;
    let main = r#"extern "C" { fn version() -> i32; } println!("{}", unsafe { version() });"#;
    let consumer = Consumer::new(&tree, "locked_kernel", build, main)
        .edit("[build-dependencies]", "[build-dependencies]\ncc = '1'");
    lock(&tree, "locked_kernel", &server.url, &["cuda[nvcc]"]).ok();
    run(as_builder(
        &tree,
        &mut consumer.in_view(&["cuda[nvcc]"], &["build", "--offline"]),
    ))
    .ok();
    assert_eq!(
        run(Command::new(consumer.program()).env_clear()).ok(),
        "13020\n"
    );
}

#[test]
#[ignore = "needs gpu tools curl"]
fn one_lock_has_the_cpu_build_and_a_gpu_build_whose_provider_loads() {
    let tree = Tree::new();
    let server = Server::of(sdk("index-gpu"));
    let cpu = fetching(Consumer::new(
        &tree,
        "locked_cpu",
        r#"mlfind::link("onnxruntime");"#,
        PRINT_ORT_VERSION,
    ));
    let gpu = super::gpu::linking(&tree, "locked_gpu").with(&["XDG_DATA_HOME=@/author"]);
    says(
        lock(&tree, "locked_cpu", &server.url, &["onnxruntime[cuda]"]).ok(),
        &["onnxruntime[cuda", "cudnn", "cublas"],
    );
    lock(&tree, "locked_cpu", &server.url, &["onnxruntime"]).ok();
    server.requests();
    run(as_builder(&tree, &mut cpu.cargo(&["build", "--offline"]))).ok();
    let requests = server.requests();
    assert!(
        requests.len() == 1 && requests[0].starts_with("/onnxruntime-1"),
        "{requests:?}"
    );
    tree.copy("locked_cpu/mlfind.lock", "locked_gpu/mlfind.lock");
    assert_eq!(gpu.output(Linker::Default), "loaded");
}

#[test]
#[ignore = "needs wheels tools cross curl aarch64-linux-gnu-gcc qemu-aarch64"]
fn one_lock_from_pypiserver_serves_five_targets() {
    let tree = Tree::new();
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
        .to_string();
    let mut index = command(sdk("tools/bin/pypi-server"));
    index.args([
        "run",
        "--disable-fallback",
        "-i",
        "127.0.0.1",
        "-p",
        &port,
        &sdk("index"),
    ]);
    let index = Killed(
        index
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let url = format!("http://127.0.0.1:{port}");
    run(command("curl").args([
        "--noproxy",
        "*",
        "--retry",
        "8",
        "--retry-connrefused",
        &url,
    ]))
    .ok();

    let consumer = fetching(Consumer::new(
        &tree,
        "locked_cross",
        r#"mlfind::link("onnxruntime");"#,
        PRINT_ORT_VERSION,
    ))
    .with(&[STORE, "no_proxy=127.0.0.1"]);
    let arm = "aarch64-unknown-linux-gnu";
    let targets = [
        "x86_64-apple-darwin",
        "x86_64-unknown-linux-gnu",
        arm,
        "x86_64-pc-windows-msvc",
        "aarch64-apple-darwin",
    ];
    let mut arguments = vec!["onnxruntime"];
    arguments.extend(targets.iter().flat_map(|target| ["--target", target]));
    says(
        lock(&tree, "locked_cross", &url, &arguments).ok(),
        &["note: x86_64-apple-darwin has ONNX Runtime 1.23.2, where other targets have 1.24.4"],
    );
    assert_eq!(
        fs::read_to_string(tree.at("locked_cross/mlfind.lock"))
            .unwrap()
            .matches("onnxruntime 1.24.4")
            .count(),
        4
    );
    says(
        lock(&tree, "locked_cross", &url, &arguments).ok(),
        &["nothing to change"],
    );

    run(&mut cross::cargo(&consumer, &["build"], arm)).ok();
    drop(index);
    let mut qemu = command("qemu-aarch64");
    assert_eq!(
        run(qemu
            .args(["-L", "/usr/aarch64-linux-gnu"])
            .arg(cross::built(arm, "locked_cross")))
        .ok(),
        "1.24.4\n"
    );
    assert_eq!(
        fs::read_dir(tree.at("data/mlfind/sdks")).unwrap().count(),
        1
    );
}

struct Killed(std::process::Child);

impl Drop for Killed {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
#[ignore = "needs wheels tools curl"]
fn a_release_that_cannot_be_completed_gives_way_to_an_older_one() {
    let tree = Tree::new();
    let pack = r#"mkdir -p files w/onnxruntime/capi w/onnxruntime-1.25.0.dist-info && cp "$0"/onnxruntime-1.24.4-*linux*"$(uname -m)".whl files && cd w &&
        cp ../lib/* onnxruntime/capi && printf 'Metadata-Version: 2.1\nName: onnxruntime\nVersion: 1.25.0\n' >onnxruntime-1.25.0.dist-info/METADATA &&
        python3 -m zipfile -c ../files/onnxruntime-1.25.0-py3-none-any.whl *"#;
    tree.lib("lib/libonnxruntime.so.1.25.0")
        .needs(&["libgone.so"])
        .build_alone()
        .dir("app");
    run(command("sh")
        .args(["-c", pack, &sdk("index")])
        .current_dir(&tree.0))
    .ok();
    let server = Server::of(tree.at("files"));
    says(
        lock(&tree, "app", &server.url, &["onnxruntime>=1.25"]).failed(),
        &["libgone.so"],
    );
    says(
        lock(&tree, "app", &server.url, &["onnxruntime"]).ok(),
        &["locked onnxruntime 1.24.4"],
    );
    says(
        lock(&tree, "app", &server.url, &["armnn"]).failed(),
        &["--url"],
    );
}

#[test]
#[ignore = "needs debian tools curl"]
fn arm_nn_comes_from_an_archive_and_runs_a_network() {
    let tree = Tree::new();
    run(command("tar").args([
        "-czf",
        &tree.dir("files").expand("@/files/armnn.tar.gz"),
        "-C",
        &sdk("armnn"),
        "usr",
    ]))
    .ok();
    let server = Server::of(tree.at("files"));
    let consumer = example(&tree, "armnn", "armnn_locked").edit(
        &format!("path = '{REPO}' }}"),
        &format!("path = '{REPO}', features = ['fetch'] }}"),
    );
    lock(
        &tree,
        "armnn_locked",
        &server.url,
        &["armnn", "--url", &format!("{}/armnn.tar.gz", server.url)],
    )
    .ok();
    run(as_builder(
        &tree,
        &mut consumer.cargo(&["build", "--offline"]),
    ))
    .ok();
    says(
        run(Command::new(consumer.program()).env_clear()).ok(),
        &[RELU],
    );
}

#[test]
#[ignore = "needs wheels tools curl"]
fn a_stranger_installs_a_program_above_a_packaged_crate_that_has_a_lock() {
    let tree = Tree::new();
    let server = Server::of(sdk("index"));
    let library = fetching(Consumer::new(
        &tree,
        "published",
        r#"mlfind::link("onnxruntime");"#,
        "",
    ))
    .into_lib(&format!("pub fn print() {{ {PRINT_ORT_VERSION} }}"))
    .edit("features", "version = '0.1', features");
    lock(&tree, "published", &server.url, &["onnxruntime"]).ok();
    // A registry would hold exactly these files, and Cargo marks the folder that it unpacks them in.
    let files = run(&mut library.cargo(&["package", "--list"])).ok();
    for name in files
        .lines()
        .filter(|name| tree.at("published").join(name).exists())
    {
        tree.copy(
            &format!("published/{name}"),
            &format!("registry/published/{name}"),
        );
    }
    tree.file("registry/published/.cargo-ok", "");
    let app = Consumer::dependent(
        &tree,
        "strangers_app",
        "published::print();",
        &["published"],
    )
    .edit("../published", "../registry/published");
    let mut cargo = app.cargo(&[
        "install",
        "--offline",
        "--debug",
        "--path",
        ".",
        "--root",
        &tree.expand("@/root"),
    ]);
    run(as_builder(&tree, &mut cargo)).ok();
    run(&mut app.cargo(&["clean", "-p", "published", "-p", "strangers_app"])).ok();
    assert_eq!(
        run(Command::new(tree.at("root/bin/strangers_app")).env_clear()).ok(),
        "1.24.4\n"
    );
    bundle(&tree, "root/bin/strangers_app".as_ref(), "out", &[]).ok();
    says(
        fs::read_to_string(tree.at("out/strangers_app.cdx.json")).unwrap(),
        &[
            "pkg:pypi/onnxruntime@1.24.4",
            "licenses/onnxruntime/LICENSE",
        ],
    );
}

#[test]
#[ignore = "needs wheels tools curl"]
fn the_printed_lock_command_cures_a_missing_sdk_and_then_a_lock_that_lacks_a_release() {
    let tree = Tree::new();
    let server = Server::of(sdk("index"));
    let index = format!("UV_DEFAULT_INDEX={}/simple", server.url);
    let settings = [
        &*path_with_tools(),
        &index,
        "UV_NO_CONFIG=1",
        "UV_CACHE_DIR=@/uv",
        STORE,
        "no_proxy=*",
    ];
    for requirement in ["cuda==12.9", "cuda==13.2"] {
        let command_line = format!("mlfind {requirement}");
        crate::cures::cures_by("mlfind lock", &tree, &command_line, &settings);
    }
    says(
        fs::read_to_string(tree.at("mlfind.lock")).unwrap(),
        &["cuda[driver] 12.9", "cuda[driver] 13.2"],
    );
}
