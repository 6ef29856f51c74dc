//! Folders that could be released.

use std::fs;

use super::{
    PRINT_ORT_VERSION, SQUARES, example, from_moved_bundle, from_moved_bundle_with, model, sdk, set,
};
use crate::builds::LINK_ONNXRUNTIME;
use crate::bundles::bundle;
use crate::support::{Consumer, Linker, Tree, command, host, probe, run, says, target_dir};

const VALIDATE: &str = "
import json, sys
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL
text = open(sys.argv[1]).read()
error = JsonStrictValidator(SchemaVersion.V1_6).validate_str(text)
assert error is None, error
for component in json.loads(text)['components']:
    print(PackageURL.from_string(component['purl']).to_string())
";

/// The purls of a bill of materials that CycloneDX's own schema accepts.
fn validated(tree: &Tree, bill: &str) -> String {
    run(command(sdk("cyclonedx/bin/python"))
        .args(["-c", VALIDATE])
        .arg(tree.at(bill)))
    .ok()
}

#[test]
#[ignore = "needs wheels tools"]
fn the_wheel_runs_a_model_with_the_sdk_gone_and_its_licences_come_along() {
    let tree = Tree::new();
    run(command("cp")
        .arg("-r")
        .arg(sdk("onnxruntime"))
        .arg(tree.at("venv")))
    .ok();
    let consumer = example(&tree, "onnxruntime", "bundled").with(&["VIRTUAL_ENV=@/venv"]);
    says(
        from_moved_bundle_with(&tree, consumer, &[model()]),
        &[SQUARES],
    );
    fs::remove_dir_all(tree.at("venv")).unwrap();
    says(
        run(command(tree.at("moved/bundled")).arg(model()).env_clear()).ok(),
        &[SQUARES],
    );
    assert_eq!(
        validated(&tree, "moved/bundled.cdx.json"),
        "pkg:pypi/onnxruntime@1.23.2\n"
    );
    says(
        fs::read_to_string(tree.at("moved/licenses/onnxruntime/LICENSE")).unwrap(),
        &["MIT License"],
    );
    assert!(
        tree.at("moved/licenses/onnxruntime/ThirdPartyNotices.txt")
            .is_file()
    );
}

#[test]
#[ignore = "needs conda tools"]
fn condas_build_runs_from_below_a_library_crate_with_its_own_cxx_runtime() {
    let tree = Tree::new();
    Consumer::new(&tree, "conda_lib", LINK_ONNXRUNTIME, "")
        .into_lib(&format!("pub fn print() {{ {PRINT_ORT_VERSION} }}"));
    let app = Consumer::dependent(&tree, "conda_app", "conda_lib::print();", &["conda_lib"]);
    assert_eq!(
        from_moved_bundle(
            &tree,
            app.with(&[&set("CONDA_PREFIX", "conda-onnxruntime")])
        ),
        "1.24.2"
    );
    says(
        validated(&tree, "moved/conda_app.cdx.json"),
        &[
            "pkg:conda/onnxruntime-cpp@1.24.2?build=",
            "pkg:conda/libstdcxx@",
        ],
    );
}

#[test]
#[ignore = "needs wheels conda tools"]
fn a_bundle_for_glibc_2_28_runs_on_it_and_none_is_made_for_2_17() {
    let tree = Tree::new();
    let dir = target_dir().join("zig");
    let settings = [
        &set("VIRTUAL_ENV", "onnxruntime"),
        &super::tools::path_with_tools(),
        &format!("CARGO_TARGET_DIR={}", dir.display()),
    ];
    let consumer =
        example(&tree, "onnxruntime", "for_old_glibc").with(&settings.map(String::as_str));
    let build = |glibc: &str| {
        run(&mut consumer.cargo(&["zigbuild", "--target", &format!("{}.{glibc}", host())]))
    };
    says(
        build("2.17").failed(),
        &["with glibc 2.27, and the target is glibc 2.17"],
    );
    build("2.28").ok();
    let program = dir.join(host()).join("debug/for_old_glibc");
    says(
        bundle(&tree, &program, "out", &[]).ok(),
        &["needs glibc 2.28 or later, for for_old_glibc"],
    );
    let for_glibc = |glibc: &str| {
        probe(
            &[
                "--program",
                &tree.expand("@/out/for_old_glibc"),
                "--target",
                &format!("{}.{glibc}", host()),
            ],
            &[],
        )
        .code
    };
    assert_eq!([for_glibc("2.27"), for_glibc("2.28")], [Some(1), Some(0)]);

    let libc = sdk("conda-sysroot/x86_64-conda-linux-gnu/sysroot/lib64");
    let mut loader = command(format!("{libc}/ld-linux-x86-64.so.2"));
    loader.env_clear().args([
        "--inhibit-cache",
        "--library-path",
        &format!("{libc}:{}", sdk("conda-sysroot/lib")),
    ]);
    says(
        run(loader.arg(tree.at("out/for_old_glibc")).arg(model())).ok(),
        &[SQUARES],
    );
}

#[test]
#[ignore = "needs wheels tools dpkg-deb"]
fn a_deb_runs_from_its_unpacked_tree_with_the_sdk_gone() {
    let tree = Tree::new();
    run(command("cp")
        .arg("-r")
        .arg(sdk("onnxruntime"))
        .arg(tree.at("venv")))
    .ok();
    let consumer = example(&tree, "onnxruntime", "packaged").with(&["VIRTUAL_ENV=@/venv"]);
    consumer.built(Linker::Default);
    let layout = ["--bin-dir", "usr/bin", "--lib-dir", "usr/lib/app"];
    crate::shipping::bundle_as(&tree, &consumer.program(), "pkg", &layout).ok();
    fs::remove_dir_all(tree.at("venv")).unwrap();
    tree.file(
        "pkg/DEBIAN/control",
        "Package: app\nVersion: 1\nArchitecture: all\nMaintainer: app\nDescription: app\n",
    );
    run(command("sh")
        .args([
            "-c",
            "dpkg-deb -Znone --build pkg app.deb && rm -r pkg && dpkg-deb -x app.deb root",
        ])
        .current_dir(&tree.0))
    .ok();
    says(
        run(command(tree.at("root/usr/bin/packaged"))
            .arg(model())
            .env_clear())
        .ok(),
        &[SQUARES],
    );
    assert_eq!(
        validated(&tree, "root/usr/lib/app/packaged.cdx.json"),
        "pkg:pypi/onnxruntime@1.23.2\n"
    );

    // A bundle of the bundle, in place or elsewhere, keeps the package and its licence.
    for dir in ["root", "again"] {
        crate::shipping::bundle_as(&tree, "root/usr/bin/packaged".as_ref(), dir, &layout).ok();
        assert_eq!(
            validated(&tree, &format!("{dir}/usr/lib/app/packaged.cdx.json")),
            "pkg:pypi/onnxruntime@1.23.2\n"
        );
        assert!(
            tree.at(dir)
                .join("usr/lib/app/licenses/onnxruntime/LICENSE")
                .is_file()
        );
    }
}
