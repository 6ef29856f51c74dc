//! `--bundle`: what goes into the folder, and when it is refused.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::builds::{LINK_ONNXRUNTIME, PRINT_ANSWER};
use crate::programs::wheel;
use crate::support::*;

const ORT: &str = "ONNXRUNTIME_ROOT=@/ort";

/// Bundles `program` into the folder `dir` of the tree.
pub(crate) fn bundle(tree: &Tree, program: &Path, dir: &str, settings: &[&str]) -> Ran {
    let (program, dir) = (tree.0.join(program), tree.at(dir));
    probe(
        &[
            "--program",
            program.to_str().unwrap(),
            "--bundle",
            dir.to_str().unwrap(),
        ],
        &tree.variables(settings),
    )
}

/// Compiles `main.c` to `a.out`.
pub(crate) fn compile(tree: &Tree, code: &str, arguments: &[&str]) -> &'static Path {
    tree.file("main.c", code);
    let arguments = arguments.iter().map(|argument| tree.expand(argument));
    run(command("cc")
        .args(["main.c", "-Wl,--no-as-needed"])
        .args(arguments)
        .current_dir(&tree.0))
    .ok();
    Path::new("a.out")
}

pub(crate) fn output(tree: &Tree, program: &str) -> String {
    run(Command::new(tree.at(program)).env_clear()).ok()
}

#[test]
fn a_provider_that_was_damaged_or_replaced_since_the_build_leaves_no_folder() {
    let tree = Tree::new();
    tree.cuda("ort", 12, 4)
        .provider("ort/lib", &["ort/lib/libcudart.so.12", "libcuda.so.1"]);
    let consumer = Consumer::new(
        &tree,
        "with_provider",
        r#"mlfind::link("onnxruntime[cuda]");"#,
        "",
    )
    .with(&[ORT]);
    consumer.built(Linker::Default);
    let with_driver = ["LD_LIBRARY_PATH=@/elsewhere"];
    bundle(&tree, &consumer.program(), "whole", &with_driver).ok();
    assert!(
        tree.at("whole/libonnxruntime_providers_cuda.so").exists()
            && !tree.at("whole/libcuda.so.1").exists()
    );

    let is_refused = |words: &[&str]| {
        let ran = bundle(&tree, &consumer.program(), "out", &[]);
        assert!(
            ran.code == Some(1) && !tree.at("out").exists(),
            "{}",
            ran.stdout
        );
        assert!(!ran.stdout.contains("mlfind-partial"), "{}", ran.stdout);
        says(ran.stdout + &ran.stderr, words);
    };
    let provider = "ort/lib/libonnxruntime_providers_cuda.so";
    let whole = fs::read(tree.at(provider)).unwrap();
    tree.file(provider, &whole[..whole.len() / 2]);
    is_refused(&["truncated", "nothing was copied"]);
    fs::remove_file(tree.at(provider)).unwrap();
    is_refused(&["libonnxruntime_providers_cuda.so"]);
    tree.file(provider, whole)
        .lib("ort/lib/libonnxruntime.so.1.23.2")
        .build();
    is_refused(&["without"]);
}

#[test]
fn the_programs_own_libraries_are_shipped_and_the_driver_never_is() {
    let tree = Tree::new();
    tree.lib("far/libdeep.so")
        .code("int deep(void) { return 0; }")
        .build();
    let mine = tree
        .lib("mine/libmine.so")
        .needs(&["far/libdeep.so"])
        .runpath("@/far");
    mine.code("int deep(void); int mine(void) { return deep(); }")
        .build();
    tree.lib("mine/libcuda.so.1")
        .code("int cuInit(int flags) { return 0; }")
        .build();
    let main = "int mine(void), cuInit(int); int main(int count) { return count > 1 ? cuInit(0) : mine(); }";
    let program = compile(
        &tree,
        main,
        &[
            "mine/libmine.so",
            "mine/libcuda.so.1",
            "-Wl,-rpath,/some/old/place",
        ],
    );
    says(
        bundle(&tree, program, "out", &[]).stdout,
        &["needs libmine.so"],
    );
    let said = bundle(&tree, program, "out", &["LD_LIBRARY_PATH=@/mine"]).ok();
    says(
        said,
        &[
            "expects of the system: libc.so.6, libcuda.so.1",
            "no licence was found for libmine.so",
            "mlfind::load",
        ],
    );
    assert!(!tree.at("out/libcuda.so.1").exists());
    tree.copy("mine/libcuda.so.1", "out/libcuda.so.1");
    for dir in ["mine", "far"] {
        fs::remove_dir_all(tree.at(dir)).unwrap();
    }
    output(&tree, "out/a.out");
}

#[test]
fn a_link_to_the_install_becomes_a_file_and_a_provider_that_is_left_out_is_named() {
    let tree = Tree::new();
    tree.provider("ort/lib", &[])
        .lib("ort/lib/libonnxruntime_providers_openvino.so")
        .build();
    tree.link("out/libonnxruntime.so.1", "@/ort/lib/libonnxruntime.so.1");
    let said = probe(
        &["onnxruntime", "--bundle", &tree.expand("@/out")],
        &tree.machine(&[ORT]),
    )
    .ok();
    assert!(
        tree.at("out/libonnxruntime.so.1")
            .symlink_metadata()
            .unwrap()
            .is_file()
    );
    says(
        said,
        &[
            "providers_cuda.so is left out; if the program uses it, ask for onnxruntime[cuda]",
            "providers_openvino.so is left out",
        ],
    );
}

#[test]
fn a_model_brings_its_reader() {
    let tree = Tree::new();
    for name in ["", "_c", "_intel_cpu_plugin", "_onnx_frontend"] {
        tree.lib(&format!("ov/lib/libopenvino{name}.so.2651"))
            .build();
    }
    let model = tree.file("m.onnx", models::onnx(9, 13)).expand("@/m.onnx");
    probe(
        &[
            "--model",
            &model,
            "openvino[cpu]",
            "--bundle",
            &tree.expand("@/out"),
        ],
        &tree.machine(&["OPENVINO_ROOT=@/ov"]),
    )
    .ok();
    assert!(tree.at("out/libopenvino_onnx_frontend.so.2651").exists());
}

#[test]
fn the_oldest_system_is_told_and_a_target_that_is_older_is_refused() {
    let tree = Tree::new();
    let ort = tree
        .lib("ort/lib/libonnxruntime.so.1")
        .floor("libc.so.6", "GLIBC_2.27");
    ort.floor("libstdc++.so.6", "GLIBCXX_3.4.21").build();
    for name in ["GLIBC_2.27/libc.so.6", "GLIBCXX_3.4.21/libstdc++.so.6"] {
        tree.copy(
            &format!("elsewhere/{name}"),
            &format!("root/usr/lib/{}", name.split_once('/').unwrap().1),
        );
    }
    let with = |arguments: &[&str]| {
        probe(
            &[&["onnxruntime"], arguments].concat(),
            &tree.machine(&[ORT]),
        )
    };
    let json: tinyjson::JsonValue = with(&["--json", "--bundle", &tree.expand("@/out")])
        .ok()
        .parse()
        .unwrap();
    for (key, version) in [("GLIBC", "2.27"), ("GLIBCXX", "3.4.21")] {
        assert_eq!(json["min_versions"][key], version.to_owned().into());
        assert_eq!(
            json["min_versions_set_by"][key],
            "libonnxruntime.so.1".to_owned().into()
        );
    }

    with(&["--target", &format!("{}.2.27", host())]).ok();
    let too_old = with(&["--target", &format!("{}.2.17", host())]);
    assert_eq!(too_old.code, Some(1));
    says(
        too_old.stdout,
        &[
            "with glibc 2.27, and the target is glibc 2.17",
            "raise the target's glibc to 2.27",
        ],
    );
    assert_eq!(
        with(&["--target", &format!("{}.2.x", host())]).code,
        Some(2)
    );
    for (glibc, errors) in [("2.17", true), ("2.28", false)] {
        let linker = format!(
            "RUSTC_LINKER=/cache/0.20.1/zigcc-{}.{glibc}-1a2b.sh",
            host()
        );
        assert_eq!(
            tree.plan(&["onnxruntime"], &[ORT, &linker])
                .errors
                .is_empty(),
            !errors
        );
    }
}

#[test]
fn a_bundle_has_what_the_program_was_built_against_whatever_is_active() {
    let tree = Tree::new();
    wheel(&tree, "1.23.2");
    tree.onnxruntime("other/lib", "1.20.1");
    let settings = ["ONNXRUNTIME_ROOT=@/ort", "MLFIND_RPATH=origin"];
    let own = Consumer::new(&tree, "bundled_own", LINK_ONNXRUNTIME, PRINT_ANSWER)
        .with(&settings)
        .apart();
    Consumer::new(&tree, "bundled_lib", LINK_ONNXRUNTIME, "")
        .into_lib(&format!("pub fn print() {{ {PRINT_ANSWER} }}"));
    let dependent = Consumer::dependent(
        &tree,
        "bundled_app",
        "bundled_lib::print();",
        &["bundled_lib"],
    )
    .with(&settings)
    .apart();
    for consumer in [&own, &dependent] {
        consumer.built(Linker::Default);
        let arguments = [
            "--program",
            &consumer.program().display().to_string(),
            "--bundle",
            &tree.expand("@/out"),
        ]
        .map(str::to_owned);
        probe(
            &arguments.each_ref().map(String::as_str),
            &tree.variables(&["ONNXRUNTIME_ROOT=@/other"]),
        )
        .ok();
    }
    fs::rename(tree.at("out"), tree.at("moved")).unwrap();
    fs::remove_dir_all(tree.at("ort")).unwrap();
    for name in ["bundled_own", "bundled_app"] {
        assert_eq!(
            run(Command::new(tree.at("moved").join(name)).env_clear()).ok(),
            "1.23.2\n"
        );
    }
}

#[test]
fn a_library_with_two_names_is_bundled_once_under_both() {
    let tree = Tree::new();
    tree.lib("ort/lib/libopenblas.so.0")
        .build()
        .link("ort/lib/libblas.so.3", "libopenblas.so.0")
        .link("ort/lib/liblapack.so.3", "libopenblas.so.0");
    tree.lib("ort/lib/libonnxruntime.so.1")
        .needs(&["libblas.so.3", "liblapack.so.3"])
        .runpath("$ORIGIN")
        .build();
    probe(
        &["onnxruntime", "--bundle", &tree.expand("@/out")],
        &tree.machine(&["ONNXRUNTIME_ROOT=@/ort"]),
    )
    .ok();
    assert_eq!(
        tree.at("out/liblapack.so.3").canonicalize().unwrap(),
        tree.at("out/libblas.so.3")
    );
}

#[test]
fn a_bundle_has_the_loaders_names_and_replaces_nothing() {
    let tree = Tree::new();
    tree.lib("root/usr/lib/libz.so.1")
        .build()
        .lib("env/lib/libhelper.so.2.0")
        .build();
    tree.lib("env/lib/stubs/libcuda.so")
        .soname(Some("libcuda.so.1"))
        .build()
        .cuda("env", 12, 4);
    let needs = [
        "env/lib/libhelper.so.2",
        "root/usr/lib/libz.so.1",
        "env/lib/libcudart.so.12",
        "libcuda.so.1",
        "libc.so.6",
    ];
    tree.provider("env/lib", &needs);
    let machine = tree.machine(&["CONDA_PREFIX=@/env"]);
    let dir = tree.expand("@/bundle");
    let bundle = || {
        probe(
            &["--bundle", &dir, "onnxruntime[cuda]", "cuda[driver]"],
            &machine,
        )
    };
    let names = || {
        let mut names: Vec<_> = fs::read_dir(&dir)
            .unwrap()
            .map(|entry| entry.unwrap().file_name())
            .collect();
        names.sort();
        names
    };
    tree.file("bundle/libhelper.so.2", "mine");
    says(
        bundle().failed(),
        &["libhelper.so.2 differs", "nothing was copied"],
    );
    assert_eq!(names(), ["libhelper.so.2"]);

    fs::remove_file(tree.at("bundle/libhelper.so.2")).unwrap();
    for _ in 0..2 {
        bundle().ok();
        assert_eq!(
            names(),
            [
                "bundle.cdx.json",
                "libcudart.so.12",
                "libhelper.so.2",
                "libonnxruntime.so.1",
                "libonnxruntime_providers_cuda.so"
            ]
        );
    }
}

#[test]
fn a_bundle_follows_no_planted_link_drops_setuid_and_clears_what_a_killed_run_left() {
    use std::os::unix::fs::PermissionsExt;
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0")
        .file("precious", "mine")
        .file("out/.mlfind-partial-killed/half", "");
    let setuid = fs::Permissions::from_mode(0o6755);
    fs::set_permissions(tree.at("ort/lib/libonnxruntime.so.1"), setuid).unwrap();
    // `exec` keeps the process ID, so the link has the name that a careless program would use.
    let script =
        r#"ln -s ../precious out/.libonnxruntime.so.1.$$ && exec "$0" onnxruntime --bundle out"#;
    let mut shell = command("sh");
    shell
        .args(["-c", script])
        .arg(probe_path())
        .current_dir(&tree.0);
    run(shell.env("ONNXRUNTIME_ROOT", tree.at("ort"))).ok();
    assert_eq!(fs::read(tree.at("precious")).unwrap(), b"mine");
    let copy = tree
        .at("out/libonnxruntime.so.1")
        .symlink_metadata()
        .unwrap();
    assert!(copy.is_file() && copy.permissions().mode() & 0o7100 == 0o100);
    assert!(!tree.at("out/.mlfind-partial-killed").exists());
}

#[test]
fn no_library_of_the_driver_is_shipped() {
    let tree = Tree::new();
    let names = ["libnvcuvid.so.1", "libnvoptix.so.1", "libnvdla_compiler.so"];
    let paths = names.map(|name| {
        tree.lib(&format!("driver/{name}"))
            .build()
            .expand(&format!("@/driver/{name}"))
    });
    let program = compile(
        &tree,
        "int main(void) {}",
        &["-Wl,--no-as-needed", &paths[0], &paths[1], &paths[2]],
    );
    bundle(&tree, program, "out", &["LD_LIBRARY_PATH=@/driver"]).ok();
    assert!(names.iter().all(|name| !tree.at("out").join(name).exists()));

    // On a Jetson, all that lies in the driver's folder is the driver's.
    let tegra = "root/usr/lib/aarch64-linux-gnu/tegra";
    tree.lib(&format!("{tegra}/libsocsys.so"))
        .code("void sys(void) {}")
        .build();
    tree.file("root/etc/ld.so.conf", "/usr/lib/aarch64-linux-gnu/tegra")
        .lib("trt/lib/libnvinfer.so.8")
        .code("void sys(void), cuvidDecode(void); void run(void) { sys(); cuvidDecode(); }")
        .needs(&[&format!("{tegra}/libsocsys.so"), "libnvcuvid.so.1"])
        .build();
    let library = tree.find("tensorrt", &["TENSORRT_ROOT=@/trt"]).unwrap();
    assert_eq!(
        library.runtime_files().len(),
        1,
        "{:?}",
        library.runtime_files()
    );
}
