//! Proof by a tiny program, linked as `link` would link it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::plan::{self, Plan, RunPath};
use super::stage::{self, failed};
use crate::search::env::Env;
use crate::search::{compiler, process};
use crate::target::Format;
use crate::text::{one_line, quote, show};
use crate::{Error, ErrorKind, Library, sdk};

const COMPILE_LIMIT: Duration = Duration::from_secs(60);
const RUN_LIMIT: Duration = Duration::from_secs(15);
const MOST_LINES: usize = 12;

impl Library {
    /// Compiles and links a tiny program against this library, and runs it with no loader path.
    /// Returns what it printed, or `None` in a cross build, where it is not run.
    ///
    /// The source and a script of the commands are left in `dir`, under names that were free.
    /// Compiling may take 60 seconds and running 15.
    pub fn prove(&self, dir: impl AsRef<Path>) -> Result<Option<String>, Error> {
        let Some((choice, _)) = &self.place else {
            return Err(Error::invalid("there is no library to prove".into()));
        };
        let (env, target) = (Env::new(choice.env.clone()), &choice.target);
        if let Some(obstacle) = plan::obstacles(self, RunPath::Absolute, false).first() {
            return Err(Error::incompatible(obstacle.to_string()));
        } else if self
            .sdk
            .trial
            .contains(&format!("#include <{}", self.name()))
            && !self.has(sdk::HEADERS)
        {
            return Err(Error::incompatible(format!(
                "{} has a C++ API, and this install has no headers",
                self.sdk.title
            )));
        }
        let io_error = |why: String| Error::new(ErrorKind::Io, why);
        let tool = compiler::tool(&env, target, self.cxx().is_some())
            .map_err(|why| io_error(format!("the compiler {why}")))?;
        let dir = std::path::absolute(dir.as_ref()).map_err(failed(dir.as_ref()))?;
        if let Some(odd) = self
            .include_dirs()
            .iter()
            .chain([&dir])
            .find(|dir| dir.to_str().is_none())
        {
            return Err(Error::invalid(format!(
                "{} is not UTF-8, so a script can't name it; rename it",
                show(odd)
            )));
        }
        let ending = if self.cxx().is_some() { "cpp" } else { "c" };
        let work = claim(&dir, self.name(), ending).map_err(failed(&dir))?;
        let (source, program) = (
            work.with_extension(ending),
            work.join(if target.os == "windows" {
                "trial.exe"
            } else {
                "trial"
            }),
        );

        let plan = Plan::of(choice, RunPath::Absolute, &env)?;
        stage::for_linker(&plan, &work)?;
        stage::dlls(&plan, &work)?;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut arguments: Vec<String> = self
            .include_dirs()
            .iter()
            .map(|dir| format!("-I{}", text(dir)))
            .collect();
        arguments.push(text(&source));
        if tool.is_like_msvc() {
            arguments.extend(self.cxx().map(|standard| format!("-std:{standard}")));
            arguments.extend(["-EHsc".to_owned(), format!("-Fe{}", text(&program))]);
            arguments.extend(plan.files.iter().map(|(name, _)| text(&work.join(name))));
        } else {
            arguments.extend(self.cxx().map(|standard| format!("-std={standard}")));
            arguments.extend([
                "-o".to_owned(),
                text(&program),
                format!("-L{}", text(&work)),
            ]);
            arguments.extend(plan.libs.iter().flat_map(|(kind, name)| match *kind {
                "framework" => vec!["-framework".to_owned(), name.clone()],
                _ => vec![format!("-l{name}")],
            }));
            arguments.extend(plan.args.concat());
            let wants_no_dlls = target.format() == Format::Pe && self.cxx().is_some();
            arguments.extend(
                wants_no_dlls
                    .then(|| ["-static-libstdc++".into(), "-static-libgcc".into()])
                    .into_iter()
                    .flatten(),
            );
        }
        let pattern = tool.to_command();
        let mut compile = env.command(pattern.get_program());
        compile
            .args(pattern.get_args())
            .args(&arguments)
            .envs(tool.get_envs())
            .current_dir(&work);
        let mut run = env.command(program.as_os_str());
        run.env_remove("LD_LIBRARY_PATH")
            .env_remove("DYLD_LIBRARY_PATH")
            .env_remove("DYLD_FALLBACK_LIBRARY_PATH");

        let words = [compile.get_program()]
            .into_iter()
            .chain(compile.get_args());
        let line: Vec<String> = words.map(|word| quote(&word.to_string_lossy())).collect();
        let mut script = format!("#!/bin/sh\nset -e\n{}\n", line.join(" "));
        if target.is_native() {
            script += &format!(
                "unset LD_LIBRARY_PATH DYLD_LIBRARY_PATH\n{}\n",
                quote(&text(&program))
            );
        }
        for (path, contents) in [
            (&source, self.sdk.trial),
            (&work.with_extension("sh"), &script),
        ] {
            fs::File::create_new(path)
                .and_then(|mut file| file.write_all(contents.as_bytes()))
                .map_err(failed(path))?;
        }

        step("the compiler", &mut compile, COMPILE_LIMIT)?;
        target
            .is_native()
            .then(|| step("the program", &mut run, RUN_LIMIT))
            .transpose()
    }
}

/// Makes a folder whose name, and the names of the two files beside it, were free.
fn claim(dir: &Path, name: &str, ending: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(dir)?;
    for number in 1.. {
        let work = dir.join(if number == 1 {
            name.to_owned()
        } else {
            format!("{name}-{number}")
        });
        if [ending, "sh"]
            .iter()
            .all(|ending| work.with_extension(ending).symlink_metadata().is_err())
        {
            match fs::create_dir(&work) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                result => return result.map(|()| work),
            }
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

fn step(what: &str, command: &mut std::process::Command, limit: Duration) -> Result<String, Error> {
    let output = process::run(command, limit)
        .map_err(|why| Error::new(ErrorKind::Io, format!("{what} {why}")))?;
    let Some(status) = output.failure else {
        return Ok(one_line(output.stdout.trim()));
    };
    let said = output
        .stderr
        .lines()
        .chain(output.stdout.lines())
        .take(MOST_LINES);
    let said: String = said.map(|line| format!("\n  {}", one_line(line))).collect();
    Err(Error::incompatible(format!(
        "{what} failed ({status}){said}"
    )))
}
