//! Other people's build tools and package managers.

use super::{PRINT_ORT_VERSION, SITE, example, first_fix, model, sdk, set};
use crate::builds::LINK_ONNXRUNTIME;
use crate::support::{Consumer, Linker, Tree, command, run, target_dir};

/// `PATH`, with the fetched tools first.
pub(super) fn path_with_tools() -> String {
    format!(
        "PATH={}:{}:{}",
        sdk("tools/bin"),
        sdk("pixi/bin"),
        std::env::var("PATH").unwrap()
    )
}

#[test]
#[ignore = "needs tools wheels"]
fn zigbuild_links_a_program_and_a_dependent_that_start() {
    let tree = Tree::new();
    let dir = target_dir().join("zig");
    let settings = [
        &set("VIRTUAL_ENV", "onnxruntime"),
        &path_with_tools(),
        &format!("CARGO_TARGET_DIR={}", dir.display()),
    ];
    Consumer::new(&tree, "zig_lib", LINK_ONNXRUNTIME, "")
        .into_lib(&format!("pub fn print() {{ {PRINT_ORT_VERSION} }}"));
    for consumer in [
        Consumer::new(&tree, "zig_own", LINK_ONNXRUNTIME, PRINT_ORT_VERSION),
        Consumer::dependent(&tree, "zig_app", "zig_lib::print();", &["zig_lib"]),
    ] {
        let consumer = consumer.with(&settings.map(String::as_str));
        let host = crate::support::host();
        run(&mut consumer.cargo(&["zigbuild", "--target", &format!("{host}.2.28")])).ok();
        assert_eq!(
            run(command(dir.join(host).join("debug").join(&consumer.name)).env_clear()).ok(),
            "1.23.2\n"
        );
    }
}

/// Fails to build in a new project of a tool, runs the fix and then `sync`, and returns what the
/// program prints.
fn after_fix_and_sync(
    name: &str,
    manifest: (&str, &str),
    requirement: &str,
    tool: &str,
    sync: &str,
) -> String {
    let tree = Tree::new();
    let settings = [
        &path_with_tools(),
        "POETRY_VIRTUALENVS_PATH=@/virtualenvs",
        "UV_PYTHON_DOWNLOADS=never",
    ];
    let consumer = Consumer::new(
        &tree,
        name,
        &format!(r#"mlfind::link("{requirement}");"#),
        PRINT_ORT_VERSION,
    )
    .with(&settings);
    tree.file(&format!("{name}/{}", manifest.0), manifest.1);
    let message = consumer.build().failed();
    assert!(first_fix(&message).starts_with(tool), "{message}");
    let shell = |line: &str, dir| {
        run(command("sh")
            .args(["-c", line])
            .envs(consumer.variables.clone())
            .current_dir(dir))
        .ok()
    };
    shell(first_fix(&message), tree.0.clone());
    let mut program = consumer.built(Linker::Default);
    shell(sync, tree.at(name));
    run(&mut program).ok()
}

const PROJECT: &str = "[project]\nname = 'app'\nversion = '0.1.0'\nrequires-python = '>=3.11,<3.14'\ndependencies = []\n";

#[test]
#[ignore = "needs tools"]
fn uvs_fix_outlasts_a_sync() {
    let manifest = format!("{PROJECT}[tool.uv]\n");
    assert_eq!(
        after_fix_and_sync(
            "in_uv",
            ("pyproject.toml", &manifest),
            "onnxruntime==1.23.2",
            "uv add",
            "uv sync"
        ),
        "1.23.2\n"
    );
}

#[test]
#[ignore = "needs tools"]
fn on_a_fresh_clone_the_fix_is_a_sync_and_the_pin_stays() {
    let manifest = PROJECT.replace("[]", "['onnxruntime==1.23.2']") + "[tool.uv]\n";
    let is_unchanged = "grep -q \"'onnxruntime==1.23.2'\" pyproject.toml";
    let printed = after_fix_and_sync(
        "uv_clone",
        ("pyproject.toml", &manifest),
        "onnxruntime>=1.17",
        "uv sync",
        is_unchanged,
    );
    assert_eq!(printed, "1.23.2\n");
}

#[test]
#[ignore = "needs tools"]
fn poetrys_fix_outlasts_a_sync() {
    let manifest = format!("{PROJECT}[tool.poetry]\npackage-mode = false\n");
    assert_eq!(
        after_fix_and_sync(
            "in_poetry",
            ("pyproject.toml", &manifest),
            "onnxruntime==1.23.2",
            "poetry add",
            "poetry sync"
        ),
        "1.23.2\n"
    );
}

#[test]
#[ignore = "needs tools"]
fn pixis_fix_outlasts_an_install() {
    let manifest = "[workspace]\nchannels = ['conda-forge']\nplatforms = ['linux-64']\n";
    assert_eq!(
        after_fix_and_sync(
            "in_pixi",
            ("pixi.toml", manifest),
            "onnxruntime==1.24.2",
            "pixi add",
            "pixi install"
        ),
        "1.24.2\n"
    );
}

#[test]
#[ignore = "needs tools wheels"]
fn a_python_extension_uses_the_wheel_beside_it() {
    let tree = Tree::new();
    let consumer = example(&tree, "python", "extension").with(&[&path_with_tools()]);
    let maturin = ["build", "--skip-auditwheel", "--out", "dist"];
    run(&mut consumer.cargo_of(sdk("tools/bin/maturin").as_ref(), &maturin)).ok();
    for (wheel, version) in [("onnxruntime", "1.23.2"), ("onnxruntime-1.20.1", "1.20.1")] {
        let install = r#"python3 -m venv --without-pip "$0" && site=$(echo "$0"/lib/*/site-packages) &&
            python3 -m zipfile -e extension/dist/*.whl "$site" && cp -rs "$1"/* "$site""#;
        run(command("sh")
            .args(["-c", install, version, &sdk(&format!("{wheel}/{SITE}"))])
            .current_dir(&tree.0))
        .ok();
        let code = format!(
            "import embedder; print(*embedder.run('{}', [1, 2, 3, 4, 5, 6]))",
            model()
        );
        let printed = run(command(tree.at(&format!("{version}/bin/python")))
            .env_clear()
            .args(["-c", &code]))
        .ok();
        assert_eq!(
            printed,
            format!("{version} [1.0, 4.0, 9.0, 16.0, 25.0, 36.0]\n")
        );
    }
}

#[test]
#[ignore = "needs tools"]
fn zig_keeps_the_full_paths_of_any_number_of_crates() {
    let tree = Tree::new();
    let dir = target_dir().join("zig");
    let settings = [
        path_with_tools(),
        format!("CARGO_TARGET_DIR={}", dir.display()),
    ];
    let program =
        crate::link_stubs::many_crates(&tree, "zig_many").with(&[&settings[0], &settings[1]]);
    let host = crate::support::host();
    run(&mut program.cargo(&["zigbuild", "--target", &format!("{host}.2.28")])).ok();
    assert_eq!(
        run(&mut command(dir.join(host).join("debug/zig_many"))).ok(),
        "48\n"
    );
}

#[test]
#[ignore = "needs tools wheels"]
fn a_uv_project_builds_on_its_pin_and_stops_until_it_is_synced() {
    let tree = Tree::new();
    let settings = [
        &path_with_tools(),
        "UV_PYTHON_DOWNLOADS=never",
        &set("VIRTUAL_ENV", "onnxruntime-1.24.4"),
    ];
    let consumer =
        Consumer::new(&tree, "uv_pin", LINK_ONNXRUNTIME, PRINT_ORT_VERSION).with(&settings);
    let shell = |line: &str| run(&mut consumer.cargo_of("sh".as_ref(), &["-c", line])).ok();
    let pin = |release: &str| {
        let project = "[project]\nname = 'x'\nversion = '0'\nrequires-python = '>=3.10'";
        tree.file(
            "uv_pin/pyproject.toml",
            format!("{project}\ndependencies = ['onnxruntime=={release}']"),
        );
        shell("uv lock");
    };
    pin("1.22.1");
    shell("uv sync");
    assert_eq!(consumer.output(Linker::Default), "1.22.1");
    pin("1.23.2");
    let message = consumer.build().failed();
    assert!(first_fix(&message).starts_with("uv sync"), "{message}");
    shell(first_fix(&message));
    assert_eq!(consumer.output(Linker::Default), "1.23.2");
}
