//! The CUDA toolkit's compiler.

use super::KernelCompiler;

pub(super) static COMPILER: KernelCompiler = KernelCompiler {
    variable: "NVCC",
    // Debian's is a script with no profile beside it, and keeps its helpers elsewhere.
    profile: "bin/nvcc.profile",
    helper: "nvvm/bin/cicc",
    version_after: "Cuda compilation tools, release ",
    host_check: &["-D__CUDACC__", "-include", "crt/host_config.h"],
    registers_with: "__cudaRegisterFatBinary",
    private_prefix: "__cuda",
    msvc_flag: ([13, 2], "-Xcompiler=/Zc:preprocessor"),
    more_flags: "NVCC_APPEND_FLAGS",
    smoke_test: (
        "kernel.cu",
        "__global__ void twice(float *x) { *x *= 2; }\n",
    ),
    #[cfg(feature = "link")]
    configure: |build| {
        // The runtime is the one that mlfind has linked, and no archive from beside the compiler.
        build.cuda(true).cudart("none");
    },
};
