//! Asks uv which files some wheels are. mlfind has no index of its own, so uv's indexes, mirrors and
//! credentials apply.

use std::time::Duration;

use crate::advice::wheels::Wheel;
use crate::formats::project::Toml;
use crate::formats::project::lock::LockedFile;
use crate::spec::{Error, ErrorKind, LIBRARY_WHEELS, Target, one_line, without_credentials};
use crate::system::{Machine, process};

/// A library is the same in the wheels for each Python, but no one Python has every release.
const PYTHONS: [&str; 3] = ["3.12", "3.14", "3.10"];
const TIME_LIMIT: Duration = Duration::from_secs(600);

pub(super) fn resolve(
    machine: &Machine,
    target: &Target,
    wheels: &[Wheel],
) -> Result<Vec<LockedFile>, Error> {
    let Some(uv) = machine.env.which("uv") else {
        let fixes = vec![
            "pipx install uv".to_owned(),
            "lock a vendor's archive with --url".to_owned(),
        ];
        return Err(Error::new(ErrorKind::NotFound, "`mlfind lock` needs uv to choose the wheels, and it is not on PATH; only who locks needs it".to_owned()).with_fixes(fixes));
    };
    let dir = tempfile::tempdir().map_err(|error| Error::new(ErrorKind::Io, error.to_string()))?;
    let list = dir.path().join("wheels.in");
    let lines = wheels
        .iter()
        .map(|wheel| format!("{}{}\n", wheel.name, wheel.bounds));
    std::fs::write(&list, String::from_iter(lines))
        .map_err(|error| Error::new(ErrorKind::Io, error.to_string()))?;
    let mut first_error = None;
    for platform in platforms(target) {
        for python in PYTHONS {
            let mut command = machine.env.command(uv.as_os_str());
            command.args(
                "pip compile --format pylock.toml --only-binary :all: --quiet --color never"
                    .split(' '),
            );
            command
                .args(["--python-platform", &platform, "--python-version", python])
                .arg(&list);
            // Any Python will do for resolving, and uv gets its own only where there is none.
            command.args(machine.has_python().then_some("--no-python-downloads"));
            // Without this, uv takes no wheel for a macOS after 13.
            command.env(
                "MACOSX_DEPLOYMENT_TARGET",
                machine
                    .env
                    .peek("MACOSX_DEPLOYMENT_TARGET")
                    .unwrap_or("15.0".into()),
            );
            if !wheels.iter().any(|wheel| wheel.sdk.wheel_brings_others) {
                command.arg("--no-deps");
            }
            let output = process::run(&mut command, TIME_LIMIT)
                .map_err(|why| Error::new(ErrorKind::Io, format!("uv {why}")))?;
            if output.failure.is_none() {
                return Toml::parse_whole(&output.stdout, |answer| files(answer, wheels))
                    .map_err(Error::incompatible);
            }
            let words = Vec::from_iter(output.stderr.split_whitespace().map(|word| {
                if word.contains("://") {
                    without_credentials(word)
                } else {
                    word.to_owned()
                }
            }));
            let error = Error::new(
                ErrorKind::NotFound,
                format!(
                    "uv found no wheels for {}: {}",
                    target.triple,
                    one_line(&words.join(" "))
                ),
            );
            if !output.stderr.contains("No solution found") {
                return Err(error);
            }
            first_error.get_or_insert(error);
        }
    }
    Err(first_error.unwrap_or_else(|| {
        Error::incompatible(format!(
            "no wheel is built for {}; lock an archive with --url",
            target.triple
        ))
    }))
}

/// uv's names for the target, that of the oldest system first.
fn platforms(target: &Target) -> Vec<String> {
    let cpu = target.architecture.cpu;
    match (target.os, target.env, &target.glibc) {
        ("linux", "gnu", Some(glibc)) => {
            vec![format!("{cpu}-manylinux_2_{}", glibc.part(1))]
        }
        ("linux", "gnu", None) => vec![
            format!("{cpu}-manylinux_2_28"),
            format!("{cpu}-manylinux_2_39"),
        ],
        ("windows", ..) => vec![format!("{cpu}-pc-windows-msvc")],
        ("macos", ..) => vec![format!("{cpu}-apple-darwin")],
        _ => Vec::new(),
    }
}

/// The wheels in uv's answer that have libraries, and none that is only for Python.
fn files(answer: Toml, wanted: &[Wheel]) -> Result<Vec<LockedFile>, String> {
    let mut files = Vec::new();
    for package in answer.get("packages").items() {
        let name = package.get("name").text().unwrap_or_default();
        if wanted.iter().any(|wheel| wheel.name == name) || name.starts_with(LIBRARY_WHEELS) {
            let wheel = package
                .get("wheels")
                .items()
                .first()
                .copied()
                .unwrap_or(Toml::MISSING);
            let url = wheel
                .get("url")
                .text()
                .filter(|url| !url.starts_with("file:"));
            let url = url.ok_or(format!("uv took {name} from a folder, and a lock has no path of this machine; serve that folder over HTTP"))?;
            let sha256 = wheel
                .get("hashes.sha256")
                .text()
                .filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()));
            files.push(LockedFile {
                sha256: sha256.map(str::to_ascii_lowercase),
                size: wheel.get("size").number(),
                ..LockedFile::at(&without_credentials(url))?
            });
        }
    }
    Ok(files)
}
