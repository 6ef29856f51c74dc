//! What stands between a refused install and success, as things to install or to do.

use std::path::PathBuf;
use std::sync::Arc;

use super::remedy::{self, Subject};
use crate::resolve::{Install, Refusal, Request, Selected};
use crate::spec::{
    HEADERS, Kind, STATIC, Sdk, SdkLibraryName, ToolkitMajor, Version, VersionReq, add_new,
    file_name, push_new, show,
};
use crate::system::{BuiltFor, Chain, Machine, Reason};

/// An SDK that must be installed, or added to.
pub(super) struct Lack {
    pub(super) sdk: &'static Sdk,
    /// The version of the install that only lacks `extras`. `None` if a whole install is wanted.
    pub(super) present: Option<Version>,
    pub(super) extras: Vec<&'static str>,
    /// The headers that were looked for and not found.
    pub(super) headers: Vec<&'static str>,
    pub(super) bounds: VersionReq,
}

/// What would make one refused install fit.
pub(super) struct Repair<'a> {
    /// The install with those that it was judged beside.
    set: &'a [Arc<Selected>],
    pub(super) install: &'a Install,
    pub(super) lacks: Vec<Lack>,
    /// The toolkit that its libraries were built for, if they show it.
    pub(super) toolkit: Option<ToolkitMajor>,
    /// Whether it needs a library that is missing and belongs to no SDK.
    pub(super) lacks_others: bool,
    /// Things to do that no package of an SDK would.
    pub(super) advice: Vec<String>,
}

impl Lack {
    /// A whole install for a request.
    pub(super) fn of(request: &Request) -> Lack {
        let wanted = &request.requirement;
        Lack::whole(wanted.sdk, wanted.extras(), wanted.bounds.clone())
    }

    /// Its bounds, narrowed to the releases that run on the GPU of `--gpu`.
    pub(super) fn bounds_on(&self, machine: &Machine) -> VersionReq {
        let for_gpu = machine
            .settings
            .gpu
            .map(|gpu| self.sdk.releases_for_gpu(gpu, &self.extras));
        self.bounds.narrowed(&for_gpu.unwrap_or_default())
    }

    /// Asks for the extra that has this library, if it takes one.
    fn add_part(&mut self, name: &SdkLibraryName) {
        if let Some(part) = name.part.filter(|part| !part.extra.is_empty()) {
            push_new(&mut self.extras, part.extra);
        }
    }

    pub(super) fn whole(sdk: &'static Sdk, extras: Vec<&'static str>, bounds: VersionReq) -> Lack {
        Lack {
            sdk,
            present: None,
            headers: Vec::new(),
            extras,
            bounds,
        }
    }
}

impl<'a> Repair<'a> {
    /// `None` if the install itself is wrong, so that only another one will do.
    pub(super) fn of(refusal: &'a Refusal) -> Option<Repair<'a>> {
        Repair::of_reasons(refusal.install.as_deref()?, &refusal.set, &refusal.reasons)
    }

    /// What would cure these faults or warnings of an install in `set`.
    pub(super) fn of_reasons(
        install: &'a Install,
        set: &'a [Arc<Selected>],
        reasons: &[Reason],
    ) -> Option<Repair<'a>> {
        let mut repair = Repair {
            set,
            install,
            lacks: Vec::new(),
            toolkit: None,
            lacks_others: false,
            advice: Vec::new(),
        };
        for reason in reasons {
            repair.cure(reason)?;
        }
        let toolkits = set.iter().filter(|member| member.sdk().is_toolkit());
        let wanted = install.sdk.toolkit_with(&install.sdk.extra_names());
        let in_set = toolkits
            .filter_map(|member| member.install.toolkit)
            .find(|found| Some(found.toolkit) == wanted);
        repair.toolkit = repair.toolkit.or(in_set).or(install.toolkit);
        Some(repair)
    }

    /// The install of another SDK that is there, and only lacks some parts.
    pub(super) fn incomplete_companion(&self) -> Option<&'a Install> {
        let mut incomplete = self.lacks.iter().filter(|lack| lack.present.is_some());
        let lack = incomplete.find(|lack| lack.sdk != self.install.sdk)?;
        self.install_of(lack.sdk)
    }

    /// Asks for a new install in place of each incomplete one of another SDK, with every part that
    /// the set uses. An SDK's libraries all come from one install, so a part that went elsewhere
    /// would not count.
    pub(super) fn replace_companions(&mut self) {
        let mut needed = Vec::new();
        for member in self.set {
            for file in &member.files {
                needed.extend(file.file.needed_of_sdks());
            }
        }
        for lack in self
            .lacks
            .iter_mut()
            .filter(|lack| lack.sdk != self.install.sdk)
        {
            let Some(version) = lack.present.take() else {
                continue;
            };
            lack.bounds = lack.bounds.and(&VersionReq::major(version.part(0)));
            for member in self.set.iter().filter(|member| member.sdk() == lack.sdk) {
                let requirement = &member.request.requirement;
                lack.bounds = lack.bounds.and(&requirement.bounds);
                add_new(&mut lack.extras, requirement.extras());
            }
            for name in &needed {
                if name.sdk == lack.sdk {
                    lack.add_part(name);
                }
            }
        }
    }

    /// Adds the cure for one reason. `None` if it has none.
    fn cure(&mut self, reason: &Reason) -> Option<()> {
        let installed = self.install.sdk;
        match reason {
            Reason::MissingPart { extra, .. } if !extra.is_empty() => {
                self.add_extra(installed, extra)
            }
            Reason::MissingHeader { sdk, header, .. } => {
                self.add_extra(sdk, HEADERS);
                self.lack(sdk).headers.push(header);
                // One part's header may include another's.
                if let Some(part) = sdk
                    .extras
                    .iter()
                    .find(|part| part.header == Some(header) && !part.archives.is_empty())
                {
                    self.add_extra(sdk, part.extra);
                }
            }
            Reason::MissingOpened {
                chain, sdk, stem, ..
            } => self.add_opened(chain, sdk, stem),
            Reason::MixesReleases { other, release, .. } => {
                if let Some(release) = release {
                    self.lack(installed).bounds = VersionReq::at_least(release.release());
                }
                self.advice.push(format!(
                    "remove the {} that {} belongs to",
                    installed.title,
                    show(other)
                ));
            }
            Reason::Gpu { sdk, .. } if *sdk != installed && !sdk.is_toolkit() => {
                let major = self.install_of(sdk)?.major()?;
                self.lack(sdk).bounds = VersionReq::major(major);
            }
            Reason::MissingSymbols { suspects, .. } => self.upgrade(suspects)?,
            Reason::MissingSdkLibrary { chain, sdk, .. } if *sdk != installed => {
                self.add_library(chain.last())?
            }
            Reason::Toolkit { candidate, other }
                if candidate.sdk != installed && !installed.is_toolkit() =>
            {
                self.replace(candidate, other)?
            }
            _ => {
                self.lacks_others |= matches!(reason, Reason::MissingLibrary { .. });
                self.advice
                    .push(remedy::of(Subject::Install(self.install), reason)?);
            }
        }
        Some(())
    }

    fn install_of(&self, sdk: &'static Sdk) -> Option<&'a Install> {
        let member = self.set.iter().find(|member| member.sdk() == sdk)?;
        Some(&member.install)
    }

    fn lack(&mut self, sdk: &'static Sdk) -> &mut Lack {
        let known = self.lacks.iter().position(|lack| lack.sdk == sdk);
        let index = known.unwrap_or_else(|| {
            self.lacks
                .push(Lack::whole(sdk, Vec::new(), VersionReq::default()));
            self.lacks.len() - 1
        });
        &mut self.lacks[index]
    }

    /// Asks for an extra of the set's install of `sdk`, or for a new install that has it.
    fn add_extra(&mut self, sdk: &'static Sdk, extra: &'static str) {
        let install = self.install_of(sdk);
        let lack = self.lack(sdk);
        push_new(&mut lack.extras, extra);
        if let Some(install) = install {
            lack.present = install.version.clone();
            if install.main.binary.kind != Kind::Shared {
                push_new(&mut lack.extras, STATIC);
            }
        }
    }

    /// Asks for the package of a library that is opened by name: its own, or else the opener's
    /// again.
    fn add_opened(&mut self, chain: &Chain, sdk: &'static Sdk, stem: &str) {
        let opener = SdkLibraryName::of(&chain.0[0]).and_then(|name| name.part);
        match sdk.parts().find(|part| part.stem == stem).or(opener) {
            Some(part) if !part.extra.is_empty() => self.add_extra(sdk, part.extra),
            _ if sdk.plugin_stems().any(|plugin| plugin == stem) => {
                let release = self
                    .install_of(sdk)
                    .and_then(|install| install.version.as_ref());
                self.lack(sdk).bounds = release
                    .map(|version| VersionReq::series(version.release()))
                    .unwrap_or_default();
            }
            _ if stem == sdk.main.stem => {
                let mut rows = self
                    .install
                    .sdk
                    .opened_by_name()
                    .filter(|row| row.sdk == sdk && row.stem == stem);
                self.lack(sdk).bounds = rows
                    .find_map(|row| row.number)
                    .map(VersionReq::major)
                    .unwrap_or_default();
            }
            _ => self
                .advice
                .push(format!("put {} beside {}", chain.last(), chain.0[0])),
        }
    }

    /// Asks for a newer release of each of these libraries. `None` if none is known to be too old.
    fn upgrade(&mut self, libraries: &[PathBuf]) -> Option<()> {
        libraries.first()?;
        for library in libraries {
            let file = file_name(library);
            let Some(name) = SdkLibraryName::of(&file) else {
                self.advice
                    .push(format!("upgrade the package that has {}", show(library)));
                continue;
            };
            self.add_library(&file)?;
            if !name.is_main() {
                continue;
            }
            let install = self.install_of(name.sdk);
            if let Some(version) = install.and_then(|install| install.version.as_ref()) {
                let mut next = version.release().to_vec();
                *next.last_mut()? += 1;
                let lack = self.lack(name.sdk);
                lack.bounds = lack.bounds.narrowed(&VersionReq::at_least(&next));
            }
        }
        Some(())
    }

    /// Asks for the library of another SDK that has this file name.
    fn add_library(&mut self, file: &str) -> Option<()> {
        let name = SdkLibraryName::of(file)?;
        self.toolkit = self.toolkit.or(name.toolkit());
        let can_be_added_to = |install: &&Install| {
            name.part.is_some() && !name.is_main() && !install.is_foreign(name.part, name.number)
        };
        let present = self.install_of(name.sdk).filter(can_be_added_to);
        let major = name.major();
        let lack = self.lack(name.sdk);
        match present {
            Some(install) => lack.present = install.version.clone(),
            None => {
                lack.bounds = lack
                    .bounds
                    .and(&major.map(VersionReq::major).unwrap_or_default())
            }
        }
        lack.add_part(&name);
        Some(())
    }

    /// Asks for the same release as `wrong`, but built for the toolkit of `other`.
    fn replace(&mut self, wrong: &BuiltFor, other: &BuiltFor) -> Option<()> {
        // One that agrees with the set's own toolkit stays. It is `other` that clashes with that.
        let toolkit = self.install_of(wrong.toolkit.toolkit);
        if !wrong.sdk.is_toolkit()
            && toolkit.is_some_and(|install| install.toolkit == Some(wrong.toolkit))
        {
            return Some(());
        }
        let major = self.install_of(wrong.sdk)?.major();
        self.toolkit = Some(other.toolkit);
        self.lack(wrong.sdk).bounds = match major {
            Some(major) if !wrong.sdk.is_toolkit() => VersionReq::major(major),
            _ => VersionReq::default(),
        };
        Some(())
    }
}
