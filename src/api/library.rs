//! An install that was chosen.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::resolve::{Selected, Selection};
use crate::spec::{Problem, Requirement, Sdk, Version, sdk};

/// An install that fits.
///
/// ```no_run
/// let library = mlfind::find("onnxruntime>=1.17")?;
/// println!("{} is at {}", library.name(), library.path().display());
/// # Ok::<(), mlfind::Error>(())
/// ```
#[derive(Clone)]
pub struct Library {
    pub(super) sdk: &'static Sdk,
    /// `None` where nothing was looked for, as on docs.rs.
    pub(super) place: Option<Place>,
    extras: Vec<&'static str>,
    include_dirs: Vec<PathBuf>,
    plugin_dirs: Vec<PathBuf>,
    warnings: Vec<Problem>,
}

/// The selection that a library was chosen in, and its index there.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) selection: Arc<Selection>,
    pub(super) index: usize,
}

impl Library {
    /// A library that has all that `requirement` asks for, and no files.
    pub(super) fn without_files(requirement: &Requirement) -> Library {
        Library {
            sdk: requirement.sdk,
            place: None,
            extras: requirement.all_extras(),
            include_dirs: Vec::new(),
            plugin_dirs: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub(super) fn of(selection: &Arc<Selection>, index: usize) -> Library {
        Library {
            sdk: selection.members[index].sdk(),
            place: Some(Place {
                selection: selection.clone(),
                index,
            }),
            extras: selection.extras(index),
            include_dirs: selection.include_dirs(index),
            plugin_dirs: selection.plugin_dirs(index),
            warnings: selection.problems(index),
        }
    }

    /// The member of `selection` for the SDK of `requirement`, or else a library with no files.
    pub(super) fn for_requirement(
        selection: &Arc<Selection>,
        requirement: &Requirement,
    ) -> Library {
        match selection.position(requirement.sdk) {
            Some(index) => Library::of(selection, index),
            None => Library::without_files(requirement),
        }
    }

    pub(crate) fn selection(&self) -> Option<&Selection> {
        Some(&self.place.as_ref()?.selection)
    }

    pub(super) fn selected(&self) -> Option<&Selected> {
        let place = self.place.as_ref()?;
        Some(&place.selection.members[place.index])
    }

    /// The SDK's name, as requirements spell it.
    pub fn name(&self) -> &str {
        self.sdk.name
    }

    /// Its version, as far as its files tell.
    pub fn version(&self) -> Option<&Version> {
        self.selected()?.install.version.as_ref()
    }

    /// The main library file, with every link resolved. Empty on docs.rs, and if `MLFIND_DEFER` has
    /// let the build go on without one.
    pub fn path(&self) -> &Path {
        self.selected()
            .map_or(Path::new(""), |member| &member.install.main.path)
    }

    /// The prefix that it is installed in. Empty on docs.rs.
    pub fn root(&self) -> &Path {
        self.selected()
            .map_or(Path::new(""), |member| &member.install.root)
    }

    /// The kind of place that it was found in: `variable`, `root`, `process`, `environment`,
    /// `beside`, `program`, `path`, `pkg-config`, `compiler` or `system`. Empty on docs.rs.
    pub fn source(&self) -> &str {
        self.selected()
            .map_or("", |member| member.install.source.name())
    }

    /// The same for people: `VIRTUAL_ENV`, `nvcc on PATH`. The wording may change.
    pub fn found_through(&self) -> &str {
        self.selected().map_or("", |member| &member.install.label)
    }

    /// All the folders that its headers need to compile. Empty if it has no headers.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.include_dirs
    }

    /// The folders of Arm NN's backends, ONNX Runtime's providers or OpenVINO's plugins.
    pub fn plugin_dirs(&self) -> &[PathBuf] {
        &self.plugin_dirs
    }

    /// Whether an extra that was asked for, required or optional, is there. `headers` need not be
    /// asked for.
    pub fn has(&self, extra: &str) -> bool {
        self.extras
            .iter()
            .any(|present| sdk::same_name(present, extra.trim()))
    }

    /// Every extra that [`has`](Library::has) is true of.
    pub fn extras(&self) -> &[&str] {
        &self.extras
    }

    /// What is doubtful about it, but no reason to refuse it.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The SDKs that nobody asked for, but that the libraries of the same call need: CUDA and cuDNN
    /// for `onnxruntime[cuda]`.
    pub fn companions(&self) -> Vec<Library> {
        let Some(Place {
            selection,
            index: this,
        }) = &self.place
        else {
            return Vec::new();
        };
        let is_companion =
            |index: &usize| index != this && !selection.members[*index].request.is_direct();
        let companions = (0..selection.members.len()).filter(is_companion);
        companions
            .map(|index| Library::of(selection, index))
            .collect()
    }

    /// What to ship with a program that links the libraries of the same call: each file with the
    /// name that the loader will ask for. Never the system's libraries, the driver or a stub.
    ///
    /// A file may come with several names. Make the later ones links, or it will be loaded twice.
    pub fn runtime_files(&self) -> Vec<(&str, &Path)> {
        let mut files = Vec::new();
        if let Some(selection) = self.selection() {
            for library in selection.load_plan.shipped() {
                files.extend(library.named_files());
            }
        }
        files
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Library")
            .field("name", &self.name())
            .field("version", &self.version())
            .field("path", &self.path())
            .field("extras", &self.extras)
            .field("include_dirs", &self.include_dirs)
            .field("warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}
