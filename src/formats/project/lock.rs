//! `mlfind.lock`: for some requirements and a target, the files that meet them, each by its hash.
//! `docs/lock.md` describes the format.

use std::fmt;
use std::path::{Path, PathBuf};

use super::Toml;
use crate::formats::read_text;
use crate::spec::{
    LAZY, Lazy, Requirement, Sdk, Version, base_name, one_line, show, without_credentials,
};

pub(crate) const NAME: &str = "mlfind.lock";
const VERSION: u64 = 1;

#[derive(Clone)]
pub(crate) struct Lock {
    pub(crate) path: PathBuf,
    pub(crate) sets: Vec<LockedSet>,
}

/// The files for one target that were locked together.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct LockedSet {
    /// What was asked for.
    pub(crate) requirements: Vec<String>,
    pub(crate) target: String,
    pub(crate) gpu: Option<String>,
    /// Each SDK in it, with every extra that it has, and its version.
    pub(crate) provides: Vec<(Requirement, Option<Version>)>,
    pub(crate) files: Vec<LockedFile>,
}

/// A wheel, or a vendor's archive.
#[derive(Clone, PartialEq)]
pub(crate) struct LockedFile {
    pub(crate) url: String,
    /// In lower-case hex. While a set is being locked, this and the size may be unknown.
    pub(crate) sha256: Option<String>,
    pub(crate) size: Option<u64>,
}

impl Lock {
    pub(crate) fn read(path: &Path) -> Result<Lock, String> {
        let read = || {
            let text = read_text(path).ok_or("it is not a file that can be read")?;
            if text
                .lines()
                .any(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>"))
            {
                return Err("it has the markers of a merge conflict; keep one side, and run `mlfind lock` for the other's requirements".to_owned());
            }
            Toml::parse_whole(&text, |lock| match lock.get("version").number() {
                Some(VERSION) => lock
                    .get("set")
                    .items()
                    .into_iter()
                    .map(LockedSet::read)
                    .collect(),
                Some(later @ 2..) => Err(format!(
                    "it has version {later}, and this mlfind reads {VERSION}; upgrade mlfind"
                )),
                _ => Err(format!("it lacks `version = {VERSION}`")),
            })
        };
        let sets =
            read().map_err(|why| format!("{} can't be used: {}", show(path), one_line(&why)))?;
        Ok(Lock {
            path: path.to_owned(),
            sets,
        })
    }

    /// The sets for a target that have `sdk`, the smallest first.
    pub(crate) fn sets_with(&self, sdk: &Sdk, target: &str) -> Vec<&LockedSet> {
        let mut sets = Vec::new();
        for set in &self.sets {
            if set.target == target && set.provided(sdk).is_some() {
                sets.insert(
                    sets.partition_point(|other: &&LockedSet| other.size() <= set.size()),
                    set,
                );
            }
        }
        sets
    }
}

impl LockedSet {
    fn read(set: Toml) -> Result<LockedSet, String> {
        let mut provides = Vec::new();
        for text in set.get("provides").texts() {
            let (name, version) = text.split_once(' ').unwrap_or((text, ""));
            // A later mlfind may know more SDKs.
            provides.extend(name.parse().ok().map(|name| (name, version.parse().ok())));
        }
        Ok(LockedSet {
            requirements: set
                .get("requirements")
                .texts()
                .into_iter()
                .map(str::to_owned)
                .collect(),
            target: set
                .get("target")
                .text()
                .ok_or("a set has no `target`")?
                .to_owned(),
            gpu: set.get("gpu").text().map(str::to_owned),
            provides,
            files: set
                .get("file")
                .items()
                .into_iter()
                .map(LockedFile::read)
                .collect::<Result<_, _>>()?,
        })
    }

    pub(crate) fn provided(&self, sdk: &Sdk) -> Option<&(Requirement, Option<Version>)> {
        self.provides
            .iter()
            .find(|(provided, _)| provided.sdk == sdk)
    }

    pub(crate) fn meets(&self, wanted: &Requirement) -> bool {
        self.provided(wanted.sdk)
            .is_some_and(|(provided, version)| {
                // A set that was locked for a lazy provider has none of what that needs.
                let lacks_toolkit = wanted.sdk.lazy == Lazy::Providers
                    && provided.requires(LAZY)
                    && !wanted.requires(LAZY);
                let has = |extra: &&'static str| {
                    *extra == LAZY
                        || provided.requires(extra)
                            && !(lacks_toolkit && wanted.sdk.part(extra).is_some())
                };
                wanted.is_met_by(version.as_ref()) && wanted.extras().iter().all(has)
            })
    }

    /// Of its downloads, in bytes.
    pub(crate) fn size(&self) -> u64 {
        self.files
            .iter()
            .filter_map(|file| file.size)
            .fold(0, u64::saturating_add)
    }

    /// The name of its folder in the store, which only its files' hashes decide.
    pub(crate) fn folder(&self) -> String {
        let starts = self
            .files
            .iter()
            .filter_map(|file| u64::from_str_radix(file.sha256.as_ref()?.get(..16)?, 16).ok());
        format!("{:016x}", starts.fold(0, u64::wrapping_add))
    }

    /// Such as `cuda[nvrtc] 12.9`.
    pub(crate) fn descriptions(&self) -> Vec<String> {
        let describe = |(provided, version): &(Requirement, Option<Version>)| match version {
            Some(version) => format!("{provided} {version}"),
            None => provided.to_string(),
        };
        self.provides.iter().map(describe).collect()
    }
}

impl LockedFile {
    fn read(file: Toml) -> Result<LockedFile, String> {
        let is_hash =
            |text: &&str| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let url = file.get("url").text().ok_or("a file has no `url`")?;
        let lacks = |what: &str| format!("{} has no {what}", without_credentials(url));
        Ok(LockedFile {
            sha256: Some(
                file.get("sha256")
                    .text()
                    .filter(is_hash)
                    .ok_or_else(|| lacks("`sha256` of 64 hex digits"))?
                    .to_ascii_lowercase(),
            ),
            size: Some(file.get("size").number().ok_or_else(|| lacks("`size`"))?),
            ..LockedFile::at(url)?
        })
    }

    /// A file of which only the address is known.
    pub(crate) fn at(url: &str) -> Result<LockedFile, String> {
        let file = LockedFile {
            url: url.to_owned(),
            sha256: None,
            size: None,
        };
        let shown = one_line(&without_credentials(url));
        if !url.starts_with("http://") && !url.starts_with("https://")
            || url.contains(|c: char| !c.is_ascii_graphic() || "\"\\".contains(c))
        {
            Err(format!(
                "`{shown}` is no HTTP or HTTPS address; write a space as %20"
            ))
        } else if url != shown {
            Err(format!(
                "the address of {shown} has a user, a password or a query; curl takes credentials from ~/.netrc"
            ))
        } else if ![".whl", ".zip", ".tar.gz", ".tgz"]
            .iter()
            .any(|ending| url.ends_with(ending))
        {
            Err(format!("{shown} is no .tar.gz, .tgz, .zip or wheel"))
        } else {
            Ok(file)
        }
    }

    /// As a mirror folder has it.
    pub(crate) fn name(&self) -> String {
        base_name(&self.url).replace("%2B", "+").replace("%20", " ")
    }

    pub(crate) fn is_wheel(&self) -> bool {
        self.url.ends_with(".whl")
    }
}

/// Every text in it is printable ASCII, which Rust and TOML quote alike.
#[cfg(feature = "cli")]
impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "version = {VERSION} # Written by `mlfind lock`. Commit this file."
        )?;
        for set in &self.sets {
            writeln!(
                f,
                "\n[[set]]\nrequirements = {:?}\ntarget = {:?}",
                set.requirements, set.target
            )?;
            if let Some(gpu) = &set.gpu {
                writeln!(f, "gpu = {gpu:?}")?;
            }
            writeln!(f, "provides = {:?}", set.descriptions())?;
            for LockedFile { url, sha256, size } in &set.files {
                let (sha256, size) = (
                    sha256.as_deref().unwrap_or_default(),
                    size.unwrap_or_default(),
                );
                writeln!(
                    f,
                    "\n[[set.file]]\nurl = {url:?}\nsha256 = {sha256:?}\nsize = {size}"
                )?;
            }
        }
        Ok(())
    }
}
