//! `mlfind run` and `mlfind env`, on made libraries.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::bundles::bundle;
use crate::support::*;

const PRINT_VERSION: &str = r#"#[link(name = "cudart")] extern "C" { fn cudaRuntimeGetVersion(version: &mut i32) -> i32; }
    let mut version = 0;
    unsafe { cudaRuntimeGetVersion(&mut version) };
    println!("{version}");"#;

const C_PROGRAM: &str = "int cudaRuntimeGetVersion(int *); int main(void) { int v; cudaRuntimeGetVersion(&v); return v != 12040; }";

fn mlfind(tree: &Tree, arguments: &[&str], settings: &[&str]) -> Command {
    let usual = [
        "CUDA_ROOT=@/cuda",
        "XDG_CACHE_HOME=@/cache",
        "XDG_DATA_HOME=@/data",
    ];
    let mut command = command(probe_path());
    command
        .args(arguments)
        .envs(tree.variables(&[&usual, settings].concat()))
        .current_dir(&tree.0);
    command
}

fn view_of(tree: &Tree, requirement: &str) -> String {
    run(&mut mlfind(
        tree,
        &["run", requirement, "--", "printenv", "CUDA_PATH"],
        &[],
    ))
    .ok()
    .trim()
    .to_owned()
}

#[test]
fn arguments_streams_signals_and_the_exit_code_pass_through() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4);
    let sh = |script: &str| {
        mlfind(
            &tree,
            &["run", "cuda", "--", "sh", "-c", script, "--freeze", "a b"],
            &[],
        )
    };
    let ran = run(&mut sh(r#"echo "$0|$1"; echo loud >&2; exit 42"#));
    assert_eq!(
        (ran.code, &*ran.stdout, &*ran.stderr),
        (Some(42), "--freeze|a b\n", "loud\n")
    );
    assert_eq!(sh("kill -TERM $$").status().unwrap().signal(), Some(15));
    assert_eq!(
        run(&mut mlfind(
            &tree,
            &["run", "cuda", "--", "no-such-tool"],
            &[]
        ))
        .code,
        Some(127)
    );

    let refused = run(&mut mlfind(
        &tree,
        &["run", "cuda>=13", "--", "echo", "ran"],
        &[],
    ));
    assert_eq!((refused.code, &*refused.stdout), (Some(1), ""));
    assert!(
        !refused.stderr.contains("MLFIND_DEFER"),
        "{}",
        refused.stderr
    );
    let misplaced = ["--gpu", "sm_89", "run", "cuda", "--", "true"];
    says(
        run(&mut mlfind(&tree, &misplaced, &[])).failed(),
        &["`run` goes first"],
    );
    let elsewhere = ["env", "cuda", "--target", "x86_64-pc-windows-msvc"];
    says(
        run(&mut mlfind(&tree, &elsewhere, &[])).failed(),
        &["views are for Linux with glibc"],
    );
    says(
        run(&mut mlfind(
            &tree,
            &["env", "cuda"],
            &["XDG_DATA_HOME=@/a$(b)"],
        ))
        .failed(),
        &["set XDG_DATA_HOME to another folder"],
    );
}

#[test]
fn a_crate_that_only_names_the_library_starts_without_the_view_and_is_bundled() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4)
        .lib("cuda/lib/libnvrtc-builtins.so.12.4")
        .soname(Some("libnvrtc-builtins.so.12.4"))
        .build();
    tree.lib("cuda/lib/libnvrtc.so.12")
        .code(r#"const char *name = "libnvrtc-builtins.so.12.4";"#)
        .build();
    let consumer = Consumer::new(&tree, "plain_flag", "", PRINT_VERSION)
        .without_script()
        .with(&["CUDA_ROOT=@/cuda"]);
    for linker in ["bfd", "gold"] {
        let flag = format!("-Clink-arg=-fuse-ld={linker}");
        run(&mut consumer.in_view(&["cuda[nvrtc]"], &["rustc", "--", &flag])).ok();
        assert_eq!(
            run(Command::new(consumer.program()).env_clear()).ok(),
            "12040\n"
        );
    }
    assert_eq!(
        run(&mut consumer.built_in_view(&["cuda[nvrtc]"])).ok(),
        "12040\n"
    );
    says(
        bundle(&tree, &consumer.program(), "out", &[]).ok(),
        &["libnvrtc-builtins.so.12.4"],
    );
    fs::remove_dir_all(tree.at("cuda")).unwrap();
    assert_eq!(
        run(Command::new(tree.at("out/plain_flag")).env_clear()).ok(),
        "12040\n"
    );
}

#[test]
fn a_view_is_named_by_its_contents_mended_and_made_by_many_at_once() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4)
        .lib("cuda/lib/libcublas.so.12")
        .build();
    let views: Vec<String> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..12)
            .map(|_| scope.spawn(|| view_of(&tree, "cuda[cublas]")))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    assert!(views.iter().all(|view| *view == views[0]));
    assert_eq!(view_of(&tree, "CUDA [cuBLAS,lazy] >=12"), views[0]);
    let names = fs::read_dir(tree.at("cache/mlfind"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert_eq!(names.filter(|name| name != "projects").count(), 1);

    for lost in ["lib/libcublas.so", "../private/keep.a"] {
        fs::remove_file(format!("{}/{lost}", views[0])).unwrap();
        assert_eq!(view_of(&tree, "cuda[cublas]"), views[0]);
        assert!(fs::exists(format!("{}/{lost}", views[0])).unwrap());
    }
    assert_ne!(view_of(&tree, "cuda"), views[0]);
    tree.lib("cuda/lib/libcublas.so.12")
        .code("int cublasNew(void) { return 0; }")
        .build();
    assert_ne!(view_of(&tree, "cuda[cublas]"), views[0]);
}

#[test]
fn a_crate_that_keeps_an_old_view_is_named_each_time_until_it_is_cleaned() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4)
        .cuda("next", 12, 6)
        .file("Cargo.toml", "[workspace]");
    let package =
        |name: &str, more: &str| format!("[[package]]\nname = '{name}'\nsource = 'x'\n{more}\n");
    let lock =
        package("cudarc", "") + &package("candle-kernels", "dependencies = ['cudaforge 0.1.0']");
    tree.file("Cargo.lock", lock);
    let old = view_of(&tree, "cuda");
    let watching =
        format!("cargo:rerun-if-env-changed=CUDA_HOME\ncargo:rustc-link-search={old}/lib");
    tree.file("target/debug/build/cudarc-01/output", watching)
        .file("target/debug/build/candle-kernels-01/output", "")
        .file(
            "target/debug/build/mine-01/output",
            format!("cargo:rustc-link-search={old}/lib"),
        )
        .file(
            "build/CMakeCache.txt",
            format!("CUDAToolkit_ROOT:PATH={old}"),
        );
    let warnings =
        |root: &str| run(&mut mlfind(&tree, &["run", "cuda", "--", "true"], &[root])).stderr;
    assert_eq!(warnings("CUDA_ROOT=@/cuda"), "");
    for _ in 0..2 {
        fs::remove_dir_all(tree.at("cache")).unwrap();
        says(
            warnings("CUDA_ROOT=@/next"),
            &[
                "cargo clean -p candle-kernels -p mine\n",
                "build/CMakeCache.txt",
            ],
        );
    }
    fs::remove_dir_all(tree.at("target/debug/build")).unwrap();
    fs::remove_dir_all(tree.at("build")).unwrap();
    assert_eq!(warnings("CUDA_ROOT=@/next"), "");
}

#[test]
fn a_program_is_linked_again_when_the_view_has_another_install() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4).cuda("next", 12, 6);
    let mut consumer = Consumer::new(&tree, "relinked", "", PRINT_VERSION)
        .without_script()
        .edit(&format!("mlfind.path = '{REPO}'"), "");
    for (root, version) in [
        ("cuda", "12040\n"),
        ("next", "12060\n"),
        ("cuda", "12040\n"),
    ] {
        consumer = consumer.with(&[&format!("CUDA_ROOT=@/{root}"), "CARGO_TARGET_DIR=@/target"]);
        assert_eq!(
            run(&mut consumer.in_view(&["cuda"], &["run"])).ok(),
            version
        );
        fs::remove_dir_all(tree.at("cache")).unwrap();
    }
}

/// Runs a script in which `mlfind` is the command.
fn shell(tree: &Tree, script: &str) -> Ran {
    tree.link("bin/mlfind", probe_path().to_str().unwrap());
    let script = tree.expand(&format!("PATH=@/bin:$PATH; {script}"));
    let stores = tree.variables(&["XDG_CACHE_HOME=@/cache", "XDG_DATA_HOME=@/data"]);
    run(command("sh")
        .args(["-ec", &script])
        .envs(stores)
        .current_dir(&tree.0))
}

const ANSWER: &str = "#include <stdio.h>\nchar *answer(void); int main(void) { puts(answer()); }";

#[test]
fn after_an_upgrade_the_link_says_to_run_env_again() {
    let tree = Tree::new();
    tree.onnxruntime("venv/lib", "1.22.0")
        .onnxruntime("new", "1.23.2")
        .file("main.c", ANSWER);
    let script = r#"export VIRTUAL_ENV=@/venv; rm venv/lib/*.so.1; eval "$(mlfind env onnxruntime)"
        rm venv/lib/*; cp new/*.2 venv/lib; ! cc main.c -lonnxruntime || exit 9
        eval "$(mlfind env onnxruntime)"; cc main.c -lonnxruntime; ./a.out"#;
    let ran = shell(&tree, script);
    says(&ran.stderr, &["run-mlfind-env-again"]);
    assert_eq!(ran.ok(), "1.23.2\n");
}

#[test]
fn a_second_eval_takes_the_active_environment_and_keeps_the_users_variable() {
    let tree = Tree::new();
    tree.onnxruntime("one/lib", "1.22.0")
        .onnxruntime("two/lib", "1.23.2")
        .file("main.c", ANSWER);
    let twice = |first: &str| {
        let step = r#"eval "$(mlfind env onnxruntime)"; cc main.c -lonnxruntime; ./a.out"#;
        let script = format!(
            "export {first}=@/one; {step}; export VIRTUAL_ENV=@/two; {step}; {step}; echo $LIBRARY_PATH"
        );
        let printed = shell(&tree, &script).ok();
        assert!(!printed.contains(':'), "{printed}");
        printed
    };
    says(twice("VIRTUAL_ENV"), &["1.22.0\n1.23.2\n1.23.2\n"]);
    says(twice("ONNXRUNTIME_ROOT"), &["1.22.0\n1.22.0\n1.22.0\n"]);
}

#[test]
fn a_nested_run_keeps_the_views_of_other_sdks() {
    let tree = Tree::new();
    tree.cuda("venv", 12, 4)
        .onnxruntime("venv/lib", "1.22.0")
        .file("main.c", C_PROGRAM);
    let script = "VIRTUAL_ENV=@/venv mlfind run cuda -- mlfind run onnxruntime -- cc main.c -lcudart; ./a.out";
    shell(&tree, script).ok();
}

#[test]
fn a_view_of_libtorch_has_its_cuda_library_unasked() {
    let tree = Tree::new();
    for stem in ["torch_cpu", "c10", "torch_cuda"] {
        tree.lib(&format!("torch/lib/lib{stem}.so")).build();
    }
    let script = "LIBTORCH=@/torch mlfind run libtorch -- sh -c 'ls $LIBTORCH/lib'";
    says(shell(&tree, script).ok(), &["libtorch_cuda.so"]);
}

#[test]
fn cudarc_is_told_a_release_only_if_it_has_chosen_none_and_knows_that_one() {
    let tree = Tree::new();
    let features = "[features]\ncuda-12000 = []\ncuda-13000 = []\ncuda-13040 = []\ncuda-version-from-build-system = []";
    let app = "[package]\nname = 'app'\n[dependencies]\ncudarc.path = 'cudarc'\n[features]\nold = ['cudarc/cuda-12000']";
    tree.cuda("cuda", 13, 5)
        .file(
            "cudarc/Cargo.toml",
            format!("[package]\nname = 'cudarc'\n{features}"),
        )
        .file("cudarc/src/lib.rs", "")
        .file("Cargo.toml", app)
        .file(
            "src/main.rs",
            r#"fn main() { print!("{:?}", std::env::var("CUDARC_CUDA_VERSION").ok()) }"#,
        );
    let told = |options: &str| {
        shell(
            &tree,
            &format!("CUDA_ROOT=@/cuda mlfind run cuda -- cargo run {options}"),
        )
        .ok()
    };
    assert_eq!(told(""), r#"Some("13040")"#);
    assert_eq!(told("--features old"), "None");
}

#[test]
fn env_serves_a_shell_and_cargo_whatever_the_path_holds() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4).file("main.c", C_PROGRAM);
    let data = ["XDG_DATA_HOME=@/it's a (view), #é"];
    let exports = run(&mut mlfind(&tree, &["env", "cuda"], &data)).ok();
    let script = format!("{exports} cc main.c -lcudart && env -i ./a.out && printenv LIBRARY_PATH");
    says(
        run(command("sh")
            .args(["-c", &script])
            .env("LIBRARY_PATH", "/mine")
            .current_dir(&tree.0))
        .ok(),
        &["/cuda/lib:/mine\n"],
    );

    tree.file(
        ".cargo/config.toml",
        run(&mut mlfind(&tree, &["env", "--cargo", "cuda"], &data)).ok(),
    );
    let consumer = Consumer::new(&tree, "from_config", "", PRINT_VERSION)
        .without_script()
        .with(&["CUDA_PATH=@/stale"]);
    assert_eq!(consumer.output(Linker::Default), "12040");
    assert!(!tree.at("cache").exists());
}

#[test]
fn link_works_inside_a_view_and_lazy_outranks_it() {
    let tree = Tree::new();
    tree.cuda("runtime", 12, 4)
        .lib("blas/lib/libcublas.so.12")
        .defines(&["libcublas.so.12"])
        .build();
    let root = ["CUDA_ROOT=@/runtime:@/blas"];
    let linked = Consumer::new(
        &tree,
        "link_in_view",
        r#"assert!(mlfind::link("cuda[cublas]").warnings().is_empty());"#,
        PRINT_VERSION,
    )
    .with(&root);
    assert_eq!(
        run(&mut linked.built_in_view(&["cuda[cublas]"])).ok(),
        "12040\n"
    );

    // The view's folder comes first on the linker's line.
    let build = r#"println!("cargo:rustc-link-search={}/lib", std::env::var("CUDA_PATH").unwrap()); mlfind::link("cuda[lazy]");"#;
    let main = format!(r#"if mlfind::load_lazy!("cuda").is_ok() {{ {PRINT_VERSION} }}"#);
    let lazy = Consumer::new(&tree, "lazy_in_view", build, &main)
        .at_run_time("load")
        .with(&root);
    for linker in ["-Cdebuginfo=0", "-Clink-arg=-fuse-ld=bfd"] {
        run(&mut lazy.in_view(&["cuda[cublas]"], &["rustc", "--", linker])).ok();
        assert!(
            lazy.needed().iter().all(|name| !name.contains("libcu")),
            "{:?}",
            lazy.needed()
        );
        assert_eq!(
            run(Command::new(lazy.program()).envs(tree.variables(&root))).ok(),
            "12040\n"
        );
    }
    says(
        bundle(&tree, &lazy.program(), "out", &[]).ok(),
        &["total: 1 file,"],
    );
}

#[test]
fn the_static_runtime_is_served_or_its_package_is_named() {
    let tree = Tree::new();
    let wheel = format!("{SITE}/nvidia/cuda_runtime");
    tree.cuda(&wheel, 12, 1);
    let build = r#"println!("cargo:rerun-if-env-changed=CUDA_PATH");
        println!("cargo:rustc-link-search={}/lib64", std::env::var("CUDA_PATH").unwrap());
        println!("cargo:rustc-link-lib=static=cudart_static");"#;
    let main = PRINT_VERSION.replace(r#"#[link(name = "cudart")]"#, "");
    let consumer =
        Consumer::new(&tree, "static_runtime", build, &main).with(&["VIRTUAL_ENV=@/venv"]);
    says(
        run(&mut consumer.in_view(&["cuda"], &["build"])).failed(),
        &[
            "has no libcudart_static.a. The wheel nvidia-cuda-runtime-cu12",
            ">=12.9",
        ],
    );
    tree.archive(
        &format!("{wheel}/lib/libcudart_static.a"),
        &["int cudaRuntimeGetVersion(int *v) { *v = 7; return 0; }"],
    );
    assert_eq!(run(&mut consumer.built_in_view(&["cuda"])).ok(), "7\n");
}
