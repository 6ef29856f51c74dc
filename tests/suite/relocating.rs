//! The edits that make a bundle's copy of a program look in its own folder.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::builds::{LINK_ONNXRUNTIME, PRINT_ANSWER};
use crate::bundles::{bundle, compile, output};
use crate::support::*;

fn has_text(file: &Path, text: &str) -> bool {
    fs::read(file)
        .unwrap()
        .windows(text.len())
        .any(|bytes| bytes == text.as_bytes())
}

#[test]
fn an_ordinary_build_of_any_shape_runs_from_its_bundle_and_names_no_install() {
    let tree = Tree::new();
    // GNU ld puts the name of the function `lib` inside the run path.
    tree.file("versions.map", "V1 { *; };");
    tree.lib("secret/lib/libhelper.so.1")
        .code("int lib(void) { return 7; }")
        .flag("-Wl,--version-script=@/versions.map")
        .build();
    let ort = tree
        .lib("secret/lib/libonnxruntime.so.1.23.2")
        .needs(&["secret/lib/libhelper.so.1"]);
    ort.code(r#"const char *answer(void) { return "shipped"; }"#)
        .runpath("@/secret/lib")
        .build_alone();
    let main = format!(
        r#"{PRINT_ANSWER} extern "C" {{ fn lib() -> i32; }} assert_eq!(unsafe {{ lib() }}, 7);"#
    );
    let exported = |body: &str| format!(r#"#[no_mangle] pub extern "C" fn run() {{ {body} }}"#);
    let cdylib = "[lib]\ncrate-type = ['cdylib']\n[build-dependencies]";
    Consumer::new(&tree, "plain_sys", LINK_ONNXRUNTIME, "")
        .into_lib(&format!("pub fn run() {{ {main} }}"));
    let shapes = [
        Consumer::new(&tree, "plain_own", LINK_ONNXRUNTIME, &main),
        Consumer::dependent(&tree, "plain_above", "plain_sys::run();", &["plain_sys"]),
        Consumer::new(&tree, "plain_own_so", LINK_ONNXRUNTIME, "")
            .into_lib(&exported(&main))
            .edit("[build-dependencies]", cdylib),
        Consumer::dependent(&tree, "plain_above_so", "", &["plain_sys"])
            .into_lib(&exported("plain_sys::run()"))
            .edit("[build-dependencies]", cdylib),
    ];
    let host = r#"#include <dlfcn.h>
        int main(int count, char **files) { ((void (*)(void))dlsym(dlopen(files[1], RTLD_NOW), "run"))(); }"#;
    compile(&tree, host, &["-ldl"]);

    let mut copies = Vec::new();
    for consumer in shapes.map(|consumer| consumer.with(&["ONNXRUNTIME_ROOT=@/secret"])) {
        let is_library = consumer.name.ends_with("_so");
        let name = if is_library {
            format!("lib{}.so", consumer.name)
        } else {
            consumer.name.clone()
        };
        let built = consumer.program().with_file_name(&name);
        for linker in ["-Clink-arg=-fuse-ld=bfd", "-Cdebuginfo=2"] {
            for strip in ["-Cstrip=none", "-Cstrip=symbols"] {
                run(&mut consumer.cargo(&["rustc", "--", linker, strip])).ok();
                let (before, dir) = (fs::read(&built).unwrap(), format!("out/{}", copies.len()));
                says(
                    bundle(&tree, &built, &dir, &[]).ok(),
                    &["will start here", "total: 3 files", "needs glibc 2."],
                );
                assert!(fs::read(&built).unwrap() == before && has_text(&built, "/secret/"));
                assert!(
                    !has_text(&tree.at(&dir).join(&name), "/secret/"),
                    "{name} {linker} {strip}"
                );
                copies.push((format!("moved/{}/{name}", copies.len()), is_library));
            }
        }
    }
    fs::remove_dir_all(tree.at("secret")).unwrap();
    fs::rename(tree.at("out"), tree.at("moved")).unwrap();
    for (copy, is_library) in copies {
        let mut program = Command::new(tree.at(if is_library { "a.out" } else { &copy }));
        assert_eq!(
            run(program.arg(tree.at(&copy)).env_clear()).ok(),
            "shipped\n",
            "{copy}"
        );
        bundle(&tree, copy.as_ref(), &format!("again/{copy}"), &[]).ok();
    }
}

#[test]
fn a_file_that_cannot_be_edited_safely_is_refused() {
    let tree = Tree::new();
    let main = "void V_1_call(void); int main(void) { V_1_call(); }";
    tree.lib("mine/libmine.so").defines(&["V_1"]).build();
    let is_refused = |program: &Path, words: &[&str]| {
        let ran = bundle(&tree, program, "out", &["LD_LIBRARY_PATH=@/mine"]);
        assert!(ran.code == Some(1) && !tree.at("out").exists());
        says(
            ran.stdout + &ran.stderr,
            &[words, &["MLFIND_RPATH=origin"]].concat(),
        );
    };
    let bare = ["mine/libmine.so", "-nostartfiles", "-emain"];
    is_refused(
        compile(&tree, main, &[&bare[..], &["-Wl,-rpath,/x"]].concat()),
        &["has no room for $ORIGIN"],
    );
    is_refused(compile(&tree, main, &bare), &["needs libmine.so"]);
    tree.lib("mine/libmine.so")
        .defines(&["V_1"])
        .soname(None)
        .build();
    is_refused(
        compile(&tree, main, &["@/mine/libmine.so"]),
        &["symbol versions"],
    );
}

#[test]
fn a_program_with_no_run_path_gets_one() {
    let tree = Tree::new();
    tree.onnxruntime("root/usr/lib", "1.22.0");
    let consumer = Consumer::new(&tree, "of_the_system", LINK_ONNXRUNTIME, PRINT_ANSWER)
        .with(&["PKG_CONFIG_SYSROOT_DIR=@/root"]);
    for (linker, dir) in LINKERS.into_iter().zip(["lld", "gnu"]) {
        run(&mut consumer.built(linker)).failed();
        bundle(&tree, &consumer.program(), dir, &[]).ok();
        run(command("strip").arg(tree.at(dir).join("of_the_system"))).ok();
        assert_eq!(output(&tree, &format!("{dir}/of_the_system")), "1.22.0\n");
    }
}
