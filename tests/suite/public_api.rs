//! What the public types promise.

use mlfind::{Library, Requirement};

use crate::support::*;

#[test]
fn a_requirement_gives_its_parts() {
    let requirement: Requirement = "CUDA[cuBLAS, nvrtc?] >= 12".parse().unwrap();
    assert_eq!(
        (requirement.extras(), requirement.optional_extras()),
        (vec!["cublas"], vec!["nvrtc"])
    );
    assert_eq!(requirement.version_req().to_string(), ">=12");
}

#[test]
fn the_public_types_can_be_shared_between_threads() {
    fn shareable<T: Send + Sync + Clone + std::fmt::Debug>() {}
    shareable::<(
        Library,
        mlfind::Finder,
        mlfind::Outcome,
        mlfind::Host,
        mlfind::Built,
        mlfind::Error,
        mlfind::Loaded,
    )>();
}

/// `cargo test` downloads only the dependencies that it builds, and the tests build offline.
#[test]
fn what_the_feature_load_needs_is_downloaded_by_a_plain_cargo_test() {
    let packages = |arguments: &[&str]| {
        let mut cargo = command(env!("CARGO"));
        run(cargo
            .args(["tree", "--offline", "--prefix=none", "--no-dedupe"])
            .args(arguments)
            .current_dir(REPO))
        .ok()
    };
    let for_tests = packages(&[]);
    for package in packages(&["--features=load"]).lines() {
        assert!(for_tests.contains(package), "{package}");
    }
}

#[test]
fn each_feature_alone_has_its_documented_names() {
    let tree = Tree::new();
    tree.file("Cargo.toml", format!(
        "[package]\nname = 'names'\nedition = '2024'\n[lib]\npath = '{REPO}/tests/documented_names.rs'\n\
         [dependencies]\nmlfind = {{ path = '{REPO}', default-features = false }}\n\
         [features]\nfind = ['mlfind/find']\nlink = ['mlfind/link']\nlazy = ['mlfind/lazy']\nload = ['mlfind/load', 'find', 'lazy']\n"));
    for feature in ["", "find", "link", "lazy", "load"] {
        let mut cargo = command(env!("CARGO"));
        cargo
            .args(["check", "--offline", "--features", feature])
            .env("CARGO_TARGET_DIR", target_dir());
        run(cargo.current_dir(&tree.0)).ok();
    }
}
