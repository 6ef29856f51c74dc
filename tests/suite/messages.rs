//! The main messages, whole. `UPDATE_MESSAGES=1 cargo test messages` writes
//! `tests/data/messages.txt` again; read its diff.

use std::fs;

use crate::bundles::compile;
use crate::support::*;

/// A title, what the machine has, and the command's arguments.
type Case = (&'static str, fn(&Tree), &'static [&'static str]);

const CAPI: &str = "venv/lib/python3.12/site-packages/onnxruntime/capi";

const CASES: [Case; 10] = [
    ("nothing is installed", |_| {}, &["onnxruntime"]),
    (
        "it is too old",
        |tree| _ = tree.onnxruntime(CAPI, "1.17.3"),
        &["onnxruntime>=1.20"],
    ),
    (
        "an extra is missing",
        |tree| _ = tree.onnxruntime(CAPI, "1.23.2"),
        &["onnxruntime[cuda]"],
    ),
    (
        "a provider lacks its CUDA",
        |tree| _ = tree.provider(CAPI, &["libcudart.so.12", "libcudnn.so.9"]),
        &["onnxruntime[cuda]"],
    ),
    (
        "there are no headers",
        |tree| _ = tree.onnxruntime(CAPI, "1.23.2"),
        &["onnxruntime[headers]"],
    ),
    (
        "it is for another CPU",
        |tree| {
            foreign::set_cpu(
                tree.onnxruntime(CAPI, "1.23.2"),
                &format!("{CAPI}/libonnxruntime.so.1.23.2"),
                243,
            )
        },
        &["onnxruntime"],
    ),
    (
        "the system's C++ runtime is too old",
        |tree| {
            tree.lib("root/usr/lib/libstdc++.so.6")
                .defines(&["GLIBCXX_3.4.28"])
                .build();
            tree.lib(&format!("{CAPI}/libonnxruntime.so.1.23.2"))
                .floor("libstdc++.so.6", "GLIBCXX_3.4.32")
                .build();
        },
        &["onnxruntime"],
    ),
    (
        "a model is too new",
        |tree| {
            _ = tree
                .onnxruntime(CAPI, "1.20.1")
                .file("m.onnx", models::onnx(11, 23))
        },
        &["--model", "m.onnx"],
    ),
    ("a requirement is misspelt", |_| {}, &["onnxruntme[cdua]"]),
    (
        "a program lacks a library",
        |tree| {
            tree.onnxruntime("venv/lib", "1.23.2")
                .lib("root/ld.so")
                .build();
            compile(
                tree,
                "int main(void) {}",
                &[
                    "venv/lib/libonnxruntime.so.1",
                    "-nostdlib",
                    "-emain",
                    "-Wl,--dynamic-linker=/ld.so",
                ],
            );
        },
        &["--program", "a.out"],
    ),
];

#[test]
#[cfg(target_arch = "x86_64")]
fn the_ten_main_messages_read_as_they_should() {
    let mut all = String::new();
    for (title, install, arguments) in CASES {
        let tree = Tree::new();
        install(tree.dir(SITE).script("cc", ""));
        let mut probe = command(probe_path());
        probe
            .env_clear()
            .envs(tree.machine(&["VIRTUAL_ENV=@/venv", "CC=@/cc"]));
        let ran = run(probe.args(arguments).current_dir(&tree.0));
        let said = (ran.stdout + &ran.stderr).replace(tree.0.to_str().unwrap(), "@");
        all += &format!("# {title}\n$ mlfind {}\n{said}\n", arguments.join(" "));
    }
    let path = format!("{REPO}/tests/data/messages.txt");
    if std::env::var_os("UPDATE_MESSAGES").is_some() {
        fs::write(&path, &all).unwrap();
    }
    assert!(all == fs::read_to_string(path).unwrap(), "{all}");
}
