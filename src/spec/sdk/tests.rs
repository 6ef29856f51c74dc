//! Which packages the tables offer on other platforms. A fix is only ever for the machine that runs
//! the search, so no test of the public API can reach these.

use super::{Manager, PackageQuery, Platform, named};
use crate::spec::target::Target;

fn wheels(triple: &str, name: &str, extras: &[&'static str], bounds: &str) -> Vec<String> {
    let query = PackageQuery {
        manager: Manager::Pip,
        target: &Target::of(triple),
        is_for_linking: true,
        present: None,
        extras,
        missing_headers: &[],
        bounds: &bounds.parse().unwrap(),
        toolkit: None,
        ceiling: None,
        driver_runs: None,
        gpu: None,
    };
    let packages = named(name).unwrap().packages_for(&query);
    packages
        .iter()
        .map(|package| format!("{}{}", package.name, package.bounds))
        .collect()
}

#[test]
fn no_wheel_is_offered_where_none_could_serve() {
    let mac = "aarch64-apple-darwin";
    let arm = "aarch64-unknown-linux-gnu";
    let msvc = "x86_64-pc-windows-msvc";
    let none: [(&str, &str, &[&str], &str); 6] = [
        (mac, "cuda", &[], ""),
        (mac, "cudnn", &[], ""),
        (mac, "onnxruntime", &["cuda"], ""),
        (mac, "onnxruntime", &[], "<1.20"),
        (arm, "onnxruntime", &["cuda"], "<1.27"),
        (msvc, "nccl", &[], ""),
    ];
    for (triple, name, extras, bounds) in none {
        assert_eq!(
            wheels(triple, name, extras, bounds),
            [""; 0],
            "{triple} {name}"
        );
    }
    for triple in [mac, msvc] {
        assert_eq!(wheels(triple, "onnxruntime", &[], ""), ["onnxruntime"]);
    }
    assert_eq!(
        wheels(arm, "onnxruntime", &["cuda"], ""),
        ["onnxruntime-gpu[cuda,cudnn]>=1.27"]
    );
}

#[test]
fn onnxruntimes_host_floors_start_where_its_wheels_do() {
    let oldest = |platform, release: [u64; 2]| {
        let mut floors = named("onnxruntime").unwrap().host_floors.iter();
        floors
            .find(|floor| floor.of == platform && floor.since <= release)
            .unwrap()
            .oldest
    };
    assert_eq!(oldest(Platform::Glibc, [1, 16]), [2, 17]);
    assert_eq!(oldest(Platform::Glibc, [1, 17]), [2, 28]);
}

#[test]
fn every_row_of_packages_is_well_formed() {
    for sdk in super::ALL {
        let mut known = [vec!["main"], sdk.extra_names()].concat();
        if sdk.name == "cuda" {
            known.extend(["crt", "cccl", "culibos", "nvptxcompiler"]);
            known.extend(sdk.parts().map(|part| part.stem));
        }
        for row in sdk.packages {
            assert!(row.releases.parse::<crate::VersionReq>().is_ok());
            for word in row.brings.split(' ') {
                assert!(known.contains(&word), "{}: {word}", row.name);
            }
        }
    }
}
