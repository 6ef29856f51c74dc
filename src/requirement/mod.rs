//! Versions, bounds, markers and the requirements made of them. No I/O.

mod clause;
mod marker;
mod releases;
mod specifier;
mod version;

use std::fmt;
use std::str::FromStr;

pub use specifier::VersionReq;
pub use version::Version;

use crate::Error;
use crate::sdk::{self, Sdk};
use crate::text::one_line;
use marker::Marker;

const MAX_LENGTH: usize = 2048;

fn check_length(text: &str) -> Result<(), Error> {
    if text.len() <= MAX_LENGTH {
        return Ok(());
    }
    let start: String = text.chars().take(40).collect();
    Err(Error::invalid(format!(
        "`{}…` is longer than the limit of {MAX_LENGTH} bytes",
        one_line(&start)
    )))
}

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
    pub(crate) extras: Vec<Extra>,
    pub(crate) bounds: VersionReq,
    marker: Option<Marker>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Extra {
    pub(crate) name: &'static str,
    pub(crate) optional: bool,
}

impl Requirement {
    /// The SDK's name, in its canonical spelling.
    pub fn name(&self) -> &str {
        self.sdk.name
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
            both.add(extra.name, extra.optional);
        }
        both.marker = match (self.marker.clone(), other.marker.clone()) {
            (Some(left), Some(right)) if left != right => {
                Some(Marker::And(Box::new(left), Box::new(right)))
            }
            (left, right) => left.or(right),
        };
        Ok(both)
    }

    pub(crate) fn any(sdk: &'static Sdk) -> Self {
        Requirement {
            sdk,
            extras: Vec::new(),
            bounds: VersionReq::default(),
            marker: None,
        }
    }

    /// Adds an extra. Required outranks optional.
    pub(crate) fn add(&mut self, name: &'static str, optional: bool) {
        match self.extras.iter_mut().find(|extra| extra.name == name) {
            Some(extra) => extra.optional &= optional,
            None => self.extras.push(Extra { name, optional }),
        }
    }

    pub(crate) fn requires(&self, name: &'static str) -> bool {
        self.extras.contains(&Extra {
            name,
            optional: false,
        })
    }

    /// This requirement without its marker, or `None` if the marker is false.
    pub(crate) fn settled(&self, value_of: &dyn Fn(&str) -> String) -> Option<Requirement> {
        let holds = self
            .marker
            .as_ref()
            .is_none_or(|marker| marker.holds(value_of));
        holds.then(|| Requirement {
            marker: None,
            ..self.clone()
        })
    }

    fn parse(text: &str) -> Result<Self, String> {
        let (text, marker) = match text.split_once(';') {
            Some((text, marker)) => (text, Some(Marker::parse(marker)?)),
            None => (text, None),
        };
        let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '-' || c == '_');
        let name = &text[..text.len() - rest.len()];
        let sdk = sdk::named(name).ok_or_else(|| {
            let names: Vec<&str> = sdk::ALL.iter().map(|sdk| sdk.name).collect();
            let what = if name.is_empty() {
                "it does not start with a name".to_owned()
            } else {
                format!("`{name}` is unknown")
            };
            format!("{what}; the SDKs are {}", names.join(", "))
        })?;
        let mut requirement = Requirement {
            marker,
            ..Requirement::any(sdk)
        };

        let mut rest = rest.trim();
        if let Some(bracketed) = rest.strip_prefix('[') {
            let (extras, after) = bracketed.split_once(']').ok_or("the `[` has no `]`")?;
            for extra in extras
                .split(',')
                .map(str::trim)
                .filter(|extra| !extra.is_empty())
            {
                let name = extra.strip_suffix('?').unwrap_or(extra).trim_end();
                let known = sdk
                    .extra_names()
                    .into_iter()
                    .find(|known| sdk::same_name(known, name))
                    .ok_or_else(|| {
                        format!(
                            "{} has no extra `{}`; it has {}",
                            sdk.name,
                            one_line(name),
                            sdk.extra_names().join(", ")
                        )
                    })?;
                requirement.add(known, extra.ends_with('?'));
            }
            rest = after.trim_start();
        }
        let bounds = rest
            .strip_prefix('(')
            .and_then(|inner| inner.strip_suffix(')'))
            .unwrap_or(rest);
        requirement.bounds = bounds.parse().map_err(|error: Error| error.to_string())?;
        releases::translate(sdk, &mut requirement.bounds).map_err(|error| error.to_string())?;
        Ok(requirement)
    }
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
        for (index, extra) in self.extras.iter().enumerate() {
            text += &format!(
                "{}{}{}",
                if index == 0 { '[' } else { ',' },
                extra.name,
                if extra.optional { "?" } else { "" }
            );
        }
        if !self.extras.is_empty() {
            text.push(']');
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
