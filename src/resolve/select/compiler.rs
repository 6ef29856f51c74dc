//! A toolkit's own compiler. One from `PATH` may be of any release, so only the install's counts.

use std::path::PathBuf;

use super::Selected;
use crate::formats;
use crate::spec::{KernelCompiler, Part, ProblemKind, Version, show};
use crate::system::{Reason, below};

/// Fills in the compiler that `part` stands for, or why the install has none.
pub(super) fn select(selected: &mut Selected, part: &Part, compiler: &'static KernelCompiler) {
    let install = selected.install.clone();
    let program = |prefix: &PathBuf, path: &str| {
        below(prefix, &format!("{path}{}", std::env::consts::EXE_SUFFIX))
    };
    let relative = format!("bin/{}", part.stem);
    let missing = |file: &str| Reason::MissingPart {
        extra: part.extra,
        file: file.to_owned(),
        unfit: Vec::new(),
    };
    let Some(prefix) = install
        .prefixes
        .iter()
        .rev()
        .find(|prefix| program(prefix, &relative).is_file())
    else {
        return selected.faults.push(missing(&relative));
    };
    let has_helper = install
        .prefixes
        .iter()
        .any(|prefix| program(prefix, compiler.helper).is_file());
    if below(prefix, compiler.profile).is_file() && !has_helper {
        return selected.faults.push(missing(compiler.helper));
    }

    let path = program(prefix, &relative);
    let stated = formats::text_after(&path, compiler.version_after, &|after| {
        after.starts_with(char::is_numeric)
    });
    let stated = stated.and_then(|text| Version::first_in(&text));
    if let (Some(version), Some(toolkit)) = (stated, &install.version) {
        if version.part(0) != toolkit.part(0) {
            let unfit = vec![format!("{} of {version}", show(&path))];
            return selected.faults.push(Reason::MissingPart {
                extra: part.extra,
                file: format!("{relative} of {toolkit}"),
                unfit,
            });
        }
        if toolkit.has_minor() && version.part(1) != toolkit.part(1) {
            let text = format!(
                "{} is {version}, but the runtime and its headers are {toolkit}; install both at \
                 one release",
                show(&path)
            );
            selected
                .doubts
                .push(Reason::other(ProblemKind::Conflict, text));
        }
    }
    selected.compiler = Some((path, compiler));
}
