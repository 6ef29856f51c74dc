//! The packages that the CUDA toolkit comes in.

use super::{PackageRow, Pin, apt, conda, conda_part, wheel};

/// Besides extras, they bring the headers `crt` and `cccl`. Before CUDA 13, a wheel's name ends in the
/// major, as in `-cu12`. conda's packages go by the stems of libraries: `{kind}` is `dev` or `static`, and
/// `{platform}` is like `linux-64`.
pub(super) const ROWS: &[PackageRow] = &[
    wheel("nvidia-cuda-runtime", "main driver"),
    wheel("nvidia-cuda-nvcc", "crt nvvm").up_to_toolkit(12),
    wheel("nvidia-cuda-nvcc", "nvcc"),
    wheel("nvidia-cuda-crt", "crt"),
    wheel("nvidia-nvvm", "nvvm"),
    wheel("nvidia-cuda-cccl", "cccl"),
    wheel("nvidia-cuda-nvrtc", "nvrtc"),
    wheel("nvidia-cuda-cupti", "cupti"),
    wheel("nvidia-cublas", "cublas cublaslt").pin(Pin::Soname),
    wheel("nvidia-cufft", "cufft").pin(Pin::Soname),
    wheel("nvidia-curand", "curand").pin(Pin::Soname),
    wheel("nvidia-cusolver", "cusolver").pin(Pin::Soname),
    wheel("nvidia-cusparse", "cusparse").pin(Pin::Soname),
    wheel("nvidia-nvjitlink", "nvjitlink").pin(Pin::Soname),
    conda("cuda-version", "main"),
    conda_part("cuda-culibos-{kind}", "culibos").since_toolkit(13),
    conda_part("cuda-cudart-{kind}", "cudart culibos"),
    conda_part("cuda-driver-{kind}", "cuda"),
    // The headers under `crt/` were part of the compiler until 12.2.
    conda_part("cuda-crt-dev_{platform}", "crt").releases(">=12.2"),
    conda_part("cuda-nvcc-dev_{platform}", "crt nvptxcompiler"),
    conda_part("cuda-cccl_{platform}", "cccl"),
    conda_part("cuda-nvcc-impl", "nvcc"),
    conda_part("cuda-nvvm-impl", "nvvm"),
    conda_part("cuda-nvrtc-{kind}", "nvrtc"),
    conda_part("cuda-cupti-{kind}", "cupti"),
    conda_part("libcublas-{kind}", "cublas cublasLt"),
    conda_part("libcufft-{kind}", "cufft"),
    conda_part("libcurand-{kind}", "curand"),
    conda_part("libcusolver-{kind}", "cusolver"),
    conda_part("libcusparse-{kind}", "cusparse"),
    conda_part("libnvjitlink-{kind}", "nvJitLink"),
    apt("nvidia-cuda-dev", "main"),
    apt("nvidia-cuda-toolkit", "nvcc"),
];
