//! A made-up toolkit with its own driver, and a library that is built on it. They exist only in the
//! crate's unit tests, which show that the other folders treat every vendor alike.

use super::*;
use crate::spec::version::Version;

pub(crate) static TOOLKIT: Sdk = Sdk {
    name: "acme",
    title: "Acme",
    main: Part {
        stem: "acmert",
        numbers: &[(5, 5), (6, 6)],
        ..Part::PLAIN
    },
    driver: Some(&DRIVER),
    packages: &[wheel("acme-runtime", "main")],
    packaged_majors: &[6, 5],
    ..Sdk::PLAIN
};

pub(crate) static NETWORKS: Sdk = Sdk {
    name: "acmenn",
    title: "Acme NN",
    main: Part {
        stem: "acmenn",
        header: Some("acmenn.h"),
        ..Part::PLAIN
    },
    also_linked: &[Part {
        stem: "acmenn_core",
        ..Part::PLAIN
    }],
    headers: Headers {
        defines: &[Define {
            name: "ACMENN_WIDE",
            library: "acmenn",
            value: |exports| {
                if exports.iter().any(|name| name == "wide") {
                    "1"
                } else {
                    "0"
                }
            },
        }],
        ..Headers::PLAIN
    },
    built_on: Some(&TOOLKIT),
    packages: &[wheel("acmenn-for-{toolkit}", "main")],
    smoke_test: SmokeTest::with_headers(
        r#"#include <acmenn.h>
#include <stdio.h>
int main(void) { printf("%d %d %d\n", wide(), core(), ACMENN_WIDE); }
"#,
    ),
    ..Sdk::PLAIN
};

/// Driver N runs toolkits up to N.0.
pub(super) static DRIVER: Driver = Driver {
    title: "Acme driver",
    soname: "libacmedrv.so.1",
    dll: "acmedrv.dll",
    has_symbol: |_| false,
    family: &["libacmedrv-"],
    places: &[],
    stub_dir: "shims",
    report: "/proc/driver/acme",
    other_scale: "/etc/acme-embedded",
    tool: "acme-info",
    from_tool: |_| DriverVersion::default(),
    from_text: |text| text.trim().parse().ok(),
    ceiling: |version| Some(Version::of(&[version.part(0), 0])),
    ask: |_| DriverAnswer::Unknown,
    devices: |_| Ok(Vec::new()),
    oldest_for: |toolkit| Some(toolkit.part(0)),
    runtime_error: |_| None,
    from_resource: |_| None,
    toolkit: "Acme",
    compilers: &[],
    dll_numbers: |_| None,
    headers: &[],
    functions_in: |_| Vec::new(),
};
