//! A crate that uses mlfind, built by the real Cargo.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{REPO, Ran, Tree, command, run, target_dir};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Linker {
    /// rust-lld on x86-64, from Rust 1.90 on.
    Default,
    Gnu,
}

pub(crate) const LINKERS: [Linker; 2] = [Linker::Default, Linker::Gnu];

pub(crate) struct Consumer<'a> {
    tree: &'a Tree,
    pub(crate) name: String,
    pub(crate) variables: Vec<(String, String)>,
}

impl<'a> Consumer<'a> {
    /// `build` and `main` are the bodies of the two `main` functions. `name` is unique among all
    /// tests.
    pub(crate) fn new(tree: &'a Tree, name: &str, build: &str, main: &str) -> Self {
        let package = format!(
            "[package]\nname = '{name}'\nversion = '0.0.0'\nedition = '2021'\nrust-version = '1.70'\n"
        );
        tree.file(
            &format!("{name}/Cargo.toml"),
            format!("{package}[build-dependencies]\nmlfind.path = '{REPO}'\n"),
        );
        tree.file(
            &format!("{name}/Cargo.lock"),
            fs::read(Path::new(REPO).join("Cargo.lock")).unwrap(),
        );
        tree.file(
            &format!("{name}/build.rs"),
            format!("fn main() {{ {} }}", tree.expand(build)),
        );
        tree.file(
            &format!("{name}/src/main.rs"),
            format!("fn main() {{ {} }}", tree.expand(main)),
        );
        Consumer {
            tree,
            name: name.to_owned(),
            variables: Vec::new(),
        }
    }

    /// A copy of one of the example crates, outside the checkout, that takes mlfind from `source`.
    pub(crate) fn example(tree: &'a Tree, example: &str, name: &str, source: &str) -> Self {
        run(command("cp")
            .arg("-r")
            .arg(format!("{REPO}/examples/{example}"))
            .arg(tree.at(name)))
        .ok();
        // The members of a workspace are one folder further from the checkout.
        for member in fs::read_dir(tree.at(name)).unwrap() {
            let manifest = member.unwrap().path().join("Cargo.toml");
            if let Ok(text) = fs::read_to_string(&manifest) {
                fs::write(manifest, text.replace("path = \"../../..\"", source)).unwrap();
            }
        }
        let consumer = Consumer {
            tree,
            name: name.to_owned(),
            variables: Vec::new(),
        };
        consumer
            .edit(&format!("{example}-example"), name)
            .edit("path = \"../..\"", source)
    }

    /// Changes the manifest.
    pub(crate) fn edit(self, from: &str, to: &str) -> Self {
        let path = self.tree.at(&format!("{}/Cargo.toml", self.name));
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(from, to)).unwrap();
        self
    }

    pub(crate) fn depends_on(self, line: &str) -> Self {
        let manifest = self.tree.at(&format!("{}/Cargo.toml", self.name));
        let table = format!("[dependencies]\n{line}");
        if fs::read_to_string(manifest)
            .unwrap()
            .contains("[dependencies]")
        {
            self.edit("[dependencies]", &table)
        } else {
            self.edit(
                "[build-dependencies]",
                &format!("{table}\n[build-dependencies]"),
            )
        }
    }

    /// Makes mlfind a dependency of the program too.
    pub(crate) fn at_run_time(self, feature: &str) -> Self {
        self.depends_on(&format!(
            "mlfind = {{ path = '{REPO}', default-features = false, features = ['{feature}'] }}"
        ))
    }

    /// Makes it a library.
    pub(crate) fn into_lib(self, code: &str) -> Self {
        fs::remove_file(self.tree.at(&format!("{}/src/main.rs", self.name))).unwrap();
        self.tree
            .file(&format!("{}/src/lib.rs", self.name), self.tree.expand(code));
        self
    }

    /// Makes it a library with a `links` key.
    pub(crate) fn into_sys(self, code: &str) -> Self {
        let links = format!("links = '{}'\nedition", self.name);
        self.into_lib(code).edit("edition", &links)
    }

    /// A program with no build script, that depends on these crates beside it.
    pub(crate) fn dependent(tree: &'a Tree, name: &str, main: &str, crates: &[&str]) -> Self {
        Consumer::new(tree, name, "", main)
            .on(crates)
            .without_script()
    }

    /// Makes it depend on these crates beside it.
    pub(crate) fn on(self, crates: &[&str]) -> Self {
        let lines: Vec<String> = crates
            .iter()
            .map(|name| format!("{name}.path = '../{name}'"))
            .collect();
        self.depends_on(&lines.join("\n"))
    }

    /// The libraries that the built program lists, with `@` for the tree.
    pub(crate) fn needed(&self) -> Vec<String> {
        let listed = run(command("objdump").arg("-p").arg(self.program())).ok();
        let names = listed
            .lines()
            .filter_map(|line| line.trim().strip_prefix("NEEDED"));
        names
            .map(|name| name.trim().replace(self.tree.0.to_str().unwrap(), "@"))
            .collect()
    }

    pub(crate) fn with(mut self, settings: &[&str]) -> Self {
        self.variables = self.tree.variables(settings);
        self
    }

    /// Gives it a target folder in the tree. With `MLFIND_RPATH=origin`, its libraries go there.
    pub(crate) fn apart(mut self) -> Self {
        let build_dir = format!(
            "CARGO_BUILD_BUILD_DIR={}",
            target_dir().join("origin").display()
        );
        self.variables.extend(
            self.tree
                .variables(&["CARGO_TARGET_DIR=@/target", &build_dir]),
        );
        self
    }

    pub(crate) fn cargo(&self, arguments: &[&str]) -> Command {
        self.cargo_of(env!("CARGO").as_ref(), arguments)
    }

    pub(crate) fn cargo_of(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut cargo = command(program);
        cargo
            .env("CARGO_TARGET_DIR", target_dir())
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_NET_OFFLINE", "true");
        cargo
            .args(arguments)
            .envs(self.variables.iter().cloned())
            .current_dir(self.tree.at(&self.name));
        cargo
    }

    /// Runs Cargo under `mlfind run` with these arguments. Views lie in `@/cache`.
    pub(crate) fn in_view(&self, arguments: &[&str], cargo: &[&str]) -> Command {
        let all = [&["run"], arguments, &["--", env!("CARGO")], cargo].concat();
        let mut command = self.cargo_of(super::probe_path(), &all);
        command.env("XDG_CACHE_HOME", self.tree.at("cache"));
        command
    }

    /// Builds under `mlfind run`, removes the view, and gives the program with no variable at all.
    #[track_caller]
    pub(crate) fn built_in_view(&self, arguments: &[&str]) -> Command {
        run(&mut self.in_view(arguments, &["build"])).ok();
        fs::remove_dir_all(self.tree.at("cache")).unwrap();
        let mut program = Command::new(self.program());
        program.env_clear();
        program
    }

    /// Takes its build script away.
    pub(crate) fn without_script(self) -> Self {
        fs::remove_file(self.tree.at(&format!("{}/build.rs", self.name))).unwrap();
        self
    }

    pub(crate) fn build(&self) -> Ran {
        run(&mut self.cargo(&["build", "-v"]))
    }

    pub(crate) fn program(&self) -> PathBuf {
        let own = self
            .variables
            .iter()
            .find(|(name, _)| name == "CARGO_TARGET_DIR");
        own.map_or_else(target_dir, |(_, dir)| dir.into())
            .join("debug")
            .join(&self.name)
    }

    /// The program, built, to be run directly with no variable at all.
    #[track_caller]
    pub(crate) fn built(&self, linker: Linker) -> Command {
        match linker {
            Linker::Default => self.build().ok(),
            Linker::Gnu => {
                run(&mut self.cargo(&["rustc", "--bins", "--", "-Clink-arg=-fuse-ld=bfd"])).ok()
            }
        };
        let is_llds = fs::read(self.program())
            .unwrap()
            .windows(11)
            .any(|bytes| bytes == b"Linker: LLD");
        assert!(linker == Linker::Default || !is_llds);
        let mut program = Command::new(self.program());
        program.env_clear();
        program
    }

    #[track_caller]
    pub(crate) fn output(&self, linker: Linker) -> String {
        run(&mut self.built(linker)).ok().trim().to_owned()
    }

    /// Asserts its whole output, under both linkers.
    #[track_caller]
    pub(crate) fn prints(&self, expected: &str) {
        for linker in LINKERS {
            assert_eq!(self.output(linker), expected);
        }
    }

    /// Whether a build runs the build script.
    #[track_caller]
    pub(crate) fn reruns(&self) -> bool {
        let ran = self.build();
        let is_script =
            |line: &str| line.contains("Running") && line.ends_with("build-script-build`");
        let reruns = ran.stderr.lines().any(is_script);
        ran.ok();
        reruns
    }
}
