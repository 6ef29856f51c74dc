//! What a user asks of an SDK, as text and as a value. No I/O.

mod marker;
mod spelling;

use std::fmt;
use std::str::FromStr;

use super::error::Error;
use super::sdk::{self, LAZY, Lazy, Role, STATIC, Sdk};
use super::target::Target;
use super::text::one_line;
use super::version::{Version, VersionReq, check_length};
use marker::Marker;

/// What is asked of one SDK, written as for pip: `name[extra,optional-extra?] bounds ; marker`.
///
/// ```
/// use mlfind::Requirement;
///
/// let first: Requirement = "onnxruntime[cuda] >= 1.17".parse()?;
/// let both = first.merge(&"ONNXRuntime<2".parse()?)?;
/// assert_eq!(both.to_string(), "onnxruntime[cuda]>=1.17,<2");
///
/// // Arm NN's release 20.08 calls itself 22.0.0.
/// assert!("armnn==20.08".parse::<Requirement>()?.matches(&"22.0.0".parse()?));
/// # Ok::<(), mlfind::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Requirement {
    pub(crate) sdk: &'static Sdk,
    extras: Vec<Extra>,
    pub(crate) bounds: VersionReq,
    marker: Option<Marker>,
}

/// An extra that a requirement names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Extra {
    name: &'static str,
    need: Need,
}

/// Whether an extra was written plainly, or with `?`. The stronger need sorts last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Optional,
    Required,
}

impl Requirement {
    /// The SDK's name, in its canonical spelling.
    pub fn name(&self) -> &str {
        self.sdk.name
    }

    /// The bounds on its version.
    pub fn version_req(&self) -> &VersionReq {
        &self.bounds
    }

    /// The extras that must be there, in their canonical spelling.
    pub fn extras(&self) -> Vec<&'static str> {
        self.extras_with(Need::Required)
    }

    /// The extras that were written with `?`, without that mark.
    pub fn optional_extras(&self) -> Vec<&'static str> {
        self.extras_with(Need::Optional)
    }

    /// Whether an install of this version meets the bounds.
    pub fn matches(&self, version: &Version) -> bool {
        self.bounds.matches(version)
    }

    /// One requirement that asks for all that these two do, where both markers hold.
    ///
    /// It is an error, quoting both, if they name different SDKs or no version could meet them.
    pub fn merge(&self, other: &Requirement) -> Result<Requirement, Error> {
        if self.sdk != other.sdk {
            return Err(Error::invalid(format!(
                "`{self}` and `{other}` name different SDKs"
            )));
        }
        let mut both = self.clone();
        both.bounds = self.bounds.and(&other.bounds);
        if !both.bounds.can_be_met() {
            return Err(Error::incompatible(format!(
                "no version meets both `{self}` and `{other}`"
            )));
        }
        for extra in &other.extras {
            both.add(extra.name, extra.need);
        }
        both.marker = match (self.marker.clone(), other.marker.clone()) {
            (Some(left), Some(right)) if left != right => {
                Some(Marker::And(Box::new(left), Box::new(right)))
            }
            (left, right) => left.or(right),
        };
        Ok(both)
    }

    /// Any version of the SDK, with no extra.
    pub(crate) fn any(sdk: &'static Sdk) -> Self {
        Requirement {
            sdk,
            extras: Vec::new(),
            bounds: VersionReq::default(),
            marker: None,
        }
    }

    /// Only its required extras, in the order of the SDK's table, however it was spelled.
    pub(crate) fn only_extras(&self) -> Requirement {
        let mut plain = Requirement::any(self.sdk);
        for extra in self.sdk.extra_names() {
            if self.requires(extra) {
                plain.add(extra, Need::Required);
            }
        }
        plain
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.extras.retain(|extra| extra.name != name);
    }

    /// Both the required and the optional extras.
    pub(crate) fn all_extras(&self) -> Vec<&'static str> {
        self.extras.iter().map(|extra| extra.name).collect()
    }

    fn extras_with(&self, need: Need) -> Vec<&'static str> {
        let extras = self.extras.iter().filter(|extra| extra.need == need);
        extras.map(|extra| extra.name).collect()
    }

    /// Whether an install is known to meet the bounds, given what its files tell of its version.
    pub(crate) fn is_met_by(&self, version: Option<&Version>) -> bool {
        self.bounds.is_met_by(version, self.sdk.versions.parts)
    }

    /// Adds an extra. Required outranks optional.
    pub(crate) fn add(&mut self, name: &'static str, need: Need) {
        match self.extras.iter_mut().find(|extra| extra.name == name) {
            Some(extra) => extra.need = extra.need.max(need),
            None => self.extras.push(Extra { name, need }),
        }
    }

    pub(crate) fn requires(&self, name: &'static str) -> bool {
        self.extras.contains(&Extra {
            name,
            need: Need::Required,
        })
    }

    /// This requirement without its marker, or `None` if the marker is false for `target`.
    pub(crate) fn for_target(&self, target: &Target) -> Option<Requirement> {
        match &self.marker {
            Some(marker) if !marker.holds(&|key| target.marker(key)) => None,
            _ => Some(Requirement {
                marker: None,
                ..self.clone()
            }),
        }
    }

    /// Turns `lazy?` into `lazy` where that can be had, and fails where `lazy` can't.
    pub(crate) fn settle_lazy(&mut self, target: &Target) -> Result<(), Error> {
        let extras = self.all_extras();
        if !extras.contains(&LAZY) {
            return Ok(());
        }
        let mut providers = self
            .sdk
            .extras
            .iter()
            .filter(|part| part.built_on.is_some());
        let obstacle = match self.sdk.lazy {
            _ if self.requires(STATIC) => {
                "a static library is a part of the program; leave out `static` or `lazy`".to_owned()
            }
            _ if !target.has_jump_table() => format!(
                "it is for x86-64 and aarch64, on Linux and Windows, and the target is {}; write `lazy?` to do without it there",
                target.triple
            ),
            Lazy::Providers if !providers.any(|part| extras.contains(&part.extra)) => {
                "it leaves out only what a GPU provider needs; ask for a provider too".to_owned()
            }
            _ => {
                self.add(LAZY, Need::Required);
                return Ok(());
            }
        };
        if self.requires(LAZY) {
            return Err(Error::invalid(format!(
                "`{self}` can't be {LAZY}: {obstacle}"
            )));
        }
        Ok(())
    }

    /// Whether the program calls the SDK through a jump table, and so starts without it.
    pub(crate) fn has_jump_table(&self) -> bool {
        self.sdk.lazy == Lazy::Thunks && self.requires(LAZY)
    }

    /// The same, with each other part of the SDK welcome.
    pub(crate) fn with_any_part(mut self) -> Requirement {
        for part in self.sdk.extras {
            self.add(part.extra, Need::Optional);
        }
        self
    }

    /// Whether code of the SDK ends up in the program: its archives, or the runtime of lazy kernels.
    pub(crate) fn is_linked_in(&self) -> bool {
        let mut parts = self
            .extras()
            .into_iter()
            .filter_map(|extra| self.sdk.part(extra));
        self.requires(STATIC)
            || self.has_jump_table() && parts.any(|part| matches!(part.role, Role::Compiler(_)))
    }

    /// What is likely mistyped in its marker.
    pub(crate) fn misspelling(&self) -> Option<String> {
        Some(format!(
            "in `{self}`, {}",
            self.marker.as_ref()?.misspelling()?
        ))
    }

    fn parse(text: &str) -> Result<Self, String> {
        if text.contains("--hash") || text.ends_with('\\') {
            return Err("`--hash` and continued lines are pip's; leave them out".to_owned());
        }
        let (text, marker) = match text.split_once(';') {
            Some((text, marker)) => (text, Some(Marker::parse(marker)?)),
            None => (text, None),
        };
        let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '-' || c == '_');
        let name = &text[..text.len() - rest.len()];
        let sdk = sdk::named(name).ok_or_else(|| spelling::why_unknown(name))?;
        let mut requirement = Requirement {
            marker,
            ..Requirement::any(sdk)
        };

        let mut rest = rest.trim();
        if let Some(bracketed) = rest.strip_prefix('[') {
            let (extras, after) = bracketed.split_once(']').ok_or("the `[` has no `]`")?;
            for extra in extras.split(',').map(str::trim) {
                if !extra.is_empty() {
                    requirement.add_as_written(extra)?;
                }
            }
            rest = after.trim_start();
        }
        let bounds = rest
            .strip_prefix('(')
            .and_then(|inner| inner.strip_suffix(')'))
            .unwrap_or(rest);
        requirement.bounds = bounds.parse().map_err(|error: Error| error.to_string())?;
        let translated = requirement.bounds.translate_dates(sdk.versions.releases);
        translated.map_err(|bound| why_no_release(sdk, &bound))?;
        Ok(requirement)
    }

    fn add_as_written(&mut self, extra: &str) -> Result<(), String> {
        let (name, need) = match extra.strip_suffix('?') {
            Some(name) => (name.trim_end(), Need::Optional),
            None => (extra, Need::Required),
        };
        if let (Lazy::Never(why), true) = (self.sdk.lazy, sdk::same_name(name, LAZY)) {
            return Err(format!("{} can't be {LAZY}: {why}", self.sdk.title));
        }
        let names = self.sdk.extra_names();
        let Some(known) = names.iter().find(|known| sdk::same_name(known, name)) else {
            return Err(format!(
                "{} has no extra `{}`; it has {}",
                self.sdk.name,
                one_line(name),
                names.join(", ")
            ));
        };
        self.add(known, need);
        Ok(())
    }
}

fn why_no_release(sdk: &Sdk, bound: &str) -> String {
    let newest = sdk.versions.releases.last();
    let ([year, month], major) =
        newest.map_or(([0; 2], 0), |release| (release.date, release.first[0]));
    format!(
        "`{bound}` names no {} release that mlfind knows (the newest is {year}.{month:02}); bound \
         the version in its header instead, as in `{}>={major}`",
        sdk.title, sdk.name,
    )
}

impl FromStr for Requirement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        check_length(text)?;
        let text = text.trim();
        Requirement::parse(text).map_err(|why| {
            Error::invalid(format!("invalid requirement `{}`: {why}", one_line(text)))
        })
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.sdk.name.to_owned();
        let spell = |extra: &Extra| match extra.need {
            Need::Required => extra.name.to_owned(),
            Need::Optional => format!("{}?", extra.name),
        };
        let extras: Vec<String> = self.extras.iter().map(spell).collect();
        if !extras.is_empty() {
            text += &format!("[{}]", extras.join(","));
        }
        text += &self.bounds.to_string();
        if let Some(marker) = &self.marker {
            text += &format!("; {}", marker.text());
        }
        f.pad(&text)
    }
}

impl fmt::Debug for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Who wants an SDK.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// A requirement names it.
    Direct,
    /// Another SDK needs it. Users know it as a companion.
    Dependency,
}
