//! `--program` against the real loader: each test also starts the program, where that is possible.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::bundles::compile;
use crate::support::*;

const MAIN: &str = "int number(void); int main(void) { return number(); }";

fn numbered(tree: &Tree, dir: &str, number: u8) {
    tree.lib(&format!("{dir}/libmine.so"))
        .code(&format!("int number(void) {{ return {number}; }}"))
        .build();
}

fn explain(tree: &Tree, settings: &[&str]) -> Ran {
    run(command(probe_path())
        .args(["--program", "a.out"])
        .envs(tree.variables(settings))
        .current_dir(&tree.0))
}

/// What `--program` says, once the loader has shown that it is right.
#[track_caller]
fn agrees(tree: &Tree, settings: &[&str], starts: bool) -> String {
    let mut program = Command::new(tree.at("a.out"));
    let real = program
        .env_clear()
        .envs(tree.variables(settings))
        .current_dir(&tree.0)
        .output();
    assert_eq!(
        real.as_ref().is_ok_and(|real| real.status.success()),
        starts,
        "{real:?}"
    );
    let ran = explain(tree, settings);
    assert_eq!(
        ran.code,
        Some(i32::from(!starts)),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
    ran.stdout
}

#[test]
fn relative_entries_and_origin_count_as_they_do_for_the_loader() {
    let tree = Tree::new();
    numbered(&tree, "mine", 0);
    compile(&tree, MAIN, &["mine/libmine.so"]);
    agrees(&tree, &[], false);
    for path in ["mine", "$ORIGIN/mine", "/nowhere;./mine/"] {
        agrees(&tree, &[&format!("LD_LIBRARY_PATH={path}")], true);
    }
    compile(&tree, MAIN, &["mine/libmine.so", "-Wl,-rpath,mine"]);
    agrees(&tree, &[], true);
}

#[test]
fn the_variable_comes_after_an_rpath_and_before_a_runpath() {
    let tree = Tree::new();
    numbered(&tree, "good", 0);
    tree.lib("bad/libmine.so").build();
    for (kind, starts) in [("disable", true), ("enable", false)] {
        compile(
            &tree,
            MAIN,
            &[
                "good/libmine.so",
                &format!("-Wl,-z,now,--{kind}-new-dtags,-rpath,@/good"),
            ],
        );
        agrees(&tree, &["LD_LIBRARY_PATH=@/bad"], starts);
    }
}

#[test]
fn a_stub_of_the_driver_is_a_warning() {
    let tree = Tree::new();
    tree.lib("cuda/lib/stubs/libcuda.so.1").build();
    compile(&tree, "int main(void) {}", &["cuda/lib/stubs/libcuda.so.1"]);
    says(
        agrees(&tree, &["LD_LIBRARY_PATH=@/cuda/lib/stubs"], true),
        &["warning:", "is only a stub"],
    );
}

#[test]
fn a_folder_that_ldconfig_has_not_seen_does_not_count() {
    let tree = Tree::new();
    numbered(&tree, "root/usr/local/lib", 0);
    tree.file("root/etc/ld.so.conf", "/usr/local/lib\n");
    compile(
        &tree,
        MAIN,
        &[
            "root/usr/local/lib/libmine.so",
            "-nostdlib",
            "-emain",
            "-Wl,--dynamic-linker=/usr/lib/ld.so",
        ],
    );
    tree.lib("root/usr/lib/ld.so").build();
    let sysroot = ["PKG_CONFIG_SYSROOT_DIR=@/root"];
    says(
        explain(&tree, &sysroot).stdout,
        &["is not in the loader's cache", "ldconfig"],
    );

    // One entry, of 24 bytes after the header's 48, with the places of its name and its path.
    let mut cache = b"glibc-ld.so.cache1.1".to_vec();
    for word in [1_u32, 0, 0, 0, 0, 0, 0, 0x303, 87, 72, 0, 0, 0] {
        cache.extend(word.to_ne_bytes());
    }
    cache.extend(b"/usr/local/lib/libmine.so\0");
    explain(tree.file("root/etc/ld.so.cache", cache), &sysroot).ok();
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_copy_for_the_cpus_level_comes_first() {
    let tree = Tree::new();
    numbered(&tree, "mine", 0);
    compile(
        &tree,
        MAIN,
        &["mine/libmine.so", "-Wl,-z,now,-rpath,@/mine"],
    );
    tree.lib("mine/glibc-hwcaps/x86-64-v2/libmine.so").build();
    says(agrees(&tree, &[], false), &["x86-64-v2/libmine.so"]);
}

#[test]
fn what_stops_a_program_before_the_loader_is_named() {
    let tree = Tree::new();
    numbered(&tree, "mine", 0);
    compile(
        &tree,
        "int main(void) {}",
        &["-Wl,--dynamic-linker=/nix/store/gone/ld.so"],
    );
    says(
        agrees(&tree, &[], false),
        &["its interpreter /nix/store/gone/ld.so was not found"],
    );
    compile(&tree, "int main(void) {}", &[]);
    fs::set_permissions(tree.at("a.out"), fs::Permissions::from_mode(0o644)).unwrap();
    says(agrees(&tree, &[], false), &["chmod +x"]);
}

#[test]
#[ignore = "needs root"]
fn a_setgid_program_gets_no_origin() {
    let tree = Tree::new();
    numbered(&tree, "mine", 0);
    compile(&tree, MAIN, &["mine/libmine.so", "-Wl,-rpath,$ORIGIN/mine"]);
    std::os::unix::fs::chown(tree.at("a.out"), None, Some(54321)).unwrap();
    fs::set_permissions(tree.at("a.out"), fs::Permissions::from_mode(0o2755)).unwrap();
    says(explain(&tree, &[]).stdout, &["will not work", "setgid"]);
}

#[test]
fn version_needs_are_checked() {
    let tree = Tree::new();
    tree.lib("new/libcxx.so")
        .defines(&["CXX_1", "CXX_2"])
        .build()
        .lib("old/libcxx.so")
        .defines(&["CXX_1"])
        .build();
    compile(
        &tree,
        "void CXX_2_call(void); int main(int count) { if (count > 1) CXX_2_call(); }",
        &["new/libcxx.so"],
    );
    agrees(&tree, &["LD_LIBRARY_PATH=@/new"], true);
    says(
        agrees(&tree, &["LD_LIBRARY_PATH=@/old"], false),
        &["CXX_2", "old/libcxx.so"],
    );
}

#[test]
fn a_version_need_of_no_dependency_is_named() {
    let tree = Tree::new();
    tree.lib("mine/libgone.so")
        .defines(&["V_1"])
        .build()
        .lib("mine/gone.so")
        .build();
    compile(
        &tree,
        "void V_1_call(void); int main(void) { V_1_call(); }",
        &["mine/libgone.so", "-Wl,-rpath,@/mine"],
    );
    // The first entry of the dynamic section now skips the `lib` of its name.
    let mut bytes = fs::read(tree.at("a.out")).unwrap();
    let at = {
        use object::{Object, ObjectSection};
        let file = object::File::parse(&*bytes).unwrap();
        file.section_by_name(".dynamic")
            .unwrap()
            .file_range()
            .unwrap()
            .0 as usize
            + 8
    };
    let offset = u64::from_ne_bytes(bytes[at..at + 8].try_into().unwrap());
    bytes[at..at + 8].copy_from_slice(&(offset + 3).to_ne_bytes());
    run(command("cp")
        .arg(tree.file("edited", bytes).at("edited"))
        .arg(tree.at("a.out")))
    .ok();
    says(agrees(&tree, &[], false), &["libgone.so"]);
}

#[test]
fn a_function_that_is_bound_lazily_is_a_warning_and_a_cut_off_library_is_called_that() {
    let tree = Tree::new();
    let code = "void gone(void); void rare(void) { gone(); } int number(void) { return 0; }";
    tree.lib("mine/libmine.so")
        .code(code)
        .flag("-Wl,-z,lazy")
        .build();
    compile(
        &tree,
        MAIN,
        &[
            "mine/libmine.so",
            "-Wl,--allow-shlib-undefined,-rpath,@/mine",
        ],
    );
    says(agrees(&tree, &[], true), &["warning:", "gone"]);
    agrees(&tree, &["LD_BIND_NOW=1"], false);
    let whole = fs::read(tree.at("mine/libmine.so")).unwrap();
    says(
        agrees(tree.file("mine/libmine.so", &whole[..300]), &[], false),
        &["is truncated"],
    );
}

#[test]
fn the_target_is_taken_from_the_file() {
    let tree = Tree::new();
    compile(&tree, "int main(void) {}", &["-nostdlib", "-emain"]);
    foreign::set_cpu(&tree, "a.out", 243);
    says(
        explain(&tree, &[]).ok(),
        &["will start on riscv64gc-unknown-linux-gnu"],
    );
}

#[test]
fn three_thousand_dependencies_are_followed() {
    let tree = Tree::new();
    tree.lib("many/libone.so").soname(None).build();
    let mut arguments = vec!["-Lmany".to_owned(), "-Wl,-rpath,@/many".to_owned()];
    for number in 0..3000 {
        tree.copy("many/libone.so", &format!("many/lib{number}.so"));
        arguments.push(format!("-l{number}"));
    }
    compile(
        &tree,
        "int main(void) {}",
        &Vec::from_iter(arguments.iter().map(String::as_str)),
    );
    explain(&tree, &[]).ok();
    fs::remove_file(tree.at("many/lib2999.so")).unwrap();
    says(explain(&tree, &[]).stdout, &["needs lib2999.so"]);
}
