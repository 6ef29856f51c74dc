//! Places that mlfind has guessed, and that another user may have made.

use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::{Tree, command, refused, run, says, version};

const STRANGER: u32 = 61001;
const DEVELOPER: u32 = 61002;

fn shell(tree: &Tree, script: &str) {
    run(command("sh").args(["-ec", script]).current_dir(&tree.0)).ok();
}

/// A tree with the program in `public/own`, below a folder like `/tmp`.
fn below_a_public_folder() -> Tree {
    let tree = Tree::new();
    shell(tree.loading_program("public/own/app"), "chmod 1777 public");
    tree
}

#[test]
#[ignore = "needs root"]
fn a_strangers_project_above_the_program_is_passed_over() {
    for marker in ["Cargo.toml", "uv.lock", "poetry.lock", "pixi.toml"] {
        let tree = below_a_public_folder();
        tree.file(&format!("public/{marker}"), "")
            .onnxruntime("public/.venv/lib", "1.22.0");
        says(
            tree.loads("public/own/app", &["onnxruntime"], &[]),
            &["1.22.0 environment"],
        );
        for name in [".venv", marker] {
            shell(&tree, &format!("chown -R {STRANGER} public/{name}"));
            let passed_over =
                format!("public/{name} was passed over: it belongs to user {STRANGER}");
            says(
                tree.loads("public/own/app", &["onnxruntime"], &[]),
                &[&passed_over, "holds {}"],
            );
        }
        let named = tree.loads(
            "public/own/app",
            &["onnxruntime"],
            &["VIRTUAL_ENV=@/public/.venv"],
        );
        says(named, &["1.22.0 environment"]);
    }
}

#[test]
#[ignore = "needs root"]
fn a_strangers_files_beside_the_program_are_passed_over() {
    for (dir, planted) in [("public/lib", "lib"), ("public", "libonnxruntime.so*")] {
        let tree = below_a_public_folder();
        tree.loading_program("public/app")
            .onnxruntime(dir, "1.22.0")
            .onnxruntime("venv/lib", "1.20.0");
        shell(&tree, &format!("chown -hR {STRANGER} public/{planted}"));
        let printed = tree.loads("public/app", &["onnxruntime"], &["VIRTUAL_ENV=@/venv"]);
        says(
            printed,
            &[
                "1.20.0 environment",
                "was passed over",
                r#"holds {"venv/lib/"#,
            ],
        );
    }
    // The SDK is our own, but the library that it needs is not.
    let tree = below_a_public_folder();
    tree.loading_program("public/app")
        .lib("public/libhelper.so.1")
        .build();
    tree.lib("public/libonnxruntime.so.1")
        .needs(&["public/libhelper.so.1"])
        .runpath("$ORIGIN")
        .build();
    shell(&tree, &format!("chown {STRANGER} public/libhelper.so.1"));
    let printed = tree.loads("public/app", &["onnxruntime"], &["MLFIND_SKIP_CHECKS=1"]);
    says(printed, &["libhelper.so.1 was passed over", "holds {}"]);
}

#[test]
#[ignore = "needs root"]
fn a_build_takes_no_strangers_workspace_and_runs_no_tool_in_it() {
    let tree = Tree::new();
    tree.file("public/own/Cargo.toml", "")
        .file("public/Cargo.toml", "[workspace]")
        .file("public/poetry.lock", "");
    tree.cuda("public/venv", 12, 4)
        .script("bin/poetry", "touch @/ran");
    shell(
        &tree,
        &format!("cd public; chmod 1777 .; chown -R {STRANGER} Cargo.toml poetry.lock venv"),
    );
    refused(
        tree.find("cuda", &["CARGO_MANIFEST_DIR=@/public/own"]),
        &["was passed over"],
    );
    assert!(!tree.at("ran").exists());
}

#[test]
#[ignore = "needs root"]
fn a_users_project_serves_root_in_a_container() {
    let tree = Tree::new();
    tree.file("src/Cargo.toml", "[workspace]")
        .file("src/member/Cargo.toml", "")
        .onnxruntime("src/.venv/lib", "1.22.0");
    shell(&tree, &format!("chown -R {DEVELOPER} src"));
    let found = tree.find("onnxruntime", &["CARGO_MANIFEST_DIR=@/src/member"]);
    assert_eq!(version(found), "1.22.0");
    let printed = tree.loading_program("src/target/debug/app").loads(
        "src/target/debug/app",
        &["onnxruntime"],
        &[],
    );
    says(printed, &["1.22.0 environment []"]);
}

#[test]
#[ignore = "needs root"]
fn a_privileged_program_reads_no_variable_and_starts_no_process() {
    let tree = Tree::new();
    tree.loading_program("opt/app")
        .onnxruntime("callers/lib", "1.99.0")
        .script("bin/python3", "touch @/callers/ran");
    shell(&tree, &format!("chown -R {STRANGER} callers"));
    let as_the_caller = |variable: &str| {
        let mut program = Command::new(tree.at("opt/app"));
        program
            .arg("onnxruntime>=1.98")
            .env_clear()
            .uid(STRANGER)
            .gid(STRANGER);
        run(program.envs(tree.variables(&[variable, "PATH=@/bin"]))).ok()
    };
    says(
        as_the_caller("VIRTUAL_ENV=@/callers"),
        &["1.99.0 environment"],
    );
    for mode in ["4755", "2755"] {
        shell(&tree, &format!("chmod {mode} opt/app"));
        for variable in ["VIRTUAL_ENV=@/callers", "ORT_DYLIB_PATH=@/callers/lib"] {
            says(as_the_caller(variable), &["holds {}"]);
        }
    }
    assert!(!tree.at("callers/ran").exists());
    tree.onnxruntime("opt/lib", "1.98.0");
    says(
        as_the_caller("ORT_DYLIB_PATH=@/callers/lib"),
        &["1.98.0 program"],
    );
}
