//! The example `probe`, run as a program.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use tinyjson::JsonValue;

use crate::support::*;

fn stack(tree: &Tree, cuda_minor: u32) -> Vec<(String, String)> {
    tree.cuda("env", 12, cuda_minor)
        .lib("env/lib/libcudnn.so.9.10.2")
        .build();
    tree.provider(
        "env/lib",
        &["env/lib/libcudart.so.12", "env/lib/libcudnn.so.9"],
    );
    tree.machine(&["CONDA_PREFIX=@/env"])
}

fn json(text: &str) -> JsonValue {
    text.parse()
        .unwrap_or_else(|error| panic!("{error}: {text}"))
}

fn text(value: &JsonValue) -> &str {
    value.get::<String>().unwrap()
}

#[test]
fn the_exit_status_tells_met_from_unmet_from_misused() {
    let tree = Tree::new();
    let machine = stack(&tree, 9);
    let cases: [(&[&str], i32); 13] = [
        (&[], 0),
        (&["--help"], 0),
        (&["cuda>=12", "onnxruntime[cuda]"], 0),
        (&["tensorrt; target_os == 'none'"], 0),
        (&["cuda>=13"], 1),
        (&["cuda", "tensorrt"], 1),
        (&["cuda>=13", "cuda<12"], 1),
        (&["cuda 12"], 2),
        (&["cudda"], 2),
        (&["--jsn"], 2),
        (&["--target"], 2),
        (&["--target", "toaster"], 2),
        (&["-r", "/no/such/file"], 2),
    ];
    for (arguments, code) in cases {
        assert_eq!(probe(arguments, &machine).code, Some(code), "{arguments:?}");
    }
}

#[test]
fn a_survey_starts_with_the_host_and_has_no_colour_in_a_pipe() {
    let tree = Tree::new();
    tree.file("root/etc/os-release", "NAME=\"Test Linux\"\nVERSION_ID=7\n");
    let printed = probe(&[], &stack(&tree, 9)).ok();
    assert!(
        printed.starts_with("host         Test Linux 7") && !printed.contains('\x1b'),
        "{printed}"
    );
    says(
        printed,
        &[
            "armnn        not found",
            "onnxruntime  1.23.2 (CONDA_PREFIX)",
            "cuda         12.9",
            "cudnn        9.10.2",
        ],
    );
}

#[test]
fn json_has_the_promised_keys_whatever_a_path_holds() {
    let tree = Tree::new();
    let dir = "a \"b\" \\ \n é";
    tree.cuda(dir, 12, 4).cuda("old", 11, 8);
    let machine = tree.machine(&[
        "VIRTUAL_ENV=@/old",
        &format!("CONDA_PREFIX=@/{dir}"),
        "MLFIND_RPATH=origin",
    ]);
    let report = json(&probe(&["--json", "cuda>=12", "armnn"], &machine).stdout);
    assert_eq!(report["format"], 1.0.into());
    assert!(text(&report["target"]).contains("-linux-"));
    let cuda = &report["results"][0];
    let armnn = &report["results"][1];
    assert_eq!(
        ["requirement", "name", "version", "source"].map(|key| text(&cuda[key])),
        ["cuda>=12", "cuda", "12.4", "environment"]
    );
    assert_eq!(
        text(&cuda["path"]),
        tree.expand(&format!("@/{dir}/lib/libcudart.so.12.4.1"))
    );
    assert_eq!(
        text(&cuda["include_dirs"][0]),
        tree.expand(&format!("@/{dir}/include"))
    );
    assert_eq!(
        text(&cuda["rejected"][0]["path"]),
        tree.expand("@/old/lib/libcudart.so.11.8.1")
    );
    assert_eq!(
        text(&cuda["rejected"][0]["reason"]),
        "11.8 is older than 12"
    );
    assert_eq!(
        [&cuda["found"], &armnn["found"], &armnn["version"]],
        [&true.into(), &false.into(), &().into()]
    );
    says(text(&armnn["fixes"][0]), &["ARMNN_ROOT"]);

    let not_utf8 = tree.0.join(OsStr::from_bytes(b"caf\xe9"));
    fs::rename(tree.at("old"), &not_utf8).unwrap();
    let printed = run(command(probe_path())
        .args(["--json", "cuda"])
        .env("CUDA_ROOT", not_utf8)
        .env("MLFIND_RPATH", "origin"))
    .ok();
    assert_eq!(text(&json(&printed)["results"][0]["version"]), "11.8");
}

#[test]
fn all_shows_the_installs_after_the_winner() {
    let tree = Tree::new();
    tree.cuda("root/opt/cuda", 13, 0)
        .cuda("root/opt/cuda-11", 11, 8);
    let machine = stack(&tree, 9);
    assert!(!probe(&["cuda>=12"], &machine).ok().contains("13.0"));
    says(
        probe(&["--all", "cuda>=12"], &machine).ok(),
        &["12.9", "also fits  13.0", "refused    11.8"],
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let tree = Tree::new();
    let machine = stack(&tree, 9);
    let read = |contents: &str| {
        probe(
            &[
                "--json",
                "-r",
                &tree.file("r.txt", contents).expand("@/r.txt"),
            ],
            &machine,
        )
    };
    let clean = read("cuda>=12\nonnxruntime[cuda]\n").ok();
    for saved in [
        "\u{feff}cuda>=12\r\nonnxruntime[cuda]\r\n",
        "# needs\n\n  CUDA >= 12  # for the provider\n\t\nOnnxRuntime [ CUDA ]",
        "cuda>=12\ronnxruntime[cuda]#",
    ] {
        assert_eq!(read(saved).ok(), clean, "{saved:?}");
    }
    says(
        read("cuda\r\n\r\n# fine\r\ncudnn 9\r\n").failed(),
        &["r.txt, line 4"],
    );
    says(read(&"#".repeat(2 << 20)).failed(), &["limit of 1 MB"]);
}

#[test]
fn pins_hold_on_the_same_machine_and_fail_on_another() {
    let tree = Tree::new();
    let other = Tree::new();
    let machine = stack(&tree, 9);
    let differing = stack(&other, 8);
    let stored = format!("{REPO}/tests/data/pins-format-1.txt");
    let pins = probe(&["--freeze", "onnxruntime[cuda]"], &machine).ok();
    assert!(pins.starts_with("# mlfind pins, format 1, for "));
    assert!(
        pins.lines()
            .skip(1)
            .eq(fs::read_to_string(&stored).unwrap().lines().skip(1)),
        "{pins}"
    );

    let surveyed = tree
        .file("pins.txt", probe(&["--freeze"], &machine).ok())
        .expand("@/pins.txt");
    for file in [&stored, &surveyed] {
        probe(&["-r", file], &machine).ok();
        let ran = probe(&["-r", file], &differing);
        assert_eq!(ran.code, Some(1));
        says(ran.stdout, &["no cuda==12.9 fits"]);
    }
    tree.file("pins.txt", "# mlfind pins, format 2\ncuda\n");
    says(
        probe(&["-r", &surveyed], &machine).failed(),
        &["newer mlfind"],
    );
}

#[test]
fn check_runs_a_program_and_keep_overwrites_nothing() {
    let tree = Tree::new();
    tree.cuda("my env", 12, 4)
        .lib("my env/lib/libonnxruntime.so.1.22.0")
        .code("void OrtGetApiBase(void) { __builtin_trap(); }")
        .build()
        .file("kept/cuda.c", "mine");
    let machine = tree.variables(&["CONDA_PREFIX=@/my env"]);
    let kept = tree.expand("@/kept");
    let ran = probe(
        &["--check", "--keep", &kept, "cuda", "onnxruntime"],
        &machine,
    );
    assert_eq!(ran.code, Some(1));
    says(
        ran.stdout,
        &[
            "check cuda: ok, the CUDA runtime is 12.4",
            "check onnxruntime: FAILED, the program failed",
        ],
    );
    assert_eq!(fs::read_to_string(tree.at("kept/cuda.c")).unwrap(), "mine");
    assert_eq!(
        run(command("sh").arg(tree.at("kept/cuda-2.sh"))).ok(),
        "the CUDA runtime is 12.4\n"
    );
}

#[test]
fn check_gives_up_on_a_program_that_hangs_and_shows_the_others_first() {
    let tree = Tree::new();
    let hang = "int pause(void); void *OrtGetApiBase(void) { for (;;) pause(); }";
    tree.cuda("env", 12, 4)
        .lib("env/lib/libonnxruntime.so.1.22.0")
        .code(hang)
        .build();
    let ran = probe(
        &["--check", "onnxruntime", "cuda"],
        &tree.variables(&["CONDA_PREFIX=@/env", "MLFIND_TOOL_TIMEOUT=1"]),
    );
    assert_eq!(ran.code, Some(1));
    let last = "check onnxruntime: FAILED, the program gave no answer within 3 s";
    says(
        ran.stdout,
        &[&format!("check cuda: ok, the CUDA runtime is 12.4\n{last}")],
    );
}

#[test]
fn a_folder_whose_name_is_not_utf8_is_never_taken_for_another() {
    let tree = Tree::new();
    tree.cuda("env", 12, 4).file(
        "work/headers/cuda_runtime_api.h",
        "#define CUDART_VERSION 12040\n",
    );
    let machine = tree.variables(&["CONDA_PREFIX=@/env"]);
    let odd = tree.at("work").join(OsStr::from_bytes(b"caf\xe9"));
    let probe = |arguments: &[&[u8]]| {
        let mut probe = command(probe_path());
        probe
            .args(arguments.iter().map(|bytes| OsStr::from_bytes(bytes)))
            .arg("cuda");
        probe
            .envs(machine.iter().cloned())
            .current_dir(tree.at("work"));
        probe
    };

    says(
        run(&mut probe(&[b"--check", b"--keep", b"caf\xe9"])).stdout,
        &["FAILED", "is not UTF-8"],
    );
    assert_eq!(fs::read_dir(tree.at("work")).unwrap().count(), 1);

    fs::rename(tree.at("work/headers"), &odd).unwrap();
    says(
        run(probe(&[b"--check"]).env("CUDA_INCLUDE", &odd)).stdout,
        &["FAILED", "is not UTF-8"],
    );
    run(&mut probe(&[b"--bundle", b"caf\xe9"])).ok();
    assert!(odd.join("libcudart.so.12").is_file());
}

#[test]
fn a_file_with_no_requirement_is_an_error() {
    let tree = Tree::new();
    for contents in [
        "",
        "\u{feff}\r\n",
        "# mlfind pins, format 1, for x86_64\n  # cuda\n",
    ] {
        let ran = probe(
            &["-r", &tree.file("r.txt", contents).expand("@/r.txt")],
            &[],
        );
        assert_eq!(ran.code, Some(2));
        says(ran.stderr, &["r.txt has no requirement"]);
    }
    for option in ["--freeze", "--check"] {
        says(
            probe(&[option], &tree.machine(&[])).failed(),
            &["no SDK was found"],
        );
    }
}

#[test]
fn output_that_cannot_be_written_is_an_error_but_a_closed_pipe_is_none() {
    let tree = Tree::new();
    let machine = stack(&tree, 9);
    for option in ["--freeze", "--json", "--all", "--help"] {
        let mut probe = command(probe_path());
        probe.args([option, "cuda"]).envs(machine.clone());
        let full = fs::File::create("/dev/full").unwrap();
        says(
            run(probe.stdout(full)).failed(),
            &["can't write the output"],
        );
        let (reader, writer) = std::os::unix::net::UnixStream::pair().unwrap();
        drop(reader);
        run(probe.stdout(std::os::fd::OwnedFd::from(writer))).ok();
    }
}

#[test]
fn the_command_explains_itself() {
    assert_eq!(
        probe(&["--version"], &[]).ok(),
        concat!("mlfind ", env!("CARGO_PKG_VERSION"), "\n")
    );
    says(
        probe(&["--help"], &[]).ok(),
        &["tflite-parser", "MLFIND_RPATH", "<NAME>_ROOT"],
    );
    says(
        probe(&["--jsn"], &[]).failed(),
        &["a similar argument exists: '--json'"],
    );
    says(
        probe(&["completions", "bash"], &[]).ok(),
        &["--bundle", "complete -F"],
    );
    let tree = Tree::new();
    let coloured = probe(&["cuda"], &tree.machine(&["CLICOLOR_FORCE=1"])).stdout;
    says(coloured, &["\x1b[31mno cuda fits", "\x1b[32m  fix: "]);
}

#[test]
fn requirements_keep_their_order_across_files_and_arguments() {
    let tree = Tree::new();
    let file = tree.file("r.txt", "cudnn").expand("-r@/r.txt");
    let report = json(&probe(&["--json", "onnxruntime", &file, "cuda"], &stack(&tree, 9)).ok());
    let names = [0, 1, 2].map(|index| text(&report["results"][index]["name"]));
    assert_eq!(names, ["onnxruntime", "cudnn", "cuda"]);
}

#[test]
fn a_failed_freeze_leaves_nothing_that_passes_and_utf_16_is_read() {
    let tree = Tree::new();
    let pins = tree.expand("@/pins.txt");
    for requirement in ["onnxruntime", "nonsense"] {
        let frozen = run(command(probe_path())
            .args(["--freeze", requirement])
            .envs(tree.machine(&[])));
        tree.file("pins.txt", &frozen.stdout);
        says(
            probe(&["-r", &pins], &[]).failed(),
            &["the --freeze that wrote it failed"],
        );
    }
    tree.file(
        "pins.txt",
        "\u{feff}cuda\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>(),
    );
    tree.cuda("cuda", 12, 4);
    says(
        probe(&["-r", &pins], &tree.machine(&["CUDA_ROOT=@/cuda"])).ok(),
        &["12.4"],
    );
}

#[test]
fn spellings_from_other_tools_get_the_right_one() {
    let cases = [
        ("onnxruntime-gpu==1.23.2", "write `onnxruntime[cuda]`"),
        ("nvidia-cudnn-cu12", "write `cudnn`"),
        ("nvidia-cublas-cu12", "write `cuda[cublas]`"),
        ("torch>=2", "write `libtorch`"),
        (
            "onnxruntime==1.23.2 --hash=sha256:00",
            "`--hash` and continued lines are pip's",
        ),
        ("cuda; target_os == 'linx'", r#"write "linux""#),
        ("cuda; target_os == 'darwin'", r#"write "macos""#),
    ];
    for (typed, meant) in cases {
        says(probe(&[typed], &[]).failed(), &[meant]);
    }
    probe(&["cuda; target_os == 'solaris'"], &[]).ok();
}

#[test]
fn the_variables_of_cargos_configuration_count() {
    let tree = Tree::new();
    tree.onnxruntime("app/vendor/lib", "1.22.0")
        .onnxruntime("shell/lib", "1.20.0")
        .dir("app/src");
    let finds = |entry: &str, settings: &[&str]| {
        tree.file(
            "app/.cargo/config.toml",
            tree.expand(&format!("[env]\nONNXRUNTIME_ROOT = {entry}")),
        );
        let mut mlfind = command(probe_path());
        mlfind
            .args(["--freeze", "onnxruntime"])
            .envs(tree.machine(settings));
        run(mlfind.current_dir(tree.at("app/src"))).ok()
    };
    let shell = ["ONNXRUNTIME_ROOT=@/shell"];
    says(finds("'@/app/vendor'", &[]), &["==1.22.0"]);
    says(
        finds("{ value = 'vendor', relative = true }", &[]),
        &["==1.22.0"],
    );
    says(
        finds("{ value = 'vendor', relative = true }", &shell),
        &["==1.20.0"],
    );
    says(
        finds(
            "{ value = 'vendor', relative = true, force = true }",
            &shell,
        ),
        &["==1.22.0"],
    );
}
