//! The files that mlfind writes for the linker, as another reader sees them.

use std::fs;
use std::path::PathBuf;

use object::{Object, ObjectSection, RelocationKind};

use crate::builds::wheel;
use crate::support::*;

/// The staged file whose name has this part.
pub(crate) fn staged(tree: &Tree, part: &str) -> PathBuf {
    let files = fs::read_dir(tree.at("target/debug/build/package-0/out/mlfind/link")).unwrap();
    let mut files = files.map(|entry| entry.unwrap().path());
    files
        .find(|path| path.to_str().unwrap().contains(part))
        .expect(part)
}

#[test]
fn the_object_that_keeps_a_stub_has_a_pointer_on_every_cpu_and_no_executable_stack() {
    for (cpu, number) in [
        ("x86_64", 62),
        ("aarch64", 183),
        ("riscv64gc", 243),
        ("powerpc64le", 21),
        ("loongarch64", 258),
    ] {
        let tree = Tree::new();
        wheel(&tree, "ort/lib");
        let mut bytes = fs::read(tree.at("ort/lib/libonnxruntime.so.1.23.2")).unwrap();
        bytes[18..20].copy_from_slice(&u16::to_le_bytes(number));
        tree.file("ort/lib/libonnxruntime.so.1.23.2", bytes);
        tree.directives(
            &format!("{cpu}-unknown-linux-gnu"),
            "onnxruntime",
            &["ONNXRUNTIME_ROOT=@/ort"],
        );
        let bytes = fs::read(staged(&tree, "/keep.")).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let (_, relocation) = file
            .section_by_name(".data.mlfind")
            .unwrap()
            .relocations()
            .next()
            .unwrap();
        assert_eq!(
            (relocation.kind(), relocation.size()),
            (RelocationKind::Absolute, 64),
            "{cpu}"
        );
        assert!(file.section_by_name(".note.GNU-stack").is_some());
    }
}

/// A library crate for each of 48 libraries, and a program that calls them all. Every export has a
/// symbol version, as NVIDIA's have, and all the libraries use one name for that version.
pub(crate) fn many_crates<'a>(tree: &'a Tree, name: &str) -> Consumer<'a> {
    tree.file("all.map", "V1 { global: *; };");
    let crates: Vec<String> = (0..4).map(|index| format!("{name}_{index}")).collect();
    for (index, name) in crates.iter().enumerate() {
        let (mut build, mut declarations, mut sum) = (String::new(), String::new(), "0".to_owned());
        for number in 12 * index..12 * (index + 1) {
            tree.lib(&format!("vendor{number}/libpart{number}.so.1"))
                .code(&format!("int part{number}(void) {{ return 1; }}"))
                .flag("-Wl,--version-script=@/all.map")
                .build();
            build += &format!("mlfind::link_library(\"@/vendor{number}/libpart{number}.so.1\");");
            declarations += &format!("fn part{number}() -> i32;");
            sum += &format!(" + part{number}()");
        }
        let code = format!(
            "extern \"C\" {{ {declarations} }} pub fn sum() -> i32 {{ unsafe {{ {sum} }} }}"
        );
        Consumer::new(tree, name, &build, "").into_lib(&code);
    }
    let main = format!("println!(\"{{}}\", {}::sum());", crates.join("::sum() + "));
    Consumer::dependent(
        tree,
        name,
        &main,
        &Vec::from_iter(crates.iter().map(String::as_str)),
    )
}

#[test]
fn any_number_of_crates_and_libraries_keep_their_full_paths() {
    let tree = Tree::new();
    let program = many_crates(&tree, "many_stubs");
    program.prints("48");
    run(&mut program.cargo(&["rustc", "--", "-Clink-arg=-fuse-ld=gold"])).ok();
    assert_eq!(run(&mut command(program.program())).ok(), "48\n");
}
