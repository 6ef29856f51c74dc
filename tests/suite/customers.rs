//! A lazy program as it is really used: from two crates, from a cdylib, and on a customer's machine.

use crate::bundles::bundle;
use crate::lazy::{BLAS, app, start, toolkit};
use crate::support::gpu::device_code;
use crate::support::*;

const PRINT_GPU: &str = r#"match mlfind::load_lazy!("cuda") {
    Ok(cuda) => println!("{} {:?} {:?}", cuda.version().unwrap(), cuda.gpu().map(|gpu| gpu.to_string()).map_err(|why| why.to_string()), cuda.warnings()),
    Err(why) => println!("{why}"),
}"#;

fn built<'a>(tree: &'a Tree, name: &str, requirement: &str, main: &str) -> Consumer<'a> {
    let consumer = Consumer::new(tree, name, &format!("mlfind::link({requirement:?});"), main);
    let consumer = consumer.at_run_time("lazy").with(&["CUDA_ROOT=@/built"]);
    consumer.built(Linker::Default);
    consumer
}

fn prints(tree: &Tree, consumer: &Consumer, settings: &[&str]) -> String {
    run(&mut start(tree, &consumer.program(), settings)).ok()
}

fn explained(tree: &Tree, consumer: &Consumer, more: &[&str], settings: &[&str]) -> Ran {
    probe(
        &[&["--program", consumer.program().to_str().unwrap()], more].concat(),
        &tree.machine(settings),
    )
}

#[test]
fn one_call_binds_the_functions_of_every_crate() {
    let tree = Tree::with_runtimes();
    toolkit(&tree, "built", 12, 4, "int cublasSeven(void) { return 7; }");
    let library = r#"#[link(name = "cublas")] extern "C" { fn cublasSeven() -> i32; }
        pub fn load() -> bool { mlfind::load_lazy!("cuda").is_ok() }
        pub fn seven() -> i32 { unsafe { cublasSeven() } }"#;
    Consumer::new(
        &tree,
        "lazy_blas",
        r#"mlfind::link("cuda[lazy,cublas]");"#,
        "",
    )
    .at_run_time("lazy")
    .into_lib(library);
    let main = r#"mlfind::load_lazy!("cuda").unwrap(); println!("{}", lazy_blas::seven());"#;
    let consumer = Consumer::new(&tree, "lazy_above", r#"mlfind::link("cuda[lazy]");"#, main)
        .at_run_time("lazy")
        .edit(
            "[dependencies]",
            "[dependencies]\nlazy_blas.path = '../lazy_blas'",
        )
        .with(&["CUDA_ROOT=@/built"]);
    for linker in LINKERS {
        consumer.built(linker);
        assert_eq!(prints(&tree, &consumer, &["CUDA_HOME=@/built"]), "7\n");
    }
}

#[test]
fn a_cdylib_finds_the_download_beside_itself() {
    let tree = Tree::with_runtimes();
    tree.cuda("built", 12, 4)
        .driver("driver", 12040, &[80], &[]);
    let library = Consumer::new(&tree, "lazy_plugin", r#"mlfind::link("cuda[lazy]");"#, "")
        .at_run_time("lazy")
        .into_lib(&format!(
            r#"#[no_mangle] pub extern "C" fn start() {{ {PRINT_GPU} }}"#
        ))
        .with(&["CUDA_ROOT=@/built"]);
    run(&mut library.cargo(&["rustc", "--lib", "--crate-type=cdylib"])).ok();
    bundle(
        &tree,
        &target_dir().join("debug/liblazy_plugin.so"),
        "plugin",
        &[],
    )
    .ok();
    probe(
        &["cuda", "--bundle", &tree.expand("@/plugin/lib")],
        &tree.machine(&["CUDA_ROOT=@/built"]),
    )
    .ok();
    tree.file("host/host.c", "#include <dlfcn.h>\nint main(int n, char **a) { ((void (*)(void))dlsym(dlopen(a[1], RTLD_NOW), \"start\"))(); }");
    run(command("cc")
        .args(["host.c", "-o", "host", "-ldl"])
        .current_dir(tree.at("host")))
    .ok();
    let mut host = start(&tree, &tree.at("host/host"), &["LD_LIBRARY_PATH=@/driver"]);
    says(
        run(host.arg(tree.at("plugin/liblazy_plugin.so"))).ok(),
        &["Made GPU (sm_80)"],
    );
}

#[test]
fn an_install_that_will_not_do_is_passed_over_for_one_that_will() {
    let tree = Tree::with_runtimes();
    let app = app(&tree, "lazy_stale");
    app.built(Linker::Default);
    tree.driver("driver", 12040, &[80], &[]);
    toolkit(&tree, "11", 11, 8, BLAS);
    for prefix in ["cut", "needy"] {
        toolkit(&tree, prefix, 12, 1, BLAS);
    }
    let whole = std::fs::read(tree.at("cut/lib/libcublas.so.12")).unwrap();
    tree.file("cut/lib/libcublas.so.12", &whole[..whole.len() / 2]);

    tree.lib("needy/lib/libcublas.so.12")
        .code(BLAS)
        .needs(&["libgone.so.1"])
        .build();
    // Its runtime is a link into the sound install, which must not be taken for unfit with it.
    tree.link(
        "linked/lib/libcudart.so.12",
        &tree.expand("@/built/lib/libcudart.so.12"),
    )
    .file("linked/lib/libcublas.so.12", "");
    for (root, why) in [
        ("gone", "CUDA 12 was not found"),
        ("11", "there is only CUDA 11.8"),
        ("cut", "is truncated"),
        (
            "needy",
            "libcublas.so.12 needs libgone.so.1, which was not found",
        ),
        ("linked", "is empty"),
    ] {
        let settings = [
            &format!("CUDA_ROOT=@/{root}"),
            "LD_LIBRARY_PATH=@/driver",
            "VIRTUAL_ENV=@/built",
        ];
        says(prints(&tree, &app, &settings[..2]), &[why]);
        says(prints(&tree, &app, &settings), &["12.4 sums to 36"]);
    }
}

#[test]
fn the_bounds_hold_at_the_customers() {
    let tree = Tree::with_runtimes();
    tree.cuda("built", 12, 4)
        .cuda("old", 12, 0)
        .cuda("new", 12, 6);
    tree.lib("unknown/lib/libcudart.so.12").build();
    let consumer = built(&tree, "lazy_bounds", "cuda[lazy]>=12.4", PRINT_GPU);
    says(
        prints(&tree, &consumer, &["CUDA_HOME=@/old"]),
        &["CUDA 12 (>=12.4) is needed, but there is only CUDA 12.0 in"],
    );
    says(
        prints(&tree, &consumer, &["CUDA_HOME=@/old", "VIRTUAL_ENV=@/new"]),
        &["12.6 Err(", ") []"],
    );
    says(
        prints(&tree, &consumer, &["CUDA_HOME=@/unknown"]),
        &["don't tell whether it is CUDA 12 (>=12.4)"],
    );
}

#[test]
fn nvrtc_must_suit_both_the_driver_and_the_gpu() {
    let tree = Tree::with_runtimes();
    for (prefix, minor) in [("built", 9), ("12.4", 4)] {
        tree.cuda(prefix, 12, minor);
        tree.lib(&format!("{prefix}/lib/libnvrtc.so.12")).build();
        tree.lib(&format!("{prefix}/lib/libnvrtc-builtins.so.12.{minor}"))
            .build();
    }
    tree.driver("535", 12020, &[89], &[])
        .driver("blackwell", 12090, &[120], &[]);
    let consumer = built(&tree, "lazy_ptx", "cuda[lazy,nvrtc]", PRINT_GPU);
    for (toolkit, driver, said) in [
        (
            "built",
            "535",
            "refuses the PTX of NVRTC 12.9, which needs driver 575 or later",
        ),
        (
            "12.4",
            "blackwell",
            "NVRTC 12.4 does not know sm_120, which needs 12.8 or later",
        ),
        ("built", "blackwell", "Made GPU (sm_120)"),
    ] {
        let settings = [
            &*format!("CUDA_HOME=@/{toolkit}"),
            &format!("LD_LIBRARY_PATH=@/{driver}"),
        ];
        says(prints(&tree, &consumer, &settings), &[said]);
        says(explained(&tree, &consumer, &[], &settings).ok(), &[said]);
    }
    let judge = |gpu| {
        probe(
            &["cuda[nvrtc]", "--gpu", gpu],
            &tree.machine(&["CUDA_ROOT=@/12.4"]),
        )
    };
    judge("sm_90").ok();
    says(judge("sm_120").stdout, &["NVRTC 12.4 does not know sm_120"]);
}

#[test]
fn the_programs_own_kernels_are_judged() {
    let tree = Tree::with_runtimes();
    tree.cuda("built", 12, 4)
        .driver("ampere", 12040, &[86], &[])
        .driver("hopper", 12040, &[90], &[]);
    tree.file(
        "kernels.c",
        device_code(&["80"]) + "unsigned *kernels(void) { return code; }",
    );
    let build =
        tree.expand(r#"mlfind::link("cuda[lazy]").cc().file("@/kernels.c").compile("kernels");"#);
    let main = format!(
        r#"extern "C" {{ fn kernels() -> usize; }} assert_ne!(unsafe {{ kernels() }}, 0); {PRINT_GPU}"#
    );
    let consumer = Consumer::new(&tree, "lazy_own", &build, &main)
        .at_run_time("lazy")
        .with(&["CUDA_ROOT=@/built"]);
    consumer.built(Linker::Default);
    let refusal = "lazy_own has no code for sm_90, only for sm_80";
    for (driver, said) in [("ampere", "Made GPU (sm_86)"), ("hopper", refusal)] {
        let settings = ["CUDA_HOME=@/built", &format!("LD_LIBRARY_PATH=@/{driver}")];
        says(prints(&tree, &consumer, &settings), &[said]);
        says(explained(&tree, &consumer, &[], &settings).ok(), &[said]);
    }
    says(
        explained(&tree, &consumer, &["--gpu", "sm_90"], &[]).stdout,
        &[refusal],
    );
}

#[test]
fn a_driver_that_hangs_crashes_or_refuses_gets_its_cause() {
    let tree = Tree::with_runtimes();
    tree.cuda("built", 12, 4);
    let consumer = built(&tree, "lazy_starts", "cuda[lazy]", PRINT_GPU);
    for (name, init, said) in [
        ("hangs", "for (;;) {}", "gave no answer within 1 s"),
        ("crashes", "__builtin_trap();", "crashed as it started"),
        ("802", "return 802;", "nvidia-fabricmanager"),
        ("803", "return 803;", "compat"),
        ("804", "return 804;", "compat"),
    ] {
        let code = format!("int cuDriverGetVersion(int *version) {{ *version = 12040; return 0; }} int cuInit(int flags) {{ {init} }}
            int cuDeviceGetCount, cuDeviceGet, cuDeviceGetName, cuDeviceGetAttribute;");
        tree.lib(&format!("{name}/libcuda.so.1"))
            .code(&code)
            .build();
        let limit = format!(
            "MLFIND_TOOL_TIMEOUT={}",
            if name == "hangs" { 1 } else { 60 }
        );
        let settings = [
            "CUDA_HOME=@/built",
            &format!("LD_LIBRARY_PATH=@/{name}"),
            &limit,
        ];
        says(
            explained(&tree, &consumer, &[], &settings).ok(),
            &["the GPU would not be used", said],
        );
    }
}

#[test]
fn the_drivers_compilers_are_loaded_from_beside_it() {
    let tree = Tree::with_runtimes();
    tree.cuda("built", 12, 4)
        .driver("driver", 12040, &[80], &[]);
    tree.lib("driver/libnvidia-ptxjitcompiler.so.1").build();
    let main = r#"mlfind::load_lazy!("cuda").unwrap().gpu().unwrap(); print!("{}", std::fs::read_to_string("/proc/self/maps").unwrap());"#;
    let consumer = built(&tree, "lazy_jit", "cuda[lazy]", main);
    says(
        prints(
            &tree,
            &consumer,
            &["CUDA_HOME=@/built", "LD_PRELOAD=@/driver/libcuda.so.1"],
        ),
        &["libnvidia-ptxjitcompiler.so.1"],
    );
}
