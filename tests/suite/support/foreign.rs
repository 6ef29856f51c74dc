//! Libraries for other systems, written byte by byte so that no cross compiler is needed.

use super::Tree;

pub(crate) const X64: u16 = 0x8664;
pub(crate) const APPLE_ARM64: u32 = 0x0100_000c;
pub(crate) const APPLE_X64: u32 = 0x0100_0007;

fn words(values: &[u32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

fn put(bytes: &mut [u8], at: usize, part: &[u8]) {
    bytes[at..at + part.len()].copy_from_slice(part);
}

/// Makes a 64-bit ELF library claim a CPU: 183 is AArch64, 62 is x86-64, 243 is RISC-V.
pub(crate) fn set_cpu(tree: &Tree, path: &str, cpu: u8) {
    let mut bytes = std::fs::read(tree.at(path)).unwrap();
    bytes[18] = cpu;
    tree.file(path, bytes);
}

/// One section, whose addresses are its offsets, with the imports and a version resource.
pub(crate) fn dll(machine: u16, version: [u32; 4], imports: &[&str]) -> Vec<u8> {
    let mut bytes = vec![0; 0x800];
    put(&mut bytes, 0, b"MZ");
    put(
        &mut bytes,
        0x3c,
        &words(&[
            0x40,
            0x4550,
            u32::from(machine) | 1 << 16,
            0,
            0,
            0,
            240 | 0x2022 << 16,
            0x20b,
        ]),
    );
    put(
        &mut bytes,
        0x58 + 112 + 8,
        &words(&[0x200, 0x100, 0x600, 0x100]),
    );
    put(
        &mut bytes,
        0x58 + 240 + 8,
        &words(&[0x600, 0x200, 0x600, 0x200]),
    );
    for (index, name) in imports.iter().enumerate() {
        put(
            &mut bytes,
            0x200 + 20 * index + 12,
            &words(&[0x300 + 64 * index as u32]),
        );
        put(&mut bytes, 0x300 + 64 * index, name.as_bytes());
    }
    for (level, (id, next)) in [(16, 0x8000_0018), (1, 0x8000_0030), (0, 0x48)]
        .into_iter()
        .enumerate()
    {
        put(
            &mut bytes,
            0x600 + 24 * level,
            &words(&[0, 0, 0, 1 << 16, id, next]),
        );
    }
    put(&mut bytes, 0x648, &words(&[0x700, 0x80]));
    put(
        &mut bytes,
        0x728,
        &words(&[
            0xfeef_04bd,
            0,
            version[0] << 16 | version[1],
            version[2] << 16 | version[3],
        ]),
    );
    bytes
}

pub(crate) fn import_library(dll: &str) -> Vec<u8> {
    let names = format!("function\0{dll}\0");
    let member = [
        words(&[0xffff_0000, u32::from(X64) << 16, 0, names.len() as u32, 0]),
        names.into_bytes(),
    ]
    .concat();
    [
        format!("!<arch>\n{:48}{:<10}`\n", "member/", member.len()).into_bytes(),
        member,
    ]
    .concat()
}

/// With empty symbol tables.
pub(crate) fn dylib(cpu: u32, install_name: &str, version: [u32; 3], needs: &[&str]) -> Vec<u8> {
    let named = |kind, name: &str| {
        let current = version[0] << 16 | version[1] << 8 | version[2];
        let mut command = [
            words(&[kind, 152, 24, 0, current, 0]),
            name.as_bytes().to_vec(),
        ]
        .concat();
        command.resize(152, 0);
        command
    };
    let mut commands = vec![
        named(0xd, install_name),
        words(&[2, 24, 0, 0, 0, 0]),
        [words(&[0xb, 80]), vec![0; 72]].concat(),
    ];
    commands.extend(needs.iter().map(|name| named(0xc, name)));
    let size = commands.concat().len() as u32;
    [
        words(&[0xfeed_facf, cpu, 0, 6, commands.len() as u32, size, 0, 0]),
        commands.concat(),
    ]
    .concat()
}

pub(crate) fn fat(slices: &[(u32, Vec<u8>)]) -> Vec<u8> {
    let mut head = vec![0xcafe_babe, slices.len() as u32];
    let mut offset = 8 + 20 * slices.len() as u32;
    for (cpu, slice) in slices {
        head.extend([*cpu, 0, offset, slice.len() as u32, 0]);
        offset += slice.len() as u32;
    }
    head.iter()
        .flat_map(|word| word.to_be_bytes())
        .chain(slices.iter().flat_map(|(_, slice)| slice.clone()))
        .collect()
}

/// Has a DLL of [`dll`] load `name` at its first call.
pub(crate) fn delaying(mut dll: Vec<u8>, name: &str) -> Vec<u8> {
    put(&mut dll, 0x58 + 108, &words(&[16]));
    put(&mut dll, 0x58 + 112 + 13 * 8, &words(&[0x500, 64]));
    put(&mut dll, 0x500, &words(&[1, 0x580]));
    put(&mut dll, 0x580, name.as_bytes());
    dll
}
