//! pkg-config. Vendors' `.pc` files often name folders that don't exist, so the paths in one, and
//! the folder that it lies in, are only hints.

use std::path::PathBuf;

use super::{Batch, Source};
use crate::spec::Sdk;
use crate::system::{Machine, folders, parent};

pub(super) fn batches(machine: &Machine, sdk: &Sdk) -> Vec<Batch> {
    let list = |name| machine.env.first_scoped(name, &machine.target);
    let mut dirs = folders(list("PKG_CONFIG_PATH"));
    match list("PKG_CONFIG_LIBDIR") {
        Some(only) => dirs.extend(folders(Some(only))),
        None if machine.root().is_some() => {
            let multiarch = format!("lib/{}", machine.target.multiarch());
            for prefix in ["usr/local", "usr"] {
                let kinds = [&*multiarch, "lib64", "lib", "share"];
                dirs.extend(
                    kinds.map(|kind| machine.on_target(&format!("{prefix}/{kind}/pkgconfig"))),
                );
            }
        }
        None => {}
    }
    let mut files: Vec<PathBuf> = Vec::new();
    for dir in &dirs {
        for module in sdk.layout.pkg_config {
            files.extend(machine.disk.glob(dir, &format!("{module}.pc")));
        }
    }
    files.retain(|file| file.is_file());

    let mut batch = Batch::new(Source::PkgConfig, "pkg-config", Vec::new());
    #[cfg(feature = "link")]
    ask(machine, sdk, &files, &mut batch);
    batch
        .places
        .extend(files.iter().map(|file| parent(parent(file)).to_owned()));
    vec![batch]
}

#[cfg(feature = "link")]
fn ask(machine: &Machine, sdk: &Sdk, files: &[PathBuf], batch: &mut Batch) {
    use std::process::Command;

    use crate::system::machine::process::{self, Background, NoOutput};

    let mut modules: Vec<String> = files
        .iter()
        .filter_map(|file| file.to_str())
        .map(str::to_owned)
        .collect();
    // The program has folders of its own, but it reads the environment of the process, not a
    // supplied one.
    if modules.is_empty() && machine.env.supplied.is_none() && machine.is_native {
        modules.extend(
            sdk.layout
                .pkg_config
                .iter()
                .filter(|name| !name.contains('*'))
                .map(|name| name.to_string()),
        );
    }
    machine
        .env
        .first_scoped("PKG_CONFIG_ALLOW_CROSS", &machine.target);
    let program = machine
        .env
        .first_scoped("PKG_CONFIG", &machine.target)
        .unwrap_or_else(|| "pkg-config".into());
    let limit = machine.settings.tool_timeout;
    'modules: for module in modules {
        // The `pkg-config` crate would wait, and read, without limit. So the tool must first answer
        // the crate's questions here.
        for question in [
            &["--libs", "--cflags"][..],
            &["--modversion"],
            &["--variable=includedir"],
        ] {
            match process::ask(Command::new(&program).args(question).arg(&module), limit) {
                Ok(output) if output.failure.is_none() => {}
                Ok(_) | Err(NoOutput::NotStarted(_)) => continue 'modules,
                Err(why) => return machine.note(format!("pkg-config {why}")),
            }
        }
        let answer = Background::start(Box::new(move || {
            let library = pkg_config::Config::new()
                .cargo_metadata(false)
                .env_metadata(false)
                .probe(&module);
            library.map_or_else(
                |_| Default::default(),
                |library| [library.link_paths, library.include_paths],
            )
        }));
        let Ok([mut libraries, mut includes]) = answer.wait(limit) else {
            return machine.note(format!("pkg-config {}", NoOutput::Hung(limit)));
        };
        libraries.retain(|path| path.is_absolute());
        includes.retain(|path| path.is_absolute());
        batch.places.extend(libraries);
        batch.includes.extend(includes);
    }
}
