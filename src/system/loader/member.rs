//! What the model of the loader is told of an SDK: its files, and what they are for.

use std::path::{Path, PathBuf};

use super::LoadTime;
use crate::spec::{Objects, Sdk, SdkLibraryName, ToolkitMajor, Version};
use crate::system::machine::{File, Location, Machine};

/// One install of an SDK, as a program uses it.
pub(crate) trait Member {
    fn sdk(&self) -> &'static Sdk;
    fn version(&self) -> Option<&Version>;
    /// The toolkit that it is, or was built for.
    fn toolkit(&self) -> Option<ToolkitMajor>;
    fn root(&self) -> &Path;
    fn main(&self) -> &File;
    /// Where its other libraries may be.
    fn lib_dirs(&self) -> &[PathBuf];
    fn files(&self) -> &[SdkFile];
    /// Its file that answers to the name that another library asks for.
    fn provide(&self, machine: &Machine, name: &SdkLibraryName) -> Option<File>;
    /// When its main library is loaded. `None` if only another SDK needs it.
    fn load_time(&self) -> Option<LoadTime>;
    /// Whether what its providers need of other SDKs is left to the machine that runs the program.
    fn has_lazy_providers(&self) -> bool;
    /// Whether the program is linked against the driver.
    fn links_driver(&self) -> bool;
}

/// One of an SDK's own libraries.
pub(crate) struct SdkFile {
    /// Its stem in the SDK's table. Empty for a backend, which may have any name.
    pub(crate) stem: &'static str,
    pub(crate) file_use: FileUse,
    pub(crate) file: File,
    /// The path that it is loaded by.
    pub(crate) location: Location,
    /// A DLL's import library.
    pub(crate) import: Option<File>,
}

/// Why the SDK needs a file: linked, or opened later as a plugin.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileUse {
    /// A shared library that the program links.
    Linked,
    /// Linked, but the machine that runs the program brings its own.
    Driver,
    /// A static library that the program links.
    Archive(Objects),
    /// Opened by path, and the program can't do without it: a provider or backend that was asked
    /// for.
    RequiredPlugin,
    /// Opened by name.
    SubLibrary,
    /// Opened by path if the program asks for it, and done without if it can't load.
    OptionalPlugin,
}
