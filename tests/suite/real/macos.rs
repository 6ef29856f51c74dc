//! Programs for macOS, linked by Apple's ld64 and read back with `llvm-objdump`. None is run.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::cross::{self, built};
use super::{example, sdk, set};
use crate::bundles::bundle;
use crate::mutants::damage;
use crate::support::*;

const MAC: &str = "aarch64-apple-darwin";

/// A tree that has enough of Apple's SDK to link with, from zig's.
fn with_sdk() -> Tree {
    let tree = Tree::new();
    let lib = Path::new(&sdk("tools/lib"))
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let stub = fs::read_to_string(lib.join("site-packages/ziglang/lib/libc/darwin/libSystem.tbd"))
        .unwrap();
    for name in ["System", "c", "m", "iconv"] {
        tree.file(
            &format!("sdk/usr/lib/lib{name}.tbd"),
            stub.replace("arm64e.x1-", "arm64-"),
        );
    }
    tree
}

fn linker_settings(tree: &Tree) -> Vec<(String, String)> {
    let linker = format!("CARGO_TARGET_AARCH64_APPLE_DARWIN_LINKER={REPO}/build-support/mac-cc");
    tree.variables(&[
        &set("MAC_LD", "ld64/bin/arm64-apple-darwin20.0.0-ld"),
        "SDKROOT=@/sdk",
        &linker,
    ])
}

fn build(tree: &Tree, consumer: &Consumer) -> PathBuf {
    run(cross::cargo(consumer, &["build"], MAC).envs(linker_settings(tree))).ok();
    built(MAC, &consumer.name)
}

/// Links `path` from assembly, where `f name` defines a function.
fn link(tree: &Tree, path: &str, assembly: &str, flags: &str) {
    tree.file(path, "").file(
        "code.s",
        format!(".macro f name\n.globl \\name\n\\name:\n.endm\n.p2align 2\n{assembly}\nret\n"),
    );
    run(command("llvm-mc")
        .args("-triple arm64-apple-macos11 -filetype obj code.s -o code.o".split(' '))
        .current_dir(&tree.0))
    .ok();
    let mut linker = command(format!("{REPO}/build-support/mac-cc"));
    linker
        .args(["-arch", "arm64", "code.o", "-lSystem", "-o", path])
        .args(tree.expand(flags).split(' '));
    run(linker.envs(linker_settings(tree)).current_dir(&tree.0)).ok();
}

/// The texts after `key` in the load commands, such as `name` or `path`, but for the system's.
fn listed(tree: &Tree, file: &Path, key: &str) -> Vec<String> {
    let commands = run(command("llvm-objdump")
        .args(["--macho", "--private-headers"])
        .arg(file))
    .ok();
    let values = commands
        .lines()
        .filter_map(|line| line.trim().strip_prefix(key)?.split_once(" (offset"));
    let values = values.map(|(value, _)| value.trim().replace(tree.0.to_str().unwrap(), "@"));
    values
        .filter(|value| !value.starts_with("/usr/lib/") && !value.starts_with("/System/"))
        .collect()
}

/// Holds each page of a file to the hash in its signature.
fn assert_signed(file: &Path) {
    let bytes = fs::read(file).unwrap();
    let at = bytes
        .windows(4)
        .rposition(|magic| magic == [0xfa, 0xde, 0x0c, 0x02])
        .unwrap();
    let field =
        |offset: usize| u32::from_be_bytes(bytes[at + offset..][..4].try_into().unwrap()) as usize;
    for (index, page) in bytes[..field(32)].chunks(1 << bytes[at + 39]).enumerate() {
        assert_eq!(
            Sha256::digest(page)[..],
            bytes[at + field(16) + 32 * index..][..32],
            "{file:?}: page {index}"
        );
    }
}

/// By dyld's rules, every name in every binary of the folder leads to a file in it.
fn assert_closed(tree: &Tree, dir: &str, binaries: &[&str]) {
    for name in binaries {
        let file = tree.at(dir).join(name);
        let run_paths = listed(tree, &file, "path ");
        assert!(
            run_paths.len() <= 1 && run_paths.iter().all(|path| path == "@loader_path"),
            "{run_paths:?}"
        );
        for needed in listed(tree, &file, "name ") {
            let (start, own) = needed.rsplit_once('/').unwrap();
            let is_served = start == "@loader_path"
                || start == "@rpath" && (own == *name || !run_paths.is_empty());
            assert!(
                is_served && tree.at(dir).join(own).is_file(),
                "{name} needs {needed}"
            );
        }
        assert_signed(&file);
    }
}

#[test]
#[ignore = "needs cross wheels tools llvm-objdump"]
fn the_wheel_links_and_every_name_in_its_bundle_stays_in_the_folder() {
    let tree = with_sdk();
    let wheel = set("VIRTUAL_ENV", "macos");
    let own = build(
        &tree,
        &example(&tree, "onnxruntime", "mac_ort").with(&[&wheel]),
    );
    let library = format!("pub fn run() {{ {} }}", super::PRINT_ORT_VERSION);
    Consumer::new(&tree, "mac_lib", r#"mlfind::link("onnxruntime");"#, "").into_lib(&library);
    let dependent = build(
        &tree,
        &Consumer::dependent(&tree, "mac_app", "mac_lib::run();", &["mac_lib"]).with(&[&wheel]),
    );
    for (program, name) in [(own, "mac_ort"), (dependent, "mac_app")] {
        says(
            probe(&["--program", program.to_str().unwrap()], &[]).ok(),
            &["onnxruntime 1.23.2"],
        );
        says(
            bundle(&tree, &program, name, &[]).ok(),
            &["needs macOS 13.4 or later, for libonnxruntime"],
        );
        assert_closed(&tree, name, &[name, "libonnxruntime.1.23.2.dylib"]);
        assert!(tree.at(name).join("licenses/onnxruntime/LICENSE").is_file());
        let app = format!("{name}.app");
        crate::shipping::bundle_as(
            &tree,
            &program,
            &app,
            &[
                "--bin-dir",
                "Contents/MacOS",
                "--lib-dir",
                "Contents/Frameworks",
            ],
        )
        .ok();
        let in_app = tree.at(&app).join("Contents/MacOS").join(name);
        let names = [
            listed(&tree, &in_app, "path "),
            listed(&tree, &in_app, "name "),
        ]
        .concat();
        assert!(
            names
                .iter()
                .any(|name| name.starts_with("@loader_path/../Frameworks"))
                && names.iter().all(|name| name.starts_with('@')),
            "{names:?}"
        );
        assert_signed(&in_app);
        assert_closed(
            &tree,
            &format!("{app}/Contents/Frameworks"),
            &["libonnxruntime.1.23.2.dylib"],
        );
        assert!(tree.at(&app).join("Contents/Resources/licenses").is_dir());
        let copy =
            String::from_utf8_lossy(&fs::read(tree.at(name).join(name)).unwrap()).into_owned();
        assert!(copy.contains("requirement=onnxruntime") && !copy.contains("site-packages"));
    }
    let finder = tree
        .finder(&[&wheel, "MACOSX_DEPLOYMENT_TARGET=12.0"])
        .target(MAC);
    says(
        &finder.find("onnxruntime").unwrap().warnings()[0],
        &["built for macOS 13.4, and may fail on 12.0"],
    );
}

#[test]
#[ignore = "needs cross tools llvm-objdump llvm-mc"]
fn homebrews_names_outlast_an_upgrade_and_are_rewritten_in_a_bundle() {
    let tree = with_sdk();
    tree.link("opt/re2", "../Cellar/re2/1")
        .link("opt/ort", "../Cellar/ort/1.29.0");
    let re2 = "-dylib -install_name @/opt/re2/lib/libre2.dylib";
    link(&tree, "Cellar/re2/1/lib/libre2.dylib", "f _matches", re2);
    let flags = "-dylib -install_name @/opt/ort/lib/libonnxruntime.1.dylib opt/re2/lib/libre2.dylib -rpath /one/long/folder -rpath /another/long/folder";
    link(
        &tree,
        "Cellar/ort/1.29.0/lib/libonnxruntime.1.dylib",
        "f _OrtGetApiBase\nb _matches",
        flags,
    );
    let library =
        r#"pub fn run() { extern "C" { fn OrtGetApiBase(); } unsafe { OrtGetApiBase() } }"#;
    Consumer::new(&tree, "brew_lib", r#"mlfind::link("onnxruntime");"#, "").into_lib(library);
    let mut app = Consumer::dependent(&tree, "brew_app", "brew_lib::run();", &["brew_lib"]);
    for mode in ["MLFIND_RPATH=none", "MLFIND_RPATH=absolute"] {
        app = app.with(&["ONNXRUNTIME_ROOT=@/opt/ort", mode]);
        assert_eq!(
            listed(&tree, &build(&tree, &app), "name "),
            ["@/opt/ort/lib/libonnxruntime.1.dylib"]
        );
    }
    bundle(&tree, &built(MAC, "brew_app"), "out", &[]).ok();
    assert_closed(
        &tree,
        "out",
        &["brew_app", "libonnxruntime.1.dylib", "libre2.dylib"],
    );

    link(&tree, "Cellar/re2/1/lib/libre2.dylib", "f _other", re2);
    let finder = tree.finder(&["ONNXRUNTIME_ROOT=@/opt/ort"]).target(MAC);
    refused(
        finder.find("onnxruntime"),
        &["needs the symbol _matches", "libre2.dylib is too old"],
    );
}

#[test]
#[ignore = "needs cross tools llvm-objdump llvm-mc"]
fn a_dependent_links_what_is_reexported_a_thread_local_and_another_crates_flag() {
    let tree = with_sdk();
    let variable = ".section __DATA,__thread_data,thread_local_regular\n_init: .long 1
        .section __DATA,__thread_vars,thread_local_variables\n.globl _mode\n_mode: .quad __tlv_bootstrap, 0, _init\n.text";
    let own =
        |name: &str| format!("-dylib -install_name @rpath/lib{name}.dylib -rpath @loader_path");
    link(&tree, "torch/lib/libc10.dylib", variable, &own("c10"));
    link(
        &tree,
        "torch/lib/libinner.dylib",
        "f _multiply",
        &own("inner"),
    );
    link(
        &tree,
        "torch/lib/libtorch_cpu.dylib",
        "f _own",
        &format!(
            "{} -reexport_library torch/lib/libinner.dylib",
            own("torch_cpu")
        ),
    );
    link(
        &tree,
        "torch/lib/libtorch.dylib",
        "f _nothing",
        &own("torch"),
    );
    let build_script = r#"mlfind::link("libtorch"); println!("cargo:rustc-link-search=@/torch/lib\ncargo:rustc-link-lib=torch");"#;
    let library = r#"pub fn run() { unsafe { std::arch::asm!("adrp x0, _mode@TLVPPAGE", "ldr x0, [x0, _mode@TLVPPAGEOFF]", "bl _multiply", clobber_abi("C")) } }"#;
    Consumer::new(&tree, "mac_torch_lib", build_script, "").into_lib(library);
    let app = Consumer::dependent(
        &tree,
        "mac_torch",
        "mac_torch_lib::run();",
        &["mac_torch_lib"],
    )
    .with(&["LIBTORCH=@/torch"]);
    let program = build(&tree, &app);
    let names = listed(&tree, &program, "name ");
    assert!(
        names.iter().all(|name| name.starts_with("@/torch/lib/")),
        "{names:?}"
    );
    probe(&["--program", program.to_str().unwrap()], &[]).ok();
}

#[test]
#[ignore = "needs cross tools llvm-objdump llvm-mc"]
fn names_follow_real_folders_and_a_full_header_is_refused_with_the_flag() {
    let tree = with_sdk();
    link(
        &tree,
        "store/b/libb.dylib",
        "f _b",
        "-dylib -install_name @loader_path/libb.dylib",
    );
    link(
        &tree,
        "store/a/liba.dylib",
        "f _a\nb _b",
        "-dylib -install_name @executable_path/../lib/liba.dylib store/b/libb.dylib",
    );
    tree.link("lib/liba.dylib", "../store/a/liba.dylib")
        .link("lib/libb.dylib", "../store/b/libb.dylib");
    link(&tree, "bin/app", "f _main\nb _a", "store/a/liba.dylib");
    let explain = || probe(&["--program", &tree.expand("@/bin/app")], &[]);
    says(
        explain().stdout,
        &["needs @loader_path/libb.dylib, which was not found"],
    );
    tree.link("store/a/libb.dylib", "../b/libb.dylib");
    explain().ok();

    // The first section is made to start right after the load commands.
    link(
        &tree,
        "s/libsmall.dylib",
        "f _s",
        "-dylib -install_name @rpath/libsmall.dylib",
    );
    link(
        &tree,
        "s/libuser.dylib",
        "f _user\nb _s",
        "-dylib -install_name @rpath/libuser.dylib s/libsmall.dylib",
    );
    link(
        &tree,
        "s/app",
        "f _main\nb _user",
        "s/libuser.dylib -rpath @loader_path",
    );
    let mut bytes = fs::read(tree.at("s/libuser.dylib")).unwrap();
    let end = 32 + u32::from_le_bytes(bytes[20..24].try_into().unwrap());
    bytes[32 + 72 + 48..][..4].copy_from_slice(&end.to_le_bytes());
    tree.file("s/libuser.dylib", bytes);
    let ran = bundle(&tree, &tree.at("s/app"), "out", &[]);
    says(
        ran.failed(),
        &["no room in its header", "-Wl,-headerpad_max_install_names"],
    );
    assert!(!tree.at("out").exists());
}

#[test]
#[ignore = "needs cross tools llvm-mc"]
fn damaged_files_never_panic_the_reader_or_the_editor() {
    let tree = with_sdk();
    link(
        &tree,
        "lib/liba.dylib",
        "f _a\nf _ab",
        "-dylib -install_name @/lib/liba.dylib",
    );
    link(&tree, "app", "f _main\nb _a", "lib/liba.dylib -rpath @/lib");
    for file in ["lib/liba.dylib", "app"] {
        let whole = fs::read(tree.at(file)).unwrap();
        damage(&tree, file, 200, &|| {
            let _ = fs::remove_dir_all(tree.at("out"));
            let ran = bundle(&tree, &tree.at("app"), "out", &["PATH=@/none"]);
            assert!(matches!(ran.code, Some(0 | 1)), "{}", ran.stderr);
            ran.code == Some(0)
        });
        tree.file(file, whole);
    }
}
