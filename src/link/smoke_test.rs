//! A tiny program for one SDK, linked as `link` would link it, and run. `--check` and
//! `Library::prove` are its public names.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::beside;
use super::package::Audience;
use super::plan::{self, Job, LibKind, Plan};
use super::stage::{self, failed};
use crate::resolve::Selection;
use crate::spec::{Error, ErrorKind, Format, HEADERS, Objects, file_name, one_line, quote, show};
use crate::system::{Env, Language, RunPath, c_compiler, is_there, process};

/// How many times as long as a question to a tool the compiler may take, and the program.
const COMPILE_TIMEOUTS: u32 = 12;
const RUN_TIMEOUTS: u32 = 3;
/// How much of a failed step's output is shown.
const MAX_LINES: usize = 12;

/// The smoke test of one member of a selection, with the paths of its files.
struct Trial<'a> {
    selection: &'a Selection,
    index: usize,
    /// The C++ standard, if the SDK's API is C++.
    cxx: Option<&'static str>,
    /// The folder for the staged libraries and the program.
    work: PathBuf,
    source: PathBuf,
    program: PathBuf,
}

/// Returns what the program printed, or `None` in a cross build, where it is not run. Its source
/// and a script of the commands are left in `dir`.
pub(crate) fn run(
    selection: &Selection,
    index: usize,
    dir: &Path,
) -> Result<Option<String>, Error> {
    let env = Env::new(selection.env.clone());
    let target = &selection.target;
    let member = &selection.members[index];
    let sdk = member.sdk();
    if let Some(obstacle) = selection.link_obstacle() {
        return Err(Error::incompatible(obstacle.to_string()));
    }
    if sdk.is_custom {
        return Err(Error::invalid(format!(
            "mlfind has no program that calls {}",
            sdk.title
        )));
    }
    if sdk.smoke_test.needs_headers && !selection.extras(index).contains(&HEADERS) {
        return Err(Error::incompatible(format!(
            "{} can't be called without its headers, and this install has none",
            sdk.title
        )));
    }
    let cxx = member.cxx_standard();
    let language = if cxx.is_some() {
        Language::Cxx
    } else {
        Language::C
    };
    let timeout = selection.settings.tool_timeout;
    let tool = c_compiler::tool(&env, target, language, timeout);
    let tool = tool.map_err(|why| Error::new(ErrorKind::Io, format!("the compiler {why}")))?;
    let test = Trial::in_folder(selection, index, dir)?;

    let plan = Plan::of(Job {
        selection,
        env: &env,
        run_path: RunPath::Absolute,
        package: "the check",
        link_dir: &test.work,
        audience: Audience::OwnPrograms,
        files_for: Audience::OwnPrograms,
        language: plan::Language::C,
        extension: None,
    })?;
    stage::for_linker(&plan.all_files(), &test.work)?;
    if let Some(how) = plan.beside_programs {
        beside::place(selection, how, std::slice::from_ref(&test.work))?;
    }
    let pattern = tool.to_command();
    let mut compile = env.command(pattern.get_program());
    compile
        .args(pattern.get_args())
        .args(test.compiler_arguments(&tool, &plan));
    compile.envs(tool.get_envs()).current_dir(&test.work);
    write_new(&test.source, sdk.smoke_test.source)?;
    write_new(&test.work.with_extension("sh"), &test.script(&compile))?;

    step("the compiler", &mut compile, COMPILE_TIMEOUTS * timeout)?;
    if !target.is_native() {
        return Ok(None);
    }
    let kernel = test.compile_a_kernel(&env)?;
    let mut run = env.command(test.program.as_os_str());
    run.args(selection.plugin_dirs(index));
    for name in [
        "LD_LIBRARY_PATH",
        "DYLD_LIBRARY_PATH",
        "DYLD_FALLBACK_LIBRARY_PATH",
    ] {
        run.env_remove(name);
    }
    Ok(Some(
        step("the program", &mut run, RUN_TIMEOUTS * timeout)? + &kernel,
    ))
}

impl<'a> Trial<'a> {
    fn in_folder(selection: &'a Selection, index: usize, dir: &Path) -> Result<Self, Error> {
        let member = &selection.members[index];
        let dir = std::path::absolute(dir).map_err(failed(dir))?;
        let named = [selection.include_dirs(index), vec![dir.clone()]].concat();
        if let Some(odd) = named.iter().find(|dir| dir.to_str().is_none()) {
            return Err(Error::invalid(format!(
                "{} is not UTF-8, so a script can't name it; rename it",
                show(odd)
            )));
        }
        let cxx = member.cxx_standard();
        let ending = if cxx.is_some() { "cpp" } else { "c" };
        let work = claim(&dir, member.sdk().name, ending).map_err(failed(&dir))?;
        let program = work.join(if selection.target.os == "windows" {
            "trial.exe"
        } else {
            "trial"
        });
        Ok(Trial {
            selection,
            index,
            cxx,
            source: work.with_extension(ending),
            program,
            work,
        })
    }

    fn compiler_arguments(&self, tool: &cc::Tool, plan: &Plan) -> Vec<String> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut arguments: Vec<String> = self
            .selection
            .include_dirs(self.index)
            .iter()
            .map(|dir| format!("-I{}", text(dir)))
            .collect();
        let defines = self.selection.members[self.index].defines.iter();
        arguments.extend(defines.map(|(name, value)| format!("-D{name}={value}")));
        let member = &self.selection.members[self.index];
        let is_left_out =
            |extra: &str| member.has_lazy_providers() && member.sdk().part(extra).is_some();
        let extras = self
            .selection
            .extras(self.index)
            .into_iter()
            .filter(|extra| !is_left_out(extra));
        arguments.extend(
            extras.map(|extra| format!("-DWITH_{}", extra.replace('-', "_").to_uppercase())),
        );
        arguments.push(text(&self.source));
        if tool.is_like_msvc() {
            arguments.extend(self.cxx.map(|standard| format!("-std:{standard}")));
            arguments.extend(["-EHsc".to_owned(), format!("-Fe{}", text(&self.program))]);
            arguments.extend(
                plan.libs
                    .iter()
                    .map(|lib| text(&self.work.join(format!("{}.lib", lib.name)))),
            );
            return arguments;
        }
        arguments.extend(self.cxx.map(|standard| format!("-std={standard}")));
        arguments.extend([
            "-o".to_owned(),
            text(&self.program),
            format!("-L{}", text(&self.work)),
        ]);
        for lib in &plan.libs {
            match lib.kind {
                LibKind::Framework => arguments.extend(["-framework".to_owned(), lib.name.clone()]),
                LibKind::Archive(Objects::All) if self.selection.target.format() == Format::Elf => {
                    arguments.push(format!(
                        "-Wl,--whole-archive,-l{},--no-whole-archive",
                        lib.name
                    ));
                }
                _ => arguments.push(format!("-l{}", lib.name)),
            }
        }
        arguments.extend(plan.args.concat());
        // MinGW's own DLLs would not be found.
        if self.selection.target.format() == Format::Pe && self.cxx.is_some() {
            arguments.extend(["-static-libstdc++".to_owned(), "-static-libgcc".to_owned()]);
        }
        arguments
    }

    /// Tries the toolkit's own compiler, if that was asked for. Returns what to add to the answer.
    fn compile_a_kernel(&self, env: &Env) -> Result<String, Error> {
        let Some((path, compiler)) = &self.selection.members[self.index].compiler else {
            return Ok(String::new());
        };
        let (source, kernel) = compiler.smoke_test;
        write_new(&self.work.join(source), kernel)?;
        let mut command = env.command(path.as_os_str());
        for dir in self.selection.include_dirs(self.index) {
            command.arg("-I").arg(dir);
        }
        step(
            &file_name(path),
            command.args(["-c", source]).current_dir(&self.work),
            COMPILE_TIMEOUTS * self.selection.settings.tool_timeout,
        )?;
        Ok(format!("; {} compiled a kernel", file_name(path)))
    }

    /// A shell script that does it all again.
    fn script(&self, compile: &Command) -> String {
        let word = |word: &OsStr| quote(&word.to_string_lossy());
        let mut script = format!("#!/bin/sh\nset -e\n{}", word(compile.get_program()));
        for argument in compile.get_args() {
            script += &format!(" {}", word(argument));
        }
        if self.selection.target.is_native() {
            script += "\nunset LD_LIBRARY_PATH DYLD_LIBRARY_PATH\n";
            script += &word(self.program.as_ref());
            for dir in self.selection.plugin_dirs(self.index) {
                script += &format!(" {}", word(dir.as_ref()));
            }
        }
        script + "\n"
    }
}

fn write_new(path: &Path, contents: &str) -> Result<(), Error> {
    let mut file = fs::File::create_new(path).map_err(failed(path))?;
    file.write_all(contents.as_bytes()).map_err(failed(path))
}

/// Makes a folder whose name, and the names of the source and the script beside it, were free.
fn claim(dir: &Path, name: &str, ending: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(dir)?;
    for number in 1.. {
        let work = dir.join(if number == 1 {
            name.to_owned()
        } else {
            format!("{name}-{number}")
        });
        if !is_there(&work.with_extension(ending)) && !is_there(&work.with_extension("sh")) {
            match fs::create_dir(&work) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                result => return result.map(|()| work),
            }
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// Runs a command, and returns what it printed.
fn step(what: &str, command: &mut Command, limit: Duration) -> Result<String, Error> {
    let output = process::run(command, limit)
        .map_err(|why| Error::new(ErrorKind::Io, format!("{what} {why}")))?;
    let Some(status) = output.failure else {
        let lines: Vec<String> = output.stdout.trim().lines().map(one_line).collect();
        return Ok(lines.join("; "));
    };
    let said = output.stderr + &output.stdout;
    let said = said.lines().take(MAX_LINES);
    let said: String = said.map(|line| format!("\n  {}", one_line(line))).collect();
    Err(Error::incompatible(format!(
        "{what} failed ({status}){said}"
    )))
}
