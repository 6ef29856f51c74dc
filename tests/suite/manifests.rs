//! Cargo's and Python's manifests, in every form that their tools take, and the fixes that follow.

use crate::support::{SITE, Tree, version};

const CAPI: &str = "lib/python3.12/site-packages/onnxruntime/capi";

#[test]
fn the_workspaces_venv_is_found_as_cargo_finds_the_workspace() {
    for (root, member, is_member) in [
        ("workspace.members = ['member']", "", true),
        ("workspace = { members = ['member'] }", "", true),
        ("[ \"workspace\" ]\r\nmembers = ['*']", "", true),
        ("[workspace]\nexclude = ['member']", "", false),
        (
            "[workspace]\nexclude = ['.']\nmembers = ['member']",
            "",
            true,
        ),
        (
            "[package]\ndescription = \"\"\"\n[workspace]\n\"\"\"",
            "",
            false,
        ),
        ("[workspace]", "[workspace]", false),
    ] {
        let tree = Tree::new();
        tree.file("all/Cargo.toml", root)
            .file("all/member/Cargo.toml", member)
            .cuda("all/.venv", 12, 4);
        let found = tree.find("cuda", &["CARGO_MANIFEST_DIR=@/all/member"]);
        assert_eq!(found.is_ok(), is_member, "{root}");
    }
    let tree = Tree::new();
    tree.file("top/Cargo.toml", "[workspace]")
        .file("member/Cargo.toml", "package.workspace = '../top'")
        .cuda("top/.venv", 12, 4);
    assert_eq!(
        version(tree.find("cuda", &["CARGO_MANIFEST_DIR=@/member"])),
        "12.4"
    );
}

/// The first fix in a project that has these files, with `@` for the tree.
fn fix(tree: &Tree, requirement: &str, files: &[(&str, &str)]) -> String {
    for (name, contents) in files {
        tree.file(&format!("app/{name}"), contents);
    }
    let error = tree
        .finder(&[])
        .project(tree.at("app"))
        .find(requirement)
        .unwrap_err();
    error.fixes()[0].replace(tree.0.to_str().unwrap(), "@")
}

fn fresh_fix(requirement: &str, files: &[(&str, &str)]) -> String {
    fix(&Tree::new(), requirement, files)
}

#[test]
fn only_real_keys_tell_the_tool() {
    for (pyproject, start) in [
        ("# once [tool.poetry]\n[tool.uv]", "uv add"),
        ("tool.uv.package = false", "uv add"),
        ("[tool.uvicorn]\nport = 1", "python3 -m venv"),
        (
            "[project]\ndescription = 'no poetry-core, no [tool.pixi]'",
            "python3 -m venv",
        ),
        (
            "[build-system]\nbuild-backend = 'poetry.core.masonry.api'",
            "poetry add",
        ),
        ("\u{feff}[tool.pixi.workspace]\r\n", "pixi add"),
    ] {
        let fix = fresh_fix("onnxruntime", &[("pyproject.toml", pyproject)]);
        assert!(fix.starts_with(start), "{pyproject}: {fix}");
    }
}

#[test]
fn a_fresh_clone_is_only_synced() {
    let lock = "[[package]]\nname = 'onnxruntime'\nversion = '1.23.2'";
    let pinned = "project.dependencies = ['ONNXRuntime == 1.23.2 ; python_version > \"3\"']";
    let gpu = "project.dependencies = ['onnxruntime-gpu[cuda]==1.23.2']";
    let cases: [(&[(&str, &str)], &str); 8] = [
        (
            &[("pyproject.toml", pinned), ("uv.lock", lock)],
            "uv sync --project",
        ),
        (
            &[("pyproject.toml", pinned), ("uv.lock", "")],
            "uv sync --project",
        ),
        (
            &[
                (
                    "pyproject.toml",
                    "project.dependencies = ['faster-whisper']",
                ),
                ("uv.lock", lock),
            ],
            "uv sync --project",
        ),
        (
            &[("pyproject.toml", gpu), ("uv.lock", "")],
            "uv sync --project",
        ),
        (
            &[
                ("pyproject.toml", "dependency-groups.ml = ['onnxruntime']"),
                ("uv.lock", lock),
            ],
            "uv sync --group ml --project",
        ),
        (
            &[
                (
                    "pyproject.toml",
                    "project.optional-dependencies.cpu = ['onnxruntime']",
                ),
                ("uv.lock", lock),
            ],
            "uv sync --extra cpu --project",
        ),
        (
            &[(
                "pyproject.toml",
                "[tool.poetry.dependencies]\nonnxruntime = '^1.20'",
            )],
            "poetry install --no-root --directory",
        ),
        (
            &[("pixi.toml", "[dependencies]\nonnxruntime-cpp = '1.24.*'")],
            "pixi install --manifest-path",
        ),
    ];
    for (files, command) in cases {
        assert_eq!(
            fresh_fix("onnxruntime>=1.17", files),
            format!("{command} @/app")
        );
    }
}

#[test]
fn a_pin_is_only_tightened_and_stays_in_its_group() {
    let lock = (
        "uv.lock",
        "[[package]]\nname = 'onnxruntime'\nversion = '1.20.1'",
    );
    for (manifest, command) in [
        (
            "project.dependencies = ['onnxruntime>=1.19,<1.24']",
            r#"uv add "onnxruntime<1.24,>=1.22""#,
        ),
        (
            "dependency-groups.ml = ['onnxruntime==1.20.1']",
            r#"uv add "onnxruntime>=1.22" --group ml"#,
        ),
    ] {
        let fix = fresh_fix("onnxruntime>=1.22", &[("pyproject.toml", manifest), lock]);
        assert_eq!(fix, format!("{command} --project @/app"));
    }
}

#[test]
fn the_cpu_wheel_is_removed_only_from_where_it_is_listed() {
    let gpu_fix = |manifest| {
        let tree = Tree::new();
        tree.onnxruntime(&format!("app/.venv/{CAPI}"), "1.23.2");
        fix(
            &tree,
            "onnxruntime[cuda]",
            &[("pyproject.toml", manifest), ("uv.lock", "")],
        )
    };
    assert!(gpu_fix("project.description = 'runs on onnxruntime'").starts_with("uv add"));
    assert_eq!(
        gpu_fix("dependency-groups.ml = ['onnxruntime==1.23.2']"),
        r#"uv remove onnxruntime --group ml --project @/app && uv add "onnxruntime-gpu[cuda,cudnn]==1.23.2" --group ml --project @/app"#
    );
}

#[test]
fn a_damaged_install_of_a_pinned_release_is_installed_again() {
    let tree = Tree::new();
    tree.dir(&format!("app/.{SITE}/onnxruntime-1.23.2.dist-info"));
    let files = [
        (
            "pyproject.toml",
            "project.dependencies = ['onnxruntime==1.23.2']",
        ),
        ("uv.lock", ""),
    ];
    assert_eq!(
        fix(&tree, "onnxruntime>=1.17", &files),
        "uv sync --reinstall-package onnxruntime --project @/app"
    );
}
