use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::resolve::{Choice, Duty, Member};
use crate::sdk::{self, HEADERS, Sdk};
use crate::search::disk::parent;
use crate::text::push_new;
use crate::{Problem, Version};

/// An install that fits.
///
/// ```no_run
/// let library = mlfind::find("onnxruntime>=1.17")?;
/// println!("{} is at {}", library.name(), library.path().display());
/// # Ok::<(), mlfind::Error>(())
/// ```
#[derive(Clone)]
pub struct Library {
    pub(crate) sdk: &'static Sdk,
    /// The set that it was chosen in, and its place there. None on docs.rs.
    pub(crate) place: Option<(Arc<Choice>, usize)>,
    extras: Vec<&'static str>,
    include_dirs: Vec<PathBuf>,
    plugin_dirs: Vec<PathBuf>,
    pub(crate) warnings: Vec<Problem>,
}

impl Library {
    pub(crate) fn without_files(sdk: &'static Sdk, extras: Vec<&'static str>) -> Library {
        Library {
            sdk,
            place: None,
            extras,
            include_dirs: vec![],
            plugin_dirs: vec![],
            warnings: vec![],
        }
    }

    pub(crate) fn of(choice: &Arc<Choice>, index: usize) -> Library {
        let member = &choice.members[index];
        let mut library = Library::without_files(member.sdk(), member.extras.clone());
        library.place = Some((choice.clone(), index));
        library.include_dirs = member.include_dirs.clone();
        if member.borrows_headers.is_some() {
            let lends = |other: &&Arc<Member>| {
                Some(other.sdk()) == member.sdk().toolkit && other.has(HEADERS)
            };
            match choice.members.iter().find(lends) {
                Some(toolkit) => toolkit
                    .include_dirs
                    .iter()
                    .for_each(|d| push_new(&mut library.include_dirs, d.clone())),
                None => library.extras.retain(|extra| *extra != HEADERS),
            }
        }
        for piece in member
            .pieces
            .iter()
            .filter(|piece| matches!(piece.duty, Duty::Provider | Duty::Backend))
        {
            push_new(
                &mut library.plugin_dirs,
                parent(&piece.file.found).to_owned(),
            );
        }
        let has_providers = member.sdk().extras.iter().any(|part| part.is_provider());
        if has_providers && library.plugin_dirs.is_empty() && !member.has(sdk::STATIC) {
            library
                .plugin_dirs
                .push(member.install.main.dir().to_owned());
        }
        // A companion has no `Library` that anyone asked for, so its warnings go with the first.
        let first_asked = choice
            .members
            .iter()
            .position(|member| member.goal.is_asked);
        let concerns = |at: usize| {
            at == index || !choice.members[at].goal.is_asked && first_asked == Some(index)
        };
        for (_, warning) in choice.warnings.iter().filter(|(at, _)| concerns(*at)) {
            push_new(&mut library.warnings, warning.clone());
        }
        library
    }

    pub(crate) fn member(&self) -> Option<&Member> {
        self.place
            .as_ref()
            .map(|(choice, index)| &*choice.members[*index])
    }

    /// The SDK's name, as requirements spell it.
    pub fn name(&self) -> &str {
        self.sdk.name
    }

    /// Its version, as far as its files tell.
    pub fn version(&self) -> Option<&Version> {
        self.member()?.install.version.as_ref()
    }

    /// The main library file, with every link resolved. Empty on docs.rs.
    pub fn path(&self) -> &Path {
        self.member()
            .map_or(Path::new(""), |member| &member.install.main.path)
    }

    /// The prefix that it is installed in. Empty on docs.rs.
    pub fn root(&self) -> &Path {
        self.member()
            .map_or(Path::new(""), |member| &member.install.root)
    }

    /// The kind of place that it was found in: `variable`, `root`, `environment`, `beside`, `path`,
    /// `pkg-config`, `compiler` or `system`. Empty on docs.rs.
    pub fn source(&self) -> &str {
        self.member()
            .map_or("", |member| member.install.source.name())
    }

    /// The same for people: `VIRTUAL_ENV`, `nvcc on PATH`. The wording may change.
    pub fn found_through(&self) -> &str {
        self.member().map_or("", |member| &member.install.label)
    }

    /// All the folders that its headers need to compile. Empty if it has no headers.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.include_dirs
    }

    /// The folders of Arm NN's backends, or of ONNX Runtime's providers.
    pub fn plugin_dirs(&self) -> &[PathBuf] {
        &self.plugin_dirs
    }

    /// Whether an extra that was asked for, required or optional, is there. `headers` need not be
    /// asked for.
    pub fn has(&self, extra: &str) -> bool {
        self.extras
            .iter()
            .any(|own| sdk::same_name(own, extra.trim()))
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
        let Some((choice, own)) = &self.place else {
            return Vec::new();
        };
        let companions =
            (0..choice.members.len()).filter(|at| at != own && !choice.members[*at].goal.is_asked);
        companions.map(|index| Library::of(choice, index)).collect()
    }

    /// What to ship with a program that links the libraries of the same call: each file with the
    /// name that the loader will ask for. Never the system's libraries, the driver or a stub.
    pub fn runtime_files(&self) -> Vec<(&str, &Path)> {
        let loads = self
            .place
            .iter()
            .flat_map(|(choice, _)| &choice.startup.loads);
        loads
            .filter(|load| load.is_sdks || !load.is_system)
            .map(|load| (&*load.name, &*load.file.path))
            .collect()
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
