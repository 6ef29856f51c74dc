//! The recipes of `docs/recipes.md` that take other people's large crates.

use super::set;
use crate::support::{Consumer, Linker, Tree, run, says};

pub(super) fn fetched(consumer: Consumer) -> Consumer {
    let consumer = consumer.edit("rust-version = '1.70'", "");
    run(consumer.cargo(&["fetch"]).env_remove("CARGO_NET_OFFLINE")).ok();
    consumer
}

#[test]
#[ignore = "needs recipes wheels"]
fn fastembed_is_held_to_its_api_level() {
    let tree = Tree::new();
    let main = r#"mlfind::assert_api_level!("onnxruntime", ort::MINOR_VERSION);
        ort::init().build().unwrap();
        println!("{} {}", ort::MINOR_VERSION, fastembed::TextEmbedding::list_supported_models().is_empty());"#;
    let crates = format!(
        "fastembed = {{ version = '7.7', default-features = false, features = ['onnx'] }}
        ort = {{ version = '2.0.0-rc.15', default-features = false }}
        ort-sys = {{ version = '2.0.0-rc.15', default-features = false, features = ['disable-linking'] }}
        mlfind = {{ path = '{}', default-features = false }}",
        crate::support::REPO
    );
    let consumer = fetched(
        Consumer::new(
            &tree,
            "embeds",
            r#"mlfind::link("onnxruntime>=1.17");"#,
            main,
        )
        .depends_on(&crates),
    );
    let consumer = consumer.with(&[&set("VIRTUAL_ENV", "onnxruntime-1.22.1")]);
    says(
        consumer.build().failed(),
        &["API level 24", "onnxruntime 1.22"],
    );
    assert_eq!(
        consumer
            .with(&[&set("VIRTUAL_ENV", "onnxruntime-1.24.4")])
            .output(Linker::Default),
        "24 false"
    );
}

#[test]
#[ignore = "needs recipes wheels"]
fn the_openvino_crate_sees_the_cpu() {
    let tree = Tree::new();
    let main = r#"println!("{:?}", openvino::Core::new().unwrap().available_devices().unwrap());"#;
    let consumer = fetched(
        Consumer::new(
            &tree,
            "openvino_crate",
            r#"mlfind::link("openvino[cpu]");"#,
            main,
        )
        .depends_on("openvino = '0.11'"),
    );
    tree.file(
        "openvino_crate/.cargo/config.toml",
        "[env]\nOPENVINO_SKIP_LINKING = '1'\n",
    );
    consumer
        .with(&[&set("VIRTUAL_ENV", "openvino")])
        .prints("[CPU]");
}

#[test]
#[ignore = "needs recipes wheels conda"]
fn cudarc_calls_nccl() {
    let tree = Tree::new();
    let cudarc = "cudarc = { version = '0.19', default-features = false, features = ['std', 'nccl', 'dynamic-linking', 'cuda-12090'] }";
    let main = r#"println!("{}", cudarc::nccl::result::get_nccl_version().unwrap());"#;
    let build = r#"mlfind::link_all(&["nccl", "cuda[driver,nvrtc]==12.*"]);"#;
    let consumer = fetched(Consumer::new(&tree, "cudarc_nccl", build, main).depends_on(cudarc));
    let cuda = format!(
        "{}:{}",
        set("CUDA_ROOT", "conda-cuda"),
        super::sdk(&format!("nvrtc/{}/nvidia/cuda_nvrtc", super::SITE))
    );
    // cudarc links the driver. The toolkit's stub stands in for one.
    tree.link(
        "driver/libcuda.so.1",
        &super::sdk("conda-cuda/targets/x86_64-linux/lib/stubs/libcuda.so"),
    );
    let mut program = consumer
        .with(&[&set("VIRTUAL_ENV", "nccl"), &cuda])
        .built(Linker::Default);
    assert_eq!(
        run(program.env("LD_LIBRARY_PATH", tree.at("driver"))).ok(),
        "23207\n"
    );
}
