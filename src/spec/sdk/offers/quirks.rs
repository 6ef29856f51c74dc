//! What the rows of packages can't say: which build suits a toolkit, and what nobody has made.

use super::{Gap, Package, PackageQuery};
use crate::spec::sdk::{GpuRange, LAZY, Manager, STATIC, Sdk, cuda, cudnn};
use crate::spec::version::{Version, VersionReq};

/// The `packages` that the rows of `sdk` have given, as they are to be installed.
pub(super) fn adjust(
    sdk: &Sdk,
    query: &PackageQuery,
    mut packages: Vec<Package>,
) -> Option<Vec<Package>> {
    match (sdk.name, query.manager) {
        ("onnxruntime", Manager::Pip) if wants_gpu(query) => {
            return gpu_wheels(query, packages.pop()?);
        }
        ("libtorch", Manager::Pip) => packages[0].bounds = torch_releases(query),
        // No package depends on a backend, and no network runs without one.
        ("armnn", _) if query.present.is_none() && !query.wants("cpuref") => {
            packages.extend(sdk.bringing("cpuref", query, None)?)
        }
        _ => {}
    }
    Some(packages)
}

fn wants_gpu(query: &PackageQuery) -> bool {
    query.wants("cuda") || query.wants("tensorrt")
}

/// ONNX Runtime's GPU `wheel` in the releases that are built for the toolkit.
fn gpu_wheels(query: &PackageQuery, mut wheel: Package) -> Option<Vec<Package>> {
    let (_, cpu) = query.platform();
    let is_free = query.toolkit.is_none() && query.ceiling.is_none_or(|known| known.major >= 13);
    // The x86-64 wheels for CUDA 13 have nothing for a B200 or a B300, and those for 12 have PTX.
    let needs_ptx = query.gpu.is_some_and(|gpu| gpu.0 / 10 == 10);
    let built_for_toolkit = match (query.major_to_offer(&cuda::SDK)?, cpu) {
        (major, "x86_64") if major == 12 || needs_ptx => VersionReq::between(&[1, 19], &[1, 27]),
        // Wheels for Arm start with those for CUDA 13.
        (major, _) if major == 13 || major == 12 && is_free => VersionReq::at_least(&[1, 27]),
        _ => return None,
    };
    match query.bounds.intersect(&built_for_toolkit) {
        Ok(bounds) => wheel.bounds = bounds,
        // With no CUDA and no driver to match, whichever build the bounds allow will do.
        Err(_) if is_free && cpu == "x86_64" => {}
        Err(_) => return None,
    }
    // The wheel's own extras bring CUDA and cuDNN, but 1.21 is the first that has them, and those
    // of 1.27.0 name packages that don't exist. Without them, the next message names what is
    // missing.
    let has_extras = wheel
        .bounds
        .overlaps(&VersionReq::between(&[1, 21], &[1, 27]))
        || wheel.bounds.overlaps(&VersionReq::at_least(&[1, 27, 1]));
    if query.toolkit.is_some() || query.wants(LAZY) || !has_extras {
        return Some(vec![wheel]);
    }
    wheel.name += "[cuda,cudnn]";
    wheel.needs_dependencies = true;
    let mut wheels = vec![wheel];
    // That extra would bring the newest cuDNN, whatever the GPU.
    if let Some(gpu) = query.gpu {
        let for_gpu = GpuRange::releases_for(cudnn::SDK.packaged_gpus, gpu);
        let bounds = &for_gpu.and(&VersionReq::major(9));
        if !bounds.matches(&Version::of(&[9, 99])) {
            wheels.extend(cudnn::SDK.packages_for(&PackageQuery {
                bounds,
                extras: &[],
                ..*query
            }));
        }
    }
    Some(wheels)
}

/// PyPI's wheels for Linux are built for CUDA 12 from 2.1 on, and for 13 from 2.11 on. Each brings
/// its own CUDA, so bounds that rule out the toolkit that is there are left as they are.
fn torch_releases(query: &PackageQuery) -> VersionReq {
    let is_settled = query.toolkit.or(query.ceiling).is_some();
    let releases = match query.major_to_offer(&cuda::SDK) {
        _ if !is_settled || query.platform() != ("linux", "x86_64") => VersionReq::default(),
        Some(12) => VersionReq::between(&[2, 1], &[2, 11]),
        Some(13) if query.toolkit.is_some() => VersionReq::at_least(&[2, 11]),
        _ => VersionReq::default(),
    };
    query.bounds.narrowed(&releases)
}

pub(super) fn gap(sdk: &Sdk, query: &PackageQuery) -> Option<Gap> {
    let allows = |bounds| query.bounds.overlaps(&bounds);
    let (os, cpu) = query.platform();
    let in_wheels = match sdk.name {
        "cuda" => return cuda_gap(query),
        "onnxruntime" if os == "macos" && wants_gpu(query) => return anywhere(NOT_ON_APPLE),
        "nccl" if os != "linux" => {
            return anywhere(
                "there is no NCCL but for Linux; add `; target_os == 'linux'` to the requirement, and \
             pass it to link_all",
            );
        }
        "onnxruntime"
            if (os, cpu) == ("macos", "x86_64") && !allows(VersionReq::between(&[1], &[1, 24])) =>
        {
            "no release after 1.23 was built for Intel Macs; allow onnxruntime<1.24 there, or \
             build it from source"
        }
        "tensorrt" if !allows(VersionReq::at_least(&[10])) => {
            "the wheels of TensorRT's libraries start at 10; ask for tensorrt>=10, or use NVIDIA's \
             archive"
        }
        _ => return None,
    };
    Some(Gap::InWheels(in_wheels.to_owned()))
}

fn cuda_gap(query: &PackageQuery) -> Option<Gap> {
    let only_shared = "cublas cublaslt cufft curand cusolver cusparse";
    let is_wanted = |extra: &&str| query.wants(STATIC) && query.wants(extra);
    let library = only_shared.split(' ').find(is_wanted);
    let allows_13 = match query.present {
        Some(present) => present.part(0) >= 13,
        None => query.bounds.overlaps(&VersionReq::at_least(&[13])),
    };
    let allows_older = query.bounds.overlaps(&VersionReq::between(&[0], &[13]));
    let in_wheels = match (query.target.os, library) {
        ("macos" | "ios", _) => return anywhere(NOT_ON_APPLE),
        ("windows", Some(library)) => {
            return anywhere(&format!(
                "there is no static {library} for Windows; ask for cuda[{library}] without \
                 `static`, and ship its DLL"
            ));
        }
        _ if is_wanted(&"cufft") && !allows_older => {
            return anywhere(
                "CUDA 13 has no static cuFFT that links without nvcc; ask for cuda<13, or leave \
                 out `static`",
            );
        }
        _ if query.wants("nvcc") && !allows_13 => {
            "no wheel has nvcc before CUDA 13; ask for cuda[nvcc]>=13, or use conda-forge's \
             cuda-nvcc-impl or NVIDIA's toolkit"
        }
        (_, Some(_)) => {
            "no wheel has the static libraries; leave out `static`, or use conda-forge's or \
             NVIDIA's packages"
        }
        _ => return None,
    };
    Some(Gap::InWheels(in_wheels.to_owned()))
}

fn anywhere(instead: &str) -> Option<Gap> {
    Some(Gap::Anywhere(instead.to_owned()))
}

/// For CUDA, and for all that is built on it.
const NOT_ON_APPLE: &str = "there is no CUDA for Apple's systems; add `; target_os != 'macos'` to the requirement, and pass it to link_all";
