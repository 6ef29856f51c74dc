//! Intel's MKL, under conda's libtorch. Nobody asks for it as an SDK, but it picks its code at run time
//! from the files beside it, and a program dies at its first call without them.

use super::{Lookup, Opened, Sdk};

const fn beside(by: &'static str, stem: &'static str) -> Opened {
    Opened {
        lookup: Lookup::Beside,
        ..Opened::if_present(by, &MKL, stem)
    }
}

static MKL: Sdk = Sdk {
    name: "mkl",
    ..Sdk::PLAIN
};

/// What libraries that belong to no SDK open.
pub(crate) static OPENED_BY_OTHERS: &[Opened] = &[
    // It has a set of kernels for each kind of CPU.
    beside("mkl_core", "mkl_def"),
    beside("mkl_core", "mkl_mc*"),
    beside("mkl_core", "mkl_avx*"),
    beside("mkl_core", "mkl_vml_*"),
    // Its single library, which conda may put behind `libblas`, also picks the threading.
    beside("mkl_rt", "mkl_core"),
    beside("mkl_rt", "mkl_intel_lp64"),
    beside("mkl_rt", "mkl_intel_thread"),
    beside("mkl_rt", "mkl_gnu_thread"),
    beside("mkl_rt", "mkl_sequential"),
    beside("mkl_rt", "iomp5"),
    beside("mkl_rt", "iomp5md"),
];
