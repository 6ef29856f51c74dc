//! Tools that hang or print without end, and input without end.

use std::fs;
use std::path::Path;

use crate::support::{Tree, probe, refused, says};

#[test]
fn each_tool_that_hangs_is_waited_for_once_and_leaves_nothing_running() {
    let tree = Tree::new();
    let tools = ["python3", "cc", "pkg-config", "nvidia-smi"];
    for tool in tools {
        tree.script(
            &format!("bin/{tool}"),
            &format!("sleep 600 & echo $! >> @/{tool}.children; wait"),
        );
    }
    probe(&[], &tree.variables(&["PATH=@/bin"])).ok();
    for tool in tools {
        let children = fs::read_to_string(tree.at(&format!("{tool}.children"))).unwrap();
        assert_eq!(children.lines().count(), 1, "{tool}");
        // One that has been killed and not yet waited for has no program.
        let program = Path::new("/proc").join(children.trim()).join("exe");
        assert!(
            (0..500).any(|_| {
                std::thread::sleep(std::time::Duration::from_millis(10));
                !program.exists()
            }),
            "{tool}"
        );
    }
}

#[test]
fn a_pkg_config_that_prints_without_end_is_cut_off() {
    let tree = Tree::new();
    tree.script("bin/pkg-config", "yes -- -L/x");
    let ran = probe(&["onnxruntime>=99"], &tree.variables(&["PATH=@/bin"]));
    assert_eq!(ran.code, Some(1));
    says(ran.stdout, &["no onnxruntime>=99 fits"]);
}

#[test]
fn the_number_of_different_requirements_has_a_stated_limit() {
    let tree = Tree::new();
    let lines: Vec<String> = (0..4000).map(|patch| format!("cuda!=1.{patch}")).collect();
    let report = |lines: Vec<&str>| {
        tree.finder(&[])
            .report(&lines)
            .map(|outcomes| outcomes[0].result().cloned().map_err(Clone::clone))
    };
    says(
        report(lines.iter().map(String::as_str).collect()).unwrap_err(),
        &["4000 different requirements are over the limit of 500"],
    );
    refused(
        report(vec!["cuda>=12"; 4000]).unwrap(),
        &["no cuda>=12 fits"],
    );
}
