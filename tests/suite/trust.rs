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

#[test]
#[ignore = "needs root"]
fn a_strangers_record_of_a_view_redirects_no_variable() {
    let tree = below_a_public_folder();
    tree.onnxruntime("public/ort/lib", "1.22.0")
        .onnxruntime("theirs/lib", "1.99.0")
        .file(
            "public/.mlfind-install",
            tree.expand("@/theirs/lib/libonnxruntime.so.1.99.0\n"),
        )
        .link("public/lib", "ort/lib");
    shell(
        &tree,
        &format!("chown -R {STRANGER} theirs public/.mlfind-install"),
    );
    for place in ["public/ort", "public/lib", "public"] {
        let root = format!("ONNXRUNTIME_ROOT=@/{place}");
        says(
            tree.loads("public/own/app", &["onnxruntime"], &[&root]),
            &["1.22.0 variable"],
        );
    }
}

#[test]
#[ignore = "needs root"]
fn a_strangers_files_around_a_named_install_are_no_part_of_it() {
    let tree = Tree::new();
    tree.cuda("public", 12, 4)
        .lib("public/lib64/libcublas.so.12")
        .build()
        .onnxruntime("public/lib", "1")
        .file("public/VERSION_NUMBER", "1.99.0")
        .file("public/own/Cargo.toml", "[workspace]")
        .file("public/.cargo/config.toml", "[env]\nCUDA_ROOT = '/theirs'");
    let command_finds = || {
        let mut mlfind = command(crate::support::probe_path());
        mlfind
            .arg("cuda")
            .envs(tree.machine(&["VIRTUAL_ENV=@/public"]));
        run(mlfind.current_dir(tree.at("public/own"))).code == Some(0)
    };
    let ort = || version(tree.find("onnxruntime", &["ONNXRUNTIME_LIB=@/public/lib"]));
    let cublas = || tree.find("cuda[cublas]", &["CUDA_LIB=@/public/lib"]);
    assert_eq!(
        (&*ort(), cublas().is_ok(), command_finds()),
        ("1.99.0", true, false)
    );
    shell(
        &tree,
        &format!("cd public; chmod 1777 .; chown -R {STRANGER} lib64 VERSION_NUMBER .cargo"),
    );
    assert_eq!((&*ort(), command_finds()), ("1", true));
    refused(cublas(), &["lib64 was passed over"]);
}

#[test]
#[ignore = "needs root"]
fn a_strangers_package_record_puts_no_file_into_a_bundle() {
    let tree = Tree::new();
    let record = r#"{"name": "x", "extracted_package_dir": "@/home", "files": ["ort/lib/libonnxruntime.so.1.22.0"]}"#;
    tree.onnxruntime("public/ort/lib", "1.22.0")
        .file("home/info/licenses/secret", "")
        .file("public/conda-meta/x-1-0.json", tree.expand(record));
    shell(
        &tree,
        &format!("chmod 1777 public; chown -R {STRANGER} public/conda-meta"),
    );
    let settings = tree.machine(&["ONNXRUNTIME_ROOT=@/public/ort"]);
    crate::support::probe(
        &["onnxruntime", "--bundle", &tree.expand("@/out")],
        &settings,
    )
    .ok();
    assert!(!tree.at("out/licenses").exists());
}

#[test]
#[ignore = "needs root"]
fn a_strangers_folder_of_views_is_not_used() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4).dir("public/mlfind");
    shell(
        &tree,
        &format!("chmod 1777 public; chown {STRANGER} public/mlfind"),
    );
    let settings = tree.variables(&["CUDA_ROOT=@/cuda", "XDG_CACHE_HOME=@/public"]);
    let said = crate::support::probe(&["run", "cuda", "--", "true"], &settings).failed();
    says(
        said,
        &[&format!("belongs to user {STRANGER}"), "XDG_CACHE_HOME"],
    );
}
