//! Libraries that belong to no SDK, that SDKs are built on, and that pick their code at run time
//! from the files beside them. Nothing lists those files, and a program dies at its first call
//! without them.

/// A library that opens others from its own folder.
pub(crate) struct Dispatcher {
    /// Its file name, without `lib` and without all from the first dot on.
    stem: &'static str,
    /// What it may open, each named in the same way.
    opens: &'static [&'static str],
}

static DISPATCHERS: &[Dispatcher] = &[
    // Intel's MKL, under conda's libtorch, has a set of kernels for each kind of CPU.
    Dispatcher {
        stem: "mkl_core",
        opens: &[
            "mkl_def",
            "mkl_mc",
            "mkl_mc3",
            "mkl_avx",
            "mkl_avx2",
            "mkl_avx512",
            "mkl_avx10",
            "mkl_vml_def",
            "mkl_vml_cmpt",
            "mkl_vml_mc",
            "mkl_vml_mc2",
            "mkl_vml_mc3",
            "mkl_vml_avx",
            "mkl_vml_avx2",
            "mkl_vml_avx512",
            "mkl_vml_avx10",
        ],
    },
    // MKL's single library, which conda may put behind `libblas`, also picks the threading.
    Dispatcher {
        stem: "mkl_rt",
        opens: &[
            "mkl_core",
            "mkl_intel_lp64",
            "mkl_intel_thread",
            "mkl_gnu_thread",
            "mkl_sequential",
            "iomp5",
            "iomp5md",
        ],
    },
];

fn stem_of(file_name: &str) -> &str {
    let name = file_name.strip_prefix("lib").unwrap_or(file_name);
    name.split('.').next().unwrap_or(name)
}

impl Dispatcher {
    /// The one that has this file name.
    pub(crate) fn named(file_name: &str) -> Option<&'static Dispatcher> {
        let stem = stem_of(file_name);
        DISPATCHERS.iter().find(|known| known.stem == stem)
    }

    /// Whether it may open a file of this name.
    pub(crate) fn opens(&self, file_name: &str) -> bool {
        self.opens.contains(&stem_of(file_name))
    }
}
