//! The linker arguments that give a program its run path.

use std::path::Path;

use super::Planner;
use super::shared::is_callable_dependency;
use crate::machine::settings::RunPath;
use crate::target::Format;

impl Planner<'_> {
    pub(super) fn add_run_path(&mut self) {
        let is_elf = self.target.format() == Format::Elf;
        let run_path = self.run_path_on_target();
        for dir in &run_path {
            // `-Wl` splits at commas.
            if !dir.contains(',') {
                self.push_args(&[&format!("-Wl,-rpath,{dir}")]);
            } else if is_elf {
                self.push_args(&["-Xlinker", &format!("-rpath={dir}")]);
            } else {
                self.push_args(&["-Xlinker", "-rpath", "-Xlinker", dir]);
            }
        }
        if is_elf && !run_path.is_empty() && self.target.os != "android" {
            // An RPATH, unlike a RUNPATH, also serves what plugins need.
            self.push_args(&["-Wl,--disable-new-dtags"]);
        }
        if is_elf && self.linker_may_miss_something() {
            self.push_args(&["-Wl,--allow-shlib-undefined"]);
        }
        self.plan.run_path = run_path;
    }

    fn run_path_on_target(&self) -> Vec<String> {
        let load_plan = &self.selection.load_plan;
        let origin = self.origin_token();
        match self.run_path {
            _ if load_plan.libraries.is_empty() && load_plan.run_path.is_empty() => Vec::new(),
            RunPath::Origin => vec![origin.to_owned(), format!("{origin}/lib")],
            // An app's libraries are packed with it, and no folder of this machine is on the
            // device.
            RunPath::Absolute if self.target.os != "android" => load_plan
                .run_path
                .iter()
                .map(|dir| self.on_target(dir))
                .collect(),
            RunPath::Absolute | RunPath::None => Vec::new(),
        }
    }

    /// GNU ld checks what the linked libraries need, and has its own idea of where that is. It
    /// can't see a driver that isn't here, a library that the program doesn't list, or a
    /// sysroot that only the compiler was given.
    fn linker_may_miss_something(&self) -> bool {
        let load_plan = &self.selection.load_plan;
        let mut callable = load_plan
            .libraries
            .iter()
            .filter(|library| is_callable_dependency(library));
        let has_sysroot = self.selection.sysroot.is_some() && !self.target.is_native();
        load_plan.allows_undefined
            || has_sysroot
            || callable.any(|library| !self.own_listing(library).applies(self.run_path))
    }

    /// How a binary names its own folder.
    pub(super) fn origin_token(&self) -> &'static str {
        if self.target.format() == Format::Elf {
            "$ORIGIN"
        } else {
            "@loader_path"
        }
    }

    /// A path as the machine that runs the program will know it.
    pub(super) fn on_target(&self, path: &Path) -> String {
        let path = match self
            .selection
            .sysroot
            .as_ref()
            .and_then(|root| path.strip_prefix(root).ok())
        {
            Some(inside) if !self.target.is_native() => Path::new("/").join(inside),
            _ => path.to_owned(),
        };
        path.to_string_lossy().into_owned()
    }
}
