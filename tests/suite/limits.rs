//! Tools that hang or print without end, and input without end.

use std::fs;
use std::path::Path;

use crate::support::{Tree, command, probe, probe_path, refused, says};

/// Whether `condition` comes to hold while other processes get on with their work.
fn soon(condition: impl Fn() -> bool) -> bool {
    (0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        condition()
    })
}

/// A process that has been killed and not yet waited for has no program.
fn is_running(pid: &str) -> bool {
    Path::new("/proc").join(pid.trim()).join("exe").exists()
}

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
    probe(
        &[],
        &tree.variables(&["PATH=@/bin", "MLFIND_TOOL_TIMEOUT=0.5"]),
    )
    .ok();
    for tool in tools {
        let children = fs::read_to_string(tree.at(&format!("{tool}.children"))).unwrap();
        assert_eq!(children.lines().count(), 1, "{tool}");
        assert!(soon(|| !is_running(&children)), "{tool}");
    }
}

#[test]
fn a_tool_that_prints_without_end_is_not_run_again() {
    for (tool, question) in [
        ("cc", "*"),
        ("cc", "*-E*"),
        ("pkg-config", "*"),
        ("pkg-config", "*--modversion*"),
        ("python3", "*"),
    ] {
        let tree = Tree::new();
        let script = format!(
            r#"case "$*" in {question}) echo >> @/floods; head -c 9000000 /dev/zero;; esac"#
        );
        tree.script(&format!("bin/{tool}"), &script);
        let ran = probe(&["onnxruntime>=99"], &tree.variables(&["PATH=@/bin"]));
        says(
            ran.stdout,
            &["no onnxruntime>=99 fits", "printed more than 1 MB"],
        );
        assert_eq!(
            fs::read(tree.at("floods")).unwrap(),
            b"\n",
            "{tool} {question}"
        );
    }
}

#[test]
fn a_tool_ends_when_mlfind_is_interrupted_or_killed() {
    for signal in ["-INT", "-KILL"] {
        let tree = Tree::new();
        tree.script(
            "bin/python3",
            "sleep 600 & echo $! > @/new; mv @/new @/child; wait",
        );
        let mut probe = command(probe_path());
        probe
            .arg("onnxruntime")
            .envs(tree.machine(&["MLFIND_TOOL_TIMEOUT=600"]));
        let mut probe = probe.spawn().unwrap();
        assert!(soon(|| tree.at("child").exists()));
        let kill = format!("kill {signal} {0}; kill {0}", probe.id());
        command("sh").args(["-c", &kill]).output().unwrap();
        probe.wait().unwrap();
        let child = fs::read_to_string(tree.at("child")).unwrap();
        assert!(soon(|| !is_running(&child)), "{signal}");
    }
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
