//! mlfind's readers of binaries, held to the answers of the crate `object` on real files.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use object::Object;
use tinyjson::JsonValue;

use crate::link_stubs::staged;
use crate::real::{SITE, sdk};
use crate::support::{Tree, probe};

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn exports(path: &Path) -> BTreeSet<String> {
    let bytes = fs::read(path).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let names = file
        .exports()
        .unwrap()
        .map(|export| text(export.unwrap().name().name().unwrap()));
    names.collect()
}

/// Asserts that both read the same dependencies from a file whose dependencies are all the
/// system's.
fn has_the_same_dependencies(path: &Path) {
    let bytes = fs::read(path).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let libraries = file.import_libraries().unwrap().map(Result::unwrap);
    let is_delayed =
        |library: &object::ImportLibrary| format!("{:?}", library.flags()).contains("delay: true");
    let theirs: BTreeSet<String> = libraries
        .filter(|library| !is_delayed(library))
        .map(|library| text(library.name()).to_lowercase())
        .collect();

    let report: JsonValue = probe(&["--json", "--program", path.to_str().unwrap()], &[])
        .stdout
        .parse()
        .unwrap();
    let ours = report["system_libraries"]
        .get::<Vec<JsonValue>>()
        .unwrap()
        .iter();
    let ours: BTreeSet<String> = ours
        .map(|name| name.get::<String>().unwrap().to_lowercase())
        .collect();
    assert!(
        !ours.is_empty() && ours == theirs,
        "{path:?}: {ours:?}, {theirs:?}"
    );
}

#[test]
fn the_dependencies_of_the_systems_programs() {
    for name in [
        "sh", "cc", "ls", "ar", "objdump", "readelf", "find", "grep", "sed",
    ] {
        has_the_same_dependencies(&Path::new("/usr/bin").join(name));
    }
}

#[test]
#[ignore = "needs wheels"]
fn the_dependencies_and_exports_of_each_format() {
    let capi = |wheels: &str, name: &str| sdk(&format!("{wheels}/{SITE}/onnxruntime/capi/{name}"));
    let dylib = capi("macos", "libonnxruntime.1.23.2.dylib");
    for path in [
        &capi("windows", "onnxruntime.dll"),
        &capi("aarch64", "libonnxruntime.so.1.23.2"),
        &dylib,
    ] {
        has_the_same_dependencies(path.as_ref());
    }

    let tree = Tree::new();
    tree.file("package/Cargo.toml", "[lib]");
    let settings = |wheels| {
        [
            format!("VIRTUAL_ENV={}", sdk(wheels)),
            "CARGO_MANIFEST_DIR=@/package".to_owned(),
            "PKG_CONFIG_SYSROOT_DIR=".to_owned(),
        ]
    };
    tree.directives(
        "aarch64-apple-darwin",
        "onnxruntime",
        &settings("macos").each_ref().map(String::as_str),
    );
    let tbd = fs::read_to_string(staged(&tree, "libonnxruntime.tbd")).unwrap();
    let symbols = tbd
        .split_once("symbols:")
        .unwrap()
        .1
        .split('\'')
        .skip(1)
        .step_by(2);
    assert_eq!(
        BTreeSet::from_iter(symbols.map(str::to_owned)),
        exports(dylib.as_ref())
    );

    tree.directives(
        &crate::support::host(),
        "cuda",
        &settings("cuda12").each_ref().map(String::as_str),
    );
    let mut real = exports(
        sdk(&format!(
            "cuda12/{SITE}/nvidia/cuda_runtime/lib/libcudart.so.12"
        ))
        .as_ref(),
    );
    real.remove("libcudart.so.12");
    assert!(real.len() > 300 && exports(&staged(&tree, "soname-stub.so")) == real);
}
