//! What to do about a reason that no package of an SDK cures. A build and `--program` both ask here.

use super::shell;
use crate::resolve::Install;
use crate::spec::{LAZY, Lazy, STATIC, file_name, quote, show};
use crate::system::{Reason, parent};

/// What a reason is about.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    /// An install that was refused, which another may replace.
    Install(&'a Install),
    /// A program that is built already, for this triple.
    #[cfg(feature = "cli")]
    Program(&'a str),
}

#[cfg(feature = "cli")]
pub(crate) const REBUILD: &str = "rebuild the program";

/// `None` if only another install will do.
pub(super) fn of(subject: Subject, reason: &Reason) -> Option<String> {
    Some(match reason {
        Reason::ExecutableStack(file) => {
            format!("patchelf --clear-execstack {}", quote(&show(file)))
        }
        Reason::OutOfReach { chain, file } => {
            format!("remove every {} but {}", chain.last(), show(file))
        }
        Reason::NotLazy { user, lazy } => match user.lazy {
            Lazy::Never(_) => format!("ask for {} without `{LAZY}`", lazy.name),
            _ => format!("ask for {}[{LAZY}] too", user.name),
        },
        Reason::MissingRuntime { fix, .. } => fix.to_string(),
        Reason::OldRuntime { file, fix, .. } => {
            format!("{fix}; and remove {} unless it is the system's", show(file))
        }
        Reason::RepeatedRunPath { file, entry } => format!(
            "install_name_tool -delete_rpath {} {1} && codesign -f -s - {1}",
            quote(entry),
            quote(&show(file))
        ),
        Reason::NotSearched { file, .. } => shell::prepend("LD_LIBRARY_PATH", parent(file)),
        Reason::CrateSetting {
            variable, value, ..
        } => shell::set(variable, value.as_ref()),
        Reason::Namesakes([file, _]) => format!(
            "build both libraries on one {}, or link it into one of them statically",
            file_name(file)
        ),
        Reason::BadRunDir(dir) => format!("move or rename {}", show(dir)),
        _ => match subject {
            Subject::Install(install) => for_install(install, reason)?,
            #[cfg(feature = "cli")]
            Subject::Program(triple) => for_program(triple, reason),
        },
    })
}

#[cfg(feature = "cli")]
fn for_program(triple: &str, reason: &Reason) -> String {
    match reason {
        Reason::Unreadable(file, _) => format!("install or copy {} again", show(file)),
        Reason::MissingVersion { .. }
        | Reason::NewerThanToolchain { .. }
        | Reason::MissingSymbols { .. } => {
            format!("{REBUILD} on this machine, or upgrade the library that is too old")
        }
        Reason::NewerThanTarget { wanted, limit, .. } => format!(
            "raise the target's glibc to {wanted}, or build with `cargo zigbuild --target {triple}.{limit}`"
        ),
        Reason::VersionOfNoDependency { chain, .. } => format!(
            "replace {}: a tool has renamed its dependency, and not the version need",
            chain.last()
        ),
        Reason::Gpu { gpu, .. } => {
            format!("build the program on libraries that have code for {gpu}")
        }
        _ => format!("put back the files that it was built with, or {REBUILD}"),
    }
}

fn for_install(install: &Install, reason: &Reason) -> Option<String> {
    let sdk = install.sdk;
    Some(match reason {
        Reason::NoHeaderAt { variable, header } => {
            format!("set {variable} to the folder that has {header}, or unset it")
        }
        Reason::HeaderVersion { library, .. } => format!(
            "set {} to the headers of {} {library}",
            sdk.variable("INCLUDE"),
            sdk.title
        ),
        Reason::MissingLibrary { chain, .. } => {
            format!(
                "install the package that has {}, or put that file in {}",
                chain.last(),
                show(install.main.dir())
            )
        }
        Reason::NoImportLibrary { import, .. } => format!(
            "set {} to an install of {} that has {import}, as its maker's archive does; or build \
             for a windows-gnu target; or open it with mlfind::load",
            sdk.variable("ROOT"),
            sdk.title
        ),
        Reason::StaticProgram(sdk) => format!(
            "ask for {}[{STATIC}], or set RUSTFLAGS=-Ctarget-feature=-crt-static",
            sdk.name
        ),
        Reason::NewerThanToolchain { .. } => String::from(
            "set PKG_CONFIG_SYSROOT_DIR to a sysroot: a copy of the device's files, with its own \
             libraries",
        ),
        Reason::NewerThanTarget { wanted, limit, .. } => format!(
            "raise the target's glibc to {wanted}, or set {} to a build of {} for glibc {limit}",
            sdk.variable("ROOT"),
            sdk.title
        ),
        Reason::AlreadyLoaded(file) => format!(
            "load {} before whatever loads {}",
            install.describe(),
            show(file)
        ),
        Reason::SharedCrt(_) => format!(
            "build without -Ctarget-feature=+crt-static, or use an archive of {} that was compiled with /MT",
            sdk.title
        ),
        _ => return None,
    })
}
