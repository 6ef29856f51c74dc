//! Random installs, judged by mlfind and by the real linker and loader.

use std::process::Command;

use crate::support::{Random, Tree, command, run};

const DIRS: [&str; 4] = ["sdk/lib", "sdk/private", "one", "two"];
const HELPERS: usize = 3;

/// A chain of libraries below the main one. Each has copies in some folders, of which some are too
/// old, and each looks in random folders by either kind of run path.
fn grow(tree: &Tree, random: &mut Random) {
    for level in (0..=HELPERS).rev() {
        let (name, dirs) = match level {
            0 => ("libonnxruntime.so.1".to_owned(), vec![DIRS[0]]),
            _ => (
                format!("libhelper{level}.so.1"),
                vec![random.pick(&DIRS), random.pick(&DIRS)],
            ),
        };
        for dir in dirs {
            let next = format!("call{}", level + 1);
            let code = match level {
                0 => format!(
                    r#"int {next}(void); static void *api(void) {{ return {next}() ? api : 0; }} static char *version(void) {{ return "1"; }}
                    static void *base[] = {{ api, version }}; void *OrtGetApiBase(void) {{ return base; }}"#
                ),
                _ if random.below(5) == 0 => String::new(),
                HELPERS => format!("int call{level}(void) {{ return 1; }}"),
                _ => format!("int {next}(void); int call{level}(void) {{ return {next}(); }}"),
            };
            let mut library = tree.lib(&format!("{dir}/{name}")).code(&code);
            if level < HELPERS {
                library = library.needs(&[&format!("libhelper{}.so.1", level + 1)]);
            }
            let kind = random.pick(&["--enable-new-dtags", "--disable-new-dtags"]);
            let places = [
                "$ORIGIN",
                "$ORIGIN/../private",
                "@/one",
                "@/two",
                "@/sdk/private",
            ];
            library
                .flag(&format!(
                    "-Wl,{kind},-rpath,{}:{}",
                    random.pick(&places),
                    random.pick(&places)
                ))
                .build();
        }
    }
}

#[test]
fn what_is_accepted_runs_and_what_runs_is_accepted() {
    let mut accepted = 0;
    let mut refused = 0;
    for seed in 0..30 {
        let tree = Tree::new();
        grow(&tree, &mut Random(seed));
        let finder = mlfind::Finder::new()
            .env(tree.variables(&["ONNXRUNTIME_ROOT=@/sdk", "PATH=/usr/bin:/bin"]));
        match finder.find("onnxruntime") {
            Ok(library) => {
                library
                    .prove(tree.at("check"))
                    .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                accepted += 1;
            }
            Err(error) => {
                tree.file(
                    "plain.c",
                    "void *OrtGetApiBase(void); int main(void) { return !OrtGetApiBase(); }",
                );
                let flags =
                    tree.expand("-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,@/sdk/lib");
                run(command("cc")
                    .args(["plain.c", "sdk/lib/libonnxruntime.so.1", &flags])
                    .current_dir(&tree.0))
                .ok();
                let by_hand = run(Command::new(tree.at("a.out"))
                    .env_clear()
                    .env("LD_BIND_NOW", "1"));
                assert_ne!(by_hand.code, Some(0), "seed {seed} runs, but: {error}");
                refused += 1;
            }
        }
    }
    assert!(
        accepted >= 5 && refused >= 5,
        "{accepted} accepted, {refused} refused"
    );
}
