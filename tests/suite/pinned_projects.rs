//! A project of uv, pixi or Poetry that pins an SDK's package.

use crate::support::*;

const PACKAGES: &str = "app/.venv/lib/python3.12/site-packages";
const SETTINGS: &[&str] = &["CARGO_MANIFEST_DIR=@/app", "CONDA_PREFIX=@/conda"];

/// The project's environment has 1.23.2, and the active one 1.24.2.
fn project(dependency: &str, locked: &str) -> Tree {
    let tree = Tree::new();
    tree.file("app/Cargo.toml", "[workspace]")
        .file(
            "app/pyproject.toml",
            format!("[project]\ndependencies = [{dependency}]"),
        )
        .file(
            "app/uv.lock",
            format!("[[package]]\r\nname = \"onnxruntime\"\r\nversion = \"{locked}\"\r\n"),
        )
        .dir(&format!("{PACKAGES}/onnxruntime-1.23.2.dist-info"))
        .onnxruntime(&format!("{PACKAGES}/onnxruntime/capi"), "1.23.2")
        .onnxruntime("conda/lib", "1.24.2");
    tree
}

#[test]
fn its_environment_wins_over_an_active_one_and_a_variable_wins_over_both() {
    let tree = project("'onnxruntime==1.23.2'", "1.23.2");
    assert_eq!(version(tree.find("onnxruntime", SETTINGS)), "1.23.2");
    refused(
        tree.find("onnxruntime>=1.24", SETTINGS),
        &["pins onnxruntime", "fix: uv add"],
    );
    let named = [SETTINGS, &["ONNXRUNTIME_ROOT=@/conda"]].concat();
    assert_eq!(version(tree.find("onnxruntime", &named)), "1.24.2");
    let unpinned = project("'onnxruntime-extensions'", "1.23.2");
    assert_eq!(version(unpinned.find("onnxruntime", SETTINGS)), "1.24.2");
}

#[test]
fn an_environment_that_is_behind_the_pin_or_the_lock_stops_the_build() {
    for (dependency, locked) in [
        ("'onnxruntime==1.24.1'", "1.23.2"),
        ("'ONNXRuntime>=1.20'", "1.24.1"),
    ] {
        let tree = project(dependency, locked);
        let error = refused(tree.find("onnxruntime", SETTINGS), &["1.24.1", "1.23.2"]);
        assert_eq!(error.fixes()[0], tree.expand("uv sync --project @/app"));
    }
    let tree = project("'onnxruntime==1.23.2'", "1.23.2");
    std::fs::remove_dir_all(tree.at(PACKAGES)).unwrap();
    refused(tree.find("onnxruntime", SETTINGS), &["fix: uv sync"]);
}

#[test]
fn a_pin_for_another_system_does_not_count() {
    let both = r#""onnxruntime==1.20.1; sys_platform == 'darwin'", "onnxruntime==1.23.2; sys_platform == 'linux'""#;
    assert_eq!(
        version(project(both, "1.23.2").find("onnxruntime", SETTINGS)),
        "1.23.2"
    );
    let tree = project(r#""onnxruntime; sys_platform == 'darwin'""#, "1.23.2");
    std::fs::remove_dir_all(tree.at(PACKAGES)).unwrap();
    assert_eq!(version(tree.find("onnxruntime", SETTINGS)), "1.24.2");
}

#[test]
fn pixis_environment_is_held_to_its_lock() {
    let tree = Tree::new();
    let lock = |release: &str| {
        format!(
            "packages:\n- conda: https://conda.example/linux-64/onnxruntime-cpp-{release}-h0_cpu.conda\n"
        )
    };
    tree.file("app/pixi.toml", "[dependencies]\nonnxruntime-cpp = '*'")
        .file("app/pixi.lock", lock("1.23.2"))
        .file(
            "app/.pixi/envs/default/conda-meta/onnxruntime-cpp-1.23.2-h0_cpu.json",
            "{}",
        )
        .onnxruntime("app/.pixi/envs/default/lib", "1.23.2")
        .onnxruntime("conda/lib", "1.24.2");
    assert_eq!(version(tree.find("onnxruntime", SETTINGS)), "1.23.2");
    tree.file("app/pixi.lock", lock("1.24.1"));
    refused(tree.find("onnxruntime", SETTINGS), &["fix: pixi install"]);
}

#[test]
fn the_build_script_runs_again_when_the_pin_changes() {
    let said = project("'onnxruntime'", "1.23.2").directives(&host(), "onnxruntime", SETTINGS);
    says(said, &["/app/pyproject.toml\n", "/app/uv.lock\n"]);
}
