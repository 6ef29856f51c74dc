//! Reading an install's version from its files.

use mlfind::ErrorKind;

use crate::support::*;

#[test]
fn each_cudnn_keeps_it_in_another_header() {
    for (major, header) in [
        (7, "cudnn.h"),
        (8, "cudnn_version.h"),
        (9, "cudnn_version_v9.h"),
    ] {
        let tree = Tree::new();
        tree.lib(&format!("a/lib/libcudnn.so.{major}"))
            .build()
            .file("a/include/cudnn.h", "");
        let macros = format!(
            "#define CUDNN_MAJOR {major}\n#define CUDNN_MINOR 6\n#define CUDNN_PATCHLEVEL 5\n"
        );
        tree.file(&format!("a/include/{header}"), macros);
        assert_eq!(
            version(tree.find("cudnn[headers]", &["CUDNN_ROOT=@/a"])),
            format!("{major}.6.5")
        );
    }
}

#[test]
fn macros_may_name_macros_among_comments_tabs_and_crlf() {
    let tree = Tree::new();
    let header = "\u{feff}/* é\r\n#define NV_TENSORRT_MAJOR 7\r\n*/\r\n// #define NV_TENSORRT_MINOR 7\r\n\
        #define TRT_MAJOR_ENTERPRISE 10\r\n#\tdefine\tNV_TENSORRT_MAJOR\tTRT_MAJOR_ENTERPRISE //!< major\r\n\
        #define NV_TENSORRT_MINOR /* a/b */ (13)\r\n#define NV_TENSORRT_PATCH \\\r\n  2U\r\n\
        #define NV_TENSORRT_BUILD LATER\r\n#define LATER 06\r\n";
    tree.lib("trt/lib/libnvinfer.so.10")
        .build()
        .file("trt/include/NvInferVersion.h", header);
    assert_eq!(
        version(tree.find("tensorrt", &["TENSORRT_HOME=@/trt"])),
        "10.13.2.6"
    );
}

#[test]
fn old_arm_nn_has_a_date_in_a_string() {
    let tree = Tree::new();
    tree.lib("a/lib/libarmnn.so").build().file(
        "a/include/armnn/Version.hpp",
        "#define ARMNN_VERSION \"20190801\"",
    );
    assert_eq!(
        version(tree.find("armnn==19.08", &["ARMNN_ROOT=@/a"])),
        "19.8.1"
    );
}

#[test]
fn a_symbol_version_outranks_the_files_name() {
    let tree = Tree::new();
    tree.lib("a/libonnxruntime.so.1")
        .defines(&["VERS_1.23.2"])
        .build();
    assert_eq!(
        version(tree.find("onnxruntime", &["ONNXRUNTIME_LIB=@/a"])),
        "1.23.2"
    );
}

#[test]
fn a_wheels_record_adds_what_the_file_does_not_say() {
    let tree = Tree::new();
    tree.lib(&format!("{SITE}/nvidia/cuda_runtime/lib/libcudart.so.11.0"))
        .soname(Some("libcudart.so.11.0"))
        .build();
    assert_eq!(
        version(tree.find("cuda>=11,<12", &["VIRTUAL_ENV=@/venv"])),
        "11"
    );
    refused(
        tree.find("cuda>=11.2", &["VIRTUAL_ENV=@/venv"]),
        &["unknown beyond the major"],
    );
    tree.dir(&format!(
        "{SITE}/nvidia_cuda_runtime_cu11-11.8.89.dist-info"
    ));
    tree.dir(&format!(
        "{SITE}/nvidia_cuda_runtime_cu12-12.9.79.dist-info"
    ));
    assert_eq!(
        version(tree.find("cuda>=11.2", &["VIRTUAL_ENV=@/venv"])),
        "11.8"
    );
}

#[test]
fn releases_newer_than_any_table_are_accepted() {
    let tree = Tree::new();
    tree.cuda("a", 14, 1)
        .onnxruntime("a/lib", "1.40.0")
        .lib("a/lib/libcufft.so.17")
        .build();
    assert_eq!(
        version(tree.find("cuda[cufft]>=12", &["CONDA_PREFIX=@/a"])),
        "14.1"
    );
    assert_eq!(
        version(tree.find("onnxruntime>=1.9", &["CONDA_PREFIX=@/a"])),
        "1.40.0"
    );
}

#[test]
fn the_newest_by_number_wins_within_a_source() {
    let tree = Tree::new();
    tree.cuda("root/usr/local/cuda-12.9", 12, 9)
        .cuda("root/usr/local/cuda-12.10", 12, 10)
        .cuda("root/opt/cuda", 11, 8);
    assert_eq!(version(tree.find("cuda", &[])), "12.10");
    assert_eq!(version(tree.find("cuda<12", &[])), "11.8");
    tree.link("root/usr/local/cuda", "cuda-12.9");
    assert_eq!(version(tree.find("cuda", &[])), "12.9");
}

#[test]
fn an_unknown_version_meets_no_bound() {
    let tree = Tree::new();
    tree.lib("a/libonnxruntime.so").build();
    assert_eq!(
        tree.find("onnxruntime", &["ORT_LIB_PATH=@/a"])
            .unwrap()
            .version(),
        None
    );
    let error = refused(
        tree.find("onnxruntime>=0", &["ORT_LIB_PATH=@/a"]),
        &["version is unknown"],
    );
    assert_eq!(error.kind(), ErrorKind::Incompatible);
}

#[test]
fn headers_of_another_version_are_refused_unless_checks_are_skipped() {
    let tree = Tree::new();
    tree.onnxruntime("a/lib", "1.22.0").file(
        "a/include/onnxruntime_c_api.h",
        "#define ORT_API_VERSION 24",
    );
    refused(
        tree.find("onnxruntime", &["ONNXRUNTIME_ROOT=@/a"]),
        &["library is 1.22.0", "headers are 1.24"],
    );
    let found = tree
        .find(
            "onnxruntime>=2",
            &["ONNXRUNTIME_ROOT=@/a", "MLFIND_SKIP_CHECKS=1"],
        )
        .unwrap();
    says(
        format!("{:?}", found.warnings()),
        &["older than 2", "headers are 1.24"],
    );
    refused(
        tree.find(
            "onnxruntime[cuda]",
            &["ONNXRUNTIME_ROOT=@/a", "MLFIND_SKIP_CHECKS=1"],
        ),
        &["providers_cuda"],
    );
}

#[test]
fn a_macro_that_is_switched_off_or_has_two_values_is_no_evidence() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4);
    for header in [
        "#if 0\n#define CUDART_VERSION 11080\n#endif\n#define CUDART_VERSION 12040\n",
        "#ifdef OLD\n#define CUDART_VERSION 11080\n#else\n#define CUDART_VERSION 12040\n#endif\n",
    ] {
        tree.file("cuda/include/cuda_runtime_api.h", header);
        tree.find("cuda[headers]==12.4.*", &["CUDA_ROOT=@/cuda"])
            .unwrap();
    }
}
