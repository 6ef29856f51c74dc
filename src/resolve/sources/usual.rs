//! The loader's path, and the places where installers put things.

use std::path::{Path, PathBuf};

use super::{Batch, Source};
use crate::spec::{Format, Sdk};
use crate::system::Machine;

const LABEL: &str = "usual places";
pub(super) fn batches(machine: &Machine, sdk: &'static Sdk) -> Vec<Batch> {
    // What is built on a toolkit is often unpacked into it.
    let sdks = [&[sdk], sdk.built_on.as_slice()].concat();
    let mut batches = vec![Batch::new(
        Source::System,
        machine.conventions().variable,
        machine.loader_path(),
    )];
    let mut places = if machine.target.format() == Format::Pe {
        let root = machine.env.get("ProgramFiles");
        root.map(|root| places_below(machine, root.as_ref(), &sdks))
            .unwrap_or_default()
    } else {
        // `/usr/local/<name>` is a link that someone chose, so it comes before any newer one beside
        // it.
        let chosen = sdks
            .iter()
            .map(|sdk| machine.on_target(&format!("usr/local/{}", sdk.name)));
        batches.push(Batch::new(Source::System, LABEL, chosen.collect()));
        unix_places(machine, &sdks)
    };
    if let Some(vcpkg) = machine.env.get("VCPKG_ROOT") {
        places.extend(machine.disk.glob(Path::new(&vcpkg), "installed/*-*"));
    }
    batches.push(Batch::new(Source::System, LABEL, places));
    batches.retain(|batch| !batch.places.is_empty());
    batches
}

/// What fits the usual places of `sdks` below `root`.
fn places_below(machine: &Machine, root: &Path, sdks: &[&Sdk]) -> Vec<PathBuf> {
    let mut places = Vec::new();
    for sdk in sdks {
        for pattern in sdk.usual_places(machine.target.format()) {
            places.extend(machine.disk.glob(root, &pattern));
        }
    }
    places
}

fn unix_places(machine: &Machine, sdks: &[&Sdk]) -> Vec<PathBuf> {
    let mut places = vec![machine.on_target("usr/local"), machine.on_target("usr")];
    places.extend_from_slice(machine.configured_dirs());
    let mut homebrew = Vec::from_iter(machine.env.get("HOMEBREW_PREFIX").map(PathBuf::from));
    homebrew.push(machine.on_target("opt/homebrew"));
    homebrew.push(machine.on_target("home/linuxbrew/.linuxbrew"));
    for prefix in homebrew {
        places.push(prefix.join("opt").join(sdks[0].name));
        places.push(prefix);
    }
    places.extend(places_below(machine, &machine.on_target(""), sdks));
    places
}
