//! A program that calls `load`, for the tests of what a running program takes.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::{Consumer, Tree, command, run};

/// Each argument is a step: a requirement to load, with `=ROOT` for `Finder::root` in front of it
/// and a space; or `+FILE` to `dlopen`. Steps that `&` joins run in threads at once. It ends with
/// the libraries of the tree that the process holds.
const MAIN: &str = r#"
    extern "C" { fn dlopen(path: *const u8, flags: i32) -> usize; }
    let step = |step: &str| {
        if let Some(file) = step.strip_prefix('+') {
            return assert_ne!(unsafe { dlopen(format!("{file}\0").as_ptr(), 2) }, 0);
        }
        let loaded = match step.strip_prefix('=').and_then(|rest| rest.split_once(' ')) {
            Some((root, requirement)) => mlfind::Finder::new().root(root).load(requirement),
            None => mlfind::load(step),
        };
        match loaded {
            Ok(library) => println!("{} {} {:?}", library.version().unwrap(), library.source(), library.warnings()),
            Err(error) => println!("{error}"),
        }
    };
    for steps in std::env::args().skip(1) {
        std::thread::scope(|scope| steps.split('&').for_each(|one| drop(scope.spawn(move || step(one)))));
    }
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let files = maps.lines().filter_map(|line| line.split_once("mlfind-test-")?.1.split_once('/'));
    let held: std::collections::BTreeSet<_> = files.map(|(_, file)| file).filter(|file| file.contains(".so")).collect();
    println!("holds {held:?}");"#;

impl Tree {
    /// Puts the program at `path`.
    pub(crate) fn loading_program(&self, path: &str) -> &Tree {
        static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
        let program = PROGRAM.get_or_init(|| {
            let tree = Tree::new();
            let consumer = Consumer::new(&tree, "loading_steps", "", MAIN).at_run_time("load");
            consumer.build().ok();
            consumer.program()
        });
        run(command("install").arg("-D").arg(program).arg(self.at(path))).ok();
        self
    }

    /// What the program at `path` prints, with only these variables.
    pub(crate) fn loads(&self, path: &str, steps: &[&str], settings: &[&str]) -> String {
        let mut program = std::process::Command::new(self.at(path));
        program.env_clear().envs(self.machine(settings));
        run(program.args(steps.iter().map(|step| self.expand(step)))).ok()
    }
}
