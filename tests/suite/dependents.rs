//! Programs at any depth above the crate that calls `link`, with no line of their own.

use std::fs;

use crate::builds::{LINK_ONNXRUNTIME, PRINT_ANSWER, wheel};
use crate::support::foreign::{APPLE_ARM64, X64, dll, dylib};
use crate::support::*;

const ORT: &str = "ONNXRUNTIME_ROOT=@/ort";

/// A library crate whose function `print` prints the SDK's answer.
pub(crate) fn printer<'a>(tree: &'a Tree, name: &str, build: &str) -> Consumer<'a> {
    Consumer::new(tree, name, build, "").into_lib(&format!("pub fn print() {{ {PRINT_ANSWER} }}"))
}

/// The settings of a build script whose package has a library.
fn in_a_library<'a>(tree: &Tree, settings: &[&'a str]) -> Vec<&'a str> {
    tree.file("package/Cargo.toml", "[package]")
        .file("package/src/lib.rs", "");
    [&["CARGO_MANIFEST_DIR=@/package"], settings].concat()
}

#[test]
fn a_program_two_crates_up_starts_and_so_does_its_installed_copy() {
    let tree = Tree::new();
    wheel(&tree, "ort/lib");
    printer(&tree, "deep_sys", LINK_ONNXRUNTIME);
    Consumer::dependent(&tree, "deep_middle", "", &["deep_sys"])
        .into_lib("pub use deep_sys::print;");
    let app = Consumer::dependent(&tree, "deep_app", "deep_middle::print();", &["deep_middle"])
        .with(&[ORT]);
    app.prints("the wheel");
    assert!(!app.reruns());
    run(&mut app.cargo(&["install", "--debug", "--path", ".", "--root", "root"])).ok();
    run(&mut app.cargo(&["clean", "--package", "deep_sys", "--package", "deep_app"])).ok();
    assert_eq!(
        run(command(tree.at("deep_app/root/bin/deep_app")).env_clear()).ok(),
        "the wheel\n"
    );
}

#[test]
fn tests_examples_and_both_kinds_of_c_library_start_with_a_separate_build_folder() {
    let tree = Tree::new();
    wheel(&tree, "ort/lib");
    printer(&tree, "kinds_sys", LINK_ONNXRUNTIME);
    let code = "#[no_mangle] pub extern \"C\" fn print() { kinds_sys::print() } #[test] fn prints() { print() }";
    let kinds = Consumer::dependent(&tree, "kinds", "", &["kinds_sys"]).into_lib(code);
    let kinds = kinds.edit(
        "[dependencies]",
        "[lib]\ncrate-type = ['cdylib', 'staticlib']\n[dependencies]",
    );
    let kinds = kinds.with(&[
        ORT,
        "CARGO_TARGET_DIR=@/target",
        &format!("CARGO_BUILD_BUILD_DIR={}", target_dir().display()),
    ]);
    tree.file(
        "kinds/examples/shown.rs",
        "fn main() { kinds_sys::print() }",
    )
    .file("main.c", "void print(void); int main(void) { print(); }");
    let starts = |program: &str| run(command(tree.at(program)).env_clear()).ok();

    let tested = run(&mut kinds.cargo(&["test"]));
    let test = tested
        .stderr
        .lines()
        .find_map(|line| line.split_once("src/lib.rs ("))
        .unwrap()
        .1
        .trim_end_matches(')');
    says(run(command(test).env_clear()).ok(), &["1 passed"]);
    assert_eq!(starts("target/debug/examples/shown"), "the wheel\n");

    let built =
        run(&mut kinds.cargo(&["rustc", "--lib", "-v", "--", "--print=native-static-libs"])).stderr;
    let cc = |arguments: &[&str]| {
        run(command("cc")
            .args(["main.c", "-o", "c"])
            .args(arguments)
            .current_dir(&tree.0))
        .ok()
    };
    cc(&[&tree.expand("@/target/debug/libkinds.so")]);
    assert_eq!(starts("c"), "the wheel\n");

    // The manual's recipe for a `staticlib`.
    let folder = built
        .split("-L native=")
        .nth(1)
        .unwrap()
        .split([' ', '`'])
        .next()
        .unwrap();
    let libraries = built
        .lines()
        .find_map(|line| line.split_once("native-static-libs: "))
        .unwrap()
        .1;
    cc(&[
        vec![
            "target/debug/libkinds.a",
            "-L",
            folder,
            "-Wl,--no-as-needed",
        ],
        libraries.split(' ').collect(),
    ]
    .concat());
    assert_eq!(starts("c"), "the wheel\n");
}

/// A provider with no run path, whose dependencies lie in folders of their own. One exports
/// nothing.
fn provider_stack(tree: &Tree) -> String {
    let capi = format!("{SITE}/onnxruntime/capi");
    let cudnn = format!("{SITE}/nvidia/cudnn/lib/libcudnn.so.9");
    let cudart = format!("{SITE}/nvidia/cuda_runtime/lib/libcudart.so.12");
    wheel(tree, &capi);
    tree.cuda(&format!("{SITE}/nvidia/cuda_runtime"), 12, 9)
        .lib(&cudnn)
        .build();
    tree.lib(&format!("{capi}/libonnxruntime_providers_cuda.so"))
        .needs(&[&cudart, &cudnn])
        .build();
    format!(
        r#"pub fn print() {{ {PRINT_ANSWER} extern "C" {{ fn dlopen(path: *const u8, flags: i32) -> usize; }}
        let provider = std::env::args().nth(1).unwrap_or("@/{capi}".into()) + "/libonnxruntime_providers_cuda.so\0";
        assert_ne!(unsafe {{ dlopen(provider.as_ptr(), 2) }}, 0); }}"#
    )
}

#[test]
fn a_plugin_gets_what_it_needs_though_no_code_calls_that() {
    let tree = Tree::new();
    Consumer::new(
        &tree,
        "plugin_sys",
        r#"mlfind::link("onnxruntime[cuda]");"#,
        "",
    )
    .into_lib(&provider_stack(&tree));
    let app = Consumer::dependent(&tree, "plugin_app", "plugin_sys::print();", &["plugin_sys"]);
    app.with(&["VIRTUAL_ENV=@/venv"]).prints("the wheel");
}

#[test]
fn with_origin_it_starts_in_the_target_folder_and_in_a_moved_bundle() {
    let tree = Tree::new();
    Consumer::new(
        &tree,
        "origin_sys",
        r#"mlfind::link("onnxruntime[cuda]");"#,
        "",
    )
    .into_lib(&provider_stack(&tree));
    let build_dir = format!(
        "CARGO_BUILD_BUILD_DIR={}",
        target_dir().join("origin").display()
    );
    let app = Consumer::dependent(&tree, "origin_app", "origin_sys::print();", &["origin_sys"]);
    let app = app.with(&[
        "VIRTUAL_ENV=@/venv",
        "MLFIND_RPATH=origin",
        "CARGO_TARGET_DIR=@/target",
        &build_dir,
    ]);
    probe(
        &["--bundle", &tree.expand("@/bundle"), "onnxruntime[cuda]"],
        &app.variables,
    )
    .ok();
    for (linker, name) in [
        ("-Clink-arg=-fuse-ld=bfd", "gnu"),
        ("-Cdebuginfo=0", "default"),
    ] {
        run(&mut app.cargo(&["rustc", "--", linker])).ok();
        assert_eq!(
            run(command(tree.at("target/debug/origin_app")).env_clear()).ok(),
            "the wheel\n"
        );
        tree.install(
            tree.at("target/debug/origin_app"),
            &format!("bundle/{name}"),
        );
    }
    fs::remove_dir_all(tree.at("venv")).unwrap();
    fs::rename(tree.at("bundle"), tree.at("moved")).unwrap();
    for name in ["gnu", "default"] {
        assert_eq!(
            run(command(tree.at("moved").join(name)).arg(tree.at("moved"))).ok(),
            "the wheel\n"
        );
    }
}

#[test]
fn a_program_that_inherits_keeps_its_run_path_and_can_fall_back() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0")
        .onnxruntime("system", "1.23.0");
    Consumer::new(&tree, "back_sys", LINK_ONNXRUNTIME, "")
        .into_sys(&format!("pub fn print() {{ {PRINT_ANSWER} }}"));
    Consumer::new(&tree, "back_wrapper", "mlfind::inherit();", "")
        .on(&["back_sys"])
        .into_sys("pub use back_sys::print;");
    let plain = Consumer::dependent(
        &tree,
        "back_plain",
        "back_wrapper::print();",
        &["back_wrapper"],
    )
    .with(&[ORT]);
    let heir = Consumer::new(
        &tree,
        "back_heir",
        "mlfind::inherit();",
        "back_wrapper::print();",
    )
    .on(&["back_wrapper"])
    .with(&[ORT]);
    let both = Consumer::new(
        &tree,
        "back_both",
        &format!("{LINK_ONNXRUNTIME} mlfind::inherit();"),
        "back_both::print();",
    )
    .with(&[ORT]);
    tree.file(
        "back_both/src/lib.rs",
        format!("pub fn print() {{ {PRINT_ANSWER} }}"),
    );
    for (consumer, name) in [
        (&plain, "@/ort/lib/libonnxruntime.so.1"),
        (&heir, "libonnxruntime.so.1"),
        (&both, "libonnxruntime.so.1"),
    ] {
        consumer.prints("1.22.0");
        assert_eq!(consumer.needed()[0], name);
    }
    fs::remove_dir_all(tree.at("ort")).unwrap();
    for consumer in [heir, both] {
        assert_eq!(
            run(command(consumer.program()).env("LD_LIBRARY_PATH", tree.at("system"))).ok(),
            "1.23.0\n"
        );
    }
}

#[test]
fn with_none_no_path_of_this_machine_is_in_the_program() {
    let tree = Tree::new();
    tree.onnxruntime("secret-place/lib", "1.22.0");
    printer(&tree, "none_sys", LINK_ONNXRUNTIME);
    let app = Consumer::dependent(&tree, "none_app", "none_sys::print();", &["none_sys"]);
    let app = app.with(&["ONNXRUNTIME_ROOT=@/secret-place", "MLFIND_RPATH=none"]);
    assert_eq!(run(&mut app.cargo(&["run"])).ok(), "1.22.0\n");
    assert!(
        !fs::read(app.program())
            .unwrap()
            .windows(12)
            .any(|bytes| bytes == b"secret-place")
    );
}

#[test]
fn a_library_in_the_systems_folders_keeps_its_plain_name() {
    let tree = Tree::new();
    tree.onnxruntime("root/usr/lib", "1.22.0")
        .plan(&["onnxruntime"], &in_a_library(&tree, &[]));
    assert_eq!(tree.staged_name("onnxruntime"), "libonnxruntime.so.1");
}

#[test]
fn the_manifest_tells_whether_other_programs_can_depend_on_the_package() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0");
    let settings = in_a_library(&tree, &[ORT]);
    for (manifest, is_library) in [
        ("[package]\r\nautolib = false # none", false),
        (
            "[ lib ]\ncrate-type = [\n  \"cdylib\", # for Python\n]\n[dependencies]\nrlib = '1'",
            false,
        ),
        ("[lib]\ncrate-type = ['cdylib', 'rlib']", true),
        ("[package]\nautolib = false\n[ \"lib\" ]", true),
        ("package.autolib = false\nlib.path = 'x.rs'", true),
        ("package.autolib = false\nlib = { path = 'x.rs' }", true),
        ("[lib]\n\"crate-type\" = ['cdylib']", false),
        ("[package]\ndescription = '''\nautolib=false\n'''", true),
        (
            "[lib]\npath = 'x.rs'\n[[example]]\ncrate-type = ['cdylib']",
            true,
        ),
    ] {
        tree.file("package/Cargo.toml", manifest)
            .plan(&["onnxruntime"], &settings);
        assert_eq!(
            tree.staged_name("onnxruntime").starts_with("@/"),
            is_library,
            "{manifest}"
        );
    }
}

#[test]
fn on_macos_a_dependent_gets_the_full_install_name() {
    let tree = Tree::new();
    tree.file(
        "ort/lib/libonnxruntime.1.dylib",
        dylib(
            APPLE_ARM64,
            "@rpath/libonnxruntime.1.dylib",
            [1, 22, 0],
            &["@rpath/libhelper.dylib"],
        ),
    );
    tree.file(
        "ort/lib/libhelper.dylib",
        dylib(APPLE_ARM64, "@rpath/libhelper.dylib", [1, 0, 0], &[]),
    );
    for (mode, dir) in [
        ("MLFIND_RPATH=absolute", "@/ort/lib"),
        ("MLFIND_RPATH=origin", "@loader_path"),
    ] {
        tree.directives(
            "aarch64-apple-darwin",
            "onnxruntime",
            &in_a_library(&tree, &[ORT, mode]),
        );
        let staged = fs::read_dir(tree.at("target/debug/build/package-0/out/mlfind/link")).unwrap();
        let stand_ins: String = staged
            .filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok())
            .collect();
        let names = ["libonnxruntime.1.dylib", "libhelper.dylib"]
            .map(|name| tree.expand(&format!("install-name: '{dir}/{name}'")));
        says(stand_ins, &[&names[0], &names[1]]);
    }
}

/// Cargo hides the warnings of a crate from git or a registry, so only a failed link will do.
#[test]
fn where_a_full_path_will_not_do_the_link_fails_with_the_line_to_add() {
    let tree = Tree::new();
    tree.lib("ort/lib/libhelper.so").soname(None).build();
    let code = r#"const char *answer(void) { return "helped"; }"#;
    tree.lib("ort/lib/libonnxruntime.so.1")
        .code(code)
        .needs(&["libhelper.so"])
        .build();
    Consumer::new(&tree, "nameless_sys", LINK_ONNXRUNTIME, "")
        .into_sys(&format!("pub fn print() {{ {PRINT_ANSWER} }}"));
    let main = "nameless_sys::print();";
    let plain = Consumer::dependent(&tree, "nameless_app", main, &["nameless_sys"]).with(&[ORT]);
    for linker in ["-Cdebuginfo=0", "-Clink-arg=-fuse-ld=bfd"] {
        says(
            run(&mut plain.cargo(&["rustc", "--", linker])).failed(),
            &["libhelper.so has no such SONAME", "`mlfind::inherit();`"],
        );
    }
    Consumer::new(&tree, "nameless_heir", "mlfind::inherit();", main)
        .on(&["nameless_sys"])
        .with(&[ORT])
        .prints("helped");
}

#[test]
fn a_program_that_gains_a_library_gives_no_dependent_that_fails_to_start() {
    let tree = Tree::new();
    wheel(&tree, "ort/lib");
    let grown = Consumer::new(&tree, "grown", LINK_ONNXRUNTIME, PRINT_ANSWER).with(&[ORT]);

    let app = Consumer::dependent(&tree, "grown_app", "grown::print();", &["grown"]).with(&[ORT]);
    tree.file(
        "Cargo.toml",
        "[workspace]\nmembers = ['grown', 'grown_app']\nresolver = '2'",
    )
    .copy("grown/Cargo.lock", "Cargo.lock");

    grown.build().ok();
    tree.file(
        "grown/src/lib.rs",
        format!("pub fn print() {{ {PRINT_ANSWER} }}"),
    );
    says(app.build().failed(), &["cargo clean -p grown"]);
    run(&mut app.cargo(&["clean", "-p", "grown"])).ok();
    app.prints("the wheel");
}

#[test]
fn another_crates_plain_flag_gets_the_chosen_file_but_only_for_the_sdks_own() {
    let tree = Tree::new();
    tree.lib("ort/lib/libhelper.so.1").build();
    let code = r#"const char *answer(void) { return "the wheel"; }"#;
    tree.lib("ort/lib/libonnxruntime.so.1.23.2")
        .code(code)
        .needs(&["ort/lib/libhelper.so.1"])
        .build_alone();
    printer(
        &tree,
        "flag_sys",
        r#"println!("cargo:rustc-link-lib=onnxruntime");"#,
    );
    let app = Consumer::new(&tree, "flag_app", LINK_ONNXRUNTIME, "flag_sys::print();")
        .on(&["flag_sys"])
        .with(&[ORT]);
    app.prints("the wheel");
    tree.file(
        "flag_sys/build.rs",
        r#"fn main() { println!("cargo:rustc-link-lib=helper"); }"#,
    );
    says(app.build().failed(), &["-lhelper"]);
}

#[test]
fn dlls_go_beside_the_programs_when_the_build_folder_is_another() {
    let tree = Tree::new();
    let target = "x86_64-pc-windows-gnu";
    let out_dir = format!("build/{target}/release/build/package-0/out");
    tree.file("ort/onnxruntime.dll", dll(X64, [1, 23, 0, 0], &[]))
        .dir(&out_dir)
        .dir("target/release/examples");
    let cargos = [
        &format!("OUT_DIR=@/{out_dir}"),
        "LD_LIBRARY_PATH=@/target/release:@/build/release/deps",
        ORT,
    ];
    tree.directives(target, "onnxruntime", &cargos);
    for dir in [
        "target/*/release",
        "target/*/release/examples",
        "build/*/release/deps",
    ] {
        assert!(
            tree.at(&dir.replace('*', target))
                .join("onnxruntime.dll")
                .is_file(),
            "{dir}"
        );
    }
}
