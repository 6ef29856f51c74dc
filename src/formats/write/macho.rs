//! What Apple's linkers are given.

use super::encoder::Encoder;
use crate::formats::{Export, ExportKind, MACHO_NOTE_SECTION};
use crate::spec::Target;

/// An object with one section, which has the note and outlasts `-dead_strip`. It names no platform,
/// and so fits any.
pub(crate) fn note_object(target: &Target, note: &str) -> Vec<u8> {
    const MH_MAGIC_64: usize = 0xfeed_facf;
    const MH_OBJECT: usize = 1;
    const LC_SEGMENT_64: usize = 0x19;
    const S_ATTR_NO_DEAD_STRIP: usize = 0x1000_0000;
    const COMMAND_SIZE: usize = 72 + 80;
    const NOTE_AT: usize = 32 + COMMAND_SIZE;
    let (cpu, subtype) = match target.architecture.cpu {
        "x86_64" => (0x0100_0007, 3),
        _ => (0x0100_000c, 0),
    };
    let size = (note.len() + 1).next_multiple_of(8);
    let mut out = Encoder::little_endian();
    out.put(4, MH_MAGIC_64).put(4, cpu).put(4, subtype);
    out.put(4, MH_OBJECT).put(4, 1).put(4, COMMAND_SIZE).word(0);
    out.put(4, LC_SEGMENT_64).put(4, COMMAND_SIZE).name(16, "");
    // Its place and size in memory and in the file, its protection, and the count of sections.
    out.word(0).word(size).word(NOTE_AT).word(size);
    out.put(4, 7).put(4, 7).put(4, 1).put(4, 0);
    out.name(16, MACHO_NOTE_SECTION).name(16, "__TEXT");
    out.word(0).word(size).put(4, NOTE_AT).name(12, "");
    out.put(4, S_ATTR_NO_DEAD_STRIP)
        .name(12, "")
        .name(size, note);
    out.bytes
}

/// A link stub in the text form that Apple's linkers take.
pub(crate) fn tbd(target: &Target, install_name: &str, symbols: &[Export]) -> Vec<u8> {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let cpu = target.architecture.cpu.replace("aarch64", "arm64");
    let targets = format!("[ {cpu}-{} ]", target.platform());
    let list = |kind: ExportKind| {
        let names = symbols
            .iter()
            .filter(|symbol| symbol.is(kind))
            .map(|symbol| quoted(&symbol.name));
        format!("[ {} ]", Vec::from_iter(names).join(", "))
    };
    let lines = [
        "--- !tapi-tbd".to_owned(),
        "tbd-version: 4".to_owned(),
        format!("targets: {targets}"),
        format!("install-name: {}", quoted(install_name)),
        "current-version: 0".to_owned(),
        "compatibility-version: 0".to_owned(),
        "exports:".to_owned(),
        format!("  - targets: {targets}"),
        format!("    symbols: {}", list(ExportKind::Function)),
        format!("    weak-symbols: {}", list(ExportKind::Weak)),
        format!(
            "    thread-local-symbols: {}",
            list(ExportKind::ThreadLocal)
        ),
        "...\n".to_owned(),
    ];
    lines.join("\n").into_bytes()
}
