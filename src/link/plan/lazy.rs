//! Linking an SDK that has the extra `lazy`: a [jump table](thunks) for each of its libraries, and
//! an empty archive for another crate's `-lcublas`.

use super::{Builder, Linking, staged_name};
use crate::formats::{self, read_text};
use crate::link::stage::Content;
use crate::link::thunks;
use crate::resolve::Selected;
use crate::spec::{Error, Target, sort};
use crate::system::{File, FileUse, LoadPlan};

/// `whole` is the load plan that the SDK would have if it were linked as usual.
pub(super) fn add(
    linking: &dyn Linking,
    builder: &mut Builder,
    member: &Selected,
    whole: &LoadPlan,
) -> Result<(), Error> {
    let sdk = member.sdk();
    let target = &builder.job.selection.target;
    let ending = linking.archive_ending();
    let mut tables = Vec::new();
    for (stem, library) in whole.parts_at_start(sdk) {
        tables.push((stem, functions_of(target, &library.file)?));
    }
    if let Some(part) = sdk.driver_part().filter(|part| member.has(part.extra)) {
        tables.push((part.stem, driver_functions(target, member)?));
    }
    for (stem, mut functions) in tables {
        let archive = member
            .files
            .iter()
            .find(|file| matches!(file.file_use, FileUse::Archive(_)));
        let mut content = Content::Bytes(formats::archive::MAGIC.to_vec());
        let mut also_needs = None;
        // Kernels call the runtime before `main`, so they get its archive. Naming a function of it
        // has the linker take that archive even where another `-L` offers the shared library first.
        if let (Some(archive), Some((_, compiler)), true) =
            (archive, &member.compiler, stem == sdk.main.stem)
        {
            content = Content::LinkTo(staged_name(archive.stem, ending).into());
            also_needs = Some(compiler.registers_with);
            functions.clear();
        }
        // With no archive, kernels must fail to link, and not exit before `main`.
        functions.retain(|name| !sdk.is_compilers_own(name));
        let text = thunks::table(target, sdk, stem, &functions, also_needs);
        builder
            .plan
            .files
            .push((staged_name(stem, ending), content));
        builder.plan.jump_tables.push((stem, text));
    }
    Ok(())
}

/// The C functions that a library exports.
pub(super) fn functions_of(target: &Target, library: &File) -> Result<Vec<String>, Error> {
    let is_c_name = |name: &String| {
        let is_plain = name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_plain
            && name
                .trim_start_matches("__")
                .starts_with(|c: char| c.is_ascii_alphabetic())
    };
    let mut names = Vec::new();
    for export in super::exports(target, library)? {
        if export.is_default && export.is_function() && is_c_name(&export.name) {
            names.push(export.name);
        }
    }
    Ok(each_once(names))
}

/// The driver's functions, by its library here and by the toolkit's headers, which may be newer.
pub(super) fn driver_functions(target: &Target, member: &Selected) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    for library in member.files_used_as(FileUse::Driver) {
        names.extend(functions_of(target, &library.file)?);
    }
    for header in &member.driver_headers {
        if let (Some(driver), Some(text)) = (member.sdk().driver, read_text(header)) {
            names.extend((driver.functions_in)(&text));
        }
    }
    Ok(each_once(names))
}

fn each_once(mut names: Vec<String>) -> Vec<String> {
    sort(&mut names, &Ord::cmp);
    names.dedup();
    names
}
