//! mlfind as others get it.

use super::{RELU, set};
use crate::support::{Consumer, Linker, REPO, Tree, command, run, says, target_dir};

fn serves(tree: &Tree, name: &str, source: &str, install: &[&str]) {
    let consumer =
        Consumer::example(tree, "armnn", name, source).with(&[&set("ARMNN_ROOT", "armnn")]);
    // A git source is fetched even from a local folder, which Cargo won't do offline.
    run(consumer.cargo(&["fetch"]).env_remove("CARGO_NET_OFFLINE")).ok();
    says(consumer.output(Linker::Default), &[RELU]);
    let mut cargo = consumer.cargo(&[
        "install",
        "--debug",
        "--features=cli",
        "--bins",
        "--example",
        "probe",
        "--root",
        "root",
    ]);

    cargo.env("CARGO_TARGET_DIR", target_dir().join("install"));
    run(cargo.args(install).env_remove("CARGO_NET_OFFLINE")).ok();
    for program in ["mlfind", "probe"] {
        run(command(tree.at(&format!("{name}/root/bin/{program}")))
            .arg("armnn")
            .envs(consumer.variables.clone()))
        .ok();
    }
}

fn unpack(tree: &Tree) {
    let mut cargo = command(env!("CARGO"));
    cargo
        .args(["package", "--offline", "--allow-dirty", "--target-dir"])
        .arg(target_dir());
    run(cargo.current_dir(REPO)).ok();
    let package = target_dir().join(format!(
        "package/mlfind-{}.crate",
        env!("CARGO_PKG_VERSION")
    ));
    // Only the source and the manual belong in it.
    assert!(package.metadata().unwrap().len() < 500_000);
    run(command("tar")
        .args(["--strip-components=1", "-xf"])
        .arg(package)
        .current_dir(tree.dir("mlfind").at("mlfind")))
    .ok();
}

#[test]
#[ignore = "needs debian"]
fn the_unpacked_package_serves() {
    let tree = Tree::new();
    unpack(&tree);
    let path = tree.expand("@/mlfind");
    serves(
        &tree,
        "from_package",
        &format!("path = '{path}'"),
        &["--path", &path],
    );
}

#[test]
#[ignore = "needs debian"]
fn a_git_url_serves() {
    let tree = Tree::new();
    let copy = r#"git -C "$0" ls-files -z -co --exclude-standard | tar -C "$0" --null -T - -c | tar -x &&
        git init -q && git add -A && git -c user.name=test -c user.email=test@localhost commit -qm copy"#;
    run(command("sh")
        .args(["-c", copy, REPO])
        .current_dir(tree.dir("mlfind").at("mlfind")))
    .ok();
    let url = tree.expand("file://@/mlfind");
    serves(
        &tree,
        "from_git",
        &format!("git = '{url}'"),
        &["--git", &url, "mlfind"],
    );
}
