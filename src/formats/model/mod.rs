//! What a model file is, and what it asks of an SDK. Only headers are read, by seeking.

mod flatbuffers;
mod flaw;
mod onnx;
mod openvino;
mod plan;
mod safetensors;
mod zip;

use std::path::{Path, PathBuf};

use super::FileError;
use super::reader::Reader;
use crate::spec::sdk::models::{
    BEYOND_ONNX_LEVELS, KnownFault, ModelTrait, ONNX_LEVELS, OnnxLevel,
};
use crate::spec::{Error, Requirement, Sdk, Version, VersionReq, models, show};
use flaw::{Flaw, LFS_POINTER};

/// How a file of `torch.save` started before it was a zip.
const OLD_PICKLE: &[u8] = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

/// A whole model.
#[derive(Clone)]
pub(crate) struct ModelFile {
    path: PathBuf,
    pub(crate) format: &'static str,
    /// The other files that have its weights.
    pub(crate) data_files: Vec<PathBuf>,
    pub(crate) requirement: Option<Requirement>,
    needs: Needs,
    /// The oldest release that reads it.
    floor: VersionReq,
    /// The releases that fail on it.
    known_faults: Vec<&'static KnownFault>,
}

/// What is found on the way through a model.
#[derive(Default)]
struct Found {
    data_files: Vec<PathBuf>,
    traits: Vec<ModelTrait>,
}

/// What a model says of the SDK that is to run it.
#[derive(Clone)]
enum Needs {
    Nothing,
    /// Nothing, and whether the file is whole was not checked either.
    NotChecked,
    AnyRelease(&'static Sdk),
    Onnx(OnnxLevel),
    /// The version that built a plan.
    Builder(Version),
    /// A plan whose header has no version.
    OldPlan,
    /// The number of a TorchScript file's format.
    TorchScript(u64),
}

type Parsed<T> = Result<T, Flaw>;

impl ModelFile {
    pub(crate) fn open(path: &Path) -> Result<ModelFile, Error> {
        let mut found = Found::default();
        let (format, needs) = identify(path, &mut found).map_err(|flaw| flaw.explain(path))?;
        let (sdk, floor): (_, Option<&[u64]>) = match &needs {
            Needs::Nothing | Needs::NotChecked => (None, None),
            Needs::AnyRelease(sdk) => (Some(*sdk), None),
            Needs::Onnx(level) => match ONNX_LEVELS
                .iter()
                .position(|(_, limit)| limit.covers(*level))
            {
                // Releases before the table may load it too.
                Some(0) => (Some(models::RUNS_ONNX), None),
                Some(row) => (Some(models::RUNS_ONNX), Some(&ONNX_LEVELS[row].0)),
                None => (Some(models::RUNS_ONNX), Some(&BEYOND_ONNX_LEVELS)),
            },
            Needs::Builder(version) => (Some(models::RUNS_PLANS), Some(version.release())),
            Needs::OldPlan => (Some(models::RUNS_PLANS), None),
            Needs::TorchScript(format) => {
                let row = models::TORCHSCRIPT_FORMATS
                    .iter()
                    .rfind(|(first, _)| first <= format);
                (
                    Some(models::RUNS_TORCHSCRIPT),
                    row.map(|(_, release)| &release[..]),
                )
            }
        };
        let floor = floor.map(VersionReq::at_least).unwrap_or_default();
        let is_hit = |fault: &&KnownFault| {
            found.traits.contains(&fault.fails_on) && floor.matches(&Version::of(&fault.release))
        };
        let known_faults: Vec<_> = models::KNOWN_FAULTS.iter().filter(is_hit).collect();
        let mut requirement = sdk.map(Requirement::any);
        if let Some(requirement) = &mut requirement {
            requirement.bounds = floor.clone();
            for fault in &known_faults {
                requirement.bounds = requirement
                    .bounds
                    .and(&format!("!={}", Version::of(&fault.release)).parse()?);
            }
        }
        Ok(ModelFile {
            path: path.to_owned(),
            format,
            data_files: found.data_files,
            requirement,
            needs,
            floor,
            known_faults,
        })
    }

    pub(crate) fn sdk(&self) -> Option<&'static Sdk> {
        Some(self.requirement.as_ref()?.sdk)
    }

    /// Another SDK that can run it, with the extra that this takes.
    pub(crate) fn other_reader(&self) -> Option<(&'static Sdk, &'static str)> {
        (self.format == "onnx").then_some(models::ALSO_READS_ONNX)
    }

    /// Whether a file that was cut off would have been noticed.
    pub(crate) fn is_checked(&self) -> bool {
        !matches!(self.needs, Needs::NotChecked)
    }

    /// Whether no release is known that loads it.
    pub(crate) fn is_beyond_table(&self) -> bool {
        let Needs::Onnx(level) = self.needs else {
            return false;
        };
        ONNX_LEVELS.iter().all(|(_, limit)| !limit.covers(level))
    }

    /// What in the model bounds the release, if anything does.
    pub(crate) fn why_bound(&self) -> Option<String> {
        let faults = self
            .known_faults
            .iter()
            .map(|fault| format!("{fault}; {} is such a model", show(&self.path)));
        let mut all = Vec::from_iter(self.why_floor());
        all.extend(faults);
        (!all.is_empty()).then(|| all.join("; "))
    }

    fn why_floor(&self) -> Option<String> {
        if self.floor.is_any() {
            return None;
        }
        let requirement = self.requirement.as_ref()?;
        let path = show(&self.path);
        let title = requirement.sdk.title;
        let has = match &self.needs {
            Needs::Onnx(OnnxLevel { ir: 0, opset, .. }) => format!("has opset {opset}"),
            Needs::Onnx(level) if level.ml_opset > ONNX_LEVELS[0].1.ml_opset => {
                format!(
                    "has IR version {}, opset {} and ai.onnx.ml {}",
                    level.ir, level.opset, level.ml_opset
                )
            }
            Needs::Onnx(level) => format!("has IR version {} and opset {}", level.ir, level.opset),
            Needs::Builder(version) => format!("was built by {version}"),
            Needs::TorchScript(format) => format!("is TorchScript of format {format}"),
            Needs::Nothing | Needs::NotChecked | Needs::AnyRelease(_) | Needs::OldPlan => {
                return None;
            }
        };
        if self.is_beyond_table() {
            let [major, minor] = BEYOND_ONNX_LEVELS;
            return Some(format!(
                "the model {path} {has}, and needs a later {title} than {major}.{}, the last that \
                 mlfind knows",
                minor - 1
            ));
        }
        Some(format!(
            "the model {path} {has}, and needs {title} {}",
            self.floor
        ))
    }

    /// How to make the model again so that `installed` loads it, or else the newest release known.
    pub(crate) fn how_to_lower(&self, installed: Option<&Version>) -> Option<String> {
        let requirement = self.requirement.as_ref().filter(|requirement| {
            !self
                .floor
                .is_met_by(installed, requirement.sdk.versions.parts)
        })?;
        let path = show(&self.path);
        if let Needs::Builder(_) | Needs::TorchScript(_) = self.needs {
            return Some(format!(
                "build {path} again with the {} that will run it",
                requirement.sdk.title
            ));
        }
        let mut rows = ONNX_LEVELS.iter();
        let (_, limit) = match installed {
            Some(installed) => rows.rfind(|(since, _)| Version::of(since) <= *installed)?,
            None if self.is_beyond_table() => rows.next_back()?,
            None => return None,
        };
        Some(format!(
            "export {path} again at a lower opset: at most opset {} and IR version {}",
            limit.opset, limit.ir
        ))
    }

    /// Why a release that meets the bound may still not load it.
    pub(crate) fn doubt(&self, sdk: &'static Sdk, installed: &Version) -> Option<String> {
        match &self.needs {
            Needs::Builder(built) if sdk == models::RUNS_PLANS && !built.agrees_with(installed) => {
                Some(format!(
                    "{} was built by {built}, and loads in {installed} only if it was built as \
                     version-compatible",
                    show(&self.path)
                ))
            }
            Needs::OldPlan if sdk == models::RUNS_PLANS => Some(format!(
                "{} is from before 8.6, and loads only in the very release that built it; if that is not {installed}, build it again",
                show(&self.path)
            )),
            _ => None,
        }
    }
}

/// The name of a file's format, and what it needs.
fn identify(path: &Path, found: &mut Found) -> Parsed<(&'static str, Needs)> {
    let mut reader = Reader::open(path)?;
    let head = reader.up_to(0, 1024)?;
    let text = String::from_utf8_lossy(&head)
        .trim_start_matches('\u{feff}')
        .trim_start()
        .to_lowercase();
    let starts = |start: &[u8]| head.starts_with(start);
    if head.is_empty() {
        Err(Flaw::Unreadable(FileError::Empty))
    } else if text.starts_with(LFS_POINTER) {
        Err(Flaw::LfsPointer)
    } else if text.starts_with('<') && (text.contains("<!doctype html") || text.contains("<html")) {
        Err(Flaw::WebPage)
    } else if text.starts_with('<') && text.contains("<net") {
        found.data_files.extend(openvino::check(path, &mut reader)?);
        Ok(("openvino", Needs::AnyRelease(models::RUNS_IR)))
    } else if head.get(4..8) == Some(b"ORTM") {
        Ok(("ort", Needs::Onnx(flatbuffers::ort_level(&mut reader)?)))
    } else if head.get(4..8) == Some(b"TFL3") {
        flatbuffers::check_tflite(&mut reader)?;
        Ok(("tflite", Needs::Nothing))
    } else if starts(b"GGUF") {
        Ok(("gguf", Needs::NotChecked))
    } else if starts(b"PK\x03\x04") {
        zip::identify(&mut reader)
    } else if starts(OLD_PICKLE) {
        Ok(("torch-weights", Needs::NotChecked))
    } else if let Some(needs) = plan::needs(&mut reader, &head)? {
        Ok(("tensorrt", needs))
    } else if let [_, _, _, _, 0, 0, 0, 0, b'{', ..] = *head {
        safetensors::check(&mut reader)?;
        Ok(("safetensors", Needs::Nothing))
    } else {
        // It has no magic number, so it comes last.
        Ok(("onnx", Needs::Onnx(onnx::level(path, &mut reader, found)?)))
    }
}

/// The little-endian number of `size` bytes at `offset`.
fn number(reader: &mut Reader, offset: u64, size: u64) -> Parsed<u64> {
    Ok(reader
        .view(offset, size)?
        .iter()
        .rev()
        .fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

/// Fails unless `file` has at least `size` bytes, and is no Git LFS pointer in place of them.
fn check_weights(file: PathBuf, size: u64) -> Parsed<PathBuf> {
    let is_whole = |mut reader: Reader| {
        reader.len >= size
            && reader
                .up_to(0, LFS_POINTER.len() as u64)
                .is_ok_and(|head| head != LFS_POINTER.as_bytes())
    };
    if Reader::open(&file).is_ok_and(is_whole) {
        Ok(file)
    } else {
        Err(Flaw::Weights { file, size })
    }
}
