//! cuDNN's sub-libraries, which it opens by name.

use std::fs;

use crate::support::*;

const CUDNN: &str = "CUDNN_ROOT=@/cudnn";

/// A cuDNN whose main library names these sub-libraries, and aborts as the real one does.
fn cudnn(tree: &Tree, dir: &str, minor: u32, opened: &str) {
    let code = format!(
        r#"void *dlopen(const char *, int); void abort(void);
        const char *opened = "{opened}";
        unsigned long cudnnGetVersion(void) {{ if (!dlopen("libcudnn_graph.so.9", 2)) abort(); return 9{minor}00; }}"#
    );
    tree.lib(&format!("{dir}/libcudnn.so.9.{minor}.0"))
        .code(&code)
        .runpath("$ORIGIN")
        .flag("-lc")
        .build();
    tree.lib(&format!("{dir}/libcudnn_graph.so.9")).build();
}

#[test]
fn without_the_graph_library_a_build_is_refused_and_verify_names_the_file() {
    let tree = Tree::new();
    cudnn(&tree, "cudnn/lib", 20, "");
    let main = r#"println!("{:?}", mlfind::built!().verify().map_err(|error| error.to_string()));"#;
    let consumer = Consumer::new(&tree, "graphless", r#"mlfind::link("cudnn");"#, main);
    let mut program = consumer
        .at_run_time("load")
        .with(&[CUDNN, "MLFIND_RPATH=none"])
        .built(Linker::Default);
    fs::remove_file(tree.at("cudnn/lib/libcudnn_graph.so.9")).unwrap();
    says(
        run(program.env("LD_LIBRARY_PATH", tree.at("cudnn/lib"))).ok(),
        &["Err", "libcudnn_graph.so.9"],
    );
    refused(tree.find("cudnn", &[CUDNN]), &["opens libcudnn_graph.so.9"]);
}

#[test]
fn a_sub_library_that_only_another_release_has_is_refused_though_no_table_knows_it() {
    let tree = Tree::new();
    cudnn(&tree, "cudnn/lib", 20, "libcudnn_engines_new.so.9");
    assert_eq!(version(tree.find("cudnn", &[CUDNN])), "9.20.0");
    cudnn(&tree, "root/usr/lib", 23, "libcudnn_engines_new.so.9");
    tree.lib("root/usr/lib/libcudnn_engines_new.so.9").build();
    let error = refused(
        tree.find("cudnn", &[CUDNN]),
        &[
            "libcudnn_engines_new.so.9, which this install lacks",
            "of 9.23.0",
        ],
    );
    assert!(!error.fixes().is_empty());

    tree.lib("cudnn/lib/libcudnn_engines_new.so.9").build();
    let library = tree.find("cudnn", &[CUDNN]).unwrap();
    says(
        format!("{:?}", library.runtime_files()),
        &["cudnn/lib/libcudnn_engines_new.so.9"],
    );
}
