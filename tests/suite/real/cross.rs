use std::path::{Path, PathBuf};
use std::process::Command;

use super::{PRINT_ORT_VERSION, RELU, SITE, example, sdk, set};
use crate::builds::LINK_ONNXRUNTIME;
use crate::bundles::bundle;
use crate::support::{Consumer, REPO, Tree, command, probe, run, says, target_dir};

pub(super) const ARM: &str = "aarch64-unknown-linux-gnu";
/// Wine 8 lacks a DLL that the standard library of `x86_64-pc-windows-gnu` needs.
pub(super) const WINDOWS: &str = "x86_64-win7-windows-gnu";

pub(super) fn cargo(consumer: &Consumer, arguments: &[&str], target: &str) -> Command {
    let mut cargo = consumer.cargo_of(Path::new(&sdk("rust-cross/bin/cargo")), arguments);
    cargo
        .env("RUSTC", sdk("rust-cross/bin/rustc"))
        .env("CARGO_TARGET_DIR", target_dir().join("cross"));
    cargo
        .env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "cc")
        .env_remove("CARGO_NET_OFFLINE");
    cargo
        .env(
            "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER",
            "aarch64-linux-gnu-gcc",
        )
        .args(["--target", target]);
    if target == WINDOWS {
        cargo
            .arg("-Zbuild-std")
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_TARGET_X86_64_WIN7_WINDOWS_GNU_RUNNER", "wine");
        cargo.envs(wine_settings());
    }
    cargo
}

pub(super) fn built(target: &str, name: &str) -> PathBuf {
    target_dir().join(format!("cross/{target}/debug/{name}"))
}

/// The first call sets Wine's prefix up, with the libraries that rust-lld needs for MSVC.
pub(super) fn wine_settings() -> [(&'static str, PathBuf); 2] {
    static SET_UP: std::sync::Once = std::sync::Once::new();
    let settings = [
        (
            "WINEPREFIX",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("wine"),
        ),
        ("WINEDEBUG", "-all".into()),
    ];
    SET_UP.call_once(|| {
        run(command(format!("{REPO}/build-support/msvc-kit"))
            .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("msvc-kit"))
            .envs(settings.clone()))
        .ok();
    });
    settings
}

fn wine(name: &str) -> Command {
    let mut wine = command("wine");
    wine.envs(wine_settings()).arg(built(WINDOWS, name));
    wine
}

fn qemu(program: &Path) -> String {
    run(command("qemu-aarch64")
        .args(["-L", "/usr/aarch64-linux-gnu"])
        .arg(program))
    .ok()
}

#[test]
#[ignore = "needs cross debian aarch64-linux-gnu-g++ qemu-aarch64"]
fn arm_nn_runs_its_network_under_qemu_and_the_hosts_is_never_chosen() {
    let tree = Tree::new();
    let host = set("ARMNN_ROOT", "armnn");
    let target = set("ARMNN_ROOT_aarch64_unknown_linux_gnu", "armnn-arm64");
    let consumer = example(&tree, "armnn", "armnn_cross").with(&[&host]);
    says(
        run(&mut cargo(&consumer, &["build"], ARM)).failed(),
        &["built for x86_64", "the target is aarch64"],
    );
    run(&mut cargo(
        &consumer.with(&[&host, &target]),
        &["build"],
        ARM,
    ))
    .ok();
    says(qemu(&built(ARM, "armnn_cross")), &[RELU]);
}

#[test]
#[ignore = "needs cross aarch64-linux-gnu-g++ qemu-aarch64"]
fn a_bundle_of_arm_nn_runs_under_qemu_with_the_sdk_gone() {
    let tree = Tree::new();
    run(command("cp")
        .arg("-a")
        .arg(sdk("armnn-arm64"))
        .arg(tree.at("armnn")))
    .ok();
    let consumer = example(&tree, "armnn", "armnn_device").with(&["ARMNN_ROOT=@/armnn"]);
    run(&mut cargo(&consumer, &["build"], ARM)).ok();
    let said = bundle(&tree, &built(ARM, "armnn_device"), "device", &[]).ok();
    says(
        &said,
        &[
            "CpuRef_backend.so",
            "needs glibc 2.",
            "libstdc++ with GLIBCXX_3.4.",
        ],
    );
    assert!(!said.contains("no licence"), "{said}");
    says(
        std::fs::read_to_string(tree.at("device/armnn_device.cdx.json")).unwrap(),
        &["pkg:deb/debian/libarmnn-cpuref-backend"],
    );

    for entry in tree
        .at("armnn/usr/lib/aarch64-linux-gnu")
        .read_dir()
        .unwrap()
        .flatten()
    {
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with("libflatbuffers")
        {
            std::fs::remove_file(entry.path()).unwrap();
        }
    }
    let checked = probe(
        &["--check", "--target", ARM, "armnn[tflite-parser]"],
        &consumer.variables,
    );
    says(checked.ok(), &["the device must have libflatbuffers.so"]);
    std::fs::remove_dir_all(tree.at("armnn")).unwrap();
    says(qemu(&tree.at("device/armnn_device")), &[RELU]);
}

#[test]
#[ignore = "needs cross wheels aarch64-linux-gnu-g++ qemu-aarch64"]
fn check_only_links_for_another_target_and_what_it_keeps_runs_there() {
    let tree = Tree::new();
    let machine = tree.variables(&[
        &set("ARMNN_ROOT", "armnn-arm64"),
        &set("VIRTUAL_ENV", "aarch64"),
    ]);
    let arguments = [
        "--check",
        "--keep",
        &tree.expand("@/kept"),
        "--target",
        ARM,
        "armnn",
        "onnxruntime",
    ];
    let printed = probe(&arguments, &machine).ok();
    for (name, answer) in [("armnn", "built a network"), ("onnxruntime", "1.23.2")] {
        says(
            &printed,
            &[&format!("check {name}: ok, compiled and linked; not run")],
        );
        says(qemu(&tree.at(&format!("kept/{name}/trial"))), &[answer]);
    }
}

#[test]
#[ignore = "needs cross"]
fn arm_nn_for_32_bit_arm_is_read_and_its_float_abi_counts() {
    let tree = Tree::new();
    let root = set("ARMNN_ROOT", "armnn-armhf");
    let no_sysroot = "PKG_CONFIG_SYSROOT_DIR=";
    let find = |root: &str, target| {
        tree.finder(&[root, no_sysroot])
            .target(target)
            .find("armnn[tflite-parser]")
    };
    let armnn = find(&root, "armv7-unknown-linux-gnueabihf").unwrap();
    assert_eq!(
        armnn.version(),
        find(&set("ARMNN_ROOT", "armnn-arm64"), ARM)
            .unwrap()
            .version()
    );
    assert!(
        armnn
            .runtime_files()
            .iter()
            .any(|(name, _)| name.starts_with("libflatbuffers.so")),
        "{armnn:?}"
    );
    says(
        find(&root, "armv7-unknown-linux-gnueabi").unwrap_err(),
        &["hard-float"],
    );

    // With no file by the library's own name, the linker gets a stand-in that has its symbols.
    tree.file("renamed/libarmnn.so", std::fs::read(armnn.path()).unwrap());
    let said = tree.directives(
        "armv7-unknown-linux-gnueabihf",
        "armnn",
        &["ARMNN_ROOT=@/renamed", no_sysroot],
    );
    let symbols = |file: &Path| {
        let listed = run(command("readelf").args(["--dyn-syms", "--wide"]).arg(file)).ok();
        let defined = listed.lines().filter(|line| !line.contains(" UND "));
        let names = defined
            .filter_map(|line| line.rsplit(' ').next())
            .filter(|name| name.starts_with("_Z"));
        names
            .map(str::to_owned)
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert!(symbols(armnn.path()).len() > 100);
    assert!(tree.linked(&said).starts_with(tree.at("target")));
    assert_eq!(symbols(&tree.linked(&said)), symbols(armnn.path()));
}

#[test]
#[ignore = "needs cross aarch64-linux-gnu-g++ qemu-aarch64"]
fn cpuacc_runs_a_network_under_qemu() {
    let tree = Tree::new();
    let arguments = [
        "--check",
        "--keep",
        &tree.expand("@/kept"),
        "--target",
        ARM,
        "armnn[cpuacc]",
    ];
    probe(
        &arguments,
        &tree.variables(&[&set("ARMNN_ROOT", "armnn-arm64")]),
    )
    .ok();
    let mut qemu = command("qemu-aarch64");
    qemu.args(["-L", "/usr/aarch64-linux-gnu"])
        .arg(tree.at("kept/armnn/trial"));
    says(
        run(qemu.arg(sdk("armnn-arm64/usr/lib/aarch64-linux-gnu/armnn22"))).ok(),
        &["on CpuAcc, ReLU of [-1, 0, 2] is [0, 0, 2]"],
    );
}

#[test]
#[ignore = "needs cross wheels aarch64-linux-gnu-g++ qemu-aarch64"]
fn the_arm_wheel_starts_under_qemu() {
    let tree = Tree::new();
    let consumer = Consumer::new(&tree, "arm_wheel", LINK_ONNXRUNTIME, PRINT_ORT_VERSION)
        .with(&[&set("VIRTUAL_ENV", "aarch64")]);
    run(&mut cargo(&consumer, &["build"], ARM)).ok();
    says(qemu(&built(ARM, "arm_wheel")), &["1.23.2"]);
}

#[test]
#[ignore = "needs cross wheels x86_64-w64-mingw32-g++ wine llvm-mc"]
fn programs_and_the_probe_run_under_wine() {
    let tree = Tree::new();
    let build = r#"mlfind::link_all(&["onnxruntime", "cuda"]);"#;
    let main = format!(
        r#"{PRINT_ORT_VERSION} extern "system" {{ fn cudaRuntimeGetVersion(version: &mut i32) -> i32; }}
        let mut version = 0;
        unsafe {{ cudaRuntimeGetVersion(&mut version) }};
        println!("{{version}} {{:?}}", mlfind::built!().verify().unwrap());
        }} #[test] fn starts() {{ main();"#
    );
    let consumer = Consumer::new(&tree, "windows", build, &main)
        .at_run_time("load")
        .with(&[&set("VIRTUAL_ENV", "windows")]);
    says(
        run(&mut cargo(&consumer, &["run"], WINDOWS)).ok(),
        &["1.23.2", "12090"],
    );
    says(
        run(&mut cargo(&consumer, &["test"], WINDOWS)).ok(),
        &["1 passed"],
    );

    let apart = tree.at("target");
    run(cargo(&consumer, &["build"], WINDOWS)
        .env("CARGO_TARGET_DIR", &apart)
        // The build script has to run again, to learn of the new folder.
        .env("MLFIND_RPATH", "absolute")
        .env("CARGO_BUILD_BUILD_DIR", target_dir().join("cross")))
    .ok();
    says(
        run(command("wine")
            .envs(wine_settings())
            .arg(apart.join(WINDOWS).join("debug/windows.exe")))
        .ok(),
        &["1.23.2"],
    );

    // A bad copy where Windows looks next must not matter.
    let system32 = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("wine/drive_c/windows/system32/onnxruntime.dll");
    std::fs::copy(
        sdk(&format!(
            "windows/{SITE}/nvidia/cuda_runtime/bin/cudart64_12.dll"
        )),
        system32,
    )
    .unwrap();
    let printed = run(&mut wine("windows.exe")).ok();
    assert!(
        printed.contains("1.23.2") && !printed.contains("not loaded"),
        "{printed}"
    );

    let venv = format!("Z:{}", sdk("windows").replace('/', "\\"));
    let main = r#"let library = mlfind::load("onnxruntime").unwrap();
        println!("{} {}", library.version().unwrap(), library.symbol("OrtGetApiBase").is_some());"#;
    run(&mut cargo(
        &Consumer::new(&tree, "windows_load", "", main).at_run_time("load"),
        &["build"],
        WINDOWS,
    ))
    .ok();
    // The DLL beside the program wins, and knows only its minor.
    says(
        run(wine("windows_load.exe").env("VIRTUAL_ENV", &venv)).ok(),
        &["1.23 true"],
    );
    std::fs::copy(
        built(WINDOWS, "windows_load.exe"),
        tree.dir("alone").at("alone/load.exe"),
    )
    .unwrap();
    let mut alone = command("wine");
    alone
        .envs(wine_settings())
        .env("VIRTUAL_ENV", &venv)
        .arg(tree.at("alone/load.exe"));
    says(run(&mut alone).ok(), &["1.23.2 true"]);

    run(cargo(&consumer, &["build", "--example", "probe"], WINDOWS).current_dir(REPO)).ok();
    let printed = run(wine("examples/probe.exe").env("VIRTUAL_ENV", &venv)).ok();
    says(
        printed,
        &[
            "host         Windows",
            "onnxruntime  1.23.2 (VIRTUAL_ENV)",
            "cuda         12.9 (VIRTUAL_ENV)",
        ],
    );

    // Windows PowerShell 5.1 has no `&&`, and runs a quoted program only after `&`.
    let failed = run(wine("examples/probe.exe")
        .arg("onnxruntime>=1.30")
        .current_dir(tree.dir("my app").at("my app")))
    .stdout;
    says(&failed, &["-m venv", "; if ($?) { & \""]);
    assert!(!failed.contains("&&"), "{failed}");
}

#[test]
#[ignore = "needs cross wheels aarch64-linux-gnu-g++ qemu-aarch64"]
fn a_dependent_with_no_build_script_starts_under_qemu() {
    let tree = Tree::new();
    Consumer::new(&tree, "arm_lib", LINK_ONNXRUNTIME, "")
        .into_lib(&format!("pub fn print() {{ {PRINT_ORT_VERSION} }}"));
    let app = Consumer::dependent(&tree, "arm_app", "arm_lib::print();", &["arm_lib"])
        .with(&[&set("VIRTUAL_ENV", "aarch64")]);
    run(&mut cargo(&app, &["build"], ARM)).ok();
    says(qemu(&built(ARM, "arm_app")), &["1.23.2"]);
}

#[test]
#[ignore = "needs cross aarch64-linux-gnu-g++"]
fn a_sysroot_that_only_the_compiler_is_given_may_have_a_newer_glibc() {
    let tree = Tree::new();
    tree.file("libc.c", "int newer(void) { return 0; }")
        .file("libc.map", "GLIBC_2.38 { newer; };");
    tree.file(
        "sdk.c",
        "int newer(void); int OrtGetApiBase(void) { return newer(); }",
    )
    .dir("device/usr/lib")
    .dir("ort/lib");
    let make = "aarch64-linux-gnu-gcc -shared -nostdlib -o device/usr/lib/libc.so.6 -Wl,-soname,libc.so.6,--version-script=libc.map libc.c &&
        aarch64-linux-gnu-gcc -shared -nostdlib -o ort/lib/libonnxruntime.so.1 -Wl,-soname,libonnxruntime.so.1 sdk.c device/usr/lib/libc.so.6";
    run(command("sh").args(["-c", make]).current_dir(&tree.0)).ok();
    let main = r#"extern "C" { fn OrtGetApiBase() -> i32; } unsafe { OrtGetApiBase() };"#;
    let consumer = Consumer::new(&tree, "newer_glibc", LINK_ONNXRUNTIME, main)
        .with(&["ONNXRUNTIME_ROOT=@/ort"]);
    says(
        run(&mut cargo(&consumer, &["build"], ARM)).failed(),
        &["GLIBC_2.38", "no sysroot was given"],
    );
    let consumer = consumer.with(&["ONNXRUNTIME_ROOT=@/ort", "TARGET_CFLAGS=--sysroot=@/device"]);
    run(&mut cargo(&consumer, &["build"], ARM)).ok();
}

#[test]
#[ignore = "needs cross wheels aarch64-linux-gnu-g++ qemu-aarch64"]
fn a_lazy_program_runs_under_qemu_with_and_without_cuda() {
    let tree = Tree::new();
    let consumer = Consumer::new(
        &tree,
        "arm_lazy",
        r#"mlfind::link("cuda[lazy]");"#,
        super::lazy::PRINT_VERSION_OR_WHY,
    );
    let consumer = consumer
        .at_run_time("load")
        .with(&[&set("VIRTUAL_ENV", "aarch64")]);
    run(&mut cargo(&consumer, &["build"], ARM)).ok();
    says(qemu(&built(ARM, "arm_lazy")), &["CUDA 12 was not found"]);
    let mut with_cuda = command("qemu-aarch64");
    with_cuda
        .args(["-L", "/usr/aarch64-linux-gnu"])
        .arg(built(ARM, "arm_lazy"));
    says(
        run(with_cuda.env("VIRTUAL_ENV", sdk("aarch64"))).ok(),
        &["12090"],
    );
}
