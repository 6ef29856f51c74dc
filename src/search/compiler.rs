//! Source 6: the search folders of the target's C compiler. Without the feature `link` there is no
//! compiler to ask.

use std::path::PathBuf;

use super::{Batch, Search, Source};

#[derive(Default)]
pub(crate) struct Compiler {
    /// The program's name and what it calls itself, if it ran.
    pub(crate) identity: Option<(String, String)>,
    pub(crate) sysroot: Option<PathBuf>,
    pub(crate) lib_dirs: Vec<PathBuf>,
    include_dirs: Vec<PathBuf>,
}

pub(super) fn batches(search: &Search) -> Vec<Batch> {
    let Compiler {
        identity: Some((name, _)),
        lib_dirs,
        include_dirs,
        ..
    } = search.compiler()
    else {
        return vec![];
    };
    let batch = Batch::new(
        Source::Compiler,
        &format!("the search dirs of {name}"),
        lib_dirs.clone(),
    );
    vec![Batch {
        includes: include_dirs.clone(),
        ..batch
    }]
}

impl Search {
    pub(crate) fn compiler(&self) -> &Compiler {
        #[cfg(feature = "link")]
        return self.compiler.get_or_init(|| {
            asking::ask(self).unwrap_or_else(|why| {
                self.note(format!("the C compiler {why}"));
                Compiler::default()
            })
        });
        #[cfg(not(feature = "link"))]
        self.compiler.get_or_init(Compiler::default)
    }
}

#[cfg(feature = "link")]
pub(crate) use asking::{build, tool};

#[cfg(feature = "link")]
mod asking {
    use std::path::{Path, PathBuf};

    use super::Compiler;
    use crate::search::env::{Env, folders};
    use crate::search::process::{self, PATIENCE, in_background};
    use crate::search::{Search, disk};
    use crate::target::Target;
    use crate::text::{one_line, push_new};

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

    pub(crate) fn tool(env: &Env, target: &Target, cxx: bool) -> Result<cc::Tool, String> {
        let mut build = build(env, target);
        build
            .cpp(cxx)
            .cargo_metadata(false)
            .cargo_warnings(false)
            .emit_rerun_if_env_changed(false)
            .warnings(false);
        let tool = in_background(Box::new(move || {
            build.try_get_compiler().map_err(|error| error.to_string())
        }));
        let tool = tool
            .recv_timeout(PATIENCE)
            .map_err(|_| format!("gave no answer within {} s", PATIENCE.as_secs()))?;
        tool.map_err(|error| format!("was not found: {}", one_line(&error)))
    }

    pub(super) fn ask(search: &Search) -> Result<Compiler, String> {
        let env = &search.env;
        for watched in ["CC", "CFLAGS"] {
            env.scoped(&[watched], &search.target);
        }
        let tool = tool(env, &search.target, false)?;
        let name = disk::file_name(tool.path());
        let mut compiler = Compiler::default();
        let add = |dirs: &mut Vec<PathBuf>, dir: &Path| {
            if let (true, Ok(dir)) = (dir.is_absolute(), disk::real(dir)) {
                push_new(dirs, dir);
            }
        };
        // A wrapper script that succeeds on any flag passes for MSVC too.
        if tool.is_like_msvc() && search.target.env == "msvc" {
            let own = |key: &str| {
                tool.get_envs()
                    .find(|(name, _)| *name == key)
                    .map(|(_, value)| value.to_owned())
            };
            compiler.lib_dirs = folders(own("LIB").or_else(|| env.get("LIB")));
            compiler.include_dirs = folders(own("INCLUDE").or_else(|| env.get("INCLUDE")));
            return Ok(Compiler {
                identity: Some((name, "MSVC".to_owned())),
                ..compiler
            });
        }
        let run = |arguments: &[&str]| {
            let pattern = tool.to_command();
            let mut command = env.command(pattern.get_program());
            command.args(pattern.get_args()).args(arguments);
            process::run(&mut command, PATIENCE).map_err(|why| format!("`{name}` {why}"))
        };

        // GCC lists neither `-L` folders, nor does Clang list `LIBRARY_PATH`.
        let command = tool.to_command();
        let mut flags = command.get_args().filter_map(|flag| flag.to_str());
        while let Some(flag) = flags.next() {
            let dir = if flag == "-L" {
                flags.next()
            } else {
                flag.strip_prefix("-L")
            };
            add(&mut compiler.lib_dirs, Path::new(dir.unwrap_or_default()));
        }
        for dir in folders(env.get("LIBRARY_PATH").filter(|_| search.is_native)) {
            add(&mut compiler.lib_dirs, &dir);
        }
        let listed = run(&["-print-search-dirs"])?.stdout;
        let list = listed
            .lines()
            .find_map(|line| line.strip_prefix("libraries: "))
            .unwrap_or_default();
        for dir in std::env::split_paths(list.trim_start_matches('=')) {
            add(&mut compiler.lib_dirs, &dir);
        }

        for watched in ["CPATH", "C_INCLUDE_PATH"] {
            env.get(watched);
        }
        let verbose = run(&["-E", "-v", "-x", "c", "-"])?.stderr;
        let searched = verbose
            .lines()
            .skip_while(|line| !line.starts_with("#include"));
        for line in searched.take_while(|line| !line.starts_with("End of")) {
            add(&mut compiler.include_dirs, Path::new(line.trim()));
        }
        if !search.is_native {
            let sysroot = PathBuf::from(run(&["-print-sysroot"])?.stdout.trim());
            compiler.sysroot = sysroot.is_absolute().then_some(sysroot);
        }
        let banner = verbose
            .lines()
            .find(|line| line.contains("cc version ") || line.contains("clang version "));
        let banner = banner
            .and_then(|line| line.split(" (").next())
            .unwrap_or_default()
            .replace(" version", "");
        Ok(Compiler {
            identity: Some((name, one_line(banner.trim()))),
            ..compiler
        })
    }
}
