//! Python extensions that call `link`, built by maturin and uv.

use std::fs;

use super::tools::path_with_tools;
use crate::support::*;

/// A module with no binding library, which prints what the SDK answers as it is imported.
fn module(name: &str, print: &str) -> String {
    format!(
        r#"extern "C" {{ fn PyModule_Create2(definition: *mut [usize; 13], api: i32) -> usize; }}
        #[no_mangle] pub unsafe extern "C" fn PyInit_{name}() -> usize {{
            {{ {print} }}
            let mut definition = [0; 13];
            (definition[0], definition[5], definition[7]) = (1 << 20, "{name}\0".as_ptr() as usize, usize::MAX);
            PyModule_Create2(Box::leak(Box::new(definition)), 3)
        }}"#
    )
}

/// Tries each way to build the package `pkg`, whose module `pkg.sub._core` needs `wheel`.
fn imports_however_it_is_built(tree: &Tree, consumer: Consumer, wheel: &str, answer: &str) {
    let name = consumer.name.clone();
    let consumer = consumer
        .edit("[build-dependencies]", "[lib]\ncrate-type = ['cdylib']\n[dependencies.pyo3-ffi]\nversion = '0.30'\n[build-dependencies]")
        .with(&[&path_with_tools(), "UV_PYTHON_DOWNLOADS=never"]);
    let project = |dependency: &str| {
        let text = format!(
            "[build-system]\nrequires = ['maturin', '{wheel}']\nbuild-backend = 'maturin'\n\
             [project]\nname = 'pkg'\nversion = '1'\ndependencies = [{dependency}]\n\
             [tool.maturin]\nmodule-name = 'pkg.sub._core'\nauditwheel = 'skip'\nprofile = 'dev'\n"
        );
        tree.file(&format!("{name}/pyproject.toml"), text);
    };
    tree.file(&format!("{name}/pkg/__init__.py"), "")
        .file(&format!("{name}/pkg/sub/__init__.py"), "");
    let shell =
        |line: &str| run(&mut consumer.cargo_of("sh".as_ref(), &["-c", &tree.expand(line)]));
    let imports = |venv: &str| {
        let mut python = command(tree.at(venv).join("bin/python"));
        assert_eq!(
            run(python
                .env_clear()
                .current_dir("/")
                .args(["-c", "import pkg.sub._core"]))
            .ok()
            .trim(),
            answer
        );
    };
    let package = wheel.split("==").next().unwrap();
    shell("uv venv -q @/first && uv venv -q @/second && uv venv -q @/build").ok();
    for loose in ["", &format!("'{package}>=1'")] {
        project(loose);
        says(
            shell("uv pip install -q --python @/first .").failed(),
            &[
                "would not import",
                &format!("put \"{package}"),
                "pyproject.toml",
            ],
        );
    }

    project(&format!("'{wheel}'"));
    shell("uv pip install -q --python @/first .").ok();
    imports("first");
    shell(&format!("uv pip install -q --python @/build {wheel} && maturin build -i @/build/bin/python -o @/dist")).ok();
    shell("VIRTUAL_ENV=@/build maturin develop --uv").ok();
    imports("build");
    fs::remove_dir_all(tree.at("build")).unwrap();
    shell("uv pip install -q --python @/second @/dist/*.whl").ok();
    imports("second");
    assert_eq!(
        shell("python3 -m zipfile -l @/dist/*.whl | grep -c '\\.so'").ok(),
        "1\n"
    );
}

#[test]
#[ignore = "needs tools"]
fn a_module_on_onnx_runtimes_wheel_imports_in_a_fresh_environment() {
    let tree = Tree::new();
    let consumer = Consumer::new(&tree, "ort_module", r#"mlfind::link("onnxruntime");"#, "")
        .into_lib(&module("_core", super::PRINT_ORT_VERSION));
    imports_however_it_is_built(&tree, consumer, "onnxruntime==1.23.2", "1.23.2");
}

#[test]
#[ignore = "needs tools"]
fn so_does_one_above_a_library_crate_on_cudas_wheel() {
    let tree = Tree::new();
    let library = r#"extern "C" { fn cudaRuntimeGetVersion(version: &mut i32) -> i32; }
        pub fn print() { let mut version = 0; unsafe { cudaRuntimeGetVersion(&mut version) }; println!("{version}"); }"#;
    Consumer::new(&tree, "cuda_below", r#"mlfind::link("cuda");"#, "").into_lib(library);
    let consumer = Consumer::dependent(&tree, "cuda_module", "", &["cuda_below"])
        .into_lib(&module("_core", "cuda_below::print()"));
    imports_however_it_is_built(&tree, consumer, "nvidia-cuda-runtime==13.0.96", "13000");
}
