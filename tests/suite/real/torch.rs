//! PyTorch's wheels, which are CUDA builds, conda's build on MKL, and the `tch` crate.

use super::more_sdks::multiplying;
use super::{SITE, from_moved_bundle, sdk, set};
use crate::support::{Consumer, Linker, Tree, command, probe, run, says};

#[test]
#[ignore = "needs torch"]
fn the_wheel_multiplies_and_keeps_its_cuda_library_linked() {
    let tree = Tree::new();
    let consumer = multiplying(&tree, "torch_wheel", "libtorch[cuda,headers]")
        .with(&[&set("VIRTUAL_ENV", "torch")]);
    consumer.prints("29");
    says(
        run(command("ldd").arg(consumer.program())).ok(),
        &["libtorch_cuda.so"],
    );
    says(
        probe(
            &["--check", "cuda[cupti,cusolver,cusparse,nvrtc]"],
            &consumer.variables,
        )
        .ok(),
        &["NVRTC compiled", "cusolverGetProperty gave 12"],
    );
}

#[test]
#[ignore = "needs torch"]
fn a_wheel_with_the_old_string_abi_multiplies() {
    let tree = Tree::new();
    multiplying(&tree, "torch_old_abi", "libtorch[headers]==2.4.*")
        .with(&[&set("VIRTUAL_ENV", "torch-old-abi")])
        .prints("29");
}

#[test]
#[ignore = "needs torch"]
fn a_build_on_mkl_multiplies_from_a_moved_bundle() {
    let tree = Tree::new();
    let consumer = multiplying(&tree, "torch_mkl", "libtorch[headers]==2.14.*")
        .with(&[&set("CONDA_PREFIX", "conda-libtorch-mkl")]);
    assert_eq!(from_moved_bundle(&tree, consumer), "29");
}

/// The recipe of `docs/recipes.md`.
#[test]
#[ignore = "needs torch"]
fn tch_starts_with_cuda_registered() {
    let tree = Tree::new();
    let build = r#"let torch = mlfind::link("libtorch[headers,cuda?]==2.15.0");
        if std::env::var_os("LIBTORCH").is_none() {
            println!("cargo::error=tch needs LIBTORCH={}", torch.root().display());
        }"#;
    let main = r#"let m = tch::Tensor::from_slice(&[1_f32, 2., 3., 4.]).reshape([2, 2]);
        println!("{} {}", m.mm(&m).trace().double_value(&[]), tch::utils::has_cuda());
        println!("{:?}", m.f_to_device(tch::Device::Cuda(0)).map(drop));"#;
    let root = sdk(&format!("torch/{SITE}/torch"));
    let venv = set("VIRTUAL_ENV", "torch");
    let alone = Consumer::new(&tree, "tch_unset", build, "")
        .edit("1.70", "1.85")
        .with(&[&venv]);
    says(alone.build().failed(), &[&format!("LIBTORCH={root}")]);

    let consumer = Consumer::new(&tree, "tch_app", build, main)
        .edit("1.70", "1.85")
        .depends_on("tch = '0.27'")
        .with(&[&format!("LIBTORCH={root}")]);
    run(consumer.cargo(&["fetch"]).env_remove("CARGO_NET_OFFLINE")).ok();
    for linker in [Linker::Default, Linker::Gnu] {
        let printed = consumer.output(linker);
        assert!(
            printed.starts_with("29 ") && !printed.contains("'CUDA' backend"),
            "{printed}"
        );
    }
}

#[test]
#[ignore = "needs torch"]
fn tch_starts_from_a_view_with_no_build_script() {
    let tree = Tree::new();
    let main = r#"let m = tch::Tensor::from_slice(&[1_f32, 2., 3., 4.]).reshape([2, 2]);
        println!("{} {}", m.mm(&m).trace().double_value(&[]), tch::utils::has_cuda());"#;
    let consumer = Consumer::new(&tree, "tch_view", "", main)
        .depends_on("tch = '0.27'")
        .edit("rust-version = '1.70'", "");
    let consumer = consumer
        .without_script()
        .with(&[&set("VIRTUAL_ENV", "torch")]);
    run(consumer.cargo(&["fetch"]).env_remove("CARGO_NET_OFFLINE")).ok();
    assert_eq!(
        run(&mut consumer.built_in_view(&["libtorch[headers]"])).ok(),
        "29 false\n"
    );
}
