//! Every symbol that a chosen library or archive needs is in what will be loaded.

use crate::support::{Consumer, LINKERS, SITE, Tree, command, refused, run, says};

const CALLS_NEW: &str = "int added(void); int answer(void) { return added(); }";

#[test]
fn a_dependency_that_is_too_old_is_named_and_a_later_copy_is_taken() {
    for style in ["gnu", "sysv"] {
        let tree = Tree::new();
        let hash = format!("-Wl,--hash-style={style}");
        tree.lib("new/libhelper.so.1")
            .code("int added(void) { return 1; }")
            .flag(&hash)
            .build();
        tree.lib("ort/lib/libhelper.so.1")
            .code("int old(void) { return 0; }")
            .flag(&hash)
            .build();
        tree.lib("ort/lib/libonnxruntime.so.1")
            .code(CALLS_NEW)
            .needs(&["new/libhelper.so.1"])
            .runpath("$ORIGIN")
            .flag(&hash)
            .build();
        let words = [
            "the symbol added",
            "ort/lib/libhelper.so.1 is too old",
            "fix: upgrade the package that has",
        ];
        refused(
            tree.find("onnxruntime", &["ONNXRUNTIME_ROOT=@/ort"]),
            &words,
        );

        let library = tree
            .find(
                "onnxruntime",
                &["ONNXRUNTIME_ROOT=@/ort", "LD_LIBRARY_PATH=@/new"],
            )
            .unwrap();
        assert_eq!(
            tree.name(library.runtime_files()[0].1),
            "new/libhelper.so.1"
        );
    }
}

#[test]
fn the_fix_upgrades_the_sdk_that_is_too_old() {
    let tree = Tree::new();
    tree.cuda(&format!("{SITE}/nvidia/cuda_runtime"), 12, 6);
    tree.lib(&format!("{SITE}/nvidia/cudnn/lib/libcudnn.so.9.1.0"))
        .build();
    let provider = tree.lib(&format!(
        "{SITE}/onnxruntime/capi/libonnxruntime_providers_cuda.so"
    ));
    provider
        .code("int cudnnNewer(void); int f(void) { return cudnnNewer(); }")
        .needs(&["libcudart.so.12", "libcudnn.so.9"])
        .build();
    tree.onnxruntime(&format!("{SITE}/onnxruntime/capi"), "1.23.2");
    let error = refused(
        tree.find("onnxruntime[cuda]", &["VIRTUAL_ENV=@/venv"]),
        &["cudnnNewer", "libcudnn.so.9", "too old"],
    );
    says(&error.fixes()[0], &["nvidia-cudnn-cu12", ">=9.1.1"]);
}

#[test]
fn weak_symbols_the_drivers_and_those_of_the_host_library_are_no_fault() {
    let tree = Tree::new();
    let code = "__attribute__((weak)) int maybe(void); int cuInit(void), answer(void), Provider_GetHost(void);
        int f(void) { return maybe() + cuInit() + answer() + Provider_GetHost(); }";
    tree.lib("ort/lib/libonnxruntime_providers_cuda.so")
        .code(code)
        .needs(&["libcuda.so.1"])
        .build();
    tree.lib("ort/lib/libonnxruntime_providers_shared.so")
        .build()
        .onnxruntime("ort/lib", "1.23.2");
    assert!(
        tree.find("onnxruntime[cuda]", &["ONNXRUNTIME_ROOT=@/ort"])
            .unwrap()
            .warnings()
            .is_empty()
    );
}

#[test]
fn a_main_library_without_its_entry_point_is_refused() {
    let tree = Tree::new();
    tree.lib("other/libz.so.1")
        .build()
        .copy("other/libz.so.1", "renamed/lib/libonnxruntime.so");
    refused(
        tree.find("onnxruntime", &["ONNXRUNTIME_ROOT=@/renamed"]),
        &["does not export OrtGetApiBase"],
    );
    tree.lib("named/lib/libonnxruntime.so.1")
        .code("/* no OrtGetApiBase */")
        .build();
    refused(
        tree.find("onnxruntime", &["ONNXRUNTIME_ROOT=@/named"]),
        &["does not export OrtGetApiBase"],
    );
    tree.onnxruntime("root/usr/lib", "1.22.0");
    let whole = tree.find("onnxruntime", &["VIRTUAL_ENV=@/named"]).unwrap();
    assert_eq!(whole.source(), "system");
}

#[test]
fn an_archive_for_a_newer_glibc_is_refused() {
    let tree = Tree::new();
    tree.archive("ort/lib/libonnxruntime.a", &["long __isoc23_strtol(void), of_the_program(void); long f(void) { return __isoc23_strtol() + of_the_program(); }"]);
    tree.lib("root/usr/lib/libc.so.6")
        .code("void strtol_l(void) {}")
        .build();
    refused(
        tree.find("onnxruntime[static]", &["ONNXRUNTIME_ROOT=@/ort"]),
        &[
            "could not be linked",
            "__isoc23_strtol, and",
            "libc.so.6 is too old",
        ],
    );
    tree.lib("root/usr/lib/libc.so.6")
        .code("void __isoc23_strtol(void) {}")
        .build();
    tree.find("onnxruntime[static]", &["ONNXRUNTIME_ROOT=@/ort"])
        .unwrap();
}

const PRINT_ANSWER: &str =
    r#"extern "C" { fn answer() -> i32; } println!("{}", unsafe { answer() });"#;

#[test]
fn the_ctors_of_an_archive_run_in_their_order_under_both_linkers() {
    let tree = Tree::new();
    let code = r#"static int trace; int answer(void) { return trace; }
        static void one(void) { trace = trace * 10 + 1; }
        static void two(void) { trace = trace * 10 + 2; }
        static void three(void) { trace = trace * 10 + 3; }
        __attribute__((section(".ctors"), used, aligned(8))) static void (*plain[])(void) = { three, two };
        __attribute__((section(".ctors.65434"), used)) static void (*early)(void) = one;"#;
    // With this many sections, as NVRTC's object has, their count is not in the header.
    let many: String = (0..66_000)
        .map(|number| format!(".section .text.s{number}\\n"))
        .collect();
    tree.archive(
        "ort/lib/libonnxruntime.a",
        &[&format!("__asm__(\"{many}.text\");\n{code}")],
    );
    Consumer::new(
        &tree,
        "ctors",
        r#"mlfind::link("onnxruntime[static]");"#,
        PRINT_ANSWER,
    )
    .with(&["ONNXRUNTIME_ROOT=@/ort"])
    .prints("123");
}

#[test]
fn a_thin_archive_links() {
    let tree = Tree::new();
    tree.archive("whole.a", &["int answer(void) { return 7; }"])
        .copy("0.o", "ort/lib/objects/answer.o");
    run(command("ar")
        .args(["rcsT", "libonnxruntime.a", "objects/answer.o"])
        .current_dir(tree.at("ort/lib")))
    .ok();
    let consumer = Consumer::new(
        &tree,
        "thin",
        r#"mlfind::link("onnxruntime[static]");"#,
        PRINT_ANSWER,
    )
    .with(&["ONNXRUNTIME_ROOT=@/ort"]);
    for linker in LINKERS {
        assert_eq!(consumer.output(linker), "7");
    }
}

#[test]
fn a_plugin_with_an_executable_stack_is_refused_from_glibc_2_41_on() {
    let tree = Tree::new();
    tree.lib("ort/lib/libonnxruntime_providers_cuda.so")
        .flag("-Wl,-z,execstack")
        .build()
        .onnxruntime("ort/lib", "1.23.2");
    tree.lib("root/usr/lib/libc.so.6")
        .defines(&["GLIBC_2.40"])
        .build();
    tree.find("onnxruntime[cuda]", &["ONNXRUNTIME_ROOT=@/ort"])
        .unwrap();
    tree.lib("root/usr/lib/libc.so.6")
        .defines(&["GLIBC_2.41"])
        .build();
    refused(
        tree.find("onnxruntime[cuda]", &["ONNXRUNTIME_ROOT=@/ort"]),
        &["executable stack", "fix: patchelf --clear-execstack"],
    );
}
