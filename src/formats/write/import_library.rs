//! Writes the import library of a DLL that comes with none.
//!
//! Each export gets a short import object. Three more objects hold the DLL's entry in the program's
//! table of imports, and the ends of that table and of the DLL's own lists. rust-lld makes those
//! up, but Microsoft's linker and GNU ld take them from the library.

use super::ar::{self, Member};
use super::coff::{self, EXTERNAL, SECTION, STATIC, Section, Symbol, WRITABLE, WRITABLE_WORDS};
use super::encoder::Encoder;
use crate::formats::Export;
use crate::spec::Target;

const LAST_DESCRIPTOR: &str = "__NULL_IMPORT_DESCRIPTOR";
const DESCRIPTOR_SIZE: usize = 20;

// The bits of a short import object's type.
const IMPORT_DATA: usize = 1;
const IMPORT_BY_NAME: usize = 1 << 2;

pub(crate) fn write(target: &Target, dll: &str, exports: &[Export]) -> Vec<u8> {
    let stem = dll.rsplit_once('.').map_or(dll, |(stem, _)| stem);
    let descriptor = format!("__IMPORT_DESCRIPTOR_{stem}");
    let list_end = format!("\x7f{stem}_NULL_THUNK_DATA");
    let member = |contents, symbols| Member {
        name: dll.to_owned(),
        contents,
        symbols,
    };
    let object = |defines: &str, sections: &[Section], others: Vec<Symbol>| {
        let symbols = [Symbol::new(defines, 1, EXTERNAL)]
            .into_iter()
            .chain(others)
            .collect();
        member(
            coff::object(target, sections, symbols),
            vec![defines.to_owned()],
        )
    };

    // The descriptor points at the list of names, the DLL's name, and the list of addresses.
    let entry = Section {
        relocations: vec![(0, 3), (12, 2), (16, 4)],
        ..Section::new(".idata$2", WRITABLE, vec![0; DESCRIPTOR_SIZE])
    };
    let name = Section::new(".idata$6", WRITABLE, format!("{dll}\0").into_bytes());
    let referred = vec![
        Symbol::new(".idata$2", 1, SECTION),
        Symbol::new(".idata$6", 2, STATIC),
        Symbol::new(".idata$4", 0, SECTION),
        Symbol::new(".idata$5", 0, SECTION),
        Symbol::new(LAST_DESCRIPTOR, 0, EXTERNAL),
        Symbol::new(&list_end, 0, EXTERNAL),
    ];
    let ends = [".idata$5", ".idata$4"].map(|list| Section::new(list, WRITABLE_WORDS, vec![0; 8]));
    let mut members = vec![
        object(&descriptor, &[entry, name], referred),
        object(
            LAST_DESCRIPTOR,
            &[Section::new(".idata$3", WRITABLE, vec![0; DESCRIPTOR_SIZE])],
            Vec::new(),
        ),
        object(&list_end, &ends, Vec::new()),
    ];

    for export in exports {
        let names = format!("{}\0{dll}\0", export.name);
        let mut symbols = vec![format!("__imp_{}", export.name)];
        let mut kind = IMPORT_BY_NAME;
        if export.is_function() {
            symbols.push(export.name.clone());
        } else {
            kind |= IMPORT_DATA;
        }
        let mut contents = Encoder::little_endian();
        let (machine, _) = coff::machine(target);
        contents
            .put(2, 0)
            .put(2, 0xffff)
            .put(2, 0)
            .put(2, machine.into());
        contents
            .put(4, 0)
            .put(4, names.len())
            .put(2, 0)
            .put(2, kind);
        contents.bytes.extend(names.bytes());
        members.push(member(contents.bytes, symbols));
    }
    ar::gnu(&members)
}
