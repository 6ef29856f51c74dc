//! The run path must not hide a system library that the rest of the program was linked against.

use crate::builds::{LINK_ONNXRUNTIME, PRINT_ANSWER};
use crate::support::*;

const ENV: &str = "CONDA_PREFIX=@/env";

/// ONNX Runtime needs `version` of a C++ runtime that both its environment and the system have.
fn runtimes(private: &[&str], system: &[&str], version: &str) -> Tree {
    let tree = Tree::new();
    tree.lib("env/lib/libstdc++.so.6")
        .defines(private)
        .build()
        .lib("root/usr/lib/libstdc++.so.6")
        .defines(system)
        .build();
    tree.lib("env/lib/libonnxruntime.so.1")
        .floor("libstdc++.so.6", version)
        .runpath("$ORIGIN")
        .build();
    tree
}

#[test]
fn a_folder_with_an_older_system_library_stays_off_the_run_path_and_out_of_a_bundle() {
    let tree = runtimes(&["CXX_1"], &["CXX_1", "CXX_2"], "CXX_1");
    let plan = tree.plan(&["onnxruntime"], &[ENV]);
    assert_eq!(plan.libs, ["dylib=<onnxruntime>"]);
    assert!(
        plan.warnings.is_empty() && !plan.args.concat().contains("rpath"),
        "{plan:?}"
    );
    assert_eq!(
        tree.staged_name("onnxruntime"),
        "@/env/lib/libonnxruntime.so.1"
    );
    assert_eq!(
        tree.find("onnxruntime", &[ENV])
            .unwrap()
            .runtime_files()
            .len(),
        1
    );
}

#[test]
fn a_newer_copy_serves_both() {
    let plan = runtimes(&["CXX_1", "CXX_2"], &["CXX_1"], "CXX_2").plan(&["onnxruntime"], &[ENV]);
    assert_eq!(plan.libs, ["dylib=<onnxruntime>", "dylib=<stdc>"]);
    assert!(
        plan.warnings.is_empty() && plan.args.contains(&"-Wl,-rpath,@/env/lib".to_owned()),
        "{plan:?}"
    );
}

#[test]
fn a_folder_that_is_needed_and_hides_something_gets_a_warning_with_the_cure() {
    let tree = runtimes(&["CXX_1", "CXX_2"], &["CXX_1"], "CXX_2");
    tree.lib("env/lib/libz.so.1")
        .code("int one;")
        .build()
        .lib("root/usr/lib/libz.so.1")
        .code("int one, two;")
        .build();
    let plan = tree.plan(&["onnxruntime"], &[ENV]);
    assert!(
        plan.warnings.is_empty() && !plan.args.concat().contains("rpath"),
        "{plan:?}"
    );

    // Loading takes no run path, so it hides nothing.
    let main = r#"println!("{:?}", mlfind::load("onnxruntime").unwrap().warnings());"#;
    let mut loading = Consumer::new(&tree, "loads_unhidden", "", main)
        .at_run_time("load")
        .built(Linker::Default);
    assert_eq!(run(loading.envs(tree.machine(&[ENV]))).ok(), "[]\n");

    // Only a run path can lead to a library that has no SONAME.
    tree.lib("env/lib/libhelper.so").soname(None).build();
    tree.lib("env/lib/libonnxruntime.so.1")
        .floor("libstdc++.so.6", "CXX_2")
        .needs(&["libhelper.so"])
        .build();
    says(
        &tree.plan(&["onnxruntime"], &[ENV]).warnings[0],
        &["older copies of the system's libz.so.1", "upgrade"],
    );
}

#[test]
fn the_program_gets_the_systems_copy_of_a_library_that_the_sdk_does_not_use() {
    let tree = Tree::new();
    tree.onnxruntime("env/lib", "1.22.0")
        .lib("env/lib/libgcc_s.so.1")
        .code("int too_old;")
        .build();
    Consumer::new(&tree, "unhidden", LINK_ONNXRUNTIME, PRINT_ANSWER)
        .with(&[ENV])
        .prints("1.22.0");
}

#[test]
fn a_newer_copy_of_a_system_library_is_preloaded_and_takes_its_plain_name() {
    let tree = Tree::new();
    tree.lib("root/usr/lib/libz.so.1")
        .defines(&["Z_1"])
        .build()
        .link("root/usr/lib/libz.so", "libz.so.1");
    tree.lib("env/lib/libz.so.1")
        .defines(&["Z_1", "Z_2"])
        .build();
    tree.lib("env/lib/libonnxruntime.so.1")
        .floor("libz.so.1", "Z_2")
        .flag("-Wl,--disable-new-dtags,-rpath,$ORIGIN")
        .build();
    tree.file("package/Cargo.toml", "[lib]");
    let plan = tree.plan(&["onnxruntime"], &[ENV, "CARGO_MANIFEST_DIR=@/package"]);
    says(plan.args.join(" "), &["--no-as-needed -l<z>"]);
    assert_eq!(tree.staged_name("z"), "@/env/lib/libz.so.1");
    crate::link_stubs::staged(&tree, "/libz.so");
}
