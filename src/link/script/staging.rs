//! Carries a plan out: stages its files, and says its directives.

use super::Script;
use crate::link::beside;
use crate::link::dependencies::Inherited;
use crate::link::extension::Extension;
use crate::link::package::Audience;
use crate::link::plan::{Beside, Job, Language, Plan};
use crate::link::stage::{self, Content};
use crate::resolve::Selection;
use crate::spec::Error;
use crate::system::{Env, Machine, RunPath};

impl Script {
    pub(super) fn carry_out(
        &mut self,
        machine: &Machine,
        selection: &Selection,
        extension: Option<&Extension>,
    ) -> Result<(), Error> {
        let link_dir = self.link_dir();
        let run_path = machine.settings.run_path;
        let job = Job {
            selection,
            env: &machine.env,
            run_path,
            package: &self.package.name,
            link_dir: &link_dir,
            audience: self.audience,
            files_for: self.audience,
            language: Language::Rust,
            extension,
        };
        let mut plan = Plan::of(job)?;
        let selection = &*selection.as_linked();
        let mut metadata = Inherited::default();
        let mut folders = vec![(link_dir.clone(), plan.all_files())];
        // Dependents name the libraries by their paths. One that inherits the run path links other
        // files under the same names, and the arguments are that plan's.
        if plan.names_paths && self.audience == Audience::Dependents {
            plan = Plan::of(Job {
                files_for: Audience::OwnPrograms,
                ..job
            })?;
            let dir = link_dir.with_file_name("inherited");
            metadata.link_dirs.push(dir.display().to_string());
            folders[0].1.extend(plan.key_object.clone());
            self.files_with_run_path = plan.all_files();
            folders.push((dir, plan.files));
        }
        for (stem, text) in plan.jump_tables {
            let name = format!("{stem}.s");
            metadata
                .thunks
                .push(link_dir.join(&name).display().to_string());
            let file = (name, Content::Bytes(text.into_bytes()));
            if folders.len() > 1 {
                self.files_with_run_path.push(file.clone());
            }
            folders[0].1.push(file);
        }
        for (dir, files) in &folders {
            if self.selection.is_none() {
                stage::remove_others(files, dir);
            }
            stage::for_linker(files, dir)?;
        }
        self.directives.once(
            "rustc-link-search",
            &format!("native={}", link_dir.display()),
        );
        self.place_beside_programs(selection, plan.beside_programs, &machine.env)?;
        // Cargo puts these on the loader's path when it runs a program.
        if run_path != RunPath::Absolute && machine.conventions().has_run_paths {
            for link in stage::folder_links(
                &selection.load_plan.library_dirs,
                &self.out_dir.join("mlfind"),
                "run",
            )? {
                self.directives.once(
                    "rustc-link-search",
                    &format!("dependency={}", link.display()),
                );
            }
        }
        for lib in &plan.libs {
            self.directives.once("rustc-link-lib", &lib.to_string());
        }
        self.passed_on.add(Inherited {
            args: plan.args,
            run_path: plan.run_path,
            ..metadata
        });
        Ok(())
    }

    fn place_beside_programs(
        &mut self,
        selection: &Selection,
        how: Option<Beside>,
        env: &Env,
    ) -> Result<(), Error> {
        let Some(programs) = beside::program_dirs(&self.out_dir, env) else {
            return Ok(());
        };
        let Some(how) = how else {
            beside::clear(&self.package, &programs.dirs);
            return Ok(());
        };
        if programs.is_guess {
            self.rerun_next_time();
        }
        beside::reserve_names(selection, &self.package, &self.out_dir, &programs.dirs[0])?;
        beside::place(selection, how, &programs.dirs)
    }
}
