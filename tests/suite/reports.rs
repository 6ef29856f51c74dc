//! Reconstructions of what people have reported of other tools, each with the answer that would have helped.

use crate::support::*;

const EMULATION: &str = "cublasGetEmulationSpecialValuesSupport";

/// What the command says in a project whose `Cargo.lock` has this release of a crate.
fn with_crate(
    tree: &Tree,
    package: &str,
    release: &str,
    arguments: &[&str],
    setting: &str,
) -> String {
    tree.file("app/Cargo.toml", "[package]").file(
        "app/Cargo.lock",
        format!("[[package]]\nname = \"{package}\"\nversion = \"{release}\"\n"),
    );
    let ran = run(command(probe_path())
        .args(arguments)
        .envs(tree.variables(&[setting, "XDG_CACHE_HOME=@/cache"]))
        .current_dir(tree.at("app")));
    ran.stderr.clone() + &ran.ok()
}

#[test]
fn cudarc_is_held_against_the_toolkit() {
    let tree = Tree::new();
    tree.cuda("13.0", 13, 0)
        .lib("13.0/lib/libcublas.so.13")
        .build();
    tree.cuda("later", 13, 0)
        .lib("later/lib/libcublas.so.13")
        .code(&format!("void {EMULATION}(void) {{}}"))
        .build()
        .cuda("13.5", 13, 5);
    let said = |release, toolkit| {
        with_crate(
            &tree,
            "cudarc",
            release,
            &["cuda"],
            &format!("CUDA_ROOT=@/{toolkit}"),
        )
    };
    says(
        said("0.16.6", "13.0"),
        &["cudarc 0.16.6 knows CUDA up to 12.9", "ask for cuda<13"],
    );
    says(said("0.19.10", "13.5"), &["turn on its feature cuda-13040"]);
    says(said("0.17.7", "13.0"), &[EMULATION, "dynamic-linking"]);
    for (release, toolkit) in [("0.17.7", "later"), ("0.19.10", "13.0"), ("0.30.0", "13.5")] {
        assert!(!said(release, toolkit).contains("cudarc"), "{release}");
    }
}

#[test]
fn a_program_with_that_cudarc_is_warned_by_load_and_by_the_command() {
    let tree = Tree::new();
    tree.cuda("cuda", 13, 0)
        .lib("cuda/lib/libcublas.so.13")
        .build();
    let main = format!(
        r#"println!("/registry/cudarc-0.17.7/src/lib.rs {EMULATION}\n{{}}", mlfind::load("cuda").unwrap().warnings()[0]);"#
    );
    let consumer = Consumer::new(&tree, "eager_cudarc", "", &main).at_run_time("load");
    says(
        run(consumer
            .built(Linker::Default)
            .env("CUDA_ROOT", tree.at("cuda")))
        .ok(),
        &["cudarc 0.17.7 panics"],
    );
    says(
        probe(&["--program", consumer.program().to_str().unwrap()], &[]).ok(),
        &["cudarc 0.17.7 panics", "dynamic-linking"],
    );
}

#[test]
fn a_provider_that_cannot_load_is_a_warning_and_refused_as_an_extra() {
    let tree = Tree::new();
    let provider = "ort/lib/libonnxruntime_providers_openvino.so";
    tree.lib("ort/lib/libonnxruntime.so.1.23.2")
        .code("void OrtSessionOptionsAppendExecutionProvider_OpenVINO(void) {}")
        .build();
    tree.lib(provider)
        .code("extern int gone; int run(void) { return gone; }")
        .build();
    let find = |requirement| tree.find(requirement, &["ONNXRUNTIME_ROOT=@/ort"]);
    says(
        &find("onnxruntime").unwrap().warnings()[0],
        &["provider for openvino would not load", "gone"],
    );
    refused(
        find("onnxruntime[openvino]"),
        &["libonnxruntime_providers_openvino.so", "gone"],
    );
    tree.lib(provider).build();
    assert_eq!(find("onnxruntime").unwrap().warnings(), []);
    assert!(find("onnxruntime[openvino]").unwrap().has("openvino"));
}

#[test]
fn a_crate_that_names_an_archive_and_no_folder_builds_in_a_view() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 0).file(
        "runtime.c",
        "int cudaRuntimeGetVersion(void) { return 120; }",
    );
    run(command("sh")
        .args([
            "-c",
            "cc -c runtime.c && ar rc cuda/lib/libcudart_static.a runtime.o",
        ])
        .current_dir(&tree.0))
    .ok();
    // With no dependency on mlfind, the other flags make Cargo compile little again.
    tree.file("sys/Cargo.toml", "[package]\nname = 'sys'\nedition = '2021'")
        .file("sys/build.rs", r#"fn main() { println!("cargo:rustc-link-lib=static=cudart_static\ncargo:rustc-link-lib=static=culibos"); }"#)
        .file("sys/src/lib.rs", r#"extern "C" { pub fn cudaRuntimeGetVersion() -> i32; }"#)
        .file("sys/src/main.rs", r#"fn main() { println!("{}", unsafe { sys::cudaRuntimeGetVersion() }); }"#);
    for flags in ["UNSET=", "RUSTFLAGS=-Copt-level=1"] {
        let mut mlfind = command(probe_path());
        mlfind
            .args(["run", "cuda[static]", "--", env!("CARGO"), "run"])
            .current_dir(tree.at("sys"));
        assert_eq!(
            run(mlfind.envs(tree.variables(&[
                "CUDA_ROOT=@/cuda",
                "XDG_CACHE_HOME=@/cache",
                flags
            ])))
            .ok(),
            "120\n"
        );
    }
    let said = with_crate(
        &tree,
        "llama-cpp-sys-2",
        "0.1.0",
        &["run", "cuda", "--", "true"],
        "CUDA_ROOT=@/cuda",
    );
    says(
        said,
        &[
            "llama-cpp-sys-2 links libcublas_static.a",
            "cuda[static,cublas]",
        ],
    );
}

#[test]
fn a_fix_asks_for_no_more_than_the_build_needs_and_for_nothing_that_was_never_built() {
    let tree = Tree::new();
    tree.file("venv/bin/python", "");
    let fixes = |requirement| {
        tree.find(requirement, &["VIRTUAL_ENV=@/venv"])
            .unwrap_err()
            .fixes()
            .join("\n")
    };
    assert!(!fixes("onnxruntime[cuda,lazy]").contains("cudnn"));
    says(
        fixes("cuda[lazy,driver,cublas]"),
        &["an install of CUDA that has cublas"],
    );
    says(fixes("onnxruntime[openvino]"), &["onnxruntime-openvino"]);
    refused(
        tree.finder(&[])
            .target("x86_64-apple-darwin")
            .find("onnxruntime>=1.24"),
        &["no release after 1.23 was built for Intel Macs"],
    );
    refused(tree.find("sherpa-onnx", &[]), &["link_library"]);
}

#[test]
fn a_library_that_wants_another_release_is_told_to_come_first() {
    let tree = Tree::new();
    tree.lib("old/lib/libonnxruntime.so.1.22.1")
        .defines(&["VERS_1.22.1"])
        .build();
    tree.lib("venv/lib/libonnxruntime.so.1.23.2")
        .defines(&["VERS_1.23.2"])
        .build();
    tree.lib("old/lib/libsherpa.so")
        .code("void VERS_1_22_1_call(void); void run(void) { VERS_1_22_1_call(); }")
        .needs(&["old/lib/libonnxruntime.so.1"])
        .runpath("$ORIGIN")
        .build();
    let calls = [
        r#"mlfind::link("onnxruntime");"#,
        r#"mlfind::link_library("@/old/lib/libsherpa.so");"#,
    ];
    let build = |first: usize| {
        Consumer::new(
            &tree,
            "in_order",
            &format!("{} {}", calls[first], calls[1 - first]),
            "",
        )
        .with(&["VIRTUAL_ENV=@/venv"])
        .build()
    };
    says(
        build(0).failed(),
        &["fix: call `link_library` before `link`"],
    );
    build(1).ok();
}
