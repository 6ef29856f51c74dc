//! Writes static libraries.

use crate::formats::archive::MAGIC;

/// One object of an archive.
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) contents: Vec<u8>,
    /// What the index says that it defines. With none, it is taken only if the whole archive is.
    pub(crate) symbols: Vec<String>,
}

const HEADER_SIZE: usize = 60;

fn append(archive: &mut Vec<u8>, name: &str, contents: &[u8]) {
    let header = format!(
        "{name:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
        0,
        0,
        0,
        644,
        contents.len()
    );
    archive.extend_from_slice(header.as_bytes());
    archive.extend_from_slice(contents);
    archive.resize(archive.len().next_multiple_of(2), b'\n');
}

/// An archive in the System V format, which the linkers of ELF and of Windows read.
pub(crate) fn gnu(members: &[Member]) -> Vec<u8> {
    // The member `//` has the names of the others, which give theirs as a place in it.
    let names = String::from_iter(members.iter().map(|member| format!("{}/\n", member.name)));
    let mut body = Vec::new();
    append(&mut body, "//", names.as_bytes());
    let (mut places, mut strings, mut name_at) = (Vec::new(), String::new(), 0);
    for member in members {
        for symbol in &member.symbols {
            places.push(body.len());
            strings += &format!("{symbol}\0");
        }
        append(&mut body, &format!("/{name_at}"), &member.contents);
        name_at += member.name.len() + "/\n".len();
    }

    // The index has a count, the place of each symbol's member, and then the symbols' names.
    let index_size = 4 * (1 + places.len()) + strings.len();
    let body_at = MAGIC.len() + HEADER_SIZE + index_size.next_multiple_of(2);
    let mut index = (places.len() as u32).to_be_bytes().to_vec();
    for place in places {
        index.extend_from_slice(&((body_at + place) as u32).to_be_bytes());
    }
    index.extend_from_slice(strings.as_bytes());

    let mut archive = MAGIC.to_vec();
    append(&mut archive, "/", &index);
    archive.extend(body);
    archive
}

/// An archive of one object in the BSD format, with an empty index. Apple's linker ignores the
/// other format, and refuses an archive with no index.
pub(crate) fn bsd(name: &str, object: &[u8]) -> Vec<u8> {
    let mut archive = MAGIC.to_vec();
    for (name, contents) in [("__.SYMDEF SORTED", &[0; 8][..]), (name, object)] {
        // The name comes before the contents, and this length aligns those to 8 bytes.
        let name = format!("{name:\0<20}");
        append(&mut archive, "#1/20", &[name.as_bytes(), contents].concat());
    }
    archive
}
