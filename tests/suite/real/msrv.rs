use super::{sdk, set};
use crate::support::{REPO, Tree, command, run, says, target_dir};

#[test]
#[ignore = "needs msrv wheels"]
fn the_oldest_rust_compiles_every_feature_and_links_a_program() {
    let tree = Tree::new();
    let dir = target_dir().join("msrv");
    let cargo = sdk("rust-msrv/bin/cargo");
    let rustc = sdk("rust-msrv/bin/rustc");
    says(
        run(command(&rustc).arg("--version")).ok(),
        &[concat!("rustc ", env!("CARGO_PKG_RUST_VERSION"))],
    );
    let oldest = |arguments: &[&str], package: &str| {
        let mut cargo = command(&cargo);
        cargo
            .env("RUSTC", &rustc)
            .env("CARGO_TARGET_DIR", &dir)
            .envs(tree.variables(&[&set("VIRTUAL_ENV", "cuda12")]));
        // conda-forge's Rust would ask for conda-forge's linker.
        run(cargo
            .env("RUSTFLAGS", "-Clinker=cc")
            .args(arguments)
            .arg("--locked")
            .current_dir(format!("{REPO}/{package}")))
        .ok()
    };
    oldest(&["check", "--all-features", "--examples"], "");
    oldest(&["build"], "examples/cuda");
    says(
        run(command(dir.join("debug/cuda-example")).env_clear()).ok(),
        &["CUDA runtime 12.9"],
    );
}
