//! The shape of an SDK's libraries: those that are linked, and those that it opens while it runs.

use super::Sdk;
use crate::spec::target::Target;
use crate::spec::version::Version;

/// The main library, one that is always linked with it, or the one that an extra stands for.
pub(crate) struct Part {
    /// The extra that asks for it. Empty for a library that is always linked.
    pub(crate) extra: &'static str,
    /// The file's name less `lib`, numbers and ending.
    pub(crate) stem: &'static str,
    /// How a program comes to use it.
    pub(crate) role: Role,
    /// The toolkit that this part is built on, where the rest of its SDK is built on none.
    pub(crate) built_on: Option<&'static Sdk>,
    /// If it compiles kernels to PTX: its title, and the stems of the libraries whose names have its
    /// version, the most exact first.
    pub(crate) compiler: Option<(&'static str, &'static [&'static str])>,
    /// A C function that every release of it exports.
    pub(crate) entry_point: Option<&'static str>,
    /// The header that declares it.
    pub(crate) header: Option<&'static str>,
    /// As `Headers::needs`, for what only this part's header leads to.
    pub(crate) header_needs: &'static [(&'static str, &'static str)],
    /// Other extras that it is of no use without.
    pub(crate) implies: &'static [&'static str],
    /// For a toolkit's library: each major version of the toolkit, with the number in the SONAME.
    pub(crate) numbers: &'static [(u64, u64)],
    /// What static linking takes, in link order. The first is the library itself.
    pub(crate) archives: &'static [Archive],
}

/// How a program comes to use a part.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// The program links it.
    Linked,
    /// The main library opens it, from its own folder. Only a main library that was built for it
    /// exports `built_with`.
    Provider { built_with: Option<&'static str> },
    /// One of the SDK's `Lookup::Backends`, whose file has the stem in its name; or a part of the
    /// main library, which then exports `built_in`.
    Backend { built_in: &'static str },
    /// A program in the install's `bin` folder.
    Compiler(&'static KernelCompiler),
    /// It belongs to the machine that runs the program; a stub will do for linking.
    Driver,
}

/// A toolkit's compiler for the code that runs on its device.
pub(crate) struct KernelCompiler {
    /// The variable that tells the `cc` crate which one to run.
    pub(crate) variable: &'static str,
    /// A file in its prefix that has it look for `helper` in the same prefix.
    pub(crate) profile: &'static str,
    /// A program that it runs, and that comes in a package of its own.
    pub(crate) helper: &'static str,
    /// The text in the program that its version comes after.
    pub(crate) version_after: &'static str,
    /// The arguments with which a host compiler fails to preprocess if this one would reject it.
    pub(crate) host_check: &'static [&'static str],
    /// The function of the runtime that its kernels call before `main`.
    pub(crate) registers_with: &'static str,
    /// How the names of the runtime's functions start that only its output calls.
    pub(crate) private_prefix: &'static str,
    /// From this release of the toolkit on, it needs this flag with MSVC.
    pub(crate) msvc_flag: ([u64; 2], &'static str),
    /// The variable whose flags it adds to every call.
    pub(crate) more_flags: &'static str,
    /// For `--check`: the name of a source file, and a kernel to put in it.
    pub(crate) smoke_test: (&'static str, &'static str),
    /// Makes a build use it.
    #[cfg(feature = "link")]
    pub(crate) configure: fn(&mut cc::Build),
}

/// A static library.
pub(crate) struct Archive {
    /// The names that it has had, newest first.
    pub(crate) stems: &'static [&'static str],
    /// From this major version on it must be there. Before that, or with none, it is linked if it
    /// is.
    pub(crate) required_since: Option<u64>,
    /// Which of its objects a program takes.
    pub(crate) objects: Objects,
}

/// Which objects of an archive the linker takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Objects {
    /// Those that something refers to.
    Used,
    /// Every one, since some only register themselves from a constructor.
    All,
}

impl Part {
    /// What a table leaves unsaid.
    pub(super) const PLAIN: Part = Part {
        extra: "",
        stem: "",
        role: Role::Linked,
        built_on: None,
        compiler: None,
        entry_point: None,
        header: None,
        header_needs: &[],
        implies: &[],
        numbers: &[],
        archives: &[],
    };

    pub(crate) fn is_provider(&self) -> bool {
        matches!(self.role, Role::Provider { .. })
    }

    /// The number in its SONAME, in this major version of its toolkit.
    pub(crate) fn number_in(&self, toolkit_major: u64) -> Option<u64> {
        let row = self
            .numbers
            .iter()
            .find(|(major, _)| *major == toolkit_major);
        row.map(|(_, number)| *number)
    }

    /// Whether a library with this number in its name is known to belong to another major version
    /// of the toolkit.
    pub(crate) fn is_foreign(&self, number: u64, toolkit_major: u64) -> bool {
        let is_known = self.numbers.iter().any(|(_, known)| *known == number);
        is_known
            && self
                .number_in(toolkit_major)
                .is_some_and(|expected| expected != number)
    }
}

impl KernelCompiler {
    /// The flag that it needs for this target, in this release.
    pub(crate) fn flag_for(
        &self,
        target: &Target,
        version: Option<&Version>,
    ) -> Option<&'static str> {
        let (since, flag) = self.msvc_flag;
        (target.env == "msvc" && version >= Some(&Version::of(&since))).then_some(flag)
    }
}

impl Archive {
    pub(super) const fn required(stems: &'static [&'static str]) -> Self {
        Archive::since(0, stems)
    }

    pub(super) const fn since(major: u64, stems: &'static [&'static str]) -> Self {
        Archive {
            stems,
            required_since: Some(major),
            objects: Objects::Used,
        }
    }

    pub(super) const fn optional(stems: &'static [&'static str]) -> Self {
        Archive {
            stems,
            required_since: None,
            objects: Objects::Used,
        }
    }

    /// Whole, if it is there.
    pub(super) const fn optional_whole(stems: &'static [&'static str]) -> Self {
        Archive {
            objects: Objects::All,
            ..Archive::optional(stems)
        }
    }

    pub(super) const fn whole(stems: &'static [&'static str]) -> Self {
        Archive {
            objects: Objects::All,
            ..Archive::required(stems)
        }
    }
}
