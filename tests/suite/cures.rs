//! A fix follows from the reason: it names the kind of install, offers only what exists, and ends
//! the problem.

use crate::support::models::{external_tensor, field, onnx, onnx_with, zip};
use crate::support::*;

const VENV: &str = "VIRTUAL_ENV=@/venv";

fn fixes(tree: &Tree, requirement: &str, settings: &[&str]) -> Vec<String> {
    tree.find(requirement, settings)
        .unwrap_err()
        .fixes()
        .to_vec()
}

/// Runs the command, then the first fix of its failure, and then the command again in that shell.
#[track_caller]
fn cures(tree: &Tree, command_line: &str, settings: &[&str]) {
    cures_by("", tree, command_line, settings);
}

/// The same with the first fix that has this start.
#[track_caller]
pub(crate) fn cures_by(start: &str, tree: &Tree, command_line: &str, settings: &[&str]) {
    let sh = |script: &str| {
        let mut shell = command("/bin/sh");
        for name in ["UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"] {
            shell.env_remove(name);
        }
        shell
            .args(["-c", &format!(r#"mlfind() {{ "$0" "$@"; }}; {script}"#)])
            .arg(probe_path())
            .current_dir(&tree.0);
        run(shell.envs(tree.variables(settings)))
    };
    let failed = sh(command_line);
    let said = failed.stdout.clone() + &failed.failed();
    let fix = said
        .lines()
        .filter_map(|line| Some(line.split_once("fix: ").or(line.split_once(" or: "))?.1))
        .find(|fix| fix.starts_with(start));
    sh(&format!(
        "{} && {command_line}",
        fix.unwrap_or_else(|| panic!("{said}"))
    ))
    .ok();
}

#[test]
fn the_printed_command_cures_each_kind_of_reason_at_a_variable() {
    let tree = Tree::new();
    tree.onnxruntime("venv/lib", "1.23.2")
        .onnxruntime("old/lib", "1.17.0")
        .dir("empty");
    tree.file("cut/lib/libonnxruntime.so", "\x7fELF");
    tree.onnxruntime("arm/lib", "1.23.2");
    foreign::set_cpu(&tree, "arm/lib/libonnxruntime.so.1.23.2", 243);
    tree.lib("needy/lib/libonnxruntime.so.1.23.2")
        .needs(&["libgone.so.1"])
        .build();
    tree.lib("new/lib/libonnxruntime.so.1.23.2")
        .floor("libc.so.6", "GLIBC_2.99")
        .build();
    tree.lib("hollow/lib/libonnxruntime.so.1.23.2")
        .code("/* OrtGetApiBase */ int other;")
        .build();
    for place in [
        "old", "empty", "gone", "cut", "arm", "needy", "new", "hollow",
    ] {
        cures(
            &tree,
            r#""$0" 'onnxruntime>=1.20'"#,
            &[VENV, &format!("ONNXRUNTIME_ROOT=@/{place}")],
        );
    }
}

#[test]
fn the_printed_command_cures_a_program_and_a_crates_string_abi() {
    let tree = Tree::new();
    tree.onnxruntime("venv/lib", "1.23.2");
    crate::bundles::compile(
        &tree,
        "char *answer(void); int main(void) { return !answer(); }",
        &["venv/lib/libonnxruntime.so.1"],
    );
    cures(&tree, r#""$0" --program a.out && ./a.out"#, &[VENV]);

    tree.lib("torch/lib/libtorch_cpu.so")
        .build()
        .lib("torch/lib/libc10.so")
        .build()
        .file("torch/include/ATen/ATen.h", "");
    Consumer::new(&tree, "torch-sys", "", "").into_lib("");
    let app =
        Consumer::new(&tree, "old_abi", r#"mlfind::link("libtorch");"#, "").on(&["torch-sys"]);
    let target = format!("CARGO_TARGET_DIR={}", target_dir().display());
    let settings = [
        "LIBTORCH=@/torch",
        &target,
        "CARGO_NET_OFFLINE=true",
        "CARGO_INCREMENTAL=0",
    ];
    says(
        app.with(&settings).build().failed(),
        &[
            "torch-sys would be compiled for another ABI",
            "LIBTORCH_CXX11_ABI=0",
        ],
    );
    cures(
        &tree,
        &format!("(cd old_abi && {} build)", env!("CARGO")),
        &settings,
    );
}

#[test]
fn the_printed_command_cures_a_bundle_a_view_and_a_lock() {
    let tree = Tree::new();
    tree.onnxruntime("venv/lib", "1.23.2")
        .file("out/libonnxruntime.so.1", "mine")
        .dir("empty");
    cures(&tree, "mlfind onnxruntime --bundle out", &[VENV]);
    cures(
        &tree,
        "mlfind run onnxruntime -- true",
        &[VENV, "ONNXRUNTIME_ROOT=@/empty", "XDG_CACHE_HOME=@/cache"],
    );

    tree.lib("target/libleft.so").build();
    crate::bundles::compile(
        &tree,
        "int main(void) {}",
        &["target/libleft.so", "-o", "target/app"],
    );
    cures(&tree, "{ mlfind --program target/app || dist/app; }", &[]);

    crate::locks::pack(&tree, "venv");
    let set = crate::locks::set(
        &tree,
        "onnxruntime 1.23.2",
        "https://files.invalid",
        "venv.tar.gz",
    );
    tree.file("mlfind.lock", format!("version = 1\n{set}"));
    cures(
        &tree,
        "mlfind onnxruntime",
        &["XDG_DATA_HOME=@/data", "MLFIND_MIRROR=@/files"],
    );
}

#[test]
fn under_a_lock_the_fix_follows_from_the_reason_and_a_whole_set_is_not_fetched_again() {
    let tree = Tree::new();
    let settings = [crate::locks::STORE, "MLFIND_MIRROR=@/files"];
    let fixes = |set: &str| {
        crate::locks::pack(&tree, set);
        let file = format!("{set}.tar.gz");
        let set = crate::locks::set(&tree, "onnxruntime 1.23.2", "https://files.invalid", &file);
        tree.file("app/mlfind.lock", format!("version = 1\n{set}"));
        run(&mut crate::locks::mlfind(&tree, &["fetch"], &settings)).ok();
        let finder = tree.finder(&settings).project(tree.at("app"));
        finder.find("onnxruntime").unwrap_err().fixes().to_vec()
    };
    tree.lib("needy/lib/libonnxruntime.so.1.23.2")
        .needs(&["libgone.so.1"])
        .build();
    let said = fixes("needy");
    says(&said[0], &["install the package that has libgone.so.1"]);
    assert_eq!(said[1..], ["mlfind fetch onnxruntime"]);

    tree.lib("root/usr/lib/libc.so.6")
        .defines(&["GLIBC_2.31"])
        .build();
    tree.lib("new/lib/libonnxruntime.so.1.23.2")
        .floor("libc.so.6", "GLIBC_2.38")
        .build();
    assert_eq!(
        fixes("new"),
        [format!(
            "mlfind lock --upgrade onnxruntime --target {}.2.31",
            host()
        )]
    );
}

#[test]
fn the_kind_of_install_comes_from_the_reason_and_the_same_package_is_not_offered_again() {
    let tree = Tree::new();
    tree.lib("root/usr/lib/libc.so.6")
        .defines(&["GLIBC_2.31"])
        .build();
    tree.lib("armnn/libarmnn.so.22")
        .floor("libc.so.6", "GLIBC_2.38")
        .build();
    let said = fixes(&tree, "armnn", &["ARMNN_LIB=@/armnn"]);
    assert_eq!(
        said[0],
        "set ARMNN_LIB to an install of Arm NN that is built for glibc 2.31 or older"
    );
    assert_eq!(
        said.last().unwrap(),
        "use a system with glibc 2.38 or later"
    );

    let wheel = format!("{SITE}/onnxruntime/capi/libonnxruntime.so.1.23.2");
    tree.lib(&wheel).floor("libc.so.6", "GLIBC_2.38").build();
    assert!(
        !fixes(&tree, "onnxruntime", &[VENV])
            .concat()
            .contains("pip")
    );
}

#[test]
fn what_does_not_exist_is_not_offered() {
    let tree = Tree::new();
    tree.cuda(&format!("{SITE}/nvidia/cuda_runtime"), 12, 9);
    says(
        &fixes(&tree, "cuda[nvcc]==12.*", &[VENV])[0],
        &["no wheel has nvcc before CUDA 13"],
    );
    let old = fixes(&tree, "tensorrt>=8.6,<9", &[VENV]).concat();
    assert!(
        old.contains("start at 10") && !old.contains("pip install"),
        "{old}"
    );
    for (target, requirement, none) in [
        (
            "x86_64-pc-windows-msvc",
            "cuda[cublas,static]",
            "there is no static cublas for Windows",
        ),
        (
            "x86_64-pc-windows-msvc",
            "nccl",
            "there is no NCCL but for Linux",
        ),
        (
            "aarch64-apple-darwin",
            "onnxruntime[cuda]",
            "there is no CUDA for Apple's systems",
        ),
    ] {
        let error = refused(tree.finder(&[]).target(target).find(requirement), &[none]);
        assert_eq!(error.fixes().len(), 1);
    }
}

#[test]
fn the_fixes_of_one_call_agree_on_the_toolkit() {
    let tree = Tree::new();
    let fix_for_cudnn = |other: &str| {
        let outcomes = tree
            .dir("venv")
            .finder(&[VENV])
            .report(&["cudnn[headers]", other])
            .unwrap();
        outcomes[0].result().unwrap_err().fixes()[0].clone()
    };
    for (other, wheel) in [
        ("cuda", "cu12"),
        ("cuda==11.*", "cu11"),
        ("cuda>=13", "cu13"),
        ("cuda[nvcc]", "cu13"),
        ("onnxruntime[cuda]>=1.30", "cu13"),
        ("onnxruntime[cuda]", "cu12"),
    ] {
        let fix = fix_for_cudnn(other);
        says(&fix, &[&format!("nvidia-cudnn-{wheel}")]);
        assert_eq!(fix.contains("cu12"), wheel == "cu12", "{fix}");
    }
    let outcomes = tree
        .finder(&[VENV])
        .report(&["onnxruntime[cuda]>=1.30", "cuda>=12"])
        .unwrap();
    says(
        &outcomes[0].fixes()[0],
        &["onnxruntime-gpu[cuda,cudnn]>=1.30"],
    );
    let said = probe(&["cudnn", "armnn", "cuda>=13"], &tree.machine(&[])).stdout;
    says(
        said,
        &["nvidia-cudnn-cu13", "mlfind lock cudnn \"cuda>=13\"\n"],
    );
    tree.cuda("root/usr/local/cuda", 12, 6);
    says(fix_for_cudnn("cuda>=13"), &["nvidia-cudnn-cu13"]);
}

#[test]
fn the_driver_bounds_the_compilers_and_cuda_13_waits_for_a_known_gpu() {
    let tree = Tree::new();
    let with_driver = |version: &str| {
        tree.file(
            "root/proc/driver/nvidia/version",
            format!("NVRM version: {version}"),
        )
        .dir("venv")
    };
    with_driver("535.104.05");
    says(
        &fixes(&tree, "cuda[nvrtc]", &[VENV])[0],
        &["nvidia-cuda-nvrtc-cu12>=12,<12.3"],
    );
    with_driver("580.65.06");
    says(
        &fixes(&tree, "cuda", &[VENV])[0],
        &["nvidia-cuda-runtime-cu12"],
    );
    says(
        &fixes(&tree, "cuda>=13", &[VENV])[0],
        &["nvidia-cuda-runtime>=13"],
    );
    says(
        probe(&["cuda", "--gpu", "sm_89"], &tree.machine(&[VENV])).stdout,
        &["nvidia-cuda-runtime>=13"],
    );

    with_driver("550.54.14").cuda("cuda", 12, 5);
    let words = [
        "supports CUDA up to 12.4",
        "error 222",
        "upgrade the driver to 555 or later",
    ];
    let warning = tree.find("cuda", &["CUDA_ROOT=@/cuda"]).unwrap().warnings()[0].to_string();
    says(&warning, &words);
    assert_eq!(
        tree.plan(&["cuda"], &["CUDA_ROOT=@/cuda"]).warnings,
        [format!("cuda: {warning}")]
    );
    says(
        tree.loading_program("bin/app")
            .loads("bin/app", &["cuda"], &["CUDA_ROOT=@/cuda"]),
        &[&warning],
    );
    crate::bundles::compile(
        &tree,
        "int main(void) {}",
        &[
            "-Wl,--no-as-needed,-rpath,@/cuda/lib",
            "cuda/lib/libcudart.so.12",
        ],
    );
    says(
        probe(&["--program", &tree.expand("@/a.out")], &tree.machine(&[])).stdout,
        &[&warning],
    );
}

#[test]
fn the_file_outranks_a_stale_record() {
    let tree = Tree::new();
    let library = format!("{SITE}/nvidia/nccl/lib/libnccl.so.2");
    tree.lib(&library).build().cuda("cuda", 12, 9);
    let size = tree.at(&library).metadata().unwrap().len();
    for (wheel, size) in [("cu11-2.21.5", 1), ("cu12-2.32.7", size)] {
        tree.file(
            &format!("{SITE}/nvidia_nccl_{wheel}.dist-info/RECORD"),
            format!("nvidia/nccl/lib/libnccl.so.2,sha256=x,{size}\r\n"),
        );
    }
    let outcomes = tree
        .finder(&[VENV, "CUDA_ROOT=@/cuda"])
        .report(&["nccl==2.32.7", "cuda"])
        .unwrap();
    assert!(
        outcomes.iter().all(|outcome| outcome.result().is_ok()),
        "{outcomes:?}"
    );
}

#[test]
fn a_pin_on_a_release_with_no_library_is_raised() {
    let tree = Tree::new();
    tree.file(
        "app/pyproject.toml",
        "[project]\ndependencies = ['onnxruntime==1.17.1']\n[tool.uv]",
    )
    .dir("app/.venv");
    let error = tree
        .finder(&[])
        .project(tree.at("app"))
        .find("onnxruntime")
        .unwrap_err();
    says(&error.fixes()[0], &["uv add \"onnxruntime>=1.19\""]);
}

#[test]
fn an_old_libtorch_is_called_too_old() {
    let tree = Tree::new();
    tree.lib("torch/lib/libtorch.so")
        .build()
        .file("torch/build-version", "1.3.0+cpu")
        .file("torch/include/ATen/ATen.h", "");
    refused(
        tree.find("libtorch==1.9.0", &["LIBTORCH=@/torch"]),
        &["its version is 1.3.0, and it is too old"],
    );
}

#[test]
fn any_folder_of_an_install_leads_to_the_rest() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4)
        .lib("cuda/nvvm/lib64/libnvvm.so.4")
        .build()
        .dir("cuda/bin")
        .dir("cuda/lib/stubs");
    for folder in ["bin", "include", "nvvm", "nvvm/lib64", "lib/stubs"] {
        assert_eq!(
            version(tree.find("cuda[nvvm]", &[&format!("CUDA_PATH=@/cuda/{folder}")])),
            "12.4"
        );
    }
    tree.lib("cuda/lib/libcublas.so.12")
        .needs(&["libtool.so.1"])
        .build()
        .lib("cuda/tools/lib/libtool.so.1")
        .build();
    tree.find("cuda[cublas]", &["CUDA_PATH=@/cuda"]).unwrap();

    // As `pip install --target` leaves them.
    tree.provider("wheels/onnxruntime/capi", &["libcudart.so.12"])
        .dir("wheels/onnxruntime_gpu-1.23.2.dist-info");
    tree.cuda("wheels/nvidia/cuda_runtime", 12, 9)
        .lib("wheels/nvidia/cublas/lib/libcublas.so.12")
        .build();
    tree.find(
        "onnxruntime[cuda]",
        &["ONNXRUNTIME_ROOT=@/wheels/onnxruntime/capi"],
    )
    .unwrap();
    tree.find("cuda[cublas]", &["CUDA_ROOT=@/wheels/nvidia/cublas/lib"])
        .unwrap();
}

#[test]
fn a_model_rules_out_the_releases_that_fail_on_it() {
    let tree = Tree::new();
    let needs = |bytes: Vec<u8>| {
        let model = mlfind::Model::open(tree.file("m/model", bytes).at("m/model")).unwrap();
        model.requirement().unwrap().to_string()
    };
    assert_eq!(
        [needs(onnx(8, 16)), needs(onnx(8, 18)), needs(onnx(9, 19))],
        ["onnxruntime", "onnxruntime>=1.14", "onnxruntime>=1.15"]
    );
    let half = [
        field(1, field(4, "SkipLayerNormalization")),
        field(5, [0x10, 10]),
    ]
    .concat();
    assert_eq!(needs(onnx_with(8, 16, &half)), "onnxruntime!=1.20.0");
    tree.file("blobs/1", [0; 120])
        .link("m/weights.data", "../blobs/1");
    assert_eq!(
        needs(onnx_with(8, 16, &external_tensor())),
        "onnxruntime!=1.24.1"
    );
    let finder = tree
        .onnxruntime("ort", "1.24.1")
        .finder(&["ONNXRUNTIME_ROOT=@/ort"]);
    says(
        &finder.find("onnxruntime").unwrap().warnings()[0],
        &["1.24.2 mends that"],
    );
    refused(
        finder.model(tree.at("m/model")).find("onnxruntime"),
        &["behind a symbolic link", "1.24.2 mends that"],
    );

    // The first entry's contents follow its header, which starts the file.
    let mut script = zip(&["a/version", "a/constants.pkl"]);
    script[4 + 24] = 2;
    script.splice(4..4, [&[0; 26][..], b"3\n"].concat());
    let directory_at = script.len() - 6;
    script[directory_at] = 32;
    assert_eq!(needs(script), "libtorch>=1.6");
}

#[test]
fn an_old_plan_gets_a_word_and_a_huge_xml_is_not_read_through() {
    let tree = Tree::new();
    tree.lib("trt/libnvinfer.so.8.5.3")
        .build()
        .file("old.plan", [&b"ptrt"[..], &[0; 60]].concat());
    let library = tree
        .finder(&["TENSORRT_ROOT=@/trt"])
        .model(tree.at("old.plan"))
        .find("tensorrt")
        .unwrap();
    says(
        format!("{:?}", library.warnings()),
        &["only in the very release that built it"],
    );

    let huge = std::fs::File::options()
        .append(true)
        .open(tree.file("huge.xml", "<net>").at("huge.xml"))
        .unwrap();
    huge.set_len(200 << 30).unwrap();
    std::io::Write::write_all(&mut &huge, b"</net>").unwrap();
    assert_eq!(
        mlfind::Model::open(tree.at("huge.xml")).unwrap().format(),
        "openvino"
    );
}
