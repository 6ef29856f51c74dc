use std::fs;

use super::{
    PRINT_ORT_VERSION, SITE, SQUARES, example, first_fix, model, ort_example_runs, sdk, set,
};
use crate::bad_input::mutate;
use crate::builds::LINK_ONNXRUNTIME;
use crate::support::{Consumer, LINKERS, Linker, Tree, command, probe, run, says};

#[test]
#[ignore = "needs wheels"]
fn ort_runs_a_model() {
    ort_example_runs(
        "ort_wheel",
        &set("VIRTUAL_ENV", "onnxruntime"),
        "ONNX Runtime 1.23.2",
    );
}

#[test]
#[ignore = "needs wheels"]
fn each_cuda_gives_its_own_version() {
    let tree = Tree::new();
    let mut consumer = example(&tree, "cuda", "cuda_wheel");
    for (venv, version) in [
        ("cuda12", "CUDA runtime 12.9"),
        ("cuda13", "CUDA runtime 13.0"),
        ("cuda11", "CUDA runtime 11.8"),
    ] {
        consumer = consumer.with(&[&set("VIRTUAL_ENV", venv)]);
        for linker in LINKERS {
            let printed = consumer.output(linker);
            // CUDA 11 tells its version only where there is a driver.
            let has_no_driver = venv == "cuda11"
                && printed.contains("won't tell its version")
                && printed.contains("error 35");
            assert!(printed.contains(version) || has_no_driver, "{printed}");
        }
    }
    says(
        probe(
            &["cuda==11.8"],
            &tree.variables(&[&set("VIRTUAL_ENV", "cuda11")]),
        )
        .ok(),
        &["libcudart.so.11.0"],
    );
}

#[test]
#[ignore = "needs wheels"]
fn the_static_cuda_runtime_runs() {
    let tree = Tree::new();
    let consumer = example(&tree, "cuda", "cuda_static")
        .with(&[&set("VIRTUAL_ENV", "cuda12"), "CUDA_STATIC=1"]);
    for linker in LINKERS {
        says(consumer.output(linker), &["CUDA runtime 12.9"]);
        assert!(
            !run(command("ldd").arg(consumer.program()))
                .ok()
                .contains("cudart")
        );
    }
}

#[test]
#[ignore = "needs wheels"]
fn ort_and_cudarc_take_what_is_found_at_run_time() {
    let tree = Tree::new();
    let mut ort = example(&tree, "ort-dynamic", "ort_dynamic").built(Linker::Default);
    says(
        run(ort.env("VIRTUAL_ENV", sdk("onnxruntime")).arg(model())).ok(),
        &[SQUARES],
    );
    let mut cudarc = example(&tree, "cudarc-dynamic", "cudarc_dynamic").built(Linker::Default);
    says(
        run(cudarc.env("VIRTUAL_ENV", sdk("cuda12"))).ok(),
        &["CUDA runtime 12090"],
    );
}

#[test]
#[ignore = "needs wheels libclang"]
fn bindings_to_the_cuda_runtime_are_generated_and_called() {
    let tree = Tree::new();
    let build = r##"let bindgen = mlfind::link("cuda[headers]").bindgen();
        let bindgen = bindgen.header_contents("api.h", "#include <cuda_runtime.h>");
        let bindings = bindgen.allowlist_item("cudaRuntimeGetVersion|CUDART_VERSION").generate().unwrap();
        bindings.write_to_file(std::env::var("OUT_DIR").unwrap() + "/cuda.rs").unwrap();"##;
    let main = r#"mod cuda { include!(concat!(env!("OUT_DIR"), "/cuda.rs")); }
        let mut version = 0;
        unsafe { cuda::cudaRuntimeGetVersion(&mut version) };
        println!("{version} {}", cuda::CUDART_VERSION);"#;
    let consumer = Consumer::new(&tree, "cuda_bindings", build, main)
        .edit("mlfind.path", "mlfind.features = ['bindgen']\nmlfind.path");
    let consumer = consumer.with(&[&set("VIRTUAL_ENV", "cuda12")]);
    assert_eq!(consumer.output(Linker::Default), "12090 12090");
    assert!(!consumer.reruns());
}

#[test]
#[ignore = "needs wheels"]
fn an_installed_program_outlives_the_target_folder() {
    let tree = Tree::new();
    let consumer = Consumer::new(&tree, "installed", LINK_ONNXRUNTIME, PRINT_ORT_VERSION)
        .with(&[&set("VIRTUAL_ENV", "onnxruntime")]);
    run(&mut consumer.cargo(&["install", "--debug", "--path", ".", "--root", "root"])).ok();
    run(&mut consumer.cargo(&["clean", "--package", "installed"])).ok();
    assert_eq!(
        run(&mut command(tree.at("installed/root/bin/installed"))).ok(),
        "1.23.2\n"
    );
}

#[test]
#[ignore = "needs pip venv"]
fn the_fix_for_an_empty_venv_works_as_printed() {
    let ways = [
        "python3 -m venv 'my venv'",
        "python3 -m venv --without-pip 'my venv'",
        "mkdir -p 'my venv/lib/python3.11/site-packages'",
    ];
    for (index, way) in ways.into_iter().enumerate() {
        let tree = Tree::new();
        run(command("sh").args(["-c", way]).current_dir(&tree.0)).ok();
        let name = format!("empty_venv_{index}");
        let build = r#"mlfind::link("onnxruntime==1.23.2");"#;
        let consumer =
            Consumer::new(&tree, &name, build, PRINT_ORT_VERSION).with(&["VIRTUAL_ENV=@/my venv"]);
        let message = consumer.build().failed();
        // Debian's own pip lays a prefix out in its own way.
        let path = format!("/usr/bin:{}", std::env::var("PATH").unwrap());
        run(command("sh")
            .args(["-c", first_fix(&message)])
            .env("PATH", path))
        .ok();
        assert_eq!(consumer.output(Linker::Default), "1.23.2");
    }
}

#[test]
#[ignore = "needs wheels"]
fn other_targets_wheels_are_read_and_planned() {
    let tree = Tree::new();
    let cases = [
        (
            "macos",
            "aarch64-apple-darwin",
            "onnxruntime==1.23.2",
            "libonnxruntime.1.23.2.dylib",
        ),
        (
            "aarch64",
            "aarch64-unknown-linux-gnu",
            "cuda==12.9",
            "libcudart.so.12",
        ),
        (
            "windows",
            "x86_64-pc-windows-gnu",
            "onnxruntime==1.23.2",
            "onnxruntime.dll",
        ),
        (
            "windows",
            "x86_64-pc-windows-msvc",
            "cuda==12.9",
            "lib/x64/cudart.lib",
        ),
        (
            "windows-cuda13",
            "x86_64-pc-windows-gnu",
            "cuda==13.0",
            "bin/x86_64/cudart64_13.dll",
        ),
    ];
    for (venv, target, requirement, file) in cases {
        let said = tree.directives(target, requirement, &[&set("VIRTUAL_ENV", venv)]);
        assert!(tree.linked(&said).ends_with(file), "{said}");
        if venv == "macos" {
            says(
                said,
                &[&format!(
                    "-Wl,-rpath,{}/{SITE}/onnxruntime/capi\n",
                    sdk(venv)
                )],
            );
        }
        let foreign = tree
            .finder(&[&set("VIRTUAL_ENV", venv)])
            .target("riscv64gc-unknown-linux-gnu")
            .find(requirement);
        // NVIDIA's Windows wheels keep their DLLs in folders that only a Windows target searches.
        let is_hidden = target.contains("windows") && requirement.starts_with("cuda");
        says(
            foreign.unwrap_err(),
            &[if is_hidden {
                "no libcudart.so"
            } else {
                "is built for"
            }],
        );
    }
}

#[test]
#[ignore = "needs wheels"]
fn mutated_real_binaries_never_panic() {
    let cases = [
        (
            "aarch64",
            "nvidia/cuda_runtime/lib",
            "libcudart.so.12",
            "cuda",
            "aarch64-unknown-linux-gnu",
        ),
        (
            "windows",
            "nvidia/cuda_runtime/bin",
            "cudart64_12.dll",
            "cuda",
            "x86_64-pc-windows-gnu",
        ),
        (
            "macos",
            "onnxruntime/capi",
            "libonnxruntime.1.23.2.dylib",
            "onnxruntime",
            "aarch64-apple-darwin",
        ),
    ];
    for (venv, dir, name, requirement, target) in cases {
        mutate(
            &fs::read(sdk(&format!("{venv}/{SITE}/{dir}/{name}"))).unwrap(),
            name,
            requirement,
            target,
            1000,
        );
    }
}

#[test]
#[ignore = "needs wheels"]
fn the_workspace_example_starts_with_no_line_in_its_program() {
    let tree = Tree::new();
    let workspace =
        example(&tree, "workspace", "workspace-app").with(&[&set("VIRTUAL_ENV", "onnxruntime")]);
    for linker in ["-Cdebuginfo=0", "-Clink-arg=-fuse-ld=bfd"] {
        run(&mut workspace.cargo(&["rustc", "--package", "workspace-app", "--", linker])).ok();
        says(
            run(command(workspace.program()).env_clear().arg(model())).ok(),
            &[SQUARES],
        );
    }
}

#[test]
#[ignore = "needs wheels"]
fn cudarc_links_nvrtc_from_the_wheels_and_compiles_a_kernel() {
    let tree = Tree::new();
    let consumer =
        example(&tree, "cudarc-nvrtc", "cudarc_nvrtc").with(&[&set("VIRTUAL_ENV", "nvrtc")]);
    consumer.prints("NVRTC made .visible .entry twice(");
}

fn wheel_library(release: &str) -> String {
    sdk(&format!(
        "onnxruntime-{release}/{SITE}/onnxruntime/capi/libonnxruntime.so.{release}"
    ))
}

#[test]
#[ignore = "needs wheels"]
fn a_program_starts_on_a_later_release_under_the_same_name_and_verify_judges_it() {
    let tree = Tree::new();
    let main = format!("{PRINT_ORT_VERSION} mlfind::built!().verify().unwrap();");
    let consumer = Consumer::new(
        &tree,
        "later_release",
        r#"mlfind::link("onnxruntime<1.30");"#,
        &main,
    )
    .at_run_time("load");
    let consumer = consumer.with(&["ONNXRUNTIME_ROOT=@/ort"]);
    for linker in LINKERS {
        let install = |release| {
            tree.file(
                "ort/lib/libonnxruntime.so.1",
                fs::read(wheel_library(release)).unwrap(),
            )
        };
        install("1.22.1");
        let mut program = consumer.built(linker);
        install("1.24.4");
        assert_eq!(run(&mut program).ok(), "1.24.4\n");
        install("1.32.0");
        says(
            run(&mut program).failed(),
            &["built against ONNX Runtime 1.22.1, but 1.32.0 is loaded"],
        );
    }
}

#[test]
#[ignore = "needs wheels"]
fn another_library_that_was_built_on_the_wheel_links_beside_it() {
    let tree = Tree::new();
    let code = "void *OrtGetApiBase(void); int has_api(void) { return OrtGetApiBase() != 0; }";
    tree.lib("other/libother.so")
        .code(code)
        .flag(&wheel_library("1.22.1"))
        .build();
    let build = format!(
        r#"{LINK_ONNXRUNTIME} println!("cargo:rustc-link-search=@/other\ncargo:rustc-link-lib=other\ncargo:rustc-link-arg=-Wl,-rpath,@/other");"#
    );
    let main = r#"extern "C" { fn has_api() -> i32; } println!("{}", unsafe { has_api() });"#;
    Consumer::new(&tree, "built_on_it", &build, main)
        .with(&[&set("VIRTUAL_ENV", "onnxruntime-1.22.1")])
        .prints("1");
}

#[test]
#[ignore = "needs wheels"]
fn an_install_whose_sdk_cargo_would_delete_is_refused_with_a_fix_that_works() {
    let tree = Tree::new();
    let build = format!(
        r#"let out = std::env::var("OUT_DIR").unwrap();
        std::process::Command::new("cp").args(["-r", {:?}, &out]).status().unwrap();
        mlfind::Finder::new().root(out).link("onnxruntime");"#,
        sdk(&format!("onnxruntime/{SITE}/onnxruntime/capi"))
    );
    let consumer = Consumer::new(&tree, "unpacks_its_sdk", &build, PRINT_ORT_VERSION);
    let install = |target: &str| {
        let mut cargo = consumer.cargo(&["install", "--debug", "--path", ".", "--root", ".."]);
        run(cargo.env("CARGO_TARGET_DIR", tree.at(target)))
    };
    // `cargo install --git` builds in a temporary folder of such a name.
    says(
        install("cargo-installa1B2c3").failed(),
        &["which Cargo deletes", "--target-dir"],
    );
    std::fs::rename(tree.at("cargo-installa1B2c3"), tree.at("kept")).unwrap();
    install("kept").ok();
    assert_eq!(
        run(&mut command(tree.at("bin/unpacks_its_sdk"))).ok(),
        "1.23.2\n"
    );
}
