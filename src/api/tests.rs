//! A second toolkit is treated like the first. Its tables, in `sdk/test_toolkit.rs`, exist only in
//! unit tests; everything else is tested through the public API, in `tests/`.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::Finder;

/// A temporary folder that stands for a machine, with a virtual environment.
pub(super) struct Tree(pub(super) PathBuf);

impl Tree {
    pub(super) fn new(name: &str) -> Tree {
        let tree = Tree(env::temp_dir().join(format!("mlfind-{name}-{}", std::process::id())));
        tree.file("root/usr/lib/libc.so", "");
        tree.file("venv/bin/python", "");
        tree
    }

    pub(super) fn file(&self, path: &str, contents: &str) -> PathBuf {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// A library in the environment, whose SONAME is its file's name.
    fn library(&self, name: &str, code: &str, needs: &[&PathBuf]) -> PathBuf {
        let source = self.file("source.c", code);
        let path = self.file(&format!("venv/lib/{name}"), "");
        let mut cc = Command::new("cc");
        cc.args([
            "-shared",
            "-fPIC",
            "-nostdlib",
            &format!("-Wl,--no-as-needed,-soname,{name}"),
            "-o",
        ]);
        assert!(
            cc.arg(&path)
                .arg(source)
                .args(needs)
                .status()
                .unwrap()
                .success()
        );
        path
    }

    pub(super) fn finder(&self) -> Finder {
        let variables = [
            ("PKG_CONFIG_SYSROOT_DIR", "root"),
            ("VIRTUAL_ENV", "venv"),
            ("CC", "no-cc"),
        ];
        Finder::new().env(variables.map(|(name, path)| (name, self.0.join(path))))
    }

    fn fixes(&self, requirement: &str) -> String {
        self.finder()
            .find(requirement)
            .unwrap_err()
            .fixes()
            .join("\n")
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

#[test]
fn a_fix_is_for_the_librarys_own_toolkit() {
    let tree = Tree::new("own-toolkit");
    tree.library("libacmert.so.6", "", &[]);
    assert!(
        tree.fixes("acmenn")
            .ends_with("acmenn-for-6\nset ACMENN_ROOT to an install of Acme NN for Acme 6")
    );
    let beside_acme = tree.finder().report(&["acme", "cudnn"]).unwrap();
    assert_eq!(
        beside_acme[1].fixes()[1],
        "set CUDNN_ROOT to an install of cuDNN"
    );

    fs::remove_file(tree.0.join("venv/lib/libacmert.so.6")).unwrap();
    tree.library("libcudart.so.12", "int cudaRuntimeGetVersion;", &[]);
    let beside_cuda = tree.finder().report(&["cuda", "acmenn"]).unwrap();
    assert_eq!(
        beside_cuda[1].fixes()[1],
        "set ACMENN_ROOT to an install of Acme NN"
    );
}

#[test]
fn each_toolkit_has_its_own_driver() {
    let tree = Tree::new("own-driver");
    tree.file("root/proc/driver/acme", "5.2");
    assert!(tree.fixes("acmenn").contains("acmenn-for-5"));
    assert!(tree.fixes("cudnn").contains("nvidia-cudnn-cu12"));

    tree.library("libacmert.so.6", "", &[]);
    tree.library("libcudart.so.12", "int cudaRuntimeGetVersion;", &[]);
    let finder = tree.finder();
    let expected = "the Acme driver 5.2 supports Acme up to 5.0; Acme 6 will not run on it; \
         fix: upgrade the driver to 6 or later, or build with Acme 5.0 or older";
    let host = finder.host().unwrap();
    assert!(!host.has_driver());
    assert_eq!(
        host.check(&finder.find("acme").unwrap())[0].to_string(),
        expected
    );
    assert_eq!(host.check(&finder.find("cuda").unwrap()), []);
    assert!(
        finder
            .report(&["acme", "cuda"])
            .unwrap()
            .iter()
            .all(|outcome| outcome.result().is_ok())
    );
}

#[test]
fn a_table_states_its_linked_libraries_its_defines_and_what_its_smoke_test_needs() {
    let tree = Tree::new("table");
    let finder = Finder::new().env([
        ("VIRTUAL_ENV", tree.0.join("venv")),
        ("PATH", env::var_os("PATH").unwrap().into()),
    ]);
    let runtime = tree.library("libacmert.so.6", "", &[]);
    tree.library(
        "libacmenn.so.1",
        "int wide(void) { return 3; }",
        &[&runtime],
    );
    assert!(
        finder
            .find("acmenn")
            .unwrap_err()
            .to_string()
            .contains("it has no libacmenn_core.so")
    );

    tree.library("libacmenn_core.so.1", "int core(void) { return 4; }", &[]);
    let prove = || finder.find("acmenn").unwrap().prove(tree.0.join("check"));
    assert!(
        prove()
            .unwrap_err()
            .to_string()
            .contains("without its headers")
    );
    tree.file("venv/include/acmenn.h", "int wide(void), core(void);");
    assert_eq!(prove().unwrap().unwrap(), "3 4 1");
    assert_eq!(
        finder.find("acmenn").unwrap().companions()[0].name(),
        "acme"
    );
}
