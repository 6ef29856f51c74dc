//! Compiling kernels with a toolkit's own compiler.

use super::directives;
use crate::resolve::Selection;
use crate::spec::{KernelCompiler, file_name, one_line};
use crate::system::{Env, Language, c_compiler};

/// Has `build` run the compiler of a member of `selection`. False if that member has none.
pub(crate) fn configure(build: &mut cc::Build, selection: &Selection, index: usize) -> bool {
    let Some((path, compiler)) = &selection.members[index].compiler else {
        return false;
    };
    let env = Env::new(selection.env.clone());
    // `cc` takes the compiler from a variable, under any of its names for the target, and no other
    // way.
    let mut variables = env.all();
    variables.retain(|(name, _)| {
        let name = name.to_string_lossy();
        let name = name
            .trim_start_matches("HOST_")
            .trim_start_matches("TARGET_");
        let scope = name.strip_prefix(compiler.variable);
        !scope.is_some_and(|scope| {
            scope.is_empty()
                || selection
                    .target
                    .suffixes
                    .iter()
                    .any(|suffix| suffix == scope)
        })
    });
    variables.push((compiler.variable.into(), path.into()));
    build.set_envs_snapshot(variables);
    (compiler.configure)(build);
    build.flags(compiler.flag_for(
        &selection.target,
        selection.members[index].install.version.as_ref(),
    ));

    if !env.in_build_script() {
        return true;
    }
    if let Some(why) = rejection(&env, selection, index, compiler) {
        directives::warn(&format!(
            "{} rejects {why}; fix: set CXX to a compiler that it supports",
            file_name(path)
        ));
    }
    true
}

/// The C++ compiler's name and what the toolkit's headers have against it, if anything.
fn rejection(
    env: &Env,
    selection: &Selection,
    index: usize,
    compiler: &KernelCompiler,
) -> Option<String> {
    let limit = selection.settings.tool_timeout;
    let tool = c_compiler::tool(env, &selection.target, Language::Cxx, limit).ok()?;
    let includes: Vec<String> = selection
        .include_dirs(index)
        .iter()
        .map(|dir| format!("-I{}", dir.display()))
        .collect();
    let mut arguments: Vec<&str> = includes.iter().map(String::as_str).collect();
    arguments.extend(compiler.host_check);
    arguments.extend(["-E", "-x", "c++", "-"]);
    let said = c_compiler::run(env, &tool, &arguments, limit).ok()?.stderr;
    let (_, why) = said
        .lines()
        .find_map(|line| line.split_once("unsupported"))?;
    Some(format!(
        "the host compiler {}: unsupported{}",
        file_name(tool.path()),
        one_line(why)
    ))
}
