//! Damaged files, through the readers and writers that only linking and `--program` reach.

use std::fs;

use crate::bundles::{bundle, compile};
use crate::support::{Consumer, Linker, Random, Tree, command, host, probe, run};

/// Has `check` judge damaged copies of the file at `path`, and asserts that it passes some and
/// fails some.
pub(crate) fn damage(tree: &Tree, path: &str, rounds: usize, check: &dyn Fn() -> bool) {
    let sample = fs::read(tree.at(path)).unwrap();
    let mut random = Random(14);
    let mut passed = 0;
    for _ in 0..rounds {
        let mut bytes = sample.clone();
        let end = [128, 2048, sample.len()][random.below(3)].min(sample.len());
        for _ in 0..=random.below(12) {
            bytes[random.below(end)] = [0, 0xff, random.below(256) as u8][random.below(3)];
        }
        tree.file(path, bytes);
        passed += usize::from(check());
    }
    assert!(
        0 < passed && passed < rounds,
        "{passed} of {rounds} mutants of {path} passed"
    );
}

/// A panic in the script fails the test.
fn links(tree: &Tree, requirement: &str) -> bool {
    !tree
        .directives(&host(), requirement, &["ONNXRUNTIME_ROOT=@/ort"])
        .contains("cargo::error")
}

#[test]
fn hash_tables_version_tables_and_stand_ins() {
    for style in ["gnu", "sysv"] {
        let tree = Tree::new();
        let flag = format!("-Wl,--hash-style={style},-z,noseparate-code");
        tree.lib("ort/lib/libhelper.so.1")
            .defines(&["HELPER_1"])
            .flag(&flag)
            .build();
        let main = tree
            .lib("ort/lib/libonnxruntime.so.1.2.0")
            .defines(&["VERS_1.2.0"])
            .flag(&flag)
            .needs(&["ort/lib/libhelper.so.1"]);
        main.code("void HELPER_1_call(void); void f(void) { HELPER_1_call(); }")
            .build_alone();
        damage(&tree, "ort/lib/libonnxruntime.so.1.2.0", 150, &|| {
            links(&tree, "onnxruntime")
        });
    }
}

#[test]
fn archives_with_old_constructors() {
    let tree = Tree::new();
    let code = r#"static void f(void) {} __attribute__((section(".ctors"), used)) static void (*p)(void) = f; int x;"#;
    tree.archive("ort/lib/libonnxruntime.a", &[code]);
    damage(&tree, "ort/lib/libonnxruntime.a", 300, &|| {
        links(&tree, "onnxruntime[static]")
    });
}

#[test]
fn programs_and_their_notes() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.23.2");
    let consumer = Consumer::new(&tree, "mutant", r#"mlfind::link("onnxruntime");"#, "")
        .with(&["ONNXRUNTIME_ROOT=@/ort"]);
    consumer.built(Linker::Default);
    run(command("strip")
        .arg("-o")
        .arg(tree.at("program"))
        .arg(consumer.program()))
    .ok();
    damage(&tree, "program", 150, &|| {
        let ran = probe(
            &["--program", &tree.expand("@/program")],
            &tree.variables(&["PATH=@/none"]),
        );
        assert!(matches!(ran.code, Some(0 | 1)), "{}", ran.stderr);
        ran.code == Some(0)
    });
}

/// A bundle that is passed must have a copy that is passed too, and that differs only where it may.
#[test]
fn the_editor_of_programs() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.23.2");
    let flags = [
        "-s",
        "ort/lib/libonnxruntime.so.1",
        "-Wl,-z,noseparate-code,-rpath,@/ort/lib",
    ];
    let program = compile(
        &tree,
        "char *answer(void); int main(void) { return !answer(); }",
        &flags,
    );
    damage(&tree, "a.out", 300, &|| {
        let _ = fs::remove_dir_all(tree.at("out"));
        let ran = bundle(&tree, program, "out", &["PATH=@/none"]);
        assert!(matches!(ran.code, Some(0 | 1)), "{}", ran.stderr);
        assert_eq!(tree.at("out").exists(), ran.code == Some(0));
        if ran.code == Some(0) {
            let [old, new] = ["a.out", "out/a.out"].map(|path| fs::read(tree.at(path)).unwrap());
            assert!(
                old.len() == new.len()
                    && old.iter().zip(new).filter(|(old, new)| *old != new).count() < 200
            );
            probe(
                &["--program", &tree.expand("@/out/a.out")],
                &tree.variables(&["PATH=@/none"]),
            )
            .ok();
        }
        ran.code == Some(0)
    });
}
