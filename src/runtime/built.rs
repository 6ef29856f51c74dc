//! The record of what a build script linked.
//!
//! It is one line of fields with tabs between them: the target, and then for each SDK its role
//! (`linked` or `companion`), its version or `-`, and its requirement, with spaces between those.
//! A build script and its program may have different releases of mlfind, so fields are only added.

use crate::{Requirement, Version};

/// What a crate's build script linked; see [`built!`](crate::built).
#[derive(Clone, Debug)]
pub struct Built {
    target: String,
    pub(super) libraries: Vec<Linked>,
    pub(super) same_minor: bool,
    /// The fields that this release can't read.
    pub(super) unread: Vec<String>,
}

/// One SDK in a [`Built`].
#[derive(Clone, Debug)]
pub struct Linked {
    pub(super) requirement: Requirement,
    version: Option<Version>,
    /// Another SDK loads it when it needs it.
    pub(super) is_companion: bool,
}

/// The record of what this crate's build script linked, as a [`Built`].
///
/// ```ignore
/// for warning in mlfind::built!().verify()? {
///     eprintln!("warning: {warning}");
/// }
/// ```
///
/// It does not compile in a crate whose build script calls neither `link` nor `inherit`.
#[macro_export]
macro_rules! built {
    () => {
        $crate::Built::__from_record(::core::env!(
            "MLFIND_BUILT",
            "mlfind::built!() has no record to read: add mlfind to [build-dependencies], and call \
             mlfind::link(\"<sdk>\") in this crate's build.rs, or mlfind::inherit() if a dependency does the linking"
        ))
    };
}

#[cfg(feature = "link")]
pub(crate) fn record(
    triple: &str,
    choice: Option<&crate::resolve::Choice>,
    inherited: &[String],
) -> String {
    let mut fields = vec![triple.to_owned()];
    for member in choice.iter().flat_map(|choice| &choice.members) {
        let role = if member.goal.is_asked {
            "linked"
        } else {
            "companion"
        };
        let version = member
            .install
            .version
            .as_ref()
            .map_or_else(|| "-".to_owned(), Version::to_string);
        fields.push(crate::text::one_line(&format!(
            "{role} {version} {}",
            member.goal.requirement
        )));
    }
    for field in inherited
        .iter()
        .flat_map(|record| record.split('\t').skip(1))
    {
        crate::text::push_new(&mut fields, field.to_owned());
    }
    fields.join("\t")
}

impl Built {
    #[doc(hidden)]
    pub fn __from_record(record: &str) -> Built {
        let mut fields = record.split('\t');
        let target = fields.next().unwrap_or_default().to_owned();
        let mut built = Built {
            target,
            libraries: Vec::new(),
            same_minor: false,
            unread: Vec::new(),
        };
        let read = |field: &str| {
            let [role, version, requirement] = *field.splitn(3, ' ').collect::<Vec<_>>() else {
                return None;
            };
            Some(Linked {
                requirement: requirement.parse().ok()?,
                version: version.parse().ok(),
                is_companion: role != "linked",
            })
        };
        for field in fields {
            match read(field) {
                Some(linked) => built.libraries.push(linked),
                None => built.unread.push(field.to_owned()),
            }
        }
        built
    }

    /// The triple that it was built for.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The SDKs that were linked, and those that they need.
    pub fn libraries(&self) -> &[Linked] {
        &self.libraries
    }

    /// Makes [`verify`](Built::verify) refuse any other minor version, newer too, as Arm NN's own
    /// Python bindings do.
    #[must_use]
    pub fn same_minor(mut self) -> Self {
        self.same_minor = true;
        self
    }
}

impl Linked {
    /// The SDK's name.
    pub fn name(&self) -> &str {
        self.requirement.name()
    }

    /// All that the build script asked of it.
    pub fn requirement(&self) -> &Requirement {
        &self.requirement
    }

    /// The version that it was built against.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }
}
