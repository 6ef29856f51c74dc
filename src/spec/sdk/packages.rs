//! The shape of the rows that name an SDK's packages. `offers` turns them into what a fix installs.

/// A family of packages. Several tools may install from one: pip, uv and Poetry all take wheels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Manager {
    Pip,
    Conda,
    /// With the release, where the distribution is Debian itself.
    Apt {
        debian: Option<u64>,
    },
}

/// One package of an SDK.
pub(crate) struct PackageRow {
    pub(super) manager: Manager,
    /// `{major}` is the SDK's major version, and `{toolkit}` that of its toolkit.
    pub(super) name: &'static str,
    /// The extras that it is installed for, with spaces between them. `main` is the SDK itself.
    pub(super) brings: &'static str,
    /// Where it exists: words like `linux`, `aarch64` and `windows-x86_64`. Empty for anywhere.
    pub(super) platforms: &'static str,
    /// The bounds on the releases that have what it brings.
    pub(super) releases: &'static str,
    /// The first and the last major version of the toolkit that it is for.
    pub(super) toolkits: [u64; 2],
    pub(super) pin: Pin,
    /// A package that owns the same files, and must go first.
    pub(super) replaces: Option<&'static str>,
}

/// The bounds that a package is asked for with.
#[derive(Clone, Copy)]
pub(super) enum Pin {
    /// Those on the SDK.
    Release,
    /// The release that is installed, if one is, and else those on the SDK.
    Installed,
    /// The toolkit's major version.
    Toolkit,
    /// The number that the library's SONAME has in that toolkit.
    Soname,
    /// None: another package of the same command settles them.
    Any,
}

pub(super) const fn wheel(name: &'static str, brings: &'static str) -> PackageRow {
    PackageRow {
        manager: Manager::Pip,
        name,
        brings,
        platforms: "",
        releases: "",
        toolkits: [0, u64::MAX],
        pin: Pin::Release,
        replaces: None,
    }
}

/// A package of conda-forge.
pub(super) const fn conda(name: &'static str, brings: &'static str) -> PackageRow {
    PackageRow {
        manager: Manager::Conda,
        ..wheel(name, brings)
    }
}

/// A conda package whose release the main package settles.
pub(super) const fn conda_part(name: &'static str, brings: &'static str) -> PackageRow {
    conda(name, brings).pin(Pin::Any)
}

/// It completes an install that apt has made. `Sdk::apt_has` says where it can make a new one.
pub(super) const fn apt(name: &'static str, brings: &'static str) -> PackageRow {
    PackageRow {
        manager: Manager::Apt { debian: None },
        pin: Pin::Any,
        ..wheel(name, brings)
    }
}

impl PackageRow {
    pub(super) const fn on(mut self, platforms: &'static str) -> Self {
        self.platforms = platforms;
        self
    }

    pub(super) const fn releases(mut self, bounds: &'static str) -> Self {
        self.releases = bounds;
        self
    }

    pub(super) const fn up_to_toolkit(mut self, major: u64) -> Self {
        self.toolkits[1] = major;
        self
    }

    pub(super) const fn since_toolkit(mut self, major: u64) -> Self {
        self.toolkits[0] = major;
        self
    }

    pub(super) const fn pin(mut self, pin: Pin) -> Self {
        self.pin = pin;
        self
    }

    pub(super) const fn replaces(mut self, package: &'static str) -> Self {
        self.replaces = Some(package);
        self
    }
}
