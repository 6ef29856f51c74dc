//! The target's C compiler, as the `cc` crate chooses it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::process::{self, Background, NoOutput, Output};
use super::{Compiler, Machine};
use crate::spec::{Target, file_name, one_line, push_new};
use crate::system::disk;
use crate::system::env::{Env, folders};

/// The language that a compiler is wanted for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Language {
    C,
    Cxx,
}

/// A `cc::Build` that works outside a build script too.
pub(crate) fn build(env: &Env, target: &Target) -> cc::Build {
    let mut build = cc::Build::new();
    if env.supplied.is_some() {
        build.set_envs_snapshot(env.all());
    }
    if !env.in_build_script() {
        let host = if target.is_native() {
            target.clone()
        } else {
            Target::host()
        };
        build
            .host(&host.triple)
            .opt_level(0)
            .debug(false)
            .cargo_metadata(false);
    }
    build.target(&target.triple);
    build
}

/// The compiler with its flags. The error reads after "the compiler".
pub(crate) fn tool(
    env: &Env,
    target: &Target,
    language: Language,
    limit: Duration,
) -> Result<cc::Tool, String> {
    rehearse(env, target, language, limit).map_err(|why| why.to_string())?;
    let mut build = build(env, target);
    build.cpp(language == Language::Cxx).warnings(false);
    build
        .cargo_metadata(false)
        .cargo_warnings(false)
        .emit_rerun_if_env_changed(false);
    let answer = Background::start(Box::new(move || {
        build.try_get_compiler().map_err(|error| error.to_string())
    }));
    let answer = answer.wait(limit).map_err(|why| why.to_string())?;
    answer.map_err(|error| format!("was not found: {}", one_line(&error)))
}

/// Asks the compiler what the `cc` crate will ask to tell its kind. That crate would wait, and
/// read, without limit, so it is only given a compiler that has answered here.
fn rehearse(
    env: &Env,
    target: &Target,
    language: Language,
    limit: Duration,
) -> Result<(), NoOutput> {
    let (variable, native, cross) = match language {
        Language::C => ("CC", "cc", "gcc"),
        Language::Cxx => ("CXX", "c++", "g++"),
    };
    let named = match env.first_scoped(variable, target) {
        Some(named) => named.to_string_lossy().into_owned(),
        None if target.is_native() => native.to_owned(),
        None => format!("{}-{cross}", target.multiarch()),
    };
    // As for the `cc` crate, the value is a path, or else words such as `ccache gcc -m64`.
    let mut words: Vec<&str> = named.split_whitespace().collect();
    if Path::new(&named).is_file() || words.is_empty() {
        words = vec![&named];
    }
    let program = env.which(words[0]).unwrap_or_else(|| words[0].into());
    for question in [&["--version"][..], &["-E", "-x", "c", "-"]] {
        let mut command = env.command(program.as_os_str());
        match process::ask(command.args(&words[1..]).args(question), limit) {
            Ok(_) | Err(NoOutput::NotStarted(_)) => {}
            Err(why) => return Err(why),
        }
    }
    Ok(())
}

/// Asks the compiler where it searches. The error reads after "the C compiler".
pub(super) fn describe(machine: &Machine) -> Result<Compiler, String> {
    let env = &machine.env;
    for watched in ["CC", "CFLAGS"] {
        env.scoped(&[watched], &machine.target);
    }
    let limit = machine.settings.tool_timeout;
    let tool = tool(env, &machine.target, Language::C, limit)?;
    let mut compiler = Compiler {
        name: Some(file_name(tool.path())),
        ..Compiler::default()
    };
    // A wrapper script that succeeds on any flag passes for MSVC too.
    if tool.is_like_msvc() && machine.target.env == "msvc" {
        let list = |key: &str| {
            let setting = tool.get_envs().find(|(name, _)| *name == key);
            folders(
                setting
                    .map(|(_, value)| value.to_owned())
                    .or_else(|| env.get(key)),
            )
        };
        return Ok(Compiler {
            banner: "MSVC".to_owned(),
            lib_dirs: list("LIB"),
            include_dirs: list("INCLUDE"),
            ..compiler
        });
    }
    compiler.lib_dirs = existing(lib_dirs(machine, &tool)?);

    for watched in ["CPATH", "C_INCLUDE_PATH"] {
        env.get(watched);
    }
    let verbose = run(env, &tool, &["-E", "-v", "-x", "c", "-"], limit)?.stderr;
    let searched = verbose
        .lines()
        .skip_while(|line| !line.starts_with("#include"));
    let searched = searched.take_while(|line| !line.starts_with("End of"));
    compiler.include_dirs = existing(searched.map(|line| line.trim().into()).collect());
    let banner = verbose
        .lines()
        .find(|line| line.contains("cc version ") || line.contains("clang version "));
    let banner = banner
        .and_then(|line| line.split(" (").next())
        .unwrap_or_default();
    compiler.banner = one_line(banner.replace(" version", "").trim());

    if !machine.is_native {
        let sysroot = run(env, &tool, &["-print-sysroot"], limit)?.stdout;
        compiler.sysroot = Some(PathBuf::from(sysroot.trim())).filter(|path| path.is_absolute());
    }
    Ok(compiler)
}

/// GCC does not list the `-L` folders among its search folders, and Clang not `LIBRARY_PATH`.
fn lib_dirs(machine: &Machine, tool: &cc::Tool) -> Result<Vec<PathBuf>, String> {
    let mut dirs: Vec<PathBuf> = Vec::new();
    let command = tool.to_command();
    let mut flags = command.get_args().filter_map(|flag| flag.to_str());
    while let Some(flag) = flags.next() {
        let dir = if flag == "-L" {
            flags.next()
        } else {
            flag.strip_prefix("-L")
        };
        dirs.extend(dir.map(PathBuf::from));
    }
    if machine.is_native {
        dirs.extend(folders(machine.env.get("LIBRARY_PATH")));
    }
    let listed = run(
        &machine.env,
        tool,
        &["-print-search-dirs"],
        machine.settings.tool_timeout,
    )?
    .stdout;
    let list = listed
        .lines()
        .find_map(|line| line.strip_prefix("libraries: "))
        .unwrap_or_default();
    dirs.extend(std::env::split_paths(list.trim_start_matches('=')));
    Ok(dirs)
}

/// Runs the compiler with its own flags and these.
pub(crate) fn run(
    env: &Env,
    tool: &cc::Tool,
    arguments: &[&str],
    limit: Duration,
) -> Result<Output, String> {
    let pattern = tool.to_command();
    let mut command = env.command(pattern.get_program());
    command.args(pattern.get_args()).args(arguments);
    process::ask(&mut command, limit).map_err(|why| format!("`{}` {why}", file_name(tool.path())))
}

/// Those of `dirs` that are absolute and exist, each once and without links.
fn existing(dirs: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut existing = Vec::new();
    for dir in dirs.iter().filter(|dir| Path::is_absolute(dir)) {
        if let Ok(dir) = disk::real(dir) {
            push_new(&mut existing, dir);
        }
    }
    existing
}
