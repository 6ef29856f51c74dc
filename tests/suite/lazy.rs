//! The extra `lazy` and `load_lazy!`, on made libraries.

use std::path::Path;
use std::process::Command;

use crate::bundles::bundle;
use crate::support::gpu::{device_code, thunks_in};
use crate::support::*;

pub(crate) const BLAS: &str = "int cublasSum(int a, int b, int c, int d, int e, int f, int g, double h) { return a + b + c + d + e + f + g + h; }
    int cublasUnused(void) { return 0; }";

/// `early` calls before loading. Otherwise four threads load at once, and then it calls.
const LIBRARY: &str = r#"
    #[link(name = "cublas")]
    extern "C" { fn cublasSum(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32, g: i32, h: f64) -> i32; }
    #[link(name = "cuda")]
    extern "C" { fn cuDriverGetVersion(version: &mut i32) -> i32; }
    pub fn run() {
        let sum = || unsafe { cublasSum(1, 2, 3, 4, 5, 6, 7, 8.0) };
        if std::env::args().any(|argument| argument == "early") { sum(); }
        let threads: Vec<_> = (0..4).map(|_| std::thread::spawn(|| mlfind::load_lazy!("cuda").is_ok())).collect();
        let results: Vec<bool> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
        match mlfind::load_lazy!("CUDA") {
            Ok(cuda) => {
                let mut driver = 0;
                unsafe { cuDriverGetVersion(&mut driver) };
                assert_eq!(results, [true; 4]);
                let gpu = cuda.gpu().map(|gpu| format!("{} {} {}", gpu.index(), gpu.name(), gpu.architecture()));
                println!("{} sums to {} on {driver}: {gpu:?}", cuda.version().unwrap(), sum());
            }
            Err(why) => println!("{why}"),
        }
        
        if std::env::args().any(|argument| argument == "late") { sum(); }
    }"#;

pub(crate) fn toolkit(tree: &Tree, prefix: &str, major: u32, minor: u32, blas: &str) {
    tree.cuda(prefix, major, minor).file(
        &format!("{prefix}/include/cuda.h"),
        "int cuDriverGetVersion(int *); int cuNewer(void);",
    );
    tree.lib(&format!("{prefix}/lib/libcublas.so.{major}"))
        .code(blas)
        .code(&device_code(&["80", "86"]))
        .build();
}

/// A program with no build script, above a library crate that is built on CUDA 12.4.
pub(crate) fn app<'a>(tree: &'a Tree, name: &str) -> Consumer<'a> {
    toolkit(tree, "built", 12, 4, BLAS);
    let library = format!("{name}_lib");
    let build = r#"mlfind::link("cuda[lazy,driver,cublas]");"#;
    Consumer::new(tree, &library, build, "")
        .at_run_time("lazy")
        .into_lib(LIBRARY);
    Consumer::dependent(tree, name, &format!("{library}::run();"), &[&library])
        .with(&["CUDA_ROOT=@/built"])
}

pub(crate) fn start(tree: &Tree, program: &Path, settings: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(tree.machine(settings));
    command
}

#[test]
fn a_dependent_starts_without_the_sdk_and_binds_any_minor_under_both_linkers() {
    let tree = Tree::with_runtimes();
    let app = app(&tree, "lazy_app");
    toolkit(
        &tree,
        "older",
        12,
        1,
        &BLAS.replace("cublasUnused", "other"),
    );
    tree.driver("driver", 12020, &[61, 89], &[]);
    for linker in LINKERS {
        app.built(linker);
        assert!(
            app.needed().iter().all(|name| !name.contains("libcu")),
            "{:?}",
            app.needed()
        );
        assert_eq!(thunks_in(&app.program(), "cublas"), ["cublasSum"]);
        let prints = |settings: &[&str]| run(&mut start(&tree, &app.program(), settings)).ok();
        assert_eq!(
            prints(&[]),
            "CUDA can't be used: no NVIDIA driver is installed; CUDA 12 was not found\n"
        );
        // A variable of another tool that has nothing is passed over.
        let settings = [
            "CUDA_PATH=@/gone",
            "CUDA_HOME=@/older",
            "LD_LIBRARY_PATH=@/driver",
        ];
        assert_eq!(
            prints(&settings),
            "12.1 sums to 36 on 12020: Ok(\"1 Made GPU sm_89\")\n"
        );
        let early = run(start(&tree, &app.program(), &settings).arg("early"));
        assert_eq!(early.code, Some(127));
        says(early.stderr, &["cublasSum was called before", "load_lazy!"]);
    }
}

#[test]
fn each_state_of_a_machine_gets_a_customers_reason_and_the_command_gives_the_same() {
    let tree = Tree::with_runtimes();
    let app = app(&tree, "lazy_reasons");
    app.built(Linker::Default);
    toolkit(&tree, "13", 13, 0, BLAS);
    toolkit(
        &tree,
        "lacking",
        12,
        0,
        "int cublasUnused(void) { return 0; }",
    );
    tree.cuda("bare", 12, 4)
        .driver("good", 12040, &[89], &[])
        .driver("old", 11080, &[89], &[]);
    tree.driver("empty", 12040, &[], &[])
        .driver("pascal", 12040, &[61], &[]);
    tree.lib("stub/libcuda.so.1")
        .code("int cuDriverGetVersion(int *version) { return 34; }")
        .build();
    for tool in ["python3", "pkg-config", "nvidia-smi", "poetry"] {
        tree.script(&format!("bin/{tool}"), "touch @/started");
    }
    for (toolkit, driver, reason) in [
        ("built", "none", "no NVIDIA driver is installed"),
        ("built", "stub", "libcuda.so.1 is only a stub"),
        (
            "built",
            "old",
            "supports CUDA up to 11.8; CUDA 12.4 will not run on it",
        ),
        ("built", "empty", "finds no device"),
        (
            "built",
            "pascal",
            "libcublas.so.12 has no code for sm_61, only for sm_80, sm_86",
        ),
        (
            "13",
            "good",
            "CUDA 12 is needed, but there is only CUDA 13.0",
        ),
        ("bare", "good", "the file libcublas.so is missing"),
        (
            "lacking",
            "good",
            "libcublas.so.12 is too old: it has no function cublasSum",
        ),
    ] {
        let settings = [
            &*format!("CUDA_HOME=@/{toolkit}"),
            &format!("LD_LIBRARY_PATH=@/{driver}"),
        ];
        let ran = run(start(&tree, &app.program(), &settings).arg("late"));
        says(&ran.stdout, &[reason]);
        for word in ["argo", "pip", "venv", "["] {
            assert!(!ran.stdout.contains(word), "{}", ran.stdout);
        }
        // After an error, nothing is bound.
        assert_eq!(ran.code, Some(if driver == "pascal" { 0 } else { 127 }));
        let explained = probe(
            &["--program", app.program().to_str().unwrap()],
            &tree.machine(&settings),
        )
        .ok();
        says(
            explained,
            &["will start here", "the GPU would not be used", reason],
        );
    }
    assert!(!tree.at("started").exists());
}

#[test]
fn the_bundle_has_no_sdk_and_a_second_bundle_supplies_it() {
    let tree = Tree::with_runtimes();
    let app = app(&tree, "lazy_bundled");
    app.built(Linker::Default);
    let said = bundle(&tree, &app.program(), "out", &[]).ok();
    says(said, &["total: 1 file,"]);
    let second = ["cuda[cublas]", "--bundle", &tree.expand("@/out/lib")];
    probe(&second, &tree.machine(&["CUDA_ROOT=@/built"])).ok();
    std::fs::remove_dir_all(tree.at("built")).unwrap();
    tree.driver("driver", 12040, &[80], &[]);
    let mut program = start(
        &tree,
        &tree.at("out/lazy_bundled"),
        &["LD_LIBRARY_PATH=@/driver"],
    );
    says(run(&mut program).ok(), &["12.4 sums to 36"]);
}

#[test]
fn it_survives_lto_and_a_linker_that_drops_nothing() {
    let tree = Tree::with_runtimes();
    let app = app(&tree, "lazy_flags");
    tree.driver("driver", 12040, &[80], &[]);
    for flag in ["-Clto=fat", "-Clink-dead-code"] {
        let mut cargo = app.cargo(&["rustc", "--bins", "--", flag, "-Cembed-bitcode=yes"]);
        if flag.contains("lto") {
            cargo = app.cargo(&["build"]);
            cargo
                .env("CARGO_PROFILE_DEV_LTO", "fat")
                .env("CARGO_PROFILE_DEV_DEBUG", "0");
        }
        run(&mut cargo).ok();
        let mut program = start(
            &tree,
            &app.program(),
            &["CUDA_ROOT=@/built", "LD_LIBRARY_PATH=@/driver"],
        );
        says(run(&mut program).ok(), &["sums to 36"]);
    }
    assert!(thunks_in(&app.program(), "cuda").contains(&"cuNewer".to_owned()));
}

#[test]
fn the_macro_compiles_and_fails_where_nothing_was_linked() {
    let tree = Tree::with_runtimes();
    let build = r#"mlfind::link_all(&["cuda[lazy]; target_os == 'macos'"]);"#;
    let main = r#"for name in ["cuda", "cuda[cufft]", "cuda>=13"] { println!("{}", mlfind::load_lazy!(name).unwrap_err()); }"#;
    let consumer = Consumer::new(&tree, "lazy_nothing", build, main).at_run_time("lazy");
    let source = tree.at("lazy_nothing/src/main.rs");
    std::fs::write(
        &source,
        format!(
            "#![forbid(unsafe_code)] {}",
            std::fs::read_to_string(&source).unwrap()
        ),
    )
    .unwrap();
    says(
        consumer.output(Linker::Default),
        &[
            "not built to load `cuda` lazily",
            "not `cuda[cufft]`: extras and bounds go in the build script",
            "not `cuda>=13`",
        ],
    );
}

#[test]
fn what_cannot_be_lazy_is_refused_with_the_reason() {
    let tree = Tree::with_runtimes();
    tree.cuda("cuda", 12, 4)
        .provider("ort", &["libcudart.so.12"])
        .cuda("13", 13, 0);
    let settings = ["CUDA_ROOT=@/cuda", "ONNXRUNTIME_ROOT=@/ort"];
    for (requirement, why) in [
        ("libtorch[lazy]", "it exports data"),
        ("tensorrt[lazy]", "it exports data"),
        ("cuda[lazy,static]", "leave out `static` or `lazy`"),
        ("onnxruntime[lazy]", "ask for a provider too"),
    ] {
        refused(tree.find(requirement, &settings), &[why]);
    }
    let on_arm = tree
        .finder(&settings)
        .target("armv7-unknown-linux-gnueabihf");
    refused(on_arm.find("cuda[lazy]"), &["write `lazy?`"]);
    assert!(tree.find("cuda[lazy?]", &settings).unwrap().has("lazy"));

    let errors = |calls: &[&str], settings: &[&str]| tree.plan(calls, settings).errors.join("\n");
    says(
        errors(&["cuda[lazy]&onnxruntime[cuda]"], &settings),
        &[
            "ONNX Runtime loads CUDA when the program starts",
            "ask for onnxruntime[lazy] too",
        ],
    );
    says(
        errors(&["cuda", "cuda[lazy]"], &settings),
        &["linked without `lazy`"],
    );
    says(
        errors(
            &["cuda[lazy]&onnxruntime[cuda,lazy]"],
            &["CUDA_ROOT=@/13", settings[1]],
        ),
        &["is for CUDA 12"],
    );
    assert_eq!(
        tree.plan(&["cuda[lazy]&onnxruntime[cuda,lazy]"], &settings)
            .libs,
        ["dylib=<onnxruntime>"]
    );
}

#[test]
fn two_crates_must_agree_on_lazy() {
    let tree = Tree::with_runtimes();
    tree.cuda("cuda", 12, 4);
    let load = r#"pub fn load() -> bool { mlfind::load_lazy!("cuda").is_ok() }"#;
    for name in ["lazy_one", "lazy_two"] {
        Consumer::new(&tree, name, r#"mlfind::link("cuda[lazy]");"#, "")
            .at_run_time("lazy")
            .into_lib(load);
    }
    Consumer::new(&tree, "not_lazy", r#"mlfind::link("cuda");"#, "")
        .into_lib("pub fn load() -> bool { true }");
    let with = |name: &str, other: &str| {
        let main = format!(
            r#"extern "C" {{ fn cudaRuntimeGetVersion(version: &mut i32) -> i32; }}
            let mut version = 0;
            if {other}::load() {{ unsafe {{ cudaRuntimeGetVersion(&mut version) }}; }}
            println!("{{version}} {{}}", lazy_one::load());"#
        );
        Consumer::dependent(&tree, name, &main, &["lazy_one", other]).with(&["CUDA_ROOT=@/cuda"])
    };
    let both = with("lazy_both", "lazy_two");
    for linker in LINKERS {
        assert_eq!(
            run(both.built(linker).env("CUDA_ROOT", tree.at("cuda"))).ok(),
            "12040 true\n"
        );
    }
    says(
        with("lazy_mixed", "not_lazy").build().failed(),
        &["with `lazy`, and another without"],
    );
}

#[test]
fn a_lazy_provider_is_built_and_bundled_without_its_toolkit() {
    let tree = Tree::with_runtimes();
    tree.provider("ort", &["libcudart.so.12", "libcudnn.so.9"]);
    let main = r#"match mlfind::load_lazy!("onnxruntime") {
        Ok(ort) => println!("runtime loaded: {}", ort.symbol("cudaRuntimeGetVersion").is_some()),
        Err(why) => println!("{why}"),
    }"#;
    let consumer = Consumer::new(
        &tree,
        "lazy_provider",
        r#"mlfind::link("onnxruntime[cuda,lazy]");"#,
        main,
    );
    let consumer = consumer
        .at_run_time("lazy")
        .with(&["ONNXRUNTIME_ROOT=@/ort"]);
    consumer.built(Linker::Default);
    says(
        bundle(&tree, &consumer.program(), "out", &[]).ok(),
        &[
            "providers_cuda.so",
            "total: 3 files",
            "\nuses for the GPU: libcudart.so.12, libcudnn.so.9\n",
        ],
    );
    std::fs::remove_dir_all(tree.at("ort")).unwrap();

    tree.cuda("12", 12, 4)
        .cuda("13", 13, 0)
        .lib("12/lib/libcudnn.so.9")
        .build()
        .driver("driver", 12040, &[80], &[]);
    let program = tree.at("out/lazy_provider");
    for (settings, said) in [
        (
            &[][..],
            "no NVIDIA driver is installed; CUDA 12 was not found; cuDNN 9 was not found",
        ),
        (
            &["CUDA_HOME=@/12"],
            "can't use the GPU: no NVIDIA driver is installed\n",
        ),
        (
            &["CUDA_HOME=@/13", "LD_LIBRARY_PATH=@/driver"],
            "CUDA 12 is needed, but there is only CUDA 13.0",
        ),
    ] {
        says(run(&mut start(&tree, &program, settings)).ok(), &[said]);
        says(
            probe(
                &["--program", program.to_str().unwrap()],
                &tree.machine(settings),
            )
            .ok(),
            &[said],
        );
    }
    let settings = ["CUDA_HOME=@/12", "LD_LIBRARY_PATH=@/driver"];
    says(
        run(&mut start(&tree, &program, &settings)).ok(),
        &["runtime loaded: true"],
    );
    says(
        probe(
            &["--program", program.to_str().unwrap()],
            &tree.machine(&settings),
        )
        .ok(),
        &["it can use the GPU Made GPU (sm_80)"],
    );
}

#[test]
fn the_driver_links_from_its_header_alone() {
    let tree = Tree::with_runtimes();
    tree.cuda("cuda", 12, 4).file(
        "cuda/include/cuda.h",
        "#define cuCopy __CUDA_API_PTDS(cuCopy_v2)\nint cuInit(int);",
    );
    let main = r#"#[link(name = "cuda")] extern "C" { fn cuInit(flags: u32) -> i32; fn cuCopy_v2_ptds() -> i32; }
        unsafe { println!("{} {}", cuInit(0), cuCopy_v2_ptds()) };"#;
    let consumer = Consumer::new(
        &tree,
        "driver_header",
        r#"mlfind::link("cuda[driver]");"#,
        main,
    )
    .with(&["CUDA_ROOT=@/cuda"]);
    tree.driver("driver", 12040, &[80], &["cuCopy_v2_ptds".to_owned()]);
    for linker in LINKERS {
        let mut program = consumer.built(linker);
        says(run(&mut program).failed(), &["libcuda.so.1"]);
        assert_eq!(
            run(program.env("LD_LIBRARY_PATH", tree.at("driver"))).ok(),
            "0 801\n"
        );
    }
}
