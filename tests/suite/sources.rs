//! The search order, and the variables.

use mlfind::{ErrorKind, Finder};

use crate::support::*;

#[test]
fn each_source_is_reached_only_when_those_before_it_have_nothing() {
    let tree = Tree::new();
    let places = [
        "given",
        "venv",
        "conda",
        "app/.venv",
        "toolkit",
        "pc",
        "flags",
        "loader",
        "root/usr/local/cuda",
    ];
    for (minor, place) in places.iter().enumerate() {
        tree.cuda(place, 12, minor as u32);
    }
    tree.script("toolkit/bin/nvcc", "")
        .file("pc/lib/pkgconfig/cudart-12.5.pc", "");
    tree.script(
        "cc",
        "case \"$*\" in *-print-search-dirs*) echo 'libraries: =@/flags/lib' ;; esac",
    );
    let settings = [
        "VIRTUAL_ENV=@/venv",
        "CONDA_PREFIX=@/conda",
        "CARGO_MANIFEST_DIR=@/app",
        "PATH=@/toolkit/bin",
        "PKG_CONFIG_PATH=@/pc/lib/pkgconfig",
        "CC=@/cc",
        "LD_LIBRARY_PATH=@/loader/lib",
    ];
    let finder = tree.finder(&settings).root(tree.at("given"));
    let sources = [
        "root",
        "environment",
        "environment",
        "environment",
        "path",
        "pkg-config",
        "compiler",
        "system",
        "system",
    ];
    for (minor, (place, source)) in places.into_iter().zip(sources).enumerate() {
        let outcome = finder
            .report(&[&format!("cuda>=12.{minor}")])
            .unwrap()
            .remove(0);
        let cuda = outcome.result().unwrap();
        assert_eq!(
            (
                tree.name(cuda.root()),
                cuda.source(),
                outcome.rejected().len()
            ),
            (place.into(), source, minor)
        );
    }
}

#[test]
fn no_process_is_started_when_the_environment_has_the_answer() {
    let tree = Tree::new();
    for tool in ["cc", "python3", "nvcc", "nvidia-smi"] {
        tree.script(&format!("bin/{tool}"), "touch @/started");
    }
    tree.provider("venv/lib", &["libcudart.so.12"])
        .cuda("venv", 12, 4);
    tree.find("onnxruntime[cuda]", &["VIRTUAL_ENV=@/venv", "CC=@/bin/cc"])
        .unwrap();
    assert!(!tree.at("started").exists());
    tree.find("onnxruntime[cuda]", &["CC=@/bin/cc"])
        .unwrap_err();
    assert!(tree.at("started").exists());
}

#[test]
fn pkg_config_points_at_folders_and_an_old_find_is_listed_as_refused() {
    let tree = Tree::new();
    tree.onnxruntime("old/lib", "1.16.3")
        .onnxruntime("root/usr/local/lib", "1.22.0");
    tree.file("pc/libonnxruntime.pc", "")
        .script("bin/pkg-config", "echo -L@/old/lib -lonnxruntime");
    let printed = probe(
        &["onnxruntime>=1.18"],
        &tree.machine(&["PKG_CONFIG_PATH=@/pc"]),
    )
    .ok();
    says(
        printed,
        &[
            "onnxruntime  1.22.0",
            "(pkg-config)",
            "1.16.3 is older than 1.18",
        ],
    );
}

#[test]
fn the_active_environment_beats_a_newer_toolkit() {
    let tree = Tree::new();
    tree.cuda("conda", 12, 6).cuda("root/usr/local/cuda", 13, 0);
    assert_eq!(
        version(tree.find("cuda", &["CONDA_PREFIX=@/conda"])),
        "12.6"
    );
}

#[test]
fn a_venv_counts_beside_the_package_or_its_workspace_and_no_higher() {
    let tree = Tree::new();
    tree.cuda(".venv", 11, 8)
        .file("repo/Cargo.toml", "[workspace]\r\n")
        .file("repo/crates/a/Cargo.toml", "[package]");
    tree.cuda("repo/crates/.venv", 13, 0);
    tree.find("cuda", &["CARGO_MANIFEST_DIR=@/repo/crates/a"])
        .unwrap_err();
    tree.cuda("repo/.venv", 12, 1);
    assert_eq!(
        version(tree.find("cuda", &["CARGO_MANIFEST_DIR=@/repo/crates/a"])),
        "12.1"
    );
}

#[test]
fn the_root_around_nvcc_is_checked_not_trusted() {
    let tree = Tree::new();
    tree.cuda("real", 12, 2)
        .script("real/bin/nvcc", "")
        .script("tools/bin/ccache", "")
        .link("cache/bin/nvcc", "@/tools/bin/ccache");
    tree.script("wrapper/bin/nvcc", "exec @/real/bin/nvcc \"$@\"")
        .link("linked/bin/nvcc", "@/real/bin/nvcc");
    for path in [
        "PATH=@/wrapper/bin",
        "PATH=@/linked/bin",
        "PATH=@/cache/bin:@/real/bin",
    ] {
        assert_eq!(version(tree.find("cuda", &[path])), "12.2", "{path}");
    }
    assert_eq!(
        tree.find("cuda", &["PATH=@/cache/bin"]).unwrap_err().kind(),
        ErrorKind::NotFound
    );
}

#[test]
fn python_tells_where_its_wheels_are() {
    let tree = Tree::new();
    tree.onnxruntime(&format!("{SITE}/onnxruntime/capi"), "1.21.0")
        .script("bin/python3", &format!("echo; echo @/{SITE}"));
    assert_eq!(
        tree.find("onnxruntime", &[]).unwrap().found_through(),
        "python3 on PATH"
    );
}

#[test]
fn the_compiler_may_have_a_wrapper_or_flags() {
    let tree = Tree::new();
    tree.lib("a/libarmnn.so.22.0")
        .build()
        .script("bin/ccache", "exec \"$@\"");
    tree.armnn_headers("b", 22, 0);
    for settings in [
        ["CC=cc -L@/a -I@/b", "X="],
        ["CC=ccache cc -I@/b", "LIBRARY_PATH=@/a"],
        ["CFLAGS=-L @/a", "CPATH=@/b"],
    ] {
        let variables = tree.variables(&[&["PATH=@/bin:/usr/bin:/bin"][..], &settings].concat());
        let armnn = Finder::new()
            .env(variables)
            .find("armnn[headers]==22.0.0")
            .unwrap();
        assert_eq!(
            (armnn.source(), tree.name(armnn.path())),
            ("compiler", "a/libarmnn.so.22.0".into())
        );
    }
}

#[test]
fn a_variable_is_final_but_the_message_names_what_would_fit() {
    let tree = Tree::new();
    tree.cuda("old", 11, 8)
        .cuda("root/usr/local/cuda", 12, 4)
        .dir("empty");
    let fix = tree.expand("fix: export CUDA_HOME=@/root/usr/local/cuda");
    refused(
        tree.find("cuda>=12", &["CUDA_HOME=@/old"]),
        &["refused 11.8", "(CUDA_HOME)", "would fit: CUDA 12.4", &fix],
    );
    refused(
        tree.find("cuda", &["CUDA_HOME=@/empty"]),
        &["it has no libcudart.so", &fix],
    );
    refused(
        tree.find("cuda", &["CUDA_HOME=@/typo"]),
        &["does not exist"],
    );
    assert_eq!(
        version(tree.find("cuda", &["CUDA_HOME=", "CUDA_PATH= "])),
        "12.4"
    );
}

#[test]
fn of_two_variables_the_first_wins_with_a_warning() {
    let tree = Tree::new();
    tree.cuda("a", 12, 1).cuda("b", 12, 4).link("c", "a");
    let cuda = tree
        .find("cuda==12.1", &["CUDA_HOME=@/b", "CUDA_PATH=@/a"])
        .unwrap();
    says(&cuda.warnings()[0], &["CUDA_PATH", "CUDA_HOME", "disagree"]);
    assert_eq!(
        tree.find("cuda", &["CUDA_HOME=@/c/lib", "CUDA_PATH=@/a"])
            .unwrap()
            .warnings(),
        []
    );
}

#[test]
fn a_scoped_variable_outranks_the_plain_one() {
    let tree = Tree::new();
    tree.cuda("plain", 12, 1)
        .cuda("scoped", 12, 4)
        .cuda("riscv", 12, 6);
    foreign::set_cpu(&tree, "riscv/lib/libcudart.so.12.6.1", 243);
    assert_eq!(
        version(tree.find(
            "cuda",
            &[
                "CUDA_ROOT=@/plain",
                "HOST_CUDA_PATH=@/scoped",
                "TARGET_CUDA_ROOT=@/riscv"
            ]
        )),
        "12.4"
    );
    for name in [
        "TARGET_CUDA_ROOT",
        "CUDA_ROOT_riscv64gc_unknown_linux_gnu",
        "CUDA_LIB_riscv64gc-unknown-linux-gnu",
    ] {
        let finder = tree.finder(&["CUDA_ROOT=@/plain", &format!("{name}=@/riscv")]);
        assert_eq!(
            version(finder.target("riscv64gc-unknown-linux-gnu").find("cuda")),
            "12.6"
        );
    }
}

#[test]
fn the_variable_of_ort_comes_first_only_at_run_time() {
    let tree = Tree::new();
    tree.onnxruntime("a", "1.20.0").onnxruntime("b", "1.21.0");
    let both = ["ORT_LIB_PATH=@/a", "ORT_DYLIB_PATH=@/b/libonnxruntime.so.1"];
    assert_eq!(version(tree.find("onnxruntime", &both)), "1.21.0");
    let triple = format!("TARGET={}", Finder::new().triple().unwrap());
    assert_eq!(
        version(tree.find(
            "onnxruntime",
            &[both[0], both[1], &triple, "HOST=x", "OUT_DIR=@/out"]
        )),
        "1.20.0"
    );
}

#[test]
fn paths_are_taken_as_people_type_them() {
    let tree = Tree::new();
    for (folder, typed) in [
        ("my sdks/é, v2", "@/my sdks/é, v2"),
        ("c:/a;b", "@/gone:@/c:/a;b"),
        ("odd [1]*?", "@/odd [1]*?"),
        ("quoted", " \"@/quoted\"\r"),
        ("home/cuda", "~/cuda"),
        ("shell/sdk", "./sdk"),
        ("listed", ":@/listed::"),
    ] {
        tree.cuda(folder, 12, 4);
        let cuda = tree
            .find(
                "cuda",
                &[&format!("CUDA_PATH={typed}"), "HOME=@/home", "PWD=@/shell"],
            )
            .unwrap();
        assert_eq!(tree.name(cuda.root()), folder);
    }
    refused(
        tree.find("cuda", &["CUDA_PATH=sdk", "PWD=@/home"]),
        &["relative path `sdk`", "absolute path"],
    );
    refused(
        tree.find("cuda", &["CUDA_PATH=C:\\CUDA\\v12"]),
        &["C:\\CUDA\\v12"],
    );
}
