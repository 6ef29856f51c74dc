//! What only one system asks of a library, on made files.

use crate::bundles::bundle;
use crate::mutants::damage;
use crate::support::foreign::{APPLE_ARM64, X64, dll, dylib};
use crate::support::*;

const MSVC: &str = "x86_64-pc-windows-msvc";
const MAC: &str = "aarch64-apple-darwin";

/// ONNX Runtime as MSVC's linker 14.40 has made it.
fn built_by_msvc(tree: &Tree, name: &str) {
    let mut bytes = dll(
        X64,
        [1, 23, 0, 0],
        &["KERNEL32.dll", "ADVAPI32.dll", "MSVCP140.dll"],
    );
    bytes[0x5a..0x5c].copy_from_slice(&[14, 40]);
    tree.file(&format!("ort/Library/bin/{name}.dll"), bytes);
}

/// A dylib with more load commands, each given as its words.
fn dylib_with(commands: &[&[u32]]) -> Vec<u8> {
    let mut bytes = dylib(APPLE_ARM64, "@rpath/libonnxruntime.dylib", [1, 23, 0], &[]);
    bytes.extend(commands.concat().iter().flat_map(|word| word.to_le_bytes()));
    let sizes = [3 + commands.len() as u32, bytes.len() as u32 - 32];
    bytes.splice(16..24, sizes.iter().flat_map(|word| word.to_le_bytes()));
    bytes
}

#[test]
fn condas_dll_is_found_and_its_bundle_names_the_redistributable() {
    let tree = Tree::new();
    built_by_msvc(&tree, "onnxruntime_conda");
    let arguments = [
        "onnxruntime",
        "--target",
        MSVC,
        "--bundle",
        &tree.expand("@/out"),
    ];
    let said = probe(&arguments, &tree.machine(&["CONDA_PREFIX=@/ort"])).ok();
    says(
        said,
        &[
            "needs the Microsoft Visual C++ Redistributable 14.40 or later, for onnxruntime_conda.dll",
        ],
    );
}

#[test]
fn a_runtime_that_is_older_than_the_linker_is_never_shipped_and_a_newer_copy_is_taken() {
    let tree = Tree::new();
    built_by_msvc(&tree, "onnxruntime");
    tree.file(
        "ort/Library/bin/msvcp140.dll",
        dll(X64, [14, 29, 0, 0], &[]),
    );
    let find = |settings: &[&str]| tree.finder(settings).target(MSVC).find("onnxruntime");
    assert_eq!(
        find(&["ONNXRUNTIME_ROOT=@/ort"])
            .unwrap()
            .runtime_files()
            .len(),
        1
    );
    let beside = probe(
        &[
            "--program",
            &tree.expand("@/ort/Library/bin/onnxruntime.dll"),
        ],
        &[],
    );
    says(
        beside.stdout,
        &[
            "will not work",
            "of version 14.40 or later",
            "is 14.29",
            "Redistributable",
        ],
    );
    tree.file(
        "env/Library/bin/msvcp140.dll",
        dll(X64, [14, 42, 0, 0], &[]),
    );
    let library = find(&["ONNXRUNTIME_ROOT=@/ort", "CONDA_PREFIX=@/env"]).unwrap();
    assert!(
        library
            .runtime_files()
            .iter()
            .any(|(_, file)| file.starts_with(tree.at("env")))
    );
}

#[test]
fn an_archive_for_the_shared_runtime_is_refused_under_crt_static() {
    let tree = Tree::new();
    let object = [
        &X64.to_le_bytes()[..],
        &[0; 62],
        br#"/FAILIFMISMATCH:"RuntimeLibrary=MD_DynamicRelease""#,
    ]
    .concat();
    let header = format!("!<arch>\n{:48}{:<10}`\n", "a.obj/", object.len());
    tree.file(
        "ort/lib/onnxruntime.lib",
        [header.as_bytes(), &object].concat(),
    );
    let with = |feature: &str| {
        tree.directives(
            MSVC,
            "onnxruntime[static]",
            &["ONNXRUNTIME_ROOT=@/ort", feature],
        )
    };
    says(
        with("CARGO_CFG_TARGET_FEATURE=crt-static"),
        &["was compiled with /MD"],
    );
    assert!(!with("CARGO_CFG_TARGET_FEATURE=sse2").contains("cargo::error"));
}

#[test]
fn a_windows_program_needs_none_of_windows_own_dlls_and_damage_never_panics() {
    let tree = Tree::new();
    tree.file(
        "app.exe",
        dll(
            X64,
            [1, 0, 0, 0],
            &["msvcrt.dll", "KERNEL32.dll", "helper.dll"],
        ),
    );
    tree.file("helper.dll", dll(X64, [1, 0, 0, 0], &["user32.dll"]));
    says(
        probe(&["--program", &tree.expand("@/app.exe")], &[]).ok(),
        &["will start on x86_64-pc-windows-msvc\n"],
    );
    damage(&tree, "app.exe", 200, &|| {
        let _ = std::fs::remove_dir_all(tree.at("out"));
        let ran = bundle(&tree, &tree.at("app.exe"), "out", &["PATH=@/none"]);
        assert!(matches!(ran.code, Some(0 | 1)), "{}", ran.stderr);
        ran.code == Some(0)
    });
}

#[test]
fn dyld_refuses_a_repeated_run_path_and_a_simulators_dylib() {
    let tree = Tree::new();
    let run_path: &[u32] = &[0x8000_001c, 16, 12, u32::from_le_bytes(*b"/a\0\0")];
    let find = |target: &str, commands: &[&[u32]]| {
        tree.file("ort/lib/libonnxruntime.dylib", dylib_with(commands));
        tree.finder(&["ONNXRUNTIME_ROOT=@/ort"])
            .target(target)
            .find("onnxruntime")
    };
    let built = |platform: u32, sdk: u32| [0x32, 24, platform, 11 << 16, sdk << 16, 0];
    refused(
        find(MAC, &[&built(1, 26), run_path, run_path]),
        &["has the LC_RPATH /a twice", "-delete_rpath"],
    );
    says(
        &find(MAC, &[&built(1, 15), run_path, run_path])
            .unwrap()
            .warnings()[0],
        &["twice"],
    );
    refused(
        find("aarch64-apple-ios", &[&built(7, 18)]),
        &["built for ios-simulator, but the target is ios"],
    );
    find("aarch64-apple-ios-sim", &[&built(7, 18)]).unwrap();

    find(MAC, &[]).unwrap();
    let said = tree.directives(
        MAC,
        "onnxruntime",
        &["ONNXRUNTIME_ROOT=@/ort", "MLFIND_RPATH=none"],
    );
    says(said, &["cargo:warning=", "has no LC_RPATH"]);
}

#[test]
fn android_hears_of_small_pages_and_gets_the_ndks_cxx_runtime() {
    let tree = Tree::new();
    let target = format!("{}-linux-android", std::env::consts::ARCH);
    let build = |page: u32| {
        let library = tree
            .lib("ort/lib/libonnxruntime.so")
            .needs(&["libc++_shared.so"]);
        library
            .flag(&format!("-Wl,-z,max-page-size={page}"))
            .build()
    };
    let settings = ["ONNXRUNTIME_ROOT=@/ort", "PKG_CONFIG_SYSROOT_DIR="];
    let warnings = || {
        format!(
            "{:?}",
            tree.finder(&settings)
                .target(&target)
                .find("onnxruntime")
                .unwrap()
                .warnings()
        )
    };
    build(4096);
    says(
        warnings(),
        &[
            "devices with pages of 16 KB refuse it",
            "the NDK's libc++_shared.so, which no device has",
        ],
    );
    build(16384);
    assert!(!warnings().contains("16 KB"));
    tree.copy(
        "elsewhere/libc++_shared.so",
        "root/usr/lib/libc++_shared.so",
    );
    let library = tree
        .finder(&settings[..1])
        .target(&target)
        .find("onnxruntime")
        .unwrap();
    assert!(
        library
            .runtime_files()
            .iter()
            .any(|(name, _)| *name == "libc++_shared.so")
    );
}

#[test]
fn a_python3_that_gives_no_answer_is_passed_over() {
    let tree = Tree::new();
    tree.onnxruntime(&format!("{SITE}/onnxruntime/capi"), "1.23.2");
    tree.script("bin/python3", "exit 49")
        .script("bin/python", &format!("echo @/{SITE}"));
    assert_eq!(version(tree.find("onnxruntime", &[])), "1.23.2");
}
