//! Random installs, judged by mlfind and by the real linker and loader.

use std::process::Command;

use crate::bundles::{bundle, compile};
use crate::support::{Consumer, Linker, Random, Tree, probe, run};

const DIRS: [&str; 4] = ["sdk/lib", "sdk/private", "one", "two"];
const HELPERS: usize = 3;
const SETTINGS: [&str; 2] = ["ONNXRUNTIME_ROOT=@/sdk", "PATH=/usr/bin:/bin"];
const PROVIDER: &str = "libonnxruntime_providers_cuda.so";

/// A chain of libraries below `top`, whose function `call0` calls through them all. Each has copies
/// in some folders. A copy may lack its function or its symbol version, and looks in random folders
/// by either kind of run path.
fn grow(tree: &Tree, random: &mut Random, top: &str, top_code: &str) {
    let is_versioned = random.below(2) == 0;
    for level in (0..=HELPERS).rev() {
        let name = if level == 0 {
            top.to_owned()
        } else {
            format!("libhelper{level}.so.1")
        };
        let dirs = match level {
            0 => vec![DIRS[0]],
            // The library above is linked against the whole copy in `elsewhere`.
            _ => vec!["elsewhere", random.pick(&DIRS), random.pick(&DIRS)],
        };
        for dir in dirs {
            let flaw = if DIRS.contains(&dir) && level > 0 {
                random.below(12)
            } else {
                2
            };
            let next = level + 1;
            let code = match level {
                _ if flaw == 0 => String::new(),
                HELPERS => format!("int call{level}(void) {{ return 1; }}"),
                _ => format!(
                    "int call{next}(void); int call{level}(void) {{ return call{next}(); }}"
                ),
            };
            let mut library = tree.lib(&format!("{dir}/{name}")).code(&code);
            if level == 0 {
                library = library.code(top_code);
            } else if is_versioned {
                tree.file(
                    "versions.map",
                    format!("V_{} {{ *; }};", if flaw == 1 { 1 } else { 2 }),
                );
                library = library.flag("-Wl,--version-script=@/versions.map");
            }
            if level < HELPERS {
                library = library.needs(&[&format!("libhelper{next}.so.1")]);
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

fn starts(program: &mut Command) -> bool {
    run(program.env("LD_BIND_NOW", "1")).code == Some(0)
}

#[test]
fn what_is_accepted_runs_and_what_runs_is_accepted_and_program_tells_which() {
    let api = r#"static void *api(void) { return call0() ? api : 0; } static char *version(void) { return "1"; }
        static void *base[] = { api, version }; void *OrtGetApiBase(void) { return base; }"#;
    let mut counts = [0; 3];
    for seed in 0..30 {
        let tree = Tree::new();
        let mut random = Random(seed);
        grow(&tree, &mut random, "libonnxruntime.so.1", api);
        let flags = "-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,@/sdk/lib";
        let by_hand = tree.at("a.out");
        compile(
            &tree,
            "int call0(void); int main(void) { return !call0(); }",
            &["sdk/lib/libonnxruntime.so.1", flags],
        );
        match mlfind::Finder::new()
            .env(tree.variables(&SETTINGS))
            .find("onnxruntime")
        {
            Ok(library) => {
                library
                    .prove(tree.at("check"))
                    .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                counts[0] += 1;
            }
            Err(error) => {
                assert!(
                    !starts(Command::new(&by_hand).env_clear()),
                    "seed {seed} runs, but: {error}"
                );
                counts[1] += 1;
            }
        }
        for path in ["", "@/one:@/two:@/sdk/private", "@/two:@/sdk/private:@/one"] {
            let variables = tree.variables(&[&format!("LD_LIBRARY_PATH={path}"), "LD_BIND_NOW=1"]);
            let said = probe(&["--program", by_hand.to_str().unwrap()], &variables);
            let does_start = starts(Command::new(&by_hand).env_clear().envs(variables));
            assert_eq!(
                said.code == Some(0),
                does_start,
                "seed {seed}, {path}: {}",
                said.stdout
            );
            counts[2] += usize::from(does_start);
        }
    }
    assert!(
        counts.iter().all(|count| (5..85).contains(count)),
        "accepted, refused, started: {counts:?}"
    );
}

#[test]
#[ignore = "needs musl-gcc"]
fn program_agrees_with_musls_loader_and_its_bundles_start() {
    let mut started = 0;
    for seed in 0..40 {
        let tree = Tree::new();
        let mut random = Random(seed);
        grow(&tree, &mut random, "libonnxruntime.so.1", "");
        tree.file(
            "main.c",
            "int call0(void); int main(void) { return !call0(); }",
        );
        let kind = random.pick(&["--enable-new-dtags", "--disable-new-dtags"]);
        let flags = format!(
            "-Wl,--allow-shlib-undefined,{kind},-rpath,@/sdk/lib:{}",
            random.pick(&["@/one", "@/two", "$LIB"])
        );
        let mut gcc = crate::support::command("musl-gcc");
        run(gcc
            .args([
                "main.c",
                "sdk/lib/libonnxruntime.so.1",
                &tree.expand(&flags),
            ])
            .current_dir(&tree.0))
        .ok();
        let program = tree.at("a.out");
        for path in [
            "",
            "@/one:@/two:@/sdk/private",
            "@/two:@/sdk/private:@/sdk/lib",
        ] {
            let setting = format!("LD_LIBRARY_PATH={path}");
            let variables = tree.variables(&[&setting]);
            let said = probe(&["--program", program.to_str().unwrap()], &variables);
            let does_start = starts(Command::new(&program).env_clear().envs(variables));
            assert_eq!(
                said.code == Some(0),
                does_start,
                "seed {seed}, {path}: {}",
                said.stdout
            );
            started += usize::from(does_start);
            if does_start && path.is_empty() {
                bundle(&tree, &program, "out", &[]).ok();
                assert!(
                    starts(Command::new(tree.at("out/a.out")).env_clear()),
                    "seed {seed}"
                );
            }
        }
    }
    assert!((20..110).contains(&started), "{started}");
}

#[test]
fn an_accepted_plugin_works_in_a_dependent_and_in_its_bundle() {
    let tree = Tree::new();
    let open = r#"extern "C" { fn dlopen(path: *const u8, flags: i32) -> usize; }
        pub fn open() { assert_ne!(unsafe { dlopen((std::env::args().nth(1).unwrap() + "\0").as_ptr(), 2) }, 0) }"#;
    Consumer::new(
        &tree,
        "random_sys",
        r#"mlfind::link("onnxruntime[cuda]");"#,
        "",
    )
    .into_lib(open);
    let mut app = Consumer::dependent(&tree, "random_app", "random_sys::open();", &["random_sys"]);
    let mut accepted = 0;
    for seed in 0..20 {
        let install = Tree::new();
        grow(
            install.onnxruntime("sdk/lib", "1.23.2"),
            &mut Random(seed),
            PROVIDER,
            "",
        );
        if mlfind::Finder::new()
            .env(install.variables(&SETTINGS))
            .find("onnxruntime[cuda]")
            .is_err()
        {
            continue;
        }
        app.variables = install.variables(&SETTINGS[..1]);
        let linker = [Linker::Default, Linker::Gnu][accepted % 2];
        assert!(
            starts(app.built(linker).arg(install.at("sdk/lib").join(PROVIDER))),
            "seed {seed}"
        );
        let dir = format!("out{seed}");
        bundle(&tree, &app.program(), &dir, &[]).ok();
        drop(install);
        assert!(
            starts(
                Command::new(tree.at(&dir).join("random_app"))
                    .env_clear()
                    .arg(tree.at(&dir).join(PROVIDER))
            ),
            "seed {seed}"
        );
        accepted += 1;
    }
    assert!(accepted >= 4, "{accepted}");
}
