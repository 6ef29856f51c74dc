//! The files that mlfind writes for the linker, as another reader sees them.

use std::fs;
use std::path::PathBuf;

use object::{Object, ObjectSection, RelocationKind};

use crate::builds::wheel;
use crate::support::*;

/// The staged file whose name has this ending.
pub(crate) fn staged(tree: &Tree, ending: &str) -> PathBuf {
    let files = fs::read_dir(tree.at("target/debug/build/package-0/out/mlfind/link")).unwrap();
    let mut files = files.map(|entry| entry.unwrap().path());
    files
        .find(|path| path.to_str().unwrap().ends_with(ending))
        .expect(ending)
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
        let bytes = fs::read(staged(&tree, "keep.so")).unwrap();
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
