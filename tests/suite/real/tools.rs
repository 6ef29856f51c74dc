//! Other people's build tools and package managers.

use super::{PRINT_ORT_VERSION, sdk, set};
use crate::builds::LINK_ONNXRUNTIME;
use crate::support::{Consumer, Tree, command, run, target_dir};

/// `PATH`, with the fetched tools first.
fn path_with_tools() -> String {
    format!(
        "PATH={}:{}:{}",
        sdk("tools/bin"),
        sdk("pixi/bin"),
        std::env::var("PATH").unwrap()
    )
}

#[test]
#[ignore = "needs real SDKs"]
fn zigbuild_links_a_program_and_a_dependent_that_start() {
    let (tree, dir) = (Tree::new(), target_dir().join("zig"));
    let settings = [
        &set("VIRTUAL_ENV", "onnxruntime"),
        &path_with_tools(),
        &format!("CARGO_TARGET_DIR={}", dir.display()),
    ];
    Consumer::new(&tree, "zig_lib", LINK_ONNXRUNTIME, "")
        .into_lib(&format!("pub fn print() {{ {PRINT_ORT_VERSION} }}"));
    for consumer in [
        Consumer::new(&tree, "zig_own", LINK_ONNXRUNTIME, PRINT_ORT_VERSION),
        Consumer::dependent(&tree, "zig_app", "zig_lib::print();", &["zig_lib"]),
    ] {
        let (consumer, host) = (
            consumer.with(&settings.map(String::as_str)),
            crate::support::host(),
        );
        run(&mut consumer.cargo(&["zigbuild", "--target", &format!("{host}.2.28")])).ok();
        assert_eq!(
            run(command(dir.join(host).join("debug").join(&consumer.name)).env_clear()).ok(),
            "1.23.2\n"
        );
    }
}
