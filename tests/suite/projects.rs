//! The project around the build: its environments and its tools.

use mlfind::{Error, Library};

use crate::support::{Consumer, Linker, Tree, command, refused, run, says, version};

pub(crate) const CAPI: &str = "lib/python3.12/site-packages/onnxruntime/capi";
pub(crate) const LINK: &str = r#"mlfind::link("onnxruntime");"#;
const ANSWER: &str = r#"pub fn version() -> &'static str {
    extern "C" { fn answer() -> *const std::ffi::c_char; }
    unsafe { std::ffi::CStr::from_ptr(answer()) }.to_str().unwrap()
}"#;

fn find_in(tree: &Tree, dir: &str, requirement: &str, settings: &[&str]) -> Result<Library, Error> {
    tree.finder(settings)
        .project(tree.at(dir))
        .find(requirement)
}

#[test]
fn environments_that_are_not_active_count_after_every_other_place() {
    for home in [
        "app/venv",
        "app/.pixi/envs/default",
        "app/.pixi/envs/gpu",
        "cache/virtualenvs/app-py3.12",
    ] {
        let tree = Tree::new();
        tree.file("app/Cargo.toml", "")
            .file("app/poetry.lock", "")
            .dir("app/src")
            .onnxruntime(&format!("{home}/{CAPI}"), "1.23.2");
        tree.script("bin/poetry", "echo @/cache/virtualenvs/app-py3.12");
        assert_eq!(
            version(find_in(&tree, "app/src", "onnxruntime", &[])),
            "1.23.2"
        );
        tree.onnxruntime("root/usr/lib", "1.20.1");
        assert_eq!(version(find_in(&tree, "app", "onnxruntime", &[])), "1.20.1");
    }
}

#[test]
fn of_pixis_environments_the_default_wins_if_it_fits() {
    let tree = Tree::new();
    tree.onnxruntime("app/.pixi/envs/cpu/lib", "1.23.2")
        .onnxruntime("app/.pixi/envs/default/lib", "1.20.1")
        .onnxruntime("app/.pixi/envs/gpu/lib", "1.22.1");
    assert_eq!(version(find_in(&tree, "app", "onnxruntime", &[])), "1.20.1");
    assert_eq!(
        version(find_in(&tree, "app", "onnxruntime>=1.23", &[])),
        "1.23.2"
    );
}

#[test]
fn the_environment_that_uv_is_told_to_use_is_the_projects() {
    for (value, home) in [("@/opt/venv", "opt/venv"), ("env", "app/env")] {
        let tree = Tree::new();
        tree.file("app/uv.lock", "")
            .onnxruntime(&format!("{home}/{CAPI}"), "1.20.1");
        let moved = format!("UV_PROJECT_ENVIRONMENT={value}");
        assert_eq!(
            version(find_in(&tree, "app", "onnxruntime", &[&moved])),
            "1.20.1"
        );
        let error = find_in(&tree, "app", "onnxruntime>=1.23", &[&moved]).unwrap_err();
        assert!(error.fixes()[0].starts_with("uv add "), "{error}");
    }
}

#[test]
fn the_fix_is_the_projects_own_add() {
    let cases = [
        ("uv.lock", r#"uv add "onnxruntime>=1.20" --project @/app"#),
        (
            "pixi.toml",
            r#"pixi add "onnxruntime-cpp>=1.20" --manifest-path @/app"#,
        ),
        (
            "poetry.lock",
            r#"poetry add "onnxruntime>=1.20" --directory @/app"#,
        ),
    ];
    for (marker, fix) in cases {
        let tree = Tree::new();
        tree.file(&format!("app/{marker}"), "")
            .file("app/rust/Cargo.toml", "")
            .dir("other");
        let error = find_in(
            &tree,
            "app/rust",
            "onnxruntime>=1.20",
            &["CONDA_PREFIX=@/other"],
        )
        .unwrap_err();
        assert_eq!(error.fixes()[0], tree.expand(fix));
    }
}

#[test]
fn a_new_venv_goes_to_the_workspaces_root_and_two_that_differ_are_warned_of() {
    let tree = Tree::new();
    tree.file("all/Cargo.toml", "[workspace]\n")
        .file("all/member/Cargo.toml", "");
    refused(
        find_in(&tree, "all/member", "onnxruntime", &[]),
        &[&tree.expand("python3 -m venv @/all/.venv &&")],
    );
    tree.onnxruntime(&format!("all/.venv/{CAPI}"), "1.23.2")
        .onnxruntime(&format!("all/member/.venv/{CAPI}"), "1.20.1");
    says(
        &find_in(&tree, "all/member", "onnxruntime", &[])
            .unwrap()
            .warnings()[0],
        &["1.20.1", "another .venv", "1.23.2"],
    );
}

#[test]
fn a_wrong_variable_beside_a_venv_that_fits_is_only_to_be_unset() {
    let tree = Tree::new();
    tree.onnxruntime(&format!("app/.venv/{CAPI}"), "1.23.2");
    let error = find_in(&tree, "app", "onnxruntime", &["ONNXRUNTIME_ROOT=/nope"]).unwrap_err();
    assert_eq!(error.fixes()[0], "unset ONNXRUNTIME_ROOT");
    assert!(!error.to_string().contains("pip"), "{error}");
}

#[test]
fn a_git_dependency_finds_the_venv_of_the_project_that_is_being_built() {
    let tree = Tree::new();
    Consumer::new(&tree, "from_git", LINK, "").into_lib(ANSWER);
    let git = "git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm test";
    run(command("sh")
        .args(["-c", git])
        .current_dir(tree.at("from_git")))
    .ok();
    let dependency = Consumer::dependent(
        &tree,
        "git_app",
        r#"println!("{}", from_git::version());"#,
        &[],
    );
    let app = dependency.edit(
        "[dependencies]",
        &tree.expand("[dependencies]\nfrom_git.git = 'file://@/from_git'"),
    );
    tree.onnxruntime(&format!("git_app/.venv/{CAPI}"), "1.23.2")
        .dir("elsewhere");
    let manifest = tree.expand("--manifest-path=@/git_app/Cargo.toml");
    let mut build = app.cargo(&["build", &manifest]);
    run(build
        .env("CARGO_NET_OFFLINE", "false")
        .current_dir(tree.at("elsewhere")))
    .ok();
    assert_eq!(
        run(std::process::Command::new(app.program()).env_clear()).ok(),
        "1.23.2\n"
    );
}

#[test]
fn after_a_failed_try_link_the_fix_that_makes_a_venv_also_cleans() {
    let tree = Tree::new();
    let build =
        r#"println!("cargo:warning={}", mlfind::try_link("onnxruntime").unwrap_err().fixes()[0]);"#;
    says(
        Consumer::new(&tree, "cleans", build, "").build().stderr,
        &["-m venv", "&& cargo clean -p cleans"],
    );
}

#[test]
fn a_running_program_finds_what_it_holds_what_lies_beside_it_and_its_projects_venv() {
    let tree = Tree::new();
    let main = r#"
        if let Some(root) = std::env::args().nth(1) { mlfind::Finder::new().root(root).load("onnxruntime").unwrap(); }
        match mlfind::find("onnxruntime") {
            Ok(found) => println!("{} {}", found.version().unwrap(), found.source()),
            Err(_) => println!("none"),
        }"#;
    let consumer = Consumer::new(&tree, "at_run_time", "", main).at_run_time("load");
    consumer.built(Linker::Default);
    tree.dir("app/target/debug")
        .file("app/Cargo.toml", "")
        .onnxruntime("current/lib", "1.19.0")
        .onnxruntime("current", "1.19.0");
    run(command("cp")
        .arg(consumer.program())
        .arg(tree.at("app/target/debug/program")))
    .ok();
    let finds = |arguments: &[&str], settings: &[&str]| {
        let mut program = std::process::Command::new(tree.at("app/target/debug/program"));
        program
            .env_clear()
            .envs(tree.variables(settings))
            .args(arguments.iter().map(|argument| tree.expand(argument)));
        run(program.current_dir(tree.at("current"))).ok()
    };
    assert_eq!(finds(&[], &[]), "none\n");
    tree.onnxruntime(&format!("app/.venv/{CAPI}"), "1.20.1");
    assert_eq!(finds(&[], &[]), "1.20.1 environment\n");
    tree.onnxruntime("app/target/debug/lib", "1.22.1");
    assert_eq!(finds(&[], &[]), "1.22.1 program\n");
    assert_eq!(finds(&["@/current/lib"], &[]), "1.19.0 process\n");
    assert_eq!(finds(&[], &["ONNXRUNTIME_ROOT=/nope"]), "none\n");
}

#[test]
fn a_program_that_embeds_python_finds_that_pythons_wheels() {
    let tree = Tree::new();
    let main = r#"
        match mlfind::find("onnxruntime") {
            Ok(found) => println!("{}", found.version().unwrap()),
            Err(_) => println!("none"),
        }"#;
    let consumer = Consumer::new(&tree, "embeds_python", "", main).at_run_time("load");
    consumer.built(Linker::Default);
    let module = "venv/lib/python3.12/site-packages/module.so";
    let python = "python/libpython3.12.so.1.0";
    tree.onnxruntime(&format!("venv/{CAPI}"), "1.22.1");
    for library in [module, python] {
        tree.lib(library).build_alone();
    }
    let finds_with = |loaded: &str| {
        let mut program = std::process::Command::new(consumer.program());
        run(program.env_clear().env("LD_PRELOAD", tree.expand(loaded))).ok()
    };
    assert_eq!(finds_with(&format!("@/{module}")), "none\n");
    assert_eq!(finds_with(&format!("@/{module} @/{python}")), "1.22.1\n");
}

#[test]
fn a_python_project_with_no_environment_yet_is_uvs_if_uv_is_there() {
    let tree = Tree::new();
    tree.file("app/pyproject.toml", "[project]\nname = 'app'\n");
    refused(
        find_in(&tree, "app", "onnxruntime", &[]),
        &["fix: python3 -m venv"],
    );
    tree.script("bin/uv", "exit 1");
    refused(
        find_in(&tree, "app", "onnxruntime", &[]),
        &["fix: uv add onnxruntime"],
    );
}

#[test]
fn a_given_project_takes_the_place_of_the_package() {
    let tree = Tree::new();
    tree.cuda("package/.venv", 12, 1).cuda("given/.venv", 12, 4);
    let finder = tree.finder(&["CARGO_MANIFEST_DIR=@/package"]);
    assert_eq!(version(finder.find("cuda")), "12.1");
    assert_eq!(
        version(finder.project(tree.at("given")).find("cuda")),
        "12.4"
    );
}
