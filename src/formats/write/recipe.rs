//! Writes the [recipe](crate::formats::recipe) for the lazy SDKs of a record.

use crate::formats::record::{Record, RecordedSdk};
use crate::spec::{
    Demand, Format, LAZY, Lookup, Origin, Role, STATIC, Sdk, Target, Version, add_new, push_new,
};

/// Empty if nothing is lazy.
pub(crate) fn recipe(record: &Record) -> String {
    let target = Target::of(&record.target);
    let mut rows = Rows {
        text: String::new(),
        sdk: "",
    };
    let mut described = Vec::new();
    // Where a build has only assumed an SDK, as on docs.rs, it has no version and no jump table.
    let is_lazy = |built: &&RecordedSdk| {
        built.requirement.requires(LAZY)
            && (built.version.is_some() || !built.requirement.has_jump_table())
    };
    for built in record.sdks.iter().filter(is_lazy) {
        let sdk = built.requirement.sdk;
        let toolkit = sdk.toolkit_with(&built.requirement.extras());
        // Each SDK comes before those that its libraries may need.
        let mut used = vec![sdk];
        for row in sdk.opened_by_name() {
            push_new(&mut used, row.sdk);
        }
        used.retain(|other| Some(*other) != toolkit);
        used.extend(toolkit);
        rows.sdk = sdk.name;
        rows.add("lazy", &Vec::from_iter(used.iter().map(|sdk| sdk.name)));
        add_new(&mut described, used);
    }
    for sdk in described {
        rows.sdk = sdk.name;
        let builds = Vec::from_iter(
            record
                .sdks
                .iter()
                .filter(|built| built.requirement.sdk == sdk),
        );
        rows.add_places(sdk, &target);
        rows.add_files(
            sdk,
            builds.first().and_then(|built| built.version.as_ref()),
            &target,
        );
        for built in builds {
            rows.add_build(built);
        }
    }
    rows.text
}

struct Rows {
    text: String,
    /// The SDK that the next rows are for.
    sdk: &'static str,
}

impl Rows {
    fn add(&mut self, key: &str, values: &[&str]) {
        self.text += &[&[self.sdk, key], values].concat().join("\t");
        self.text.push('|');
    }

    fn add_owned(&mut self, key: &str, values: &[String]) {
        self.add(key, &Vec::from_iter(values.iter().map(String::as_str)));
    }

    /// Where to look for it.
    fn add_places(&mut self, sdk: &Sdk, target: &Target) {
        let layout = &sdk.layout;
        self.add(
            "own-variables",
            &[&sdk.variable("LIB"), &sdk.variable("ROOT")],
        );
        self.add("variables", sdk.variables.places);
        if target.format() == Format::Pe {
            self.add("variable-family", sdk.variables.family.as_slice());
        }
        self.add("tool", layout.tool.as_slice());
        self.add_owned("usual", &sdk.usual_places(target.format()));
        self.add("homes", layout.homes);
        self.add("lib-dirs", &layout.lib_patterns(target.format()));
        for (home, others) in layout.siblings {
            self.add("siblings", &[home, others]);
        }
    }

    /// What its files are called, and what they tell.
    fn add_files(&mut self, sdk: &'static Sdk, built: Option<&Version>, target: &Target) {
        let versions = &sdk.versions;
        self.add("title", &[sdk.title]);
        self.add("main", &[sdk.main.stem]);
        for part in sdk.parts().filter(|part| matches!(part.role, Role::Linked)) {
            let mut row = vec![part.stem.to_owned()];
            row.extend(
                part.numbers
                    .iter()
                    .map(|(major, number)| format!("{major}:{number}")),
            );
            self.add_owned("library", &row);
        }
        let is_essential = |stem| {
            sdk.opens.iter().any(
                |row| matches!(row.lookup, Lookup::Family(essential) if essential.contains(stem)),
            )
        };
        for row in sdk.opens {
            let (by, demand) = match row.lookup {
                Lookup::ByName => (
                    row.by,
                    (row.demand)(built.unwrap_or(&Version::of(&[0])), target),
                ),
                Lookup::SubLibrary(_) if is_essential(&row.stem) => (sdk.main.stem, Demand::Always),
                Lookup::SubLibrary(_) => (sdk.main.stem, Demand::IfPresent),
                Lookup::Bridge(symbol) => {
                    self.add("bridge", &[row.stem, symbol]);
                    continue;
                }
                _ => continue,
            };
            if row.sdk == sdk && sdk.parts().all(|part| part.stem != row.stem) {
                self.add("library", &[row.stem]);
            }
            let number = row
                .number
                .map(|number| number.to_string())
                .unwrap_or_default();
            self.add("opens", &[by, row.stem, &number, demand.name()]);
        }

        self.add("version-parts", &[&versions.parts.to_string()]);
        self.add("version-symbols", versions.symbol_prefix.as_slice());
        self.add("wheel", &[versions.wheel]);
        for (file, before) in versions.files {
            self.add("version-file", &[file, before]);
        }
        self.add("toolkit-marks", versions.toolkit_marks);
        self.add("toolkit-libraries", versions.toolkit_libraries);
        self.add("toolkit-texts", versions.toolkit_texts);

        self.add("gpu-code", sdk.gpu_code);
        for range in sdk.gpus {
            let [major, minor] = range.since;
            self.add(
                "gpus",
                &[&format!(
                    "{major}.{minor}.{}.{}.{}",
                    range.oldest.0, range.newest.0, range.except.0
                )],
            );
        }
        if let Some((driver, part)) = sdk.driver.zip(sdk.driver_part()) {
            self.add("driver", &[driver.soname, part.stem]);
        }
    }

    /// What one build script has asked of it.
    fn add_build(&mut self, built: &RecordedSdk) {
        let requirement = &built.requirement;
        let sdk = requirement.sdk;
        self.add_owned(
            "built",
            &Vec::from_iter(built.version.iter().map(Version::to_string)),
        );
        if built.origin != Origin::Direct || requirement.requires(STATIC) {
            return;
        }
        if !requirement.bounds.is_any() {
            self.add("bounds", &[&requirement.bounds.to_string()]);
        }
        let parts = Vec::from_iter(
            requirement
                .extras()
                .into_iter()
                .filter_map(|extra| sdk.part(extra)),
        );
        // Kernels come with the static runtime, so a program that has only those needs no install.
        let has_kernels = parts
            .iter()
            .any(|part| matches!(part.role, Role::Compiler(_)));
        let main = if has_kernels {
            Demand::IfPresent
        } else {
            Demand::Always
        };
        self.add("wants", &[sdk.main.stem, main.name()]);
        if has_kernels && !parts.iter().any(|part| matches!(part.role, Role::Linked)) {
            self.add("needs-gpu", &[]);
        }
        for part in parts {
            match part.role {
                Role::Linked => self.add("wants", &[part.stem, Demand::Always.name()]),
                // A provider may crash as it loads where there is no driver.
                Role::Provider { built_with } if part.built_on.is_some() => {
                    self.add("provider", &[part.stem, built_with.unwrap_or_default()]);
                    self.add("needs-gpu", &[]);
                    if built.version < Some(Version::of(sdk.providers_crash_before)) {
                        self.add("needs-runtime", &[]);
                    }
                }
                Role::Driver => self.add("needs-gpu", &[]),
                Role::Provider { .. } | Role::Compiler(_) | Role::Backend { .. } => {}
            }
            if let Some((title, stems)) = part.compiler {
                self.add("compiler", &[&[title], stems].concat());
            }
        }
    }
}
