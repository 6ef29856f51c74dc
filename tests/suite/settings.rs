//! mlfind's own variables, and compiler flags, as people type them.

use crate::support::{Tree, refused, says, version};

#[test]
fn a_switch_is_yes_or_no_or_an_error() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4);
    let find = |setting: &str| tree.find("cuda>=13", &["CUDA_ROOT=@/cuda", setting]);
    for yes in ["1", "TRUE", " y ", "\"on\""] {
        assert_eq!(version(find(&format!("MLFIND_SKIP_CHECKS={yes}"))), "12.4");
    }
    for no in ["0", "n", "No", "off", "'false'", ""] {
        refused(
            find(&format!("MLFIND_SKIP_CHECKS={no}")),
            &["older than 13"],
        );
    }
    for name in [
        "MLFIND_SKIP_CHECKS",
        "MLFIND_DEFER",
        "CUDA_STATIC",
        "MLFIND_TOOL_TIMEOUT",
    ] {
        let error = refused(
            find(&format!("{name}=none")),
            &[&format!("{name} is `none`; it takes")],
        );
        assert_eq!(error.kind(), mlfind::ErrorKind::InvalidInput);
    }
}

#[test]
fn a_sysroot_may_be_quoted_in_the_compilers_flags() {
    let tree = Tree::new();
    tree.file("my root/usr/lib/libc.so", "")
        .cuda("my root/usr/local/cuda", 12, 4);
    for flags in [
        "-O2 --sysroot='@/my root'",
        r#"--sysroot "@/my root" -g"#,
        r"--sysroot=/x -isysroot @/my\ root",
    ] {
        assert_eq!(
            version(tree.find("cuda", &[&format!("CFLAGS={flags}")])),
            "12.4"
        );
    }
}

#[test]
fn a_mistyped_marker_stops_the_build_instead_of_linking_nothing() {
    let errors = Tree::new().plan(&["cuda; target_os == 'linx'"], &[]).errors;
    says(errors.concat(), &[r#"write "linux""#]);
}
