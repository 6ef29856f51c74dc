//! The record of what a build script linked. One format serves the variable that `built!` reads,
//! the ELF note in a built program, and the metadata that dependents' build scripts get.
//!
//! A record is one line of `key=value` fields with tabs between them. In a value, `%`, a control
//! character and a last space are written as `%` and two hex digits. `sdk` and `file` each start a
//! group, which the fields after them describe. A reader skips the keys that it doesn't know.
//!
//! | Key | Value |
//! |---|---|
//! | `target` | The triple |
//! | `sdk` | An SDK's name |
//! | `version`, `requirement` | Of that SDK, as it was linked |
//! | `role` | `linked`, or `companion` if only another SDK needs it |
//! | `package`, `path`, `found` | The crate that chose the SDK, its main library, and its source |
//! | `file` | The name by which the loader asks for a library that is to be shipped |
//! | `source`, `fingerprint` | That library's path, and its [`fingerprint`](formats::fingerprint) |

use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

use crate::spec::{Origin, Requirement, Sdk, Version, add_new, file_name};

/// What one build script, and those that it inherits from, have linked.
#[derive(Clone, Default)]
pub(crate) struct Record {
    pub(crate) target: String,
    pub(crate) sdks: Vec<RecordedSdk>,
    pub(crate) files: Vec<RecordedFile>,
    /// The names of SDKs whose requirements only a newer mlfind can read.
    pub(crate) unknown_sdks: Vec<String>,
}

/// One SDK in a record.
#[derive(Clone, PartialEq)]
pub(crate) struct RecordedSdk {
    pub(crate) requirement: Requirement,
    pub(crate) version: Option<Version>,
    pub(crate) origin: Origin,
    /// Empty if it was left out, as are the fields below.
    pub(crate) package: String,
    pub(crate) path: PathBuf,
    /// The kind of place that it was found in, as `Library::source` has it.
    pub(crate) found: String,
}

/// A library that goes with the program to another machine.
#[derive(Clone, PartialEq)]
pub(crate) struct RecordedFile {
    pub(crate) name: String,
    /// Empty in a bundle.
    pub(crate) source: PathBuf,
    pub(crate) fingerprint: Option<u64>,
}

/// The fields of a record, with their values unescaped.
pub(crate) fn fields(text: &str) -> Vec<(&str, String)> {
    let unescape = |value: &str| {
        let mut pieces = value.split('%');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let code = piece
                .get(..2)
                .and_then(|hex| u8::from_str_radix(hex, 16).ok());
            text.extend(code.map(char::from));
            text += piece.get(2..).unwrap_or_default();
        }
        text
    };
    let pairs = text.split('\t').filter_map(|field| field.split_once('='));
    pairs.map(|(key, value)| (key, unescape(value))).collect()
}

/// One field, with the tab that comes before it. An empty value gives no field.
pub(crate) fn field(key: &str, value: &str) -> String {
    if value.is_empty() {
        return String::new();
    }
    let mut field = format!("\t{key}=");
    for (at, c) in value.char_indices() {
        // Cargo trims the lines of a build script.
        if c == '%' || c.is_control() || c == ' ' && at + 1 == value.len() {
            let _ = write!(field, "%{:02x}", u32::from(c));
        } else {
            field.push(c);
        }
    }
    field
}

impl Record {
    /// The same, with nothing that tells of the machine that built the program.
    pub(crate) fn without_paths(mut self) -> Record {
        for sdk in &mut self.sdks {
            sdk.path.clear();
            sdk.package.clear();
            sdk.found.clear();
        }
        for file in &mut self.files {
            file.source.clear();
        }
        let mut distinct = Record {
            target: self.target.clone(),
            ..Record::default()
        };
        distinct.add(self);
        distinct
    }

    pub(crate) fn parse(text: &str) -> Record {
        let mut record = Record::default();
        let fields = fields(text);
        for group in fields.chunk_by(|_, (key, _)| !["sdk", "file"].contains(key)) {
            let value = |wanted: &str| {
                let field = group.iter().find(|(key, _)| *key == wanted);
                field.map_or("", |(_, value)| value)
            };
            match &group[0] {
                ("target", triple) => record.target.clone_from(triple),
                ("sdk", name) => match value("requirement").parse() {
                    Ok(requirement) => record.sdks.push(RecordedSdk {
                        requirement,
                        version: value("version").parse().ok(),
                        origin: origin_of(value("role")),
                        package: value("package").to_owned(),
                        path: value("path").into(),
                        found: value("found").to_owned(),
                    }),
                    Err(_) => record.unknown_sdks.push(name.clone()),
                },
                ("file", name) => {
                    let fingerprint = u64::from_str_radix(value("fingerprint"), 16).ok();
                    record.add_file(name, value("source"), fingerprint);
                }
                _ => {}
            }
        }
        record
    }

    /// Reads the contents of one of mlfind's ELF notes.
    pub(crate) fn from_note(note: &[u8]) -> Record {
        let text = String::from_utf8_lossy(note);
        if text.starts_with("sdk\0") {
            Record::from_first_format(&text)
        } else {
            Record::parse(text.trim_end_matches('\0'))
        }
    }

    /// The first format of the note has groups of three fields, each ended by a zero byte: `sdk`,
    /// `linked 1.23.2 onnxruntime>=1.17` and a path; or `file`, a name and a path.
    fn from_first_format(text: &str) -> Record {
        let mut record = Record::default();
        for group in text.split('\0').collect::<Vec<_>>().chunks(3) {
            match *group {
                ["sdk", entry, path] => {
                    let [role, version, requirement] = entry.splitn(3, ' ').collect::<Vec<_>>()[..]
                    else {
                        continue;
                    };
                    record
                        .sdks
                        .extend(requirement.parse().map(|requirement| RecordedSdk {
                            requirement,
                            version: version.parse().ok(),
                            origin: origin_of(role),
                            package: String::new(),
                            path: path.into(),
                            found: String::new(),
                        }));
                }
                ["file", name, path] => record.add_file(name, path, None),
                _ => {}
            }
        }
        record
    }

    /// What each crate has recorded of one SDK.
    pub(crate) fn of_sdk(&self, sdk: &Sdk) -> Vec<&RecordedSdk> {
        let sdks = self.sdks.iter();
        sdks.filter(|entry| entry.requirement.sdk == sdk).collect()
    }

    fn add_file(&mut self, name: &str, source: &str, fingerprint: Option<u64>) {
        // The name goes into a bundle's folder, and must stay there.
        if !name.is_empty() && file_name(Path::new(name)) == name {
            self.files.push(RecordedFile {
                name: name.to_owned(),
                source: source.into(),
                fingerprint,
            });
        }
    }

    /// Adds what `other` has and this record lacks.
    pub(crate) fn add(&mut self, other: Record) {
        if self.target.is_empty() {
            self.target = other.target;
        }
        add_new(&mut self.sdks, other.sdks);
        let known = self.files.clone();
        self.files
            .extend(other.files.into_iter().filter(|file| !known.contains(file)));
        add_new(&mut self.unknown_sdks, other.unknown_sdks);
    }
}

fn origin_of(role: &str) -> Origin {
    if role == "linked" {
        Origin::Direct
    } else {
        Origin::Dependency
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "target={}", self.target)?;
        let mut put = |key: &str, value: &str| f.write_str(&field(key, value));
        for sdk in &self.sdks {
            put("sdk", sdk.requirement.name())?;
            put(
                "version",
                &sdk.version
                    .as_ref()
                    .map(Version::to_string)
                    .unwrap_or_default(),
            )?;
            put("requirement", &sdk.requirement.to_string())?;
            put(
                "role",
                if sdk.origin == Origin::Direct {
                    "linked"
                } else {
                    "companion"
                },
            )?;
            put("package", &sdk.package)?;
            put("path", &sdk.path.to_string_lossy())?;
            put("found", &sdk.found)?;
        }
        for name in &self.unknown_sdks {
            put("sdk", name)?;
        }
        for file in &self.files {
            put("file", &file.name)?;
            put("source", &file.source.to_string_lossy())?;
            put(
                "fingerprint",
                &file
                    .fingerprint
                    .map(|number| format!("{number:x}"))
                    .unwrap_or_default(),
            )?;
        }
        Ok(())
    }
}
