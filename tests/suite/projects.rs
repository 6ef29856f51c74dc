//! The project around the build: its environments, its tools and its lint jobs.

use mlfind::{Error, Library};

use crate::support::{
    Consumer, Linker, Tree, command, probe, probe_path, refused, run, says, version,
};

const CAPI: &str = "lib/python3.12/site-packages/onnxruntime/capi";
const LINK: &str = r#"mlfind::link("onnxruntime");"#;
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
fn with_defer_check_passes_and_a_link_fails_with_the_reason() {
    let tree = Tree::new();
    let build = r#"assert!(mlfind::link("onnxruntime[cuda]").path().as_os_str().is_empty());"#;
    let consumer = Consumer::new(
        &tree,
        "deferred",
        build,
        "#[cfg(not(mlfind_onnxruntime_cuda))] compile_error!(\"no cfg\");",
    );
    let consumer = consumer.with(&["ONNXRUNTIME_ROOT=/nope"]);
    says(consumer.build().failed(), &["MLFIND_DEFER=1 lets check"]);
    let consumer = consumer.with(&["ONNXRUNTIME_ROOT=/nope", "MLFIND_DEFER=1"]);
    let checked = run(&mut consumer.cargo(&["check"]));
    says(&checked.stderr, &["no onnxruntime[cuda] fits"]);
    checked.ok();
    says(
        consumer.build().failed(),
        &[
            "no onnxruntime[cuda] fits",
            "MLFIND_DEFER_is_set_and_mlfind_found_no_onnxruntime",
        ],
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
fn spellings_from_other_tools_get_the_right_one() {
    let cases = [
        ("onnxruntime-gpu==1.23.2", "write `onnxruntime[cuda]`"),
        ("nvidia-cudnn-cu12", "write `cudnn`"),
        ("nvidia-cublas-cu12", "write `cuda[cublas]`"),
        ("torch>=2", "write `libtorch`"),
        (
            "onnxruntime==1.23.2 --hash=sha256:00",
            "`--hash` and continued lines are pip's",
        ),
        ("cuda; target_os == 'linx'", r#"write "linux""#),
        ("cuda; target_os == 'darwin'", r#"write "macos""#),
    ];
    for (typed, meant) in cases {
        says(probe(&[typed], &[]).failed(), &[meant]);
    }
    probe(&["cuda; target_os == 'solaris'"], &[]).ok();
}

#[test]
fn a_failed_freeze_and_utf_16_leave_nothing_that_passes() {
    let tree = Tree::new();
    let pins = tree.expand("@/pins.txt");
    for requirement in ["onnxruntime", "nonsense"] {
        let frozen = run(command(probe_path())
            .args(["--freeze", requirement])
            .envs(tree.machine(&[])));
        tree.file("pins.txt", &frozen.stdout);
        says(
            probe(&["-r", &pins], &[]).failed(),
            &["the --freeze that wrote it failed"],
        );
    }
    tree.file(
        "pins.txt",
        "\u{feff}cuda\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>(),
    );
    says(
        probe(&["-r", &pins], &[]).failed(),
        &["UTF-16", "Out-File -Encoding utf8"],
    );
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
fn with_defer_a_shim_that_needs_the_headers_does_not_stop_check() {
    let tree = Tree::new();
    tree.file("shim.cpp", "#include <armnn/ArmNN.hpp>\n");
    let consumer = Consumer::new(
        &tree,
        "deferred_shim",
        r#"mlfind::link("armnn").cc().file("@/shim.cpp").compile("shim");"#,
        "",
    );
    let consumer = consumer.with(&["ARMNN_ROOT=/nope", "MLFIND_DEFER=1"]);
    run(&mut consumer.cargo(&["check"])).ok();
    says(consumer.build().failed(), &["no armnn fits"]);
}

#[test]
fn with_defer_the_build_passes_once_the_fix_has_been_run() {
    let tree = Tree::new();
    let consumer = Consumer::new(&tree, "deferred_fix", LINK, "")
        .with(&["MLFIND_DEFER=1", "PKG_CONFIG_SYSROOT_DIR=@/root"]);
    says(consumer.build().failed(), &["MLFIND_DEFER_is_set"]);
    tree.onnxruntime(&format!("deferred_fix/.venv/{CAPI}"), "1.23.2");
    consumer.build().ok();
    assert!(!consumer.reruns());
}
