//! Which SDK runs which kind of model, and from which release on.

use std::fmt;

use super::{Sdk, libtorch, onnxruntime, openvino, tensorrt};
use crate::spec::version::Version;

pub(crate) static RUNS_ONNX: &Sdk = &onnxruntime::SDK;
/// Another SDK that runs ONNX models, with the extra that reads them.
pub(crate) static ALSO_READS_ONNX: (&Sdk, &str) = (&openvino::SDK, "onnx");
pub(crate) static RUNS_PLANS: &Sdk = &tensorrt::SDK;
pub(crate) static RUNS_TORCHSCRIPT: &Sdk = &libtorch::SDK;
pub(crate) static RUNS_IR: &Sdk = &openvino::SDK;

/// The three numbers of an ONNX model that a runtime must know, or the highest that one does.
#[derive(Clone, Copy, Default)]
pub(crate) struct OnnxLevel {
    pub(crate) ir: u64,
    /// The opset of the default domain.
    pub(crate) opset: u64,
    /// The opset of the domain `ai.onnx.ml`.
    pub(crate) ml_opset: u64,
}

const fn level(ir: u64, opset: u64, ml_opset: u64) -> OnnxLevel {
    OnnxLevel {
        ir,
        opset,
        ml_opset,
    }
}

/// Each release of ONNX Runtime that loads more than the one before. The limits are compiled into
/// its code, so no file tells them; those from 1.15 on were found by loading models in each
/// release's wheel, and the rest are as its makers list them.
pub(crate) const ONNX_LEVELS: &[([u64; 2], OnnxLevel)] = &[
    ([1, 11], level(8, 16, 2)),
    ([1, 12], level(8, 17, 3)),
    ([1, 14], level(8, 18, 3)),
    ([1, 15], level(9, 19, 3)),
    ([1, 17], level(9, 20, 4)),
    ([1, 18], level(10, 21, 5)),
    ([1, 21], level(10, 22, 5)),
    ([1, 23], level(11, 23, 5)),
    ([1, 24], level(13, 25, 5)),
    ([1, 25], level(13, 26, 5)),
    ([1, 32], level(14, 28, 5)),
];

/// The first release that the table says nothing of.
pub(crate) const BEYOND_ONNX_LEVELS: [u64; 2] = [1, 33];

impl OnnxLevel {
    pub(crate) fn covers(self, model: OnnxLevel) -> bool {
        self.ir >= model.ir && self.opset >= model.opset && self.ml_opset >= model.ml_opset
    }
}

/// The first release of libtorch that reads TorchScript from this format on.
pub(crate) const TORCHSCRIPT_FORMATS: &[(u64, [u64; 2])] = &[(3, [1, 6])];

/// A release that fails on some models.
pub(crate) struct KnownFault {
    pub(crate) sdk: &'static Sdk,
    pub(crate) release: [u64; 3],
    pub(crate) mended_in: [u64; 3],
    pub(crate) fails_on: ModelTrait,
}

/// What a model may have that some release fails on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ModelTrait {
    LinkedWeights,
    HalfSkipLayerNormalization,
}

pub(crate) static KNOWN_FAULTS: &[KnownFault] = &[
    KnownFault {
        sdk: &onnxruntime::SDK,
        release: [1, 20, 0],
        mended_in: [1, 20, 1],
        fails_on: ModelTrait::HalfSkipLayerNormalization,
    },
    KnownFault {
        sdk: &onnxruntime::SDK,
        release: [1, 24, 1],
        mended_in: [1, 24, 2],
        fails_on: ModelTrait::LinkedWeights,
    },
];

impl fmt::Display for KnownFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.fails_on {
            ModelTrait::LinkedWeights => {
                "external data behind a symbolic link, as in a Hugging Face cache"
            }
            ModelTrait::HalfSkipLayerNormalization => "a half-precision SkipLayerNormalization",
        };
        let [release, mended] = [self.release, self.mended_in].map(|numbers| Version::of(&numbers));
        write!(
            f,
            "{} {release} fails on a model with {what}, and {mended} mends that",
            self.sdk.title
        )
    }
}
