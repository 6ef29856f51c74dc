//! Bundles in a folder that is used again, and in layouts with more than one folder.

use std::fs;
use std::path::Path;

use crate::builds::{LINK_ONNXRUNTIME, PRINT_ANSWER, wheel};
use crate::bundles::{bundle, compile, output};
use crate::support::*;

const DEBIAN: [&str; 4] = ["--bin-dir", "usr/bin", "--lib-dir", "./usr/lib/app/"];

pub(crate) fn bundle_as(tree: &Tree, program: &Path, dir: &str, more: &[&str]) -> Ran {
    let (program, dir) = (tree.0.join(program), tree.at(dir));
    probe(
        &[
            &[
                "--program",
                program.to_str().unwrap(),
                "--bundle",
                dir.to_str().unwrap(),
            ],
            more,
        ]
        .concat(),
        &[],
    )
}

fn bundle_sdk(tree: &Tree, requirement: &str, setting: &str) -> Ran {
    probe(
        &[requirement, "--bundle", &tree.expand("@/out")],
        &tree.machine(&[setting]),
    )
}

fn listing(tree: &Tree, dir: &str) -> String {
    let found = run(command("find")
        .args([".", "-not", "-type", "d", "-printf", "%P\n"])
        .current_dir(tree.at(dir)))
    .ok();
    let mut names = Vec::from_iter(found.lines());
    names.sort();
    names.join(" ")
}

fn text(tree: &Tree, path: &str) -> String {
    fs::read_to_string(tree.at(path)).unwrap()
}

/// A program called `name` that prints what a library of its own answers.
fn program(tree: &Tree, name: &str, library: &str, answer: &str) -> std::path::PathBuf {
    let path = format!("the-libraries-of-{name}/{library}");
    tree.lib(&path)
        .code(&format!(
            "const char *answer(void) {{ return \"{answer}\"; }}"
        ))
        .build();
    let main =
        "const char *answer(void); int puts(const char *); int main(void) { puts(answer()); }";
    compile(
        tree,
        main,
        &[
            &path,
            &format!("-Wl,-rpath,@/the-libraries-of-{name}"),
            "-o",
            name,
        ],
    );
    name.into()
}

#[test]
fn bundling_again_replaces_the_earlier_output_and_nothing_else() {
    let tree = Tree::new();
    bundle(
        &tree,
        &program(&tree, "app", "libold.so.1", "one"),
        "out",
        &[],
    )
    .ok();
    tree.file("out/model.onnx", "mine");
    says(
        bundle(
            &tree,
            &program(&tree, "app", "libnew.so.1", "two"),
            "out",
            &[],
        )
        .ok(),
        &["removed", "libold.so.1"],
    );
    bundle(
        &tree,
        &program(&tree, "app", "libnew.so.1", "three"),
        "out",
        &[],
    )
    .ok();
    assert_eq!(
        listing(&tree, "out"),
        "app app.cdx.json libnew.so.1 model.onnx"
    );
    assert_eq!(output(&tree, "out/app"), "three\n");

    // A file that the user has changed is neither replaced nor removed.
    tree.file("out/libnew.so.1", "patched");
    says(
        bundle(
            &tree,
            &program(&tree, "app", "libnew.so.1", "four"),
            "out",
            &[],
        )
        .failed(),
        &["is not as mlfind left it"],
    );
    bundle(
        &tree,
        &program(&tree, "app", "libother.so.1", "five"),
        "out",
        &[],
    )
    .ok();
    assert_eq!(text(&tree, "out/libnew.so.1"), "patched");
}

#[test]
fn a_failure_or_a_full_disk_leaves_the_earlier_bundle_running() {
    let tree = Tree::new();
    bundle(
        &tree,
        &program(&tree, "app", "libmine.so.1", "earlier"),
        "out",
        &[],
    )
    .ok();
    let before = listing(&tree, "out");
    program(&tree, "app", "libmine.so.1", "later");
    // Past this limit a write fails, or with the signal left alone, the process is killed.
    for start in ["trap '' XFSZ;", ""] {
        let script = format!(r#"{start} ulimit -f 8; exec "$0" --program app --bundle out"#);
        assert_ne!(
            run(command("sh")
                .args(["-c", &script])
                .arg(probe_path())
                .current_dir(&tree.0))
            .code,
            Some(0)
        );
        assert_eq!(output(&tree, "out/app"), "earlier\n");
    }
    bundle(&tree, "app".as_ref(), "out", &[]).ok();
    assert_eq!(
        (listing(&tree, "out"), output(&tree, "out/app")),
        (before, "later\n".to_owned())
    );
}

#[test]
fn programs_share_a_folder_unless_one_would_break_another() {
    let tree = Tree::new();
    let programs = Vec::from_iter(
        (0..6).map(|n| program(&tree, &format!("app{n}"), &format!("lib{n}.so"), "ran")),
    );
    std::thread::scope(|scope| {
        for program in &programs {
            scope.spawn(|| bundle(&tree, program, "out", &[]).ok());
        }
    });
    (0..6).for_each(|n| assert_eq!(output(&tree, &format!("out/app{n}")), "ran\n"));

    // This has the name of the first one's library, and not its function.
    tree.lib("a-library-of-the-same-name/lib0.so").build();
    let rival = compile(
        &tree,
        "int main(void) {}",
        &[
            "a-library-of-the-same-name/lib0.so",
            "-Wl,-rpath,@/a-library-of-the-same-name",
        ],
    );
    says(
        bundle(&tree, rival, "out", &[]).failed(),
        &["app0 would no longer start", "answer", "another folder"],
    );
    assert_eq!(output(&tree, "out/app0"), "ran\n");

    // A later release that serves both is taken, and both bills have it.
    bundle(
        &tree,
        &program(&tree, "second", "lib0.so", "newer"),
        "out",
        &[],
    )
    .ok();
    let sum = run(command("sha256sum").arg(tree.at("out/lib0.so"))).ok();
    says(text(&tree, "out/app0.cdx.json"), &[&sum[..64]]);
}

#[test]
fn a_file_in_the_folder_that_would_hide_the_systems_is_judged() {
    let tree = Tree::new();
    tree.lib("out/libm.so.6").defines(&["GLIBC_2.0"]).build();
    let main = "double cos(double); int main(int count) { return cos(count); }";
    tree.lib("a-folder-for-the-run-path/libmine.so").build();
    let app = compile(
        &tree,
        main,
        &[
            "-lm",
            "a-folder-for-the-run-path/libmine.so",
            "-Wl,-rpath,@/a-folder-for-the-run-path",
        ],
    );
    says(
        bundle(&tree, app, "out", &[]).stdout,
        &["libm.so.6", "another folder"],
    );
    assert_eq!(listing(&tree, "out"), "libm.so.6");
}

#[test]
fn a_copy_keeps_its_version_and_a_later_run_replaces_only_its_own_sdk() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 9);
    for release in ["1.22.0", "1.21.0"] {
        tree.lib(&format!("{release}/lib/libonnxruntime.so.{release}"))
            .build_alone();
    }
    bundle_sdk(&tree, "cuda>=12.4", "CUDA_ROOT=@/cuda").ok();
    bundle_sdk(&tree, "onnxruntime", "ONNXRUNTIME_ROOT=@/1.22.0").ok();
    bundle_sdk(&tree, "onnxruntime", "ONNXRUNTIME_ROOT=@/1.21.0").ok();
    assert_eq!(
        listing(&tree, "out"),
        "bundle.cdx.json libcudart.so.12 libonnxruntime.so.1.21.0"
    );
    assert_eq!(
        version(tree.find("cuda>=12.4", &["CUDA_ROOT=@/out"])),
        "12.9"
    );
}

#[test]
fn a_bundle_of_299d945_is_taken_as_it_is() {
    let tree = Tree::new();
    let bill = include_str!("../data/bill-299d945.cdx.json");
    tree.file("out/bundle.cdx.json", bill)
        .file("out/libonnxruntime.so.1", "")
        .file("out/licenses/onnxruntime/LICENSE", "old");
    tree.onnxruntime("ort/lib", "1.23.0")
        .file("ort/VERSION_NUMBER", "1.23.0")
        .file("ort/LICENSE", "new");
    bundle_sdk(&tree, "onnxruntime", "ONNXRUNTIME_ROOT=@/ort").ok();
    assert_eq!(text(&tree, "out/licenses/onnxruntime/LICENSE"), "new");
    assert_eq!(
        version(tree.find("onnxruntime", &["ONNXRUNTIME_ROOT=@/out"])),
        "1.23.0"
    );
}

#[test]
fn only_a_record_tells_a_files_package() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4)
        .file("cuda/EULA.txt", "CUDA's")
        .lib("cuda/lib/libmine.so")
        .build();
    tree.lib("cuda/lib/libcudnn.so.9.1.0")
        .needs(&["cuda/lib/libcudart.so.12", "cuda/lib/libmine.so"])
        .runpath("$ORIGIN")
        .build();
    let said = bundle_sdk(&tree, "cudnn", "CUDA_ROOT=@/cuda").ok();
    says(
        said,
        &[
            "no licence was found for libcudnn.so.9",
            "libmine.so, and no package lists it",
        ],
    );
    let bill: tinyjson::JsonValue = text(&tree, "out/bundle.cdx.json").parse().unwrap();
    for (index, name, first) in [
        (0, "cuda", "libcudart.so.12"),
        (1, "cudnn", "libcudnn.so.9"),
    ] {
        assert_eq!(bill["components"][index]["name"], name.to_owned().into());
        assert_eq!(
            bill["components"][index]["components"][0]["name"],
            first.to_owned().into()
        );
    }
    assert_eq!(
        bill["components"][2]["name"],
        "libmine.so".to_owned().into()
    );
}

#[test]
fn a_changed_file_is_not_billed_as_its_wheels() {
    let tree = Tree::new();
    let library = "onnxruntime/capi/libonnxruntime.so.1.23.2";
    tree.lib(&format!("{SITE}/{library}")).build_alone();
    let size = tree.at(SITE).join(library).metadata().unwrap().len();
    let info = format!("{SITE}/onnxruntime-1.23.2.dist-info");
    tree.file(
        &format!("{info}/RECORD"),
        format!("{library},sha256={},{size}", "A".repeat(43)),
    )
    .file(&format!("{info}/METADATA"), "Version: 1.23.2");
    says(
        bundle_sdk(&tree, "onnxruntime", "VIRTUAL_ENV=@/venv").ok(),
        &["is not the file that the wheel onnxruntime installed"],
    );
    assert!(!text(&tree, "out/bundle.cdx.json").contains("pkg:pypi"));
}

#[test]
fn an_archive_that_is_linked_in_is_billed() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4)
        .file("cuda/EULA.txt", "terms")
        .file("runtime.c", "int cudaRuntimeGetVersion(void) { return 0; }");
    run(command("sh")
        .args([
            "-c",
            "cc -c runtime.c && ar rc cuda/lib/libcudart_static.a runtime.o",
        ])
        .current_dir(&tree.0))
    .ok();
    let consumer = Consumer::new(
        &tree,
        "billed_static",
        r#"mlfind::link("cuda[static]");"#,
        "",
    )
    .with(&["CUDA_ROOT=@/cuda"]);
    consumer.built(Linker::Default);
    bundle(&tree, &consumer.program(), "out", &[]).ok();
    says(
        text(&tree, "out/billed_static.cdx.json"),
        &["pkg:generic/cuda@12.4", "urn:uuid:"],
    );
    assert_eq!(text(&tree, "out/licenses/cuda/EULA.txt"), "terms");
}

#[test]
fn any_program_runs_from_a_layout_of_two_folders() {
    let tree = Tree::new();
    // With so short a path, the new run path needs the room that the build has kept.
    let short = Tree(format!("/tmp/m{}", std::process::id() % 1000).into());
    wheel(&short, "o");
    let root = format!("ONNXRUNTIME_ROOT={}", short.at("o").display());
    Consumer::new(&tree, "laid_lib", LINK_ONNXRUNTIME, "")
        .into_lib(&format!("pub fn print() {{ {PRINT_ANSWER} }}"));
    let own = Consumer::new(&tree, "laid_own", LINK_ONNXRUNTIME, PRINT_ANSWER).with(&[&root]);
    let above = Consumer::dependent(&tree, "laid_above", "laid_lib::print();", &["laid_lib"])
        .with(&[&root]);
    let deep = [
        "--bin-dir",
        "usr/bin",
        "--lib-dir",
        "usr/lib/x86_64-linux-gnu/an-application-with-a-long-name",
    ];
    for (index, linker) in LINKERS.into_iter().enumerate() {
        for consumer in [&own, &above] {
            consumer.built(linker);
            says(
                bundle_as(&tree, &consumer.program(), &format!("out/{index}"), &deep).ok(),
                &["will start here", "needs /proc"],
            );
        }
    }
    drop(short);
    fs::rename(tree.at("out"), tree.at("moved")).unwrap();
    for copy in [
        "0/usr/bin/laid_own",
        "0/usr/bin/laid_above",
        "1/usr/bin/laid_own",
        "1/usr/bin/laid_above",
    ] {
        assert_eq!(output(&tree, &format!("moved/{copy}")), "the wheel\n");
        assert!(
            !probe(
                &["--program", &tree.expand(&format!("@/moved/{copy}"))],
                &[]
            )
            .ok()
            .contains("warning")
        );
    }
}

#[test]
fn a_lazy_program_finds_its_download_in_the_library_folder() {
    let tree = Tree::with_runtimes();
    let app = crate::lazy::app(&tree, "laid_lazy");
    app.built(Linker::Default);
    says(
        bundle_as(&tree, &app.program(), "out", &DEBIAN).ok(),
        &["uses for the GPU: libcublas.so.12, libcuda.so.1, libcudart.so.12"],
    );
    probe(
        &[
            "cuda[cublas]",
            "--bundle",
            &tree.expand("@/out"),
            "--lib-dir",
            "usr/lib/app",
        ],
        &tree.machine(&["CUDA_ROOT=@/built"]),
    )
    .ok();
    tree.driver("driver", 12040, &[80], &[]);
    says(
        run(&mut crate::lazy::start(
            &tree,
            &tree.at("out/usr/bin/laid_lazy"),
            &["LD_LIBRARY_PATH=@/driver"],
        ))
        .ok(),
        &["12.4 sums to 36"],
    );
}

#[test]
fn a_bad_folder_is_refused_and_nothing_is_written() {
    let tree = Tree::new();
    let app = program(&tree, "app", "libmine.so", "");
    for folder in ["/usr/lib", "../lib", "lib/../..", "a:b", "$LIB"] {
        let ran = bundle_as(&tree, &app, "out", &["--lib-dir", folder]);
        assert!(ran.code == Some(2) && !tree.at("out").exists(), "{folder}");
        says(ran.stderr, &["--lib-dir", folder]);
    }
    tree.dir("elsewhere").link("out/usr", "@/elsewhere");
    says(
        bundle_as(&tree, &app, "out", &DEBIAN).failed(),
        &["is a link"],
    );
    assert_eq!(listing(&tree, "elsewhere"), "");
}

#[test]
fn the_run_path_may_be_any_folder_from_the_programs_and_its_links_go_with_it() {
    let tree = Tree::new();
    wheel(&tree, "ort");
    Consumer::new(&tree, "way_lib", LINK_ONNXRUNTIME, "")
        .into_lib(&format!("pub fn print() {{ {PRINT_ANSWER} }}"));
    let settings = ["ONNXRUNTIME_ROOT=@/ort", "MLFIND_RPATH=$ORIGIN/../lib/App"];
    let own = Consumer::new(&tree, "way_own", LINK_ONNXRUNTIME, PRINT_ANSWER)
        .with(&settings)
        .apart();
    let above = Consumer::dependent(&tree, "way_above", "way_lib::print();", &["way_lib"])
        .with(&settings)
        .apart();
    tree.copy(
        "ort/libonnxruntime.so.1.23.2",
        "pkg/lib/App/libonnxruntime.so.1.23.2",
    );
    for consumer in [&own, &above] {
        assert_eq!(consumer.output(Linker::Default), "the wheel");
        tree.install(consumer.program(), "pkg/bin/app");
        assert_eq!(output(&tree, "pkg/bin/app"), "the wheel\n");
    }
    let link = tree.at("target/debug/libonnxruntime.so.1.23.2");
    let alone = Consumer::new(&tree, "way_alone", LINK_ONNXRUNTIME, "")
        .with(&[settings[0]])
        .apart();
    fs::remove_dir_all(tree.at("target/debug/.mlfind")).unwrap();
    run(alone.cargo(&["build"]).env("MLFIND_RPATH", "origin")).ok();
    assert!(link.is_symlink());
    alone.build().ok();
    assert!(!link.is_symlink());
    // What a shell makes of "$ORIGIN/../lib" in double quotes.
    says(
        run(alone.cargo(&["build"]).env("MLFIND_RPATH", "/../lib")).failed(),
        &["single quotes"],
    );
}

#[test]
fn a_runtime_that_is_linked_in_brings_its_providers_and_what_its_build_left() {
    let tree = Tree::new();
    let names = [
        "libonnxruntime_providers_shared.so",
        "libonnxruntime_providers_cuda.so",
    ];
    tree.lib("target/release/build/sys-0/out/libdawn.so")
        .build();
    tree.file(
        "target/release/build/sys-0/output",
        tree.expand("cargo:rustc-link-search=native=@/target/release/build/sys-0/out\n"),
    );
    let main = format!(
        r#"int puts(const char *); int main(void) {{ puts("{}"); puts("{}"); }}"#,
        names[0], names[1]
    );
    compile(
        &tree,
        &main,
        &[
            "target/release/build/sys-0/out/libdawn.so",
            "-o",
            "target/release/app",
        ],
    );
    let said = probe(&["--program", &tree.expand("@/target/release/app")], &[]).stdout;
    says(
        said,
        &[
            "has ONNX Runtime linked in",
            names[1],
            "where only `cargo run` looks",
            "--bundle",
        ],
    );
    for name in names {
        tree.lib(&format!("cache/{name}"))
            .needs(&["libcudart.so.12"])
            .build()
            .link(
                &format!("target/release/{name}"),
                &format!("@/cache/{name}"),
            );
    }
    let said = bundle(&tree, "target/release/app".as_ref(), "out", &[]).ok();
    says(&said, &["uses for the GPU: libcudart.so.12"]);
    assert!(!said.contains("linked in"), "{said}");
    assert_eq!(
        listing(&tree, "out"),
        format!("app app.cdx.json libdawn.so {} {}", names[1], names[0])
    );
    output(&tree, "out/app");
}
