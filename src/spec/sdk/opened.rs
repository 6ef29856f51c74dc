//! The shape of what an SDK's libraries open with `dlopen`. No header of a binary says so: the names
//! are only among its strings.

use super::Sdk;
use crate::spec::target::Target;
use crate::spec::version::Version;

/// One library, or one kind of library, that another opens.
pub(crate) struct Opened {
    /// The stem of the library that opens it. Empty for the SDK's main library.
    pub(crate) by: &'static str,
    /// The SDK that it comes with.
    pub(crate) sdk: &'static Sdk,
    /// Its stem, or what `lookup` says.
    pub(crate) stem: &'static str,
    pub(crate) lookup: Lookup,
    /// The first number in its name, where the opener's release and its toolkit don't settle that.
    pub(crate) number: Option<u64>,
    /// How much it matters, for this release of the opener's SDK.
    pub(crate) demand: fn(&Version, &Target) -> Demand,
}

/// How the opener finds it. All but the first two are the SDK's plugins: files of the same install.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lookup {
    /// By name, through the loader's search.
    ByName,
    /// In the opener's own folder, whatever numbers it has. `stem` is a pattern.
    Beside,
    /// By name, with the main library's major number. These majors are known to have it.
    SubLibrary(&'static [u64]),
    /// Every library whose stem starts with `stem` is a sub-library too, whether or not the table
    /// knows it. No call works without the ones listed here, and they open the rest.
    Family(&'static [&'static str]),
    /// In the main library's folder, for any provider that imports this symbol.
    Bridge(&'static str),
    /// `stem` is a pattern below a library folder that the program points the SDK at. `{major}` is
    /// filled in. The SDK does without a backend that can't load.
    Backends,
    /// Among the providers. Most programs use it, or most that ask for this extra, so it is shipped
    /// if it is there.
    Usual(Option<&'static str>),
}

/// What comes of an opened library that is missing, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Demand {
    /// Every program fails, so the install is refused.
    Always,
    /// Some programs fail, so there is a warning.
    Sometimes,
    /// Nothing that is worth a word. If it is there, it is shipped.
    IfPresent,
}

impl Opened {
    pub(super) const fn always(by: &'static str, sdk: &'static Sdk, stem: &'static str) -> Opened {
        Opened {
            by,
            sdk,
            stem,
            lookup: Lookup::ByName,
            number: None,
            demand: |_, _| Demand::Always,
        }
    }

    pub(super) const fn sometimes(
        by: &'static str,
        sdk: &'static Sdk,
        stem: &'static str,
    ) -> Opened {
        Opened {
            demand: |_, _| Demand::Sometimes,
            ..Opened::always(by, sdk, stem)
        }
    }

    pub(super) const fn if_present(
        by: &'static str,
        sdk: &'static Sdk,
        stem: &'static str,
    ) -> Opened {
        Opened {
            demand: |_, _| Demand::IfPresent,
            ..Opened::always(by, sdk, stem)
        }
    }

    /// A plugin of the main library of `sdk`.
    pub(super) const fn plugin(sdk: &'static Sdk, stem: &'static str, lookup: Lookup) -> Opened {
        Opened {
            lookup,
            ..Opened::if_present("", sdk, stem)
        }
    }
}

impl Sdk {
    /// What its libraries open through the loader's search.
    pub(crate) fn opened_by_name(&self) -> impl Iterator<Item = &'static Opened> + use<> {
        self.opens.iter().filter(|row| row.lookup == Lookup::ByName)
    }

    /// The stems of the plugins that a library may name as its own.
    pub(crate) fn plugin_stems(&self) -> impl Iterator<Item = &'static str> + use<> {
        let is_named =
            |row: &&Opened| matches!(row.lookup, Lookup::SubLibrary(_) | Lookup::Bridge(_));
        self.opens.iter().filter(is_named).map(|row| row.stem)
    }
}

impl Demand {
    /// Its name in a recipe.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Demand::Always => "always",
            Demand::Sometimes => "sometimes",
            Demand::IfPresent => "if-present",
        }
    }

    pub(crate) fn named(name: &str) -> Demand {
        [Demand::Always, Demand::Sometimes]
            .into_iter()
            .find(|demand| demand.name() == name)
            .unwrap_or(Demand::IfPresent)
    }

    pub(super) fn sometimes_if(condition: bool) -> Demand {
        if condition {
            Demand::Sometimes
        } else {
            Demand::IfPresent
        }
    }
}
