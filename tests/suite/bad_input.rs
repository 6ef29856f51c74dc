//! Broken files and tools get a reason, never a panic, a hang or a wrong choice.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use mlfind::ErrorKind;

use crate::support::*;

#[test]
fn each_unusable_file_has_its_own_reason_and_the_search_goes_on() {
    let tree = Tree::new();
    tree.cuda("root/usr/local/cuda", 12, 4);
    let whole = fs::read(tree.at("root/usr/local/cuda/lib/libcudart.so.12")).unwrap();
    tree.file("a/lib/libcudart.so.1", "version https://git-lfs")
        .file("a/lib/libcudart.so.2", "");
    tree.file("a/lib/libcudart.so.3", &whole[..whole.len() / 2])
        .dir("a/lib/libcudart.so.4");
    tree.link("a/lib/libcudart.so.5", "gone")
        .link("a/lib/libcudart.so.6", "libcudart.so.6");
    run(command("mkfifo").arg(tree.at("a/lib/libcudart.so.7"))).ok();
    let outcome = tree
        .finder(&["CONDA_PREFIX=@/a"])
        .report(&["cuda"])
        .unwrap()
        .remove(0);
    assert_eq!(outcome.result().unwrap().source(), "system");
    let reasons = [
        "not a regular file",
        "loop",
        "dangling",
        "not a regular file",
        "truncated",
        "empty",
        "not a library",
    ];
    assert_eq!(outcome.rejected().len(), reasons.len());
    for (rejection, reason) in outcome.rejected().iter().zip(reasons) {
        says(&rejection.problems()[0], &[reason]);
    }
}

#[test]
fn an_unreadable_folder_is_named() {
    let tree = Tree::new();
    tree.cuda("a", 12, 4).cuda("root/usr/local/cuda", 12, 1);
    run(command("cp").arg(probe_path()).arg(tree.at("probe"))).ok();
    fs::set_permissions(tree.at("a/lib"), fs::Permissions::from_mode(0o000)).unwrap();
    let mut probe = command(tree.at("probe"));
    // No folder is closed to root.
    if fs::read_dir(tree.at("a/lib")).is_ok() {
        probe.uid(65534);
    }
    let printed = run(probe
        .arg("cuda")
        .envs(tree.machine(&["CONDA_PREFIX=@/a"]))
        .current_dir("/"))
    .ok();
    fs::set_permissions(tree.at("a/lib"), fs::Permissions::from_mode(0o755)).unwrap();
    says(printed, &["12.1", "denied"]);
}

#[test]
fn headers_that_loop_block_or_never_end() {
    let tree = Tree::new();
    tree.lib("a/lib/libcudart.so.12").build().file(
        "a/include/cuda_runtime_api.h",
        "#define CUDART_VERSION A\n#define A CUDART_VERSION",
    );
    assert_eq!(version(tree.find("cuda", &["CUDA_ROOT=@/a"])), "12");
    fs::File::create(tree.at("a/include/cuda_runtime_api.h"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    refused(
        tree.find("cuda", &["CUDA_ROOT=@/a"]),
        &["over the limit of 16 MB"],
    );
    fs::remove_file(tree.at("a/include/cuda_runtime_api.h")).unwrap();
    run(command("mkfifo")
        .args(["a/include/cuda_runtime_api.h", "a/version.json"].map(|path| tree.at(path))))
    .ok();
    refused(
        tree.find("cuda", &["CUDA_ROOT=@/a"]),
        &["not a regular file"],
    );
}

#[test]
fn tools_that_hang_are_given_up_on() {
    let tree = Tree::new();
    tree.script("bin/cc", "exec sleep 30")
        .script("bin/nvidia-smi", "exec sleep 30");
    let error = refused(
        tree.find("cuda", &["CC=@/bin/cc", "MLFIND_TOOL_TIMEOUT=0.2"]),
        &["compiler gave no answer within 0.2 s", "nvidia-smi gave no"],
    );
    assert_eq!(error.kind(), ErrorKind::NotFound);
}

#[test]
fn tools_that_print_rubbish_are_ignored() {
    let tree = Tree::new();
    tree.cuda("root/usr/local/cuda", 12, 4)
        .script("bin/python3", "exec yes");
    tree.script(
        "bin/cc",
        "printf 'libraries: =\\377::.\\n#include\\n\\0'; exit 3",
    )
    .script("bin/nvidia-smi", "echo CUDA Version: N/A");
    assert_eq!(version(tree.find("cuda", &["CC=@/bin/cc"])), "12.4");
    assert!(!tree.finder(&["CC=@/bin/cc"]).host().unwrap().has_driver());
}

#[test]
fn dependencies_may_not_go_deeper_than_the_limit() {
    let tree = Tree::new();
    tree.lib("make/libaaa.so")
        .needs(&["libbbb.so"])
        .build()
        .lib("a/libcudart.so.12")
        .needs(&["lib000.so"])
        .build();
    let pattern = fs::read(tree.at("make/libaaa.so")).unwrap();
    let at = pattern
        .windows(9)
        .position(|bytes| bytes == b"libbbb.so")
        .unwrap();
    for number in 0..200 {
        let mut bytes = pattern.clone();
        bytes[at..at + 9].copy_from_slice(format!("lib{:03}.so", number + 1).as_bytes());
        tree.file(&format!("a/lib{number:03}.so"), bytes);
    }
    refused(tree.find("cuda", &["CUDA_LIB=@/a"]), &["limit of 128 deep"]);
}

#[test]
fn an_empty_entry_is_never_the_current_folder() {
    let tree = Tree::new();
    tree.cuda("here", 12, 4)
        .script("here/lib/nvcc", "")
        .script("here/lib/python3", "touch @/started");
    let settings = [
        "LD_LIBRARY_PATH=:/x::",
        "PATH=:.",
        "PKG_CONFIG_PATH=:",
        "CUDA_PATH=;:",
    ];
    let ran = run(command(probe_path())
        .arg("cuda")
        .envs(tree.machine(&settings))
        .current_dir(tree.at("here/lib")));
    assert_eq!((ran.code, tree.at("started").exists()), (Some(1), false));
}

/// Changes a few bytes of `sample` at a time. Some mutants must pass and some must be refused, and
/// every message must keep its shape.
pub(crate) fn mutate(sample: &[u8], name: &str, requirement: &str, target: &str, rounds: usize) {
    use std::os::unix::fs::FileExt;
    let tree = Tree::new();
    let mut random = Random(7);
    let mut passed = 0;
    let file = fs::File::options()
        .write(true)
        .open(
            tree.file(&format!("a/{name}"), sample)
                .at(&format!("a/{name}")),
        )
        .unwrap();
    let finder = tree.finder(&[]).root(tree.at("a")).target(target);
    for _ in 0..rounds {
        let end = [64, 1024, 16384, sample.len()][random.below(4)].min(sample.len());
        let places: Vec<usize> = (0..1 + random.below(8))
            .map(|_| random.below(end))
            .collect();
        for at in &places {
            file.write_at(
                &[[0, 0xff, 0x7f, b'\n', random.below(256) as u8][random.below(5)]],
                *at as u64,
            )
            .unwrap();
        }
        match finder.find(requirement) {
            Ok(_) => passed += 1,
            Err(error) => assert!(
                error
                    .to_string()
                    .lines()
                    .skip(1)
                    .all(|line| line.starts_with("  ")),
                "{error}"
            ),
        }
        places
            .iter()
            .for_each(|at| drop(file.write_at(&sample[*at..][..1], *at as u64)));
    }
    assert!(
        0 < passed && passed < rounds,
        "{passed} of {rounds} mutants of {name} passed"
    );
}

#[test]
fn mutated_binaries_never_panic() {
    let tree = Tree::new();
    tree.lib("a/libonnxruntime.so.1")
        .defines(&["VERS_1.2"])
        .floor("libc.so.6", "GLIBC_2")
        .runpath("$ORIGIN")
        .build();
    tree.archive("a/libonnxruntime.a", &["int x;"]);
    let host = mlfind::Finder::new().triple().unwrap();
    let read = |name| fs::read(tree.at("a").join(name)).unwrap();
    mutate(
        &read("libonnxruntime.so.1"),
        "libonnxruntime.so.1",
        "onnxruntime",
        &host,
        500,
    );
    mutate(
        &read("libonnxruntime.a"),
        "libonnxruntime.a",
        "onnxruntime[static]",
        &host,
        300,
    );
    let mut dll = foreign::dll(foreign::X64, [1, 2, 3, 4], &["a.dll"]);
    // The table of delay imports is made to be that of the imports.
    dll[0x58 + 112 + 13 * 8 + 1] = 2;
    mutate(
        &dll,
        "onnxruntime.dll",
        "onnxruntime",
        "x86_64-pc-windows-msvc",
        500,
    );
    let fat = foreign::fat(&[(
        foreign::APPLE_X64,
        foreign::dylib(foreign::APPLE_X64, "a", [1, 2, 3], &["@rpath/b"]),
    )]);
    mutate(
        &fat,
        "libonnxruntime.dylib",
        "onnxruntime",
        "x86_64-apple-darwin",
        500,
    );
}

#[test]
fn any_header_reads_as_the_version_that_it_defines_or_as_none() {
    let tree = Tree::new();
    let mut random = Random(3);
    tree.lib("a/lib/libcudart.so").build();
    let noise = [
        "/* # */",
        "// x\n",
        "\n",
        "\r\n",
        "\t",
        "/**/",
        "/*/ \n*/",
        "#define A B\n",
        "#if a / b\n",
        "/* é **/",
    ];
    for _ in 0..200 {
        let header = format!(
            "{}#define CUDART_VERSION 12040{}",
            random.soup(&noise, 8),
            random.pick(&["", " //", "/**/\r\n"])
        );
        assert_eq!(
            version(
                tree.file("a/include/cuda.h", &header)
                    .find("cuda", &["CUDA_ROOT=@/a"])
            ),
            "12.4",
            "{header:?}"
        );
        let pieces = [
            "#",
            "define ",
            "CUDART_VERSION ",
            "\\",
            "\n",
            "/",
            "*",
            "(",
            "9999999999999999999999",
            "é",
            "\0",
        ];
        let cuda = tree
            .file("a/include/cuda.h", random.soup(&pieces, 30))
            .find("cuda", &["CUDA_ROOT=@/a"]);
        assert_eq!(cuda.unwrap().version(), None);
    }
}

#[test]
fn any_variable_triple_or_system_file_gives_an_answer_or_a_tidy_error() {
    let tree = Tree::new();
    let mut random = Random(4);
    let pieces = [
        ":", ";", ",", "\"", "'", "~", "C", "\\", " ", "\n", "é", "=", "[", "*", "-", "x86_64",
        "linux", "535.1", "include ", "NAME", "@/x",
    ];
    for _ in 0..200 {
        for file in [
            "etc/os-release",
            "etc/ld.so.conf",
            "proc/driver/nvidia/version",
        ] {
            tree.file(&format!("root/{file}"), random.soup(&pieces, 12));
        }
        let finder = tree.finder(&[&format!("CUDA_PATH={}", random.soup(&pieces, 8))]);
        assert!(
            !finder
                .host()
                .unwrap()
                .distribution()
                .unwrap_or_default()
                .contains('\n')
        );
        let finder = if random.below(2) == 0 {
            finder
        } else {
            finder.target(&random.soup(&pieces, 4))
        };
        let error = finder.find("cuda").unwrap_err().to_string();
        assert!(
            error.lines().skip(1).all(|line| line.starts_with("  ")),
            "{error}"
        );
    }
}
