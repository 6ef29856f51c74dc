//! A model file, and what it asks of an SDK.

use std::fmt;
use std::path::Path;

use super::Finder;
use crate::formats::model::ModelFile;
use crate::resolve::variables;
use crate::spec::{Error, Need, Requirement, STATIC};
use crate::system::Machine;

/// What a model file is, and what it takes to run it. Only its headers are read, whatever its size.
///
/// ```no_run
/// let model = mlfind::Model::open("model.onnx")?;
/// println!("{} needs {:?}", model.format(), model.requirement());
/// # Ok::<(), mlfind::Error>(())
/// ```
#[derive(Clone)]
pub struct Model(ModelFile);

impl Model {
    /// Fails, with the cause and the cure, on what is no whole model: a Git LFS pointer, a web
    /// page, a download that was cut off, or a model whose weights are missing.
    pub fn open(path: impl AsRef<Path>) -> Result<Model, Error> {
        ModelFile::open(path.as_ref()).map(Model)
    }

    /// One of `onnx`, `ort`, `tensorrt`, `torchscript`, `openvino`, `tflite`, `pt2`,
    /// `torch-weights`, `safetensors` and `gguf`.
    pub fn format(&self) -> &str {
        self.0.format
    }

    /// Whether [`open`](Model::open) would have noticed that the file was cut off. It would not for
    /// GGUF, or for what `torch.save` wrote before 1.6.
    pub fn is_checked(&self) -> bool {
        self.0.is_checked()
    }

    /// The SDK that runs it, with the oldest release that can. `None` if the format names no one
    /// SDK.
    pub fn requirement(&self) -> Option<&Requirement> {
        self.0.requirement.as_ref()
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("format", &self.format())
            .field("requirement", &self.requirement())
            .finish_non_exhaustive()
    }
}

impl Finder {
    /// Adds to each requirement what the models and `<NAME>_STATIC` ask of its SDK. Returns the models.
    pub(super) fn complete_requirements(
        &self,
        machine: &Machine,
        requirements: &mut [Requirement],
    ) -> Result<Vec<ModelFile>, Error> {
        let mut models = Vec::new();
        for requirement in requirements.iter_mut() {
            if variables::wants_static(machine, requirement.sdk)? {
                requirement.add(STATIC, Need::Required);
            }
            requirement.settle_lazy(&machine.target)?;
        }
        for path in &self.models {
            let model = ModelFile::open(path)?;
            let has_own_runtime = requirements
                .iter()
                .any(|wanted| Some(wanted.sdk) == model.sdk());
            if let (Some((sdk, reader)), false) = (model.other_reader(), has_own_runtime) {
                let of_sdk = requirements.iter_mut().filter(|wanted| wanted.sdk == sdk);
                of_sdk.for_each(|wanted| wanted.add(reader, Need::Required));
            }
            let asked = requirements
                .iter_mut()
                .find(|requirement| Some(requirement.sdk) == model.sdk());
            if let (Some(asked), Some(needed)) = (asked, &model.requirement) {
                match asked.merge(needed) {
                    Ok(both) => *asked = both,
                    Err(_) if machine.settings.skips_checks => {}
                    Err(_) => {
                        let why = model.why_bound().unwrap_or_default();
                        let mut fixes = vec![format!("raise the requirement to `{needed}`")];
                        fixes.extend(model.how_to_lower(None));
                        return Err(Error::incompatible(format!(
                            "`{asked}` rules out the model: {why}"
                        ))
                        .with_fixes(fixes));
                    }
                }
            }
            models.push(model);
        }
        Ok(models)
    }
}
