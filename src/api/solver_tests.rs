//! The solver and the preload rule, on libraries that are written here byte by byte.

use std::fs;
use std::path::PathBuf;

use super::tests::Tree;
use crate::Finder;

/// An x86-64 library with no symbols, whose SONAME is its file's name.
fn library(tree: &Tree, path: &str, needed: &[&str], runpath: Option<&str>) {
    const DYNAMIC: u64 = 64 + 2 * 56;
    let mut names = vec![(14, path.rsplit('/').next().unwrap())];
    names.extend(
        needed
            .iter()
            .map(|name| (1, *name))
            .chain(runpath.map(|dirs| (29, dirs))),
    );
    let (mut strings, mut dynamic) = (vec![0], Vec::new());
    for (tag, name) in names {
        dynamic.extend([tag, strings.len() as u64]);
        strings.extend(name.bytes().chain([0]));
    }
    // After the dynamic section: a hash table with one bucket, the null symbol, and the strings.
    let hash = DYNAMIC + 8 * (dynamic.len() as u64 + 10);
    let size = hash + 40 + strings.len() as u64;
    dynamic.extend([
        4,
        hash,
        6,
        hash + 16,
        5,
        hash + 40,
        10,
        strings.len() as u64,
        0,
        0,
    ]);
    let header = [
        0x0001_0102_464c_457f,
        0,
        0x1_003e_0003,
        0,
        64,
        0,
        0x0038_0040 << 32,
        2,
    ];
    let load = [0x4_0000_0001, 0, 0, 0, size, size, 0x1000];
    let segment = [
        0x4_0000_0002,
        DYNAMIC,
        DYNAMIC,
        DYNAMIC,
        hash - DYNAMIC,
        hash - DYNAMIC,
        8,
    ];
    let words = [
        &header[..],
        &load,
        &segment,
        &dynamic,
        &[0x1_0000_0001, 0, 0, 0, 0],
    ]
    .concat();
    let bytes = words
        .iter()
        .flat_map(|word: &u64| word.to_le_bytes())
        .chain(strings);
    fs::write(tree.file(path, ""), Vec::from_iter(bytes)).unwrap();
}

fn finder(tree: &Tree, roots: &[&str]) -> Finder {
    let finder = tree.finder().target("x86_64-unknown-linux-gnu");
    roots
        .iter()
        .fold(finder, |finder, root| finder.root(tree.0.join(root)))
}

fn networks(tree: &Tree, prefix: &str, runtime: &str, runpath: Option<&str>) {
    library(
        tree,
        &format!("{prefix}/lib/libacmenn.so.1"),
        &[runtime],
        runpath,
    );
    library(
        tree,
        &format!("{prefix}/lib/libacmenn_core.so.1"),
        &[],
        None,
    );
}

#[test]
fn an_earlier_choice_is_given_up_only_if_a_later_request_needs_that() {
    let tree = Tree::new("solver");
    library(&tree, "six/lib/libacmert.so.6", &[], None);
    library(&tree, "five/lib/libacmert.so.5", &[], None);
    networks(&tree, "for5", "libacmert.so.5", None);
    networks(&tree, "for6", "libacmert.so.6", None);
    let chosen = |roots: &[&str]| -> Vec<Option<PathBuf>> {
        let outcomes = finder(&tree, roots).report(&["acme", "acmenn"]).unwrap();
        outcomes
            .iter()
            .map(|outcome| Some(outcome.result().ok()?.root().to_owned()))
            .collect()
    };
    let at = |roots: [&str; 2]| roots.map(|root| Some(tree.0.join(root)));
    assert_eq!(
        chosen(&["six", "five", "for5", "for6"]),
        at(["six", "for6"])
    );
    assert_eq!(chosen(&["six", "five", "for5"]), at(["five", "for5"]));
    assert_eq!(chosen(&["six", "for5"]), [Some(tree.0.join("six")), None]);
}

#[test]
fn a_dependency_is_preloaded_where_a_runpath_hides_the_programs_rpath() {
    let tree = Tree::new("preload");
    library(&tree, "toolkit/lib/libacmert.so.6", &[], None);
    let is_preloaded = |runpath| {
        networks(&tree, "networks", "libacmert.so.6", runpath);
        let found = finder(&tree, &["networks", "toolkit"])
            .find("acmenn")
            .unwrap();
        let plan = &found.selection().unwrap().load_plan;
        plan.libraries
            .iter()
            .find(|library| library.location.name == "libacmert.so.6")
            .unwrap()
            .is_preloaded_with_rpath
    };
    assert!(is_preloaded(Some("$ORIGIN")));
    assert!(!is_preloaded(None));
}
