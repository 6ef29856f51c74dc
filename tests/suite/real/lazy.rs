//! One binary, with and without CUDA.

use std::path::Path;

use super::{SQUARES, example, kernels, model, sdk, set};
use crate::bundles::bundle;
use crate::support::gpu::thunks_in;
use crate::support::*;

const DOUBLED: &str = "twice [1.0, 2.0, 3.0] is [2.0, 4.0, 6.0]";

pub(super) const PRINT_VERSION_OR_WHY: &str = r#"
    #[link(name = "cudart")] extern "system" { fn cudaRuntimeGetVersion(version: &mut i32) -> i32; }
    let mut version = 0;
    match mlfind::load_lazy!("cuda") {
        Ok(_) => println!("{} {version}", unsafe { cudaRuntimeGetVersion(&mut version) }),
        Err(why) => println!("{why}"),
    }"#;

fn has_no_cuda(consumer: &Consumer) {
    let needed = consumer.needed();
    assert!(
        needed
            .iter()
            .all(|name| !name.contains("libcu") && !name.contains("libnv")),
        "{needed:?}"
    );
}

#[test]
#[ignore = "needs wheels"]
fn the_cudarc_example_answers_on_every_machine() {
    let tree = Tree::with_runtimes();
    let wheels = set("VIRTUAL_ENV", "nvrtc");
    let consumer = example(&tree, "cudarc-lazy", "cudarc_lazy").with(&[&wheels]);
    for linker in LINKERS {
        consumer.built(linker);
        has_no_cuda(&consumer);
        let called = thunks_in(&consumer.program(), "cuda");
        assert!(
            called.len() < 60 && called.contains(&"cuLaunchKernel".to_owned()),
            "{called:?}"
        );
        tree.driver("driver", 12090, &[89], &called);
        let driver = "LD_LIBRARY_PATH=@/driver";
        for (settings, said) in [
            (
                &[][..],
                "no NVIDIA driver is installed; CUDA 12 was not found",
            ),
            (&[&*wheels], "no NVIDIA driver is installed\n"),
            (
                &[&set("VIRTUAL_ENV", "cuda13"), driver],
                "CUDA 12 is needed, but there is only CUDA 13.0",
            ),
            // The made driver has no context to give.
            (
                &[&wheels, driver],
                "using Made GPU (sm_89)\nusing the CPU. DriverError(CUDA_ERROR_NOT_SUPPORTED",
            ),
        ] {
            let mut program = std::process::Command::new(consumer.program());
            says(
                run(program.env_clear().envs(tree.machine(settings))).ok(),
                &[said, DOUBLED],
            );
        }
    }
}

#[test]
#[ignore = "needs wheels"]
fn nvrtc_compiles_a_kernel_through_the_jump_table() {
    let tree = Tree::with_runtimes();
    let main = format!(
        r#"mlfind::load_lazy!("cuda").unwrap(); {} {}"#,
        kernels::LINKED,
        kernels::COMPILE_A_KERNEL
    );
    let consumer = Consumer::new(
        &tree,
        "nvrtc_lazy",
        r#"mlfind::link("cuda[lazy,nvrtc]");"#,
        &main,
    );
    let consumer = consumer
        .at_run_time("lazy")
        .with(&[&set("VIRTUAL_ENV", "nvrtc")]);
    let mut program = consumer.built(Linker::Default);
    has_no_cuda(&consumer);
    assert_eq!(
        run(program.env("VIRTUAL_ENV", sdk("nvrtc"))).ok(),
        "status 0\n"
    );
}

#[test]
#[ignore = "needs wheels"]
fn a_program_with_kernels_from_nvcc_starts_without_cuda() {
    let tree = Tree::with_runtimes();
    let build = format!(
        r#"mlfind::link("cuda[lazy,nvcc]").nvcc().file("{REPO}/examples/cuda/src/double.cu").compile("double");
        println!("cargo:rustc-link-lib=cudart");"#
    );
    let library = r#"extern "C" { fn double_on_gpu(value: &mut i32) -> i32; }
        pub fn run() { println!("{:?} {}", mlfind::load_lazy!("cuda").map(drop), unsafe { double_on_gpu(&mut 21) }); }"#;
    Consumer::new(&tree, "lazy_kernels", &build, "")
        .at_run_time("lazy")
        .into_lib(library);
    let app = Consumer::dependent(
        &tree,
        "lazy_kernels_app",
        "lazy_kernels::run();",
        &["lazy_kernels"],
    )
    .with(&[&set("VIRTUAL_ENV", "nvcc")]);
    for linker in LINKERS {
        let printed = run(app.built(linker).envs(tree.machine(&[]))).ok();
        says(printed, &["no NVIDIA driver is installed) 35"]);
        has_no_cuda(&app);
    }
}

/// The toolkit's stub has every function that the driver has.
#[test]
#[ignore = "needs conda"]
fn the_headers_name_every_function_of_the_drivers_stub() {
    let tree = Tree::with_runtimes();
    let toolkit = sdk("conda-cuda/targets/x86_64-linux");
    tree.link("cuda/include", &format!("{toolkit}/include"))
        .cuda("bare", 12, 6);
    tree.directives(
        &host(),
        "cuda[driver]",
        &["CUDA_ROOT=@/bare", "CUDA_INCLUDE=@/cuda/include"],
    );
    let names =
        |file: &Path| run(command("nm").args(["-D", "--defined-only", "-j"]).arg(file)).ok();
    let staged = tree
        .at("target/debug/build/package-0/out/mlfind/link")
        .read_dir()
        .unwrap();
    let mut staged = staged.map(|entry| entry.unwrap().path());
    let ours = names(
        &staged
            .find(|path| path.to_str().unwrap().contains("libmlfind_cuda_"))
            .unwrap(),
    );
    let theirs = names(Path::new(&format!("{toolkit}/lib/stubs/libcuda.so")));
    let missing: Vec<&str> = theirs
        .lines()
        .filter(|name| {
            name.starts_with("cu")
                && !name.starts_with("cudbg")
                && !ours.lines().any(|own| own == *name)
        })
        .collect();
    assert!(
        theirs.lines().count() > 600 && missing.is_empty(),
        "{missing:?}"
    );
}

#[test]
#[ignore = "needs wheels"]
fn nccl_has_code_for_the_gpus_of_its_release() {
    let judge = |gpu| {
        probe(
            &["nccl", "--gpu", gpu],
            &Tree::with_runtimes().machine(&[&set("VIRTUAL_ENV", "nccl")]),
        )
    };
    judge("sm_89").ok();
    says(
        judge("sm_52").stdout,
        &["libnccl.so.2 has no code for sm_52, only for sm_60, sm_61, sm_70, sm_80"],
    );
}

#[test]
#[ignore = "needs gpu wheels"]
fn the_ort_example_is_bundled_without_cuda_and_answers_on_every_machine() {
    let tree = Tree::with_runtimes();
    // The provider of 1.19 crashes as it loads where there is no driver.
    for (name, release) in [("ort_lazy_old", "gpu-1.19"), ("ort_lazy", "gpu")] {
        let consumer = example(&tree, "ort-lazy", name).with(&[&set("VIRTUAL_ENV", release)]);
        consumer.built(Linker::Default);
        has_no_cuda(&consumer);
        says(
            bundle(&tree, &consumer.program(), "out", &[]).ok(),
            &["total: 4 files"],
        );
        tree.driver("driver", 12090, &[89], &[])
            .driver("maxwell", 12090, &[50], &[]);
        let with_driver = if release == "gpu" {
            ["using Made GPU (sm_89)", "no code for sm_50"]
        } else {
            ["CUDA does not start"; 2]
        };
        let wheels = set("VIRTUAL_ENV", "gpu");
        for (settings, said) in [
            (
                &[][..],
                "no NVIDIA driver is installed; CUDA 12 was not found",
            ),
            (&[&*wheels], "no NVIDIA driver is installed\n"),
            (
                &[&set("VIRTUAL_ENV", "cuda13"), "LD_LIBRARY_PATH=@/driver"],
                "CUDA 12 is needed, but there is only CUDA 13",
            ),
            (&[&wheels, "LD_LIBRARY_PATH=@/driver"], with_driver[0]),
            (&[&wheels, "LD_LIBRARY_PATH=@/maxwell"], with_driver[1]),
        ] {
            let mut program = std::process::Command::new(tree.at("out").join(name));
            program
                .env_clear()
                .envs(tree.machine(settings))
                .arg(model());
            says(run(&mut program).ok(), &[said, "using the CPU", SQUARES]);
        }
        std::fs::remove_dir_all(tree.at("out")).unwrap();
    }
}

/// The real driver starts threads in `cuInit`, even with no GPU, and a call after a fork crashes.
#[test]
#[ignore = "needs conda"]
fn a_forked_child_gets_an_answer_from_the_real_driver() {
    let tree = Tree::with_runtimes();
    let main = r#"extern "C" { fn fork() -> i32; fn wait(status: &mut i32) -> i32; }
        let load = || println!("{}", mlfind::load_lazy!("cuda").and_then(|cuda| cuda.gpu()).unwrap_err());
        load();
        let mut status = -1;
        if unsafe { fork() } == 0 { load() } else { unsafe { wait(&mut status) }; println!("status {status}") }"#;
    let toolkit = set("CUDA_ROOT", "conda-cuda");
    let consumer = Consumer::new(
        &tree,
        "lazy_fork",
        r#"mlfind::link("cuda[lazy,driver]");"#,
        main,
    )
    .at_run_time("lazy")
    .with(&[&toolkit]);
    let settings = [
        &*toolkit,
        &set("LD_LIBRARY_PATH", "conda-driver/cuda-compat"),
        "CUDA_VISIBLE_DEVICES=-1",
    ];
    let printed = run(consumer
        .built(Linker::Default)
        .envs(tree.machine(&settings)))
    .ok();
    says(
        printed,
        &["finds no device", "was forked after", "status 0"],
    );
}
