use super::kernels::{COMPILE_A_KERNEL, LINKED};
use super::set;
use crate::support::{Consumer, LINKERS, Tree, command, run};

/// One at a time, or an archive that one lacks could come with another.
#[test]
#[ignore = "needs archives"]
fn each_cuda_component_links_with_its_companions_alone() {
    // The functions that need a GPU are only linked; they are what draws the companions in.
    let cases = [
        (
            "cublas",
            "cublasGetProperty(0, &mut number)",
            "cublasSgemm_v2",
            "12",
        ),
        (
            "cublaslt",
            "cublasLtGetProperty(0, &mut number)",
            "cublasLtMatmul",
            "12",
        ),
        (
            "cufft",
            "cufftGetProperty(0, &mut number)",
            "cufftExecC2C",
            "11",
        ),
        (
            "curand",
            "curandGetProperty(0, &mut number)",
            "curandGenerate",
            "10",
        ),
        (
            "cusolver",
            "cusolverGetProperty(0, &mut number)",
            "cusolverDnSgesvd",
            "11",
        ),
        (
            "cusparse",
            "cusparseGetProperty(0, &mut number)",
            "cusparseSpMMOp_createPlan",
            "12",
        ),
        (
            "nvrtc",
            "nvrtcVersion(&mut number, &mut 0)",
            "nvrtcCompileProgram",
            "12",
        ),
        (
            "nvjitlink",
            "nvJitLinkVersion(&mut number, &mut 0)",
            "__nvJitLinkCreate_12_8",
            "12",
        ),
        (
            "cupti",
            "cuptiGetVersion(&mut number)",
            "cuptiSubscribe",
            "26",
        ),
    ];
    for (extra, call, linked, answer) in cases {
        let (function, arguments) = call.split_once('(').unwrap();
        let types = arguments.split(", ").map(|value| {
            if value == "0" {
                "_: i32,"
            } else {
                "_: &mut i32,"
            }
        });
        let main = format!(
            r#"extern "C" {{ fn {function}({}) -> i32; fn {linked}(); }}
            std::hint::black_box({linked} as *const ());
            let mut number = 0;
            assert_eq!(unsafe {{ {call} }}, 0);
            println!("{{number}}");"#,
            types.collect::<String>()
        );
        let tree = Tree::new();
        let build = format!(r#"mlfind::link("cuda[static,{extra}]");"#);
        let consumer = Consumer::new(&tree, "component", &build, &main)
            .with(&[&set("CONDA_PREFIX", "conda-archives")]);
        for linker in LINKERS {
            assert_eq!(consumer.output(linker), answer, "{extra}");
            assert!(
                !run(command("ldd").arg(consumer.program()))
                    .ok()
                    .contains("libcu"),
                "{extra}"
            );
        }
        // Each is hundreds of megabytes.
        run(&mut consumer.cargo(&["clean", "--package", "component"])).ok();
    }
}

#[test]
#[ignore = "needs archives"]
fn static_nvrtc_compiles_a_kernel_under_both_linkers() {
    let tree = Tree::new();
    let main = format!("{LINKED} {COMPILE_A_KERNEL}");
    let consumer = Consumer::new(
        &tree,
        "static_nvrtc",
        r#"mlfind::link("cuda[static,nvrtc]");"#,
        &main,
    );
    consumer
        .with(&[&set("CONDA_PREFIX", "conda-archives")])
        .prints("status 0");
}
