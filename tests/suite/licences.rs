//! The licence texts and the bill of materials of a bundle.

use std::fs;

use tinyjson::JsonValue;

use crate::support::*;

/// What the command says, and the first component of the bill.
fn bundled(tree: &Tree, setting: &str) -> (String, JsonValue) {
    let _ = fs::remove_dir_all(tree.at("out"));
    let said = probe(
        &["onnxruntime", "--bundle", &tree.expand("@/out")],
        &tree.machine(&[setting]),
    )
    .ok();
    let bill: JsonValue = text(tree, "bundle.cdx.json").parse().unwrap();
    (said, bill["components"][0].clone())
}

fn text(tree: &Tree, path: &str) -> String {
    fs::read_to_string(tree.at("out").join(path)).unwrap()
}

fn string(value: &JsonValue) -> &str {
    value.get::<String>().unwrap()
}

#[test]
fn a_wheel_has_its_texts_in_either_place_and_a_stale_record_does_not_count() {
    let tree = Tree::new();
    let library = "onnxruntime/capi/libonnxruntime.so.1.23.2";
    tree.lib(&format!("{SITE}/{library}")).build_alone();
    let size = tree.at(SITE).join(library).metadata().unwrap().len();
    for (name, size) in [("onnxruntime", 1), ("onnxruntime_gpu", size)] {
        let info = format!("{name}-1.23.2.dist-info");
        let record = format!(
            "{library},sha256=x,{size}\r\nonnxruntime/LICENSE,,\r\n{info}/licenses/a/b.txt,,\r\n../../LICENSE,,\r\n"
        );
        tree.file(&format!("{SITE}/{info}/RECORD"), record)
            .file(&format!("{SITE}/{info}/licenses/a/b.txt"), "nested")
            .file(
                &format!("{SITE}/{info}/METADATA"),
                format!("Name: {name}\r\nVersion: 1.23.2+cu\r\nLicense: MIT License\r\n"),
            );
    }
    tree.file(&format!("{SITE}/onnxruntime/LICENSE"), "in the package")
        .file("venv/lib/LICENSE", "not its own");
    let (said, package) = bundled(&tree, "VIRTUAL_ENV=@/venv");
    says(said, &["2 licence texts"]);
    assert_eq!(
        string(&package["purl"]),
        "pkg:pypi/onnxruntime-gpu@1.23.2%2Bcu"
    );
    assert_eq!(
        text(&tree, "licenses/onnxruntime-gpu/LICENSE"),
        "in the package"
    );
    assert_eq!(text(&tree, "licenses/onnxruntime-gpu/a/b.txt"), "nested");
    let sum = run(command("sha256sum").arg(tree.at("out/libonnxruntime.so.1.23.2"))).ok();
    assert_eq!(
        string(&package["components"][0]["hashes"][0]["content"]),
        &sum[..64]
    );
}

#[test]
fn condas_texts_come_from_its_cache_and_no_token_goes_into_the_bill() {
    let tree = Tree::new();
    let record = r#"{"name": "../ort", "version": "1.24.2", "build": "h0_cpu", "subdir": "linux-64",
        "channel": "https://conda.example/t/secret/forge/linux-64", "url": "https://conda.example/t/secret/ort.conda",
        "fn": "ort.conda", "extracted_package_dir": "@/cache", "files": ["lib/libonnxruntime.so.1.24.2"]}"#;
    tree.onnxruntime("env/lib", "1.24.2")
        .file("env/conda-meta/ort.json", tree.expand(record));
    let (said, package) = bundled(&tree, "CONDA_PREFIX=@/env");
    says(
        &said,
        &["no licence was found for libonnxruntime.so.1; its package has the texts: ort.conda"],
    );
    assert_eq!(
        string(&package["purl"]),
        "pkg:conda/..%2Fort@1.24.2?build=h0_cpu&channel=forge&subdir=linux-64"
    );
    bundled(
        tree.file("cache/info/licenses/deps/LICENSE", "cached"),
        "CONDA_PREFIX=@/env",
    );
    assert_eq!(text(&tree, "licenses/%2Fort/deps/LICENSE"), "cached");
}

#[test]
fn an_installed_debian_package_brings_the_common_texts_that_it_refers_to() {
    let tree = Tree::new();
    tree.onnxruntime("root/usr/lib", "1.21.0")
        .file("root/var/lib/dpkg/info/libort1.21:amd64.list", "/lib\n/lib/libonnxruntime.so.1.21.0\n")
        .file("root/var/lib/dpkg/status", "Package: other\nVersion: 1\n\nPackage: libort1.21\nArchitecture: amd64\nVersion: 1.21.0+dfsg-1\n")
        .file("root/usr/share/doc/libort1.21/copyright", "See /usr/share/common-licenses/Own-2.0.")
        .file("root/usr/share/common-licenses/Own-2.0", "common");
    let (_, package) = bundled(&tree, "HOME=@/none");
    assert_eq!(
        string(&package["purl"]),
        "pkg:deb/debian/libort1.21@1.21.0%2Bdfsg-1?arch=amd64"
    );
    assert_eq!(text(&tree, "licenses/libort1.21/Own-2.0"), "common");
}

#[test]
fn a_vendors_archive_has_its_texts_at_its_root() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0")
        .file("ort/VERSION_NUMBER", "1.22.0")
        .file("LICENSE", "the project's own");
    says(
        bundled(&tree, "ONNXRUNTIME_ROOT=@/ort").0,
        &["no licence was found for libonnxruntime.so.1"],
    );
    let (said, package) = bundled(
        tree.file("ort/ThirdPartyNotices.txt", "notices"),
        "ONNXRUNTIME_ROOT=@/ort",
    );
    assert!(!said.contains("no licence"));
    assert_eq!(string(&package["purl"]), "pkg:generic/onnxruntime@1.22.0");
    assert_eq!(
        text(&tree, "licenses/onnxruntime/ThirdPartyNotices.txt"),
        "notices"
    );
}

#[test]
fn another_tools_bill_is_not_overwritten() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0")
        .file("out/bundle.cdx.json", "{}");
    let ran = probe(
        &["onnxruntime", "--bundle", &tree.expand("@/out")],
        &tree.machine(&["ONNXRUNTIME_ROOT=@/ort"]),
    );
    says(ran.failed(), &["bundle.cdx.json differs"]);
    assert_eq!(text(&tree, "bundle.cdx.json"), "{}");
}

#[test]
fn a_projects_own_files_are_no_licence_texts() {
    let tree = Tree::new();
    tree.onnxruntime("app/lib", "1.22.0");
    for name in [
        "license.key",
        ".license_token",
        "notice-to-staff.txt",
        "licenses.db",
        "LICENSE",
    ] {
        tree.file(&format!("app/{name}"), "private");
    }
    let texts = || {
        bundled(&tree, "ONNXRUNTIME_ROOT=@/app");
        let texts = fs::read_dir(tree.at("out/licenses/onnxruntime"))
            .into_iter()
            .flatten();
        Vec::from_iter(texts.map(|text| text.unwrap().file_name()))
    };
    assert!(texts().is_empty());
    // With this, the folder is the vendor's archive.
    tree.file("app/VERSION_NUMBER", "1.22.0");
    assert_eq!(texts(), ["LICENSE"]);
    tree.file("app/Cargo.toml", "");
    assert!(texts().is_empty());
}

#[test]
fn no_credential_of_a_conda_channel_is_shown_or_billed() {
    for (address, channel) in [
        ("https://user:secret@conda.example", "conda.example"),
        ("https://conda.example/t/secret", "conda.example"),
        ("https://user:se/cret@conda.example/forge", "forge"),
        ("https://conda.example/forge?token=secret", "forge"),
    ] {
        let tree = Tree::new();
        let record = format!(
            r#"{{"name": "ort", "version": "1", "subdir": "linux-64", "channel": "{address}/linux-64",
            "url": "{address}/linux-64/ort.conda", "fn": "ort.conda", "files": ["lib/libonnxruntime.so.1.24.2"]}}"#
        );
        tree.onnxruntime("env/lib", "1.24.2")
            .file("env/conda-meta/ort-1-0.json", record);
        let (said, package) = bundled(&tree, "CONDA_PREFIX=@/env");
        assert!(
            !(said + &text(&tree, "bundle.cdx.json")).contains("cret"),
            "{address}"
        );
        says(string(&package["purl"]), &[&format!("channel={channel}&")]);
    }
}
