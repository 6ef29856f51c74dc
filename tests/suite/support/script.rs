//! What a build script says for any target, without that target's toolchain.

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::{Consumer, Tree, command, host, run};

/// A program that calls `link` on each of its arguments in turn. An argument with `&` in it is a
/// list for one call of `link_all`.
fn script() -> &'static PathBuf {
    static SCRIPT: OnceLock<PathBuf> = OnceLock::new();
    SCRIPT.get_or_init(|| {
        let main = "for call in std::env::args().skip(1) { mlfind::link_all(&call.split('&').collect::<Vec<_>>()); }";
        let tree = Tree::new();
        let consumer = Consumer::new(&tree, "script", "", main).at_run_time("link");
        consumer.build().ok();
        consumer.program()
    })
}

/// The link directives of a build script, with `@` for the tree and no hash in a staged name.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Plan {
    pub(crate) libs: Vec<String>,
    pub(crate) args: Vec<String>,
    pub(crate) errors: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

/// `-lmlfind_cudart_0123456789abcdef` becomes `-l<cudart>`.
fn without_hash(text: &str) -> String {
    let Some((before, name)) = text.split_once("mlfind_") else {
        return text.to_owned();
    };
    let (stem, hash) = name.rsplit_once('_').unwrap();
    format!("{before}<{stem}>{}", &hash[16..])
}

/// A staged library, or if that is a linker script, the first link stub that it names.
fn first_stub(staged: PathBuf) -> PathBuf {
    let script = fs::read_to_string(&staged).unwrap_or_default();
    match script.strip_prefix("INPUT(") {
        Some(inputs) => staged.with_file_name(
            inputs
                .split(' ')
                .find(|name| name.ends_with("stub.so") && !name.starts_with("keep."))
                .unwrap(),
        ),
        None => staged,
    }
}

impl Tree {
    /// The directives of a build whose profile folder is `target/debug`.
    pub(crate) fn directives(&self, target: &str, requirement: &str, settings: &[&str]) -> String {
        self.directives_of_calls(target, &[requirement], settings)
    }

    fn directives_of_calls(&self, target: &str, calls: &[&str], settings: &[&str]) -> String {
        let out_dir = self
            .dir("target/debug/build/package-0/out")
            .at("target/debug/build/package-0/out");
        let mut script = command(script());
        script
            .env("OUT_DIR", out_dir)
            .envs(self.machine(settings))
            .env("OPT_LEVEL", "0")
            .env("DEBUG", "false");
        run(script.env("TARGET", target).env("HOST", host()).args(calls)).ok()
    }

    /// What a build script for this machine links, if it makes these calls.
    pub(crate) fn plan(&self, calls: &[&str], settings: &[&str]) -> Plan {
        let said = self.directives_of_calls(&host(), calls, settings);
        let said = said.replace(self.0.to_str().unwrap(), "@");
        let values = |key: &str| {
            let values = said
                .lines()
                .filter_map(|line| line.strip_prefix(key))
                .map(without_hash);
            values.filter(|value| !value.contains("<anchor>")).collect()
        };
        Plan {
            warnings: values("cargo:warning="),
            libs: values("cargo:rustc-link-lib="),
            args: values("cargo:rustc-link-arg="),
            errors: values("cargo::error="),
        }
    }

    /// The name that a program gets to ask the loader for, when it links the staged library `stem`.
    pub(crate) fn staged_name(&self, stem: &str) -> String {
        let files = fs::read_dir(self.at("target/debug/build/package-0/out/mlfind/link")).unwrap();
        let mut files = files.map(|entry| entry.unwrap().path());
        let file = files.find(|path| {
            without_hash(path.file_name().unwrap().to_str().unwrap()) == format!("lib<{stem}>.so")
        });
        let listed = run(command("objdump").arg("-p").arg(first_stub(file.unwrap()))).ok();
        let soname = listed
            .lines()
            .find_map(|line| line.trim().strip_prefix("SONAME"));
        soname
            .unwrap()
            .trim()
            .replace(self.0.to_str().unwrap(), "@")
    }

    /// The file that the linker is given for the one library that `directives` name.
    pub(crate) fn linked(&self, directives: &str) -> PathBuf {
        let name = directives
            .lines()
            .find_map(|line| line.strip_prefix("cargo:rustc-link-lib=dylib="));
        let name = name.unwrap_or_else(|| panic!("{directives}"));
        let files = fs::read_dir(self.at("target/debug/build/package-0/out/mlfind/link")).unwrap();
        let mut files = files.map(|entry| entry.unwrap().path());
        let is_it = |path: &PathBuf| path.file_stem().unwrap().to_str().unwrap().ends_with(name);
        first_stub(files.find(is_it).unwrap())
            .canonicalize()
            .unwrap()
    }
}
