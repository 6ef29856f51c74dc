//! The include folders that a member's headers need, and whether they are complete.

use std::path::PathBuf;

use super::Member;
use super::reason::Reason;
use crate::inspect::header;
use crate::sdk::{HEADERS, Part};
use crate::search::disk::{self, below, parent};
use crate::text::push_new;

pub(super) fn fit(member: &mut Member, parts: &[&Part]) {
    let install = member.install.clone();
    let (sdk, required) = (install.sdk, member.goal.requirement.requires(HEADERS));
    if let Some(fault) = &install.header_fault {
        // Where nothing is compiled against them, stale headers are simply not reported.
        return member
            .faults
            .extend((required || member.goal.compiles).then(|| fault.clone()));
    }
    let holding = |header: &str| {
        install
            .include_dirs
            .iter()
            .find(|dir| below(dir, header).is_file())
    };
    let own = install.version_header.as_ref().and_then(|header| {
        let is_its_folder = |dir: &&PathBuf| match sdk.headers.with_version[0].contains('/') {
            true => parent(parent(header)) == *dir,
            false => parent(header) == *dir,
        };
        install.include_dirs.iter().find(is_its_folder)
    });
    let main = sdk.main.header.unwrap_or_default();
    let Some(own) = own.or_else(|| holding(main)) else {
        return member.faults.extend(match &install.named_includes {
            Some((variable, _)) if required || member.goal.compiles => Some(Reason::NoHeaderAt {
                variable: variable.clone(),
                header: main,
            }),
            _ => required.then(|| Reason::MissingHeader {
                header: main.to_owned(),
                wanted_by: None,
            }),
        });
    };

    let (mut dirs, mut missing) = (vec![own], Vec::new());
    // Debian's cuDNN keeps the header with the version apart from the main one, or has only that.
    dirs.extend(holding(main));
    for header in parts.iter().filter_map(|part| part.header) {
        match holding(header) {
            Some(dir) => dirs.push(dir),
            None => missing.push(Reason::MissingHeader {
                header: header.to_owned(),
                wanted_by: None,
            }),
        }
    }
    for (first, second) in sdk.headers.needs {
        let includes =
            || holding(first).is_some_and(|dir| header::includes(&below(dir, first), second));
        match holding(second) {
            Some(dir) => dirs.push(dir),
            None if member.borrows_headers.is_some() || !includes() => {}
            None if sdk.toolkit.is_some() => member.borrows_headers = Some((first, second)),
            None => missing.push(Reason::MissingHeader {
                header: second.to_string(),
                wanted_by: Some(first.to_string()),
            }),
        }
    }
    for along in sdk.headers.along {
        dirs.extend(
            install
                .include_dirs
                .iter()
                .find(|dir| disk::strip(dir, along).is_some())
                .or_else(|| holding(along)),
        );
    }
    // Whoever lists several folders means them all.
    let named = install.named_includes.iter().flat_map(|(_, paths)| paths);
    dirs.extend(named.filter(|path| {
        path.is_absolute() && path.is_dir() && !own.starts_with(path) && !path.starts_with(own)
    }));

    // Most headers share a folder, and resolving one asks the file system.
    dirs.dedup();
    for dir in dirs {
        push_new(
            &mut member.include_dirs,
            disk::real(dir).unwrap_or_else(|_| dir.clone()),
        );
    }
    if missing.is_empty() {
        member.extras.push(HEADERS);
    } else if required {
        member.faults.extend(missing);
    }
}
