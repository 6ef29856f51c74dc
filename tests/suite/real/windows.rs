//! Programs for Windows, linked by rust-lld or MinGW and run under Wine.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use super::cross::{self, WINDOWS, built, wine_settings};
use super::{SITE, SQUARES, example, kernels, lazy, model, sdk, set};
use crate::bundles::bundle;
use crate::support::*;

const MSVC: &str = "x86_64-pc-windows-msvc";

fn build(consumer: &Consumer, target: &str) {
    wine_settings();
    let mut cargo = cross::cargo(consumer, &["build"], target);
    cargo
        .env("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER", "rust-lld")
        .env(
            "LIB",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("msvc-kit"),
        );
    run(&mut cargo).ok();
}

fn wine(program: &Path) -> Command {
    let mut wine = command("wine");
    wine.envs(wine_settings()).arg(program);
    wine
}

fn in_wine(path: &str) -> String {
    format!("Z:{}", path.replace('/', "\\"))
}

/// A DLL that MinGW makes from C.
fn dll(tree: &Tree, path: &str, code: &str, needs: &[&str]) {
    tree.file(path, "").file("dll.c", code);
    let mut gcc = command("x86_64-w64-mingw32-gcc");
    run(gcc
        .args(["-shared", "dll.c", "-o", path])
        .args(needs)
        .current_dir(&tree.0))
    .ok();
}

#[test]
#[ignore = "needs cross wheels x86_64-w64-mingw32-g++ wine llvm-mc"]
fn an_msvc_bundle_runs_a_model_with_the_wheel_gone() {
    let tree = Tree::new();
    run(command("cp")
        .arg("-r")
        .arg(sdk("windows"))
        .arg(tree.at("venv")))
    .ok();
    build(
        &example(&tree, "onnxruntime", "msvc_ort").with(&["VIRTUAL_ENV=@/venv"]),
        MSVC,
    );
    let copies = [
        built(MSVC, "onnxruntime.dll"),
        built(MSVC, "deps/onnxruntime.dll"),
    ];
    assert_eq!(
        copies[0].metadata().unwrap().ino(),
        copies[1].metadata().unwrap().ino()
    );
    let said = bundle(&tree, &built(MSVC, "msvc_ort.exe"), "out", &[]).ok();
    says(
        &said,
        &[
            "total: 2 files",
            "needs the Microsoft Visual C++ Redistributable 14.4",
        ],
    );
    assert!(tree.at("out/licenses/onnxruntime/LICENSE").is_file());
    fs::remove_dir_all(tree.at("venv")).unwrap();
    says(
        run(wine(&tree.at("out/msvc_ort.exe")).arg(in_wine(&model()))).ok(),
        &["1.23.2", SQUARES],
    );

    let explain = || probe(&["--program", &tree.expand("@/out/msvc_ort.exe")], &[]);
    let said = explain().ok();
    assert!(!said.to_lowercase().contains("kernel32"), "{said}");
    fs::remove_file(tree.at("out/onnxruntime.dll")).unwrap();
    says(
        explain().stdout,
        &["put onnxruntime.dll back beside the program"],
    );
}

#[test]
#[ignore = "needs cross wheels x86_64-w64-mingw32-g++ wine llvm-mc"]
fn nvrtc_compiles_a_kernel_below_an_msvc_dependent() {
    let tree = Tree::new();
    let library = format!(
        "pub fn run() {{ {} {} }}",
        kernels::LINKED,
        kernels::COMPILE_A_KERNEL
    );
    Consumer::new(
        &tree,
        "msvc_nvrtc_lib",
        r#"mlfind::link("cuda[nvrtc]");"#,
        "",
    )
    .into_lib(&library);
    let app = Consumer::dependent(
        &tree,
        "msvc_nvrtc",
        "msvc_nvrtc_lib::run();",
        &["msvc_nvrtc_lib"],
    );
    build(&app.with(&[&set("VIRTUAL_ENV", "windows-nvrtc")]), MSVC);
    says(
        bundle(&tree, &built(MSVC, "msvc_nvrtc.exe"), "out", &[]).ok(),
        &["nvrtc-builtins64_129.dll"],
    );
    says(
        run(&mut wine(&tree.at("out/msvc_nvrtc.exe"))).ok(),
        &["status 0"],
    );
}

#[test]
#[ignore = "needs cross x86_64-w64-mingw32-g++ wine llvm-mc"]
fn a_dll_that_nothing_calls_is_loaded_and_a_dependent_has_the_note() {
    let tree = Tree::new();
    dll(&tree, "torch/lib/c10.dll", "int devices = 0;", &[]);
    let registers = "__declspec(dllimport) extern int devices; int warp_size(void) { return 32; }
        __attribute__((constructor)) static void add(void) { devices = 1; }";
    dll(
        &tree,
        "torch/lib/torch_cuda.dll",
        registers,
        &["torch/lib/c10.dll"],
    );
    let count = "__declspec(dllimport) extern int devices; int count(void) { return devices; }";
    dll(
        &tree,
        "torch/lib/torch_cpu.dll",
        count,
        &["torch/lib/c10.dll"],
    );
    let library = r#"pub fn run() { extern "C" { fn count() -> i32; } println!("{} GPU", unsafe { count() }); }"#;
    Consumer::new(
        &tree,
        "uncalled_lib",
        r#"mlfind::link("libtorch[cuda]");"#,
        "",
    )
    .into_lib(library);
    let app = Consumer::dependent(&tree, "uncalled", "uncalled_lib::run();", &["uncalled_lib"])
        .with(&["LIBTORCH=@/torch"]);
    for target in [MSVC, WINDOWS] {
        build(&app, target);
        let program = built(target, "uncalled.exe");
        says(run(&mut wine(&program)).ok(), &["1 GPU"]);
        says(
            String::from_utf8_lossy(&fs::read(&program).unwrap()),
            &["requirement=libtorch[cuda]"],
        );
        bundle(&tree, &program, target, &[]).ok();
        let copy = fs::read(tree.at(target).join("uncalled.exe")).unwrap();
        assert!(!String::from_utf8_lossy(&copy).contains("/torch/lib"));
    }

    dll(&tree, "torch/lib/c10.dll", "int other = 0;", &[]);
    let finder = tree.finder(&["LIBTORCH=@/torch"]).target(MSVC);
    refused(
        finder.find("libtorch"),
        &["needs the symbol devices", "c10.dll is too old"],
    );
}

/// GNU ld, like Microsoft's linker, takes the table of imports from the library itself.
#[test]
#[ignore = "needs wheels x86_64-w64-mingw32-g++ wine llvm-mc"]
fn the_import_library_that_is_written_serves_a_linker_that_makes_nothing_up() {
    let tree = Tree::new();
    let library =
        tree.linked(&tree.directives(MSVC, "onnxruntime", &[&set("VIRTUAL_ENV", "windows")]));
    let main = "int puts(const char *); const char *(**OrtGetApiBase(void))(void); int main(void) { puts(OrtGetApiBase()[1]()); }";
    let mut gcc = command("x86_64-w64-mingw32-gcc");
    run(gcc
        .arg(tree.file("main.c", main).at("main.c"))
        .arg(library)
        .current_dir(&tree.0))
    .ok();
    fs::copy(
        sdk(&format!("windows/{SITE}/onnxruntime/capi/onnxruntime.dll")),
        tree.at("onnxruntime.dll"),
    )
    .unwrap();
    says(run(&mut wine(&tree.at("a.exe"))).ok(), &["1.23.2"]);
}

#[test]
#[ignore = "needs cross wheels x86_64-w64-mingw32-g++ wine llvm-mc"]
fn a_lazy_program_imports_no_cuda() {
    let tree = Tree::new();
    let consumer = Consumer::new(
        &tree,
        "windows_lazy",
        r#"mlfind::link("cuda[lazy]");"#,
        lazy::PRINT_VERSION_OR_WHY,
    );
    let consumer = consumer
        .at_run_time("load")
        .with(&[&set("VIRTUAL_ENV", "windows")]);
    for target in [MSVC, WINDOWS] {
        build(&consumer, target);
        fs::copy(built(target, "windows_lazy.exe"), tree.at("alone.exe")).unwrap();
        let with = |venv: &str| {
            run(wine(&tree.at("alone.exe")).env("VIRTUAL_ENV", in_wine(&sdk(venv)))).ok()
        };
        says(
            run(&mut wine(&tree.at("alone.exe"))).ok(),
            &["CUDA 12 was not found"],
        );
        says(with("windows"), &["0 12090"]);
        says(
            with("windows-cuda13"),
            &["CUDA 12 is needed, but there is only CUDA 13"],
        );
    }
}

#[test]
#[ignore = "needs cross wheels"]
fn nvcc_13_2_gets_msvcs_conforming_preprocessor() {
    // The compiler is this machine's, and the headers and libraries are the target's.
    let tree = Tree::new();
    let merge = format!(
        r#"cp -rs "$0" venv && cp -rsn "$1"/{SITE}/nvidia/cu13/bin "$1"/{SITE}/nvidia/cu13/nvvm venv/{SITE}/nvidia/cu13"#
    );
    run(command("sh")
        .args(["-c", &merge, &sdk("windows-nvcc"), &sdk("nvcc")])
        .current_dir(&tree.0))
    .ok();
    let wheels = "VIRTUAL_ENV=@/venv";
    let library = tree
        .finder(&[wheels])
        .target(MSVC)
        .find("cuda[nvcc]")
        .unwrap();
    says(
        format!("{:?}", library.warnings()),
        &["NVCC_APPEND_FLAGS to -Xcompiler=/Zc:preprocessor"],
    );
    says(
        format!("{:?}", library.nvcc()),
        &["-Xcompiler=/Zc:preprocessor"],
    );
}

#[test]
#[ignore = "needs x86_64-w64-mingw32-g++"]
fn two_folders_and_a_signed_program_are_refused() {
    let tree = Tree::new();
    let note = r#"__attribute__((section(".mlfind"), used)) char note[] = "target=x\tfile=a.dll\tsource=/a/folder/a.dll";"#;
    tree.file("main.c", format!("{note} int main(void) {{}}"));
    run(command("x86_64-w64-mingw32-gcc")
        .arg("main.c")
        .current_dir(&tree.0))
    .ok();
    says(
        crate::shipping::bundle_as(&tree, "a.exe".as_ref(), "out", &["--lib-dir", "lib"]).failed(),
        &["only beside the program"],
    );
    let mut bytes = fs::read(tree.at("a.exe")).unwrap();
    let certificates = usize::from(bytes[60]) + 24 + 112 + 4 * 8;
    bytes[certificates] = 1;
    tree.file("signed.exe", bytes);
    says(
        bundle(&tree, "signed.exe".as_ref(), "out", &[]).failed(),
        &["is signed", "sign the copy"],
    );
    assert!(!tree.at("out").exists());
    bundle(&tree, "a.exe".as_ref(), "out", &[]).ok();
}
