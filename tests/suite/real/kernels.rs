//! Kernels, compiled from wheels alone.

use super::{example, from_moved_bundle, sdk, set};
use crate::support::{Consumer, LINKERS, Linker, Tree, probe, run, says};

/// With `symbol` to look a name up.
pub(super) const COMPILE_A_KERNEL: &str = r#"unsafe {
    let create: extern "C" fn(&mut usize, *const u8, usize, i32, usize, usize) -> i32 = std::mem::transmute(symbol("nvrtcCreateProgram"));
    let compile: extern "C" fn(usize, i32, usize) -> i32 = std::mem::transmute(symbol("nvrtcCompileProgram"));
    let mut program = 0;
    assert_eq!(create(&mut program, "__global__ void twice(float *x) { *x *= 2; }\0".as_ptr(), 0, 0, 0, 0), 0);
    println!("status {}", compile(program, 0, 0));
}"#;
pub(super) const LINKED: &str = r#"extern "C" { fn nvrtcCreateProgram(); fn nvrtcCompileProgram(); }
    let symbol = |name: &str| if name.contains("Create") { nvrtcCreateProgram as *const () } else { nvrtcCompileProgram as *const () };"#;

#[test]
#[ignore = "needs wheels"]
fn nvrtc_compiles_when_linked_bundled_and_loaded() {
    let tree = Tree::new();
    let wheels = set("VIRTUAL_ENV", "nvrtc");
    let linked = Consumer::new(
        &tree,
        "nvrtc_linked",
        r#"mlfind::link("cuda[nvrtc]");"#,
        &format!("{LINKED} {COMPILE_A_KERNEL}"),
    )
    .with(&[&wheels]);
    linked.prints("status 0");
    says(
        probe(&["--check", "cuda[nvrtc]"], &linked.variables).ok(),
        &["NVRTC compiled a kernel"],
    );
    assert_eq!(from_moved_bundle(&tree, linked), "status 0");

    let main = format!(
        r#"let cuda = mlfind::load("cuda[nvrtc]").unwrap(); let symbol = |name| cuda.symbol(name).unwrap(); {COMPILE_A_KERNEL}"#
    );
    let mut loaded = Consumer::new(&tree, "nvrtc_loaded", "", &main)
        .at_run_time("load")
        .built(Linker::Default);
    assert_eq!(
        run(loaded.env("VIRTUAL_ENV", sdk("nvrtc"))).ok(),
        "status 0\n"
    );
}

#[test]
#[ignore = "needs wheels"]
fn the_example_compiles_its_kernel_with_the_toolkits_own_nvcc() {
    let tree = Tree::new();
    tree.script("bin/nvcc", "exit 1")
        .script("new-g++", r#"exec g++ -U__GNUC__ -D__GNUC__=99 "$@""#);
    let wheels = set("VIRTUAL_ENV", "nvcc");
    let path = format!("PATH=@/bin:{}", std::env::var("PATH").unwrap());
    let consumer = example(&tree, "cuda", "cuda_kernel").with(&[&wheels, &path, "NVCC=@/bin/nvcc"]);
    for linker in LINKERS {
        says(
            consumer.output(linker),
            &["CUDA runtime 13.2", "the kernel "],
        );
    }
    says(
        probe(&["--check", "cuda[nvcc]"], &consumer.variables).ok(),
        &["nvcc compiled a kernel"],
    );
    let message = consumer.with(&[&wheels, "CXX=@/new-g++"]).build().failed();
    says(
        message,
        &["nvcc rejects the host compiler new-g++", "set CXX"],
    );
}
