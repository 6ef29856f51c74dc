//! A program runs on the files that were checked, and calls the symbol versions that they offer.

use std::process::Command;

use crate::builds::LINK_ONNXRUNTIME;
use crate::rebuilds::PRINT_CUDA;
use crate::support::*;

const PRINT_NUMBER: &str =
    r#"extern "C" { fn number() -> i32; } println!("{}", unsafe { number() });"#;

/// A package that calls `link` itself, and one that is above a library crate which does.
fn both_shapes<'a>(tree: &'a Tree, name: &str, build: &str, main: &str) -> [Consumer<'a>; 2] {
    let library = format!("{name}_lib");
    Consumer::new(tree, &library, build, "").into_lib(&format!("pub fn run() {{ {main} }}"));
    [
        Consumer::new(tree, &format!("{name}_own"), build, main),
        Consumer::dependent(
            tree,
            &format!("{name}_app"),
            &format!("{library}::run();"),
            &[&library],
        ),
    ]
}

#[test]
fn another_toolkit_on_the_loaders_path_replaces_no_library() {
    let tree = Tree::new();
    for (prefix, minor) in [("chosen", 9), ("other", 4)] {
        let lt = format!("{prefix}/lib/libcublasLt.so.12");
        tree.cuda(prefix, 12, minor)
            .lib(&lt)
            .code(&format!("int lt(void) {{ return {minor}; }}"))
            .build();
        let cublas = tree
            .lib(&format!("{prefix}/lib/libcublas.so.12"))
            .needs(&[&lt])
            .runpath("$ORIGIN");
        cublas
            .code("int lt(void); int number(void) { return lt(); }")
            .build();
    }
    for consumer in both_shapes(
        &tree,
        "pinned",
        r#"mlfind::link("cuda[cublas]");"#,
        PRINT_NUMBER,
    ) {
        let consumer = consumer.with(&["CUDA_ROOT=@/chosen"]);
        for linker in LINKERS {
            assert_eq!(
                run(consumer
                    .built(linker)
                    .env("LD_LIBRARY_PATH", tree.at("other/lib")))
                .ok(),
                "9\n"
            );
        }
    }
}

#[test]
fn a_symbol_with_two_versions_is_called_in_its_default_one() {
    let tree = Tree::new();
    let code = r#"int old(void) { return 1; } int new(void) { return 2; }
        __asm__(".symver old, number@V1"); __asm__(".symver new, number@@V2");"#;
    tree.file(
        "versions.map",
        "V1 { global: OrtGetApiBase; number; local: *; }; V2 { number; } V1;",
    );
    tree.lib("ort/lib/libonnxruntime.so.1")
        .code(code)
        .flag("-Wl,--version-script=@/versions.map")
        .build();
    for mut consumer in both_shapes(&tree, "versioned", LINK_ONNXRUNTIME, PRINT_NUMBER) {
        for mode in ["MLFIND_RPATH=absolute", "MLFIND_RPATH=origin"] {
            consumer = consumer.with(&["ONNXRUNTIME_ROOT=@/ort", mode]).apart();
            consumer.prints("2");
        }
    }
}

#[test]
fn a_cdylib_calls_its_own_major_in_a_host_that_holds_another() {
    let tree = Tree::new();
    for major in [12, 13] {
        tree.file("versions.map", format!("libcudart.so.{major} {{ *; }};"));
        let code =
            format!("int cudaRuntimeGetVersion(int *version) {{ *version = {major}; return 0; }}");
        let cudart = tree
            .lib(&format!("{major}/lib/libcudart.so.{major}"))
            .code(&code);
        cudart
            .flag("-Wl,--version-script=@/versions.map")
            .flag("-lc")
            .build();
    }
    let host = r#"#include <dlfcn.h>
        int main(int count, char **files) {
            if (!dlopen(files[1], RTLD_NOW | RTLD_GLOBAL)) return 1;
            ((void (*)(void))dlsym(dlopen(files[2], RTLD_NOW), "run"))();
        }"#;
    run(command("cc")
        .arg(tree.file("host.c", host).at("host.c"))
        .arg("-ldl")
        .current_dir(&tree.0))
    .ok();
    Consumer::new(&tree, "hosted_lib", r#"mlfind::link("cuda");"#, "")
        .into_lib(&format!("pub fn run() {{ {PRINT_CUDA} }}"));
    let plugin = Consumer::dependent(&tree, "hosted", "", &["hosted_lib"])
        .into_lib(r#"#[no_mangle] pub extern "C" fn run() { hosted_lib::run() }"#)
        .edit(
            "[dependencies]",
            "[lib]\ncrate-type = ['cdylib']\n[dependencies]",
        )
        .with(&["CUDA_ROOT=@/13"]);
    for linker in ["-Cdebuginfo=0", "-Clink-arg=-fuse-ld=bfd"] {
        run(&mut plugin.cargo(&["rustc", "--", linker])).ok();
        let files = [
            tree.at("12/lib/libcudart.so.12"),
            target_dir().join("debug/libhosted.so"),
        ];
        assert_eq!(
            run(Command::new(tree.at("a.out")).env_clear().args(files)).ok(),
            "13\n"
        );
    }
}
